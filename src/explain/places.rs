//! Names a place in the source as its author would: through the script's source map, if it has one.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tierup_bytecode::Source;
use tierup_vm::{Code, FrameInfo, Gc};

use super::model::{Generated, Place};
use super::source_map::{Position, SourceMap};

/// A longer line is cut down to about this many characters around the place.
const MAX_SHOWN: usize = 140;
/// How far into a function's text its name may be.
const NAME_REACH: usize = 40;

#[derive(Default)]
pub(super) struct Places {
    maps: RefCell<FxHashMap<*const Source, Option<Rc<SourceMap>>>>,
    names: RefCell<FxHashMap<usize, String>>,
    /// The maps that could not be read.
    pub problems: RefCell<Vec<String>>,
}

/// Whether code is the program's, which its author can change, and not the engine's.
pub(super) fn is_users(code: Gc<Code>) -> bool {
    let name = &code.info.source.name;
    name != Source::BUILTIN_NAME && !name.starts_with(crate::host::INTERNAL_PREFIX)
}

/// A line without its indentation, and how many characters of it come before `column`, which counts UTF-16 units.
fn excerpt(line: impl Iterator<Item = char> + Clone, column: u32) -> (String, usize) {
    let mut units = 0;
    let before = line.clone().take_while(|character| {
        units += character.len_utf16();
        units < column as usize
    });
    let (before, indent) = (before.count(), line.clone().take_while(|character| character.is_whitespace()).count());
    let start = if before < indent + MAX_SHOWN * 3 / 4 { indent } else { before - MAX_SHOWN / 3 };
    let mut rest = line.skip(start);
    let (head, shown) = (if start > indent { "…" } else { "" }, rest.by_ref().take(MAX_SHOWN).collect::<String>());
    let text = format!("{head}{}{}", shown.trim_end(), if rest.next().is_some() { "…" } else { "" });
    (text, before.saturating_sub(start) + head.chars().count())
}

impl Places {
    fn map(&self, source: &Rc<Source>) -> Option<Rc<SourceMap>> {
        let load = || {
            let map = SourceMap::of_script(&source.name, &String::from_utf8_lossy(&source.text));
            let complain = |error| {
                self.problems.borrow_mut().push(format!("The source map of {} is not used: {error:#}.", source.name))
            };
            map.map_err(complain).ok().flatten().map(Rc::new)
        };
        self.maps.borrow_mut().entry(Rc::as_ptr(source)).or_insert_with(load).clone()
    }

    /// The name that a function had before it was minified, if the map has it, or else the one that it has.
    pub fn name(&self, code: Gc<Code>) -> String {
        let find = || {
            let (source, name) = (&code.info.source, code.label().name);
            let original = self.map(source).and_then(|map| {
                let starts = code.info.span.clone().take(NAME_REACH).take_while(|&at| source.text[at as usize] != b'(');
                starts.filter(|&at| source.text[at as usize..].starts_with(name.as_bytes())).find_map(|at| {
                    let (line, column) = source.line_column(at);
                    let (target, _) =
                        map.find(Position { line: line - 1, column: column - 1 }).filter(|found| found.1)?;
                    Some(map.names[target.name?].clone())
                })
            });
            original.unwrap_or_else(|| name.to_string())
        };
        self.names.borrow_mut().entry(code.cell().address()).or_insert_with(find).clone()
    }

    pub fn of_function(&self, code: Gc<Code>) -> Place {
        self.at(code, code.info.span.start)
    }

    pub fn of_site(&self, site: FrameInfo) -> Place {
        self.at(site.code, site.position())
    }

    fn at(&self, code: Gc<Code>, position: u32) -> Place {
        let (source, function) = (&code.info.source, self.name(code));
        let (file, (line, column)) = (source.name.clone(), source.line_column(position));
        let map = self.map(source);
        match map.as_ref().and_then(|map| Some((map, map.find(Position { line: line - 1, column: column - 1 })?.0))) {
            Some((map, target)) => {
                let (original, generated) = (&map.sources[target.source], Some(Generated { file, line, column }));
                let [line, column] = [target.position.line, target.position.column].map(|n| n.saturating_add(1));
                let (text, caret) = excerpt(original.line(target.position.line).unwrap_or_default().chars(), column);
                Place { function, file: original.name.clone(), line, column, source: text, caret, generated }
            }
            None => {
                // A minified script is one line, of which only a little is wanted.
                let (reach, at) = (8 * MAX_SHOWN, position as usize);
                let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
                let before = source.text[at.saturating_sub(reach)..at].rsplit(is_break).next().unwrap_or_default();
                let after =
                    source.text[at..source.text.len().min(at + reach)].split(is_break).next().unwrap_or_default();
                let [before, after] = [before, after].map(String::from_utf8_lossy);
                let (text, caret) =
                    excerpt(before.chars().chain(after.chars()), before.encode_utf16().count() as u32 + 1);
                Place { function, file, line, column, source: text, caret, generated: None }
            }
        }
    }
}
