// Types that shift: a ledger's amounts are small integers, then too large for 32 bits, then fractions, then text.
// An optimizer that speculates on the early ones has to deoptimize.

function balance(amounts) {
  let total = 0;
  for (let i = 0; i < amounts.length; i++) total += amounts[i] * 2;
  return total;
}

function largest(amounts) {
  let best = 0;
  for (let i = 1; i < amounts.length; i++) if (amounts[i] > amounts[best]) best = i;
  return best;
}

function audit(amount, passes) {
  const amounts = [];
  for (let i = 0; i < 200; i++) amounts.push(amount(i));
  let total = 0;
  for (let pass = 0; pass < passes; pass++) total += (balance(amounts) % 1009) + largest(amounts);
  return total;
}

function run() {
  const result =
    audit((i) => (i * 37) % 101, 1200) +
    audit((i) => i * 5000011, 200) +
    audit((i) => ((i * 37) % 101) + 0.25, 200) +
    audit((i) => (i % 50 === 0 ? String(i) : i), 50);
  if (result !== 1343800) throw new Error(`shifting-numbers: wrong result ${result}`);
  return result;
}
