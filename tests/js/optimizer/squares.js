// Squares of odd numbers near 2^26.5 fall halfway between two doubles.
const square = (x) => x ** 2;
const raise = (x, exponent) => Math.pow(x, exponent);
let differences = 0;
for (let x = 94906267; x < 94916267; x += 2) {
  if (square(x) !== x * x) differences++;
  if (raise(x, 2) !== x * x) differences++;
}
print(differences);
