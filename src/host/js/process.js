// The `process` object of Node.js.
"use strict";
const listeners = new Map();
let isExiting = false;

function outputStream(fd) {
  const stream = { fd, isTTY: native.isTerminal(fd) || undefined, on: () => stream, once: () => stream };
  stream.write = (data, ...rest) => {
    native.write(fd, data);
    if (typeof rest.at(-1) === "function") native.nextTick(rest.at(-1));
    return true;
  };
  return stream;
}

function hrtime(since) {
  const nanoseconds = Math.round(performance.now() * 1e6) - (since ? since[0] * 1e9 + since[1] : 0);
  return [Math.floor(nanoseconds / 1e9), nanoseconds % 1e9];
}
hrtime.bigint = () => BigInt(Math.round(performance.now() * 1e6));

const argv = native.argv();
const process = {
  [Symbol.toStringTag]: "process",
  title: "tierup",
  // Libraries look here to choose between their code for Node.js and their code for browsers.
  version: "v22.0.0",
  versions: { node: "22.0.0", tierup: native.version },
  release: { name: "node" },
  platform: { macos: "darwin" }[native.os] ?? native.os,
  arch: { x86_64: "x64", aarch64: "arm64" }[native.architecture],
  pid: native.pid,
  argv,
  execArgv: [],
  execPath: argv[0],
  env: native.environment(),
  exitCode: undefined,
  stdin: { fd: 0 },
  stdout: outputStream(1),
  stderr: outputStream(2),
  nextTick: native.nextTick,
  hrtime,
  cwd: () => native.files.realPath("."),
  uptime: () => performance.now() / 1e3,
  emitWarning: (warning) => console.error(`Warning: ${warning?.message ?? warning}`),

  memoryUsage() {
    const used = native.heapUsed();
    return { rss: used, heapTotal: used, heapUsed: used, external: 0, arrayBuffers: 0 };
  },

  exit(code = process.exitCode) {
    process.exitCode = code;
    native.exit(process.reallyExit());
  },

  // Tells the listeners of `exit`, once, and gives the status. The host calls it when the program has ended.
  reallyExit() {
    if (!isExiting) {
      isExiting = true;
      process.emit("exit", process.exitCode ?? 0);
    }
    return process.exitCode;
  },

  listeners: (event) => [...(listeners.get(event) ?? [])],

  on(event, listener) {
    listeners.set(event, [...process.listeners(event), listener]);
    return process;
  },

  once(event, listener) {
    function first(...parameters) {
      process.off(event, first);
      listener.apply(process, parameters);
    }
    return process.on(event, Object.assign(first, { listener }));
  },

  off(event, listener) {
    listeners.set(event, process.listeners(event).filter((other) => other !== listener && other.listener !== listener));
    return process;
  },

  emit(event, ...parameters) {
    const told = process.listeners(event);
    for (const listener of told) listener.apply(process, parameters);
    return told.length > 0;
  },
};
return Object.assign(process, { addListener: process.on, removeListener: process.off });
