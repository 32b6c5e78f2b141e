// Checks that were hoisted or removed must still catch what they were there for.
function run(name, f, usual, ...odd) {
  for (let i = 0; i < 400; i++) f(...usual);
  const attempt = (args) => { try { return f(...args); } catch (e) { return e.name; } };
  print(name, [usual, ...odd, usual].map(attempt).join(" "));
}
const ten = Array.from({ length: 10 }, (_, i) => i);

run("no turns", (o, n) => { let s = 0; for (let i = 0; i < n; i++) s += o.x; return s; }, [{ x: 1 }, 10], [null, 0], [null, 1]);
run("conditional", (o, n) => { let s = 0; for (let i = 0; i < 10; i++) if (i < n) s += o.a.b; return s; }, [{ a: { b: 2 } }, 5], [{ a: 7 }, 0]);
run("off by one", (a, extra) => { let s = 0; for (let i = 0; i < a.length + extra; i++) s += a[i]; return s; }, [ten, 0], [ten, 1]);
run("negative start", (a, from) => { let s = 0; for (let i = from; i < a.length; i++) s += a[i]; return s; }, [ten, 0], [ten, -1]);
run("downwards", (a, to) => { let s = 0; for (let i = a.length - 1; i >= to; i--) s += a[i]; return s; }, [ten, 0], [ten, -1]);
run("shrinking", (n) => { const a = ten.slice(); let s = 0; for (let i = 0; i < a.length; i++) { if (i === n) a.pop(); s += a[i]; } return s; }, [3], [9]);
run("counter overflow", (from) => { let n = 0; for (let i = from; i <= from + 9; i++) n += i > 0; return n; }, [0], [2147483640]);
run("aliases", (a, b) => { let s = 0; for (let i = 0; i < 10; i++) { s += a.x; b.x = i; } return s; }, [{ x: 1 }, { x: 0 }], Array(2).fill({ x: 5 }));
run("views", (a, b) => { let s = 0; for (let i = 0; i < 10; i++) { s += a[0]; b[1] = i; } return s; },
  [new Int32Array(1), new Uint8Array(4)], ((buffer) => [new Int32Array(buffer), new Uint8Array(buffer)])(new ArrayBuffer(4)));
run("entry type", (s) => { for (let i = 0; i < 10; i++) s += i; return s; }, [0], [0.5], ["s"], [undefined]);
run("any NaN", (f, bits) => { bits.fill(255); let x; for (let i = 0; i < 10; i++) x = [-f[0]]; return x[0]; },
  ((buffer) => [new Float64Array(buffer), new Uint8Array(buffer)])(new ArrayBuffer(8)));
run("strings", (s, n) => { let t = 0; for (let i = 0; i < n; i++) t += s.charCodeAt(i); return t; },
  ["abcdefghij", 10], ["\u20ac".repeat(20) + "a".repeat(20), 21], ["ab", 3]);

function nest() {
  let total = 0;
  outer: for (let i = 0; i < 3; i++) for (let j = 0; ; j++) for (let k = 0; k < 5000; k++) {
    if (j === 2) continue outer;
    total += i === 2 ? 0.5 : 1;
  }
  return total;
}
print("entered in a nest", nest());

// What is read from a value must not move above the test of what the value is.
const pickOne = (list, at) => { let s = 0; for (let i = 0; i < 10; i++) s += list[at]; return s; };
const lists = [new Int32Array([1, 2]), new Float64Array([0.5, 1.5]), [3, 4], { 1: 5, a: 1, b: 2 }];
run("kinds", (at) => lists.map((list) => pickOne(list, at)).join(), [1], [0]);
const makeAdder = (n) => () => n++;
const callOften = (f) => { let s = 0; for (let i = 0; i < 10; i++) s += f(); return s; };
run("closures", (f) => callOften(f ?? makeAdder(1)), [null], [() => 2], [Number]);
