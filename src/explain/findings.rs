//! Gathers symptoms that share a cause into findings, ranks them, and puts them into words.

use rustc_hash::FxHashMap;
use tierup_bytecode::{BytecodeOffset, Instruction as I};
use tierup_vm::{FrameInfo, Shape, Value};

use super::calls::KeptCalls;
use super::case::{Case, Found, Role};
use super::deopts::{self, Losses};
use super::model::{Cause, Finding, FindingKind};
use super::places::is_users;
use super::symptoms::{MAX_INLINED_CALLEES, Symptom, lost, method_lookup};
use super::witness::{Sighting, address_of, outgrows_objects};
use super::words::{about, list, percent, quoted};
use super::{Analysis, functions, shapes};
use crate::profile::FunctionKind;

pub(super) const FEW_CLASSES: &str = "Let this code see fewer kinds of object: give them one class with a field that \
    says which each is, move the code into a method of each class, or read the property once and pass its value on.";

const NO_DELETE: &str = "Assign undefined instead of using `delete`, and use a `Map` for keys that come and go.";

const MAX_FINDINGS: usize = 50;
const MAX_CAUSES: usize = 3;
const MAX_OTHER_LINES: usize = 20;
/// A smaller part of the time is no finding, unless it made code deoptimize.
const MIN_SHARE: f64 = 0.0002;
/// The part of its time that a function would save if it were optimized.
const OPTIMIZER_GAIN: f64 = 0.5;

#[derive(Default)]
struct Group {
    /// Costliest first.
    symptoms: Vec<Symptom>,
    cost_ms: f64,
    deopts: u64,
}

/// Whether a deopt is one sign of a kind of trouble at the same instruction.
fn explains(kind: FindingKind, reason: &str) -> bool {
    match kind {
        FindingKind::ChangingShape | FindingKind::ManyClasses => matches!(reason, "wrong-shape" | "not-object"),
        FindingKind::MegamorphicCall => matches!(reason, "wrong-callee" | "wrong-shape"),
        FindingKind::Holes | FindingKind::OutOfBounds => {
            matches!(reason, "hole" | "out-of-bounds" | "not-int32" | "not-number")
        }
        _ => !matches!(reason, "unreached" | "invalidated"),
    }
}

impl Analysis<'_> {
    pub(super) fn findings(&self, losses: &Losses, kept: &KeptCalls) -> Vec<Finding> {
        let mut symptoms = self.symptoms(kept);
        let mut at_site = FxHashMap::<FrameInfo, Vec<usize>>::default();
        symptoms.iter().enumerate().for_each(|(index, symptom)| at_site.entry(symptom.site).or_default().push(index));

        // Looking a method up on many classes and calling what is found are one trouble.
        for call in 0..symptoms.len() {
            let lookup =
                method_lookup(symptoms[call].site).filter(|_| symptoms[call].kind == FindingKind::MegamorphicCall);
            for index in lookup.and_then(|lookup| at_site.get_mut(&lookup)).into_iter().flatten() {
                if symptoms[*index].kind == FindingKind::ManyClasses {
                    symptoms[call].cost_ms += std::mem::take(&mut symptoms[*index].cost_ms);
                    *index = call;
                }
            }
        }

        // So are a read that finds nothing and the arithmetic on its `undefined`.
        for user in 0..symptoms.len() {
            let source = symptoms[user]
                .source
                .filter(|_| matches!(symptoms[user].kind, FindingKind::MixedTypes | FindingKind::MixedNumbers));
            let mut reads = source.and_then(|source| at_site.get(&source)).into_iter().flatten().copied();
            if let Some(read) =
                reads.find(|&read| matches!(symptoms[read].kind, FindingKind::Holes | FindingKind::OutOfBounds))
            {
                (symptoms[user].kind, symptoms[user].family) = (symptoms[read].kind, symptoms[read].family);
                symptoms[read].cost_ms += std::mem::take(&mut symptoms[user].cost_ms);
                at_site.insert(symptoms[user].site, vec![read]);
                symptoms[user].source = None;
            }
        }

        let (mut deopts, mut unexplained) = (vec![0; symptoms.len()], FxHashMap::default());
        for (index, deopt) in self.record.deopts.iter().enumerate().filter(|(_, deopt)| is_users(deopt.site.code)) {
            let mut candidates = at_site.get(&deopt.site).into_iter().flatten();
            if let Some(&symptom) = candidates.find(|&&symptom| explains(symptoms[symptom].kind, deopt.reason)) {
                symptoms[symptom].cost_ms += losses.deopts[index];
                deopts[symptom] += 1;
            } else if !matches!(deopt.reason, "unreached" | "invalidated") && !deopt.is_false_alarm(self.record) {
                let (_, count, cost_ms) = unexplained.entry(deopt.site).or_insert((index, 0, 0.0));
                (*count, *cost_ms) = (*count + 1, *cost_ms + losses.deopts[index]);
            }
        }

        let (mut groups, mut by_family) = (Vec::<Group>::new(), FxHashMap::default());
        for (symptom, deopts) in symptoms.into_iter().zip(deopts) {
            let index = *by_family.entry((symptom.kind, symptom.family)).or_insert(groups.len());
            groups.resize_with(groups.len().max(index + 1), Group::default);
            let group = &mut groups[index];
            (group.cost_ms, group.deopts) = (group.cost_ms + symptom.cost_ms, group.deopts + deopts);
            group.symptoms.push(symptom);
        }
        groups.retain(|group| group.deopts > 0 || group.cost_ms > 0.0);
        groups.sort_by(|a, b| b.cost_ms.total_cmp(&a.cost_ms));
        groups.truncate(MAX_FINDINGS);
        groups.iter_mut().for_each(|group| group.symptoms.sort_by(|a, b| b.cost_ms.total_cmp(&a.cost_ms)));

        let mut findings: Vec<_> = groups.iter().map(|group| self.finding(group)).collect();
        findings.retain(|finding| finding.deopts > 0 || finding.share >= MIN_SHARE);
        let mut unexplained: Vec<_> = unexplained.into_values().collect();
        unexplained.sort_by_key(|entry| entry.0);
        let others = unexplained.into_iter().map(|(index, count, cost_ms)| super::Deopt {
            count,
            cost_ms,
            ..self.describe_deopt(&self.record.deopts[index])
        });
        let repeated =
            self.invalidations(losses).into_iter().filter(|event| event.count > event.optimized.len() as u64);
        findings.extend(others.chain(repeated).map(|deopt| self.deopt_finding(deopt)));
        findings.extend(self.unoptimized());
        findings.sort_by(|a, b| b.cost_ms.total_cmp(&a.cost_ms));
        findings.truncate(MAX_FINDINGS);
        findings
    }

    fn plain(
        &self,
        kind: FindingKind,
        place: super::Place,
        cost_ms: f64,
        [title, detail, advice]: [String; 3],
    ) -> Finding {
        let (share, (causes, also)) = (self.times.share_of_milliseconds(cost_ms), Default::default());
        Finding { kind, title, place, cost_ms, share, detail, advice, deopts: 0, causes, also }
    }

    fn deopt_finding(&self, deopt: super::Deopt) -> Finding {
        let detail = format!("It assumed {}, and met {}.", deopt.assumed, deopt.arrived);
        let text = ["Optimized code had to be thrown away".to_owned(), detail, deopt.advice];
        Finding { deopts: deopt.count, ..self.plain(FindingKind::Deopt, deopt.place, deopt.cost_ms, text) }
    }

    fn unoptimized(&self) -> impl Iterator<Item = Finding> {
        self.times.functions.iter().filter_map(|(&id, time)| {
            let FunctionKind::Js(code) = self.profile.function(id).kind else { return None };
            let own = Some(time.own.iter().sum::<u64>()).filter(|&own| self.times.share(own) >= 0.02)?;
            let detail = format!(
                "It runs in a slower tier, because {}.",
                functions::too_large(&code, self.vm.backend.settings())?
            );
            let text =
                ["A hot function is too large to optimize", &detail, "Move its hot loops into functions of their own."];
            let cost_ms = self.times.milliseconds(own as f64 * OPTIMIZER_GAIN);
            Some(self.plain(FindingKind::NotOptimized, self.places.of_function(code), cost_ms, text.map(str::to_owned)))
        })
    }

    /// The first sighting of each case of a symptom, and its runs.
    fn sightings(&self, symptom: &Symptom) -> Vec<(Sighting, u64)> {
        let tallies = self.record.watches[&symptom.site].tallies.borrow();
        symptom.tallies.iter().map(|&index| (tallies[index].first, tallies[index].count)).collect()
    }

    fn wording(&self, symptom: &Symptom) -> [String; 3] {
        let (site, sightings) = (symptom.site, self.sightings(symptom));
        let (first, runs) = (&sightings[0].0, about(symptom.runs));
        let odd_share = percent(symptom.odd_runs as f64 / symptom.runs.max(1) as f64);
        let (kinds, example) =
            (list(sightings.iter().map(|(each, _)| self.kind_of(each)), "and"), self.instance_of(site, first));
        let cache = site.code.linked().op(site.offset).property_cache();
        let access = cache
            .as_ref()
            .map_or("This access".to_owned(), |cache| format!("The access to {}", quoted(&cache.key.to_string())));
        let lookup = match cache.is_some_and(|cache| cache.is_megamorphic) {
            true => "That is too many to remember (the site is megamorphic), so each run searches for the property.",
            false => "Each run has to test which of them it has.",
        };
        let verb = if Role::of(&site.instruction()) == Role::Write { "writes" } else { "reads" };
        let (title, detail, advice) =
            match (symptom.kind, first.shape.zip(sightings.get(1).and_then(|odd| odd.0.shape))) {
                (FindingKind::ChangingShape, Some((usual, odd))) => (
                    "Objects of one kind have different shapes",
                    format!(
                        "{access} met {} shapes (lists of properties) in {runs} runs. The commonest is {}; \
                     {odd_share} of the runs met \
                     another, such as one that {}. {lookup}",
                        sightings.len(),
                        self.kind_of(first),
                        shapes::describe_difference(usual, odd)
                    ),
                    deopts::SAME_SHAPE,
                ),
                (FindingKind::ChangingShape, None) if first.case == Case::Deletion => (
                    "`delete` changes the shape of objects",
                    format!(
                        "It ran {runs} times. Each time the object gets another shape (list of properties), or turns \
                     into a slower hash table."
                    ),
                    NO_DELETE,
                ),
                (FindingKind::ChangingShape, None) => (
                    "Objects have turned into hash tables",
                    format!(
                        "{access} met {kinds} in {runs} runs. An object becomes a table when it loses a property or \
                     gets very many. {lookup}"
                    ),
                    NO_DELETE,
                ),
                (FindingKind::ManyClasses, _) => (
                    "One property access meets many kinds of object",
                    format!("{access} met {} kinds of value in {runs} runs: {kinds}. {lookup}", sightings.len()),
                    FEW_CLASSES,
                ),
                (FindingKind::MegamorphicCall, _) => (
                    if sightings.len() > MAX_INLINED_CALLEES {
                        "A megamorphic call reaches many functions"
                    } else {
                        "One call reaches several functions"
                    },
                    format!(
                        "It reached {} functions in {runs} runs: {kinds}. Such a call cannot be inlined, and the \
                     processor has to guess where it goes.",
                        sightings.len()
                    ),
                    deopts::ONE_CALLEE,
                ),
                (FindingKind::Holes, _) if matches!(first.case, Case::Index(_, Found::Gap)) => (
                    "Writes leave holes in an array",
                    format!(
                        "{odd_share} of {runs} writes skipped past the array's end, such as to {example}. The \
                     indices between stay empty."
                    ),
                    deopts::NO_HOLES,
                ),
                (FindingKind::Holes, _) => (
                    "An array has holes",
                    format!("{odd_share} of {runs} {verb} met a missing element, such as {example}."),
                    deopts::NO_HOLES,
                ),
                (FindingKind::OutOfBounds, _) => (
                    "An index is out of bounds",
                    format!("{odd_share} of {runs} {verb} were out of bounds, such as {example}."),
                    deopts::IN_BOUNDS,
                ),
                (FindingKind::MixedNumbers, _) => (
                    "Integers and floating-point numbers are mixed",
                    format!(
                        "{odd_share} of {runs} runs met a number that is no small integer, such as {example}. So the \
                     integers, too, go through slower floating-point code."
                    ),
                    deopts::INTEGERS,
                ),
                _ => (
                    "Arithmetic meets values that are not numbers",
                    format!("{odd_share} of {runs} runs had to convert a value, such as {example}."),
                    deopts::ONE_TYPE,
                ),
            };
        [title.to_owned(), detail, advice.to_owned()]
    }

    /// The object literal that makes a shape, or the start of one.
    fn literal_of(&self, shape: Shape, length: usize) -> Option<FrameInfo> {
        let is_start = |literal: Shape| {
            (length..=shapes::common_length(literal, shape)).contains(&literal.slot_count())
                && literal.prototype == shape.prototype
        };
        self.vm.linked_code().into_iter().filter(|&code| is_users(code)).find_map(|code| {
            let mut literals =
                (0..).zip(code.linked().ops()).filter(|(_, op)| matches!(op.instruction, I::NewObject { .. }));
            let (offset, _) = literals
                .find(|(_, op)| op.constant().and_then(|value| Shape::from_value(*value)).is_some_and(is_start))?;
            Some(FrameInfo { code, offset: BytecodeOffset(offset) })
        })
    }

    /// What takes `shape` another way after the first `common` properties.
    fn parting(&self, shape: Shape, common: usize) -> Option<(FrameInfo, String)> {
        let key = *shapes::keys(shape).get(common)?;
        let added = self.record.additions.get(&(address_of(shape.prototype), key.raw().bits(), common));
        let literal =
            || Some((self.literal_of(shape, common + 1)?, format!("makes {}", shapes::describe(self.vm, shape))));
        added
            .map(|&site| (site, format!("adds {} to only some of them, or in another order", quoted(&key.to_string()))))
            .or_else(literal)
    }

    /// The places that make the shapes of a group differ, each with the runs that it affects.
    fn shape_causes(&self, group: &Group) -> Vec<((FrameInfo, String), f64)> {
        let mut pairs = Vec::<((Shape, Shape), f64)>::new();
        for symptom in group.symptoms.iter().take(MAX_OTHER_LINES) {
            let sightings = self.sightings(symptom);
            let shapes = sightings.iter().filter_map(|(sighting, runs)| Some((sighting.shape?, *runs)));
            let (usual, rest) = (sightings[0].0.shape, shapes.skip(usize::from(sightings.len() > 1)));
            for (pair, runs) in rest.filter_map(|(odd, runs)| Some(((usual?, odd), runs))) {
                let weight = symptom.cost_ms * runs as f64 / symptom.odd_runs.max(1) as f64;
                match pairs.iter_mut().find(|known| known.0 == pair) {
                    Some(known) => known.1 += weight,
                    None => pairs.push((pair, weight)),
                }
            }
        }
        pairs.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut causes = Vec::new();
        for ((usual, odd), weight) in pairs.into_iter().take(MAX_OTHER_LINES) {
            let deleted = |&&(_, key): &&(FrameInfo, Value)| {
                let has = |shape: Shape| {
                    shapes::keys(shape)
                        .iter()
                        .any(|name| key.as_string().is_some_and(|key| key.to_string() == name.to_string()))
                };
                usual.is_dictionary || odd.is_dictionary || has(usual) != has(odd)
            };
            let deletions = self.record.deletions.get(&address_of(odd.prototype)).into_iter().flatten().filter(deleted);
            causes.extend(deletions.map(|&(site, key)| ((site, format!("deletes {key}")), weight)));
            if !usual.is_dictionary && !odd.is_dictionary {
                let common = shapes::common_length(usual, odd);
                // Of two ways on, the one that leads to a property that the other never gets is the likelier fault.
                let mut ways = [(odd, usual), (usual, odd)];
                ways.sort_by_key(|&(shape, other)| {
                    shapes::keys(shape).get(common).is_none_or(|&key| other.find(key).is_some())
                });
                let partings = ways.into_iter().filter_map(|(shape, _)| self.parting(shape, common));
                causes.extend(partings.zip([weight, weight / 100.0]));
            }
        }
        causes
    }

    fn causes(&self, group: &Group) -> Vec<(FrameInfo, String)> {
        let kind = group.symptoms[0].kind;
        let what = if kind == FindingKind::Holes { "leaves the holes" } else { "makes such a value" };
        let sources =
            group.symptoms.iter().filter_map(|symptom| Some(((symptom.source?, what.to_owned()), symptom.cost_ms)));
        let mut merged = Vec::<((FrameInfo, String), f64)>::new();
        for (cause, weight) in
            if kind == FindingKind::ChangingShape { self.shape_causes(group) } else { sources.collect() }
        {
            match merged.iter_mut().find(|known| known.0.0 == cause.0) {
                Some(known) => known.1 += weight,
                None => merged.push((cause, weight)),
            }
        }
        merged.retain(|((site, _), _)| is_users(site.code) && *site != group.symptoms[0].site);
        merged.sort_by(|a, b| b.1.total_cmp(&a.1));
        let least = merged.first().map_or(0.0, |likeliest| likeliest.1 / 20.0);
        merged.into_iter().filter(|cause| cause.1 >= least).take(MAX_CAUSES).map(|cause| cause.0).collect()
    }

    fn finding(&self, group: &Group) -> Finding {
        let (worst, causes) = (&group.symptoms[0], self.causes(group));
        let growing = causes
            .iter()
            .filter(|cause| outgrows_objects(cause.0))
            .filter_map(|cause| self.record.watches.get(&cause.0));
        let growths: u64 = growing.map(|watch| watch.runs.get()).sum();
        let cost_ms = group.cost_ms + growths as f64 * lost::RESHAPING / 1e6;
        let mut finding = self.plain(worst.kind, self.places.of_site(worst.site), cost_ms, self.wording(worst));
        for place in
            group.symptoms[1..].iter().take(4 * MAX_OTHER_LINES).map(|symptom| self.places.of_site(symptom.site))
        {
            let is_same_line = |known: &super::Place| {
                (&known.file, known.line, &known.source) == (&place.file, place.line, &place.source)
            };
            if !is_same_line(&finding.place)
                && !finding.also.iter().any(is_same_line)
                && finding.also.len() < MAX_OTHER_LINES
            {
                finding.also.push(place);
            }
        }
        let causes = causes.into_iter().map(|(site, what)| Cause { what, place: self.places.of_site(site) }).collect();
        Finding { deopts: group.deopts, causes, ..finding }
    }
}
