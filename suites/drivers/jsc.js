var seconds = preciseTime, readAny = readFile;
var host = {
  now: function () { return seconds() * 1000; },
  report: printErr,
  load: load,
  read: readAny,
  readBinary: function (path) { return readAny(path, "binary"); },
};
globalThis.console = { log: print, info: print, warn: printErr, error: printErr };
