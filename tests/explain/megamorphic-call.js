const steps = [(x) => x + 1, (x) => x + 2, (x) => x + 3, (x) => x + 4, (x) => x + 5, (x) => x + 6];
function walk(count) {
  let at = 0;
  for (let i = 0; i < count; i++) {
    at = steps[i % 6](at); // slow. Fixed: at += (i % 6) + 1;
  }
  return at;
}
for (let i = 0; i < 20000; i++) walk(100);
