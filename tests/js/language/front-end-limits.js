// skip: stress
// Text that nests too deeply is refused, and text that is only long is not.
const attempt = (name, text) => {
  try { print(name, (0, eval)(text)); } catch (error) { print(name, error.name); }
};
const DEEP = 200000, LONG = 20000;
for (const [open, close] of [["(", ")"], ["[", "]"], ["{", "}"], ["!", ""], ["()=>", ""], ["`${", "}`"], ["new ", ""]]) {
  attempt(open, open.repeat(DEEP) + "0" + close.repeat(DEEP));
}
attempt("members", "this" + ".globalThis".repeat(DEEP));
attempt("sum", "var one = 1; one" + "+one".repeat(LONG));
attempt("or", "!one" + "||!one".repeat(LONG));
attempt("else if", "if (!one) 0;" + "else if (!one) 0;".repeat(LONG) + "else 'last'");
attempt("conditional", "!one ? 0 : ".repeat(LONG) + "'last'");
attempt("array", `[${"one,".repeat(LONG)}].length`);
attempt("arguments", `(function () { return arguments.length })(${"one,".repeat(LONG)})`);
attempt("variables", `(function () { ${Array.from({ length: LONG }, (_, i) => `var v${i} = ${i};`).join("")} return v${LONG - 1} })()`);
