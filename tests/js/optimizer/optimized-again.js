function sum(x, y) { return x + y; }
let total = 0;
for (let i = 0; i < 30000; i++) total = sum(total, i & 1);
print(total, sum("a", "b"));
for (let i = 0; i < 30000; i++) total = sum(total, 1);
print(total);
