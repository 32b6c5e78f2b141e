// What generated programs work on, and how they report.

var counter = 0, setting = 3, text = "some text", armed = null;
let shared = 1;
const fixed = 4, keys = ["p", "q", "r", "inherited", 0, "p"], map = new Map([[1, 2]]);

function same(value) {
  return value;
}

var callee = (a, b) => a + b;

function fail(value) {
  if (value > 6) throw new RangeError("too large");
  return value;
}

// Makes the change that is waiting, if any, while its callers are on the stack.
function hook(value) {
  if (armed !== null) {
    const action = armed;
    armed = null;
    action();
  }
  return value;
}
const hooked = { valueOf: () => hook(2) };

class Point {
  constructor(p, q) {
    this.p = p;
    this.q = q;
  }
  get sum() {
    return this.p + this.q;
  }
  set sum(value) {
    this.p = value;
  }
  method(value) {
    return this.p * value;
  }
}

class Derived extends Point {
  #hidden = 1;
  r = 2;
  constructor(p) {
    super(p, 3);
  }
  method(value) {
    return super.method(value) + this.#hidden++;
  }
}

var parent = { inherited: 7, sum: 1, r: 0, method(value) { return this.q + value; } };
var first = { __proto__: parent, p: 1, q: 2 }, second = { __proto__: parent, p: 3, q: 4.5 };
var third = { __proto__: parent, r: 5, q: 6, p: 7 }, point = new Point(1, 2), derived = new Derived(4);
const objects = [first, second, third, point];

var integers = [1, 2, 3, 4, 5, 6, 7, 8], doubles = [0.5, 1.5, -2.5, 3.25], holey = [1, , 3, , 5], mixed = [1, "2", 3.5, null];
var int32 = new Int32Array(integers), uint8 = new Uint8Array(integers), int8 = new Int8Array(integers);
var uint32 = new Uint32Array(integers), clamped = new Uint8ClampedArray(integers), float32 = new Float32Array(doubles);
var float64 = new Float64Array(integers), tracking = new Int16Array(new ArrayBuffer(16, { maxByteLength: 256 }));
var view = new DataView(new ArrayBuffer(64));

// Keeps what could double on every call from doing so.
function short(value) {
  return typeof value == "string" && value.length > 40 ? "long" : typeof value == "bigint" ? value % 1000n : value;
}

// Reporting is left to the host, since compiling it would take most of each run's time.
const note = console.log;

function change(action) {
  try {
    note(action());
  } catch (error) {
    note(error);
  }
}

function repeat(count, call) {
  for (let i = 0; i < count; i++) {
    try {
      note(short(call(i)));
    } catch (error) {
      note(error);
    }
  }
  note(first, second, third, point, derived, integers, doubles, holey, mixed, short(counter), short(shared));
  note(int32, uint8, int8, uint32, clamped, float32, float64, tracking, view);
}

// Warms a function up, and then tries each operand at each of these, mildest first.
const operands = [1, 2, 5, 7, -1, -7, 0, 46341, 1 << 30, 2147483647, -2147483648, 4294967295, -0, 0.5, NaN];

function strain(compute, ...usual) {
  for (let turn = 0; turn < 16; turn++) compute(...usual);
  for (const operand of operands) {
    note(compute(...usual.with(0, operand)), compute(...usual.with(1, operand)), compute(...usual.with(2, operand)));
    note(compute(operand, operand, operand), compute(operand, -1, 0));
  }
}
