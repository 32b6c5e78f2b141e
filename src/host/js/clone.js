// structuredClone. Objects are filled from a work list, so a long chain needs no deep stack.
"use strict";
const { kindOf, detach } = native;
const ERRORS = { __proto__: null, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };

function refuse(what) {
  return Object.assign(new Error(`${what} could not be cloned.`), { name: "DataCloneError", code: 25 });
}

function define(object, key, value, enumerable) {
  Object.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });
}

// A copy with none of the values that it holds.
function emptyCopy(value, kind, clone) {
  switch (kind) {
    case "Object":
      return {};
    case "Array":
      return new Array(value.length);
    case "Map":
      return new Map();
    case "Set":
      return new Set();
    case "Date":
      return new Date(value.getTime());
    case "RegExp":
      return new RegExp(value.source, value.flags);
    case "BooleanObject":
    case "NumberObject":
    case "StringObject":
    case "BigIntObject":
      return Object(value.valueOf());
    case "Error":
      return new (ERRORS[value.name] ?? Error)(Object.hasOwn(value, "message") ? value.message : undefined);
    case "SharedArrayBuffer":
      return value;
    case "ArrayBuffer": {
      if (value.detached) throw refuse("A detached ArrayBuffer");
      const copy = new ArrayBuffer(value.byteLength, value.resizable ? value : undefined);
      new Uint8Array(copy).set(new Uint8Array(value));
      return copy;
    }
  }
  if (!ArrayBuffer.isView(value)) throw refuse(typeof value === "function" ? value : `#<${kind}>`);
  return new globalThis[kind](clone(value.buffer), value.byteOffset, value.length ?? value.byteLength);
}

function fill(copy, value, kind, clone) {
  if (kind === "Object" || kind === "Array") {
    for (const key of Object.keys(value)) define(copy, key, clone(value[key]), true);
  } else if (kind === "Map") {
    for (const [key, item] of [...value]) copy.set(clone(key), clone(item));
  } else if (kind === "Set") {
    for (const item of [...value]) copy.add(clone(item));
  } else if (kind === "Error") {
    copy.stack = value.stack;
    if (Object.hasOwn(value, "cause")) define(copy, "cause", clone(value.cause), false);
  }
}

return function structuredClone(root, options = undefined) {
  const transferred = [...(options?.transfer ?? [])];
  if (transferred.some((item) => kindOf(item) !== "ArrayBuffer")) throw refuse("An item of the transfer list");
  const copies = new Map();

  function clone(value) {
    if (typeof value === "symbol") throw refuse(value.toString());
    const kind = kindOf(value);
    if (kind === undefined) return value;
    if (!copies.has(value)) copies.set(value, emptyCopy(value, kind, clone));
    return copies.get(value);
  }

  const result = clone(root);
  for (const [value, copy] of copies) fill(copy, value, kindOf(value), clone);
  for (const buffer of transferred) detach(buffer);
  return result;
};
