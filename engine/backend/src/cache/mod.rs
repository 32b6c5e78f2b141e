//! The code cache: a folder of files that outlive the process, for any kind of compiled code.
//!
//! A file is named for its key, and ends in a checksum over its contents, its key and the executable that wrote it. So
//! one that is damaged, misplaced or stale reads as missing, and is then replaced. A file appears whole, by a rename.
//! The cache only ever saves time: failing to read or write it is not an error.

mod eviction;
mod machine_code;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, Weak};

use xxhash_rust::xxh3::xxh3_128;

pub use machine_code::{Relocatable, SYMBOL_NAMESPACE};

use crate::{Backend, Effort, Events, Target, lock};

/// Tells this build from every other, those of the same version included. Without it nothing is cached.
static BUILD: LazyLock<Option<u128>> = LazyLock::new(|| {
    // This is still the running file after another has been installed in its place.
    let file = std::fs::metadata("/proc/self/exe").ok()?;
    let identity = (env!("CARGO_PKG_VERSION"), file.len(), file.mtime(), file.mtime_nsec());
    Some(xxh3_128(format!("{identity:?}").as_bytes()))
});

static OPEN_RECORDS: Mutex<Vec<Weak<Records>>> = Mutex::new(Vec::new());

/// The place in the cache for one key.
pub struct Entry {
    folder: PathBuf,
    name: String,
    seal: u128,
    events: Events,
}

/// Makes a cache's folder, for its owner alone, unless it exists.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

impl Backend {
    /// The entry whose key is all of `parts`, if the `cache` setting names a folder.
    pub fn cache_entry(&self, extension: &str, parts: &[&[u8]]) -> Option<Entry> {
        let folder = Some(&self.settings().cache).filter(|folder| !folder.is_empty())?;
        let key = xxh3_128(&parts.iter().flat_map(|part| xxh3_128(part).to_le_bytes()).collect::<Vec<_>>());
        let name = format!("{key:032x}.{extension}");
        Some(Entry { folder: folder.into(), name, seal: key ^ (*BUILD)?, events: self.events().clone() })
    }

    /// The part of a key that machine code needs: the processor's features, and the settings.
    pub fn machine_code_key(&self) -> Option<String> {
        let isa = Target::new(Effort::Full).isa().ok()?;
        let features = isa.isa_flags().into_iter().map(|flag| flag.to_string());
        let settings = self.settings().entries().into_iter().filter(|entry| !matches!(entry.key, "cache" | "timeline"));
        Some(
            features.chain(settings.map(|entry| entry.value)).fold(isa.triple().to_string(), |key, it| key + " " + &it),
        )
    }
}

impl Entry {
    fn checksum(&self, contents: &[u8]) -> [u8; 16] {
        (xxh3_128(contents) ^ self.seal).to_le_bytes()
    }

    /// Counts as a hit or as a miss.
    pub fn read(&self) -> Option<Vec<u8>> {
        let contents = std::fs::read(self.folder.join(&self.name)).ok().and_then(|mut bytes| {
            let (contents, checksum) = bytes.split_last_chunk()?;
            let length = (*checksum == self.checksum(contents)).then_some(contents.len())?;
            bytes.truncate(length);
            Some(bytes)
        });
        self.events.count_cache_read(contents.is_some());
        contents
    }

    pub fn write(&self, contents: &[u8]) {
        let attempt = || -> io::Result<()> {
            create_folder(&self.folder)?;
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(contents)?;
            file.write_all(&self.checksum(contents))?;
            Ok(file.persist(self.folder.join(&self.name)).map(drop)?)
        };
        eviction::make_room(&self.folder, contents.len() as u64);
        let _ = attempt();
    }
}

/// An entry that grows while a program runs. It is written when it is dropped, or by [`flush`].
pub struct Records {
    entry: Entry,
    /// The records by their numbers, and whether they differ from the file's.
    state: Mutex<(BTreeMap<u64, Vec<u8>>, bool)>,
}

impl Records {
    pub fn open(entry: Entry) -> Arc<Records> {
        let bytes = entry.read().unwrap_or_default();
        let stored: Vec<(u64, &[u8])> = postcard::from_bytes(&bytes).unwrap_or_default();
        let stored = stored.into_iter().map(|(number, record)| (number, record.to_vec())).collect();
        let records = Arc::new(Records { entry, state: Mutex::new((stored, false)) });
        let mut open = lock(&OPEN_RECORDS);
        open.retain(|records| records.strong_count() > 0);
        open.push(Arc::downgrade(&records));
        records
    }

    /// What `read` makes of each record.
    pub fn filter_map<T>(&self, read: impl Fn(&[u8]) -> Option<T>) -> Vec<T> {
        lock(&self.state).0.values().filter_map(|record| read(record)).collect()
    }

    /// Adds a record, or replaces the one of its number.
    pub fn insert(&self, number: u64, record: Vec<u8>) {
        let (records, has_changed) = &mut *lock(&self.state);
        records.insert(number, record);
        *has_changed = true;
    }

    fn write(&self) {
        let (records, has_changed) = &mut *lock(&self.state);
        if std::mem::take(has_changed)
            && let Ok(bytes) = postcard::to_allocvec(records)
        {
            self.entry.write(&bytes);
        }
    }
}

impl Drop for Records {
    fn drop(&mut self) {
        self.write();
    }
}

/// Writes all [`Records`], for a process that ends without dropping its engines.
pub fn flush() {
    lock(&OPEN_RECORDS).iter().filter_map(Weak::upgrade).for_each(|records| records.write());
}
