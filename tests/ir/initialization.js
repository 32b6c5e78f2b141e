// The object is allocated with its last shape and both fields.
function Point(x, y) { this.x = x; this.y = y; }
function f(a, b) { return new Point(a, b); }
for (let i = 0; i < 50; i++) f(i, 2);
