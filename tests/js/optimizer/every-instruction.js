// Uses every instruction, in functions that run, so that each compiler has to take them all.
var counter = 0;
function arithmetic(a, b) {
  const both = [a + b, a - b, a * b, a / b, a % b, a ** b, a & b, a | b, a ^ b, a << b, a >> b, a >>> b];
  const constant = [a + 1, a - 1, a * 2, a / 2, a % 2, a & 1, a | 1, a ^ 1, a << 1, a >> 1, a >>> 1];
  const old = a++;
  --b;
  return [both, constant, old, -a, ~b, +a, `${a}`, !a, typeof a, a < b, 1.5, null].join();
}
function branches(a, b) {
  let n = 0;
  if (a < b) n++; if (a <= b) n++; if (a > b) n++; if (a >= b) n++; if (a == b) n++; if (a === b) n++;
  if (a < 1) n++; if (a <= 1) n++; if (a > 1) n++; if (a >= 1) n++; if (a == 1) n++; if (a === 1) n++;
  if (a) n++; if (!b) n++; if (a === "a") n++; if (a === null) n++; if (a == null) n++; if (typeof a === "number") n++;
  switch (a) { case 1: n += 1; case 2: n += 2; case 3: n += 3; case 4: n += 4; case 5: n += 5; case 6: n += 6; case 7: n += 7; }
  debugger;
  return n;
}
function scopes(a) {
  const closures = [];
  for (let i = 0; i < 2; i++) closures.push(() => () => i + a++);
  try { late; } catch { a = a + 1; }
  let late = 1;
  counter = counter + late;
  return closures.map((make) => make()()).join() + a;
}
class Base { get name() { return "base"; } }
class Derived extends Base {
  #secret = 1;
  field = 2;
  constructor(...rest) { super(); this.#secret = rest.length; }
  get name() { return super.name + this.#secret; }
}
function objects(key) {
  const made = new Derived(1, 2), object = { a: 1, [key]: 2 }, list = [1, 2, 3];
  object.a = list[0];
  object[key] += list.length;
  return [made.name, made instanceof Base, key in object, object[key], /b+/.test(key), Math.max(...list, 0), Math.max(1, 2, 3, 4)].join();
}
function iteration() {
  let text = "" + arguments.length + (this === globalThis);
  for (const value of [1, 2]) text += value;
  for (const key in { a: 1, b: 2 }) text += key;
  try { throw "!"; } catch (error) { text += error; }
  return text;
}
function nothing() {}

let results;
for (let i = 0; i < 8; i++) results = [arithmetic(7, 2), branches(7, 2), scopes(1), objects("b"), iteration(1), nothing()];
results.forEach((result) => print(result));
