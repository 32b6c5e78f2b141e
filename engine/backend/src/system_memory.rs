//! How much memory the machine can spare.

use std::sync::LazyLock;

/// Half of what the machine or the container has. The other half is for garbage, for the copy that a growing array
/// needs, for the compilers, and for other processes.
static SHARE: LazyLock<usize> = LazyLock::new(|| {
    let system = rustix::system::sysinfo();
    let physical = system.totalram as usize * system.mem_unit as usize;
    let container = std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok();
    physical.min(container.and_then(|text| text.trim().parse().ok()).unwrap_or(usize::MAX)) / 2
});

pub(crate) fn default_heap_limit() -> usize {
    (*SHARE).min(4 << 30)
}

/// Whether the pages that this process has touched are more than its share.
pub fn is_scarce() -> bool {
    let sizes = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let resident = sizes.split(' ').nth(1).and_then(|pages| pages.parse::<usize>().ok());
    resident.is_some_and(|pages| pages * rustix::param::page_size() > *SHARE)
}
