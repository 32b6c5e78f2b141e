// A callback that has seen many elements runs in a loop of its own, which must behave as the generic one does.
const long = Array.from({ length: 40000 }, (_, index) => index);
const changes = {
  nothing() {},
  shrink: (array) => void (array.length = 2),
  grow: (array) => array.push(9),
  punch: (array) => delete array[2],
  getter: (array) => Object.defineProperty(array, 2, { get: () => 7, configurable: true }),
  inherit: (array) => Object.setPrototypeOf(array, { 1: 5, __proto__: Array.prototype }),
};
for (const method of ["forEach", "map", "filter", "some", "every", "find", "findIndex"]) {
  let seen, change;
  const callback = new Function("visit", "return (value, index, array) => visit(value, index, array)")((value, index, array) => {
    if (array === long) return method === "every";
    if (seen.push(value) === 1) change(array);
    return method === "every" ? value !== 4 : value > 3;
  });
  const run = () =>
    Object.values(changes).map((chosen) => {
      [seen, change] = [[], chosen];
      const result = [1, , 3, 4, undefined][method](callback);
      return JSON.stringify([seen, Array.isArray(result) ? Object.entries(result).join(" ") : result]);
    }).join("");
  const cold = run();
  long[method](callback);
  console.log(method, run() === cold, cold);
}
const add = (total, value) => total + value;
console.log(long.reduce(add, 0), [1, , 2].reduce(add, "x"));
const thrower = (value) => value < 0 && null.property;
long.forEach(thrower);
try {
  [-1].forEach(thrower);
} catch (error) {
  console.log(error.name, error.stack.includes("built-in"));
}
