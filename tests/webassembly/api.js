// Exercises the WebAssembly object with api.wat, whose binary form the test puts beside this file.
const bytes = read("api.wasm", "binary");
const show = (...values) => print(values.map(String).join(" "));
function thrown(action) {
  try {
    action();
  } catch (error) {
    return error;
  }
}
const nameOfThrown = (action) => thrown(action)?.name;

const host = { call: (action) => action(), two: () => [1.9, 2n], base: 100, jsTag: WebAssembly.JSTag };
const compiled = new WebAssembly.Module(bytes);
const wasm = new WebAssembly.Instance(compiled, { host }).exports;

show(WebAssembly, WebAssembly.validate(bytes), WebAssembly.validate(new Uint8Array(3)));
show(JSON.stringify(WebAssembly.Module.imports(compiled)[2]), JSON.stringify(WebAssembly.Module.exports(compiled)[0]));
show(new Uint8Array(WebAssembly.Module.customSections(compiled, "note")[0]), Object.isFrozen(wasm));
show(nameOfThrown(() => new WebAssembly.Module(new Uint8Array(3))), nameOfThrown(() => new WebAssembly.Instance(compiled)));
show(nameOfThrown(() => new WebAssembly.Instance(compiled, { host: { ...host, base: 1n } })));

show(wasm.add("1", 0.25), wasm.add(), wasm.add.name, wasm.add.length, wasm.swap(), nameOfThrown(wasm.vector));
show(wasm.counter.value++, wasm.counter.valueOf(), new WebAssembly.Global({ value: "externref" }).value);
show(nameOfThrown(() => (new WebAssembly.Global({ value: "i32" }).value = 1)));

show(wasm.table.get(0) === wasm.add, wasm.table.get(1), wasm.table.grow(1, wasm.add), wasm.indirect(2));
show(nameOfThrown(() => wasm.table.get(3)), nameOfThrown(() => wasm.table.set(0, () => {})), nameOfThrown(() => wasm.indirect(1)));

// A hot loop must see its view empty once the memory grows under it.
function sumUntilGrown(view, turns) {
  let sum = 0;
  for (let turn = 0; turn < turns; turn++) {
    if (turn === turns - 10) wasm.grow();
    sum += view[8] ?? 1000;
  }
  return sum;
}
const view = new Uint8Array(wasm.memory.buffer);
view[8] = 2;
show(wasm.read(8), sumUntilGrown(view, 20000), view.buffer.byteLength, wasm.memory.buffer.byteLength);
show(wasm.memory.grow(1), nameOfThrown(() => wasm.memory.grow(9)), nameOfThrown(() => wasm.memory.buffer.transfer()));
const shared = new WebAssembly.Memory({ initial: 1, maximum: 2, shared: true });
const before = shared.buffer;
show(shared.grow(1), before, before.byteLength, shared.buffer.byteLength);
show(new WebAssembly.Memory({ address: "i64", initial: 1n }).grow(1n), nameOfThrown(() => new WebAssembly.Memory({})));

const trap = thrown(() => wasm.read(-1));
show(trap instanceof WebAssembly.RuntimeError, /at \S*read [^]*at thrown/.test(trap.stack), nameOfThrown(wasm.forever));
const payload = { name: "payload" };
const exception = thrown(() => wasm.throw(payload));
show(exception, exception.is(wasm.tag), exception.getArg(wasm.tag, 0), exception.getArg(wasm.tag, 1) === payload);
const throwing = (value) => () => {
  throw value;
};
show(wasm.catch(() => "fine"), wasm.catch(throwing("text")), wasm.catch(throwing(new WebAssembly.Exception(wasm.tag, [3, "x"]))));
show(thrown(() => wasm.call(throwing(payload))) === payload, thrown(() => wasm.call(throwing(exception))) === exception);
show(nameOfThrown(() => wasm.catch(() => wasm.read(-1))), nameOfThrown(function recurse() { wasm.call(recurse); }));

const boxes = Array.from({ length: 300 }, (_, index) => wasm.box({ index }));
gc();
show(boxes.every((box, index) => wasm.unbox(box).index === index && wasm.same(box) === box), Object.getPrototypeOf(boxes[0]));
show([null, undefined, -0, 5, 2 ** 30, 1.5, "s", 3n].every((value) => Object.is(wasm.same(value), value)), nameOfThrown(() => wasm.unbox({})));

WebAssembly.instantiate(bytes, { host })
  .then((result) => WebAssembly.instantiate(result.module, { host }))
  .then((instance) => show(instance, instance.exports.add(1, 1)))
  .then(() => WebAssembly.compile(new ArrayBuffer(1)))
  .catch((error) => show(error.name));
