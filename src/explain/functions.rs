//! The hot functions: the tier that each reached, or why it did not.

use rustc_hash::FxHashMap;
use tierup_backend::{Backend, Event, FunctionLabel, Language, Settings, Tier};
use tierup_tiers::inspect::standing;
use tierup_vm::Code;

use super::model::{HotFunction, Place, Shares};
use super::places::Places;
use super::times::{FunctionTime, Times};
use super::words::{count, percent, times};
use crate::profile::{FunctionKind, Profile};

/// What the events say about one function.
#[derive(Default)]
struct History {
    best: Option<Tier>,
    failure: Option<String>,
}

fn histories(backend: &Backend) -> FxHashMap<FunctionLabel, History> {
    let mut all = FxHashMap::<_, History>::default();
    for timed in backend.events().timeline() {
        match timed.event {
            Event::FirstRan { function, tier } => {
                let history = all.entry(function).or_default();
                history.best = history.best.max(Some(tier));
            }
            Event::CompileFailed { function, tier, cause, .. } => {
                all.entry(function).or_default().failure = Some(format!("the {tier} compiler gave up on it: {cause}"));
            }
            _ => {}
        }
    }
    all
}

/// Why a function can never be optimized, if its size is the reason.
pub(super) fn too_large(code: &Code, settings: &Settings) -> Option<String> {
    let (size, limit) = (code.linked().bytecode.instructions.len(), settings.js_max_optimized_size);
    let text = || {
        format!("it has {} instructions, and the optimizer takes at most {}", count(size as u64), count(limit as u64))
    };
    (size > limit && settings.max_tier == Tier::Optimizing).then(text)
}

fn why_not_js(code: &Code, settings: &Settings) -> String {
    let standing = standing(code);
    match too_large(code, settings) {
        Some(reason) => reason,
        None if standing.is_waiting => "it was waiting for the compiler when the program ended".to_owned(),
        None if standing.best == Some(Tier::Optimizing) => {
            "its optimized code was ready only after its last call".to_owned()
        }
        None if standing.heat == 0 => "it was called too few times to be worth compiling".to_owned(),
        None => format!(
            "its {} calls and loop turns were too few; the optimizer waits for at least {}, and more in a large \
             function or program",
            count(standing.heat),
            count(settings.js_optimize_threshold.into())
        ),
    }
}

fn why(kind: FunctionKind, tier: Tier, time: &FunctionTime, history: &History, settings: &Settings) -> Option<String> {
    let own: u64 = time.own.iter().sum();
    let below = (own - time.own[Tier::Optimizing as usize]) as f64 / own as f64;
    Some(match (tier, kind) {
        (Tier::Optimizing, _) if below < 0.5 => return None,
        (Tier::Optimizing, FunctionKind::Js(code)) if standing(&code).setbacks > 0 => {
            let setbacks = times(standing(&code).setbacks.into());
            format!("{} of its time was in slower code, since it lost its optimized code {setbacks}", percent(below))
        }
        (Tier::Optimizing, _) => format!("{} of its time came before its optimized code was ready", percent(below)),
        _ if tier == settings.max_tier => format!("the highest tier allowed is {tier}"),
        _ if history.failure.is_some() => history.failure.clone()?,
        (_, FunctionKind::Js(code)) => why_not_js(&code, settings),
        _ => "it did too little work for its size, or ended before the compiler was done with it".to_owned(),
    })
}

pub(super) fn hot(backend: &Backend, profile: &Profile, times: &Times, places: &Places) -> Vec<HotFunction> {
    let (histories, unknown) = (histories(backend), History::default());
    let mut ranked: Vec<_> =
        times.functions.iter().map(|(&id, time)| (time.own.iter().sum::<u64>(), id, time)).collect();
    ranked.retain(|entry| entry.0 > 0);
    ranked.sort_by_key(|&(own, id, _)| (std::cmp::Reverse(own), id));
    let describe = |(own, id, time): (u64, _, &FunctionTime)| {
        let (function, [interpreter, baseline, optimizing]) =
            (profile.function(id), time.own.map(|part| part as f64 / own as f64));
        let (label, history) = (&function.label, histories.get(&function.label).unwrap_or(&unknown));
        let sampled = Tier::ALL.into_iter().rfind(|&tier| time.own[tier as usize] > 0);
        let named = |file: &str| Place { function: label.name.to_string(), file: file.to_owned(), ..Place::default() };
        let (place, tier) = match function.kind {
            FunctionKind::Js(code) => (places.of_function(code), history.best.max(sampled)),
            FunctionKind::Wasm => (named(&label.file), history.best.max(sampled)),
            FunctionKind::Regexp | FunctionKind::BuiltIn => (named(""), None),
        };
        HotFunction {
            place,
            language: if function.kind == FunctionKind::BuiltIn { Language::Js } else { label.language },
            share: times.share(own),
            total_share: times.share(time.total),
            by_tier: Shares { interpreter, baseline, optimizing, ..Shares::default() },
            tier,
            why: tier.and_then(|tier| why(function.kind, tier, time, history, backend.settings())),
        }
    };
    ranked.into_iter().map(describe).collect()
}
