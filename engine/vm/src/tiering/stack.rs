//! What optimized code needs of the VM stack, on which it has no frame.

use super::REGISTER_ARGUMENTS;
use crate::{JsResult, Value, Vm};

impl Vm {
    /// Runs an operation on the arguments above the stack's top, which stay there and stay alive meanwhile.
    ///
    /// # Safety
    /// `count` values have been put in place.
    #[inline(always)]
    pub unsafe fn with_outgoing<T>(
        &mut self,
        count: usize,
        run: impl FnOnce(&mut Vm, &[Value]) -> JsResult<T>,
    ) -> JsResult<T> {
        let (top, start) = (self.stack_top, self.outgoing());
        self.stack_top = start.wrapping_add(count);
        // SAFETY: the caller's promise.
        let result = run(self, unsafe { std::slice::from_raw_parts(start, count) });
        self.stack_top = top;
        result
    }

    /// Moves the stack's top past the arguments of the call that is starting, and gives their address. The function
    /// puts the top back when it returns.
    #[inline]
    pub fn keep_outgoing(&mut self, count: usize, first: [Value; REGISTER_ARGUMENTS]) -> JsResult<*const Value> {
        let start = self.outgoing();
        if start.wrapping_add(count) > self.stack_end {
            return Err(self.stack_overflow());
        }
        self.leave_results(first);
        self.stack_top = start.wrapping_add(count);
        Ok(start)
    }

    /// Writes a few values to the places of the next call's first arguments.
    #[inline(always)]
    pub fn leave_results<const N: usize>(&mut self, values: [Value; N]) {
        const { assert!(N <= REGISTER_ARGUMENTS) };
        // SAFETY: the stack has slack for these words.
        unsafe { self.outgoing().cast::<[Value; N]>().write(values) }
    }

    /// Runs code that takes over from the top frame, with that frame left in place but out of the list. The code
    /// must read the frame's registers before it allocates, since a collection clears them.
    ///
    /// # Safety
    /// There is a top frame.
    pub unsafe fn hiding_frame(&mut self, run: impl FnOnce() -> Value) -> Value {
        let frame = self.frame;
        // SAFETY: the caller's promise.
        self.frame = unsafe { (*frame).caller };
        self.hidden_frames.push(frame);
        let result = run();
        self.hidden_frames.pop();
        self.frame = frame;
        result
    }
}
