// Methods pass over the holes of a sparse array, with the same results as visiting each.
const show = value => Array.isArray(value) ? `${value.length}:${Object.entries(value).join(" ")}` : String(value);
const make = (length, array = [5, , 4]) => Object.assign(array, { [length >>> 1]: 3, [length - 900]: [2], length });
const methods = [
  array => [array.indexOf(3), array.lastIndexOf(4), array.includes(9), array.includes(undefined), array.join("")].join(),
  array => array.map(value => value + 1),
  array => array.filter(value => value > 2),
  array => [array.reduce((a, b) => `${a}${b}`), array.reduceRight((a, b) => `${a}${b}`), array.every(Boolean)].join(),
  array => array.slice(1).concat(7),
  array => array.flat().concat(array.flatMap(value => [value, value])),
  array => array.sort(),
  array => array.reverse(),
  array => (array.shift(), array),
  array => (array.unshift(1, 2), array),
  array => (array.splice(2, 700, 8), array),
  array => array.copyWithin(1, 0).copyWithin(0, 600),
  array => {
    const seen = [];
    array.forEach((value, index) => {
      if (value === 3) array[index + 500] = 6, delete array[array.length - 900];
      seen.push(value);
    });
    return seen;
  },
];
for (const method of methods) {
  // A proxy hides nothing from the generic steps, so it is the reference.
  const [direct, generic] = [make(6000), new Proxy(make(6000), {})].map(array => show(method(array)));
  print(direct === generic, show(method(make(4e9))));
}
