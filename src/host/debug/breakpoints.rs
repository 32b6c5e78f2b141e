//! Breakpoints, and finding the stops that they stand for, in files that have been loaded and in those to come.
//!
//! A function's stops are known only once it is compiled, so this compiles copies of the functions that it looks into.

use std::fmt;
use std::path::Path;
use std::rc::Rc;

use tierup_bytecode::{Bytecode, CompileOptions, FunctionInfo, Source, StackLimit, StopKind};

use super::Frame;
use crate::host::modules::resolve::real_path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct BreakpointId(pub u32);

/// Where the user wants to pause.
#[derive(Clone, PartialEq, Eq)]
pub enum Place {
    /// The first statement on or after a line of each file whose path is, or ends in, `file`.
    Line { file: String, line: u32 },
    /// The first statement of each function of this name.
    Function(String),
}

pub struct Breakpoint {
    pub id: BreakpointId,
    pub place: Place,
    pub condition: Option<String>,
    /// The source and the position of each stop that it stands for so far.
    pub stops: Vec<(Rc<Source>, u32)>,
}

impl Breakpoint {
    /// Whether it was set at `place`, or has ended up there.
    pub fn is_at(&self, place: &Place) -> bool {
        let Place::Line { file, line } = place else { return self.place == *place };
        let was_set_there = matches!(self.place, Place::Line { line: own, .. } if own == *line);
        self.place == *place
            || self.stops.iter().any(|(source, position)| {
                names_file(file, source) && (was_set_there || source.line_column(*position).0 == *line)
            })
    }
}

#[derive(Default)]
pub struct Breakpoints {
    list: Vec<Breakpoint>,
    last_id: u32,
    /// The outermost function of each file that has started to run.
    files: Vec<Rc<FunctionInfo>>,
}

impl Breakpoints {
    pub fn list(&self) -> &[Breakpoint] {
        &self.list
    }

    pub fn sources(&self) -> impl Iterator<Item = &Rc<Source>> {
        self.files.iter().map(|file| &file.source)
    }

    /// Refuses a line that is past the last statement of a loaded file. `stack_limit` is for compiling.
    pub fn add(&mut self, place: Place, condition: Option<String>, stack_limit: usize) -> Result<&Breakpoint, String> {
        let stops: Vec<_> = self.files.iter().flat_map(|file| place.stops_in(file, stack_limit)).collect();
        if let (Place::Line { file, line }, []) = (&place, &stops[..])
            && self.sources().any(|source| names_file(file, source))
        {
            return Err(format!("{file} has no statement on or after line {line}"));
        }
        self.last_id += 1;
        Ok(self.list.push_mut(Breakpoint { id: BreakpointId(self.last_id), place, condition, stops }))
    }

    /// Says how many it removed.
    pub fn remove(&mut self, is_unwanted: impl Fn(&Breakpoint) -> bool) -> usize {
        self.list.extract_if(.., |breakpoint| is_unwanted(breakpoint)).count()
    }

    /// The breakpoints at the stop that a frame has reached.
    pub(super) fn at(&self, frame: Frame) -> impl Iterator<Item = &Breakpoint> {
        let is_here = move |(source, position): &(Rc<Source>, u32)| {
            *position == frame.position() && Rc::ptr_eq(source, frame.source())
        };
        self.list.iter().filter(move |breakpoint| breakpoint.stops.iter().any(is_here))
    }

    /// If `function` is a whole file that is new, sets the breakpoints that have been waiting for it.
    pub(super) fn note_running(&mut self, function: &Rc<FunctionInfo>, stack_limit: usize) {
        let source = &function.source;
        let is_file = function.span.len() == source.text.len() && !source.name.ends_with(Source::DYNAMIC_SUFFIX);
        if is_file && !self.sources().any(|known| Rc::ptr_eq(known, source)) {
            self.files.push(function.clone());
            self.list.iter_mut().for_each(|it| it.stops.extend(it.place.stops_in(function, stack_limit)));
        }
    }
}

/// Whether the user means `source` by `file`.
pub fn names_file(file: &str, source: &Source) -> bool {
    let (file, path) = (Path::new(file), Path::new(&source.name));
    path.ends_with(file) || real_path(path) == real_path(file)
}

impl Place {
    fn stops_in(&self, file: &Rc<FunctionInfo>, stack_limit: usize) -> Vec<(Rc<Source>, u32)> {
        let (source, mut positions) = (&file.source, Vec::new());
        match self {
            Place::Line { file: name, .. } if !names_file(name, source) => {}
            Place::Line { line, .. } => {
                let is_far_enough = |&position: &u32| source.line_column(position).0 >= *line;
                let mut best: Option<u32> = None;
                walk(file, stack_limit, |_, bytecode| {
                    best = statements(bytecode).filter(is_far_enough).chain(best).min();
                    let may_be_better = |inner: &&Rc<FunctionInfo>| {
                        is_far_enough(&inner.span.end) && best.is_none_or(|best| inner.span.start <= best)
                    };
                    bytecode.functions.iter().filter(may_be_better).cloned().collect()
                });
                positions.extend(best);
            }
            Place::Function(name) => walk(file, stack_limit, |function, bytecode| {
                let own = function.display_name().to_string();
                if own == *name || own.rsplit('.').next() == Some(name) {
                    positions.extend(statements(bytecode).next());
                }
                bytecode.functions.clone()
            }),
        }
        positions.into_iter().map(|position| (source.clone(), position)).collect()
    }
}

fn statements(bytecode: &Bytecode) -> impl Iterator<Item = u32> {
    bytecode.stops.iter().filter(|stop| stop.kind != StopKind::Entry).map(|stop| stop.position)
}

/// Compiles `file`, and then the functions that `visit` gives, in source order. One that is past a limit cannot run.
fn walk(
    file: &Rc<FunctionInfo>,
    stack_limit: usize,
    mut visit: impl FnMut(&FunctionInfo, &Bytecode) -> Vec<Rc<FunctionInfo>>,
) {
    let mut pending = vec![file.clone()];
    while let Some(function) = pending.pop() {
        if let Ok(bytecode) = function.compile(CompileOptions::new(StackLimit(stack_limit))) {
            pending.extend(visit(&function, &bytecode).into_iter().rev());
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Line { file, line } => write!(f, "{file}:{line}"),
            Place::Function(name) => f.write_str(name),
        }
    }
}
