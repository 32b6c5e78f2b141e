// CommonJS for shells that have none: relative paths only.
var loadedModules = {};

function requireFile(path) {
  if (loadedModules[path]) return loadedModules[path].exports;
  var module = (loadedModules[path] = { exports: {} });
  var folder = path.slice(0, path.lastIndexOf("/"));

  function requireRelative(name) {
    if (name.charAt(0) !== ".") throw new Error("cannot require '" + name + "' here: only relative paths work");
    var parts = [];
    (folder + "/" + name).split("/").forEach(function (part) {
      if (part === "..") parts.pop();
      else if (part !== ".") parts.push(part);
    });
    return requireFile(parts.join("/") + (/\.c?js$/.test(name) ? "" : ".js"));
  }

  var body = (0, eval)("(function (exports, require, module) {" + host.read(path) + "\n})\n//# sourceURL=" + path);
  body.call(module.exports, module.exports, requireRelative, module);
  return module.exports;
}
