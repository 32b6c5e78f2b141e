//! A profile as a `.cpuprofile`, which Chrome's DevTools, VS Code, speedscope and Perfetto open.
//!
//! <https://chromedevtools.github.io/devtools-protocol/tot/Profiler/#type-Profile>

use std::collections::BTreeMap;
use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::Serialize;
use tierup_backend::Tier;

use super::{FunctionId, FunctionKind, Profile, Work};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    nodes: Vec<Node>,
    start_time: u64,
    end_time: u64,
    samples: Vec<usize>,
    time_deltas: Vec<u64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    id: usize,
    call_frame: CallFrame,
    hit_count: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    position_ticks: Vec<LineTicks>,
    /// Not part of Chrome's format: how many of the hits were in each tier.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    tier_ticks: BTreeMap<Tier, u64>,
}

/// Lines and columns start at 0 here, and -1 is unknown.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct CallFrame {
    function_name: String,
    script_id: String,
    url: String,
    line_number: i64,
    column_number: i64,
}

/// Lines start at 1 here.
#[derive(Serialize)]
struct LineTicks {
    line: u32,
    ticks: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Callee {
    Function(FunctionId),
    /// One of the names that viewers know, such as `(idle)`.
    Special(&'static str),
}

/// Stacks of functions, where the profile has stacks of instructions.
struct Tree {
    call_frames: Vec<CallFrame>,
    nodes: Vec<Node>,
    children: FxHashMap<(usize, Callee), usize>,
}

const ROOT: usize = 0;

impl Tree {
    fn add(&mut self, callee: Callee) -> usize {
        let call_frame = match callee {
            Callee::Function(id) => self.call_frames[id.0 as usize].clone(),
            Callee::Special(name) => CallFrame {
                function_name: name.to_owned(),
                script_id: "0".to_owned(),
                url: String::new(),
                line_number: -1,
                column_number: -1,
            },
        };
        let (id, (children, position_ticks, tier_ticks)) = (self.nodes.len() + 1, Default::default());
        self.nodes.push(Node { id, call_frame, hit_count: 0, children, position_ticks, tier_ticks });
        id - 1
    }

    fn child(&mut self, parent: usize, callee: Callee) -> usize {
        self.children.get(&(parent, callee)).copied().unwrap_or_else(|| {
            let child = self.add(callee);
            self.nodes[parent].children.push(child + 1);
            self.children.insert((parent, callee), child);
            child
        })
    }
}

/// A file's URL, so that a viewer can open it. Any other name stays as it is.
fn url(file: &str) -> String {
    let url = std::fs::canonicalize(file).ok().and_then(|path| url::Url::from_file_path(path).ok());
    url.map_or_else(|| file.to_owned(), String::from)
}

impl Profile {
    fn call_frames(&self) -> Vec<CallFrame> {
        let mut scripts = FxHashMap::from_iter([("", (0, String::new()))]);
        let frames = self.functions.iter().map(|function| {
            let (label, next) = (&function.label, scripts.len());
            let file = if function.kind == FunctionKind::BuiltIn { "" } else { &label.file };
            let (id, url) = scripts.entry(file).or_insert_with(|| (next, url(file)));
            let prefix = if function.kind == FunctionKind::Regexp { "RegExp: " } else { "" };
            let from_zero = |number: u32| if file.is_empty() { -1 } else { i64::from(number) - 1 };
            CallFrame {
                function_name: format!("{prefix}{}", label.name),
                script_id: id.to_string(),
                url: url.clone(),
                line_number: from_zero(label.line),
                column_number: from_zero(label.column),
            }
        });
        frames.collect()
    }

    /// The text of a `.cpuprofile`.
    pub fn to_cpuprofile(&self) -> String {
        let mut tree = Tree { call_frames: self.call_frames(), nodes: Vec::new(), children: FxHashMap::default() };
        tree.add(Callee::Special("(root)"));
        let mut merged = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let parent = node.caller.map_or(ROOT, |caller| merged[caller.0 as usize]);
            merged.push(tree.child(parent, Callee::Function(node.frame.function)));
        }

        let micros = |duration: Duration| duration.as_micros() as u64;
        let (mut samples, mut time_deltas, mut last) = (Vec::new(), Vec::new(), 0);
        let mut lines = FxHashMap::default();
        for sample in &self.samples {
            let stack = sample.node.map_or(ROOT, |node| merged[node.0 as usize]);
            let index = match sample.work {
                Work::Running(_) => stack,
                Work::Compiling => tree.child(stack, Callee::Special("(compiler)")),
                Work::Collecting => tree.child(stack, Callee::Special("(garbage collector)")),
                Work::Idle => tree.child(ROOT, Callee::Special("(idle)")),
                Work::Engine | Work::Observing => tree.child(ROOT, Callee::Special("(program)")),
            };
            let node = &mut tree.nodes[index];
            node.hit_count += 1;
            if let Work::Running(tier) = sample.work {
                *node.tier_ticks.entry(tier).or_default() += 1;
                if let Some(site) = self.stack(sample).next().and_then(|frame| self.site(frame)) {
                    let line =
                        *lines.entry(site).or_insert_with(|| site.code.info.source.line_column(site.position()).0);
                    match node.position_ticks.iter_mut().find(|ticks| ticks.line == line) {
                        Some(known) => known.ticks += 1,
                        None => node.position_ticks.push(LineTicks { line, ticks: 1 }),
                    }
                }
            }
            samples.push(node.id);
            time_deltas.push(micros(sample.at) - std::mem::replace(&mut last, micros(sample.at)));
        }
        let end_time = if self.is_cut_short { last } else { micros(self.duration) };
        let document = Document { nodes: tree.nodes, start_time: 0, end_time, samples, time_deltas };
        serde_json::to_string(&document).expect("every key is a string")
    }
}
