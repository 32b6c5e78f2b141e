//! The engine's one clock and its one source of random numbers. Under the `deterministic` setting both give the same
//! sequence on every run.

use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant, SystemTime};

use fastrand::Rng;

use crate::Vm;

/// The virtual clock starts on 1 January 2025.
const VIRTUAL_ORIGIN: Duration = Duration::from_secs(1_735_689_600);
/// Each reading advances the virtual clock, so that a loop that waits for time to pass ends.
const VIRTUAL_TICK: Duration = Duration::from_millis(1);

pub struct Clock {
    started: Instant,
    origin: Duration,
    virtual_elapsed: Option<Cell<Duration>>,
}

fn system_time() -> Duration {
    SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}

impl Clock {
    pub(crate) fn new(is_virtual: bool) -> Clock {
        Clock {
            started: Instant::now(),
            origin: if is_virtual { VIRTUAL_ORIGIN } else { system_time() },
            virtual_elapsed: is_virtual.then(Cell::default),
        }
    }

    /// The time from the Unix epoch to the engine's start.
    pub fn origin(&self) -> Duration {
        self.origin
    }

    /// The time since the engine's start, for the host's own use: it does not advance a virtual clock.
    pub fn peek(&self) -> Duration {
        self.virtual_elapsed.as_ref().map_or_else(|| self.started.elapsed(), Cell::get)
    }

    /// The time since the engine's start, as a program reads it.
    pub fn read(&self) -> Duration {
        self.real_wait(VIRTUAL_TICK);
        self.peek()
    }

    /// The time since the Unix epoch, as a program reads it.
    pub fn unix_time(&self) -> Duration {
        if self.virtual_elapsed.is_some() { self.origin + self.read() } else { system_time() }
    }

    /// How long the caller must sleep for `duration` to pass. A virtual clock jumps ahead instead.
    pub fn real_wait(&self, duration: Duration) -> Duration {
        let Some(elapsed) = &self.virtual_elapsed else { return duration };
        elapsed.set(elapsed.get().saturating_add(duration));
        Duration::ZERO
    }
}

pub(crate) fn random_source(is_seeded: bool) -> Rng {
    Rng::with_seed(if is_seeded { 0 } else { RandomState::new().hash_one(0_u8) })
}

impl Vm {
    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// `Math.random`
    #[inline]
    pub fn random(&mut self) -> f64 {
        (self.random.u64(..) >> 11) as f64 / (1_u64 << 53) as f64
    }
}
