// Typed arrays of several kinds: blurs an image, finds its edges and takes a histogram.

const SIDE = 160;
const KERNEL = new Float64Array([1, 4, 6, 4, 1]).map((weight) => weight / 16);

function convolve(from, to, stride) {
  for (let y = 2; y < SIDE - 2; y++) {
    for (let x = 2; x < SIDE - 2; x++) {
      const at = y * SIDE + x;
      let total = 0;
      for (let k = 0; k < 5; k++) total += KERNEL[k] * from[at + (k - 2) * stride];
      to[at] = total;
    }
  }
}

function findEdges(image) {
  const edges = new Uint8ClampedArray(SIDE * SIDE);
  for (let at = SIDE; at < SIDE * (SIDE - 1); at++) {
    const across = image[at + 1] - image[at - 1], down = image[at + SIDE] - image[at - SIDE];
    edges[at] = 3 * Math.sqrt(across * across + down * down);
  }
  return edges;
}

function run() {
  const image = new Float32Array(SIDE * SIDE), scratch = new Float32Array(SIDE * SIDE);
  for (let at = 0; at < image.length; at++) image[at] = ((at % SIDE) * (at >> 7)) & 255;
  convolve(image, scratch, 1);
  convolve(scratch, image, SIDE);
  const edges = findEdges(image), histogram = new Uint32Array(256);
  for (let at = 0; at < edges.length; at++) histogram[edges[at]]++;
  let result = 0;
  for (let level = 0; level < 256; level++) result = (result * 31 + histogram[level]) | 0;
  if (result !== 800909240) throw new Error(`blur: wrong result ${result}`);
  return result;
}
