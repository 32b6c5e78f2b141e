function* range(count) {
  for (let i = 0; i < count; i++) yield i < count - 10 ? i : i + 0.5;
}
function* doubled(source) {
  for (const value of source) yield* [value, value];
}
async function* slowly(source) {
  for (const value of source) yield await value;
}
async function risky(value) {
  if (value % 500 === 499) throw value;
  return value;
}
(async () => {
  let [sum, failures] = [0, 0];
  for await (const value of slowly(doubled(range(1500)))) {
    try {
      sum += await risky(value);
    } catch {
      failures++;
    }
  }
  console.log(sum, failures);
})();
