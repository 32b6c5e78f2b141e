//! Arguments, variables, clocks, randomness and waiting. Under `deterministic`, time and randomness are made up.

use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};
use rustix::time::{ClockId, clock_getres, clock_gettime};

use super::Wasi;
use super::abi::{Errno, Guest, Outcome};
use super::descriptors::Stream;
use super::table::Words;
use crate::Store;

fn put_strings(guest: &mut Guest, strings: &[Vec<u8>], [pointers, mut buffer, ..]: Words) -> Outcome {
    for (string, index) in strings.iter().zip(0..) {
        guest.put_size(pointers + 4 * index, buffer as usize)?;
        guest.put(buffer, &[string, b"\0".as_slice()].concat())?;
        buffer += string.len() as u64 + 1;
    }
    Ok(())
}

fn put_sizes(guest: &mut Guest, strings: &[Vec<u8>], [count, bytes, ..]: Words) -> Outcome {
    guest.put_size(count, strings.len())?;
    guest.put_size(bytes, strings.iter().map(|string| string.len() + 1).sum())
}

pub(super) fn args_get(wasi: &mut Wasi, guest: &mut Guest, words: Words) -> Outcome {
    put_strings(guest, &wasi.arguments, words)
}

pub(super) fn args_sizes_get(wasi: &mut Wasi, guest: &mut Guest, words: Words) -> Outcome {
    put_sizes(guest, &wasi.arguments, words)
}

pub(super) fn environ_get(wasi: &mut Wasi, guest: &mut Guest, words: Words) -> Outcome {
    put_strings(guest, &wasi.variables, words)
}

pub(super) fn environ_sizes_get(wasi: &mut Wasi, guest: &mut Guest, words: Words) -> Outcome {
    put_sizes(guest, &wasi.variables, words)
}

/// The state behind made-up time and randomness.
#[derive(Default)]
pub(super) struct Clocks {
    nanoseconds: u64,
    random: Option<fastrand::Rng>,
}

fn is_deterministic(guest: &Guest) -> bool {
    guest.store.backend().settings().deterministic
}

fn host_clock(id: u64) -> Outcome<ClockId> {
    let clocks = [ClockId::Realtime, ClockId::Monotonic, ClockId::ProcessCPUTime, ClockId::ThreadCPUTime];
    clocks.get(id as usize).copied().ok_or(Errno::INVALID)
}

fn nanoseconds(time: rustix::time::Timespec) -> u64 {
    Duration::try_from(time).map_or(0, |time| time.as_nanos() as u64)
}

fn now(wasi: &mut Wasi, guest: &Guest, id: u64) -> Outcome<u64> {
    const TICK: u64 = 1_000_000;
    let clock = host_clock(id)?;
    wasi.clocks.nanoseconds = wasi.clocks.nanoseconds.saturating_add(TICK);
    Ok(if is_deterministic(guest) { wasi.clocks.nanoseconds } else { nanoseconds(clock_gettime(clock)) })
}

pub(super) fn clock_res_get(_: &mut Wasi, guest: &mut Guest, [id, result, ..]: Words) -> Outcome {
    guest.put_words(result, &[nanoseconds(clock_getres(host_clock(id)?))])
}

pub(super) fn clock_time_get(wasi: &mut Wasi, guest: &mut Guest, [id, _, result, ..]: Words) -> Outcome {
    guest.put_words(result, &[now(wasi, guest, id)?])
}

pub(super) fn random_get(wasi: &mut Wasi, guest: &mut Guest, [address, length, ..]: Words) -> Outcome {
    let is_made_up = is_deterministic(guest);
    let mut buffer = guest.bytes_mut(address, length)?;
    if is_made_up {
        wasi.clocks.random.get_or_insert_with(|| fastrand::Rng::with_seed(0)).fill(buffer);
        return Ok(());
    }
    while !buffer.is_empty() {
        let filled = rustix::rand::getrandom(&mut *buffer, rustix::rand::GetRandomFlags::empty())?;
        buffer = &mut buffer[filled..];
    }
    Ok(())
}

/// Preview 1 has no signal handlers to raise a signal to.
pub(super) fn proc_raise(_: &mut Wasi, _: &mut Guest, _: Words) -> Outcome {
    Err(Errno::NOT_SUPPORTED)
}

pub(super) fn sched_yield(_: &mut Wasi, _: &mut Guest, _: Words) -> Outcome {
    std::thread::yield_now();
    Ok(())
}

/// Waits until a file is ready, and says whether one is. It gives up if the program is told to end.
pub(super) fn wait(store: &Store, files: &mut [PollFd], patience: Option<Duration>) -> Outcome<bool> {
    let (start, _idle) = (Instant::now(), tierup_backend::sampler::Activity::Idle.begin());
    loop {
        let left = patience.map_or(Duration::MAX, |patience| patience.saturating_sub(start.elapsed()));
        let nap = left.min(Store::NAP).try_into().map_err(|_| Errno::INVALID)?;
        match rustix::event::poll(files, Some(&nap)) {
            Ok(0) if left <= Store::NAP => return Ok(false),
            Ok(0) | Err(rustix::io::Errno::INTR) => store.check_termination().map_err(|_| Errno::INTERRUPTED)?,
            outcome => return Ok(outcome? > 0),
        }
    }
}

const SUBSCRIPTION_BYTES: u64 = 48;
const EVENT_BYTES: u64 = 32;

enum Awaited {
    /// Nanoseconds from now.
    Clock(u64),
    File(u64, PollFlags),
}

fn subscription(wasi: &mut Wasi, guest: &Guest, address: u64) -> Outcome<Awaited> {
    let subject = guest.number(address + 16, 4)?;
    match guest.number(address + 8, 1)? {
        0 => {
            let (time, is_absolute) = (guest.number(address + 24, 8)?, guest.number(address + 40, 2)? & 1 != 0);
            Ok(Awaited::Clock(if is_absolute { time.saturating_sub(now(wasi, guest, subject)?) } else { time }))
        }
        1 => Ok(Awaited::File(subject, PollFlags::IN)),
        2 => Ok(Awaited::File(subject, PollFlags::OUT)),
        _ => Err(Errno::INVALID),
    }
}

pub(super) fn poll_oneoff(wasi: &mut Wasi, guest: &mut Guest, [input, output, count, result, ..]: Words) -> Outcome {
    guest.range(input, count * SUBSCRIPTION_BYTES)?;
    let address = |index: u64| input + index * SUBSCRIPTION_BYTES;
    let awaited: Vec<_> = (0..count).map(|index| subscription(wasi, guest, address(index))).collect::<Outcome<_>>()?;
    // Each event is a subscription's index, an error, and the bytes ready and flags of a file.
    let (mut events, mut files, mut file_indices, mut soonest) = (Vec::new(), Vec::new(), Vec::new(), None);
    for (awaited, index) in awaited.iter().zip(0..) {
        match *awaited {
            Awaited::Clock(time) => soonest = Some(time.min(soonest.unwrap_or(time))),
            Awaited::File(fd, flags) => match wasi.descriptors.get(fd).map(|descriptor| &descriptor.stream) {
                Ok(Stream::File(file)) => {
                    files.push(PollFd::new(file, flags));
                    file_indices.push(index);
                }
                outcome => events.push((index, outcome.err().map_or(0, |errno| errno.0), [0, 0])),
            },
        }
    }
    if awaited.is_empty() {
        return Err(Errno::INVALID);
    }
    let skips_sleep = !events.is_empty() || is_deterministic(guest) && soonest.is_some();
    wait(guest.store, &mut files, if skips_sleep { Some(Duration::ZERO) } else { soonest.map(Duration::from_nanos) })?;
    for (file, index) in files.iter().zip(file_indices).filter(|(file, _)| !file.revents().is_empty()) {
        let details = [rustix::io::ioctl_fionread(file).unwrap_or(0), file.revents().contains(PollFlags::HUP).into()];
        events.push((index, 0, details));
    }
    if let (true, Some(soonest)) = (events.is_empty(), soonest) {
        wasi.clocks.nanoseconds = wasi.clocks.nanoseconds.saturating_add(soonest);
        let due =
            awaited.iter().zip(0..).filter(|(awaited, _)| matches!(awaited, Awaited::Clock(time) if *time == soonest));
        events.extend(due.map(|(_, index)| (index, 0, [0, 0])));
    }
    // The events may overwrite the subscriptions.
    let encode = |&(index, errno, [bytes, flags]): &(u64, u16, [u64; 2])| {
        Ok([
            guest.number(address(index), 8)?,
            u64::from(errno) | guest.number(address(index) + 8, 1)? << 16,
            bytes,
            flags,
        ])
    };
    let events: Vec<_> = events.iter().map(encode).collect::<Outcome<_>>()?;
    guest.range(output, events.len() as u64 * EVENT_BYTES)?;
    guest.put_words(output, events.as_flattened())?;
    guest.put_size(result, events.len())
}
