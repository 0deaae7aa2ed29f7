//! The folders and files of a commit, and how two commits differ.

use std::collections::BTreeMap;

use git2::Oid;

use super::program::malformed;
use super::{Commit, Git, ObjectId, lossy};
use crate::error::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    Folder,
    File,
    Executable,
    Link,
    Submodule,
}

impl EntryKind {
    pub(super) fn of_mode(mode: u32) -> Self {
        match mode & 0o170_000 {
            0o040_000 => Self::Folder,
            0o120_000 => Self::Link,
            0o160_000 => Self::Submodule,
            _ if mode & 0o100 != 0 => Self::Executable,
            _ => Self::File,
        }
    }

    pub fn is_file(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }
}

/// What a commit or the index has at some path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry {
    pub id: ObjectId,
    pub kind: EntryKind,
}

impl Entry {
    pub(super) fn root_of(commit: &Commit) -> Self {
        Self { id: commit.tree, kind: EntryKind::Folder }
    }
}

/// The entries of the tree `id` whose names are `wanted`. Each is stored as `MODE NAME`, a zero byte and an id.
fn parse(id: ObjectId, mut rest: &[u8], wanted: impl Fn(&[u8]) -> bool) -> Option<Vec<(String, Entry)>> {
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let (heading, after) = rest.split_at(memchr::memchr(0, rest)?);
        let (raw_id, after) = after[1..].split_at_checked(id.0.as_bytes().len())?;
        let (mode, name) = heading.split_at(memchr::memchr(b' ', heading)?);
        if wanted(&name[1..]) {
            let kind = EntryKind::of_mode(u32::from_str_radix(str::from_utf8(mode).ok()?, 8).ok()?);
            entries.push((lossy(&name[1..]), Entry { id: ObjectId(Oid::from_bytes(raw_id).ok()?), kind }));
        }
        rest = after;
    }
    Some(entries)
}

/// One path in two versions, of which either may lack it.
struct Versions {
    path: String,
    old: Option<Entry>,
    new: Option<Entry>,
}

impl Git {
    fn children_named(&self, entry: Entry, wanted: impl Fn(&[u8]) -> bool) -> Result<Vec<(String, Entry)>> {
        if entry.kind != EntryKind::Folder {
            return Ok(Vec::new());
        }
        self.read(entry.id, |bytes| {
            parse(entry.id, bytes, &wanted).ok_or_else(|| malformed(format!("tree {}", entry.id)))
        })
    }

    /// What is directly in a folder, by name. Nothing for any other entry.
    pub fn children(&self, entry: Entry) -> Result<Vec<(String, Entry)>> {
        self.children_named(entry, |_| true)
    }

    pub(super) fn child(&self, entry: Entry, name: &str) -> Result<Option<Entry>> {
        Ok(self.children_named(entry, |other| other == name.as_bytes())?.pop().map(|(_, child)| child))
    }

    /// The file or folder at `path` in `commit`.
    pub fn entry(&self, commit: &Commit, path: &str) -> Result<Option<Entry>> {
        if path.starts_with('/') {
            return Ok(None);
        }
        let mut entry = Entry::root_of(commit);
        for name in path.split('/').filter(|name| !name.is_empty()) {
            match self.child(entry, name)? {
                Some(child) => entry = child,
                None => return Ok(None),
            }
        }
        Ok(Some(entry))
    }

    pub fn has_path(&self, commit: &Commit, path: &str) -> Result<bool> {
        Ok(self.entry(commit, path)?.is_some())
    }

    /// The names and ids of the regular files directly in a folder of `commit`.
    pub fn files_in(&self, commit: &Commit, folder: &str) -> Result<Vec<(String, ObjectId)>> {
        let Some(folder) = self.entry(commit, folder)? else { return Ok(Vec::new()) };
        let files = self.children(folder)?.into_iter().filter(|(_, entry)| entry.kind.is_file());
        Ok(files.map(|(name, entry)| (name, entry.id)).collect())
    }

    /// The files in which the two commits of any pair differ. The older one of a pair may be absent.
    ///
    /// It goes down one level of folders at a time, into those that differ, so that a partial clone fetches once for
    /// each level. libgit2's own diff would also read each folder that is the same.
    pub fn changed_files(&self, pairs: &[(Option<ObjectId>, ObjectId)]) -> Result<Vec<String>> {
        let root = |id| Ok(Entry::root_of(&self.commit(id)?));
        let mut folders = Vec::new();
        for (old, new) in pairs {
            let old: Result<Option<Entry>> = old.map(root).transpose();
            folders.push(Versions { path: String::new(), old: old?, new: Some(root(*new)?) });
        }
        let mut files = Vec::new();
        while !folders.is_empty() {
            let needed = folders.iter().flat_map(|folder| [folder.old, folder.new]).flatten();
            self.fetch_missing(needed.map(|entry| entry.id))?;
            for folder in std::mem::take(&mut folders) {
                for changed in self.changed_children(&folder)? {
                    if changed.path.ends_with('/') { folders.push(changed) } else { files.push(changed.path) }
                }
            }
        }
        Ok(files)
    }

    /// What differs directly inside a folder. The path of a folder ends in `/`.
    fn changed_children(&self, folder: &Versions) -> Result<Vec<Versions>> {
        let mut by_name: BTreeMap<String, [Option<Entry>; 2]> = BTreeMap::new();
        for (side, version) in [folder.old, folder.new].into_iter().enumerate() {
            let Some(version) = version else { continue };
            for (name, entry) in self.children(version)? {
                let name = if entry.kind == EntryKind::Folder { name + "/" } else { name };
                by_name.entry(name).or_default()[side] = Some(entry);
            }
        }
        let changed = by_name.into_iter().filter(|(_, [old, new])| old != new);
        Ok(changed.map(|(name, [old, new])| Versions { path: format!("{}{name}", folder.path), old, new }).collect())
    }
}
