//! The event loop.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use tierup_vm::{JsResult, Vm};

pub fn now(_vm: &Vm) -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

pub fn run(vm: &mut Vm) -> JsResult<()> {
    vm.check_stack()
}
