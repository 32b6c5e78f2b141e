// The short ways to copy an object and to construct from a list give what the long ways do.
const show = (object) => print(JSON.stringify(Object.getOwnPropertyDescriptors(object)), Reflect.ownKeys(object).length);
const plain = { a: 1, b: 2 }, copy = { ...plain, c: 3 };
copy.a = 4;
[plain, copy].forEach(show);
class Hidden { #secret = 1; shown = 2; }
for (const source of [Object.freeze({ a: 1 }), { get a() { return 1; } }, { 1: 1, a: 2, [Symbol()]: 3 }, new Hidden(), "ab", null]) {
  show({ ...source });
}
const wide = Object.fromEntries(Array.from({ length: 40 }, (_, i) => [`k${i}`, i]));
print(Object.values({ ...wide, k0: "first" }).join());

class Base { constructor(...values) { this.values = values; } }
class Derived extends Base { field = this.values.length; }
for (let count = 0; count < 7; count++) {
  const made = new Derived(...Array(count).keys());
  print(made.field, made.values.join(), made instanceof Derived);
}
print([0, ...[1, , 3], , ...[]].map(String).join(), Math.max(...[1, 2], ...new Set([3])));

const list = (...values) => values.map(String).join("|");
for (let rest of [[], [1], [1, , 3], [1, 2, 3, 4], [1, 2, 3, 4, 5], new Set("ab")]) print(list(...rest), list(0, rest = [...rest], ...rest));

function swap(list, i, j) {
  [list[i], list[j]] = [list[j], list[i]];
  const [, second] = list, read = () => second;
  return `${list} ${read()}`;
}
print(swap([1, 2, 3], 0, 1));
Array.prototype[Symbol.iterator] = function* () { yield "patched"; yield "twice"; };
print(swap([1, 2, 3], 0, 1));
