//! Runs a [`Program`] at one position of a subject.

use tierup_backend::Limit;

use crate::ast::Direction;
use crate::matcher::{MatchError, Memory, poll};
use crate::program::{Frame, Op, Program, UNSET, Update};
use crate::subject::{Unit, holds, match_again, read};

/// Gives the end of the match that starts at `at`. The groups are left in the slots.
pub fn run<U: Unit>(
    program: &Program,
    text: &[U],
    mut at: usize,
    memory: &mut Memory,
    limit: &Limit,
) -> Result<Option<usize>, MatchError> {
    let Memory { slots, stack, backtracks } = memory;
    let (ops, peeks, slots) = (&program.ops[..], &program.peeks[..], &mut slots[..]);
    stack.clear();
    let mut pc = 0;
    loop {
        let mut push = |a: usize, b: usize| {
            if stack.len() == stack.capacity() {
                Memory::grow(stack)?;
            }
            stack.push(Frame { owner: pc as u32, a: a as u32, b: b as u32 });
            Ok(())
        };
        let reached = match ops[pc] {
            Op::Text(ref units, direction) => {
                let start = if direction == Direction::Forward { at } else { at.wrapping_sub(units.len()) };
                let found = text.get(start..).and_then(|rest| rest.get(..units.len()));
                let same = found.is_some_and(|found| found.iter().zip(units).all(|(&a, &b)| a.into() == u32::from(b)));
                same.then(|| if direction == Direction::Forward { at + units.len() } else { start })
            }
            Op::Step(step) => program.step(step, text, at),
            Op::Greedy { step, min, max } => match program.steps(step, text, at, min) {
                (floor, taken) if taken == min => {
                    let (end, _) = program.steps(step, text, floor, max - min);
                    if end != floor && program.gives_back(pc, step, U::WIDE) {
                        push(end, floor)?;
                    }
                    Some(end)
                }
                _ => None,
            },
            Op::Lazy { max, .. } => {
                push(at, max as usize)?;
                Some(at)
            }
            Op::Assert(assertion) => holds(assertion, text, at).then_some(at),
            Op::Backreference(slot, how) => {
                match_again(text, at, [slots[slot.index()], slots[slot.next().index()]], how)
            }
            Op::Jump(target) => {
                pc = target as usize;
                continue;
            }
            Op::Split { first, second } => {
                let (first, second) = (first as usize, second as usize);
                let first_is_open = peeks[first].admits(text, at);
                if first_is_open && peeks[second].admits(text, at) {
                    push(at, 0)?;
                }
                pc = if first_is_open { first } else { second };
                continue;
            }
            Op::Capture(slot) => {
                slots[slot.index()] = at as u32;
                Some(at)
            }
            Op::Clear(slot) => {
                let group = &mut slots[slot.index()..][..2];
                push(group[0] as usize, group[1] as usize)?;
                group[0] = UNSET;
                Some(at)
            }
            Op::Update(slot, update) => {
                let slot = &mut slots[slot.index()];
                push(*slot as usize, 0)?;
                *slot = match update {
                    Update::Zero => 0,
                    Update::Increment => *slot + 1,
                    Update::Position => at as u32,
                };
                Some(at)
            }
            Op::IfBelow { counter, limit, target } => {
                pc = if slots[counter.index()] < limit { target as usize } else { pc + 1 };
                continue;
            }
            Op::Progress(slot) => (slots[slot.index()] != at as u32).then_some(at),
            Op::Mark { slot, .. } => {
                slots[slot.index()] = stack.len() as u32;
                slots[slot.next().index()] = at as u32;
                Some(at)
            }
            Op::Cut(slot) => {
                poll(limit)?;
                stack.truncate(slots[slot.index()] as usize);
                Some(slots[slot.next().index()] as usize)
            }
            Op::Fail => None,
            Op::Match => return Ok(Some(at)),
        };
        (pc, at) = match reached {
            Some(reached) => (pc + 1, reached),
            None => {
                poll(limit)?;
                *backtracks += 1;
                let Some(choice) = backtrack(program, text, slots, stack) else { return Ok(None) };
                choice
            }
        };
    }
}

/// Unwinds to the latest choice that is still open, and gives the instruction and position to go on from.
#[inline(always)]
fn backtrack<U: Unit>(
    program: &Program,
    text: &[U],
    slots: &mut [u32],
    stack: &mut Vec<Frame>,
) -> Option<(usize, usize)> {
    loop {
        let frame = stack.pop()?;
        let next = frame.owner as usize + 1;
        let mut at = frame.a as usize;
        match program.ops[frame.owner as usize] {
            Op::Split { second, .. } => return Some((second as usize, at)),
            Op::Clear(slot) => slots[slot.index()..][..2].copy_from_slice(&[frame.a, frame.b]),
            Op::Update(slot, _) => slots[slot.index()] = frame.a,
            Op::Greedy { step, .. } => {
                let back = if step.direction == Direction::Forward { Direction::Backward } else { Direction::Forward };
                while at != frame.b as usize {
                    at = read(text, at, back, step.pairs)?.1;
                    if program.peeks[next].admits(text, at) {
                        stack.push(Frame { a: at as u32, ..frame });
                        return Some((next, at));
                    }
                }
            }
            Op::Lazy { step, .. } => {
                for left in (0..frame.b).rev() {
                    let Some(further) = program.step(step, text, at) else { break };
                    at = further;
                    if program.peeks[next].admits(text, at) {
                        stack.push(Frame { a: at as u32, b: left, ..frame });
                        return Some((next, at));
                    }
                }
            }
            _ => unreachable!("this instruction pushes no frame"),
        }
    }
}
