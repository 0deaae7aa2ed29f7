//! What the sidecar must remember through a rebuild: what was forgotten, and which projects there are.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Home;
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::files::Durability;
use crate::privacy::Banned;
use crate::text::short_hash;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// Reads a file of state. One that is damaged is an error: going on without it could bring forgotten text back.
pub fn read<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    read_up_to(VERSION, path)
}

/// As [`read`], for a kind of file that has versions of its own.
pub fn read_up_to<T: DeserializeOwned + Default>(latest_version: u32, path: &Path) -> Result<T> {
    let bytes = match fs::read(path) {
        Err(error) if matches!(error.kind(), std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory) => {
            return Ok(T::default());
        }
        bytes => bytes.cannot("read", path)?,
    };
    let damaged = |cause: serde_json::Error| {
        Error::new(format!("{}: {cause}", path.display()))
            .hint("Restore the file from a backup, or delete it to go on without what it recorded.")
    };
    // The version is read first, as a newer file's content may have any shape.
    let stored: Versioned<()> = serde_json::from_slice(&bytes).map_err(damaged)?;
    if stored.version > latest_version {
        return Err(Error::new(format!("{}: it was written by a newer version", path.display())).hint("Upgrade brain."));
    }
    serde_json::from_slice(&bytes).map_err(damaged)
}

/// The caller holds the lock that covers the file.
pub fn write<T: Serialize>(home: &Home, path: &Path, content: &T, durability: Durability) -> Result<()> {
    write_as(VERSION, home, path, content, durability)
}

/// As [`write`], for a kind of file that has versions of its own.
pub fn write_as<T: Serialize>(
    version: u32,
    home: &Home,
    path: &Path,
    content: &T,
    durability: Durability,
) -> Result<()> {
    home.create(path.parent().unwrap_or(home.root()))?;
    let bytes = serde_json::to_vec(&Versioned { version, content }).expect("state is plain data");
    files::replace(path, &bytes, durability, path)
}

/// Hashes only: no forgotten text or id is kept.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Forgotten {
    pub sessions: HashSet<u64>,
    /// Their events, of which a fork may hold copies.
    pub events: HashSet<u64>,
    pub texts: Vec<Banned>,
}

impl Forgotten {
    pub fn path(home: &Home) -> PathBuf {
        home.state().join("forgotten.json")
    }

    pub fn read(home: &Home) -> Result<Self> {
        read(&Self::path(home))
    }

    /// The texts alone, which every save and briefing needs.
    pub fn read_texts(home: &Home) -> Result<Vec<Banned>> {
        #[derive(Default, Deserialize)]
        struct Texts {
            texts: Vec<Banned>,
        }
        read::<Texts>(&Self::path(home)).map(|stored| stored.texts)
    }
}

#[derive(Default, Serialize, Deserialize)]
struct KnownProject {
    folder: PathBuf,
}

/// Notes a folder that has a brain, for `--all`. A file each, so that no lock is needed.
pub fn register_project(home: &Home, folder: &Path) {
    let path = home.state().join("projects").join(short_hash(files::slashed(folder), 16));
    if !path.exists() {
        // A save or a query works even if its project could not be noted.
        let _ = write(home, &path, &KnownProject { folder: folder.to_owned() }, Durability::Cached);
    }
}

pub fn known_projects(home: &Home) -> Vec<PathBuf> {
    files::list(&home.state().join("projects"))
        .iter()
        .filter_map(|path| read::<KnownProject>(path).ok())
        .map(|project| project.folder)
        .collect()
}
