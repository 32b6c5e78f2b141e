// Turns the Octane test that was just loaded into one benchmark. An iteration runs each of its parts a fixed share
// of the count that Octane gives it, which weighs the parts about equally, as Octane's score does.
var tierupBenchmark = (function (parts) {
  return {
    setup: function () {
      BenchmarkSuite.ResetRNG();
      parts.forEach(function (part) { part.Setup(); });
    },
    run: function () {
      parts.forEach(function (part) {
        for (var left = Math.ceil(part.deterministicIterations / 400); left > 0; left--) part.run();
      });
    },
    teardown: function () {
      parts.forEach(function (part) { part.TearDown(); });
    },
  };
})(BenchmarkSuite.suites[0].benchmarks);
