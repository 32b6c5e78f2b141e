// tierup: --max-heap 32MiB
// skip: stress
let total = 0;
for (let turn = 0; turn < 400; turn++) total += new Uint8Array(1 << 20).length;
const kept = new Uint8Array(64);
for (let turn = 0; turn < 500_000; turn++) total += kept.subarray(turn & 63).length;
print(total);
