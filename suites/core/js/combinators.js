// Closures: parser combinators read formulas and turn them into trees of functions, which are then called.

const satisfy = (test) => (text, at) => (at < text.length && test(text[at]) ? { value: text[at], at: at + 1 } : null);
const oneOf = (letters) => satisfy((letter) => letters.indexOf(letter) >= 0);
const either = (first, second) => (text, at) => first(text, at) || second(text, at);
const map = (parser, change) => (text, at) => {
  const parsed = parser(text, at);
  return parsed && { value: change(parsed.value), at: parsed.at };
};
const both = (first, second, join) => (text, at) => {
  const left = first(text, at), right = left && second(text, left.at);
  return right && { value: join(left.value, right.value), at: right.at };
};
const many = (parser) => (text, at) => {
  const value = [];
  for (let parsed; (parsed = parser(text, at)); at = parsed.at) value.push(parsed.value);
  return { value, at };
};

const OPERATORS = {
  "+": (left, right) => (x) => (left(x) + right(x)) % 10007,
  "^": (left, right) => (x) => left(x) ^ right(x),
  "*": (left, right) => (x) => (left(x) * right(x)) % 10007,
};
const chain = (operand, signs) =>
  both(operand, many(both(oneOf(signs), operand, (sign, right) => (left) => OPERATORS[sign](left, right))),
    (first, rest) => rest.reduce((left, extend) => extend(left), first));

const digit = map(oneOf("0123456789"), Number);
const constant = map(both(digit, many(digit), (first, rest) => rest.reduce((a, b) => a * 10 + b, first)), (n) => () => n);
const variable = map(oneOf("x"), () => (x) => x);
const group = both(both(oneOf("("), (text, at) => sum(text, at), (_, inner) => inner), oneOf(")"), (inner) => inner);
const sum = chain(chain(either(constant, either(variable, group)), "*"), "+^");

function run() {
  let seed = 3;
  const next = (limit) => (seed = (seed * 75 + 74) % 65537) % limit;
  const formula = (depth) =>
    depth === 0 ? (next(2) ? "x" : String(next(1000))) : `(${formula(depth - 1)}${"+*^"[next(3)]}${formula(depth - 1)})`;
  const inputs = Array.from({ length: 40 }, (_, i) => i * 3);
  let result = 0;
  for (let i = 0; i < 50; i++) {
    const evaluate = sum(formula(5), 0).value;
    result += inputs.map((x) => evaluate(x)).filter((y) => y % 3 !== 0).reduce((a, b) => a + b, 0);
  }
  if (result !== 7098791) throw new Error(`combinators: wrong result ${result}`);
  return result;
}
