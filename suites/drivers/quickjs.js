var errors = std.err;
var host = {
  now: performance.now.bind(performance),
  report: function (line) {
    errors.puts(line + "\n");
    errors.flush();
  },
  load: std.loadScript,
  read: std.loadFile,
};
globalThis.load = host.load;
globalThis.read = globalThis.readFile = host.read;
globalThis.printErr = console.error = console.warn = host.report;
globalThis.setTimeout = os.setTimeout;
globalThis.clearTimeout = os.clearTimeout;
