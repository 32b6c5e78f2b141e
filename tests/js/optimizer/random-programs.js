// tierup: --set js.baseline-threshold=4 --set js.optimize-threshold=24
// Seeded random functions, called with arguments that get stranger over time. Every tier must give the same digests.
// For a longer search, pass a count and a first seed as arguments and compare two tiers' output.
const [count = 12, first = 1] = (globalThis.arguments ?? []).map(Number);
let state;
const below = (n) => (state = (Math.imul(state, 1103515245) + 12345) >>> 0, (state >>> 12) % n);
const pick = (list) => list[below(list.length)];

const variable = () => pick(["a", "b", "x", "y", "z"]);
const place = () => pick([variable, variable, variable, () => pick(["o.p", "o.q", "q.p", "shared", "captured"]),
  () => `${pick(["list", "ints", "bytes", "floats"])}[${pick(["0", "1", "i", `${variable()} & 3`, `${variable()} & 7`])}]`])();
function expression(depth) {
  const e = () => expression(depth - 1);
  if (depth <= 0) return pick([place, place, () => pick(["0", "1", "2", "(-1)", "7", "255", "65536", "0.5", "i", "list.length"])])();
  return pick([
    () => `(${e()} ${pick(["+", "+", "-", "-", "*", "/", "%"])} ${e()})`,
    () => `(${e()} ${pick(["+", "-", "*"])} ${e()})`,
    () => `(${e()} ${pick(["|", "&", "^", "<<", ">>", ">>>"])} ${e()})`,
    () => `(${condition(depth - 1)} ? ${e()} : ${e()})`,
    () => `(${pick(["-", "~", "+"])} ${e()})`,
    () => `(${e()} ${pick(["||", "&&", "??"])} ${e()})`,
    () => `Math.${pick(["abs", "floor", "round"])}(${e()})`,
    () => `${pick(["Math.min", "Math.max", "add", "bump", "pair", "risky"])}(${e()}, ${e()})`,
    () => `new Pair(${e()}, ${e()}).${pick(["p", "q", "sum()"])}`,
    () => `[${e()}, ${e()}][${pick(["0", "1", "i & 1"])}]`,
  ])();
}
const condition = (depth) => pick([
  () => `${expression(depth)} ${pick(["<", "<=", ">", ">=", "===", "!==", "=="])} ${expression(depth)}`,
  () => `!${expression(depth)}`,
  () => `typeof ${variable()} === "number"`,
])();
function statement(depth) {
  const block = () => `{ ${Array.from({ length: 1 + below(3) }, () => statement(depth - 1)).join(" ")} }`;
  const assign = () => `${place()} ${pick(["=", "=", "+=", "|="])} ${expression(2)};`;
  if (depth <= 0) return pick([assign, assign, assign, () => `${place()}++;`, () => `q = ${pick(["o", "new Pair(x, y)", "{ p: z, q: a }"])};`])();
  return pick([
    assign,
    () => `if (${condition(1)}) ${block()} else ${block()}`,
    () => `for (let i = 0; i < ${pick(["3", "list.length", "(a & 7)"])} && i < 9; i++) { ${block()} if (${condition(0)}) ${pick(["break", "continue"])}; }`,
    () => `for (let i = 3; i >= 0; i--) ${block()}`,
    () => `for (const v of [x, y]) { z = v; ${block()} }`,
    () => `try ${block()} catch (e) { ${variable()} = 3; }`,
    () => `switch (${expression(1)}) { case 0: ${block()} case 1: ${block()} break; case 2: case 3: case 4: x++; default: y = 1; }`,
    () => `{ let captured = ${expression(1)}; const set = (v) => (captured += v); set(${expression(1)}); ${statement(0)} }`,
  ])();
}
const prelude = `
  var shared = 1, captured = 2;
  const ints = new Int32Array(4), bytes = new Uint8Array(8), floats = new Float64Array(4);
  function Pair(p, q) { this.p = p; this.q = q; }
  Pair.prototype.sum = function () { return this.p - this.q; };
  const add = (a, b) => a - -b, bump = (a, b) => (shared = (shared + 1) & 15, a < b), pair = (...all) => all[0];
  function risky(a, b) { if (a === b) throw 1; return b; }`;

const stages = [[0, 1, 2, 3, 5], [-1, -7, 100, 0], [2147483647, -2147483648, 65536, 1], [0.5, -0, NaN, 2], [undefined, true, null, "1", 2]];
for (let seed = first; seed < first + count; seed++) {
  state = seed * 7919;
  const body = Array.from({ length: 4 }, () => statement(2)).join("\n");
  const source = `${prelude} return (a, b, o, list) => { let x = 1, y = b, z = 0, i = 0, q = new Pair(a, 2);
    ${body} return [x, y, z, a, b, o.p, o.q, q.p, shared, captured, ...list, ...ints, ...floats]; }`;
  const f = Function(source)();
  let digest = 0;
  for (const values of stages) for (let call = 0; call < 60; call++) {
    let outcome;
    try { outcome = f(pick(values), pick(values), { p: pick(values), q: 1 }, [1, pick(values), 3, 4]); } catch (e) { outcome = [e]; }
    for (const unit of outcome.map((v) => Object.is(v, -0) ? "-0" : String(v).slice(0, 40)).join()) digest = (digest * 31 + unit.charCodeAt(0)) | 0;
  }
  print(seed, digest);
}
