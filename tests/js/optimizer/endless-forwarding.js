// tierup: --set js.optimize-threshold=100
// skip: stress
// The optimizer sees through `call` and `apply`, and must stop where they forward to each other for ever.
const { call, apply } = Function.prototype;
function forward(isEndless) {
  if (!isEndless) return "none";
  const list = [call, apply, 0];
  list[2] = list;
  try {
    call.apply(apply, list);
  } catch (error) {
    return error.name;
  }
}
print(forward(true));
for (let i = 0; i < 300; i++) forward(false);
print(forward(true));
