//! Running one test, in a new engine for each of its modes, as the suite's `INTERPRETING.md` says.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tierup::host::script::Script;
use tierup::host::{event_loop, modules, script, to_text};
use tierup::{Engine, Options, Settings, UnhandledRejections};
use tierup_builtins::promise::attempt;
use tierup_vm::{JsResult, Value, Vm, key};

use crate::host_object;
use crate::metadata::Metadata;
use crate::workers::Verdict;

/// The engine lacks this feature. Its tests only recurse deeply, and may fit the stack if optimized code comes in time.
const TAIL_CALLS: &str = "tail-call-optimization";

pub struct Runner {
    root: PathBuf,
    options: Options,
    once: bool,
    /// The features whose tests are counted apart.
    apart: Vec<String>,
    /// Parsing the harness again for each test would take most of the time.
    harness: HashMap<String, Script>,
}

impl Runner {
    pub fn new(root: PathBuf, settings: Settings, once: bool) -> Result<Runner> {
        let features = std::fs::read_to_string(root.join("features.txt")).context("cannot read features.txt")?;
        let proposals = features.lines().take_while(|line| !line.starts_with("## Standard language features"));
        let names = proposals.filter(|line| !line.starts_with('#')).filter_map(|line| line.split_whitespace().next());
        let apart = names.chain([TAIL_CALLS]).map(String::from).collect();
        let options = Options { settings, unhandled_rejections: UnhandledRejections::None, ..Options::default() };
        Ok(Runner { root, options, once, apart, harness: HashMap::new() })
    }

    pub fn run(&mut self, test: &str) -> Result<Verdict> {
        let path = self.root.join("test").join(test);
        let source = std::fs::read_to_string(&path)?;
        let metadata = Metadata::of(&source);
        if metadata.features.contains(&TAIL_CALLS) {
            return Ok(Verdict { failure: Some("tail calls grow the stack".to_owned()), is_counted_apart: true });
        }
        let as_written = ["noStrict", "raw", "module"].iter().any(|flag| metadata.has_flag(flag));
        let prefixes: &[&str] = match () {
            _ if metadata.has_flag("onlyStrict") => &["'use strict';"],
            _ if as_written || self.once => &[""],
            _ => &["", "'use strict';"],
        };
        let mut failure = None;
        for prefix in prefixes {
            if let Some(cause) = self.run_mode(&path, format!("{prefix}{source}"), &metadata)? {
                let cause: String = cause.lines().next().unwrap_or_default().chars().take(240).collect();
                failure = Some(if prefix.is_empty() { cause } else { format!("(strict) {cause}") });
                break;
            }
        }
        let is_counted_apart = metadata.features.iter().any(|feature| self.apart.iter().any(|apart| apart == feature));
        Ok(Verdict { failure, is_counted_apart })
    }

    /// The cause of the failure, if there is one.
    fn run_mode(&mut self, path: &Path, source: String, metadata: &Metadata<'_>) -> Result<Option<String>> {
        let mut engine = Engine::new(self.options.clone())?;
        let thrown = engine.enter(|vm| {
            host_object::install(vm, &self.options, !metadata.has_flag("CanBlockIsFalse"));
            let outcome = attempt(vm, |vm| {
                self.load_harness(vm, metadata)?;
                match metadata.has_flag("module") {
                    true => modules::run_main(vm, path, source)?,
                    false => script::run(vm, &path.to_string_lossy(), source.into_bytes())?,
                };
                event_loop::run(vm)
            })?;
            outcome.err().map(|exception| describe(vm, exception)).transpose()
        });
        let printed = host_object::finish(engine.vm());
        Ok(match (thrown, metadata.negative) {
            (Err(error), _) => Some(error.to_string()),
            (Ok(Some((name, _))), Some(wanted)) if name == wanted => None,
            (Ok(Some((_, text))), _) => Some(text),
            (Ok(None), Some(wanted)) => Some(format!("no {wanted} was thrown")),
            (Ok(None), None) if !metadata.has_flag("async") || printed == "Test262:AsyncTestComplete\n" => None,
            (Ok(None), None) => Some(if printed.is_empty() { "$DONE was not called".to_owned() } else { printed }),
        })
    }

    fn load_harness(&mut self, vm: &mut Vm, metadata: &Metadata<'_>) -> JsResult<()> {
        let usual = ["assert.js", "sta.js", "doneprintHandle.js"];
        let count = if metadata.has_flag("raw") { 0 } else { 2 + usize::from(metadata.has_flag("async")) };
        for &name in usual[..count].iter().chain(&metadata.includes) {
            if !self.harness.contains_key(name) {
                let text = std::fs::read(self.root.join("harness").join(name));
                let text = text.map_err(|error| vm.type_error(format!("cannot read {name}: {error}")))?;
                self.harness.insert(name.to_owned(), Script::compile(vm, name, text)?);
            }
            self.harness[name].run(vm)?;
        }
        Ok(())
    }
}

/// The name of an exception's constructor, and the exception as text.
fn describe(vm: &mut Vm, exception: Value) -> JsResult<(String, String)> {
    let name = exception.get(vm, key!(vm, "constructor"))?.get(vm, key!(vm, "name"))?;
    Ok((to_text(vm, name)?, to_text(vm, exception)?))
}
