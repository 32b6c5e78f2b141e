// What keeps an instance or a tag alive, and that nothing else does.
const bytes = read("lifetimes.wasm", "binary");
const instantiate = (call = Number) => new WebAssembly.Instance(new WebAssembly.Module(bytes), { host: { call } }).exports;
const wasm = instantiate();

function thrownBy(run) {
  try {
    run();
  } catch (error) {
    return error;
  }
}

// The new instances take the place of whatever was freed.
function collect() {
  gc();
  for (let i = 0; i < 5; i++) new Uint8Array(instantiate().memory.buffer)[0] = 0;
  return 1;
}

function carrying({ carrier, inException }) {
  return [thrownBy(inException), carrier];
}

function tagged({ tag, fail }) {
  return [thrownBy(fail), new WeakRef(tag)];
}

const [struct, array] = [instantiate().inStruct(), instantiate().inArray()];
const [[exception, carrier], [failure, tag]] = [carrying(instantiate()), tagged(instantiate())];
const dropped = Array.from({ length: 10 }, () => instantiate()).map(({ memory, tag }) => [new WeakRef(memory), new WeakRef(tag)]);

// Nothing but its own frame is left of an instance that is reached by a tail call.
function runAlone(name) {
  [name].forEach((name) => void (wasm.next.value = instantiate(collect)[name]));
  return wasm.takeNext();
}

setTimeout(() => {
  instantiate(collect).thenNothing();
  const freed = [0, 1].map((kind) => dropped.filter((pair) => pair[kind].deref()).length < 5);
  print([wasm.fromStruct(struct), wasm.fromArray(array), exception.getArg(carrier, 0)(), failure.is(tag.deref())]);
  print(["thenTable", "thenMemory", "thenNothing"].map(runAlone));
  print(freed);
});
