// A variable in a register is used in place, unless a later operand assigns to it.
function operands(a) {
  print(a + (a = 5), a, a++ + a++, a, (a = 1) + (a = 2) + a);
  a += a = 10;
  print(a, [a, a = 3, a], a < (a = 9), `${a}${a = 4}${a}`);
  a = a++;
  print(a, (a ||= 7), a - --a);
}
operands(1);

function targets(list, i) {
  const before = list;
  list[i] = i = 2;
  list[i++] = list[i++];
  list.tail = list = [];
  print(before, before.tail === list, i);
}
targets([0, 1, 2, 3], 0);

function callee(f, x) {
  return f(x, (x = 2), (f = null));
}
print(callee((a, b, c) => [a, b, c].join(), 1));

function unfinished(x) {
  const fail = () => { throw new Error(); };
  try { x = [x, ...fail()]; } catch {}
  try { x = { a: 1, get b() {}, c: fail() }; } catch {}
  try { x = 5 && fail(); } catch {}
  try { x = `${x}-${fail()}`; } catch {}
  try { x = 2 + x + fail(); } catch {}
  return x;
}
print(unfinished("kept"));

function patterns(a, b) {
  [a, b] = [b, a];
  var { first: a, second } = (a = { first: a, second: b });
  switch (a) {
    case (a = 0): return "changed";
    case 2: return [a, b, second];
  }
}
print(patterns(1, 2));

let conversions = 0;
const key = { toString: () => (conversions++, "k") }, counter = { k: 1 };
counter[key]++;
counter[key] += 2;
counter[key] &&= counter.k * 2;
print(counter.k, conversions);
