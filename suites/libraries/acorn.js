// Parses a generated program, and walks its syntax tree.

let program;

function setup() {
  const { below, pick, times, word, words } = choices(103);
  const name = () => `${word()}${below(50)}`;
  const expression = (depth) => (depth === 0 ? pick([name, () => String(below(1000)), () => `"${words(2)}"`])() : pick([
    (e) => `(${e()} ${pick(["+", "*", "===", "&&", "<", ">>>"])} ${e()})`,
    (e) => `${name()}.${word()}(${e()}, ...${name()})`,
    (e) => `(${e()} ? ${e()} : ${name()}?.${word()})`,
    (e) => `({ ${word()}: ${e()}, [${name()}]: [${e()}, /^${word()}+\\d*$/g] })`,
    (e) => `(async ({ a, b = 1 }) => await ${e()})`,
    (e) => `\`${word()} \${${e()}}\``,
  ])(() => expression(depth - 1)));
  const body = (depth) => `{\n${times(3, (i) => statement(depth, i)).join("\n")}\n}`;
  const statement = (depth, i) => (depth === 0 ? `const v${i} = ${expression(2)}; // ${words(3)}` : pick([
    () => `if (${expression(1)}) ${body(depth - 1)} else return ${expression(2)};`,
    () => `for (const item of ${expression(1)}) ${body(depth - 1)}`,
    () => `try ${body(depth - 1)} catch (error) { throw ${expression(1)}; }`,
    () => `${name()} = ${expression(3)};`,
  ])());
  program = times(60, (i) => (i % 3 ? `export function* f${i}(x, y) ${body(2)}` :
    `class C${i} extends ${name()} { #size = ${i}; static make(x) ${body(2)} }`)).join("\n");
}

function run() {
  const counts = {};
  (function walk(node) {
    counts[node.type] = (counts[node.type] || 0) + node.end - node.start + node.loc.start.line;
    for (const child of Object.values(node).flat()) if (child && child.type) walk(child);
  })(acorn.parse(program, { ecmaVersion: 2022, sourceType: "module", locations: true }));
  return checkText(JSON.stringify(counts), 1409528135);
}
