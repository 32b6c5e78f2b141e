//! Every threshold and switch of the engine, declared once. `--set` and `tierup settings` derive from the table.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A way of running code, slowest to start last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Interpreter,
    Baseline,
    Optimizing,
}

impl Tier {
    pub const ALL: [Tier; 3] = [Tier::Interpreter, Tier::Baseline, Tier::Optimizing];

    pub fn name(self) -> &'static str {
        match self {
            Tier::Interpreter => "interpreter",
            Tier::Baseline => "baseline",
            Tier::Optimizing => "optimizing",
        }
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected interpreter, baseline or optimizing")]
pub struct UnknownTier;

impl FromStr for Tier {
    type Err = UnknownTier;

    fn from_str(text: &str) -> Result<Self, UnknownTier> {
        Tier::ALL.into_iter().find(|tier| tier.name() == text).ok_or(UnknownTier)
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SettingError {
    #[error("`{0}` is not of the form KEY=VALUE")]
    NotAnAssignment(String),
    #[error("there is no setting `{key}`; the nearest is `{nearest}`, and `tierup settings` lists them all")]
    UnknownKey { key: String, nearest: &'static str },
    #[error("`{value}` is not a value for `{key}`: {cause}")]
    BadValue { key: String, value: String, cause: String },
}

/// One row of the table, with its value in some [`Settings`].
#[derive(Debug)]
pub struct Entry {
    pub key: &'static str,
    pub value: String,
    pub help: &'static str,
}

macro_rules! settings {
    ($($key:literal $field:ident: $type:ty = $default:expr, $help:literal;)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct Settings {
            $(#[doc = $help] pub $field: $type,)*
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Settings {
            pub const KEYS: &[&str] = &[$($key),*];

            pub fn set(&mut self, key: &str, value: &str) -> Result<(), SettingError> {
                match key {
                    $($key => self.$field = parse(key, value)?,)*
                    _ => return Err(SettingError::UnknownKey { key: key.to_owned(), nearest: nearest_key(key) }),
                }
                Ok(())
            }

            pub fn entries(&self) -> Vec<Entry> {
                vec![$(Entry { key: $key, value: self.$field.to_string(), help: $help },)*]
            }
        }
    };
}

settings! {
    "tier" max_tier: Tier = Tier::Optimizing, "The highest tier allowed";
    "eager" eager: bool = false, "Use the highest allowed tier from a function's first call";
    "deterministic" deterministic: bool = false, "Give the same compile and deopt counts on every run";
    "timeline" timeline: bool = false, "Keep every event with its time, for a trace";
    "profile" profile: bool = false, "Keep all code, and what else a profile and its explanation need";
    "profile.interval-us" profile_interval_us: u32 = 1000, "Microseconds between two samples of a profile; at least 50";
    "cache" cache: String = String::new(), "A folder that keeps bytecode and compiled WebAssembly between runs";

    "backend.threads" backend_threads: usize = 0, "Compiler threads in the process; 0 is one fewer than the cores";
    "backend.verify" backend_verify: bool = cfg!(debug_assertions), "Verify CLIF and the optimizer's IR";
    "backend.perf-map" backend_perf_map: bool = false, "Name compiled code in /tmp/perf-PID.map, for perf";
    "backend.locations" backend_locations: bool = false, "Note where each machine instruction comes from, as dump does";
    "backend.max-instructions" backend_max_instructions: usize = 1_000_000, "The most CLIF instructions in one compile";

    "gc.stress" gc_stress: u32 = 0, "Collect at every Nth allocation; 0 is off";
    "gc.verify" gc_verify: bool = false, "Check the heap around every collection";
    "gc.move" gc_move: bool = false, "Move every object that is not pinned at every full collection";
    "gc.nursery-bytes" gc_nursery_bytes: usize = 8 << 20, "Allocation between two minor collections";
    "gc.max-bytes" gc_max_bytes: usize = crate::system_memory::default_heap_limit(), "The most that may be live, buffers included";

    "js.baseline-threshold" js_baseline_threshold: u32 = 1000, "Calls and loop turns before the baseline compiler";
    "js.optimize-threshold" js_optimize_threshold: u32 = 3000, "Calls and loop turns before the optimizer";
    "js.array-loop-threshold" js_array_loop_threshold: u32 = 4000, "Elements given to a callback before it gets its own loop";
    "js.tolerated-deopts" js_tolerated_deopts: u32 = 0, "Failed guards that optimized code outlives, to test it further";
    "js.fail-guards" js_fail_guards: u32 = 0, "Fail every Nth guard that optimized code reaches; 0 is off";
    "js.max-baseline-size" js_max_baseline_size: usize = 40_000, "The most instructions in a function that is compiled";
    "js.max-optimized-size" js_max_optimized_size: usize = 12_000, "The most instructions in a function that is optimized";

    "regexp.compile-threshold" regexp_compile_threshold: u32 = 30_000, "Units searched before a pattern is compiled";

    "wasm.baseline-threshold" wasm_baseline_threshold: u32 = 60, "Operations run, per byte of a function, before baseline";
    "wasm.optimize-threshold" wasm_optimize_threshold: u32 = 5000, "The same, before optimizing";
    "wasm.loop-threshold" wasm_loop_threshold: u32 = 60, "The same, within one call, before entering a loop";
    "wasm.slice" wasm_slice: u32 = 20_000, "Operations that a function runs between two looks at those thresholds";
    "wasm.inline-bytes" wasm_inline_bytes: u32 = 400, "The largest WebAssembly function to inline; 0 is off";
    "wasm.max-bytes" wasm_max_bytes: usize = 0, "The most in all memories and tables; 0 is what the machine can spare";
    "wasm.interruptible" wasm_interruptible: bool = false, "Poll in WebAssembly loops, so that a time limit can end them";

    "optimizer.inlining" optimizer_inlining: bool = true, "Inline calls";
    "optimizer.inlining-size" optimizer_inlining_size: usize = 180, "The most instructions in a function inlined in a loop";
    "optimizer.inlining-budget" optimizer_inlining_budget: usize = 360, "The most instructions inlined into one function";
    "optimizer.intrinsics" optimizer_intrinsics: bool = true, "Turn calls of common built-ins into IR";
    "optimizer.constants" optimizer_constants: bool = true, "Fold globals, captured variables and namespaces that never change";
    "optimizer.redundancy" optimizer_redundancy: bool = true, "Remove repeated checks, loads and computations";
    "optimizer.jump-threading" optimizer_jump_threading: bool = true, "Branch at once on a boolean that is only merged and tested";
    "optimizer.escape-analysis" optimizer_escape_analysis: bool = true, "Remove allocations that nothing else can see";
    "optimizer.unboxing" optimizer_unboxing: bool = true, "Keep numbers unboxed across loops and merges";
    "optimizer.hoisting" optimizer_hoisting: bool = true, "Move checks and loads out of loops";
    "optimizer.truncation" optimizer_truncation: bool = true, "Drop overflow checks where only 32 bits are used";
    "optimizer.ranges" optimizer_ranges: bool = true, "Drop bounds and overflow checks that ranges decide";
    "optimizer.hole-checks" optimizer_hole_checks: bool = true, "Let a check for a number stand for a check for a hole";
    "optimizer.initialization" optimizer_initialization: bool = true, "Fold a constructor's stores into its allocation";
    "optimizer.cranelift" optimizer_cranelift: bool = true, "Run Cranelift's own optimizations afterwards";
}

impl Settings {
    /// Applies one `KEY=VALUE`.
    pub fn apply(&mut self, assignment: &str) -> Result<(), SettingError> {
        let (key, value) =
            assignment.split_once('=').ok_or_else(|| SettingError::NotAnAssignment(assignment.to_owned()))?;
        self.set(key.trim(), value.trim())
    }

    /// The keys that turn off a pass of the optimizer.
    pub fn optimizer_passes() -> Vec<&'static str> {
        let is_pass = |entry: &Entry| entry.key.starts_with("optimizer.") && entry.value == "true";
        Settings::default().entries().into_iter().filter(is_pass).map(|entry| entry.key).collect()
    }

    /// Whether the program waits for each compile.
    pub fn compiles_synchronously(&self) -> bool {
        self.eager || self.deterministic
    }

    /// Whether compiled JavaScript has source locations.
    pub fn keeps_locations(&self) -> bool {
        self.profile || self.backend_locations
    }

    /// The table as aligned text: key, value and help.
    pub fn listing(&self) -> String {
        let entries = self.entries();
        let keys = entries.iter().map(|entry| entry.key.len()).max().unwrap_or(0);
        let values = entries.iter().map(|entry| entry.value.len()).max().unwrap_or(0);
        entries.iter().map(|Entry { key, value, help }| format!("{key:keys$}  {value:values$}  {help}\n")).collect()
    }
}

fn parse<T: FromStr<Err: fmt::Display>>(key: &str, value: &str) -> Result<T, SettingError> {
    value.parse().map_err(|cause: T::Err| SettingError::BadValue {
        key: key.to_owned(),
        value: value.to_owned(),
        cause: cause.to_string(),
    })
}

fn nearest_key(key: &str) -> &'static str {
    let distance = |known: &&&str| (!known.ends_with(key), strsim::levenshtein(known, key));
    Settings::KEYS.iter().min_by_key(distance).expect("the table has rows")
}
