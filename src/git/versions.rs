//! Many files at once: those of the working tree, and those that old commits had otherwise.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::program::malformed;
use super::{Commit, Entry, EntryKind, Git, ObjectId};
use crate::error::Result;

/// More paths than this might not fit on a command line.
const MOST_PATH_ARGUMENTS: usize = 100;

/// A file, link or submodule as some commit has it.
#[derive(Debug, Clone)]
pub struct FileVersion {
    pub path: String,
    pub entry: Entry,
}

/// A file that is tracked, or untracked and not ignored. A tracked one may have been deleted.
pub struct WorkingFile {
    pub path: String,
    /// What the index has, if a sparse checkout leaves the file out.
    pub left_out: Option<ObjectId>,
}

#[derive(Default)]
pub struct WorkingFiles {
    pub files: Vec<WorkingFile>,
    /// The topmost folders that hold no tracked file, empty ones included.
    pub untracked_folders: Vec<String>,
}

impl Serialize for ObjectId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_string())
    }
}

impl<'de> Deserialize<'de> for ObjectId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// One path in several old commits, and in the commit that they are compared with.
#[derive(Default)]
struct Compared {
    /// Each distinct version once.
    old: Vec<Entry>,
    new: Option<Entry>,
}

impl Git {
    /// The content of a file, if this clone has it and it is no larger than `limit`. It never starts a process.
    pub fn stored_blob(&self, id: ObjectId, limit: usize) -> Option<Vec<u8>> {
        self.with_store(id, |store| {
            let (size, _kind) = store.read_header(id.0).ok()?;
            if size > limit { None } else { Some(store.read(id.0).ok()?.data().to_vec()) }
        })
    }

    /// Whether this clone has the object. A partial one may lack it.
    pub fn has_object(&self, id: ObjectId) -> bool {
        self.with_store(id, |store| Some(store.exists_ext(id.0, git2::OdbLookupFlags::NO_REFRESH))) == Some(true)
    }

    /// Every version of a file that one of the `old` commits has and `new` does not, in order of path. Of the files
    /// in `also`, the version that `new` has counts too. What a partial clone lacks is left out.
    ///
    /// All the commits are walked together, so a folder that many of them share is read once, and one that is as in
    /// `new` is not read at all. The walk ends early once `may_read` refuses a folder.
    pub fn versions_unlike(
        &self,
        old: &[Commit],
        new: Option<&Commit>,
        also: &BTreeSet<String>,
        may_read: &dyn Fn() -> bool,
    ) -> Vec<FileVersion> {
        let mut root = Compared { old: Vec::new(), new: new.map(Entry::root_of) };
        for commit in old {
            root.add_old(Entry::root_of(commit));
        }
        let mut versions = Vec::new();
        let mut waiting = vec![(String::new(), root)];
        while let Some((path, mut compared)) = waiting.pop() {
            let folder = if path.is_empty() { String::new() } else { format!("{path}/") };
            let is_wanted_anyway = !also.is_empty()
                && (also.contains(&path)
                    || also.range(folder.clone()..).next().is_some_and(|next| next.starts_with(&folder)));
            if !is_wanted_anyway {
                compared.old.retain(|entry| Some(*entry) != compared.new);
            }
            let mut children: BTreeMap<String, Compared> = BTreeMap::new();
            for entry in compared.old {
                if entry.kind != EntryKind::Folder {
                    versions.push(FileVersion { path: path.clone(), entry });
                    continue;
                }
                if !may_read() {
                    return versions;
                }
                for (name, child) in self.children(entry).unwrap_or_default() {
                    children.entry(name).or_default().add_old(child);
                }
            }
            if let Some(new) = compared.new.filter(|_| !children.is_empty()) {
                for (name, child) in self.children(new).unwrap_or_default() {
                    if let Some(compared) = children.get_mut(&name) {
                        compared.new = Some(child);
                    }
                }
            }
            for (name, child) in children.into_iter().rev() {
                let is_same = child.old.len() == 1 && child.old.first() == child.new.as_ref();
                if is_wanted_anyway || !is_same {
                    waiting.push((format!("{folder}{name}"), child));
                }
            }
        }
        versions
    }

    /// The files of the working tree. `git` lists them several times faster than libgit2, which is the fallback.
    pub fn working_files(&self) -> Result<WorkingFiles> {
        self.working_files_by_program().or_else(|_| self.working_files_by_status())
    }

    fn working_files_by_program(&self) -> Result<WorkingFiles> {
        let untracked = ["--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard"];
        let mut found = WorkingFiles::default();
        for record in self.ask_list(&[&untracked[..], &["--directory", "-t", "--stage"]].concat(), '\0')? {
            if let Some(path) = record.strip_prefix("? ") {
                match path.strip_suffix('/') {
                    Some(folder) => found.untracked_folders.push(folder.to_owned()),
                    None => found.files.push(WorkingFile { path: path.to_owned(), left_out: None }),
                }
                continue;
            }
            // A letter for the file's state, its mode, its id and its stage.
            let (about, path) = record.split_once('\t').ok_or_else(|| malformed("index"))?;
            let left_out = about.strip_prefix("S ").and_then(|rest| rest.split(' ').nth(1));
            found
                .files
                .push(WorkingFile { path: path.to_owned(), left_out: left_out.map(ObjectId::parse).transpose()? });
        }
        if !found.untracked_folders.is_empty() {
            let mut args = [&untracked[..], &["--"]].concat();
            if found.untracked_folders.len() <= MOST_PATH_ARGUMENTS {
                args.extend(found.untracked_folders.iter().map(String::as_str));
            }
            // What still ends in a slash is another repository.
            let inside = self.ask_list(&args, '\0')?.into_iter().filter(|path| !path.ends_with('/'));
            found.files.extend(inside.map(|path| WorkingFile { path, left_out: None }));
        }
        Ok(found)
    }

    fn working_files_by_status(&self) -> Result<WorkingFiles> {
        let mut found = WorkingFiles::default();
        for file in self.staged(|_| true)? {
            found.files.push(WorkingFile { path: file.path, left_out: file.is_skipped.then_some(file.entry.id) });
        }
        let uncommitted = self.uncommitted()?.into_iter().filter(|path| !path.ends_with('/'));
        found.files.extend(uncommitted.map(|path| WorkingFile { path, left_out: None }));
        Ok(found)
    }
}

impl Compared {
    fn add_old(&mut self, entry: Entry) {
        if !self.old.contains(&entry) {
            self.old.push(entry);
        }
    }
}
