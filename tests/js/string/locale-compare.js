// Short ASCII texts take a path of their own. An ignored character before both sends the same question to the collator.
const units = [..."aAbBzZ09 _-.~\t\0é·l"];
let seed = 1, differences = 0;
const below = (n) => (seed = (seed * 48271) % 2147483647) % n;
const text = () => Array.from({ length: below(4) }, () => units[below(units.length)]).join("");
for (let i = 0; i < 3000; i++) {
  const [a, b] = [text(), text()];
  differences += a.localeCompare(b) !== `\u200b${a}`.localeCompare(`\u200b${b}`);
}
print(differences, ["b", "A", "a", "B", "_", "1", "ab", "Aa", ""].sort((a, b) => a.localeCompare(b)).join());
