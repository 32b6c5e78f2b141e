//! The front matter of a test. It is YAML, of which the suite uses only scalars, lists and one mapping.

/// What a test needs, and what counts as passing it.
pub struct Metadata<'a> {
    pub flags: Vec<&'a str>,
    pub includes: Vec<&'a str>,
    pub features: Vec<&'a str>,
    /// The name of the error that it must throw.
    pub negative: Option<&'a str>,
}

impl<'a> Metadata<'a> {
    pub fn of(source: &'a str) -> Metadata<'a> {
        let matter = source.split_once("/*---").and_then(|(_, rest)| rest.split_once("---*/")).unwrap_or_default().0;
        let negative = entry(matter, "negative").skip_while(|&word| word != "type:").nth(1);
        let list = |key| entry(matter, key).collect();
        Metadata { flags: list("flags"), includes: list("includes"), features: list("features"), negative }
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.contains(&flag)
    }
}

/// The words of a top-level entry, with those of the indented lines below it.
fn entry<'a>(matter: &'a str, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let mut lines = matter.split(['\n', '\r']);
    let first = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
    let lines = first.into_iter().chain(lines.take_while(|line| line.starts_with([' ', '-'])));
    lines.flat_map(|line| line.split([' ', ',', '[', ']'])).filter(|word| !matches!(*word, "" | "-"))
}
