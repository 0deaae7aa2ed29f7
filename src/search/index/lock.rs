//! The one writer's lock, and the lock that keeps a reader from opening an index that is being deleted.

use std::fs::{self, File};
use std::path::PathBuf;

use super::seal::Seal;
use crate::error::{IoContext, Result};
use crate::files;
use crate::store::Home;

/// Held while the index, the archive or what was forgotten is written.
pub struct WriteLock {
    /// Closing it releases the lock.
    _file: File,
}

fn write_lock_path(home: &Home) -> PathBuf {
    home.state().join("index.lock")
}

fn wipe_lock_path(home: &Home) -> PathBuf {
    home.state().join("wipe.lock")
}

/// Holds off a wipe for as long as it takes to open the index's files. Once open, they outlive their deletion.
pub(super) fn hold_off_wipe(home: &Home) -> Option<File> {
    File::open(wipe_lock_path(home)).ok().filter(|file| file.lock_shared().is_ok())
}

impl WriteLock {
    pub fn wait(home: &Home) -> Result<Self> {
        home.create(&home.state())?;
        files::lock(&write_lock_path(home)).map(|file| Self { _file: file })
    }

    /// `None` while another process holds it.
    pub(super) fn attempt(home: &Home) -> Result<Option<Self>> {
        home.create(&home.state())?;
        let file = files::lock_file(&write_lock_path(home))?;
        Ok(file.try_lock().is_ok().then(|| Self { _file: file }))
    }

    /// Deletes the index, as only that surely gets text out of its files. Vectors and an LLM's texts stay.
    pub fn wipe(&self, home: &Home) -> Result<()> {
        self.wipe_all_but(home, &[home.vectors(), home.generated()])
    }

    /// Before a first index. No text has to go, so what is known of the code stays too.
    pub(super) fn clear(&self, home: &Home) -> Result<()> {
        self.wipe_all_but(home, &[home.vectors(), home.generated(), home.evidence()])
    }

    fn wipe_all_but(&self, home: &Home, kept: &[PathBuf]) -> Result<()> {
        let _readers = files::lock(&wipe_lock_path(home))?;
        let folder = home.index();
        // The seal goes first, so that a kill leaves nothing that looks whole.
        let _ = fs::remove_file(Seal::path(home));
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let path = entry.path();
            if kept.contains(&path) {
                continue;
            }
            let removal = if path.is_dir() { fs::remove_dir_all(&path) } else { files::remove_if_present(&path) };
            removal.cannot("delete", &path)?;
        }
        Ok(())
    }
}
