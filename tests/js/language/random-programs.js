// skip: stress
// A direct `eval` forces every variable into the heap and turns off what the generator does with registers, so each
// random program must do the same with one as without.
let seed = 1;
const below = (n) => ((seed = (Math.imul(seed, 1103515245) + 12345) | 0) >>> 8) % n;
const pick = (...choices) => choices[below(choices.length)];
const variable = () => pick("a", "b", "c", "x", "y");
const target = (d) => pick(variable, variable, variable, () => "o.p", () => `list[${expression(d)} & 3]`)();

function expression(depth) {
  if (depth <= 0) return pick(variable, variable, variable, () => pick(0, 1, 2, 7, "(-1)", 1.5, "'s'", "null", "void 0"))();
  const e = () => expression(depth - 1 - below(2)), t = () => target(depth - 2);
  return pick(
    () => `(${e()} ${pick("+", "-", "*", "&", "|", ">>", "%")} ${e()})`,
    () => `(${e()} + ${e()} - ${e()})`,
    () => `(${e()} ${pick("<", ">=", "==", "!==", "===")} ${e()})`,
    () => `(${e()} ${pick("&&", "||", "??")} ${e()})`,
    () => `(${e()} ? ${e()} : ${e()})`,
    () => `(${t()} ${pick("=", "=", "+=", "-=", "||=", "&&=", "??=")} ${e()})`,
    () => `(${variable()} = ${e()})`,
    () => pick(`(${t()}++)`, `(--${t()})`),
    () => `(${pick("!", "-", "~", "typeof", "void")} ${e()})`,
    () => `(${e()}, ${e()})`,
    () => `log(${e()}, ${e()}${pick("", `, ${e()}, ${e()}`, `, ...[${e()}]`)})`,
    () => `o.log(${e()}, ${e()})`,
    () => `check(${e()})`,
    () => `[${e()}, ${e()}][${e()} & 1]`,
    () => `({ p: ${e()}, [${e()} & 1]: ${e()}, q: ${e()} }).${pick("p", "q")}`,
    () => `${pick("o", "null")}?.log(${e()})`,
    () => "`${" + e() + "}|${" + e() + "}`.length",
    () => `([${t()}, ${variable()}${pick("", ` = ${e()}`)}] = [${e()}, ${e()}]).length`,
    () => `([${pick("", ", ")}${variable()}, ${variable()}] = ${pick("items", "")}([${e()}, ${e()}, ${e()}]), 0)`,
    () => `({ p: ${t()} = ${e()} } = { p: ${e()} }).p`,
    () => pick(`(() => ${variable()})()`, `(later = () => ${variable()}++, 0)`, "later()", e()),
    () => (suspends ? `(yield ${e()})` : e()),
  )();
}

let suspends, labels = 0;
function statement(depth, exits) {
  const e = () => expression(2), s = (more = []) => block(depth - 1, [...exits, ...more]);
  const label = `l${labels++}`, body = () => s([`break ${label}`, `continue ${label}`, "break", "continue"]);
  if (depth <= 0) return pick(`${e()};`, `log(${e()});`, `if (${e()}) ${pick(...exits)};`, `var c = ${e()};`);
  return pick(
    () => `${expression(3)};`,
    () => `if (${e()}) ${s()} else ${s()}`,
    () => `${label}: for (let i = 0; i < 2; i++, ${e()}) ${body()}`,
    () => `${label}: for (let x = ${pick(0, "a")}, i = 0; i++ < 2; ) ${body()}`,
    () => `${label}: for (${pick("let x", "const y", "a", "var c", "o.p")} ${pick("of", "in")} ${pick("items", "")}([a, b])) ${body()}`,
    () => `${label}: do ${body()} while (0);`,
    () => `${label}: ${s([`break ${label}`])}`,
    () => `switch (${e()}) { case 0: ${s(["break"])} let y = ${e()}; case ${pick(1, e())}: ${s()} default: log(y); case 2: ${s(["break"])} }`,
    () => `try ${s()} catch (error) { log(error.name); ${s()} }`,
    () => `try ${s()} finally ${s()}`,
    () => `{ ${pick("", "", "", s())} ${pick("let", "let", "const")} ${pick(`x = log(a, b)`, "[x, y] = items([b, c])", "{ p: y = a } = o")}; ${s()} }`,
  )();
}
const block = (depth, exits) => `{ ${statement(depth, exits)} ${statement(below(depth + 1), exits)} }`;

function run(text) {
  const trace = [], log = (...values) => (trace.push(values.map(String).join()), values[0]);
  const check = (value) => { if (value === 1) throw new RangeError(); return value; };
  const items = (list) => Object.defineProperty({}, Symbol.iterator, {
    value: (n = 0) => ({ next: () => ({ value: list[n], done: n++ > 1 }), return: () => (log("closed"), {}) }),
  });
  const program = Function("log", "check", "items", `return ${text}`)(log, check, items);
  for (const [a, b] of [[1, 2], [0, undefined], [2.5, "3"]]) {
    try {
      const result = program(a, b);
      if (!suspends) log(result);
      else for (let n = 0, step; !step?.done; log(step.value)) step = result[++n % 11 ? "next" : a ? "return" : "throw"](n);
    } catch (error) {
      log(error?.name);
    }
  }
  return trace.join(" ");
}

const count = Number(globalThis.arguments?.[0] ?? 60);
let agreed = 0;
for (let i = 0; i < count; i++) {
  suspends = i % 3 === 0;
  const body = `try ${block(3, ["return a", "return", "throw b"])} finally { log(a, b, c, x, y, o.p, list); }`;
  const text = (extra) =>
    `function${suspends ? "*" : ""} (a, b${i % 2 ? " = 4" : ""}) { var c, later = () => 0; let x = 3, y, o = { p: 1, log }, list = []; ${extra} ${body} }`;
  const trace = run(text(""));
  if (globalThis.arguments?.[1]) print(i, trace);
  if (trace === run(text("if (0) eval('');"))) agreed++;
  else print("differs:", text(""));
}
print(agreed, "programs agree");
