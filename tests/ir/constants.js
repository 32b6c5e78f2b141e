// A global and a captured variable that never change are folded together.
var scale = 4;
const f = ((offset) => function f(x) { return x + scale * offset; })(10);
for (let i = 0; i < 50; i++) f(i);
