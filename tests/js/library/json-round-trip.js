// Neighbours that nearly share their keys.
const text = '[{"a":1,"b":2},{"a":1,"c":2},{"a":1},{"a":1,"a":2},{"b":1,"0":2},{"\\u0061":3,"__proto__":4},{}]';
console.log(JSON.stringify(JSON.parse(text)));
console.log(JSON.parse("[-0,0.1,123456789012345.6,1e400,-1E-2,2147483648,9007199254740993]").map((n) => (Object.is(n, -0) ? "-0" : n)).join());
console.log(escape(JSON.stringify(JSON.parse('"12345678\\n\\"é\\ud83d\\ude00😀\\ud800\\u0001"'))));
console.log(JSON.stringify({ a: [], b: [{}, undefined], c: { d() {} }, e: Object(1), f: JSON.rawJSON("1e1000") }, null, 1));
console.log(JSON.parse('{"big":[12345678901234567890]}', (_, value, { source }) => source ?? value).big[0]);
for (const bad of ["", "[1,]", '{"a" 1}', '"\\x"', "1 2", "[1\n 2]", "-"]) {
  try {
    JSON.parse(bad);
  } catch (error) {
    console.log(error.message);
  }
}
const awkward = { 'q"\n': 1, "€": "é", "a key that is too long to be remembered": "€", 7: 0 };
console.log(escape(JSON.stringify([awkward, awkward], null, "→")));
