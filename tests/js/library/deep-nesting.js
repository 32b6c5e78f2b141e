// skip: stress
// How deep the native stack lets these go depends on the build. Past that they throw, and never crash.
const attempt = (name, run) => {
  try {
    run();
  } catch (error) {
    if (!(error instanceof RangeError)) return console.log(name, error.name);
  }
  console.log(name, "finished or ran out of stack");
};
const nest = (start, wrap) => {
  for (let depth = 0; depth < 200000; depth++) start = wrap(start);
  return start;
};
const arrays = nest([], (inner) => [inner]), handler = {};
const proxies = nest(function () {}, (inner) => new Proxy(inner, handler));
attempt("stringify", () => JSON.stringify(arrays));
attempt("flat", () => arrays.flat(Infinity));
attempt("join", () => arrays.join());
attempt("parse", () => JSON.parse("[".repeat(3e6) + "]".repeat(3e6)));
attempt("proxy keys", () => Object.keys(proxies));
attempt("proxy construct", () => new proxies());
const cycle = [1, 2];
cycle.push(cycle);
attempt("cyclic stringify", () => JSON.stringify(cycle));
console.log(cycle.join("-"));
