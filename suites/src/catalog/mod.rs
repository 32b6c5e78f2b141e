//! Turns what the user named (suites, files and folders) into a sorted list of benchmarks.

pub mod core;
mod files;
mod npm;

use std::collections::BTreeSet;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Result, bail, ensure};
use regex::Regex;

pub(crate) use npm::install_for as install;

use crate::benchmark::Benchmark;
use crate::config::Project;
use crate::results::BenchmarkId;
use crate::text::nearest;

const SUITES: [&str; 4] = ["core", "octane", "libraries", "wasm-apps"];

/// Finds benchmarks without installing anything. The built-in programs and drivers are written into `scratch`.
pub fn find(targets: &[String], project: &Project, scratch: &Path) -> Result<Vec<Benchmark>> {
    let mut found = Vec::new();
    for target in targets {
        found.extend(match target.as_str() {
            "core" => core::benchmarks(scratch)?,
            "octane" => npm::octane(scratch)?,
            "libraries" => npm::libraries(scratch)?,
            "wasm-apps" => npm::wasm_apps(scratch)?,
            name if project.benchmarks.contains_key(name) => vec![files::declared(name, project)?],
            path if Path::new(path).exists() => files::benchmarks(Path::new(path))?,
            _ => {
                let names = SUITES.into_iter().chain(project.benchmarks.keys().map(String::as_str));
                let nearest = nearest(target, names).unwrap_or_default();
                bail!(
                    "`{target}` is not a file, a folder or a suite ({}); did you mean `{nearest}`?",
                    SUITES.join(", ")
                )
            }
        });
    }
    found.sort_by(|a, b| a.id.cmp(&b.id));
    found.dedup_by(|a, b| a.id == b.id && a.files == b.files);
    if let Some([a, b]) = found.windows(2).find(|pair| pair[0].id == pair[1].id) {
        let [first, second] = [a, b].map(|benchmark| benchmark.files[0].display());
        bail!("{first} and {second} would both be called {}; name a folder that holds both, or rename one", a.id);
    }
    Ok(found)
}

/// A filter may match the name alone, or `suite/name.language`.
pub fn matches(filter: &Regex, id: &BenchmarkId) -> bool {
    filter.is_match(&id.name) || filter.is_match(&id.to_string())
}

/// One of several equal parts of a list of benchmarks, counted from 1.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    number: usize,
    of: usize,
}

impl Shard {
    /// A program's JS and Wasm forms stay together, since they are compared with each other.
    pub fn keep(self, benchmarks: &mut Vec<Benchmark>) {
        let key = |benchmark: &Benchmark| (benchmark.id.suite.clone(), benchmark.id.name.clone());
        let all: BTreeSet<_> = benchmarks.iter().map(key).collect();
        let mine: BTreeSet<_> = all.into_iter().skip(self.number - 1).step_by(self.of).collect();
        benchmarks.retain(|benchmark| mine.contains(&key(benchmark)));
    }
}

impl FromStr for Shard {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split_once('/').and_then(|(number, of)| Some((number.parse().ok()?, of.parse().ok()?)));
        let Some((number, of)) = numbers else { bail!("expected I/N, such as 2/4") };
        ensure!((1..=of).contains(&number), "I must be from 1 to N");
        Ok(Self { number, of })
    }
}

/// Writes a file that the binary carries into the scratch folder.
fn unpack(scratch: &Path, name: &str, contents: &[u8]) -> Result<std::path::PathBuf> {
    let path = scratch.join(name);
    std::fs::create_dir_all(path.parent().unwrap_or(scratch))?;
    crate::store::write_whole(&path, contents)?;
    Ok(path)
}
