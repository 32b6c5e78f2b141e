// Hot calls between the languages, the stacks that cross them, and the lifetime of instances.
const module = new WebAssembly.Module(read("crossing.wasm", "binary"));
const instantiate = (call) => new WebAssembly.Instance(module, { host: { call } }).exports;
const namesIn = (error) => [...error.stack.matchAll(/at (\w+) \(/g)].map((match) => match[1]).slice(0, 7).join(" ");
const wasm = instantiate(function imported(depth) {
  if (depth < 0) return 0;
  if (depth > 0) return wasm.outer(depth - 1);
  throw new Error("from the import");
});

function sum(values) {
  let total = 0;
  for (let i = 0; i < 20000; i++) total += wasm.mix(values[i % values.length], 0.1, i) + wasm.next();
  return total;
}
print(sum([1, 2]), sum([1.5, 2 ** 32 + 1]), sum([true, undefined]), sum(["7", { valueOf: () => 3 }]));

function quotients() {
  let [total, traps, nans] = [0, 0, 0];
  for (let i = 0; i < 20000; i++) {
    // Every negative number gives a NaN with a payload, which must not be taken for another value.
    nans += Number.isNaN(wasm.bits(-1 - i)) && Number.isNaN(wasm.mix(1));
    try {
      total += wasm.divide(i, i % 1000);
    } catch (error) {
      traps += error instanceof WebAssembly.RuntimeError && namesIn(error).startsWith("divide quotients");
    }
  }
  return [total, traps, nans];
}
print(quotients());

function start(depth) {
  try {
    return wasm.outer(depth);
  } catch (error) {
    return namesIn(error);
  }
}
print(start(1));
for (let i = 0; i < 20000; i++) start(-1);
print(start(1));

// Each of these is all that is left of its instance.
const kept = [instantiate(Number).next, instantiate(Number).table, new Uint8Array(instantiate(Number).memory.buffer)];
const relay = instantiate(instantiate((n) => n * 2).outer).outer;
wasm.table.set(0, instantiate(Number).next);
wasm.table.get(0).note = "kept";
const dropped = Array.from({ length: 20 }, () => new WeakRef(instantiate(Number).memory));
setTimeout(() => {
  gc();
  for (let i = 0; i < 100; i++) instantiate(Number).touch();
  gc();
  print(kept[0](), kept[1].get(0)(), ++kept[2][5], relay(4), wasm.table.get(0)(), wasm.table.get(0).note);
  print(dropped.filter((memory) => memory.deref()).length < 10);
});
