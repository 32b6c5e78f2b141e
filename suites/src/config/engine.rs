//! The engines that can be measured, and what each one offers. A new peer is a row here and a driver.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::benchmark::Form;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Interpreter,
    Baseline,
    #[default]
    Optimizing,
}

impl Tier {
    pub const ALL: [Self; 3] = [Self::Interpreter, Self::Baseline, Self::Optimizing];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    #[default]
    Tierup,
    Node,
    Jsc,
    Quickjs,
    Wasmtime,
    Wasmi,
}

impl Engine {
    pub const ALL: [Self; 6] = [Self::Tierup, Self::Node, Self::Jsc, Self::Quickjs, Self::Wasmtime, Self::Wasmi];

    pub fn command(self) -> String {
        if self == Self::Quickjs { "qjs".to_owned() } else { self.to_string() }
    }

    pub fn how_to_install(self) -> &'static str {
        match self {
            Self::Tierup => "cargo install --path .",
            Self::Node => "get Node.js 22 or later from nodejs.org or your package manager",
            Self::Jsc => "apt install libjavascriptcoregtk-4.0-bin",
            Self::Quickjs => "apt install quickjs, or brew install quickjs",
            Self::Wasmtime => "cargo install --locked wasmtime-cli",
            Self::Wasmi => "cargo install --locked wasmi_cli",
        }
    }

    /// The arguments that hold the engine to a tier, or nothing if it has no such tier.
    pub fn flags(self, tier: Tier) -> Option<&'static [&'static str]> {
        Some(match (self, tier) {
            (Self::Tierup, _) => &["worker"],
            (Self::Node, Tier::Interpreter) => &["--no-warnings", "--jitless"],
            (Self::Node, Tier::Baseline) => &["--no-warnings", "--max-opt=1", "--no-validate-asm", "--liftoff-only"],
            (Self::Node, Tier::Optimizing) => &["--no-warnings"],
            (Self::Jsc, Tier::Interpreter) => &["--useJIT=0"],
            (Self::Jsc, Tier::Baseline) => &["--useDFGJIT=0", "--useOMGJIT=0"],
            (Self::Jsc, Tier::Optimizing) => &[],
            (Self::Quickjs, Tier::Interpreter) => &["--std", "--script", "--stack-size", "4000000"],
            (Self::Wasmtime, Tier::Baseline) => &["run", "-C", "cache=n,compiler=winch"],
            (Self::Wasmtime, Tier::Optimizing) => &["run", "-C", "cache=n"],
            (Self::Wasmi, Tier::Interpreter) => &["run"],
            _ => return None,
        })
    }

    pub fn tiers(self) -> impl Iterator<Item = Tier> {
        Tier::ALL.into_iter().filter(move |&tier| self.flags(tier).is_some())
    }

    pub fn top_tier(self) -> Tier {
        self.tiers().last().unwrap_or_default()
    }

    /// What `drivers/measure.js` needs from the engine; nothing for one that runs no JavaScript.
    pub fn host(self) -> Option<&'static str> {
        match self {
            Self::Tierup => Some(include_str!("../../drivers/tierup.js")),
            Self::Node => Some(include_str!("../../drivers/node.js")),
            Self::Jsc => Some(include_str!("../../drivers/jsc.js")),
            Self::Quickjs => Some(include_str!("../../drivers/quickjs.js")),
            Self::Wasmtime | Self::Wasmi => None,
        }
    }

    pub fn can_run(self, tier: Tier, form: &Form) -> bool {
        let wasi = match *form {
            Form::WasmExport { wasi, .. } => wasi,
            Form::WasiCommand { .. } => true,
            Form::Broken(_) => return true,
            _ => return self.host().is_some(),
        };
        match self {
            Self::Tierup | Self::Wasmtime | Self::Wasmi => true,
            Self::Node => tier != Tier::Interpreter,
            Self::Jsc => !wasi,
            Self::Quickjs => false,
        }
    }

    /// Whether an untimed process can say where this tier deoptimized, or what it compiled.
    pub fn gives_counts(self, tier: Tier, form: &Form) -> bool {
        let is_js = !matches!(form, Form::WasmExport { .. } | Form::WasiCommand { .. });
        self == Self::Tierup || (self == Self::Node && tier == Tier::Optimizing && is_js)
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
