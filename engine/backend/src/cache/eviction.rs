//! Keeps a cache's folder from growing for ever. The folder may hold other files, which are neither counted nor removed.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

const MAX_BYTES: u64 = 1 << 30;
/// Listing the folder is slow, so a process does it before its first write, and again each time it has written this.
const BYTES_BETWEEN_LISTINGS: u64 = MAX_BYTES / 16;

/// If a listing is due, removes the entries that were read longest ago until `bytes` more fit.
pub(super) fn make_room(folder: &Path, bytes: u64) {
    static WRITTEN: AtomicU64 = AtomicU64::new(BYTES_BETWEEN_LISTINGS);
    if WRITTEN.fetch_add(bytes, Ordering::Relaxed) + bytes < BYTES_BETWEEN_LISTINGS {
        return;
    }
    WRITTEN.store(0, Ordering::Relaxed);
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|file| file.path()).filter(|path| is_entry(path));
    let mut entries: Vec<_> = paths.filter_map(|path| Some((path.symlink_metadata().ok()?, path))).collect();
    entries.sort_by_key(|(file, _)| std::cmp::Reverse(file.atime()));
    let mut total = bytes;
    for (file, path) in entries {
        total = total.saturating_add(file.len());
        if total > MAX_BYTES {
            // Another process may have been first.
            let _ = std::fs::remove_file(path);
        }
    }
}

fn is_entry(path: &Path) -> bool {
    let is_key = |stem: &[u8]| stem.len() == 32 && stem.iter().all(u8::is_ascii_hexdigit);
    path.extension().is_some_and(|extension| extension == "bytecode" || extension == "native")
        && path.file_stem().is_some_and(|stem| is_key(stem.as_encoded_bytes()))
}
