// ESLint's recommended rules, and the names that each kind of script is given. scripts/lint runs it.
const { configs } = require("@eslint/js");
const globals = require("globals");

const given = (names) => Object.fromEntries(names.split(" ").map((name) => [name, "readonly"]));
const scripts = (files, known, rules = {}) => ({
  files,
  languageOptions: { sourceType: "script", globals: known },
  rules,
});
// Their top-level names are used by other scripts, or by the harness.
const shared = { "no-unused-vars": ["error", { vars: "local" }] };

module.exports = [
  { ignores: ["target/", "**/tests/"] },
  configs.recommended,
  scripts(["reports/templates/*.js"], globals.browser),
  scripts(["engine/**/*.js"], {}, shared),
  // Each is the body of a function of `native`, and sees the host's globals.
  {
    files: ["src/host/js/*.js"],
    languageOptions: { sourceType: "commonjs", globals: { ...globals["shared-node-browser"], ...given("native") } },
    rules: { "no-redeclare": ["error", { builtinGlobals: false }] },
  },
  scripts(["scripts/steady-memory.js"], given("arguments performance print read WebAssembly")),
  scripts(["suites/core/js/*.js"], {}, shared),
  scripts(["suites/libraries/*.js"], given("read acorn _ marked pako ts"), shared),
  scripts(["suites/libraries/!(inputs).js"], given("choices checkText")),
  scripts(["suites/wasm-apps/*.cjs"], given("require exports process TextEncoder TextDecoder choices checkText"), shared),
  scripts(["suites/drivers/*.js"], given("performance console"), shared),
  scripts(["suites/drivers/measure.js"], {
    ...given("plan host describe requireFile importFile WebAssembly"),
    ...given("run setup Benchmark tierupBenchmark"),
  }),
  scripts(["suites/drivers/{describe,require}.js"], given("host stringify")),
  scripts(["suites/drivers/octane.js"], given("BenchmarkSuite")),
  scripts(["suites/drivers/tierup.js"], given("printErr load read require")),
  scripts(["suites/drivers/node.js"], given("require Buffer")),
  scripts(["suites/drivers/jsc.js"], given("preciseTime print printErr load readFile")),
  scripts(["suites/drivers/quickjs.js"], given("std os")),
];
