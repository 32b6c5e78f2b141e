//! Reads source maps, of which only positions, names and original text are wanted.
//!
//! <https://tc39.es/ecma426/>

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde::Deserialize;
use url::Url;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    source_root: Option<String>,
    sources: Vec<Option<String>>,
    sources_content: Option<Vec<Option<String>>>,
    names: Vec<String>,
    mappings: String,
    sections: Vec<Section>,
}

#[derive(Deserialize)]
struct Section {
    offset: Position,
    map: Document,
}

/// Both numbers start at 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(super) struct Position {
    pub line: u32,
    pub column: u32,
}

pub(super) struct Original {
    /// A path, relative to the current folder if it is below it, or else what the map calls the file.
    pub name: String,
    text: Option<String>,
    path: Option<PathBuf>,
    lines: std::cell::OnceCell<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Target {
    pub source: usize,
    pub position: Position,
    pub name: Option<usize>,
}

#[derive(Default)]
pub(super) struct SourceMap {
    pub sources: Vec<Original>,
    pub names: Vec<String>,
    /// Sorted. A stretch of generated code may come from nowhere.
    segments: Vec<(Position, Option<Target>)>,
}

/// Refuses a device or a pipe, which may never end.
fn read_file(path: &Path) -> Result<Vec<u8>> {
    let cannot_read = || format!("cannot read {}", path.display());
    ensure!(std::fs::metadata(path).with_context(cannot_read)?.is_file(), "{} is not a file", path.display());
    std::fs::read(path).with_context(cannot_read)
}

/// The URL in a script's last `sourceMappingURL` comment, which has a line to itself or ends one.
fn link(text: &str) -> Option<&str> {
    let (before, after) = text.rsplit_once(" sourceMappingURL=")?;
    let rest = after.lines().next()?.trim_end();
    let url = rest.strip_suffix("*/").unwrap_or(rest).trim_end();
    let is_comment = ["//#", "//@", "/*#"].iter().any(|start| before.ends_with(start));
    (is_comment && !url.is_empty() && !url.contains(['"', '\'', '`', ' '])).then_some(url)
}

fn data_of(url: &str) -> Result<Vec<u8>> {
    const BASE64: GeneralPurpose = GeneralPurpose::new(
        &STANDARD,
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );
    let (header, data) = url.split_once(',').context("its data URL has no comma")?;
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(data).collect();
    if header.ends_with(";base64") { Ok(BASE64.decode(bytes)?) } else { Ok(bytes) }
}

/// The signed numbers of one segment, each in base 64 with five bits to a digit.
fn numbers(segment: &str) -> Result<Vec<i64>> {
    let (mut numbers, mut value, mut shift) = (Vec::new(), 0, 0);
    for character in segment.chars() {
        let digit =
            STANDARD.as_str().find(character).with_context(|| format!("{character:?} is in its mappings"))? as i64;
        ensure!(shift <= 30, "a number in its mappings is too large");
        (value, shift) = (value | (digit & 31) << shift, shift + 5);
        if digit < 32 {
            numbers.push(if value & 1 == 1 { -(value >> 1) } else { value >> 1 });
            (value, shift) = (0, 0);
        }
    }
    ensure!(shift == 0 && matches!(numbers.len(), 1 | 4 | 5), "a segment of its mappings is incomplete");
    Ok(numbers)
}

impl Original {
    pub fn line(&self, index: u32) -> Option<&str> {
        let read = || Some(String::from_utf8_lossy(&read_file(self.path.as_ref()?).ok()?).into_owned());
        let split = || self.text.clone().or_else(read).unwrap_or_default().lines().map(str::to_owned).collect();
        self.lines.get_or_init(split).get(index as usize).map(String::as_str)
    }
}

impl SourceMap {
    /// The map that a script names, if it names one.
    pub fn of_script(file: &str, text: &str) -> Result<Option<SourceMap>> {
        let Some(link) = link(text) else { return Ok(None) };
        let from_path = || Url::from_file_path(std::path::absolute(file).ok()?).ok();
        let script = Url::parse(file).ok().filter(|url| url.scheme() == "file").or_else(from_path);
        let script = script.context("the script is not a file")?;
        let (bytes, base) = if link.starts_with("data:") {
            (data_of(link)?, script)
        } else {
            let url = script.join(link)?;
            let Some(path) = url.to_file_path().ok().filter(|_| url.scheme() == "file") else {
                bail!("{url} is not a local file");
            };
            (read_file(&path)?, url)
        };
        let mut map = SourceMap::default();
        map.add(serde_json::from_slice(&bytes)?, Position::default(), &base)?;
        map.segments.sort_by_key(|segment| segment.0);
        Ok(Some(map))
    }

    fn add(&mut self, document: Document, start: Position, base: &Url) -> Result<()> {
        let (first_source, first_name) = (self.sources.len(), self.names.len());
        let root = document.source_root.filter(|root| !root.is_empty());
        let root = root.map_or(String::new(), |root| format!("{}/", root.trim_end_matches('/')));
        let (mut texts, here) =
            (document.sources_content.into_iter().flatten(), std::env::current_dir().unwrap_or_default());
        self.sources.extend(document.sources.into_iter().map(|source| {
            let source = format!("{root}{}", source.unwrap_or_default());
            let path =
                base.join(&source).ok().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
            let name =
                path.as_ref().map_or(source, |path| path.strip_prefix(&here).unwrap_or(path).display().to_string());
            Original { name, text: texts.next().flatten(), path, lines: Default::default() }
        }));
        self.names.extend(document.names);

        // The generated column, then the source, line, column and name. Each is given as a change.
        let mut fields = [0_i64; 5];
        for (line, segments) in (start.line..=u32::MAX).zip(document.mappings.split(';')) {
            fields[0] = if line == start.line { start.column.into() } else { 0 };
            for segment in segments.split(',').filter(|segment| !segment.is_empty()) {
                let changes = numbers(segment)?;
                fields.iter_mut().zip(&changes).for_each(|(field, change)| *field += change);
                let field =
                    |index: usize| u32::try_from(fields[index]).context("a position in its mappings is out of range");
                let target = Target {
                    source: first_source + field(1)? as usize,
                    position: Position { line: field(2)?, column: field(3)? },
                    name: Some(first_name + field(4)? as usize)
                        .filter(|&name| changes.len() == 5 && name < self.names.len()),
                };
                let target = (changes.len() > 1).then_some(target);
                ensure!(
                    target.is_none_or(|target| target.source < self.sources.len()),
                    "its mappings name a source that it lacks"
                );
                self.segments.push((Position { line, column: field(0)? }, target));
            }
        }
        document.sections.into_iter().try_for_each(|section| self.add(section.map, section.offset, base))
    }

    /// Where the code at a generated position came from, and whether a segment starts just there.
    pub fn find(&self, position: Position) -> Option<(Target, bool)> {
        let next = self.segments.partition_point(|segment| segment.0 <= position);
        let on_line = |index: usize| self.segments.get(index).filter(|segment| segment.0.line == position.line);
        let &(start, target) = next.checked_sub(1).and_then(on_line).or_else(|| on_line(next))?;
        Some((target?, start == position))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inline(json: &str) -> Result<Option<SourceMap>> {
        let data = base64::engine::general_purpose::STANDARD.encode(json);
        SourceMap::of_script(
            "/app/out.js",
            &format!("f();\n//# sourceMappingURL=data:application/json;base64,{data}\n"),
        )
    }

    #[test]
    fn sections_shift_their_positions() {
        let section = r#"{"sourceRoot": "src", "sources": ["a.ts"], "names": ["go"], "mappings": "AAgBC,EADAA;A"}"#;
        let json = format!(r#"{{"sections": [{{"offset": {{"line": 2, "column": 10}}, "map": {section}}}]}}"#);
        let map = inline(&json).unwrap().unwrap();
        let find = |line, column| map.find(Position { line, column }).map(|(to, _)| (to.position.line, to.name));
        assert_eq!(
            [find(0, 0), find(2, 11), find(2, 40), find(3, 5)],
            [None, Some((16, None)), Some((15, Some(0))), None]
        );
        assert_eq!(map.sources[0].name, "/app/src/a.ts");
    }

    #[test]
    fn a_broken_map_is_an_error() {
        for mappings in ["AA", "A!AA", "ACAA", "AADA", "gggggggggA", "g"] {
            assert!(inline(&format!(r#"{{"sources": ["a"], "mappings": "{mappings}"}}"#)).is_err(), "{mappings}");
        }
    }

    #[test]
    fn a_string_that_mentions_a_map_is_no_link() {
        assert_eq!(link("write('//# sourceMappingURL=' + name);"), None);
        assert_eq!(link("f() /*# sourceMappingURL=a.map */"), Some("a.map"));
    }
}
