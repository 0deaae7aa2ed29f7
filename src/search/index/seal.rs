//! What a writer leaves so that a query can tell, with a few `stat` calls, that the index is whole and current.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::keywords;
use crate::error::Result;
use crate::files;
use crate::files::Durability;
use crate::files::stamp::FilesStamp;
use crate::store::{Home, catalog};
use crate::transcript::Millis;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Seal {
    /// A hash of the version, settings, prices and what was forgotten.
    pub recipe: u64,
    /// A random number that is new each time the index is made from nothing. It is `None` until that is done,
    /// as there is no earlier commit to answer from meanwhile.
    #[serde(default)]
    pub generation: Option<u64>,
    /// A digest of the index's own files; `None` while they are being written.
    pub files: Option<u64>,
    /// Of the transcript files that it has read.
    pub transcripts: Option<u64>,
    /// Some sessions' keywords wait for a query that searches.
    #[serde(default)]
    pub has_deferred: bool,
    /// When the oldest session passes `retention_days`.
    pub expires: Option<Millis>,
}

impl Seal {
    pub fn path(home: &Home) -> PathBuf {
        home.index().join("seal.json")
    }

    pub fn read(home: &Home) -> Option<Self> {
        serde_json::from_slice(&fs::read(Self::path(home)).ok()?).ok()
    }

    /// Whether it was made by `recipe`, and nothing in it has expired.
    pub fn holds(&self, recipe: u64, now: Millis) -> bool {
        self.recipe == recipe && self.expires.is_none_or(|expires| now < expires)
    }

    /// Whether the index's files have changed since it was closed.
    pub fn is_broken(&self, home: &Home) -> bool {
        self.files.is_some_and(|files| files != own_files(home))
    }

    pub fn write(&self, home: &Home) -> Result<()> {
        let path = Self::path(home);
        files::replace(&path, &serde_json::to_vec(self).expect("a seal is plain data"), Durability::Cached, &path)
    }
}

/// A digest of the sizes and times of the index's files.
pub fn own_files(home: &Home) -> u64 {
    let segments =
        files::list(&keywords::folder(home)).into_iter().filter(|path| !files::file_name(path).ends_with(".lock"));
    FilesStamp::of(segments.chain([catalog::path(home)])).current
}
