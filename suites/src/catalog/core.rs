//! The suite that the binary carries.

use std::path::Path;

use anyhow::Result;

use crate::benchmark::{Benchmark, Form};

pub struct Program {
    pub name: &'static str,
    extension: &'static str,
    pub contents: &'static [u8],
}

macro_rules! programs {
    ($extension:literal: $($name:literal)*) => {
        &[$(Program {
            name: $name,
            extension: $extension,
            contents: include_bytes!(concat!("../../core/", $extension, "/", $name, ".", $extension)),
        }),*]
    };
}

pub const JS: &[Program] = programs!("js":
    "blur" "combinators" "json-orders" "log-scanner" "lzss" "nbody" "queens" "ray-tracer"
    "route-planner" "search-tree" "sha256" "shifting-numbers" "shifting-shapes" "stack-machine" "word-index"
);
pub const WASM: &[Program] = programs!("wasm":
    "hash-table" "heat" "lzss" "merge-sort" "nbody" "queens" "search-tree" "sha256" "stack-machine"
);

pub(super) fn benchmarks(scratch: &Path) -> Result<Vec<Benchmark>> {
    let unpack = |&Program { name, extension, contents }: &Program| {
        let file = super::unpack(scratch, &format!("core/{name}.{extension}"), contents)?;
        let form = if extension == "js" { Form::Scripts } else { Form::of_wasm(&file)? };
        let mut benchmark = Benchmark::new("core", name, form, vec![file], scratch);
        benchmark.effort.counted_iterations = 8;
        Ok(benchmark)
    };
    JS.iter().chain(WASM).map(unpack).collect()
}
