// The `module` module of Node.js, by which a module gets a `require`.
"use strict";

function createRequire(file) {
  return native.createRequire(`${file}`.startsWith("file:") ? native.load("url").fileURLToPath(file) : `${file}`);
}

return { createRequire };
