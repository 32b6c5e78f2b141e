//! Reads the files in `grammar/`, whose format `core.txt` describes.

use std::collections::HashMap;
use std::sync::LazyLock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Any,
    Few,
    All,
    Nests,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RuleId(usize);

/// The file that a template comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Topic(usize);

impl Topic {
    pub const CORE: Topic = Topic(0);
}

pub struct Rule {
    pub kind: Kind,
    /// What shrinking may replace it with.
    pub least: Option<Template>,
    pub templates: Vec<Template>,
}

pub struct Template {
    pub topic: Topic,
    pub weight: u32,
    /// The text before, between and after the holes.
    pub texts: Vec<&'static str>,
    pub holes: Vec<RuleId>,
}

pub struct Grammar {
    rules: Vec<Rule>,
    pub start: RuleId,
    /// Besides the core.
    pub topics: Vec<Topic>,
}

pub static GRAMMAR: LazyLock<Grammar> = LazyLock::new(read);

impl RuleId {
    pub fn rule(self) -> &'static Rule {
        &GRAMMAR.rules[self.0]
    }
}

impl Template {
    fn parse(line: &'static str, topic: Topic, names: &HashMap<&str, RuleId>) -> Template {
        let weighted = line.split_once("x ").and_then(|(weight, text)| Some((weight.parse().ok()?, text)));
        let (weight, text) = weighted.unwrap_or((1, line));
        let mut template = Template { topic, weight, texts: Vec::new(), holes: Vec::new() };
        let mut start = 0;
        for (dollar, _) in text.match_indices('$').filter(|&(dollar, _)| !text[dollar..].starts_with("${")) {
            let name = text[dollar + 1..].split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
            template.holes.push(*names.get(name).unwrap_or_else(|| panic!("there is no rule `{name}`, in: {line}")));
            template.texts.push(&text[start..dollar]);
            start = dollar + 1 + name.len();
        }
        template.texts.push(&text[start..]);
        template
    }
}

fn read() -> Grammar {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/differential/grammar");
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort_by_key(|path| (!path.ends_with("core.txt"), path.clone()));
    let mut lines = Vec::new();
    for (index, path) in paths.iter().enumerate() {
        let text: &str = std::fs::read_to_string(path).unwrap().leak();
        lines.extend(
            text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).zip(std::iter::repeat(index)),
        );
    }

    let (mut rules, mut names) = (Vec::new(), HashMap::new());
    for (name, rest) in lines.iter().filter(|line| !line.0.starts_with(' ')).filter_map(|line| line.0.split_once(' ')) {
        let (kind, least) = rest.split_once(" =").map_or((rest, None), |(kind, least)| (kind, Some(least.trim())));
        let kind = match kind {
            "any" => Kind::Any,
            "few" => Kind::Few,
            "all" => Kind::All,
            "nests" => Kind::Nests,
            _ => panic!("the rule `{name}` has an unknown kind"),
        };
        assert!(names.insert(name, RuleId(rules.len())).is_none(), "the rule `{name}` is declared twice");
        let least = least.map(|text| Template::parse(text, Topic::CORE, &names));
        rules.push(Rule { kind, least, templates: Vec::new() });
    }
    let mut current = RuleId(0);
    for (line, file) in lines {
        match line.strip_prefix("  ") {
            Some(line) => rules[current.0].templates.push(Template::parse(line, Topic(file), &names)),
            None => current = names[line.split(' ').next().unwrap_or_default()],
        }
    }
    Grammar { rules, start: names["program"], topics: (1..paths.len()).map(Topic).collect() }
}
