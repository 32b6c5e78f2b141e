// The shape check and the load move before the loop.
function f(p, n) { let bits = 0; for (let i = 0; i < n; i++) bits ^= p.x; return bits; }
for (let i = 0; i < 50; i++) f({ x: i }, 5);
