function weight(i) {
  return i % 7 === 6 ? 0.5 : 1; // cause. Fixed: return i % 7 === 6 ? 1 : 2;
}
function total(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum = (sum + i * weight(i)) | 0; // slow
  return sum;
}
for (let i = 0; i < 20000; i++) total(100);
