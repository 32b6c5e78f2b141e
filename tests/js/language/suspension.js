// Generators keep their registers across loops, handlers and half-evaluated expressions.
function* nested(limit) {
  let total = 0;
  for (let i = 0; i < limit; i++) {
    const before = total;
    for (const j of [10, 20]) {
      try {
        total = total + (yield i + j) + (yield* [before]);
      } catch (error) {
        total = error;
      } finally {
        yield "finally";
      }
    }
    do total = [i, yield total, limit].length; while (total < 0);
  }
  return total;
}
const steps = nested(2), seen = [];
for (let n = 0, step; !(step = n === 4 ? steps.throw(100) : steps.next(n)).done; n++) seen.push(step.value);
print(seen.join());

const stopped = nested(1);
stopped.next();
print(stopped.return("early").value, stopped.next().value);

async function* ticks(...values) {
  try {
    for (const value of values) yield await value;
  } finally {
    print("closed after", arguments.length);
  }
}
(async function (missing = Promise.reject("no")) {
  await missing.catch(print);
  for await (const value of ticks(1, Promise.resolve(2), 3)) {
    print(value, await this);
    if (value === 2) break;
  }
  await using last = { async [Symbol.asyncDispose]() { print("disposed"); } };
  print("end");
}).call("receiver");
