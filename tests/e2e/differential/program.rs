//! A program as the tree of the rules that made it, which is what lets it be shrunk and stay well formed.

use std::collections::HashMap;
use std::fmt;

use fastrand::Rng;

use super::grammar::{GRAMMAR, Kind, RuleId, Template, Topic};

/// The most templates that nest in one statement or expression of a function.
const MAX_SIZE: usize = 5;

#[derive(Clone)]
pub struct Program {
    rule: RuleId,
    /// Without one, the children are lines.
    template: Option<&'static Template>,
    children: Vec<Program>,
}

/// Each program uses only a few topics and some of their templates. So rare pairs meet, and a change is likely to be
/// to something that the program's functions use.
struct Generator<'a> {
    random: &'a mut Rng,
    topics: Vec<Topic>,
    size: usize,
    allowed: HashMap<RuleId, Vec<&'static Template>>,
}

fn nests(rule: RuleId) -> bool {
    rule.rule().kind == Kind::Nests
}

fn is_leaf(template: &Template) -> bool {
    !template.holes.iter().copied().any(nests)
}

fn pick(random: &mut Rng, mut among: impl Iterator<Item = &'static Template> + Clone) -> Option<&'static Template> {
    let mut left = random.u32(..among.clone().map(|template| template.weight).sum::<u32>().max(1));
    among.find(|template| left.checked_sub(template.weight).map(|rest| left = rest).is_none())
}

impl Generator<'_> {
    fn allow(random: &mut Rng, topics: &[Topic], rule: RuleId) -> Vec<&'static Template> {
        let all = rule.rule().templates.iter().filter(|it| it.topic == Topic::CORE || topics.contains(&it.topic));
        match rule.rule().kind {
            Kind::Few => (0..random.usize(1..4)).filter_map(|_| pick(random, all.clone())).collect(),
            // The first is kept, since it is a leaf.
            Kind::Nests => {
                let share = 0.15 + 0.6 * random.f32();
                all.enumerate().filter(|(index, _)| *index == 0 || random.f32() < share).map(|(_, it)| it).collect()
            }
            Kind::Any | Kind::All => all.collect(),
        }
    }

    /// `size` is how many more templates may nest, if this rule does.
    fn expand(&mut self, rule: RuleId, size: usize) -> Program {
        let random = &mut *self.random;
        let allowed = self.allowed.entry(rule).or_insert_with(|| Self::allow(random, &self.topics, rule));
        if rule.rule().kind == Kind::All {
            let children = allowed.clone().into_iter().map(|template| self.fill(rule, template, 0)).collect();
            return Program { rule, template: None, children };
        }
        let fitting = allowed.iter().copied().filter(|it| !nests(rule) || size > 0 || is_leaf(it));
        let (is_topical, is_deep) = (random.u8(..5) < 3, nests(rule) && size > 1);
        let wanted = fitting.clone().filter(|it| (it.topic != Topic::CORE) == is_topical && !(is_deep && is_leaf(it)));
        let template = pick(random, wanted).or_else(|| pick(random, fitting)).expect("every rule has a leaf");
        self.fill(rule, template, size)
    }

    fn fill(&mut self, rule: RuleId, template: &'static Template, size: usize) -> Program {
        let mut sizes = vec![0; template.holes.len()];
        let nesting: Vec<usize> = (0..sizes.len()).filter(|&hole| nests(template.holes[hole])).collect();
        if nests(rule) {
            (1..size).filter_map(|_| self.random.choice(&nesting)).for_each(|&hole| sizes[hole] += 1);
        } else {
            nesting.iter().for_each(|&hole| sizes[hole] = self.random.usize(1..=self.size));
        }
        let children = template.holes.iter().zip(sizes).map(|(&hole, size)| self.expand(hole, size)).collect();
        Program { rule, template: Some(template), children }
    }
}

impl Program {
    pub fn generate(random: &mut Rng) -> Program {
        let count = [0, 1, 1, 1, 1, 1, 1, 2, 2, 3][random.usize(..10)];
        let topics = random.choose_multiple(GRAMMAR.topics.iter().copied(), count);
        let size = random.usize(2..=MAX_SIZE);
        Generator { random, topics, size, allowed: HashMap::new() }.expand(GRAMMAR.start, 0)
    }

    fn at(&mut self, path: &[usize]) -> &mut Program {
        path.iter().fold(self, |node, &index| &mut node.children[index])
    }

    /// What a node could be replaced by: the least that its rule allows, or a part of it from the same rule.
    fn simplifications(&self) -> Vec<Program> {
        let least = self.rule.rule().least.as_ref().filter(|least| least.texts[0] != self.to_string());
        let least = least.map(|template| Program { rule: self.rule, template: Some(template), children: Vec::new() });
        least.into_iter().chain(self.children.iter().filter(|child| child.rule == self.rule).cloned()).collect()
    }

    /// Makes the program as small as it can be while it still `fails`.
    pub fn shrink(&mut self, fails: &mut dyn FnMut(&Program) -> bool) {
        while self.shrink_at(&mut Vec::new(), fails) {}
    }

    fn shrink_at(&mut self, path: &mut Vec<usize>, fails: &mut dyn FnMut(&Program) -> bool) -> bool {
        for simpler in self.at(path).simplifications() {
            let original = std::mem::replace(self.at(path), simpler);
            if fails(self) {
                self.shrink_at(path, fails);
                return true;
            }
            *self.at(path) = original;
        }
        let mut has_shrunk = false;
        for index in (0..self.at(path).children.len()).rev() {
            path.push(index);
            has_shrunk |= self.shrink_at(path, fails);
            path.pop();
        }
        has_shrunk
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(template) = self.template else {
            let mut lines = self.children.iter().map(Program::to_string).filter(|line| !line.trim().is_empty());
            return lines.try_for_each(|line| writeln!(f, "{}", line.trim_end()));
        };
        f.write_str(template.texts[0])?;
        self.children.iter().zip(&template.texts[1..]).try_for_each(|(child, after)| write!(f, "{child}{after}"))
    }
}
