//! A program as the tree of the rules that made it, which is what lets it be shrunk and stay well formed.

use std::fmt;

use super::grammar::{self, Rule};

/// Below this many levels, only templates that lead nowhere deeper are chosen.
const MAX_DEPTH: usize = 5;

#[derive(Clone)]
pub struct Program {
    rule: &'static Rule,
    /// Text in which `$` and a rule's letter stands for the next child.
    template: &'static str,
    children: Vec<Program>,
}

fn rules_in(template: &'static str) -> impl Iterator<Item = &'static Rule> {
    template.split('$').skip(1).map(|after| grammar::rule(after.as_bytes()[0]))
}

struct Generator {
    random: fastrand::Rng,
    /// Each program uses only some of the templates, so that those come together more often.
    omission_seed: u64,
    omitted_share: f32,
}

impl Generator {
    fn expand(&mut self, rule: &'static Rule, depth: usize) -> Program {
        let is_leaf = |template: &'static str| !rules_in(template).any(|rule| rule.nests);
        let must_end = rule.nests && self.random.usize(..MAX_DEPTH) + 1 < depth;
        let mut omission = fastrand::Rng::with_seed(self.omission_seed ^ u64::from(rule.letter));
        let templates = rule.templates.iter().copied();
        let allowed =
            templates.filter(|&template| omission.f32() >= self.omitted_share && (!must_end || is_leaf(template)));
        let template = self.random.choice(allowed.collect::<Vec<_>>()).unwrap_or(rule.templates[0]);
        let children = rules_in(template).map(|child| self.expand(child, depth + usize::from(rule.nests))).collect();
        Program { rule, template, children }
    }
}

impl Program {
    pub fn generate(seed: u64) -> Program {
        let mut random = fastrand::Rng::with_seed(seed);
        let (omission_seed, omitted_share) = (random.u64(..), 0.3 + 0.55 * random.f32());
        Generator { random, omission_seed, omitted_share }.expand(grammar::rule(b'P'), 0)
    }

    fn at(&mut self, path: &[usize]) -> &mut Program {
        path.iter().fold(self, |node, &index| &mut node.children[index])
    }

    /// What a node could be replaced by: the least that its rule allows, or a part of it from the same rule.
    fn simplifications(&self) -> Vec<Program> {
        let least = self.rule.least.filter(|&least| least != self.template);
        let least = least.map(|template| Program { rule: self.rule, template, children: Vec::new() });
        least
            .into_iter()
            .chain(self.children.iter().filter(|child| child.rule.letter == self.rule.letter).cloned())
            .collect()
    }

    /// Makes the program as small as it can be while its text still `fails`.
    pub fn shrink(&mut self, fails: impl Fn(&str) -> bool) {
        while self.shrink_at(&mut Vec::new(), &fails) {}
    }

    fn shrink_at(&mut self, path: &mut Vec<usize>, fails: &impl Fn(&str) -> bool) -> bool {
        for simpler in self.at(path).simplifications() {
            let original = std::mem::replace(self.at(path), simpler);
            if fails(&self.to_string()) {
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
        let mut pieces = self.template.split('$');
        f.write_str(pieces.next().unwrap_or_default())?;
        self.children.iter().zip(pieces).try_for_each(|(child, after)| write!(f, "{child}{}", &after[1..]))
    }
}
