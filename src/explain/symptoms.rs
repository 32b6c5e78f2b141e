//! What is wrong at one instruction, from the cases that it met, and what that is estimated to cost.

use tierup_bytecode::{BinaryOp, BytecodeOffset, Instruction as I};
use tierup_vm::{FrameInfo, Kind, Shape, observed_registers};

use super::calls::KeptCalls;
use super::case::{Case, Found, Role, Type};
use super::model::FindingKind;
use super::origins::Tracer;
use super::witness::{Tally, address_of};
use super::{Analysis, shapes};

/// The optimizer inlines a method that is found on up to so many prototypes.
pub(super) const MAX_INLINED_CALLEES: usize = 4;
/// The most shapes that a site keeps in its own cache.
const MAX_CACHED_SHAPES: usize = 8;

/// Roughly the nanoseconds that one run loses, against the same instruction with one plain case.
pub(super) mod lost {
    pub const OTHER_SHAPE: f64 = 2.0;
    pub const MEGAMORPHIC: f64 = 4.0;
    /// Deleting a property, or adding one that the object has no room for.
    pub const RESHAPING: f64 = 15.0;
    pub const CALL: f64 = 4.0;
    pub const MISSING_ELEMENT: f64 = 4.0;
    /// An access by index that is left to the general routine.
    pub const GENERAL_ACCESS: f64 = 20.0;
    pub const FLOAT_FOR_INTEGER: f64 = 1.0;
    pub const OTHER_NUMBER: f64 = 3.0;
    pub const CONVERSION: f64 = 30.0;
    /// The part of the cost of unlike objects that a rewrite can be expected to save, as some choice has to remain.
    pub const AVOIDABLE: f64 = 0.25;
}

/// What symptoms with one cause have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Family {
    /// A prototype, and for plain objects a property that they all have.
    Objects(u64, u64),
    /// The name of a method.
    Name(u64),
    Function(usize),
    /// A function, and the length of an array that it uses.
    Array(usize, usize),
    Site(FrameInfo),
}

pub(super) struct Symptom {
    pub site: FrameInfo,
    pub kind: FindingKind,
    pub family: Family,
    pub cost_ms: f64,
    /// The runs that went wrong, and all runs.
    pub odd_runs: u64,
    pub runs: u64,
    /// The site's tallies that are involved, commonest first.
    pub tallies: Vec<usize>,
    /// For operands: which of them is odd.
    pub operand: usize,
    pub source: Option<FrameInfo>,
}

/// An order that is the same on every run.
pub(super) fn source_order(site: FrameInfo) -> (String, u32, u32) {
    (site.code.info.source.name.clone(), site.position(), site.offset.0)
}

fn total(tallies: &[Tally], indices: &[usize]) -> u64 {
    indices.iter().map(|&index| tallies[index].count).sum()
}

/// The tallies that pass a test, commonest first.
fn ranked(tallies: &[Tally], test: impl Fn(Case) -> bool) -> Vec<usize> {
    let mut indices: Vec<_> = (0..tallies.len()).filter(|&index| test(tallies[index].first.case)).collect();
    indices.sort_by_key(|&index| std::cmp::Reverse(tallies[index].count));
    indices
}

/// One tally for each function that a call reached.
pub(super) fn callees(tallies: &[Tally]) -> Vec<usize> {
    let mut names = Vec::new();
    let mut all = ranked(tallies, |case| matches!(case, Case::Function(_) | Case::BuiltIn(..) | Case::Wrapper(_)));
    all.retain(|&index| match tallies[index].first.case {
        Case::BuiltIn(name, _) if names.contains(&name) => false,
        Case::BuiltIn(name, _) => (names.push(name), true).1,
        _ => true,
    });
    all
}

/// The lookup of the method that a call calls.
pub(super) fn method_lookup(call: FrameInfo) -> Option<FrameInfo> {
    let (callee, instructions) = (call.instruction().as_call()?.callee, &call.code.linked().bytecode.instructions);
    let writes_callee = |instruction: &I| {
        let mut writes = false;
        instruction
            .for_each_register(|register, role| writes |= register == callee && role == tierup_bytecode::Role::Write);
        writes
    };
    let index = instructions[..call.offset.index()].iter().rposition(writes_callee)?;
    matches!(instructions[index], I::GetMethod { .. })
        .then_some(FrameInfo { offset: BytecodeOffset(index as u32), ..call })
}

/// One instruction and what it met.
struct Site<'a> {
    at: FrameInfo,
    tallies: &'a [Tally],
    runs: u64,
}

impl Site<'_> {
    fn symptom(
        &self,
        kind: FindingKind,
        family: Family,
        tallies: Vec<usize>,
        odd_runs: u64,
        nanoseconds: f64,
    ) -> Symptom {
        let (site, runs) = (self.at, self.runs);
        Symptom { site, kind, family, cost_ms: nanoseconds / 1e6, odd_runs, runs, tallies, operand: 0, source: None }
    }

    fn function(&self) -> Family {
        Family::Function(self.at.code.cell().address())
    }

    fn shape(&self, index: usize) -> Option<Shape> {
        self.tallies[index].first.shape
    }

    /// Objects of one kind with several shapes are one trouble, and objects of many kinds another.
    fn of_property(&self) -> Vec<Symptom> {
        let op = self.at.code.linked().op(self.at.offset);
        let Some(cache) = op.property_cache().map(|cache| &*cache).or(op.element_cache().map(|cache| &cache.named))
        else {
            return Vec::new();
        };
        let mut classes = Vec::<Vec<usize>>::new();
        for index in ranked(self.tallies, |case| case != Case::Other) {
            let is_alike = |class: &&mut Vec<usize>| {
                self.shape(class[0]).zip(self.shape(index)).is_some_and(|(a, b)| shapes::are_alike(a, b))
            };
            match classes.iter_mut().find(is_alike) {
                Some(class) => class.push(index),
                None => classes.push(vec![index]),
            }
        }
        let is_shapes_fault = cache.is_megamorphic && classes.len() <= MAX_CACHED_SHAPES;
        let is_table = |index: usize| matches!(self.tallies[index].first.case, Case::Dictionary(_));
        let unlisted = total(self.tallies, &ranked(self.tallies, |case| case == Case::Other));
        let varied = classes.iter().filter(|class| class.len() > 1 || is_shapes_fault && is_table(class[0]));
        let mut symptoms = Vec::new();
        if let Some(class) = varied.max_by_key(|class| total(self.tallies, class) - self.tallies[class[0]].count)
            && let Some(usual) = self.shape(class[0])
        {
            let odd = if class.len() == 1 { total(self.tallies, class) } else { total(self.tallies, &class[1..]) };
            let odd = odd + if is_shapes_fault { unlisted } else { 0 };
            let lost =
                if is_shapes_fault { self.runs as f64 * lost::MEGAMORPHIC } else { odd as f64 * lost::OTHER_SHAPE };
            let has_all =
                |key: &_| class.iter().filter_map(|&index| self.shape(index)).all(|shape| shape.find(*key).is_some());
            let shared = shapes::keys(usual).into_iter().filter(has_all).min_by_key(ToString::to_string);
            let shared = shared.filter(|_| shapes::is_plain(usual)).map_or(0, |key| key.raw().bits());
            let family = Family::Objects(address_of(usual.prototype), shared);
            symptoms.push(self.symptom(FindingKind::ChangingShape, family, class.clone(), odd, lost));
        }
        if classes.len() > 1 && (symptoms.is_empty() || !is_shapes_fault) {
            let odd = self.runs - total(self.tallies, &classes[0]);
            let lost = if cache.is_megamorphic {
                self.runs as f64 * lost::MEGAMORPHIC
            } else {
                odd as f64 * lost::OTHER_SHAPE
            };
            let family =
                Family::Objects(classes.iter().find_map(|class| self.shape(class[0])).map_or(0, shapes::base_class), 0);
            let examples = classes.iter().map(|class| class[0]).collect();
            symptoms.push(self.symptom(FindingKind::ManyClasses, family, examples, odd, lost * lost::AVOIDABLE));
        }
        symptoms
    }

    fn of_index(&self) -> Vec<Symptom> {
        let lost = |case| match case {
            Case::Index(kind, Found::Hole | Found::PastEnd) if kind != Kind::String => lost::MISSING_ELEMENT,
            _ if self.at.instruction().as_call().is_some() => lost::MISSING_ELEMENT,
            _ => lost::GENERAL_ACCESS,
        };
        let kinds: [(_, &[_]); 3] = [
            (FindingKind::Holes, &[Found::Hole, Found::Gap, Found::Sparse]),
            (FindingKind::OutOfBounds, &[Found::PastEnd, Found::Negative]),
            (FindingKind::MixedNumbers, &[Found::NoIndex]),
        ];
        let symptom = |(kind, outcomes): (_, &[Found])| {
            let odd = ranked(self.tallies, |case| matches!(case, Case::Index(_, found) if outcomes.contains(&found)));
            let lost =
                odd.iter().map(|&index| self.tallies[index].count as f64 * lost(self.tallies[index].first.case)).sum();
            let (source, odd_runs) = (self.tallies[*odd.first()?].first.maker, total(self.tallies, &odd));
            let length = self.tallies[odd[0]].first.index.map_or(0, |(_, length)| length);
            let family = source.map_or(Family::Array(self.at.code.cell().address(), length), Family::Site);
            Some(Symptom { source, ..self.symptom(kind, family, odd, odd_runs, lost) })
        };
        kinds.into_iter().filter_map(symptom).collect()
    }

    fn of_call(&self, kept: &KeptCalls) -> Option<Symptom> {
        let (callees, lookup) = (callees(self.tallies), method_lookup(self.at));
        let was_inlined = kept.get(&self.at).is_none_or(|call| call.callee.is_some());
        if callees.len() < 2 || was_inlined && callees.len() <= MAX_INLINED_CALLEES {
            return None;
        }
        let name =
            lookup.and_then(|lookup| Some(lookup.code.linked().op(lookup.offset).property_cache()?.key.raw().bits()));
        let (family, odd) =
            (name.map_or(Family::Site(self.at), Family::Name), self.runs - self.tallies[callees[0]].count);
        let avoidable = if was_inlined || callees.len() <= MAX_INLINED_CALLEES { lost::AVOIDABLE } else { 1.0 };
        let lost = (self.runs + odd) as f64 / 2.0 * lost::CALL * avoidable;
        Some(self.symptom(FindingKind::MegamorphicCall, family, callees, odd, lost))
    }

    /// What a deletion from an array costs shows where the holes are read.
    fn of_deletion(&self) -> Option<Symptom> {
        let shape = self.tallies.first()?.first.shape.filter(|shape| shape.kind != Kind::Array)?;
        let family = if shapes::is_plain(shape) {
            Family::Site(self.at)
        } else {
            Family::Objects(address_of(shape.prototype), 0)
        };
        Some(self.symptom(FindingKind::ChangingShape, family, vec![0], self.runs, self.runs as f64 * lost::RESHAPING))
    }

    /// The type that an operand has in a case. A result that is no integer counts against the first.
    fn operand_type(case: Case, operand: usize) -> Option<Type> {
        match case {
            Case::Operands(left, right) => [Some(left), right][operand],
            Case::Overflow => Some([Type::Float, Type::Integer][operand]),
            _ => None,
        }
    }

    fn of_operand(&self, operand: usize, role: Role) -> Option<Symptom> {
        let having =
            |test: fn(Type) -> bool| ranked(self.tallies, |case| Self::operand_type(case, operand).is_some_and(test));
        let (wholes, floats) = (total(self.tallies, &having(Type::is_whole)), having(|ty| ty == Type::Float));
        let others = having(|ty| !ty.is_number() && ty != Type::BigInt);
        let operator = self.at.instruction().as_binary().map(|binary| binary.0);
        let is_arithmetic =
            |case| matches!(case, Case::Operands(left, right) if left.is_number() && right.is_none_or(Type::is_number));
        // Adding to a string and comparing strings are no trouble, unless the same code also works on numbers.
        let wants_numbers = operator.is_some_and(|operator| operator != BinaryOp::Add)
            || !ranked(self.tallies, is_arithmetic).is_empty();
        let symptom = if role == Role::Arithmetic && wants_numbers && !others.is_empty() {
            let lost = |&index: &usize| match Self::operand_type(self.tallies[index].first.case, operand) {
                Some(Type::String | Type::Object) => self.tallies[index].count as f64 * lost::CONVERSION,
                _ => self.tallies[index].count as f64 * lost::OTHER_NUMBER,
            };
            let lost = others.iter().map(lost).sum::<f64>() + wholes as f64 * lost::FLOAT_FOR_INTEGER;
            // An argument that is always left out is converted the same way every time.
            let is_steady =
                wholes == 0 && having(|ty| matches!(ty, Type::String | Type::Object | Type::Float)).is_empty();
            let lost = if is_steady { lost * lost::AVOIDABLE * lost::AVOIDABLE } else { lost };
            self.symptom(FindingKind::MixedTypes, self.function(), others.clone(), total(self.tallies, &others), lost)
        } else {
            let is_all_whole =
                floats.is_empty() && role == Role::Arithmetic && !having(|ty| ty == Type::Integer).is_empty();
            let floats = if is_all_whole { having(|ty| ty == Type::WholeFloat) } else { floats };
            let odd = total(self.tallies, &floats);
            if odd == 0 || wholes == 0 || operator == Some(BinaryOp::Div) && odd > wholes {
                return None;
            }
            let switches = if is_all_whole { 0 } else { odd.min(wholes) };
            let lost = switches as f64 * lost::OTHER_NUMBER + wholes as f64 * lost::FLOAT_FOR_INTEGER;
            // In code that is about fractions, a number is whole by chance, and there is little to gain.
            let lost = if odd > wholes || is_all_whole { lost * lost::AVOIDABLE } else { lost };
            self.symptom(FindingKind::MixedNumbers, self.function(), floats, odd, lost)
        };
        Some(Symptom { operand, ..symptom })
    }

    fn of_operands(&self, role: Role, tracer: &mut Tracer) -> Option<Symptom> {
        let both = [0, 1].into_iter().filter_map(|operand| self.of_operand(operand, role));
        let mut symptom = both.max_by(|a, b| a.cost_ms.total_cmp(&b.cost_ms))?;
        let odd = &self.tallies[symptom.tallies[0]].first;
        symptom.source = match odd.case {
            Case::Overflow if tracer.is_integer_division(self.at) => return None,
            Case::Overflow => Some(self.at),
            case => {
                let register = observed_registers(&self.at.instruction())?[symptom.operand]?;
                let ty = Self::operand_type(case, symptom.operand)?;
                tracer.source((self.at, register), if ty.is_number() { Type::Float } else { ty }, odd.caller)
            }
        };
        symptom.source.inspect(|source| symptom.family = Family::Function(source.code.cell().address()));
        Some(symptom)
    }
}

impl Analysis<'_> {
    pub(super) fn symptoms(&self, kept: &KeptCalls) -> Vec<Symptom> {
        let (mut all, mut tracer) = (Vec::new(), Tracer::new(self));
        for (&at, watch) in self.record.watches.iter().filter(|(site, _)| super::places::is_users(site.code)) {
            let tallies = watch.tallies.borrow();
            let site = Site { at, tallies: &tallies, runs: tallies.iter().map(|tally| tally.count).sum() };
            let mut symptoms = site.of_index();
            match Role::of(&at.instruction()) {
                Role::Property => symptoms.extend(site.of_property()),
                Role::Call => symptoms.extend(site.of_call(kept)),
                role @ (Role::Arithmetic | Role::Equality) => symptoms.extend(site.of_operands(role, &mut tracer)),
                Role::Deletion => symptoms.extend(site.of_deletion()),
                _ => {}
            }
            // The rough costs miss what a slow path really takes, which shows once it has a few samples.
            let measured = self.times.sites.get(&at).map_or(0, |samples| samples.saturating_sub(2));
            for symptom in &mut symptoms {
                let avoidable = match symptom.kind {
                    // The time may be that of a built-in, which has to run anyway.
                    FindingKind::MegamorphicCall => 0.0,
                    FindingKind::Holes | FindingKind::OutOfBounds if Role::of(&at.instruction()) != Role::Call => 0.5,
                    FindingKind::ChangingShape if Role::of(&at.instruction()) == Role::Deletion => 1.0,
                    _ => lost::AVOIDABLE,
                };
                let odd_share = symptom.odd_runs as f64 / symptom.runs.max(1) as f64;
                symptom.cost_ms = symptom.cost_ms.max(self.times.milliseconds(measured as f64) * odd_share * avoidable);
            }
            all.extend(symptoms);
        }
        all.sort_by_cached_key(|symptom| source_order(symptom.site));
        all
    }
}
