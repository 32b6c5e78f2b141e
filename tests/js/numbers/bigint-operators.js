// skip: stress
// Operands are made of the digits that carries, borrows and quotient guesses go wrong on, at lengths on both sides of
// each change of method. The expected digests are V8's.
let seed = 7;
const below = limit => ((seed = (Math.imul(seed, 1103515245) + 12345) | 0) >>> 8) % limit;
const digits = ["0", "1", "ffffffffffffffff", "fffffffffffffffe", "8000000000000000", "7fffffffffffffff", "9e3779b97f4a7c15"];

function operand() {
  const length = below(40) ? below(6) : [64, 65, 130, 280][below(4)];
  const magnitude = BigInt("0x0" + Array.from({ length }, () => digits[below(digits.length)].padStart(16, "0")).join(""));
  return below(2) ? magnitude : -magnitude;
}

const operators = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => b && a / b,
  "%": (a, b) => b && a % b,
  "&": (a, b) => a & b,
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
  "<<": a => a << BigInt(below(400) - 200),
  ">>": a => a >> BigInt(64 * below(4)),
  "**": a => (a % 2n ** 70n) ** BigInt(below(5)),
  "<": (a, b) => BigInt(a < b),
  "~": a => ~a,
  asIntN: a => BigInt.asIntN(below(200), a),
};
const pairs = Array.from({ length: 700 }, () => [operand(), operand()]);
for (const [name, apply] of Object.entries(operators)) {
  print(name, pairs.reduce((digest, [a, b]) => (digest * 31n + apply(a, b)) % 1000000000000000003n, 0n));
}

const huge = 2n ** 80n;
print(0n ** huge, (-1n) ** (huge + 1n), 0n << huge, -5n >> huge, (2n ** 128n) % (2n ** 127n + 1n));
for (const tooBig of [() => 1n << huge, () => 3n ** 1000000000n, () => 2n ** 2000000000n]) {
  try {
    tooBig();
  } catch (error) {
    print(error.name);
  }
}
