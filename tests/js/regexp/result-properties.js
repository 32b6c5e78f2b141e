// A match is an array that keeps more than its length inline.
const read = (match) => [match.length, match.index, match.input, match.groups.last];
let direct, inherited;
const heir = Object.create(/a(?<last>b)/.exec("xxxxab"));
const readHeir = () => [heir.length, heir.index];
for (let i = 0; i < 3000; i++) {
  const match = /a(?<last>b)/.exec("xxxab");
  match.index += 2;
  direct = read(match);
  inherited = readHeir();
}
console.log(direct.join(), inherited.join());
