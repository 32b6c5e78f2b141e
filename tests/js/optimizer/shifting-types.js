// skip: stress
// Types that keep changing must not make a function go back and forth between tiers for ever.
function mix(o, k) { return o.x * k + (o.list[k & 3] | 0); }
const factors = [1, 0.5, "2", true], lists = [[1, 2, 3, 4], [0.5, , 2], "123", new Int8Array(2)];
let total = 0;
for (let round = 0; round < 64; round++) {
  const o = { ["tag" + round]: 1, x: factors[round & 3], list: lists[(round >> 2) & 3] };
  for (let k = 0; k < 20000; k++) total += mix(o, k);
}
print(total);
