// A getter that changes an array's length is seen by short spreads and by patterns.
const all = (...values) => values.join();
const spread = array => all(0, ...array);
const pattern = array => { const [a, b, c] = array; return [a, b, c].join(); };
for (let i = 0; i < 5000; i++) spread([i, 2]), pattern([i, 2]);

function resizing(length) {
  const get = () => { array.length = length; return "got"; };
  const array = Object.defineProperty([1, 2], 0, { get, configurable: true });
  return array;
}
print(spread(resizing(1)), spread(resizing(3)), pattern(resizing(1)));

Object.defineProperty(Array.prototype, 0, { get() { this.length = 1; return "inherited"; }, configurable: true });
Object.defineProperty(Array.prototype, 2, { value: "past the end", configurable: true });
const results = [spread([, 2]), pattern([1, 2])];
delete Array.prototype[0], delete Array.prototype[2];
print(results.join(" "));
