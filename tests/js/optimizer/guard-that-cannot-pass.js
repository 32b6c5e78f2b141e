// Inlined with no table, `lookup` has a check that always fails. The loads behind it must not leave the loop.
function lookup(table, count, uses) {
  let sum = 0;
  for (let i = 0; i < count; i++) if (uses) sum += table[i] + table.inner.x;
  return sum;
}
const table = Object.assign([1, 2, 3], { inner: { x: 4 } });
const without = (uses) => lookup(undefined, 3, uses) + lookup(null, 3, uses) + lookup(7, 3, uses);
let total = 0;
for (let i = 0; i < 20000; i++) total += lookup(table, 3, true) + without(i < 0);
print(total);
