// Scripts run in the global scope, with the shell functions that the other engines have.
var fs = require("node:fs");
var host = {
  now: performance.now.bind(performance),
  report: function (line) { writeAll(2, line); },
  load: function (path) { require("node:vm").runInThisContext(host.read(path), { filename: path }); },
  read: function (path) { return fs.readFileSync(path, "utf8"); },
  readBinary: fs.readFileSync,
  require: require,
  wasi: function (plan, isQuiet) {
    var options = { version: "preview1", args: ["benchmark"], preopens: {} };
    plan.dirs.forEach(function (dir) { options.preopens[dir] = dir; });
    if (isQuiet) options.stdout = options.stderr = fs.openSync("/dev/null", "w");
    return new (require("node:wasi").WASI)(options);
  },
};

// Once `console` has touched a pipe it no longer blocks, and a write may be cut short or refused.
function writeAll(fd, line) {
  for (var bytes = Buffer.from(line + "\n"), done = 0; done < bytes.length; ) {
    try {
      done += fs.writeSync(fd, bytes, done);
    } catch (error) {
      if (error.code !== "EAGAIN") throw error;
    }
  }
}

globalThis.print = function () { console.log("%s", Array.from(arguments, String).join(" ")); };
globalThis.printErr = console.error;
globalThis.load = host.load;
globalThis.read = globalThis.readFile = function (path, mode) {
  return mode === "binary" ? new Uint8Array(fs.readFileSync(path)).buffer : host.read(path);
};
