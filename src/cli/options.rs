//! The options of every command that runs code.

use std::cell::OnceCell;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result};
use bytesize::ByteSize;
use tierup::explain::{self, Explainer, Explanation};
use tierup::profile::{Profile, Profiler};
use tierup::{Encoding, Engine, Events, Options, Settings, Tier, UnhandledRejections};
use tierup_backend::Backend;
use tierup_wasm::Store;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Engine")]
pub struct EngineArgs {
    /// The highest tier allowed: interpreter, baseline or optimizing [default: optimizing]
    #[arg(long)]
    pub tier: Option<Tier>,
    /// Use the highest allowed tier from each function's first call, to test the compilers
    #[arg(long)]
    pub eager: bool,
    /// Give the same compile and deopt counts on every run
    #[arg(long)]
    pub deterministic: bool,
    /// Change a threshold or a pass; `tierup settings` lists them
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Write the engine's counters to a file, as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// Write a timeline to a file, in Chrome's trace format
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Write a sampled profile to a file, in Chrome's .cpuprofile format
    #[arg(long, value_name = "FILE")]
    pub cpu_profile: Option<PathBuf>,
    /// Keep bytecode and compiled WebAssembly in this folder, for later runs
    #[arg(long, value_name = "DIR", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub cache: Option<String>,
    /// Let a WASI program see a folder; DIR::NAME gives it another name there
    #[arg(long)]
    pub dir: Vec<PathBuf>,
    /// Give a WASI program a variable; NAME alone passes on this process's
    #[arg(long, value_name = "NAME=VALUE")]
    pub env: Vec<String>,
    /// End the program if more than this is live, as in 256MiB [default: 4GiB, or half the machine's memory]
    #[arg(long, value_name = "SIZE")]
    pub max_heap: Option<ByteSize>,
    /// End the program after this long, as in 10s
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    pub timeout: Option<Duration>,
    /// What a rejected promise with no handler does
    #[arg(long, value_enum, default_value_t, value_name = "MODE")]
    pub unhandled_rejections: UnhandledRejections,
    /// The encoding of source files that are neither UTF-8 nor marked by a BOM
    #[arg(long, value_name = "LABEL")]
    pub encoding: Option<Encoding>,
    /// Give scripts require, module, process and Buffer, as .cjs files have
    #[arg(long)]
    pub node: bool,
    /// For `tierup explain`: where the explanation of the run is to go.
    #[arg(skip)]
    pub explanation: Option<Rc<OnceCell<Explanation>>>,
}

fn write(path: &Path, json: String) -> Result<()> {
    std::fs::write(path, json + "\n").with_context(|| format!("cannot write {}", path.display()))
}

impl EngineArgs {
    pub fn settings(&self) -> Result<Settings> {
        let defaults = Settings::default();
        let mut settings = Settings {
            max_tier: self.tier.unwrap_or(defaults.max_tier),
            eager: self.eager,
            deterministic: self.deterministic,
            timeline: self.trace.is_some(),
            profile: self.cpu_profile.is_some(),
            gc_max_bytes: self.max_heap.map_or(defaults.gc_max_bytes, |size| size.as_u64() as usize),
            wasm_max_bytes: self.max_heap.map_or(defaults.wasm_max_bytes, |size| size.as_u64() as usize),
            wasm_interruptible: self.timeout.is_some(),
            cache: self.cache.clone().unwrap_or_default(),
            ..defaults
        };
        if self.explanation.is_some() {
            explain::configure(&mut settings);
        }
        self.set.iter().try_for_each(|assignment| settings.apply(assignment)).context("--set")?;
        if !settings.cache.is_empty() {
            let unusable = || format!("--cache: cannot make the folder {}", settings.cache);
            tierup_backend::cache::create_folder(settings.cache.as_ref()).with_context(unusable)?;
        }
        Ok(settings)
    }

    pub fn options(&self) -> Result<Options> {
        Ok(Options {
            settings: self.settings()?,
            timeout: self.timeout,
            unhandled_rejections: self.unhandled_rejections,
            encoding: self.encoding.unwrap_or_default(),
            node: self.node,
            arguments: Vec::new(),
        })
    }

    /// Starts an engine and runs `program` in it. The files that options ask for are written even if the program fails.
    pub fn with_engine<T>(&self, arguments: Vec<String>, program: impl FnOnce(&mut Engine) -> Result<T>) -> Result<T> {
        // The process is about to end, which frees the heap faster than dropping it does.
        let mut engine = std::mem::ManuallyDrop::new(Engine::new(Options { arguments, ..self.options()? })?);
        let explainer = self.explanation.as_ref().map(|_| Explainer::start(&mut engine));
        // SAFETY: the engine is never dropped.
        let profiler = self.is_profiled().then(|| unsafe { Profiler::of_engine(&mut engine) }).transpose()?;
        let result = program(&mut engine);
        if let Some(profile) = profiler.map(Profiler::finish) {
            if let Some((explanation, explainer)) = self.explanation.as_ref().zip(explainer) {
                explanation.get_or_init(|| explainer.finish(&mut engine, &profile));
            }
            self.write_profile(&profile)?;
        }
        self.write_reports(engine.events())?;
        result
    }

    /// Runs `program`, which uses only WebAssembly, and writes the files that options ask for.
    pub fn with_store<T>(&self, backend: &Backend, store: &Rc<Store>, program: impl FnOnce() -> T) -> Result<T> {
        let profiler = self.is_profiled().then(|| Profiler::of_store(store.clone(), backend.settings())).transpose()?;
        let result = program();
        if let Some(profile) = profiler.map(Profiler::finish) {
            if let Some(explanation) = &self.explanation {
                explanation.get_or_init(|| explain::of_profile(backend, &profile));
            }
            self.write_profile(&profile)?;
        }
        self.write_reports(backend.events()).map(|()| result)
    }

    fn is_profiled(&self) -> bool {
        self.cpu_profile.is_some() || self.explanation.is_some()
    }

    fn write_profile(&self, profile: &Profile) -> Result<()> {
        if profile.is_cut_short {
            let hint = "raise the setting profile.interval-us to cover more";
            writeln!(std::io::stderr(), "warning: the profile ends after {} samples; {hint}", profile.samples.len())?;
        }
        self.cpu_profile.iter().try_for_each(|path| write(path, profile.to_cpuprofile()))
    }

    /// Writes `--stats` and `--trace`.
    pub fn write_reports(&self, events: &Events) -> Result<()> {
        if let Some(path) = &self.stats {
            write(path, serde_json::to_string_pretty(&events.stats())?)?;
        }
        self.trace.iter().try_for_each(|path| write(path, events.chrome_trace().to_string()))
    }
}
