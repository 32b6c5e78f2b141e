// TextEncoder and TextDecoder.
"use strict";
const { encodeUtf8, encodingName, newDecoder, decode } = native.text;

class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(text = "") {
    return encodeUtf8(text);
  }

  encodeInto(text, target) {
    text = `${text}`;
    const bytes = encodeUtf8(text.slice(0, target.length + 1));
    let written = Math.min(bytes.length, target.length);
    while ((bytes[written] & 0xc0) === 0x80) written--;
    let read = 0;
    for (let i = 0; i < written; i++) read += ((bytes[i] & 0xc0) !== 0x80) + (bytes[i] >= 0xf0);
    target.set(bytes.subarray(0, written));
    return { read, written };
  }
}

class TextDecoder {
  #encoding;
  #fatal;
  #ignoreBOM;
  // The decoder of a stream that has begun and not ended.
  #decoder;

  constructor(label = "utf-8", options = undefined) {
    this.#encoding = encodingName(label);
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
  }

  get encoding() {
    return this.#encoding;
  }

  get fatal() {
    return this.#fatal;
  }

  get ignoreBOM() {
    return this.#ignoreBOM;
  }

  decode(bytes = new Uint8Array(), options = undefined) {
    const isLast = !options?.stream;
    const decoder = this.#decoder ?? newDecoder(this.#encoding, this.#ignoreBOM);
    this.#decoder = undefined;
    const text = decode(decoder, bytes, isLast, this.#fatal);
    if (!isLast) this.#decoder = decoder;
    return text;
  }
}

for (const { name, prototype } of [TextEncoder, TextDecoder]) {
  Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
}

return { TextEncoder, TextDecoder };
