// Strings: builds a text, wraps it, counts its words in an object used as a map, and formats the ranking.

const SYLLABLES = ["ka", "lo", "mi", "ren", "tu", "vas", "e", "or", "sil", "né"];

function compose(words) {
  let seed = 17, text = "";
  for (let i = 0; i < words; i++) {
    seed = (seed * 75 + 74) % 65537;
    let word = "";
    for (let rest = seed % 700; word === "" || rest > 0; rest = Math.floor(rest / 10)) word += SYLLABLES[rest % 10];
    text += i % 9 === 0 ? word.charAt(0).toUpperCase() + word.slice(1) : word;
    text += i % 9 === 8 ? ". " : " ";
  }
  return text;
}

function wrap(text, width) {
  const lines = [];
  let start = 0;
  while (text.length - start > width) {
    const end = text.lastIndexOf(" ", start + width);
    lines.push(text.substring(start, end));
    start = end + 1;
  }
  lines.push(text.substring(start).trim());
  return lines;
}

function run() {
  const counts = Object.create(null);
  for (const line of wrap(compose(14000), 72)) {
    for (let word of line.toLowerCase().split(" ")) {
      if (word.endsWith(".")) word = word.slice(0, -1);
      counts[word] = (counts[word] || 0) + 1;
    }
  }
  const ranking = Object.keys(counts)
    .sort((a, b) => counts[b] - counts[a] || (a < b ? -1 : 1))
    .map((word, rank) => `${rank + 1}. ${word}${" ".repeat(12 - word.length)}${counts[word]}`)
    .join("\n");
  let result = 0;
  for (let i = 0; i < ranking.length; i++) result = (result * 31 + ranking.charCodeAt(i)) | 0;
  if (result !== -502763417) throw new Error(`word-index: wrong result ${result}`);
  return result;
}
