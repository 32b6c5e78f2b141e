// URL and URLSearchParams, and the `url` module of Node.js.
"use strict";
const { parse, change, parseQuery, escapeQuery } = native.urls;
const PARTS = native.urls.partNames();
const [SEARCH, HREF, ORIGIN] = [PARTS.indexOf("search"), PARTS.length, PARTS.length + 1];
const INSPECT = Symbol.for("nodejs.util.inspect.custom");
const text = (value) => `${value}`.toWellFormed();
let follow;

class URLSearchParams {
  #pairs = [];
  #onChange;

  static {
    // Makes `params` show the query of a URL, and tell that URL of changes.
    follow = (params, query, onChange) => {
      params.#pairs = new URLSearchParams(query).#pairs;
      params.#onChange = onChange;
    };
  }

  constructor(init = "") {
    if (Object(init) !== init) {
      const flat = parseQuery(text(init).replace(/^\?/, ""));
      for (let i = 0; i < flat.length; i += 2) this.#pairs.push([flat[i], flat[i + 1]]);
      return;
    }
    for (const [...pair] of init[Symbol.iterator] ? init : Object.entries(init)) {
      if (pair.length !== 2) throw new TypeError("Each query pair must be an iterable [name, value] tuple");
      this.append(...pair);
    }
  }

  #replace(pairs) {
    this.#pairs = pairs;
    this.#onChange?.(this.toString());
  }

  static #matcher(name, value) {
    [name, value] = [text(name), value === undefined ? value : text(value)];
    return (pair) => pair[0] === name && (value === undefined || pair[1] === value);
  }

  get size() {
    return this.#pairs.length;
  }

  append(name, value) {
    this.#pairs.push([text(name), text(value)]);
    this.#replace(this.#pairs);
  }

  delete(name, value = undefined) {
    const matches = URLSearchParams.#matcher(name, value);
    this.#replace(this.#pairs.filter((pair) => !matches(pair)));
  }

  get(name) {
    return this.#pairs.find(URLSearchParams.#matcher(name))?.[1] ?? null;
  }

  getAll(name) {
    return this.#pairs.filter(URLSearchParams.#matcher(name)).map((pair) => pair[1]);
  }

  has(name, value = undefined) {
    return this.#pairs.some(URLSearchParams.#matcher(name, value));
  }

  set(name, value) {
    const matches = URLSearchParams.#matcher(name);
    const first = this.#pairs.find(matches);
    if (!first) return this.append(name, value);
    first[1] = text(value);
    this.#replace(this.#pairs.filter((pair) => pair === first || !matches(pair)));
  }

  sort() {
    this.#replace(this.#pairs.sort(([a], [b]) => (a > b) - (a < b)));
  }

  forEach(callback, thisArgument = undefined) {
    for (const [name, value] of this) callback.call(thisArgument, value, name, this);
  }

  *entries() {
    for (let i = 0; i < this.#pairs.length; i++) yield [...this.#pairs[i]];
  }

  keys() {
    return this.entries().map((pair) => pair[0]);
  }

  values() {
    return this.entries().map((pair) => pair[1]);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toString() {
    return this.#pairs.map((pair) => pair.map(escapeQuery).join("=")).join("&");
  }

  [INSPECT]() {
    const entries = this.#pairs.map((pair) => pair.map((part) => native.inspect(part)).join(" => "));
    return `URLSearchParams {${entries.length ? ` ${entries.join(", ")} ` : ""}}`;
  }
}

class URL {
  #parts;
  #params;

  constructor(input, base = undefined) {
    this.#parse(input, base);
  }

  static canParse(input, base = undefined) {
    return parse(input, base) !== undefined;
  }

  static parse(input, base = undefined) {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  #parse(input, base) {
    const parts = parse(input, base);
    if (!parts) throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input: `${input}` });
    this.#update(parts);
  }

  #update(parts) {
    this.#parts = parts;
    if (this.#params) follow(this.#params, parts[SEARCH], (query) => (this.#parts = change(this.href, SEARCH, query)));
  }

  static {
    PARTS.forEach((name, index) =>
      Object.defineProperty(URL.prototype, name, {
        configurable: true,
        enumerable: true,
        get() {
          return this.#parts[index];
        },
        set(value) {
          this.#update(change(this.href, index, value));
        },
      }),
    );
  }

  get href() {
    return this.#parts[HREF];
  }

  set href(value) {
    this.#parse(value);
  }

  get origin() {
    return this.#parts[ORIGIN];
  }

  get searchParams() {
    if (!this.#params) {
      this.#params = new URLSearchParams();
      this.#update(this.#parts);
    }
    return this.#params;
  }

  toString() {
    return this.href;
  }

  toJSON() {
    return this.href;
  }

  [INSPECT]() {
    const names = ["href", "origin", ...PARTS.toSpliced(SEARCH + 1, 0, "searchParams")];
    return `URL ${native.inspect(Object.fromEntries(names.map((name) => [name, this[name]])))}`;
  }
}

for (const { name, prototype } of [URL, URLSearchParams]) {
  Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
}

function fileURLToPath(url) {
  const { protocol, pathname } = new URL(url);
  if (protocol !== "file:") throw new TypeError("The URL must be of scheme file");
  return decodeURIComponent(pathname);
}

function pathToFileURL(path) {
  const absolute = native.load("path").resolve(path) + (/.\/$/.test(path) ? "/" : "");
  return new URL(`file://${absolute.split("/").map((part) => part.replace(/[%?#\\\t\r\n]/g, encodeURIComponent)).join("/")}`);
}

return { URL, URLSearchParams, fileURLToPath, pathToFileURL };
