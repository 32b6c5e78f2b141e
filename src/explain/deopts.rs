//! Each deopt in words, and the time that it lost.

use std::time::Instant;

use rustc_hash::FxHashMap;
use tierup_optimizer::Reason;
use tierup_tiers::inspect::CodeMap;
use tierup_vm::{Code, FrameInfo, Gc};

use super::case::Case;
use super::model::{Deopt, Place};
use super::symptoms::source_order;
use super::words::list;
use super::{Analysis, shapes, witness};

/// The part of a function's time in the lower tiers that optimized code would not have needed.
const SLOWDOWN: f64 = 0.6;

pub(super) const SAME_SHAPE: &str = "Give these objects the same properties in the same order: set every one where the \
    object is made, to undefined or null if it has no value yet, and assign undefined instead of using `delete`.";
pub(super) const IN_BOUNDS: &str =
    "Compare the index with 0 and `length` before using it, instead of relying on getting undefined or NaN back.";
pub(super) const NO_HOLES: &str = "Give every index a value: build the array with `push` or `new Array(n).fill(0)`, \
    never write past its end, and store a placeholder instead of using `delete`.";
pub(super) const INTEGERS: &str = "Keep fractions and very large numbers away from this code: round the value where it \
    is made (`x | 0`, `Math.trunc`, `Math.imul`), or give the rare floating-point case a function of its own.";
pub(super) const ONE_TYPE: &str =
    "Give this code one type: convert the value once where it is made (`Number(x)`), and use 0 for a missing number.";
pub(super) const ONE_CALLEE: &str = "Let each call reach one function: test for the common cases and call them by name, \
    merge the functions into one that takes the difference as data, or give each its own copy of this code.";

/// What is assumed, what arrives, and what to change, for a reason in general.
fn wording(reason: Reason) -> [&'static str; 3] {
    match reason {
        Reason::NotInt32 => ["integers that fit in 32 bits", "another kind of value", INTEGERS],
        Reason::NotNumber => ["numbers", "a value that is no number", ONE_TYPE],
        Reason::NotString => {
            ["strings", "a value that is no string", "Convert the value with `String(x)` where it is made."]
        }
        Reason::NotObject => {
            ["an object", "a value that is no object", "Handle values that are not objects before this point."]
        }
        Reason::WrongType => [
            "the types seen so far",
            "another type",
            "Keep to one type here, or test the type first and handle each apart.",
        ],
        Reason::Overflow => {
            ["an integer result that fits in 32 bits", "a fraction, minus zero or a larger number", INTEGERS]
        }
        Reason::WrongShape => ["the kinds of object seen so far", "another kind of object", SAME_SHAPE],
        Reason::WrongKey => [
            "the same key as before",
            "another key",
            "Use a `Map` for keys that vary, or write a separate access for each name.",
        ],
        Reason::WrongCallee => ["the same function as before", "another function", ONE_CALLEE],
        Reason::OutOfBounds => ["an index within the length", "an index outside it", IN_BOUNDS],
        Reason::Hole => ["an element at every index", "a hole", NO_HOLES],
        Reason::Uninitialized => [
            "a variable or property that has its value",
            "a variable before its declaration, or the first read of a function's `name`, `length` or `prototype`",
            "Declare the variable before the code that uses it runs. A first read of a property needs no change.",
        ],
        Reason::Unreached => [
            "this code never runs, as it never had",
            "its first run",
            "Nothing, if it happens early: the function is optimized again with this code in it.",
        ],
        Reason::Invalidated => [
            "globals, prototypes and captured variables that had never changed stay the same",
            "a change to one of them",
            "Finish setting up globals and prototypes before the hot code runs, and keep state that changes in \
             an object.",
        ],
        Reason::Forced => ["nothing", "the setting `js.fail-guards`", "Run without that setting, which is for tests."],
    }
}

/// The milliseconds that each deopt and each invalidation lost, in the order of the record.
pub(super) struct Losses {
    pub deopts: Vec<f64>,
    pub invalidations: Vec<f64>,
}

/// The events with one key, and their cost.
struct Group {
    first: usize,
    count: u64,
    cost_ms: f64,
    functions: Vec<Gc<Code>>,
}

fn group(
    events: impl Iterator<Item = ((FrameInfo, &'static str), Gc<Code>)>,
    losses: &[f64],
) -> Vec<(FrameInfo, Group)> {
    let mut groups = FxHashMap::default();
    for (index, (key, function)) in events.enumerate() {
        let group = groups.entry(key).or_insert(Group { first: index, count: 0, cost_ms: 0.0, functions: Vec::new() });
        (group.count, group.cost_ms) = (group.count + 1, group.cost_ms + losses[index]);
        if !group.functions.contains(&function) {
            group.functions.push(function);
        }
    }
    let mut groups: Vec<_> = groups.into_iter().map(|((site, _), group)| (site, group)).collect();
    groups.sort_by_key(|(site, group)| (source_order(*site), group.first));
    groups.sort_by(|a, b| b.1.cost_ms.total_cmp(&a.1.cost_ms));
    groups
}

impl Analysis<'_> {
    /// Each setback is charged with the function's slow time from then until its next one.
    pub(super) fn losses(&self) -> Losses {
        let deopts = self.record.deopts.iter().map(|deopt| (deopt.function, deopt.at));
        let setbacks: Vec<_> =
            deopts.chain(self.record.invalidations.iter().map(|event| (event.function, event.at))).collect();
        let mut by_function = FxHashMap::<usize, Vec<(Instant, usize)>>::default();
        for (index, (function, at)) in setbacks.iter().enumerate() {
            by_function.entry(function.cell().address()).or_default().push((*at, index));
        }
        let mut deopts = vec![0.0; setbacks.len()];
        for (function, mut events) in by_function {
            events.sort();
            for &moment in self.times.slow_moments.get(&function).into_iter().flatten() {
                if let Some(latest) =
                    events.partition_point(|event| event.0 <= self.profile.started + moment).checked_sub(1)
                {
                    deopts[events[latest].1] += self.times.milliseconds(SLOWDOWN);
                }
            }
        }
        let invalidations = deopts.split_off(self.record.deopts.len());
        Losses { deopts, invalidations }
    }

    fn in_general(&self, place: Place, reason: Reason, group: &Group) -> Deopt {
        let [assumed, arrived, advice] = wording(reason).map(str::to_owned);
        let optimized = group.functions.iter().map(|&code| self.places.name(code)).collect();
        let (reason, count, cost_ms) = (reason.name(), group.count, group.cost_ms);
        Deopt { place, reason, count, optimized, assumed, arrived, properties: None, advice, cost_ms }
    }

    pub(super) fn deopts(&self, losses: &Losses) -> Vec<Deopt> {
        let events = self.record.deopts.iter().map(|deopt| ((deopt.site, deopt.reason), deopt.function));
        let groups = group(events, &losses.deopts);
        groups.iter().map(|(_, group)| self.describe_group(&self.record.deopts[group.first], group)).collect()
    }

    pub(super) fn describe_deopt(&self, deopt: &witness::Deopt) -> Deopt {
        self.describe_group(deopt, &Group { first: 0, count: 1, cost_ms: 0.0, functions: vec![deopt.function] })
    }

    fn describe_group(&self, deopt: &witness::Deopt, group: &Group) -> Deopt {
        let reason = *Reason::ALL.iter().find(|reason| reason.name() == deopt.reason).expect("the name is a reason's");
        let mut text = self.in_general(self.places.of_site(deopt.site), reason, group);
        if reason == Reason::Invalidated {
            let mut earlier = self.record.invalidations.iter().filter(|event| event.at <= deopt.at);
            earlier
                .rfind(|event| event.function == deopt.function)
                .inspect(|event| text.arrived = event.cause.to_owned());
        }
        if deopt.is_false_alarm(self.record) {
            text.arrived += ", at a check that the optimizer had moved to before the loop";
            text.advice =
                "Nothing: the line itself met nothing new, and the optimizer will be more careful.".to_owned();
            return text;
        }
        let Some(arrived) = deopt.arrived.filter(|_| reason != Reason::Uninitialized) else { return text };
        let tallies = self.record.watches[&deopt.site].tallies.borrow();
        let is_other = |known: &&witness::Sighting| known.case != arrived.case || reason == Reason::WrongKey;
        let known: Vec<_> = tallies[..deopt.known_cases].iter().map(|tally| &tally.first).filter(is_other).collect();
        let kinds = list(known.iter().map(|known| self.kind_of(known)), "or");
        match (reason, arrived.case) {
            (Reason::OutOfBounds | Reason::Hole, case) if !case.is_slow() => return text,
            (Reason::Overflow, Case::Overflow) | (Reason::OutOfBounds | Reason::Hole, _) => {}
            // The guard was about something that the operands do not show, such as a result.
            (Reason::Overflow, _) => return text,
            _ if known.is_empty() && !arrived.case.is_slow() => return text,
            (Reason::WrongKey, _) if kinds == self.kind_of(&arrived) => {
                (text.arrived, text.assumed) = (format!("{kinds}, but as a string that was built at run time"), kinds);
                return text;
            }
            (Reason::WrongShape | Reason::WrongKey, _) => text.assumed = kinds,
            (Reason::WrongCallee, _) => text.assumed = format!("a call of {kinds}"),
            (Reason::NotInt32, Case::Operands(left, right))
                if !left.is_number() || right.is_some_and(|ty| !ty.is_number()) =>
            {
                text.advice = ONE_TYPE.to_owned();
            }
            _ => {}
        }
        text.arrived = self.instance_of(deopt.site, &arrived);
        if let (Case::Shape(_) | Case::Dictionary(_), Some(odd)) = (arrived.case, arrived.shape) {
            let usual = known.iter().filter_map(|known| known.shape);
            if let Some(usual) =
                usual.max_by_key(|&usual| (shapes::are_alike(usual, odd), shapes::common_length(usual, odd)))
            {
                text.arrived += &format!(", which {}", shapes::describe_difference(usual, odd));
                text.properties = Some(shapes::difference(usual, odd));
                if usual.prototype != odd.prototype {
                    text.advice = super::findings::FEW_CLASSES.to_owned();
                }
            }
        }
        text
    }

    /// The instruction that ended each assumption, or else the start of the function that had made it.
    pub(super) fn invalidating_sites(&self) -> Vec<FrameInfo> {
        let map = CodeMap::new(self.vm);
        let site = |event: &witness::Invalidation| {
            let by = event.by.and_then(|frame| map.frames_of(&frame).first().copied());
            by.unwrap_or(FrameInfo { code: event.function, offset: Default::default() })
        };
        self.record.invalidations.iter().map(site).collect()
    }

    pub(super) fn invalidations(&self, losses: &Losses) -> Vec<Deopt> {
        let events = self.record.invalidations.iter().zip(self.invalidating_sites());
        let groups = group(events.map(|(event, site)| ((site, event.cause), event.function)), &losses.invalidations);
        let describe = |(site, group): &(FrameInfo, Group)| Deopt {
            arrived: self.record.invalidations[group.first].cause.to_owned(),
            ..self.in_general(self.places.of_site(*site), Reason::Invalidated, group)
        };
        groups.iter().map(describe).collect()
    }
}
