//! Interrupts the calling thread at a steady rate with a signal, so that code needs no polls to be profiled.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::io;
use std::ptr::{self, NonNull};
use std::sync::Once;
use std::sync::atomic::{Ordering, compiler_fence};
use std::time::Duration;

use crate::machine::{self, Registers};

/// Takes samples.
///
/// # Safety
/// `sample` runs in a signal handler, between any two instructions of its thread. It must not allocate, wait for a
/// lock or panic, and must expect whatever it reads to be half written.
pub unsafe trait Probe {
    fn sample(&mut self, registers: Registers);
}

thread_local! {
    static PROBE: Cell<Option<NonNull<dyn Probe>>> = const { Cell::new(None) };
    static ACTIVITY: Cell<Activity> = const { Cell::new(Activity::Running) };
}

/// What a thread is doing, where its stack does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activity {
    Running,
    /// Making bytecode, a graph or machine code, or installing it.
    Compiling,
    /// Waiting for a timer or for input.
    Idle,
    /// Work that is done only because the program is being explained.
    Observing,
}

/// Goes back to the earlier activity when it is dropped.
#[must_use]
pub struct ActivityGuard(Activity);

impl Activity {
    pub fn current() -> Activity {
        ACTIVITY.get()
    }

    #[inline]
    pub fn begin(self) -> ActivityGuard {
        let earlier = ActivityGuard(ACTIVITY.replace(self));
        compiler_fence(Ordering::SeqCst);
        earlier
    }

    pub fn during<T>(self, work: impl FnOnce() -> T) -> T {
        let _guard = self.begin();
        work()
    }
}

impl Drop for ActivityGuard {
    #[inline]
    fn drop(&mut self) {
        compiler_fence(Ordering::SeqCst);
        ACTIVITY.set(self.0);
    }
}

/// Samples until it is stopped or dropped. A thread has at most one.
pub struct Sampler<P: Probe> {
    timer: Timer,
    probe: Box<std::cell::UnsafeCell<P>>,
}

struct Timer(libc::timer_t);

impl<P: Probe + 'static> Sampler<P> {
    /// The interval is in real time: the kernel counts a thread's own time only once a tick.
    pub fn start(interval: Duration, probe: P) -> io::Result<Self> {
        if PROBE.get().is_some() {
            return Err(io::Error::other("this thread is already being profiled"));
        }
        static INSTALL: Once = Once::new();
        // SAFETY: all zeros is a valid action, and the handler has the form that `SA_SIGINFO` asks for.
        INSTALL.call_once(|| unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(libc::SIGPROF, &action, ptr::null_mut());
        });
        let probe = Box::new(std::cell::UnsafeCell::new(probe));
        let timer = Timer::start(interval)?;
        PROBE.set(NonNull::new(probe.get() as *mut dyn Probe));
        Ok(Self { timer, probe })
    }

    pub fn stop(self) -> P {
        drop(self.timer);
        self.probe.into_inner()
    }
}

impl Timer {
    fn start(interval: Duration) -> io::Result<Timer> {
        let check = |status: c_int| if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
        let step = libc::timespec { tv_sec: interval.as_secs() as _, tv_nsec: interval.subsec_nanos().into() };
        // SAFETY: all zeros is a valid event, and each call gets pointers to locals of the types that it takes.
        unsafe {
            let (mut event, mut id): (libc::sigevent, libc::timer_t) = std::mem::zeroed();
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, libc::SIGPROF);
            event.sigev_notify_thread_id = libc::gettid();
            check(libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut id))?;
            let (timer, times) = (Timer(id), libc::itimerspec { it_interval: step, it_value: step });
            check(libc::timer_settime(id, 0, &times, ptr::null_mut())).map(|()| timer)
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        PROBE.set(None);
        compiler_fence(Ordering::SeqCst);
        // SAFETY: the timer is this one's own.
        unsafe { libc::timer_delete(self.0) };
    }
}

unsafe extern "C" fn on_signal(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    if let Some(mut probe) = PROBE.get() {
        // SAFETY: the sampler owns the probe and leaves it alone meanwhile, and the kernel passes a context.
        unsafe { probe.as_mut().sample(machine::registers(&*context.cast())) };
    }
}
