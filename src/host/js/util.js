// The `util` module of Node.js.
"use strict";
const { kindOf, format } = native;

function inspect(value, options, depth) {
  return native.inspect(value, typeof options === "object" ? options : { depth });
}
inspect.custom = Symbol.for("nodejs.util.inspect.custom");

function inherits(constructor, parent) {
  Object.defineProperty(constructor, "super_", { value: parent, writable: true, configurable: true });
  Object.setPrototypeOf(constructor.prototype, parent.prototype);
}

function promisify(original) {
  return (
    original[promisify.custom] ??
    function (...parameters) {
      return new Promise((resolve, reject) => {
        original.call(this, ...parameters, (error, value) => (error ? reject(error) : resolve(value)));
      });
    }
  );
}
promisify.custom = Symbol.for("nodejs.util.promisify.custom");

const types = {
  isNativeError: (value) => kindOf(value) === "Error",
  isTypedArray: (value) => ArrayBuffer.isView(value) && kindOf(value) !== "DataView",
};
for (const kind of ["ArrayBuffer", "Date", "Map", "Promise", "RegExp", "Set", "Uint8Array", "WeakMap", "WeakSet"]) {
  types[`is${kind}`] = (value) => kindOf(value) === kind;
}

const deprecate = (original) => original;
return { TextDecoder, TextEncoder, deprecate, format, inherits, inspect, promisify, types };
