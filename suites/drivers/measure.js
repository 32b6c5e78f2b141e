// Loads one benchmark and times it. Every engine runs this text, after `plan` and its own `host` have been defined.
// It keeps to ES5 and takes what it needs from the built-ins first, since a benchmark may replace them.
// src/protocol.rs has the same sampling rule for Wasm, and the records that are sent.

var stringify = JSON.stringify, now = host.now, sink;
var shellRun = typeof run === "function" ? run : undefined;

function send(record) {
  host.report(plan.prefix + stringify(record));
}

function fail(error) {
  send({ record: "error", message: String(error) + (error && error.stack ? "\n" + error.stack : "") });
}

function isThenable(value) {
  return value !== null && typeof value === "object" && typeof value.then === "function";
}

function after(value, next) {
  if (isThenable(value)) Promise.resolve(value).then(next).catch(fail);
  else next(value);
}

// What to call for an iteration, or nothing when the whole program is one.
function findEntry(exported) {
  if (exported) {
    if (plan.inner) return areWeFastEntry(exported.newInstance());
    if (typeof exported.run === "function") return exported;
    if (exported.default && typeof exported.default.run === "function") return exported.default;
  }
  if (typeof tierupBenchmark === "object") return tierupBenchmark;
  if (typeof run === "function" && run !== shellRun) {
    return { run: run, setup: typeof setup === "function" ? setup : undefined };
  }
  var Class = (exported && exported.Benchmark) || (typeof Benchmark === "function" ? Benchmark : undefined);
  if (Class && Class.prototype && typeof Class.prototype.runIteration === "function") return classEntry(new Class({}));
}

function areWeFastEntry(instance) {
  return {
    run: function () {
      if (!instance.innerBenchmarkLoop(plan.inner)) throw new Error("the benchmark's own check failed");
    },
  };
}

function classEntry(instance) {
  var count = 0;
  return {
    setup: instance.init && instance.init.bind(instance),
    prepare: instance.prepareForNextIteration && instance.prepareForNextIteration.bind(instance),
    run: function () { return instance.runIteration(count++); },
    teardown: instance.validate && function () { return instance.validate(count); },
  };
}

function measure(entry) {
  var rule = plan.sampling, times = [], batches = [], batch = 1;
  var began, result, spent = 0, last = 0, best = Infinity, improvedAt = 0;

  function record(ms) {
    var each = (entry.span ? entry.span() : ms) / batch;
    if (times.length > 0) spent += ms;
    if (each < best * 0.95) {
      best = each;
      improvedAt = spent;
    }
    last = ms;
    times.push(each * 1e6);
    batches.push(batch);
    if (ms < rule.sample_ms && !rule.fixed && !entry.prepare && batch < 0x10000000) batch *= 2;
  }

  function more() {
    if (rule.fixed) return times.length < rule.fixed;
    if (now() - started + 2 * last > rule.deadline_ms) return false;
    if (times.length < rule.least) return true;
    return spent < rule.limit_ms && (spent < rule.slice_ms || times.length < rule.wanted || spent < 2 * improvedAt);
  }

  function timeBatch() {
    var start = now();
    for (var i = 0; i < batch; i++) sink = entry.run();
    return now() - start;
  }

  function finish() {
    after(entry.teardown && entry.teardown(), function () {
      send({ record: "done", result: result, began_ms: began, iterations_ns: times, batches: batches });
    });
  }

  function loop() {
    while (more()) {
      if (entry.prepare) entry.prepare();
      record(timeBatch());
    }
    finish();
  }

  function loopAsync() {
    if (!more()) return finish();
    if (entry.prepare) entry.prepare();
    var start = now(), left = batch;
    (function next() {
      if (left-- > 0) return void Promise.resolve(entry.run()).then(next).catch(fail);
      record(now() - start);
      loopAsync();
    })();
  }

  send({ record: "iterating" });
  after(entry.setup && entry.setup(), function () {
    if (entry.prepare) entry.prepare();
    began = now();
    var first = entry.run();
    after(first, function (value) {
      record(now() - began);
      send({ record: "first" });
      result = value === undefined ? undefined : (entry.describe || describe)(value);
      (isThenable(first) ? loopAsync : loop)();
    });
  });
}

function start(exported) {
  var entry = findEntry(exported);
  if (entry) measure(entry);
}

function runWasm() {
  var module = new WebAssembly.Module(host.readBinary(plan.files[0])), wasi, instance, began, ended, runs = 0;
  function instantiate() {
    wasi = plan.wasi && host.wasi(plan, runs++ > 0);
    instance = new WebAssembly.Instance(module, {
      wasi_snapshot_preview1: wasi ? wasi.wasiImport : {},
      bench: { start: function () { began = now(); }, end: function () { ended = now(); } },
    });
  }
  function runCommand() {
    ended = 0;
    began = now();
    var status = wasi.start(instance);
    if (status) throw new Error("the program exited with status " + status);
    ended = ended || now();
  }
  if (plan.form === "wasi-command") {
    return measure({ prepare: instantiate, run: runCommand, span: function () { return ended - began; } });
  }
  instantiate();
  if (wasi && instance.exports.memory) {
    wasi.initialize({ exports: { memory: instance.exports.memory, _initialize: instance.exports._initialize } });
  }
  measure({ run: instance.exports.run, describe: String });
}

var started = now();
send({ record: "start" });
if (plan.form === "scripts") {
  plan.files.forEach(function (file) { host.load(file); });
  start();
} else if (plan.form === "common-js") {
  start((host.require || requireFile)(plan.files[0]));
} else if (plan.form === "module") {
  importFile(plan.files[0]).then(start).catch(fail);
} else {
  runWasm();
}
