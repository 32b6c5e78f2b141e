// Compresses generated prose with Brotli, and expands it again.

const brotli = require(`${process.cwd()}/node_modules/brotli-wasm/pkg.node/brotli_wasm.js`);
const bytes = new TextEncoder().encode(choices(227).words(20000));

exports.run = () => {
  const packed = brotli.compress(bytes, { quality: 9 }), unpacked = brotli.decompress(packed);
  if (unpacked.length !== bytes.length || unpacked.some((byte, i) => byte !== bytes[i])) throw new Error("bytes differ");
  return checkText(`${packed.length} ${packed.subarray(0, 2000).join()}`, 703646923);
};
