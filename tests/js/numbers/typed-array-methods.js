let seed = 1;
const random = () => (seed = (Math.imul(seed, 1103515245) + 12345) | 0);

// Lengths on both sides of where sorting changes its method.
for (const Type of [Int8Array, Uint16Array, Int32Array, Uint32Array, Float16Array, Float32Array, Float64Array]) {
  print(Type.name, [10, 700].every(length => {
    const array = Type.from({ length }, () => random() / (Type.name.startsWith("Float") ? 65536 : 1));
    return array.toSorted().join() == [...array].sort((a, b) => a - b).join();
  }));
}
print([...new Float32Array([NaN, 0, -0, -Infinity, -NaN, 1]).sort()].map(x => (Object.is(x, -0) ? "-0" : x)).join());

const floats = new Float64Array(100).fill(1).fill(-0, 70, 72).fill(NaN, 99);
print(floats.indexOf(0), floats.lastIndexOf(0), floats.indexOf(NaN), floats.includes(NaN), floats.includes("1"));
print(new Uint8Array([0, 255]).indexOf(-1), new Uint8Array([0]).indexOf(256), new BigInt64Array([-1n]).indexOf(2n ** 64n - 1n));

// A copy between overlapping views of different kinds reads everything before it writes.
const bytes = Uint8Array.from({ length: 600 }, (_, index) => index);
const words = new Uint16Array(bytes.buffer);
words.set(bytes.subarray(0, 300));
print(words[1], words[200], words[299], new Uint8ClampedArray(new Float32Array([-1, 0.5, 1.5, 300, NaN])).join());

print(Uint8Array.fromBase64(" SGVs\nbG8 =").toHex(), Uint8Array.fromHex("fbff").toBase64({ alphabet: "base64url" }));
print(JSON.stringify(new Uint8Array(4).setFromBase64("SGVsbG8h")));
