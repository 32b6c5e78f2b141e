// The object changes in a loop, and is still never allocated: its field becomes a phi.
class Counter { constructor() { this.bits = 0; } flip(mask) { this.bits ^= mask; } }
function f(n) { const counter = new Counter(); for (let i = 0; i < n; i++) counter.flip(i); return counter.bits; }
for (let i = 0; i < 50; i++) f(5);
