// 32-bit integer arithmetic: SHA-256's compression function over a stream of blocks.

const rounds = new Int32Array(64), initial = new Int32Array(8);
const schedule = new Int32Array(64), state = new Int32Array(8);

// The constants are the fractions of the square and cube roots of the first primes.
function deriveConstants() {
  for (let prime = 2, found = 0; found < 64; prime++) {
    let divisor = 2;
    while (prime % divisor !== 0) divisor++;
    if (divisor < prime) continue;
    let root = 4;
    for (let i = 0; i < 20; i++) root = (2 * root + prime / (root * root)) / 3;
    if (found < 8) initial[found] = (Math.sqrt(prime) % 1) * 4294967296;
    rounds[found++] = (root % 1) * 4294967296;
  }
}
deriveConstants();

function rotate(word, by) {
  return (word >>> by) | (word << (32 - by));
}

function absorb() {
  for (let i = 16; i < 64; i++) {
    const x = schedule[i - 15], y = schedule[i - 2];
    const low = rotate(x, 7) ^ rotate(x, 18) ^ (x >>> 3), high = rotate(y, 17) ^ rotate(y, 19) ^ (y >>> 10);
    schedule[i] = schedule[i - 16] + low + schedule[i - 7] + high;
  }
  let a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7];
  for (let i = 0; i < 64; i++) {
    const first = (h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + rounds[i] + schedule[i]) | 0;
    const second = ((rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c))) | 0;
    h = g; g = f; f = e; e = (d + first) | 0;
    d = c; c = b; b = a; a = (first + second) | 0;
  }
  state[0] += a; state[1] += b; state[2] += c; state[3] += d;
  state[4] += e; state[5] += f; state[6] += g; state[7] += h;
}

function run() {
  state.set(initial);
  for (let block = 0; block < 500; block++) {
    for (let i = 0; i < 16; i++) schedule[i] = block * 16 + i;
    absorb();
  }
  const result = state[0];
  if (result !== 1709703967) throw new Error(`sha256: wrong result ${result}`);
  return result;
}
