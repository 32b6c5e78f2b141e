//! The interpreter's registers, and how one handler passes them to the next.
//!
//! A [`Cpu`] exists only at an instruction that the translator made from validated code, in a frame as large as that
//! code needs. So each field of the instruction names a slot of the frame, or a target in the function, as its
//! handler expects; and that is what makes the accessors here sound.

use crate::TrapKind;
use crate::runtime::Vm;

pub(super) type Handler = fn(*const Instruction, *mut u64, u64, Vm, *mut u8, u64, f32, f64) -> Exit;

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Instruction {
    pub(super) handler: Handler,
    /// By custom, the result's slot or the distance of a jump in bytes.
    pub(super) a: u32,
    pub(super) b: u32,
    pub(super) c: u64,
}

/// Why an activation stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    Returned,
    Failed,
    TailCall,
    /// The loop in [`Cpu::run`] should go on.
    #[cfg(not(threaded_dispatch))]
    Continue,
}

#[derive(Clone, Copy)]
pub(super) struct Cpu {
    pub ip: *const Instruction,
    pub frame: *mut u64,
    pub integer: u64,
    pub vm: Vm,
    pub memory: *mut u8,
    pub memory_length: u64,
    pub single: f32,
    pub double: f64,
}

#[cfg(not(threaded_dispatch))]
thread_local! {
    static NEXT: std::cell::Cell<Option<Cpu>> = const { std::cell::Cell::new(None) };
}

/// Makes a handler of a function, or of a closure that captures nothing.
///
/// It must lend no local to a function that is not inlined: its jump to the next handler would become a call.
pub(super) const fn handler<F: Fn(Cpu) -> Exit + Copy>(_: F) -> Handler {
    // Kept out of line so that a rare handler does not burden a common one that passes control to it.
    #[inline(never)]
    #[expect(clippy::too_many_arguments, reason = "each is a machine register")]
    fn step<F: Fn(Cpu) -> Exit + Copy>(
        ip: *const Instruction,
        frame: *mut u64,
        integer: u64,
        vm: Vm,
        memory: *mut u8,
        memory_length: u64,
        single: f32,
        double: f64,
    ) -> Exit {
        conjure::<F>()(Cpu { ip, frame, integer, vm, memory, memory_length, single, double })
    }
    step::<F>
}

/// Makes a function, or a closure that captures nothing, from its type.
#[inline(always)]
pub(super) fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: the type has no bytes, and a value of it was passed where it was inferred.
    unsafe { std::mem::zeroed() }
}

impl Cpu {
    #[inline(always)]
    pub fn instruction(&self) -> &'static Instruction {
        // SAFETY: see the module.
        unsafe { &*self.ip }
    }

    #[inline(always)]
    pub fn slot(&self, index: u32) -> *mut u64 {
        self.frame.wrapping_add(index as usize)
    }

    #[inline(always)]
    pub fn get<T: Operand>(&self, slot: u32) -> T {
        // SAFETY: see the module. Any bits are a `T`.
        unsafe { self.slot(slot).cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    pub fn put<T: Operand>(&self, slot: u32, value: T) {
        // SAFETY: see the module.
        unsafe { self.slot(slot).cast::<T::Stored>().write_unaligned(value.stored()) }
    }

    #[inline(always)]
    pub fn operand<T: Operand, const FORM: u8>(&self, field: u64) -> T {
        match FORM {
            SLOT => self.get(field as u32),
            ACCUMULATOR => T::accumulator(self),
            _ => T::immediate(field),
        }
    }

    /// Writes the instruction's result, and goes on.
    #[inline(always)]
    pub fn finish<T: Operand>(mut self, result: T) -> Exit {
        self.put(self.instruction().a, result);
        result.accumulate(&mut self);
        self.next()
    }

    #[inline(always)]
    pub fn next(mut self) -> Exit {
        self.ip = self.ip.wrapping_add(1);
        self.dispatch()
    }

    #[inline(always)]
    pub fn jump(mut self) -> Exit {
        self.ip = self.ip.wrapping_byte_offset(self.instruction().a as i32 as isize);
        self.dispatch()
    }

    /// Stops the compiler from merging a branch's two ways into a conditional move and one jump, which would leave
    /// the processor nothing to predict.
    #[inline(always)]
    pub fn keep_apart(self) -> Cpu {
        // SAFETY: there are no instructions.
        unsafe { std::arch::asm!("", options(nomem, nostack, preserves_flags)) };
        self
    }

    #[inline(always)]
    pub fn trap(self, kind: TrapKind) -> Exit {
        super::calls::trap(self.ip, self.frame, kind, self.vm)
    }

    /// After a call to Rust: spares it the saving of registers that are dead, or that it may have made stale.
    #[inline(always)]
    pub fn reload(self) -> Cpu {
        Cpu::at(self.vm, self.ip, self.frame)
    }

    #[inline(always)]
    pub fn at(vm: Vm, ip: *const Instruction, frame: *mut u64) -> Cpu {
        let (memory, memory_length) = (vm.memory_base.get(), vm.memory_length.get().get());
        Cpu { ip, frame, integer: 0, vm, memory, memory_length, single: 0.0, double: 0.0 }
    }

    #[inline(always)]
    pub fn pass_to(self, handler: Handler) -> Exit {
        let Cpu { ip, frame, integer, vm, memory, memory_length, single, double } = self;
        handler(ip, frame, integer, vm, memory, memory_length, single, double)
    }

    #[cfg(threaded_dispatch)]
    #[inline(always)]
    pub fn dispatch(self) -> Exit {
        self.pass_to(self.instruction().handler)
    }

    #[cfg(not(threaded_dispatch))]
    pub fn dispatch(self) -> Exit {
        NEXT.set(Some(self));
        Exit::Continue
    }

    /// Runs from `first` until the activation stops.
    #[cfg(threaded_dispatch)]
    pub fn run(self, first: Handler) -> Exit {
        self.pass_to(first)
    }

    /// Runs from `first` until the activation stops.
    #[cfg(not(threaded_dispatch))]
    pub fn run(self, first: Handler) -> Exit {
        let mut exit = self.pass_to(first);
        while let (Exit::Continue, Some(cpu)) = (exit, NEXT.get()) {
            exit = cpu.pass_to(cpu.instruction().handler);
        }
        exit
    }
}

/// The forms of an operand, which also index tables of handlers.
pub(super) const SLOT: u8 = 0;
pub(super) const ACCUMULATOR: u8 = 1;
pub(super) const IMMEDIATE: u8 = 2;

/// A table of a generic function's results, with one more generic argument for each form; or two, for each pair.
macro_rules! forms {
    ($make:ident) => {
        [$make::<0>(), $make::<1>(), $make::<2>()]
    };
    ($make:ident::<$($argument:tt),+>) => {
        [$make::<$($argument,)* 0>(), $make::<$($argument,)* 1>(), $make::<$($argument,)* 2>()]
    };
    (pairs $make:ident::<$($argument:tt),+>) => {
        [forms!($make::<$($argument,)* 0>), forms!($make::<$($argument,)* 1>)]
    };
}
pub(super) use forms;

/// Which accumulator holds a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Integer,
    Single,
    Double,
    /// Vectors have no accumulator and no immediates.
    Vector,
}

/// A type that any bits are a value of, as it is held in slots and accumulators.
pub(super) trait Operand: Copy {
    const CLASS: Class;
    type Stored;
    fn stored(self) -> Self::Stored;
    fn immediate(bits: u64) -> Self;
    fn accumulator(cpu: &Cpu) -> Self;
    fn accumulate(self, cpu: &mut Cpu);
}

macro_rules! scalars {
    ($($type:ty: $class:ident $register:ident, $from_bits:expr, $to_bits:expr, $to_register:expr;)*) => {$(
        #[allow(clippy::unnecessary_cast, clippy::redundant_closure_call)]
        impl Operand for $type {
            const CLASS: Class = Class::$class;
            type Stored = u64;

            #[inline(always)]
            fn stored(self) -> u64 {
                $to_bits(self)
            }

            #[inline(always)]
            fn immediate(bits: u64) -> Self {
                $from_bits(bits)
            }

            #[inline(always)]
            fn accumulator(cpu: &Cpu) -> Self {
                cpu.$register as $type
            }

            #[inline(always)]
            fn accumulate(self, cpu: &mut Cpu) {
                cpu.$register = $to_register(self);
            }
        }
    )*};
}

scalars! {
    u8: Integer integer, |bits| bits as u8, u64::from, Operand::stored;
    u16: Integer integer, |bits| bits as u16, u64::from, Operand::stored;
    u32: Integer integer, |bits| bits as u32, u64::from, Operand::stored;
    i32: Integer integer, |bits| bits as i32, |value| u64::from(value as u32), Operand::stored;
    u64: Integer integer, u64::from, u64::from, Operand::stored;
    i64: Integer integer, u64::cast_signed, i64::cast_unsigned, Operand::stored;
    f32: Single single, |bits| f32::from_bits(bits as u32), |value: f32| u64::from(value.to_bits()), f32::from;
    f64: Double double, f64::from_bits, f64::to_bits, f64::from;
}

macro_rules! vectors {
    ($($type:ty),*) => {$(
        impl Operand for $type {
            const CLASS: Class = Class::Vector;
            type Stored = Self;

            #[inline(always)]
            fn stored(self) -> Self {
                self
            }

            fn immediate(_: u64) -> Self {
                Default::default()
            }

            fn accumulator(_: &Cpu) -> Self {
                Default::default()
            }

            #[inline(always)]
            fn accumulate(self, _: &mut Cpu) {}
        }
    )*};
}

vectors!(u128, [u8; 16], [i8; 16], [u16; 8], [i16; 8], [u32; 4], [i32; 4], [u64; 2], [i64; 2], [f32; 4], [f64; 2]);
