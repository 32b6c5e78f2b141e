//! How much memory the machine can spare for a heap.

use std::sync::LazyLock;

/// 4 GiB, or half of what the machine or the container has if that is less. The other half is for garbage, for the
/// copy that a growing array needs, and for the compilers.
pub(crate) fn default_heap_limit() -> usize {
    static LIMIT: LazyLock<usize> = LazyLock::new(|| {
        let system = rustix::system::sysinfo();
        let physical = system.totalram as usize * system.mem_unit as usize;
        let container = std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok();
        let allowed = container.and_then(|text| text.trim().parse().ok()).unwrap_or(usize::MAX);
        (physical.min(allowed) / 2).min(4 << 30)
    });
    *LIMIT
}
