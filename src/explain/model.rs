//! An explanation, as `--format json` writes it. Fields may be added; none may be renamed.

use serde::Serialize;
use tierup_backend::{Language, Tier};

#[derive(Debug, Serialize)]
pub struct Explanation {
    pub format: u32,
    /// The time that the program worked for. Every share is a part of it, from 0 to 1.
    pub time_ms: f64,
    pub samples: u64,
    pub shares: Shares,
    /// What to change. This list and the next four have the costliest first.
    pub findings: Vec<Finding>,
    pub functions: Vec<HotFunction>,
    pub deopts: Vec<Deopt>,
    /// Optimized code that was thrown away, at the place that changed what it relied on.
    pub invalidations: Vec<Deopt>,
    pub megamorphic: Vec<Megamorphic>,
    pub not_inlined: Vec<NotInlined>,
    /// What limits the explanation, such as a source map that cannot be read.
    pub notes: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Shares {
    pub interpreter: f64,
    pub baseline: f64,
    pub optimizing: f64,
    /// Regular expressions included.
    pub built_ins: f64,
    pub compiler: f64,
    pub collector: f64,
    pub other: f64,
}

/// Lines and columns start at 1, and are 0 in WebAssembly and built-ins.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Place {
    pub function: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The line's text, or the part of a long one around the column.
    pub source: String,
    /// How many characters of `source` come before the column.
    #[serde(skip)]
    pub caret: usize,
    /// The place in the script that ran, if a source map was followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generated: Option<Generated>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Generated {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    ChangingShape,
    ManyClasses,
    MegamorphicCall,
    Holes,
    OutOfBounds,
    MixedNumbers,
    MixedTypes,
    Deopt,
    NotOptimized,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub title: String,
    #[serde(flatten)]
    pub place: Place,
    /// An estimate of the time that following the advice would save.
    pub cost_ms: f64,
    pub share: f64,
    pub detail: String,
    pub advice: String,
    /// The deopts that it caused.
    pub deopts: u64,
    /// Where the trouble probably starts.
    pub causes: Vec<Cause>,
    /// Other lines that have the same trouble.
    pub also: Vec<Place>,
}

#[derive(Debug, Serialize)]
pub struct Cause {
    pub what: String,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Debug, Serialize)]
pub struct HotFunction {
    #[serde(flatten)]
    pub place: Place,
    pub language: Language,
    /// Its own time, including that of copies inlined elsewhere.
    pub share: f64,
    /// With all that it called.
    pub total_share: f64,
    /// The parts of its own time, which add up to 1.
    pub by_tier: Shares,
    /// The highest that it reached. A built-in has none.
    pub tier: Option<Tier>,
    /// Why it reached no higher tier, or spent most of its time in a lower one.
    pub why: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Deopt {
    #[serde(flatten)]
    pub place: Place,
    pub reason: &'static str,
    pub count: u64,
    /// The functions that lost their optimized code.
    pub optimized: Vec<String>,
    pub assumed: String,
    pub arrived: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub properties: Option<PropertyDifference>,
    pub advice: String,
    /// The time lost until the functions were optimized again.
    pub cost_ms: f64,
}

/// How the object that arrived differs from the most similar one that was expected.
#[derive(Debug, Default, Serialize)]
pub struct PropertyDifference {
    pub extra: Vec<String>,
    pub missing: Vec<String>,
    /// Those that both have, from the first that is out of order.
    pub reordered: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Megamorphic {
    #[serde(flatten)]
    pub place: Place,
    /// `property` or `call`.
    pub kind: &'static str,
    /// How many shapes or callees were seen. There may be more.
    pub variants: usize,
    pub runs: u64,
}

#[derive(Debug, Serialize)]
pub struct NotInlined {
    #[serde(flatten)]
    pub place: Place,
    pub callee: Option<String>,
    pub why: String,
    /// The time of the call and of the callee's own code.
    pub share: f64,
}
