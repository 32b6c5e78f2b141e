//! A program to measure, and how to call it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use wasmparser::{Parser, Payload, ValType, Validator, WasmFeatures, types::EntityType};

use crate::digest::Digest;
use crate::results::{BenchmarkId, Language};

#[derive(Clone, Debug)]
pub struct Benchmark {
    pub id: BenchmarkId,
    pub form: Form,
    /// Absolute, in the order of loading.
    pub files: Vec<PathBuf>,
    /// Its working folder. Source files are named from here in results.
    pub folder: PathBuf,
    /// It throws when its own check fails, so it need not return anything.
    pub checks_itself: bool,
    pub effort: Effort,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Scripts,
    Module,
    CommonJs,
    /// A module of Are We Fast Yet, with the problem size to give it.
    AreWeFastYet {
        inner: u32,
    },
    /// Wasm that exports `run`.
    WasmExport {
        wasi: bool,
        results: Vec<ValType>,
    },
    /// `marked` if it imports Sightglass's `bench.start` and `bench.end`.
    WasiCommand {
        marked: bool,
    },
    /// A file in a folder of benchmarks that cannot be run, and why.
    Broken(String),
}

/// What one process must do for its figures to mean anything, whatever the budget.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    pub least_time: Duration,
    pub least_iterations: usize,
    /// The iterations of the process that counts compiles and deopts.
    pub counted_iterations: usize,
}

impl Default for Effort {
    fn default() -> Self {
        Self { least_time: Duration::ZERO, least_iterations: 2, counted_iterations: 20 }
    }
}

impl Benchmark {
    pub fn new(suite: &str, name: &str, form: Form, files: Vec<PathBuf>, folder: &Path) -> Self {
        let language = files.last().and_then(|file| language_of(file)).unwrap_or_default();
        let id = BenchmarkId { suite: suite.to_owned(), language, name: name.to_owned() };
        let mut effort = Effort::default();
        if matches!(form, Form::WasiCommand { .. }) {
            effort.counted_iterations = 1;
        }
        Self { id, form, files, folder: folder.to_owned(), checks_itself: false, effort }
    }

    pub fn source_hash(&self) -> String {
        let add = |digest: Digest, file| digest.add(&std::fs::read(file).unwrap_or_default());
        self.files.iter().fold(Digest::EMPTY, add).hex()
    }

    /// The same benchmark in another checkout of the project at `from`.
    pub fn moved(&self, from: &Path, to: &Path) -> Self {
        let moved = |path: &PathBuf| path.strip_prefix(from).map_or_else(|_| path.clone(), |rest| to.join(rest));
        Self { files: self.files.iter().map(moved).collect(), folder: moved(&self.folder), ..self.clone() }
    }
}

/// In lower case, and empty if there is none.
pub fn extension(file: &Path) -> String {
    file.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub fn language_of(file: &Path) -> Option<Language> {
    match &*extension(file) {
        "js" | "mjs" | "cjs" => Some(Language::Js),
        "wasm" | "wat" => Some(Language::Wasm),
        _ => None,
    }
}

impl Form {
    pub fn of_wasm(file: &Path) -> Result<Self> {
        let bytes = wat::parse_file(file)?;
        let (mut validator, mut types) = (Validator::new_with_features(WasmFeatures::all()), None);
        for payload in Parser::new(0).parse_all(&bytes) {
            // Function bodies are the engine's to check.
            let payload: Payload = payload?;
            if let wasmparser::ValidPayload::End(found) = validator.payload(&payload)? {
                types = Some(found);
            }
        }
        let types = types.context("the module is cut short")?;
        let types = types.as_ref();
        let imports = |from: &str| types.core_imports().into_iter().flatten().any(|(module, ..)| module == from);
        let export = |name: &str| types.core_exports()?.find(|export| export.0 == name).map(|export| export.1);
        match (export("run"), export("_start")) {
            (Some(EntityType::Func(run) | EntityType::FuncExact(run)), _) => {
                let signature = types[run].unwrap_func();
                ensure!(signature.params().is_empty(), "its export `run` must take no arguments");
                Ok(Self::WasmExport { wasi: imports("wasi_snapshot_preview1"), results: signature.results().to_vec() })
            }
            (_, Some(_)) => Ok(Self::WasiCommand { marked: imports("bench") }),
            _ => bail!("it exports neither `run` nor `_start`"),
        }
    }
}
