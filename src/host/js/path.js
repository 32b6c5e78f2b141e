// The `path` module of Node.js, for POSIX.
"use strict";

function segments(path) {
  const kept = [];
  for (const part of path.split("/")) {
    if (part === ".." && kept.length > 0 && kept.at(-1) !== "..") kept.pop();
    else if (part === ".." ? !isAbsolute(path) : part !== "" && part !== ".") kept.push(part);
  }
  return kept;
}

function isAbsolute(path) {
  if (typeof path !== "string") throw new TypeError(`A path must be a string, not ${native.inspect(path)}`);
  return path.startsWith("/");
}

function normalize(path) {
  const root = isAbsolute(path) ? "/" : "";
  const rest = segments(path).join("/") || (root ? "" : ".");
  return root + rest + (rest && path.endsWith("/") ? "/" : "");
}

function join(...paths) {
  paths.forEach(isAbsolute);
  return normalize(paths.filter(Boolean).join("/"));
}

function resolve(...paths) {
  const start = paths.findLastIndex(isAbsolute);
  return `/${segments((start < 0 ? [native.files.realPath("."), ...paths] : paths.slice(start)).join("/")).join("/")}`;
}

function relative(from, to) {
  [from, to] = [segments(resolve(from)), segments(resolve(to))];
  let shared = 0;
  while (shared < from.length && from[shared] === to[shared]) shared++;
  return [...from.slice(shared).fill(".."), ...to.slice(shared)].join("/");
}

function parse(path) {
  const root = isAbsolute(path) ? "/" : "";
  let end = path.length;
  while (path[end - 1] === "/") end--;
  const slash = path.lastIndexOf("/", end - 1);
  const base = path.slice(slash + 1, end);
  const dot = base === ".." ? 0 : base.lastIndexOf(".");
  const ext = dot > 0 ? base.slice(dot) : "";
  return { root, dir: slash > 0 ? path.slice(0, slash) : root, base, ext, name: dot > 0 ? base.slice(0, dot) : base };
}

function format({ root = "", dir, base, name = "", ext = "" }) {
  const file = base || name + (ext && !ext.startsWith(".") ? "." : "") + ext;
  return dir && dir !== root ? `${dir}/${file}` : root + file;
}

function basename(path, suffix) {
  const { base } = parse(path);
  return suffix && base !== suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base;
}

const dirname = (path) => parse(path).dir || ".";
const extname = (path) => parse(path).ext;
const path = { isAbsolute, normalize, join, resolve, relative, parse, format, basename, dirname, extname };
return Object.assign(path, { sep: "/", delimiter: ":", posix: path });
