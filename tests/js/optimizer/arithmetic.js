// tierup: --set js.optimize-threshold=250
// Each expression is made hot on small integers, then on doubles, and after each is given every pair of edge values.
const edges = [0, -0, 1, -1, 2, 7, -7, 31, 32, 65536, 2147483647, -2147483648, 4294967295, 0.5, -0.5, 2.5, 1e21, NaN, -Infinity];
const others = [true, null, undefined, "3"];
const expressions = [
  "a + b", "a - b", "a * b", "a / b", "a % b", "a % 4", "a / 2", "a * -3", "-a", "~a", "a + 1", "a - 2147483647",
  "a >>> b", "a << b", "a >> b", "(a + b) | 0", "(a * b) | 0", "(a / b) | 0", "(a % b) | 0", "(a * 1021 + b) >>> 0",
  "((a >>> 0) / (b >>> 0)) | 0", "((a >>> 0) % (b >>> 0)) | 0", "(a >>> 0) < (b >>> 0)", "a * b + 0", "a * b + a * a",
  "(a & 255) * (b & 255) - 1", "(a & 7) % 3", "a < b", "a >= b", "a === b", "a == b", "a ? b : -b", "!a", "a ** 2",
  "Math.min(a, b)", "Math.max(a, b)", "Math.abs(a)", "Math.floor(a / b)", "Math.round(a)", "Math.ceil(a)",
  "Math.imul(a, b)", "Math.clz32(a)", "Math.fround(a)", "Math.sqrt(a)", "Math.sign(a)",
];
let checked = 0;
for (const expression of expressions) {
  const values = edges.concat(others);
  const make = () => Function("a", "b", "return " + expression);
  for (const step of [1, 0.25]) {
    const hot = make();
    for (let i = 1; i < 3300; i++) hot(i * step * 4 + step - 1, step * 4);
    for (const a of values) {
      // A function that is called this rarely gathers no useful feedback, and is the reference.
      const cold = make();
      for (const b of values) {
        if (!Object.is(hot(a, b), cold(a, b))) print("wrong:", expression, a, b, hot(a, b), cold(a, b));
        checked++;
      }
    }
  }
}
print(checked);
