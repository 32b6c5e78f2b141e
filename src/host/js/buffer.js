// The `Buffer` of Node.js.
"use strict";
const { encodeUtf8, decodeUtf8, decodeLatin1 } = native.text;

function fromUnits(List, text) {
  const units = new List(text.length);
  for (let i = 0; i < text.length; i++) units[i] = text.charCodeAt(i);
  return new Uint8Array(units.buffer);
}

function fromBase64(text) {
  const digits = text.split("=")[0].replace(/[-_]/g, (digit) => (digit === "-" ? "+" : "/")).replace(/[^A-Za-z0-9+/]/g, "");
  return Uint8Array.fromBase64(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
}

function fromHex(text) {
  const end = text.search(/[^0-9a-f]/i);
  return Uint8Array.fromHex(text.slice(0, (end < 0 ? text.length : end) & ~1));
}

function toUtf16(bytes) {
  let text = "";
  for (let i = 0; i + 1 < bytes.length; i += 2) text += String.fromCharCode(bytes[i] | (bytes[i + 1] << 8));
  return text;
}

// For each encoding, the way from a string to bytes and the way back.
const latin1 = [(text) => fromUnits(Uint8Array, text), decodeLatin1];
const utf16le = [(text) => fromUnits(Uint16Array, text), toUtf16];
const CODECS = {
  __proto__: null,
  utf8: [encodeUtf8, decodeUtf8],
  latin1,
  binary: latin1,
  ascii: [latin1[0], (bytes) => decodeLatin1(bytes.map((byte) => byte & 127))],
  utf16le,
  ucs2: utf16le,
  hex: [fromHex, (bytes) => bytes.toHex()],
  base64: [fromBase64, (bytes) => bytes.toBase64()],
  base64url: [fromBase64, (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true })],
};
const findCodec = (encoding) => CODECS[encoding] ?? CODECS[`${encoding}`.toLowerCase().replace("-", "")];

function codec(encoding) {
  const found = findCodec(encoding || "utf8");
  if (!found) throw new TypeError(`Unknown encoding: ${encoding}`);
  return found;
}

function compare(a, b) {
  for (let i = 0; i < Math.min(a.length, b.length); i++) if (a[i] !== b[i]) return Math.sign(a[i] - b[i]);
  return Math.sign(a.length - b.length);
}

function search(buffer, wanted, from, encoding, method) {
  if (typeof from === "string") [from, encoding] = [undefined, from];
  const needle = typeof wanted === "number" ? Uint8Array.of(wanted) : Buffer.from(wanted, encoding);
  return decodeLatin1(buffer)[method](decodeLatin1(needle), from < 0 ? from + buffer.length : from);
}

class Bytes extends Uint8Array {
  toString(encoding, start, end) {
    return codec(encoding)[1](this.subarray(Math.max(start, 0), end));
  }

  write(text, ...rest) {
    const encoding = typeof rest.at(-1) === "string" ? rest.pop() : undefined;
    const target = this.subarray(rest[0]).subarray(0, rest[1]);
    if (codec(encoding) === CODECS.utf8) return new TextEncoder().encodeInto(text, target).written;
    return Buffer.from(text, encoding).copy(target);
  }

  copy(target, at = 0, start = 0, end = undefined) {
    const bytes = this.subarray(start, end).subarray(0, Math.max(target.length - at, 0));
    if (bytes.length > 0) target.set(bytes, at);
    return bytes.length;
  }

  fill(value, ...rest) {
    const encoding = typeof rest.at(-1) === "string" ? rest.pop() : undefined;
    if (typeof value !== "string" && !ArrayBuffer.isView(value)) return super.fill(value, ...rest);
    const [pattern, target] = [Buffer.from(value, encoding), this.subarray(...rest)];
    for (let i = 0; i < target.length; i++) target[i] = pattern[i % pattern.length];
    return this;
  }

  slice(start, end) {
    return this.subarray(start, end);
  }

  equals(other) {
    return compare(this, other) === 0;
  }

  compare(other) {
    return compare(this, other);
  }

  indexOf(wanted, from, encoding) {
    return typeof wanted === "number" ? super.indexOf(wanted & 255, from) : search(this, wanted, from, encoding, "indexOf");
  }

  lastIndexOf(wanted, from, encoding) {
    return search(this, wanted, from, encoding, "lastIndexOf");
  }

  includes(wanted, from, encoding) {
    return this.indexOf(wanted, from, encoding) >= 0;
  }

  toJSON() {
    return { type: "Buffer", data: [...this] };
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    const more = this.length > 50 ? ` ... ${this.length - 50} more byte${this.length > 51 ? "s" : ""}` : "";
    return `<Buffer ${this.toString("hex", 0, 50).replace(/..(?!$)/g, "$& ")}${more}>`;
  }
}

const view = (buffer) => new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
const NUMBERS = { Float: "Float32", Double: "Float64" };
for (const name of ["8", "16", "32"].flatMap((bits) => [`Int${bits}`, `UInt${bits}`, `Uint${bits}`])) NUMBERS[name] = name;
for (const name of ["BigInt64", "BigUInt64", "BigUint64"]) NUMBERS[name] = name;
for (const [name, spelling] of Object.entries(NUMBERS)) {
  const type = spelling.replace("UInt", "Uint");
  const size = type.match(/\d+/)[0] / 8;
  const [get, set] = [DataView.prototype[`get${type}`], DataView.prototype[`set${type}`]];
  for (const order of size === 1 ? [""] : ["LE", "BE"]) {
    Bytes.prototype[`read${name}${order}`] = function (offset = 0) {
      return get.call(view(this), offset, order === "LE");
    };
    Bytes.prototype[`write${name}${order}`] = function (value, offset = 0) {
      set.call(view(this), offset, value, order === "LE");
      return offset + size;
    };
  }
}

// Integers of one to six bytes.
for (const order of ["LE", "BE"]) {
  const field = (buffer, offset, size) => {
    if (!(offset >= 0 && offset + size <= buffer.length)) throw new RangeError("The offset is outside the buffer");
    return buffer.subarray(offset, offset + size);
  };
  function read(offset, size) {
    return field(this, offset, size)[order === "LE" ? "reduceRight" : "reduce"]((sum, byte) => sum * 256 + byte, 0);
  }
  function readSigned(offset, size) {
    return Number(BigInt.asIntN(8 * size, BigInt(read.call(this, offset, size))));
  }
  function write(value, offset, size) {
    const bytes = field(this, offset, size);
    for (let i = 0; i < size; i++) bytes[order === "LE" ? i : size - 1 - i] = Math.floor(value / 256 ** i);
    return offset + size;
  }
  for (const [type, reader] of Object.entries({ UInt: read, Uint: read, Int: readSigned })) {
    Object.assign(Bytes.prototype, { [`read${type}${order}`]: reader, [`write${type}${order}`]: write });
  }
}

for (const size of [2, 4, 8]) {
  Bytes.prototype[`swap${8 * size}`] = function () {
    if (this.length % size !== 0) throw new RangeError(`The buffer's size must be a multiple of ${size} bytes`);
    for (let i = 0; i < this.length; i += size) this.subarray(i, i + size).reverse();
    return this;
  };
}

// A plain function, since old code calls it without `new`.
function Buffer(value, ...rest) {
  return typeof value === "number" ? new Bytes(value) : Buffer.from(value, ...rest);
}
Buffer.prototype = Bytes.prototype;
Object.defineProperty(Bytes.prototype, "constructor", { value: Buffer });
Object.defineProperty(Buffer, Symbol.species, { value: Bytes, configurable: true });
Object.setPrototypeOf(Buffer, Uint8Array);

Object.assign(Buffer, {
  from(value, encodingOrOffset, length) {
    if (value instanceof String) value = value.valueOf();
    if (typeof value === "string") return new Bytes(codec(encodingOrOffset)[0](value).buffer);
    if (Object(value) !== value) throw new TypeError(`A Buffer cannot be made from ${native.inspect(value)}`);
    if (native.kindOf(value).endsWith("ArrayBuffer")) return new Bytes(value, encodingOrOffset, length);
    return new Bytes(value.type === "Buffer" ? value.data : value);
  },
  concat(list, length = list.reduce((sum, item) => sum + item.length, 0)) {
    const joined = new Bytes(length);
    list.reduce((at, item) => at + Bytes.prototype.copy.call(item, joined, at), 0);
    return joined;
  },
  alloc: (size, fill, encoding) => (fill ? new Bytes(size).fill(fill, 0, size, encoding) : new Bytes(size)),
  allocUnsafe: (size) => new Bytes(size),
  allocUnsafeSlow: (size) => new Bytes(size),
  byteLength: (value, encoding) => (typeof value === "string" ? Buffer.from(value, encoding) : value).byteLength,
  isBuffer: (value) => value instanceof Buffer,
  isEncoding: (encoding) => findCodec(encoding) !== undefined,
  compare,
});
return { Buffer };
