//! The one writer's lock.

use std::fs::{self, File};

use crate::error::{IoContext, Result};
use crate::repo::files;
use crate::sidecar::Home;

/// Held while the index, the archive or what was forgotten is written.
pub struct WriteLock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

impl WriteLock {
    pub fn wait(home: &Home) -> Result<Self> {
        home.create(&home.state())?;
        files::lock(&home.state().join("index.lock")).map(Self)
    }

    pub(super) fn attempt(home: &Home) -> Result<Option<Self>> {
        home.create(&home.state())?;
        let file = files::lock_file(&home.state().join("index.lock"))?;
        Ok(file.try_lock().is_ok().then(|| Self(file)))
    }

    /// Deletes the index, the only sure way to get text off its pages. What is costly to make stays.
    pub fn wipe(&self, home: &Home) -> Result<()> {
        let folder = home.index();
        let _ = fs::remove_file(folder.join("seal.json"));
        for entry in fs::read_dir(&folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| ![home.vectors(), home.generated()].contains(&entry.path()))
        {
            let path = entry.path();
            if path.is_dir() { fs::remove_dir_all(&path) } else { files::remove_if_present(&path) }
                .cannot("delete", &path)?;
        }
        Ok(())
    }
}
