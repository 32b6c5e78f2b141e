// https://tc39.es/ecma262/#sec-array.fromasync
async function fromAsync(constructor, items, mapper, thisArg, symbols, { call, create, define, lengthOf, method, finish }) {
  // Calling what is not a function throws the right error.
  if (mapper !== undefined && typeof mapper !== "function") call(mapper);
  let symbol = symbols[0];
  const open = method(items, symbol) ?? method(items, (symbol = symbols[1]));
  let index = 0;
  if (open !== undefined) {
    const array = create(constructor);
    for await (const value of { __proto__: null, [symbol]: () => call(open, items) }) {
      define(array, index, mapper === undefined ? value : await call(mapper, thisArg, value, index));
      index++;
    }
    return finish(array, index);
  }
  const length = lengthOf(items);
  const array = create(constructor, length);
  for (; index < length; index++) {
    const value = await items[index];
    define(array, index, mapper === undefined ? value : await call(mapper, thisArg, value, index));
  }
  return finish(array, length);
}
