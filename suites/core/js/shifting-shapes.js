// Shapes that shift: a stream of events whose records gain, reorder and lose fields as its format changes.
// An optimizer that speculates on the first format has to deoptimize.

const FORMATS = [
  (i) => ({ kind: i & 3, size: i % 100 }),
  (i) => ({ kind: i & 3, size: i % 100, retries: i & 1 }),
  (i) => ({ source: "edge", size: i % 100, kind: i & 3 }),
  (i) => ({ kind: i & 3, parts: [i % 10, i % 7], get size() { return this.parts[0] + this.parts[1]; } }),
  (i) => ({ kind: i & 3 }),
];

function cost(event) {
  const size = event.size === undefined ? 1 : event.size;
  return size * (event.kind + 1) + (event.retries || 0);
}

function total(events) {
  let sum = 0;
  for (let i = 0; i < events.length; i++) sum += cost(events[i]);
  return sum;
}

function run() {
  let result = 0;
  FORMATS.forEach((format, version) => {
    const events = [];
    for (let i = 0; i < 200; i++) events.push(format(i));
    for (let pass = version === 0 ? 800 : 80; pass > 0; pass--) result += total(events);
  });
  if (result !== 24351200) throw new Error(`shifting-shapes: wrong result ${result}`);
  return result;
}
