const log = [];
const note = (text) => (value) => void log.push(value === undefined ? text : `${text}:${value}`);
let turn = Promise.resolve();
for (let i = 1; i <= 8; i++) turn = turn.then(note(`[${i}]`));

Promise.resolve().then(() => Promise.resolve("nested")).then(note("adopted"));
Promise.resolve({ then: (resolve) => resolve("thenable") }).then(note("followed"));
Promise.reject("reason").finally(note("finally")).catch(note("caught"));
Promise.all([1, Promise.resolve(2)]).then(note("all"));
Promise.any([Promise.reject(1), Promise.reject(2)]).catch((error) => note("any")(error.errors));
Promise.allSettled([Promise.reject(1)]).then(([result]) => note("settled")(result.status));
Promise.race([new Promise(() => {}), 3]).then(note("race"));
const { promise, resolve } = Promise.withResolvers();
for (const name of ["first", "second", "third"]) promise.then(note(name));
resolve();
(async () => note("awaited")(await (async () => Promise.resolve("inner"))()))();
class Derived extends Promise {}
(async () => note("derived")(await Derived.resolve(1)))();

async function* produce() {
  try {
    yield 1;
    yield* [Promise.resolve(2)];
  } finally {
    note("closed")();
  }
}
const producer = produce();
for (const method of ["next", "next", "return", "next"]) producer[method](9).then(({ value }) => note(method)(value));
setTimeout(() => console.log(log.join("\n")));
