// Operations on numbers long enough to be cut into steps agree with each other.
// skip: stress baseline optimizing eager-baseline eager-optimizing
const a = 3n ** 700_001n + 12345n, b = -(7n ** 400_001n) - 1n, prime = 1_000_000_007n;
const product = a * b;
print(product % prime === (a % prime) * (b % prime) % prime);
print((product - 5n) / b === a, (product - 5n) % b, (product + 1n) / a === b + 1n);
const text = (10n ** 320_000n + 42n).toString();
print(text.length, /^10+42$/.test(text), BigInt("-" + text) + 42n === -(10n ** 320_000n));
