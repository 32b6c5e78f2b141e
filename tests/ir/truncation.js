// Only the low 32 bits of the sums are used.
function f(a, b, c) { return (a + b + c) | 0; }
for (let i = 0; i < 50; i++) f(i, 2, 3);
