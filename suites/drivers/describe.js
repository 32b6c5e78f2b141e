// A value as text that is equal exactly when the structure is: keys are sorted, and a repeated object is a reference.
// A long text is cut, and ends with a hash of the whole.
function describe(root) {
  var text = "", length = 0, low = 1, high = 2, pending = [{ value: root }], seen;

  function write(part) {
    if (text.length < 100) text += part.slice(0, 100 - text.length);
    length += part.length;
    for (var i = 0; i < part.length; i++) {
      low = (low * 31 + part.charCodeAt(i)) % 2147483647;
      high = (high * 8191 + part.charCodeAt(i)) % 2147483629;
    }
  }

  function open(start, values, keys, end) {
    write(start);
    pending.push(end);
    for (var i = values.length - 1; i >= 0; i--) {
      pending.push({ value: values[i] }, (i > 0 ? "," : "") + (keys ? stringify(keys[i]) + ":" : ""));
    }
  }

  function visit(value) {
    if (typeof value === "string") return write(stringify(value));
    if (typeof value === "function") return write("function");
    if (typeof value === "bigint") return write(value + "n");
    if (value === null || typeof value !== "object") return write(value === 0 && 1 / value < 0 ? "-0" : String(value));
    seen = seen || new Map();
    if (seen.has(value)) return write("#" + seen.get(value));
    seen.set(value, seen.size);
    if (value instanceof ArrayBuffer) return open("[", new Uint8Array(value), null, "]");
    if (value instanceof DataView) return visit(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    if (Array.isArray(value) || ArrayBuffer.isView(value)) return open("[", value, null, "]");
    if (value instanceof Map) return open("Map(", Array.from(value), null, ")");
    if (value instanceof Set) return open("Set(", Array.from(value), null, ")");
    if (value instanceof Date) return write("Date(" + value.getTime() + ")");
    if (value instanceof RegExp || value instanceof Error) return write(String(value));
    var keys = Object.keys(value).sort();
    open("{", keys.map(function (key) { return value[key]; }), keys, "}");
  }

  while (pending.length > 0) {
    var next = pending.pop();
    if (typeof next === "string") write(next);
    else visit(next.value);
  }
  return length > 100 ? text + "... " + low.toString(16) + "-" + high.toString(16) : text;
}
