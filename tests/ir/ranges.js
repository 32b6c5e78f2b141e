// The test of the loop makes the bounds check and the overflow check needless.
function f(bytes) { let bits = 0; for (let i = 0; i < bytes.length; i++) bits ^= bytes[i]; return bits; }
for (let i = 0; i < 50; i++) f(new Uint8Array(4));
