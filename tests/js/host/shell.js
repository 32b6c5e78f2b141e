print(1, [2, 3], {}, Symbol("s"));
print(read("shell.js").slice(0, 5), read("shell.js", "binary") instanceof ArrayBuffer);
load("_loaded.js");
print(loadedValue);
const other = runString("var inside = [typeof print]");
print(other.inside, other.inside instanceof Array, typeof inside);
print(typeof require, typeof process, typeof Buffer, typeof module, typeof setTimeout(() => {}));
try {
  read("absent");
} catch (error) {
  print(error.message.split(":")[0]);
}
