// Makes code that gets hot enough to be compiled, deoptimizes it, and drops it. See `steady-memory`.
const seconds = Number(arguments[0]);
const residentMiB = () => Math.round(/VmRSS:\s*(\d+)/.exec(read("/proc/self/status"))[1] / 1024);

function churnScript(id) {
  const body = `let sum = 0; for (let i = 0; i < n; i++) sum += point.x${id} + i; return sum;`;
  const sum = id % 2 ? new Function("point", "n", body) : (0, eval)(`(function (point, n) { ${body} })`);
  for (let i = 0; i < 300; i++) sum({ [`x${id}`]: i }, 200);
  if (sum({ [`x${id}`]: 0.5 }, 2) !== 2) throw new Error("a wrong sum");
  if (!new RegExp(`^a${id}(b+)$`).test(`a${id}${"b".repeat(40000)}`)) throw new Error("a wrong match");
}

// A module with a memory and an import, whose `run(n)` stores a constant of its own n times and gives the import's value.
function moduleBytes(id) {
  const section = (kind, ...bytes) => [kind, bytes.length, ...bytes];
  const constant = [0x80 | (id & 127), 0x80 | ((id >> 7) & 127), (id >> 14) & 63];
  const code = [0, 3, 64, 32, 0, 65, ...constant, 54, 0, 0, 32, 0, 65, 1, 107, 34, 0, 13, 0, 11, 32, 0, 16, 0, 11];
  return new Uint8Array([
    0, 97, 115, 109, 1, 0, 0, 0,
    ...section(1, 1, 96, 1, 127, 1, 127),
    ...section(2, 1, 1, 109, 1, 102, 0, 0),
    ...section(3, 1, 0),
    ...section(5, 1, 0, 2),
    ...section(7, 1, 3, 114, 117, 110, 0, 1),
    ...section(10, 1, code.length, ...code),
  ]);
}

function churnWasm(id) {
  const { run } = new WebAssembly.Instance(new WebAssembly.Module(moduleBytes(id)), { m: { f: () => id } }).exports;
  for (let i = 0; i < 5; i++) if (run(100000) !== id) throw new Error("a wrong result");
}

print("seconds  rounds  resident MiB");
for (let rounds = 0, line = 1; line <= 20; ) {
  churnScript(rounds);
  churnWasm(rounds++);
  const now = performance.now() / 1000;
  if (now >= (seconds * line) / 20) {
    print(now.toFixed(0).padStart(7), String(rounds).padStart(7), String(residentMiB()).padStart(13));
    line++;
  }
}
