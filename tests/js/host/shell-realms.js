// What benchmark drivers do to give each test a realm of its own.
const other = runString("");
other.console = Object.assign({}, console);
other.loadString("var made = typeof console.assert");
print(other.made, typeof made, other.loadString("[]") instanceof other.Array);
other.loadString(`import("./realm-module.mjs")`).then((module) => print(module.default === other));
