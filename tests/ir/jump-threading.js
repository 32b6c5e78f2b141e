// The inlined predicate gives no boolean.
const isSmall = (x) => x > 0 && x < 10;
function f(x) { return isSmall(x) ? x : 0; }
for (let i = 0; i < 50; i++) f(i);
