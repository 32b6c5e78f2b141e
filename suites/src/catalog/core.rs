//! The suite that the binary carries.

use std::path::Path;

use anyhow::Result;

use crate::benchmark::{Benchmark, Form};

macro_rules! programs {
    ($language:literal: $($name:literal)*) => {
        &[$(($name, $language, include_bytes!(concat!("../../core/", $language, "/", $name, ".", $language)))),*]
    };
}

type Programs = &'static [(&'static str, &'static str, &'static [u8])];

const JS: Programs = programs!("js":
    "blur" "combinators" "json-orders" "log-scanner" "lzss" "nbody" "queens" "ray-tracer"
    "route-planner" "search-tree" "sha256" "shifting-numbers" "shifting-shapes" "stack-machine" "word-index"
);
const WASM: Programs = programs!("wasm":
    "hash-table" "heat" "lzss" "merge-sort" "nbody" "queens" "search-tree" "sha256" "stack-machine"
);

pub fn benchmarks(scratch: &Path) -> Result<Vec<Benchmark>> {
    let unpack = |&(name, language, contents): &(&str, &str, &[u8])| {
        let file = super::unpack(scratch, &format!("core/{name}.{language}"), contents)?;
        let form = if language == "js" { Form::Scripts } else { Form::of_wasm(&file)? };
        let mut benchmark = Benchmark::new("core", name, form, vec![file], scratch);
        benchmark.effort.counted_iterations = 8;
        Ok(benchmark)
    };
    JS.iter().chain(WASM).map(unpack).collect()
}
