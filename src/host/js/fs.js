// The `fs` module of Node.js, for reading. The only things that can be written are the two output streams.
"use strict";
const { files } = native;
const { Buffer } = native.load("buffer");

// The contents and position of each open file, by its descriptor. Standard input is read when it is first needed.
const opened = new Map();
let lastDescriptor = 2;

const toPath = (path) => (path?.protocol ? native.load("url").fileURLToPath(path) : path);

function openFile(descriptor) {
  if (descriptor === 0 && !opened.has(0)) opened.set(0, { bytes: files.readInput("stdin"), position: 0 });
  if (opened.has(descriptor)) return opened.get(descriptor);
  throw Object.assign(new Error("EBADF: bad file descriptor"), { code: "EBADF" });
}

function refuseWriting(path) {
  return Object.assign(new Error(`EROFS: tierup's fs module only reads, and cannot write '${path}'`), { code: "EROFS" });
}

function status(size, mtimeMs, isFile, isDirectory) {
  const tests = { isFile: () => isFile, isDirectory: () => isDirectory, isSymbolicLink: () => false };
  return { __proto__: tests, size, mtimeMs, mtime: new Date(mtimeMs) };
}

// Each is there as NAMESync, as NAME with a callback, and in `promises`.
const operations = {
  readFile(path, options) {
    const file = typeof path === "number" ? openFile(path) : { bytes: files.read(toPath(path)), position: 0 };
    const buffer = Buffer.from(file.bytes.buffer, file.position);
    file.position = file.bytes.length;
    const encoding = typeof options === "string" ? options : options?.encoding;
    return encoding ? buffer.toString(encoding) : buffer;
  },
  readdir(path, options) {
    const names = files.list(toPath(path));
    if (!options?.withFileTypes) return names;
    return names.map((name) => Object.assign(operations.stat(`${toPath(path)}/${name}`), { name }));
  },
  stat(path, options) {
    if (options?.throwIfNoEntry === false && !existsSync(path)) return undefined;
    return status(...files.status(toPath(path)));
  },
  fstat: (descriptor) => status(openFile(descriptor).bytes.length, 0, true, false),
  access: (path) => void files.status(toPath(path)),
  realpath: (path) => files.realPath(toPath(path)),
  open(path, flags = "r") {
    if (flags !== "r" && flags !== 0) throw refuseWriting(path);
    opened.set(++lastDescriptor, { bytes: files.read(toPath(path)), position: 0 });
    return lastDescriptor;
  },
  close: (descriptor) => void opened.delete(descriptor),
  read(descriptor, target, offset = 0, length = target.byteLength - offset, position = null) {
    const file = openFile(descriptor);
    const isPositioned = position !== null && position >= 0;
    const start = isPositioned ? Number(position) : file.position;
    const bytes = file.bytes.subarray(start, start + length);
    new Uint8Array(target.buffer, target.byteOffset, target.byteLength).set(bytes, offset);
    if (!isPositioned) file.position += bytes.length;
    return bytes.length;
  },
  write(descriptor, data, offset, length) {
    if (descriptor !== 1 && descriptor !== 2) throw refuseWriting(descriptor);
    const bytes = typeof data === "string" ? Buffer.from(data) : data.subarray(offset).subarray(0, length);
    native.write(descriptor, bytes);
    return bytes.length;
  },
  writeFile: (descriptor, data) => void operations.write(descriptor, data),
};

function existsSync(path) {
  try {
    return Boolean(files.status(toPath(path)));
  } catch {
    return false;
  }
}

const fs = { existsSync, promises: {}, constants: { F_OK: 0, R_OK: 4, O_RDONLY: 0 } };
for (const [name, operation] of Object.entries(operations)) {
  fs[`${name}Sync`] = operation;
  fs[name] = (...parameters) => {
    const callback = parameters.pop();
    setTimeout(() => {
      let result;
      try {
        result = operation(...parameters);
      } catch (error) {
        return callback(error);
      }
      callback(null, result);
    });
  };
  fs.promises[name] = (...parameters) => native.load("util").promisify(fs[name])(...parameters);
}
return fs;
