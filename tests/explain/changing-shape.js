class Point {
  constructor(x, y) {
    this.x = x;
    if (x % 2) this.isOdd = true; // cause. Fixed: this.isOdd = x % 2 === 1;
    this.y = y;
  }
}
const points = Array.from({ length: 100 }, (_, i) => new Point(i, i));
function total(points) {
  let sum = 0;
  for (let i = 0; i < points.length; i++) sum += points[i].y; // slow
  return sum;
}
for (let i = 0; i < 20000; i++) total(points);
