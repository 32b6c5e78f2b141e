// A name is found through any number of `with` objects and functions that call `eval`.
var where = "global";
function self() { "use strict"; return this?.label; }
const far = { label: "far", where: "with", self, hidden: 1, [Symbol.unscopables]: { hidden: true } };
const wrappers = [code => `with ({}) { ${code} }`, code => `{ let cell = () => cell; return function () { eval(""); ${code} }() }`];
for (const depth of [3, 4, 5, 9]) {
  const nest = code => Array.from({ length: depth }).reduce((inner, _, index) => wrappers[index % 2](inner), code);
  const run = (outer, code) => Function(outer.replace("CODE", nest(code)))();
  print(
    run("CODE", "return where"),
    run("with (far) { CODE }", "return [where, self(), typeof hidden]"),
    run("with (far) { let where = 'let'; CODE }", "return where"),
    run("eval('var where = 1, self = globalThis.self'); CODE", "return [++where, where, self(), delete where, where]"),
  );
}
let left = 50;
const again = "left-- ? eval(again) : eval('var declared = where')";
print((function (where) { eval(again); return declared; })("parameter"), typeof declared);
