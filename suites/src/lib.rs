//! Benchmark suites, the harness, statistics and the results format.
