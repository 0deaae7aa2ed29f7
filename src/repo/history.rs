//! The brain's past, as git has it.

use std::collections::HashMap;
use std::path::Path;

use git2::{Commit, Oid};
use serde::Serialize;

use super::files::{self, Markdown};
use super::find::{self, FOLDER};
use super::{BrainFile, Git, Snapshot, Workspace, snapshot};
use crate::document::compact;
use crate::error::{Error, Result};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CommitInfo {
    pub id: String,
    pub author: String,
    pub date: Option<chrono::NaiveDate>,
    pub subject: String,
}

impl CommitInfo {
    pub(super) fn of(commit: &Commit) -> Self {
        let author = commit.author();
        let local_seconds = author.when().seconds() + 60 * i64::from(author.when().offset_minutes());
        let text = |bytes: &[u8]| crate::privacy::secrets::redact(&String::from_utf8_lossy(bytes)).into_owned();
        Self {
            id: commit.id().to_string(),
            author: text(author.name_bytes()),
            date: chrono::DateTime::from_timestamp(local_seconds, 0).map(|time| time.date_naive()),
            subject: text(commit.summary_bytes().unwrap_or_default()),
        }
    }

    pub fn short_id(&self) -> &str {
        &self.id[..7]
    }
}

/// The id of the file or folder at `path` in `commit`.
pub(super) fn entry_id(commit: &Commit, path: &str) -> Option<Oid> {
    let tree = commit.tree().ok()?;
    if path.is_empty() { Some(tree.id()) } else { tree.get_path(Path::new(path)).ok().map(|entry| entry.id()) }
}

/// How far back a revert is looked for.
const SEARCHED_FOR_REVERTS: usize = 2000;

impl Git {
    /// The commit that a user's `revision` names.
    pub fn resolve(&self, revision: &str) -> Result<Oid> {
        let commit = self.repo.revparse_single(revision).and_then(|object| object.peel_to_commit());
        let fetch = if self.repo.is_shallow() {
            "This clone is shallow; run `git fetch --unshallow`."
        } else {
            "Check the name, or fetch it first."
        };
        commit
            .map(|commit| commit.id())
            .map_err(|_| Error::new(format!("`{revision}` is not a revision of this repository")).hint(fetch))
    }

    pub fn merge_base(&self, a: Oid, b: Oid) -> Result<Oid> {
        let hint = "If the clone is shallow, run `git fetch --unshallow`; in GitHub Actions set `fetch-depth: 0`.";
        self.repo.merge_base(a, b).map_err(|_| Error::new("The two revisions have no common history here").hint(hint))
    }

    pub fn has_path(&self, commit: Oid, path: &str) -> bool {
        self.repo.find_commit(commit).is_ok_and(|commit| entry_id(&commit, path.trim_end_matches('/')).is_some())
    }

    /// The names and ids of the files directly in a folder of `commit`.
    pub(super) fn folder(&self, commit: &Commit, path: &str) -> Vec<(String, Oid)> {
        let Some(tree) = entry_id(commit, path).and_then(|id| self.repo.find_tree(id).ok()) else { return Vec::new() };
        let blobs = tree.iter().filter(|entry| entry.kind() == Some(git2::ObjectType::Blob));
        blobs.map(|entry| (String::from_utf8_lossy(entry.name_bytes()).into_owned(), entry.id())).collect()
    }

    fn markdown(&self, id: Oid, path: &Path) -> Result<Markdown> {
        Markdown::decode(path, self.repo.find_blob(id)?.content().to_vec())
    }

    /// The brains that `commit` has in the standard folder.
    pub fn brains_at(&self, workspace: &Workspace, commit: Oid) -> Result<Vec<BrainFile>> {
        let mut brains = Vec::new();
        if let Some(folder) =
            entry_id(&self.repo.find_commit(commit)?, &workspace.relative(&workspace.base().join(FOLDER)))
        {
            self.repo.find_tree(folder)?.walk(git2::TreeWalkMode::PreOrder, |parent, entry| {
                let path = Path::new(parent).join(&*String::from_utf8_lossy(entry.name_bytes()));
                brains.extend(find::is_brain_path(&path).then(|| BrainFile::at(workspace.folder.join(path))));
                git2::TreeWalkResult::Ok
            })?;
        }
        Ok(brains)
    }

    /// A brain's files as they are in `commit`.
    pub fn snapshot_at(&self, workspace: &Workspace, brain: &BrainFile, commit: Oid) -> Result<Snapshot> {
        let commit = self.repo.find_commit(commit)?;
        let read = |dir: std::path::PathBuf, wanted: &dyn Fn(&str) -> bool| -> Vec<_> {
            let entries = self.folder(&commit, &workspace.relative(&dir)).into_iter().filter(|(name, _)| wanted(name));
            entries.map(|(name, id)| (dir.join(&name), self.markdown(id, &dir.join(name)))).collect()
        };
        let file = entry_id(&commit, &workspace.relative(&brain.target()?))
            .map(|id| self.markdown(id, &brain.path))
            .transpose()?;
        let compacted = read(brain.compacted_dir(), &|name| compact::belongs_to(&brain.name, name))
            .into_iter()
            .map(|(_, file)| file)
            .collect::<Result<_>>()?;
        let alone = self
            .folder(&commit, &workspace.relative(brain.dir()))
            .iter()
            .filter(|(name, _)| snapshot::is_pending_name(name))
            .count()
            <= 1;
        Ok(Snapshot::of(brain.clone(), file, read(brain.pending_dir(), &snapshot::is_pending_name), compacted, alone))
    }

    /// Each revert that still stands, with the pending files that the reverted commit had added.
    pub fn reverted_pending(&self, workspace: &Workspace, brain: &BrainFile) -> Vec<(CommitInfo, Markdown)> {
        let folder = workspace.relative(&brain.pending_dir());
        let line: Vec<Commit> = std::iter::successors(self.head_commit(), |commit| commit.parent(0).ok())
            .take(SEARCHED_FOR_REVERTS)
            .collect();
        // A revert that came through a pull request is the second parent of its merge.
        let commits: Vec<Commit> =
            line.into_iter().flat_map(|commit| [commit.parent(1).ok(), Some(commit)]).flatten().collect();
        let subject =
            |commit: &Commit| String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into_owned();
        let mut undone = std::collections::HashSet::new();
        let mut found = Vec::new();
        for (at, commit) in commits
            .iter()
            .enumerate()
            .filter(|(_, commit)| memchr::memmem::find(commit.message_bytes(), b"evert").is_some())
        {
            let message = String::from_utf8_lossy(commit.message_bytes());
            let by_id = message
                .split("This reverts commit ")
                .skip(1)
                .filter_map(|rest| self.resolve(rest.split(|c: char| !c.is_ascii_hexdigit()).next()?).ok());
            let mut targets: Vec<Commit> = by_id.filter_map(|id| self.repo.find_commit(id).ok()).collect();
            // A squashed revert keeps only its title.
            if let Some((title, _)) = subject(commit)
                .strip_prefix("Revert \"")
                .and_then(|rest| rest.rsplit_once('"'))
                .filter(|_| targets.is_empty())
            {
                targets.extend(
                    commits[at + 1..]
                        .iter()
                        .find(|old| {
                            subject(old)
                                .strip_prefix(title)
                                .is_some_and(|rest| rest.is_empty() || rest.starts_with(" (#"))
                        })
                        .cloned(),
                );
            }
            for target in targets.iter().filter(|_| !undone.contains(&commit.id())).collect::<Vec<_>>() {
                undone.insert(target.id());
                let before = target.parent(0).map(|parent| self.folder(&parent, &folder)).unwrap_or_default();
                let added = self
                    .folder(target, &folder)
                    .into_iter()
                    .filter(|(name, _)| !before.iter().any(|(old, _)| old == name));
                found.extend(added.filter_map(|(name, id)| {
                    Some((CommitInfo::of(commit), self.markdown(id, &brain.pending_dir().join(name)).ok()?))
                }));
            }
        }
        found.retain(|(_, file)| files::is_markdown(&file.path));
        found
    }

    /// The path of every tracked file, a line each.
    pub fn tracked(&self) -> String {
        let Ok(index) = self.repo.index() else { return String::new() };
        let lines: Vec<u8> = index.iter().flat_map(|entry| entry.path.into_iter().chain([b'\n'])).collect();
        String::from_utf8_lossy(&lines).into_owned()
    }

    /// The commits, on any ref, in which a file at or under one of `paths` satisfies `holds`.
    pub fn commits_holding(&self, paths: &[String], holds: impl Fn(&[u8]) -> bool) -> Result<Vec<CommitInfo>> {
        let mut walk = self.repo.revwalk()?;
        walk.push_glob("*")?;
        let _ = walk.push_head();
        let mut verdicts = HashMap::new();
        let commits = walk.flatten().filter_map(|id| self.repo.find_commit(id).ok());
        let holding = commits.filter(|commit| {
            paths
                .iter()
                .filter_map(|path| entry_id(commit, path))
                .any(|id| self.object_holds(id, &holds, &mut verdicts))
        });
        Ok(holding.map(|commit| CommitInfo::of(&commit)).collect())
    }

    fn object_holds(&self, id: Oid, holds: &impl Fn(&[u8]) -> bool, verdicts: &mut HashMap<Oid, bool>) -> bool {
        if let Some(verdict) = verdicts.get(&id) {
            return *verdict;
        }
        let verdict = self.repo.find_object(id, None).is_ok_and(|object| match object.as_tree() {
            Some(tree) => tree.iter().any(|entry| self.object_holds(entry.id(), holds, verdicts)),
            None => object.as_blob().is_some_and(|blob| holds(blob.content())),
        });
        verdicts.insert(id, verdict);
        verdict
    }
}
