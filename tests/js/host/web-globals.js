const attempt = (run) => { try { return run(); } catch (error) { return error.name; } };

const bytes = new TextEncoder().encode("aé😀\ud800");
console.log(bytes.join(), new TextDecoder().decode(bytes));
console.log(new TextEncoder().encodeInto("aé😀b", new Uint8Array(6)), new TextEncoder().encodeInto("😀😀", new Uint8Array(4)));
const stream = new TextDecoder();
console.log([...bytes].map((byte) => stream.decode(Uint8Array.of(byte), { stream: true })).join("|"));
console.log(attempt(() => new TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.of(255))));
console.log(new TextDecoder("utf-16le").decode(Uint8Array.of(255, 254, 65, 0)), attempt(() => new TextDecoder("nope")));
console.log(btoa("héllo"), atob(" aOls bG8="), attempt(() => btoa("€")), attempt(() => atob("a")));

const original = { date: new Date(5), map: new Map([[1, /x/g]]), view: new Int16Array([1, 2]).subarray(1), holes: [1, , 3] };
original.self = original;
const copy = structuredClone(original);
console.log(copy, copy.self === copy, copy.view.buffer !== original.view.buffer, copy.view.byteOffset);
console.log(attempt(() => structuredClone(() => {})), structuredClone(new RangeError("r")) instanceof RangeError);
const moved = new ArrayBuffer(4);
console.log(structuredClone(moved, { transfer: [moved] }).byteLength, moved.detached);

const url = new URL("../b c?x=1&y=é#top", "https://user@example.com:443/a/z/");
console.log(url);
url.searchParams.append("q", "a&b c");
url.searchParams.delete("x");
url.port = 8080;
console.log(url.href, JSON.stringify(url), [...url.searchParams.keys()]);
url.search = "?z=9";
console.log(url.searchParams.get("z"), URL.canParse("nope"), attempt(() => new URL("nope")));
console.log(String(new URLSearchParams({ a: 1, b: "+" })));
