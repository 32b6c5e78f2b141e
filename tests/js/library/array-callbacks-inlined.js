// The optimizer inlines these methods along with their callbacks, and must leave again when the array is unusual.
function all(array, limit) {
  let visits = 0;
  array.forEach(() => void visits++);
  return [
    visits,
    array.map((value) => value * 2),
    array.filter((value) => value > limit),
    array.some((value) => value > limit),
    array.every((value) => value > limit),
    array.find((value) => value > limit),
    array.findIndex((value) => value > limit),
    array.reduce((total, value) => total + value, 0),
  ];
}
class Subclass extends Array {}
function show(array) {
  for (let round = 0; round < 1000; round++) all([1, 2, 3, round], 2);
  const results = all(array, 2);
  console.log(results.join(" | "), results[1].constructor.name, results[2].constructor.name);
}
for (const array of [[1, 2, 3], [], [1, 2.5, "3"], [1, , 3], Subclass.of(1, 3), Object.freeze([3, 4])]) show(array);
Object.defineProperty(Array, Symbol.species, { value: Subclass });
console.log(all([1, 3], 2)[1].constructor.name);
