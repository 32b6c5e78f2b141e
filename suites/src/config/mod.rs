//! Configurations: an engine, a tier and settings that benchmarks are run under.

mod engine;
mod project;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

pub use engine::{Engine, Tier};
pub use project::{Percent, Project};

use crate::text::nearest;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    pub name: String,
    pub engine: Engine,
    pub tier: Tier,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub set: BTreeMap<String, String>,
    /// Another build of tierup, or a peer that is not on PATH.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binary: Option<PathBuf>,
    /// Another checkout of the user's code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<PathBuf>,
    pub version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variation: Option<Variation>,
}

/// Marks a configuration that differs from another in one setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variation {
    pub base: String,
    pub key: String,
    pub value: String,
    pub ablation: bool,
}

impl Config {
    /// tierup's tiers by their own names; each peer by its name, and its lower tiers as `node-baseline` and so on.
    pub fn built_in() -> impl Iterator<Item = Self> {
        Engine::ALL.into_iter().flat_map(|engine| {
            engine.tiers().map(move |tier| {
                let name = match engine {
                    Engine::Tierup => tier.to_string(),
                    _ if tier == engine.top_tier() => engine.to_string(),
                    _ => format!("{engine}-{tier}"),
                };
                Self { name, engine, tier, ..Self::default() }
            })
        })
    }

    pub fn named(name: &str, project: &Project) -> Result<Self> {
        let known: Vec<Self> = project.configs.iter().cloned().chain(Self::built_in()).collect();
        known.iter().find(|config| config.name == name).cloned().with_context(|| {
            let names: Vec<&str> = known.iter().map(|config| config.name.as_str()).collect();
            let nearest = nearest(name, names.iter().copied()).unwrap_or_default();
            format!("there is no configuration `{name}`; did you mean `{nearest}`? There are: {}", names.join(", "))
        })
    }

    /// The program to start.
    pub fn program(&self) -> Result<PathBuf> {
        let name = &self.name;
        if let Some(root) = &self.root {
            ensure!(root.is_dir(), "configuration `{name}`: its root, {}, is not a folder", root.display());
        }
        match (&self.binary, self.engine) {
            (Some(path), _) => which::which(path)
                .ok()
                .with_context(|| format!("configuration `{name}`: {} is not a program", path.display())),
            (None, Engine::Tierup) => Ok(std::env::current_exe()?),
            (None, peer) => which::which(peer.command()).ok().with_context(|| {
                let (command, advice) = (peer.command(), peer.how_to_install());
                format!("configuration `{name}` needs `{command}`, which is not on PATH. To install it: {advice}")
            }),
        }
    }

    fn varied(&self, name: String, key: &str, value: &str, ablation: bool) -> Self {
        let variation = Variation { base: self.name.clone(), key: key.to_owned(), value: value.to_owned(), ablation };
        let mut varied = Self { name, variation: Some(variation), ..self.clone() };
        varied.set.insert(key.to_owned(), value.to_owned());
        varied
    }
}

/// `KEY=A,B,C`
#[derive(Clone, Debug)]
pub struct Sweep {
    key: String,
    values: Vec<String>,
}

impl std::str::FromStr for Sweep {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((key, values)) = text.split_once('=') else { bail!("expected KEY=A,B,C") };
        Ok(Self { key: key.to_owned(), values: values.split(',').map(str::to_owned).collect() })
    }
}

/// The configurations of one run. The last of tierup's among `names` is the one that is swept, or has each of
/// `ablated` turned off; with nothing named, that is the optimizing tier alone.
pub fn choose(names: &[String], sweeps: &[Sweep], ablated: &[&str], project: &Project) -> Result<Vec<Config>> {
    let varies = !sweeps.is_empty() || !ablated.is_empty();
    let names = match names {
        [] if varies => vec![Tier::Optimizing.to_string()],
        [] => Tier::ALL.map(|tier| tier.to_string()).to_vec(),
        names => names.to_vec(),
    };
    let mut configs = names.iter().map(|name| Config::named(name, project)).collect::<Result<Vec<_>>>()?;
    if varies {
        let base = configs.iter().rfind(|config| config.engine == Engine::Tierup).cloned();
        let base = base.context("--sweep and --ablate vary tierup's settings, so --config must name one of its own")?;
        for Sweep { key, values } in sweeps {
            configs.extend(values.iter().map(|value| base.varied(format!("{key}={value}"), key, value, false)));
        }
        let without =
            |key: &&str| base.varied(format!("no-{}", key.trim_start_matches("optimizer.")), key, "false", true);
        configs.extend(ablated.iter().map(without));
    }
    for (index, config) in configs.iter().enumerate() {
        let virtual_clock = config.set.get("deterministic").is_some_and(|value| value == "true");
        ensure!(
            !virtual_clock,
            "configuration `{}`: `deterministic` stops the clock that times it; counts are always taken that way",
            config.name
        );
        let repeated = configs[..index].iter().any(|earlier| earlier.name == config.name);
        ensure!(!repeated, "configuration `{}` is named twice; give a copy its own name in tierup.toml", config.name);
    }
    Ok(configs)
}
