// tierup: --set js.optimize-threshold=100
// A test that is decided by the int32 that arithmetic was held as must not take that arithmetic's check with it.
const bytes = new Uint8Array(4);
const revoked = Proxy.revocable(function () {}, {});
revoked.revoke();
const cases = [
  [(a, b) => (a + b > 2147483647 ? "over" : "fits"), [1, 2], [2147483647, 5]],
  [(a, b) => (a * b < -2147483648 ? "under" : "fits"), [1, 2], [2147483647, -5]],
  [(a, b) => ((a & 255) % (b & 15) < 16 ? "small" : "NaN"), [7, 2], [7, 0]],
  [(a, b) => ((a & 255) / (b & 15) < 256 ? "small" : "infinite"), [8, 2], [7, 0]],
  [(a, b) => typeof bytes[(a & 3) / (b & 3)], [2, 1], [3, 2]],
  [(a, b) => { const x = a / b; return x === x; }, [8, 2], [0, 0]],
  [(a, b) => { const x = a ? a % b : 1; return x <= x; }, [8, 2], [3, 0]],
  [(x) => { try { return Array.isArray(x); } catch (error) { return error.name; } }, [[]], [revoked.proxy]],
];
for (const [run, usual, surprise] of cases) {
  for (let i = 0; i < 300; i++) run(usual[0], usual[1]);
  print(run(...usual), run(...surprise));
}
