// One shape check and one load serve the reads, and the store is forwarded.
function f(p) { p.y = p.x + p.x; return p.y; }
for (let i = 0; i < 50; i++) f({ x: i, y: 0 });
