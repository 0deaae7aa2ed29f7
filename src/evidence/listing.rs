//! The files of the code as it is, and which of them have changed since some earlier look.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::SystemTime;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::budget::{Budget, Work};
use super::code::{file_name, kinds};
use super::reading::{Content, Source, on_all_cores};
use super::touched;
use crate::error::Result;
use crate::files::repository::RepositoryFolders;
use crate::files::stamp::{FilesStamp, Stamp};
use crate::git::{Git, ObjectId, WorkingFile};
use crate::text::hash;

/// About how many bytes of git's index one file takes.
const INDEX_BYTES_PER_FILE: u64 = 90;

/// Neighbours in the listing mostly share a folder, which is opened once for each batch.
const FILES_PER_BATCH: usize = 16;

/// Counts the looks that found a change. Nothing was seen in generation 0.
pub type Generation = u32;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Listing {
    pub generation: Generation,
    /// In order of path. A brain's own files are left out.
    pub files: Vec<KnownFile>,
    /// While these and `git_stamp` stay as they are, no file has come or gone.
    pub watched: Vec<Watched>,
    /// Of git's index and the clone's own list of ignored files.
    pub git_stamp: u64,
    /// The paths of files up to this generation have passed the privacy rules.
    pub screened: Generation,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct KnownFile {
    pub path: String,
    /// Its content, if that is not in the working tree.
    pub blob: Option<ObjectId>,
    /// Whether it is a regular file that may be code. Only then is its stamp kept current.
    pub is_code: bool,
    pub stamp: u64,
    /// What [`touched::moment`] gave when the stamp was taken.
    pub touched: Option<i64>,
    pub changed_in: Generation,
}

/// A folder, or a list of ignored files.
#[derive(Debug, Serialize, Deserialize)]
pub struct Watched {
    path: String,
    stamp: u64,
    /// It may be empty, and so be in no file's path.
    is_untracked: bool,
}

impl KnownFile {
    fn in_git(path: String, blob: ObjectId, is_code: bool, changed_in: Generation) -> Self {
        Self { path, blob: Some(blob), is_code, stamp: 0, touched: None, changed_in }
    }

    /// Takes its stamp anew, and returns whether that has changed.
    fn take_stamp(&mut self, root: &Path) -> bool {
        let now = SystemTime::now();
        let Ok(metadata) = root.join(&self.path).symlink_metadata() else { return false };
        let stamp = Stamp::of(&metadata);
        let has_changed = stamp.digest != self.stamp;
        if has_changed {
            self.stamp = stamp.settled(now);
            self.touched = touched::moment(&metadata, now);
        }
        has_changed
    }

    pub fn source(&self) -> Source<'_> {
        let content = self.blob.map_or(Content::OnDisk, Content::InGit);
        Source { path: &self.path, content: if self.is_code { content } else { Content::Unread } }
    }
}

/// The stamp of whatever is at `path` itself.
pub fn stamp_at(root: &Path, path: &str) -> Option<Stamp> {
    root.join(path).symlink_metadata().ok().map(|metadata| Stamp::of(&metadata))
}

impl Listing {
    pub fn of_commit(git: &Git, id: ObjectId) -> Result<Self> {
        let mut files = Vec::new();
        for version in git.versions_unlike(&[git.commit(id)?], None, &BTreeSet::new(), &|| true) {
            let is_code = version.entry.kind.is_file() && kinds::may_be_code(&version.path);
            files.push(KnownFile::in_git(version.path, version.entry.id, is_code, 1));
        }
        files.retain(|file| !kinds::is_of_a_brain(&file.path));
        files.sort_by(|first, second| first.path.cmp(&second.path));
        Ok(Self { generation: 1, files, ..Self::default() })
    }

    pub fn get(&self, path: &str) -> Option<&KnownFile> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|at| &self.files[at])
    }

    /// The paths that the privacy rules have not seen yet.
    pub fn unscreened_paths(&self) -> Vec<&str> {
        let files = self.files.iter().filter(|file| file.changed_in > self.screened).map(|file| &file.path);
        let folders = self.watched.iter().filter(|watched| watched.is_untracked).map(|watched| &watched.path);
        files.chain(folders).map(String::as_str).collect()
    }

    /// Brings it up to date with the working tree, and returns whether anything in it changed. Git is asked for the
    /// files only if a folder has changed.
    pub fn refresh(&mut self, git: &Git, budget: &Budget) -> Result<bool> {
        budget.spend(Work::Stat, self.watched.len())?;
        let git_stamp = git_stamp(git);
        let is_unchanged =
            |watched: &Watched| stamp_at(git.root(), &watched.path).is_some_and(|stamp| stamp.digest == watched.stamp);
        if self.generation == 0 || git_stamp.current != self.git_stamp || !self.watched.iter().all(is_unchanged) {
            let expected = self.files.len().max((git.index_size() / INDEX_BYTES_PER_FILE) as usize);
            budget.spend(Work::Listed, expected)?;
            budget.spend(Work::Stat, expected)?;
            self.list_anew(git)?;
            self.git_stamp = git_stamp.settled;
            return Ok(true);
        }
        budget.spend(Work::Stat, self.files.len())?;
        let batches: Vec<&[KnownFile]> = self.files.chunks(FILES_PER_BATCH).collect();
        let suspects = on_all_cores(git, &batches, |git, batch| touched::suspects(git.root(), batch));
        let next = self.generation + 1;
        for (batch, suspects) in self.files.chunks_mut(FILES_PER_BATCH).zip(suspects) {
            for at in suspects {
                if batch[at].take_stamp(git.root()) {
                    batch[at].changed_in = next;
                    self.generation = next;
                }
            }
        }
        Ok(self.generation == next)
    }

    fn list_anew(&mut self, git: &Git) -> Result<()> {
        let started = SystemTime::now();
        let mut found = git.working_files()?;
        found.files.retain(|file| !kinds::is_of_a_brain(&file.path));
        found.files.sort_by(|first, second| first.path.cmp(&second.path));
        // A file in conflict is listed several times.
        found.files.dedup_by(|first, second| first.path == second.path);

        let mut watched: BTreeSet<&str> = found.untracked_folders.iter().map(String::as_str).collect();
        watched.insert("");
        for file in &found.files {
            if file_name(&file.path) == ".gitignore" {
                watched.insert(&file.path);
            }
            for folder in folders_above(&file.path) {
                if !watched.insert(folder) {
                    break;
                }
            }
        }
        let links = self.watch(git.root(), watched, started);
        let untracked: HashSet<&String> = found.untracked_folders.iter().collect();
        for watched in &mut self.watched {
            watched.is_untracked = untracked.contains(&watched.path);
        }

        let next = self.generation + 1;
        let earlier = &*self;
        let files = on_all_cores(git, &found.files, |git, file| {
            let is_behind_link = !links.is_empty() && folders_above(&file.path).any(|folder| links.contains(folder));
            if is_behind_link { None } else { earlier.look_at(git.root(), file, next) }
        });
        self.files = files.into_iter().flatten().collect();
        self.generation = next;
        Ok(())
    }

    /// Takes the stamps of `paths`, whose files were listed from `started` on. Returns those that are links.
    fn watch<'a>(&mut self, root: &Path, paths: BTreeSet<&'a str>, started: SystemTime) -> HashSet<&'a str> {
        let mut links = HashSet::default();
        self.watched.clear();
        for path in paths {
            let Ok(metadata) = root.join(path).symlink_metadata() else { continue };
            if metadata.is_symlink() {
                links.insert(path);
            }
            let stamp = Stamp::of(&metadata);
            let changed_meanwhile = (started..=SystemTime::now()).contains(&stamp.modified);
            let stamp = if changed_meanwhile { !stamp.digest } else { stamp.settled(started) };
            self.watched.push(Watched { path: path.to_owned(), stamp, is_untracked: false });
        }
        links
    }

    /// The entry for a file that git listed. `None` if it was deleted.
    fn look_at(&self, root: &Path, file: &WorkingFile, generation: Generation) -> Option<KnownFile> {
        let now = SystemTime::now();
        let path = file.path.clone();
        let changed_in = |is_same: &dyn Fn(&KnownFile) -> bool| {
            self.get(&file.path).filter(|earlier| is_same(earlier)).map_or(generation, |earlier| earlier.changed_in)
        };
        let Ok(metadata) = root.join(&path).symlink_metadata() else {
            let blob = file.left_out?;
            let changed_in = changed_in(&|earlier| earlier.blob == Some(blob));
            return Some(KnownFile::in_git(path, blob, kinds::may_be_code(&file.path), changed_in));
        };
        let stamp = Stamp::of(&metadata);
        Some(KnownFile {
            is_code: metadata.is_file() && kinds::may_be_code(&path),
            path,
            blob: None,
            stamp: stamp.settled(now),
            touched: touched::moment(&metadata, now),
            changed_in: changed_in(&|earlier| earlier.stamp == stamp.digest),
        })
    }
}

/// The folders that hold `path`, nearest first, without the root.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[..at])
}

/// Stands for a path where a false match costs only the reading of a file.
pub fn path_key(path: &str) -> u32 {
    hash(path) as u32
}

fn git_stamp(git: &Git) -> FilesStamp {
    let index = RepositoryFolders::at(git.root()).map(|folders| folders.own_dir.join("index"));
    FilesStamp::of(index.into_iter().chain([git.common_dir().join("info/exclude")]))
}
