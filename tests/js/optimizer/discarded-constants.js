// Discarded code must let go of the constants in it, even if its function is never called again.
let data = [1, 2, 3];
const reference = new WeakRef(data);
const size = () => data.length;
const overwriteStack = (depth) => (depth ? overwriteStack(depth - 1) + 1 : 0);
setTimeout(() => {
  for (let i = 0; i < 8000; i++) size();
  data = null;
});
setTimeout(() => {
  overwriteStack(200);
  gc();
  print(reference.deref());
});
