// A proxy forces the generic steps, which each fast path must agree with, even when an argument changes the array.
let seed = 1;
const random = (bound) => ((seed = (Math.imul(seed, 1103515245) + 12345) >>> 0), (seed >>> 8) % bound);
const pick = (choices) => choices[random(choices.length)];
const values = [0, -0, 1, 2, 3, -1, -2, 1.5, NaN, undefined, null, "a", [1, [2]], [, 1], Infinity];
const changes = [(array) => (array.length = 1), (array) => (array[8] = 1), (array) => delete array[0]];
const methods = "at concat copyWithin fill flat includes indexOf join lastIndexOf pop push reverse shift slice splice toSpliced unshift with";
const show = (value) => (Array.isArray(value) ? `${value.length}[${Object.keys(value).map((key) => key + show(value[key]))}]` : typeof value === "object" ? "object" : String(value));
let differences = 0;
for (const method of methods.split(" ")) {
  for (let round = 0; round < 20; round++) {
    const original = new Array(random(7));
    for (let index = 0; index < original.length; index++) if (random(5)) original[index] = pick(values);
    const args = Array.from({ length: random(4) }, () => (random(5) ? pick(values) : pick(changes)));
    const [fast, generic] = [(array) => array, (array) => new Proxy(array, {})].map((wrap) => {
      const array = original.slice();
      const given = args.map((arg) => (typeof arg === "function" ? { valueOf: () => (arg(array), 2) } : arg));
      try {
        return show(wrap(array)[method](...given)) + show(array);
      } catch (error) {
        return error.name;
      }
    });
    if (fast !== generic) console.log(++differences, method, show(original), show(args), fast, generic);
  }
}
console.log(differences, "differences");
