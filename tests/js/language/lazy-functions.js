// A function compiled on its first call sees what it would have seen when its script was parsed.
function counters() {
  const made = [];
  for (let i = 0, shared = made.push(() => i); i < 2; i++) made.push(() => () => i++);
  return made;
}
const [initial, first, second] = counters();
print(initial(), first()(), first()(), second()());

function evaluates(a, b = () => a) {
  var a = "body";
  eval("var added = a; function declared() { return added; }");
  return () => [a, b(), declared(), delete added, typeof added].join();
}
print(evaluates("parameter")());

function aliases(a, b) {
  [].shift.call(arguments);
  b = "set";
  return [a, arguments[1], arguments.length].join();
}
print(aliases(1, 2, 3));

(function () {
  print(typeof inBlock);
  { function inBlock() {} }
  with ({ inBlock: 1 }) print((() => inBlock)());
  print(typeof inBlock);
})();

class Base { static who() { return "base"; } }
class Derived extends Base {
  static #count = 0;
  id = ++Derived.#count;
  static { this.later = () => eval("super.who() + this.#count"); }
  [(() => "computed")()] = () => this.id;
}
print(new Derived().computed(), new Derived().computed.name, Derived.later());
print(((a = (b = (c = 1) => c + 1) => b() + 1) => a())(), /=>/.test("=>") ? (x) => x : 0);

// These parameters are first read as expressions, in which `await` is only a name.
for (const text of ["async (a = (b = await) => b) => 0", "async (a = (b) => await) => 0", "(a = (b = await) => b) => 0"]) {
  try { print(typeof (0, eval)(text)); } catch (error) { print(error.name); }
}

// The same text at the same `eval` shares its code, but not its variables or template objects.
const again = (x, text) => eval(text), tag = (strings) => strings;
print(again(1, "let y = x; () => y++")(), again(2, "let y = x; () => y++")(), again(0, "tag`a`") === again(0, "tag`a`"));
