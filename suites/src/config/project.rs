//! `tierup.toml`. Paths in it start from its own folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;

use super::{Config, Engine, Tier};
use crate::text::nearest;

#[derive(Debug, Default)]
pub struct Project {
    /// The folder of the file, or the current one when there is no file.
    pub folder: PathBuf,
    pub configs: Vec<Config>,
    pub benchmarks: BTreeMap<String, Scripts>,
    pub gate: GateTable,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scripts {
    pub files: Vec<PathBuf>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct GateTable {
    pub threshold: Percent,
    pub max_deopts: BTreeMap<String, u64>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    config: BTreeMap<String, ConfigTable>,
    benchmark: BTreeMap<String, Scripts>,
    gate: GateTable,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ConfigTable {
    engine: Engine,
    tier: Option<Tier>,
    set: toml::Table,
    binary: Option<PathBuf>,
    root: Option<PathBuf>,
}

impl Project {
    /// Reads the given file, or else the nearest `tierup.toml` at or above the current folder.
    pub fn find(given: Option<&Path>) -> Result<Self> {
        let here = std::env::current_dir()?;
        let nearest = || here.ancestors().map(|folder| folder.join("tierup.toml")).find(|path| path.is_file());
        let Some(path) = given.map(Path::to_owned).or_else(nearest) else {
            return Ok(Self { folder: here, ..Self::default() });
        };
        let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let folder = path.canonicalize()?.parent().map_or(here, Path::to_owned);
        Self::parse(&text, folder).with_context(|| path.display().to_string())
    }

    pub fn parse(text: &str, folder: PathBuf) -> Result<Self> {
        let file: File = toml::from_str(text).map_err(with_suggestion)?;
        let config = |(name, table): (String, ConfigTable)| {
            table.into_config(&name, &folder).with_context(|| format!("configuration `{name}`"))
        };
        let configs = file.config.into_iter().map(config).collect::<Result<_>>()?;
        Ok(Self { folder, configs, benchmarks: file.benchmark, gate: file.gate })
    }
}

/// serde quotes the unknown word and then the known ones.
fn with_suggestion(error: toml::de::Error) -> anyhow::Error {
    let mut quoted = error.message().split('`').skip(1).step_by(2);
    match quoted.next().filter(|_| error.message().starts_with("unknown")).and_then(|word| nearest(word, quoted)) {
        Some(word) => anyhow!("{error}Did you mean `{word}`?"),
        None => anyhow!("{}", error.to_string().trim_end()),
    }
}

impl ConfigTable {
    fn into_config(self, name: &str, folder: &Path) -> Result<Config> {
        let (engine, tier) = (self.engine, self.tier.unwrap_or(self.engine.top_tier()));
        let tiers: Vec<String> = engine.tiers().map(|tier| tier.to_string()).collect();
        ensure!(engine.flags(tier).is_some(), "{engine} has no {tier} tier; it has: {}", tiers.join(", "));
        ensure!(engine == Engine::Tierup || self.set.is_empty(), "`set` holds tierup's settings, not {engine}'s");
        let mut set = BTreeMap::new();
        flatten("", self.set, &mut set);
        let locate = |path: PathBuf| folder.join(&path).canonicalize().unwrap_or_else(|_| folder.join(path));
        let (binary, root) = (self.binary.map(|path| folder.join(path)), self.root.map(locate));
        Ok(Config { name: name.to_owned(), engine, tier, set, binary, root, ..Config::default() })
    }
}

/// A dotted key without quotes arrives as tables within tables.
fn flatten(prefix: &str, table: toml::Table, into: &mut BTreeMap<String, String>) {
    for (key, value) in table {
        match value {
            toml::Value::Table(inner) => flatten(&format!("{prefix}{key}."), inner, into),
            toml::Value::String(text) => drop(into.insert(format!("{prefix}{key}"), text)),
            other => drop(into.insert(format!("{prefix}{key}"), other.to_string())),
        }
    }
}

/// The smallest change that matters.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Percent(pub f64);

impl Percent {
    /// 1.05 for 5%.
    pub fn factor(self) -> f64 {
        1.0 + self.0 / 100.0
    }
}

impl Default for Percent {
    fn default() -> Self {
        Self(5.0)
    }
}

impl std::str::FromStr for Percent {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim_end_matches('%').trim().parse::<f64>() {
            Ok(percent) if percent.is_finite() && percent >= 0.0 => Ok(Self(percent)),
            _ => bail!("expected a percentage that is not negative, such as 5%"),
        }
    }
}

impl TryFrom<toml::Value> for Percent {
    type Error = anyhow::Error;

    fn try_from(value: toml::Value) -> Result<Self> {
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
    }
}
