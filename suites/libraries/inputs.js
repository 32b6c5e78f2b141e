// What the drivers of the libraries suite share: seeded choices, generated prose and a checksum.

function choices(seed) {
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const pick = (list) => list[below(list.length)];
  const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
  const syllables = ["an", "ber", "co", "da", "el", "fin", "gra", "hu", "is", "ko", "lem", "mo", "nu", "or", "pré"];
  const word = () => times(1 + below(3), () => pick(syllables)).join("");
  const words = (count) => times(count, word).join(" ");
  return { below, pick, times, word, words };
}

// The expected sums are those that Node.js gives.
function checkText(text, expected) {
  let sum = 0;
  for (let i = 0; i < text.length; i++) sum = (Math.imul(sum, 31) + text.charCodeAt(i)) | 0;
  if (sum !== expected) throw new Error(`wrong result ${sum}`);
  return sum;
}
