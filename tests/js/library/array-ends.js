// Both ends of an array, small and large, against a model that only indexes.
let seed = 7;
const random = (bound) => (seed = (Math.imul(seed, 1103515245) + 12345) >>> 0, (seed >>> 8) % bound);
for (const size of [3, 2040, 5000]) {
  const model = {};
  const array = Array.from({ length: size }, (_, index) => (model[index] = index));
  let first = 0, end = size, wrong = 0;
  for (let step = 0; step < 600; step++) {
    const item = { step };
    switch (first === end ? 0 : random(6)) {
      case 0: array.unshift((model[--first] = item)); break;
      case 1: array.push((model[end++] = item)); break;
      case 2: wrong += array.shift() !== model[first++]; break;
      case 3: wrong += array.pop() !== model[--end]; break;
      case 4: array.splice(0, 1, (model[--first] = item), (model[first + 1] = step)); break;
      case 5: first += array.splice(0, 2).length; break;
    }
  }
  console.log(size, wrong, array.length === end - first, array.every((value, index) => value === model[first + index]));
}
