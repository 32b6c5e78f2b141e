// Compiled code trusts each view's cached address and length, so every change to a buffer has to reach them.
function sum(array) {
  let total = 0;
  for (let index = 0; index < 8; index++) total += array[index] ?? 100;
  return total;
}

const buffer = new ArrayBuffer(16, { maxByteLength: 1 << 20 });
const tracking = new Int16Array(buffer).fill(1), fixed = new Int16Array(buffer, 4, 4), view = new DataView(buffer, 2);
const report = () => print(sum(tracking), sum(fixed), tracking.length, fixed.length, fixed.byteOffset);
for (let turn = 0; turn < 3000; turn++) sum(tracking.subarray(turn & 3));
gc();
report();
buffer.resize(1 << 20);
report();
buffer.resize(6);
report();
buffer.resize(14);
report();
print(view.byteLength, view.getUint16(0), view.getUint16(4), Reflect.preventExtensions(fixed));

const moved = buffer.transferToFixedLength(20);
report();
print(buffer.detached, moved.resizable, new Int16Array(moved).join());

const shared = new SharedArrayBuffer(4, { maxByteLength: 16 }), counters = new Int32Array(shared);
shared.grow(12);
print(Atomics.add(counters, 2, 5), Atomics.compareExchange(counters, 2, 5, -1), counters.join());

for (const huge of [() => new ArrayBuffer(2 ** 50), () => new Float64Array(2 ** 40), () => moved.transfer(2 ** 50)]) {
  try {
    huge();
  } catch (error) {
    print(error.name, moved.byteLength);
  }
}
