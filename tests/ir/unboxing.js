// The sum stays a double, and the counter an int32.
function f(n) { let sum = 0; for (let i = 0; i < n; i++) sum += 0.5; return sum; }
for (let i = 0; i < 50; i++) f(5);
