const map = new Map(Array.from({ length: 100 }, (_, index) => [index, index]));
const visited = [];
for (const [key] of map) {
  visited.push(key);
  if (key === 2) for (let doomed = 0; doomed < 97; doomed++) map.delete(doomed);
  if (key === 98) for (let added = 200; added < 230; added++) map.set(added, 0), map.delete(added - 2);
}
console.log(visited.join());

const set = new Set();
const early = set.values();
set.add("a").add("b");
console.log(early.next().value);
set.clear();
set.add("c");
console.log(early.next().value, early.next().done, set.add("d").size, early.next().done);

// Equal keys in different representations, in a table with an index and in one without.
for (const filler of [0, 50]) {
  const keys = new Set(Array.from({ length: filler }, () => ({})));
  const half = 0.5, long = "a string long enough to be a rope";
  for (const key of [1, half + half, 0, -0, NaN, 0 / 0, 2n ** 70n, 4n ** 35n, long + half, `${long}0.5`, "1"]) keys.add(key);
  console.log(keys.size - filler);
}
