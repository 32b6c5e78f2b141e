// Each way out of a statement runs what lies on its path, innermost first.
const log = [];
const counter = (name) => ({
  [Symbol.iterator]() {
    let n = 0;
    return { next: () => ({ value: n++, done: n > 3 }), return: () => (log.push(`close ${name}`), {}) };
  },
});
const resource = (name) => ({ [Symbol.dispose]: () => log.push(`dispose ${name}`) });

function leave(how) {
  outer: for (const a of counter("outer")) {
    using held = resource(a);
    try {
      for (const b of counter("inner")) {
        try {
          if (how === "continue") continue outer;
          if (how === "break") break outer;
          if (how === "return") return how;
          if (how === "throw") throw how;
          if (how === "overridden") return how;
        } finally {
          log.push("finally");
          if (how === "overridden") break;
        }
        if (b) return "second";
      }
    } catch (error) {
      return `caught ${error}`;
    }
  }
}
for (const how of ["continue", "break", "return", "throw", "overridden", "other"]) {
  print(how, leave(how), log.splice(0).join());
}

const [one] = counter("short"), [, , , , spent = "default"] = counter("spent");
print(one, spent, log.splice(0).join());
print(eval("1; try { 2 } finally { 3 }"), eval("1; do { 2; if (true) break; } while (0)"), eval("3; var unused"));
