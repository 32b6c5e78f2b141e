const flags = Array(100).fill(1);
for (let i = 0; i < 100; i += 3) {
  delete flags[i]; // cause. Fixed: flags[i] = 0;
}
function count(flags) {
  let found = 0;
  for (const flag of flags) if (flag) found++; // slow
  return found;
}
for (let i = 0; i < 10000; i++) count(flags);
