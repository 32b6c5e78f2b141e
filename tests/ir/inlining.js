// The getter and the method leave no call behind.
class Square { constructor(side) { this.side = side; } get area() { return this.times(this.side); } times(n) { return this.side * n; } }
function f(square) { return square.area; }
for (let i = 0; i < 50; i++) f(new Square(i + 1));
