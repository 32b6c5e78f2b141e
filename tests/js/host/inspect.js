class Point { constructor() { this.x = 1; this.y = -0; } }
class Child extends Point {}
const cyclic = { name: "loop" };
cyclic.self = cyclic;
const bare = (error) => Object.assign(error, { stack: `${error.name}: ${error.message}` });

console.log(1, "text", null, undefined, 10n, Symbol("s"), -0, [], {}, [[]]);
console.log({ a: 1, "b-c": "it's", 3: 'say "x"', [Symbol("k")]: "line\nbreak", get g() { return 1; }, set s(v) {} });
console.log([1, , , 4], new Array(1e9), Object.assign([1], { extra: true }));
console.log({ a: { b: { c: { d: 1 } }, list: [[1]] } });
console.log(cyclic, new Point(), Object.create(null), Point, Child, class {}, () => {}, async function* named() {});
console.log(new Map([["k", { v: 1 }]]), new Set([1, "a"]), new WeakSet(), new Map());
console.log(new Date(0), new Date(NaN), /a\/b/giu, new Number(1), new String("s"), Object(1n));
console.log(Promise.resolve(4), new Promise(() => {}), (function* () {})());
console.log(new Uint8Array(3), new Float64Array([0.5]), new ArrayBuffer(2), (function () { return arguments; })(1, 2));
console.log(new DataView(new ArrayBuffer(2), 1), new (class Tagged { get [Symbol.toStringTag]() { return "tag"; } })());
console.log(Array.from({ length: 120 }, (_, i) => i * i));
console.log("one two three four five six seven eight nine".split(" "));
console.log(Array.from({ length: 3 }, (_, id) => ({ id, title: "a rather long title for one entry", done: false })));
console.log({ text: "a long line that goes on and on and on\n".repeat(3) });
console.log(bare(new TypeError("wrong")), [bare(Object.assign(new Error("coded", { cause: 1 }), { code: 7 }))]);
console.log({ [Symbol.for("nodejs.util.inspect.custom")]: () => "custom" });
console.log("%s has %d items, %i%% at %f: %j %O %c%x", "list", "3", 50.5, "1.5", { a: [1] }, { b: 2 }, "css", "rest");
console.group("group");
console.log("a\nb");
console.count();
console.count();
console.groupEnd();
console.dir({ a: { b: { c: { d: 1 } } } }, { depth: null });
console.table([{ a: 1, b: "x" }, { a: 22 }, 3]);
