const fs = require("fs");
const path = require("node:path");
const util = require("util");
const { pathToFileURL, fileURLToPath } = require("url");
const code = (run) => { try { return run(); } catch (error) { return error.code; } };

console.log(require.main === module, this === exports, path.basename(__filename), process.argv[1] === __filename);
console.log(fs.readFileSync(path.join(__dirname, "node.cjs"), "utf8").slice(0, 8), fs.readFileSync(__filename).subarray(0, 2));
console.log(code(() => fs.readFileSync("absent")), code(() => require("./absent")), fs.existsSync("absent"), fs.statSync(".").isDirectory());
console.log(path.normalize("/a/../../b//c/./"), path.join("a", "../..", "b"), path.relative("/a/b", "/a/c/d"), path.resolve("/a", "b", "../c"));
console.log(path.parse("/a/b.tar.gz"), path.dirname("/a"), path.dirname("a"), path.extname(".rc"), path.basename("/a/b.js/", ".js"));
console.log(pathToFileURL("/a b/c#d").href, fileURLToPath("file:///a%20b"), util.format("%s:%d", "a", 1), util.inspect("s"));

const buffer = Buffer.concat([Buffer.from("héllo "), Buffer.from("776f", "hex"), Buffer.from("cmxk", "base64")]);
console.log(buffer, buffer.toString(), buffer.toString("base64"), buffer.toString("latin1", 1, 3), buffer.indexOf("wor"));
const numbers = Buffer.alloc(8, "ab");
console.log(numbers.writeUInt16BE(258, 1), numbers.readInt32LE(0), numbers.write("€€", 4), JSON.stringify(numbers));
console.log(Buffer.isBuffer(buffer.slice(1)), Buffer.byteLength("€"), Buffer.from("ab", "utf16le"), buffer.equals(buffer));
console.log(numbers.writeIntLE(-2, 0, 5), numbers.readIntLE(0, 5), numbers.readUIntBE(0, 3), numbers.swap32());

process.on("uncaughtException", (error) => console.log("uncaught", error.message));
queueMicrotask(() => { throw new Error("in a job"); });
process.on("unhandledRejection", (reason) => console.log("unhandled", reason));
process.on("exit", (status) => console.log("exit", status));
Promise.reject("nobody");
setTimeout(() => console.log("never"), 1e6).unref();
fs.promises.readFile(__filename).then((contents) => {
  process.stdout.write(`read ${contents.length > 0}\n`);
  clearImmediate(setImmediate(() => console.log("cleared")));
  setImmediate((word) => console.log(word), "immediate");
  process.nextTick(() => console.log("tick"));
  queueMicrotask(() => console.log("microtask"));
  setImmediate(() => {
    let count = 0;
    const interval = setInterval(() => (console.log("interval", ++count), count === 2 && clearInterval(interval)));
  });
});
