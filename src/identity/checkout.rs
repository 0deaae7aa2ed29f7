//! What tells one clone from another, wherever it is moved: an id, and a memo in its git directory.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::files::slashed;
use crate::text::hash;

const MEMO_FILE: &str = "brain-project";
const MEMO_VERSION: u32 = 1;
/// Agents make a worktree for each task. The oldest of more than this are forgotten; their sessions have the id.
const MOST_FOLDERS: usize = 1000;

/// Names one clone with all its worktrees, or one folder outside git.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CheckoutId(pub u64);

impl CheckoutId {
    /// From when the folder was made, and its inode. Renaming it changes neither, and nothing has to be written
    /// into a repository that `brain` was never run in. `None` on a file system that keeps no such time.
    pub fn inborn(folder: &Path) -> Option<Self> {
        let metadata = folder.metadata().ok()?;
        let born = metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos();
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
        #[cfg(not(unix))]
        let inode = 0;
        Some(Self(hash(format!("{born} {inode}"))))
    }
}

/// Whether `folder` was made after `time`, as far as the file system says.
pub fn is_younger_than(folder: &Path, time: SystemTime) -> bool {
    folder.metadata().and_then(|metadata| metadata.created()).is_ok_and(|born| born > time)
}

/// What a clone remembers of itself. It holds the id through a move to another disk or a restore from backup.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Memo {
    version: u32,
    pub id: CheckoutId,
    /// The git directory in which it was written.
    written_in: String,
    /// Every origin and working tree that it was seen with, oldest first.
    pub origins: Vec<String>,
    pub folders: Vec<String>,
    /// A digest of the vanished folders that were last examined for being its worktrees.
    pub examined: u64,
}

impl Memo {
    fn path(common_dir: &Path) -> PathBuf {
        common_dir.join(MEMO_FILE)
    }

    fn parse(common_dir: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(Self::path(common_dir)).ok()?).ok()
    }

    /// `None` in a clone that has none of its own. A copy of a clone that is still there is a new clone, since
    /// people start one project by copying another.
    pub fn read(common_dir: &Path) -> Option<Self> {
        let memo = Self::parse(common_dir)?;
        let source = Path::new(&memo.written_in);
        let is_elsewhere = || source != common_dir && dunce::canonicalize(source).is_ok_and(|real| real != common_dir);
        let is_same_folder = || CheckoutId::inborn(source).is_some_and(|id| Some(id) == CheckoutId::inborn(common_dir));
        let is_copy = is_elsewhere() && !is_same_folder() && Self::parse(source).is_some_and(|own| own.id == memo.id);
        (!is_copy).then_some(memo)
    }

    pub fn new(common_dir: &Path) -> Self {
        Self {
            version: MEMO_VERSION,
            id: CheckoutId::inborn(common_dir).unwrap_or_else(|| CheckoutId(fastrand::u64(..))),
            written_in: slashed(common_dir),
            origins: Vec::new(),
            folders: Vec::new(),
            examined: 0,
        }
    }

    pub fn add_origin(&mut self, origin: &str) {
        if !origin.is_empty() && !self.origins.iter().any(|known| known == origin) {
            self.origins.push(origin.to_owned());
        }
    }

    pub fn add_folder(&mut self, folder: &str) {
        if !self.folders.iter().any(|known| known == folder) {
            self.folders.push(folder.to_owned());
            self.folders.drain(..self.folders.len().saturating_sub(MOST_FOLDERS));
        }
    }

    /// Stores it unless it equals the one that `was_read`, and returns whether it is stored. A git directory may be
    /// read-only, as in an agent's sandbox, and the inborn id then serves.
    pub fn store(&mut self, common_dir: &Path, was_read: Option<&Self>) -> bool {
        self.written_in = slashed(common_dir);
        if self.version > MEMO_VERSION || was_read == Some(self) {
            return true;
        }
        // Hooks run side by side with no lock, so each writes a temporary file of its own.
        let write = || -> std::io::Result<()> {
            let mut file = tempfile::Builder::new().prefix(MEMO_FILE).tempfile_in(common_dir)?;
            file.as_file().set_permissions(common_dir.join("HEAD").metadata()?.permissions())?;
            file.write_all(&serde_json::to_vec(self)?)?;
            file.persist(Self::path(common_dir))?;
            Ok(())
        };
        write().is_ok()
    }
}
