console.log([10, 9, -1, -10, 0, 100, 1, -2147483648, 2147483647, 2].sort().join());
console.log(Object.entries(["b", , undefined, "a", 3, null, "é", "😀", "\uffff"].sort()).map(escape).join(" "));

// Stable across several merges.
const records = Array.from({ length: 500 }, (_, index) => ({ key: (index * 37) % 11, index }));
records.sort((a, b) => a.key - b.key);
console.log(records.every((record, at) => at === 0 || record.key > records[at - 1].key || record.index > records[at - 1].index));

// A comparator that contradicts itself or throws loses nothing.
let turn = 0;
const numbers = Array.from({ length: 300 }, (_, index) => index);
console.log(new Set(numbers.sort(() => ((turn++ * 7) % 5) - 2)).size);
const before = numbers.join();
try {
  numbers.sort((a, b) => (++turn % 400 ? a - b : null.stop));
} catch {
  console.log(numbers.join() === before);
}
console.log(escape(["€b", "₤a", "ÿz", "€a", "a\0", "a", "abcdefghj", "abcdefghi", "ÿ"].sort().join()));
