// tierup: --set js.optimize-threshold=100
// Discarded code must let go of the constants in it, even if its function is never called again.
const sizes = [];
const references = Array.from({ length: 10 }, (_, index) => {
  const name = "data" + index;
  const reference = new WeakRef((globalThis[name] = [1, 2, 3]));
  sizes.push(Function(`return ${name}.length`));
  for (let i = 0; i < 300; i++) sizes[index]();
  globalThis[name] = null;
  return reference;
});
setTimeout(() => {
  gc();
  // Stacks are scanned conservatively, so a stale word may keep a few.
  print(references.filter((reference) => reference.deref()).length < 5 ? "released" : "kept");
});
