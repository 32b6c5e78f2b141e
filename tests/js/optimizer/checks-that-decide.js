// tierup: --set js.optimize-threshold=100
// A test or a rounding that is decided by the int32 that arithmetic was held as must not take its check with it.
const bytes = new Uint8Array(4);
const revoked = Proxy.revocable(function () {}, {});
revoked.revoke();
const cases = [
  [(a, b) => (a + b > 2147483647 ? "over" : "fits"), [1, 2], [2147483647, 5]],
  [(a, b) => (a * b < -2147483648 ? "under" : "fits"), [1, 2], [2147483647, -5]],
  [(a, b) => ((a & 255) % (b & 15) < 16 ? "small" : "NaN"), [7, 2], [7, 0]],
  [(a, b) => ((a & 255) / (b & 15) < 256 ? "small" : "infinite"), [8, 2], [7, 0]],
  [(a, b) => typeof bytes[(a & 3) / (b & 3)], [2, 1], [3, 2]],
  [(a, b) => typeof bytes[Math.abs(a % b) * 0], [7, 2], [7, 0]],
  [(a, b) => { const x = a / b; return x === x; }, [8, 2], [0, 0]],
  [(a, b) => { const x = a ? a % b : 1; return x <= x; }, [8, 2], [3, 0]],
  [(a, b) => { const x = Math.abs(a * b); return (x | 0) !== x; }, [8, 2], [65536, 32768]],
  [(a, b) => Math.floor(a / b) | 0, [8, 2], [-7, 2]],
  [(a, b) => (bytes[0] = Math.ceil(a / b), bytes[0]), [8, 2], [7, 2]],
  [(a, b) => Math.round(a / b) >> 0, [8, 2], [7, 2]],
  [(a, b) => Math.floor({ quotient: a / b }.quotient) | 0, [8, 2], [-7, 2]],
  [(x) => { try { return Array.isArray(x); } catch (error) { return error.name; } }, [[]], [revoked.proxy]],
];
for (const [run, usual, surprise] of cases) {
  for (let i = 0; i < 300; i++) run(usual[0], usual[1]);
  print(run(...usual), run(...surprise));
}
