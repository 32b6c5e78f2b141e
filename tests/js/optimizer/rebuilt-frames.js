// A guard fails deep in inlined calls, with objects, scopes and arguments that were never allocated.
function run(name, f, usual, odd) {
  let result;
  for (let i = 0; i < 6000; i++) result = f(usual);
  print(name, JSON.stringify([result, f(odd), f(usual)]));
}
let effects = 0;

function Point(x, y) { this.x = x; effects++; this.y = y + 1; }
run("constructor", (v) => { const p = new Point(1, v); return [p.x, p.y]; }, 2, "s");

run("nested", (v) => { const inner = { v }, outer = { inner, list: [inner, 2] }; effects++; inner.v += 1; return outer.list[0].v + outer.list[1]; }, 2, 0.5);

run("cycle", (v) => { const a = { other: null }, b = { other: a }; a.other = b; effects++; return v * 2 > 4 ? a.other.other === a : 0; }, 1, "9");

run("closure", (v) => { let total = 0; const add = (n) => { total += n; effects++; }; add(1); add(v); add(3); return total; }, 2, "x");

function sum() { effects++; return arguments[0] + arguments[1] + arguments.length; }
function forward() { return sum.apply(this, arguments); }
run("arguments", (v) => forward(v, 4), 3, "a");

const rest = (first, ...others) => { effects++; return first + others[0] + others.length; };
run("rest", (v) => rest(v, 1, 2), 3, null);

const box = { get twice() { effects++; return this.v * 2; }, set twice(v) { effects++; this.v = v / 2; }, v: 1 };
class Box { #v = 0; get v() { effects++; return this.#v + 1; } set v(v) { effects++; this.#v = v - 1; } }
run("accessors", (v) => { const b = new Box(); b.v = v; box.twice = v; return b.v + box.twice; }, 4, 1.5);

class Base { constructor(v) { effects++; this.v = v + 1; this.name = new.target.name; } }
class Derived extends Base { constructor(v) { super(v); this.w = this.v + 1; } }
run("classes", (v) => new Derived(v), 1, "d");

function fail(v) { effects++; if (v + 1 > 3) throw new RangeError("large"); return v; }
run("handler", (v) => { let kept = v + 10; try { kept = fail(v); } catch (e) { return [kept, e.message]; } finally { effects++; } return kept; }, 1, 7.5);

run("fields in a loop", (v) => { const p = { n: 0 }; for (let i = 0; i < 4; i++) if (i & 1) p.n += v; return p.n; }, 1, 2147483647);

run("iteration", (v) => { let total = 0; for (const [a, b] of [[1, v], [3, 4]]) total += a * b; return total; }, 2, 0.25);
print(effects);
