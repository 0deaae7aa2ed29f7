//! Which files are brains, and where the files that belong to each one lie.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::find::{FOLDER, PENDING};
use crate::document::compact;
use crate::error::{Error, IoContext, Result};
use crate::files::{self, confine};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BrainFile {
    pub path: PathBuf,
    /// Its file name without `.md`.
    pub name: String,
    /// The folder with its settings and git's files: the standard one, or its custom root.
    pub home: PathBuf,
}

impl BrainFile {
    pub fn at(path: PathBuf) -> Self {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let home = path.ancestors().find(|dir| dir.ends_with(FOLDER)).or(path.parent()).unwrap_or(&path).to_owned();
        Self { path, name, home }
    }

    pub fn dir(&self) -> &Path {
        self.path.parent().unwrap_or(&self.home)
    }

    /// Its name with any sub-folder, as `--brain` takes it.
    pub fn label(&self) -> String {
        files::slashed(&self.path.strip_prefix(&self.home).unwrap_or(&self.path).with_extension(""))
    }

    pub fn pending_dir(&self) -> PathBuf {
        self.dir().join(PENDING)
    }

    pub fn compacted_dir(&self) -> PathBuf {
        self.dir().join(compact::FOLDER)
    }

    pub fn backup(&self) -> PathBuf {
        files::with_suffix(&self.path, "bak")
    }

    /// A brain in a sub-folder may have a settings file of its own.
    pub fn settings(&self) -> PathBuf {
        let own = self.dir().join("config.yaml");
        if self.dir() != self.home && own.symlink_metadata().is_ok() { own } else { self.home.join("config.yaml") }
    }

    /// Whether `path` is one of the files that `brain` keeps, rather than the user's work.
    pub fn owns(&self, path: &Path) -> bool {
        // Their names start with the brain's own, which counts too.
        let is_backup_or_journal =
            path.parent() == Some(self.dir()) && files::file_name(path).starts_with(files::file_name(&self.path));
        (self.home.ends_with(FOLDER) && path.starts_with(&self.home))
            || is_backup_or_journal
            || path.starts_with(self.pending_dir())
            || path.starts_with(self.compacted_dir())
    }

    /// The file that holds its bytes. A symbolic link is followed only to Markdown inside the repository.
    pub fn target(&self) -> Result<PathBuf> {
        confine::check(&self.path)?;
        if !self.path.is_symlink() {
            return Ok(self.path.clone());
        }
        let target = dunce::canonicalize(&self.path).cannot("follow the link", &self.path)?;
        if !files::is_markdown(&target) {
            return Err(Error::new(format!("{} links to a file that is not Markdown", self.path.display()))
                .hint("Point the link at a .md file, or delete it."));
        }
        Ok(target)
    }
}

/// Whether a folder of this name holds parts of brains rather than brains.
pub(super) fn is_reserved(name: &OsStr) -> bool {
    name == compact::FOLDER || name == PENDING
}

/// Whether `path`, below a folder of brains, is one.
pub fn is_brain_path(path: &Path) -> bool {
    let name = files::file_name(path);
    files::is_markdown(path)
        && !name.eq_ignore_ascii_case("readme.md")
        && !name.starts_with('.')
        && !path.iter().any(is_reserved)
}

/// The brains in `folder` and below it, in order of name.
pub(super) fn brains_in(folder: &Path) -> Vec<BrainFile> {
    let mut brains = Vec::new();
    if confine::check(folder).is_err() || !folder.is_dir() {
        return brains;
    }
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| !is_reserved(entry.file_name())).flatten() {
        if !entry.file_type().is_dir() && entry.path().strip_prefix(folder).is_ok_and(is_brain_path) {
            brains.push(BrainFile::at(entry.into_path()));
        }
    }
    brains
}
