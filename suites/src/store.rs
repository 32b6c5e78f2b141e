//! The output folder. A reader never sees half a file, and earlier results are moved aside, never overwritten.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::results::Results;

pub const RESULTS: &str = "results.json";
pub const PAGE: &str = "index.html";

pub struct Store {
    folder: PathBuf,
    moved_earlier: bool,
}

impl Store {
    /// Makes the folder and checks that it can be written, so that a mistake shows before anything is measured.
    pub fn open(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder)
            .and_then(|()| tempfile::tempfile_in(folder))
            .with_context(|| format!("cannot write into {}", folder.display()))?;
        Ok(Self { folder: folder.to_owned(), moved_earlier: false })
    }

    pub fn save(&mut self, results: &Results) -> Result<()> {
        let (path, bytes) = (self.folder.join(RESULTS), serde_json::to_vec(results)?);
        if !self.moved_earlier && fs::read(&path).is_ok_and(|earlier| earlier != bytes) {
            self.move_earlier().with_context(|| format!("cannot move the earlier {} aside", path.display()))?;
        }
        self.moved_earlier = true;
        write_whole(&path, &bytes)
    }

    /// `previous/results.json` is the last run's; older ones are numbered from the oldest.
    fn move_earlier(&self) -> std::io::Result<()> {
        let previous = self.folder.join("previous");
        fs::create_dir_all(&previous)?;
        if previous.join(RESULTS).exists() {
            let mut names = (1..).map(|number| previous.join(format!("results-{number}.json")));
            fs::rename(previous.join(RESULTS), names.find(|path| !path.exists()).unwrap_or_default())?;
        }
        for name in [PAGE, RESULTS].into_iter().filter(|name| self.folder.join(name).exists()) {
            fs::rename(self.folder.join(name), previous.join(name))?;
        }
        Ok(())
    }
}

/// Writes a file under another name and renames it into place.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        let mut file = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
