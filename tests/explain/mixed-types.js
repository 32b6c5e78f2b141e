function Row(i) {
  this.size = i % 5 === 0 ? String(i) : i; // cause. Fixed: this.size = i;
}
const rows = Array.from({ length: 100 }, (_, i) => new Row(i));
function total(rows) {
  let sum = 0;
  for (let i = 0; i < rows.length; i++) sum += rows[i].size * 2; // slow
  return sum;
}
for (let i = 0; i < 5000; i++) total(rows);
