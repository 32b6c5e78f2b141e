// The second round finds the shapes that the first one made.
for (let round = 0; round < 2; round++) {
  const source = { a: 1, b: 2, c: 3, d: 4, e: 5, f: 6 };
  const hidden = Object.defineProperty({ a: 1 }, "b", { value: 2 });
  const changing = { get a() { delete this.b; return 1; }, b: 2, c: 3 };
  const watched = Object.create({ set b(value) { console.log("setter", value); } });
  const copies = [{ ...source, a: 0 }, { z: 0, b: 0, ...source }, { ...hidden }, Object.assign({}, changing), Object.assign(watched, source)];
  console.log(JSON.stringify(copies));
  console.log(Object.assign({}, JSON.parse('{"__proto__":{"inherited":1}}')).inherited);
}
