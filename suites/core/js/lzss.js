// Compression on byte arrays: LZSS with hash chains, and back again.

const SIZE = 48000, WINDOW = 4095, MIN_MATCH = 3, MAX_MATCH = 18;
const input = new Uint8Array(SIZE), packed = new Uint8Array(SIZE * 2), unpacked = new Uint8Array(SIZE);
const heads = new Int32Array(4096), earlier = new Int32Array(SIZE);

// Words from a small vocabulary, so that the text repeats as prose does.
function generate() {
  let seed = 11;
  for (let at = 0; at < SIZE; ) {
    seed = (seed * 75 + 74) % 65537;
    const word = seed % 97;
    for (let i = 0; i < 2 + (word % 7) && at < SIZE; i++) input[at++] = 97 + ((word * (i + 3) + i * i) % 26);
    if (at < SIZE) input[at++] = 32;
  }
}

function compress() {
  heads.fill(-1);
  let out = 0, flagsAt = 0, bit = 8;
  for (let at = 0; at < SIZE; bit++) {
    if (bit === 8) {
      flagsAt = out++;
      packed[flagsAt] = 0;
      bit = 0;
    }
    let best = 0, distance = 0;
    if (at + MAX_MATCH <= SIZE) {
      const hash = ((input[at] << 7) ^ (input[at + 1] << 4) ^ input[at + 2]) & 4095;
      let from = heads[hash];
      for (let tries = 0; tries < 8 && from >= 0 && at - from <= WINDOW; tries++, from = earlier[from]) {
        let length = 0;
        while (length < MAX_MATCH && input[from + length] === input[at + length]) length++;
        if (length > best) {
          best = length;
          distance = at - from;
        }
      }
      earlier[at] = heads[hash];
      heads[hash] = at;
    }
    if (best >= MIN_MATCH) {
      packed[flagsAt] |= 1 << bit;
      packed[out++] = distance >> 4;
      packed[out++] = ((distance & 15) << 4) | (best - MIN_MATCH);
      at += best;
    } else {
      packed[out++] = input[at++];
    }
  }
  return out;
}

function expand(size) {
  let out = 0;
  for (let at = 0; at < size; ) {
    const flags = packed[at++];
    for (let bit = 0; bit < 8 && at < size; bit++) {
      if ((flags >> bit) & 1) {
        const distance = (packed[at] << 4) | (packed[at + 1] >> 4);
        const end = out + (packed[at + 1] & 15) + MIN_MATCH;
        for (at += 2; out < end; out++) unpacked[out] = unpacked[out - distance];
      } else {
        unpacked[out++] = packed[at++];
      }
    }
  }
}

function run() {
  generate();
  const result = compress();
  expand(result);
  for (let i = 0; i < SIZE; i++) if (unpacked[i] !== input[i]) throw new Error(`lzss: byte ${i} differs`);
  if (result !== 17004) throw new Error(`lzss: wrong result ${result}`);
  return result;
}
