// A quotient or remainder may be truncated only if it is truncated at once, and not as a term of a truncated sum.
const remainder = (a, b) => ((a % b) + 5) | 0;
const sum = (a, b) => (a / b + a / b) | 0;
const product = (a, b) => ((a / b) * 3) | 0;
for (let i = 0; i < 5000; i++) [remainder, sum, product].forEach(compute => compute(2 * i, 2));
print(remainder(4, 0), sum(1, 2), product(1, 2));
