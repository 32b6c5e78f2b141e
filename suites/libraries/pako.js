// Compresses generated prose with gzip, and expands it again.

let bytes;

function setup() {
  bytes = Uint8Array.from(choices(109).words(16000), (letter) => letter.charCodeAt(0));
}

function run() {
  const packed = pako.gzip(bytes, { level: 6 }), unpacked = pako.ungzip(packed);
  if (unpacked.length !== bytes.length || unpacked.some((byte, i) => byte !== bytes[i])) throw new Error("bytes differ");
  return checkText(`${packed.length} ${packed.subarray(0, 2000).join()}`, 781791428);
}
