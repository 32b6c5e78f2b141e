//! A user's own files and folders, among them checkouts of Sightglass and Are We Fast Yet.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use walkdir::{DirEntry, WalkDir};

use crate::benchmark::{Benchmark, Form, extension, language_of};
use crate::config::Project;
use crate::results::Language;

/// The suite of files that are named one by one. A folder gives its benchmarks its own name.
const LOOSE_FILES: &str = "files";

/// Are We Fast Yet can check these programs only at certain sizes. The others take 1.
const PROBLEM_SIZES: [(&str, u32); 4] = [("cd", 10), ("deltablue", 500), ("mandelbrot", 500), ("nbody", 250_000)];

pub fn benchmarks(path: &Path) -> Result<Vec<Benchmark>> {
    let full = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
    if !full.is_dir() {
        // A link keeps its own name.
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let form = form_of(&full).with_context(|| format!("{} cannot be a benchmark", path.display()))?;
        return Ok(vec![benchmark(LOOSE_FILES, &name, form, &full)?]);
    }
    // Two checkouts of a project have different names, and `bench .` must mean the same in both.
    let is_here = std::env::current_dir().is_ok_and(|here| here == full);
    let suite = full.file_name().filter(|_| !is_here).map_or(LOOSE_FILES.into(), |name| name.to_string_lossy());
    let wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name == "node_modules" || name.starts_with(['_', '.']))
    };
    let mut found = Vec::new();
    for entry in WalkDir::new(&full).into_iter().filter_entry(wanted) {
        let file = entry?.into_path();
        if !file.is_file() || language_of(&file).is_none() || is_support_file(&file) {
            continue;
        }
        let name = file.strip_prefix(&full)?.with_extension("");
        let form = form_of(&file).unwrap_or_else(|error| Form::Broken(format!("{error:#}")));
        found.push(benchmark(&suite, &name.to_string_lossy(), form, &file)?);
    }
    ensure!(!found.is_empty(), "{} holds no .js, .mjs, .cjs, .wasm or .wat file", path.display());
    Ok(found)
}

/// A benchmark of several scripts, from `tierup.toml`.
pub fn declared(name: &str, project: &Project) -> Result<Benchmark> {
    let locate = |file| {
        let path = project.folder.join(file);
        path.canonicalize().with_context(|| format!("benchmark `{name}`: cannot read {}", path.display()))
    };
    let files = project.benchmarks[name].files.iter().map(locate).collect::<Result<Vec<_>>>()?;
    ensure!(!files.is_empty(), "benchmark `{name}` lists no files");
    Ok(Benchmark::new(LOOSE_FILES, name, Form::Scripts, files, &project.folder))
}

fn benchmark(suite: &str, name: &str, form: Form, file: &Path) -> Result<Benchmark> {
    let folder = match (&form, file.parent()) {
        // Sightglass's programs read their inputs from beside the module.
        (Form::WasiCommand { marked: true }, Some(parent)) => parent.to_owned(),
        _ => std::env::current_dir()?,
    };
    let checks_itself = matches!(form, Form::AreWeFastYet { .. });
    Ok(Benchmark { checks_itself, ..Benchmark::new(suite, name, form, vec![file.to_owned()], &folder) })
}

fn form_of(file: &Path) -> Result<Form> {
    match language_of(file) {
        None => bail!("its name must end in .js, .mjs, .cjs, .wasm or .wat"),
        Some(Language::Wasm) => Form::of_wasm(file),
        Some(Language::Js) if is_in_are_we_fast_yet(file) => {
            let size = PROBLEM_SIZES.into_iter().find(|(name, _)| file.file_stem() == Some(name.as_ref()));
            Ok(Form::AreWeFastYet { inner: size.map_or(1, |(_, size)| size) })
        }
        Some(Language::Js) => Ok(match &*extension(file) {
            "cjs" => Form::CommonJs,
            "mjs" => Form::Module,
            _ if package_says_module(file) => Form::Module,
            _ => Form::Scripts,
        }),
    }
}

fn mentions(file: &Path, text: &str) -> bool {
    fs::read_to_string(file).is_ok_and(|source| source.contains(text))
}

fn is_in_are_we_fast_yet(file: &Path) -> bool {
    file.with_file_name("harness.js").exists() && mentions(&file.with_file_name("benchmark.js"), "innerBenchmarkLoop")
}

fn is_support_file(file: &Path) -> bool {
    is_in_are_we_fast_yet(file) && !mentions(file, "exports.newInstance")
}

fn package_says_module(file: &Path) -> bool {
    let manifest = file.ancestors().skip(1).find_map(|folder| fs::read_to_string(folder.join("package.json")).ok());
    let parse = |text: String| serde_json::from_str::<serde_json::Value>(text.trim_start_matches('\u{feff}')).ok();
    manifest.and_then(parse).is_some_and(|manifest| manifest["type"] == "module")
}
