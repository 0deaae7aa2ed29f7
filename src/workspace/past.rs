//! The brain's past, as git has it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use serde::Serialize;

use super::find::FOLDER;
use super::{BrainFile, Snapshot, Workspace, brain_file, snapshot};
use crate::document::compact;
use crate::error::Result;
use crate::files;
use crate::files::Markdown;
use crate::git::{Commit, Depth, Entry, EntryKind, Git, ObjectId};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CommitInfo {
    pub id: String,
    pub author: String,
    pub date: Option<chrono::NaiveDate>,
    pub subject: String,
}

impl CommitInfo {
    pub(crate) fn of(commit: &Commit) -> Self {
        let local_time = chrono::DateTime::from_timestamp(commit.time.saturating_add(commit.utc_offset), 0);
        let text = |text: &str| crate::privacy::secrets::redact(text).into_owned();
        Self {
            id: commit.id.to_string(),
            author: text(&commit.author),
            date: local_time.map(|time| time.date_naive()),
            subject: text(&commit.subject()),
        }
    }

    pub fn short_id(&self) -> &str {
        &self.id[..SHORT_ID_LENGTH]
    }
}

/// Files of a commit or of the index, by their paths from the root.
pub type Listing = BTreeMap<String, ObjectId>;

/// A pending file whose commit was reverted.
pub struct Reverted {
    pub revert: CommitInfo,
    pub file: Markdown,
}

/// A revert that has not been reverted in its turn, and a commit that it undid.
struct StandingRevert {
    revert: Commit,
    target: Commit,
}

/// As git abbreviates an id in a small repository.
const SHORT_ID_LENGTH: usize = 7;
/// How far back a revert is looked for.
const SEARCHED_FOR_REVERTS: usize = 2000;

impl Git {
    /// The brains that `commit` has in the workspace's folder, and in those of `packages`.
    pub fn brains_at(
        &self,
        workspace: &Workspace,
        commit: ObjectId,
        packages: &std::collections::BTreeSet<std::path::PathBuf>,
    ) -> Result<Vec<BrainFile>> {
        let mut brains = self.brains_in(workspace, commit, &workspace.folder)?;
        for package in packages.iter().filter(|package| *package != workspace.base()) {
            brains.extend(self.brains_in(workspace, commit, &package.join(FOLDER))?);
        }
        Ok(brains)
    }

    fn brains_in(&self, workspace: &Workspace, commit: ObjectId, home: &Path) -> Result<Vec<BrainFile>> {
        let folder = self.entry(&self.commit(commit)?, &workspace.relative(home))?;
        let mut unread = Vec::from_iter(folder.map(|folder| (std::path::PathBuf::new(), folder)));
        let mut brains = Vec::new();
        while let Some((parent, folder)) = unread.pop() {
            for (name, entry) in self.children(folder)? {
                let path = parent.join(&name);
                if entry.kind == EntryKind::Folder {
                    if !brain_file::is_reserved(name.as_ref()) {
                        unread.push((path, entry));
                    }
                } else if brain_file::is_brain_path(&path) {
                    brains.push(BrainFile::at(home.join(path)));
                }
            }
        }
        brains.sort_by(|first, second| first.path.cmp(&second.path));
        Ok(brains)
    }

    /// A brain's files as they are in `commit`.
    pub fn snapshot_at(&self, workspace: &Workspace, brain: &BrainFile, commit: ObjectId) -> Result<Snapshot> {
        let commit = self.commit(commit)?;
        let own = workspace.relative(&brain.target()?);
        let pending = workspace.relative(&brain.pending_dir());
        let compacted = workspace.relative(&brain.compacted_dir());
        let read = || {
            let mut listing = Listing::new();
            for folder in [&workspace.relative(brain.dir()), &pending, &compacted] {
                for (name, id) in self.files_in(&commit, folder)? {
                    listing.insert(files::slashed(&Path::new(folder).join(name)), id);
                }
            }
            let file = self.entry(&commit, &own)?.filter(|entry| entry.kind.is_file());
            listing.extend(file.map(|file| (own.clone(), file.id)));
            self.snapshot_of(workspace, brain, &listing)
        };
        let paths = [own.clone(), pending.clone(), compacted.clone()];
        self.answer_or_fetch(read, || self.fetch_paths(&[commit.id], &paths, Depth::Content))
    }

    /// A brain's files among those of `listing`.
    pub fn snapshot_of(&self, workspace: &Workspace, brain: &BrainFile, listing: &Listing) -> Result<Snapshot> {
        let own = workspace.relative(&brain.target()?);
        let pending_dir = brain.pending_dir();
        let compacted_dir = brain.compacted_dir();
        let mut file = None;
        let mut pending = Vec::new();
        let mut compacted = Vec::new();
        // Which of these are this brain's is known only once its text is read.
        let mut archived = Listing::new();
        let mut neighbours = Vec::new();
        for (listed, id) in listing {
            let path = workspace.root.join(listed);
            let name = files::file_name(&path);
            let is_in = |folder: &Path| path.parent() == Some(folder);
            if *listed == own {
                file = Some(Markdown::decode(&brain.path, self.file_content(*id, listed)?)?);
            } else if is_in(&pending_dir) && snapshot::is_pending_name(name) {
                pending.push((path.clone(), Markdown::decode(&path, self.file_content(*id, listed)?)));
            } else if is_in(&compacted_dir) {
                archived.insert(listed.clone(), *id);
            }
            if is_in(brain.dir()) {
                neighbours.push(path);
            }
        }
        let text = file.as_ref().map_or("", |file| &file.text);
        for (listed, id) in &archived {
            let path = workspace.root.join(listed);
            let name = files::file_name(&path);
            if compact::belongs_to(&brain.name, name) || compact::is_linked(text, name) {
                compacted.push(Markdown::decode(&path, self.file_content(*id, listed)?)?);
            }
        }
        Ok(Snapshot::of(brain.clone(), file, pending, compacted, &neighbours))
    }

    /// The pending files that were added by a commit whose revert still stands.
    pub fn reverted_pending(&self, workspace: &Workspace, brain: &BrainFile) -> Result<Vec<Reverted>> {
        let standing = self.standing_reverts()?;
        let folder = workspace.relative(&brain.pending_dir());
        let read = || {
            let mut found = Vec::new();
            for StandingRevert { revert, target } in &standing {
                for (name, id) in self.files_added_by(target, &folder)? {
                    // A file that is not readable Markdown was never folded.
                    if let Ok(file) = Markdown::decode(&brain.pending_dir().join(name), self.blob(id)?)
                        && files::is_markdown(&file.path)
                    {
                        found.push(Reverted { revert: CommitInfo::of(revert), file });
                    }
                }
            }
            Ok(found)
        };
        let mut needed = Vec::new();
        for StandingRevert { target, .. } in &standing {
            needed.push(target.id);
            needed.extend(target.first_parent());
        }
        self.answer_or_fetch(read, || self.fetch_paths(&needed, std::slice::from_ref(&folder), Depth::Content))
    }

    /// Going from the newest commit, a revert that was itself reverted is known as such by the time it is reached.
    fn standing_reverts(&self) -> Result<Vec<StandingRevert>> {
        let commits = self.recent_commits()?;
        let mut undone = HashSet::new();
        let mut standing = Vec::new();
        for (at, commit) in commits.iter().enumerate() {
            let mentions_revert = ["Revert", "revert"].iter().any(|word| commit.message.contains(word));
            if mentions_revert && !undone.contains(&commit.id) {
                for target in self.reverted_by(commit, &commits[at + 1..])? {
                    undone.insert(target.id);
                    standing.push(StandingRevert { revert: commit.clone(), target });
                }
            }
        }
        Ok(standing)
    }

    /// The latest commits of this branch, newest first, with the last commit of each branch that it merged:
    /// a revert that came through a pull request is the second parent of its merge.
    fn recent_commits(&self) -> Result<Vec<Commit>> {
        let mut commits = Vec::new();
        let Some(head) = self.head_commit()? else { return Ok(commits) };
        for id in self.first_parents(head.id).take(SEARCHED_FOR_REVERTS) {
            let commit = self.commit(id?)?;
            if let Some(merged) = commit.parents.get(1) {
                commits.push(self.commit(*merged)?);
            }
            commits.push(commit);
        }
        Ok(commits)
    }

    /// The commits that `commit` says it reverts.
    /// A squashed revert keeps only its title, which is looked up in `older`.
    fn reverted_by(&self, commit: &Commit, older: &[Commit]) -> Result<Vec<Commit>> {
        let mut targets = Vec::new();
        for rest in commit.message.split("This reverts commit ").skip(1) {
            let id = rest.split(|sign: char| !sign.is_ascii_hexdigit()).next().unwrap_or_default();
            if let Some(id) = self.find_here(id)? {
                targets.push(self.commit(id)?);
            }
        }
        if targets.is_empty()
            && let Some(quoted) = commit.subject().strip_prefix("Revert \"")
            && let Some((title, _)) = quoted.rsplit_once('"')
        {
            // A host adds the number of the pull request to the title.
            let has_title = |old: &&Commit| {
                old.subject().strip_prefix(title).is_some_and(|rest| rest.is_empty() || rest.starts_with(" (#"))
            };
            targets.extend(older.iter().find(has_title).cloned());
        }
        Ok(targets)
    }

    fn files_added_by(&self, commit: &Commit, folder: &str) -> Result<Vec<(String, ObjectId)>> {
        let mut added = self.files_in(commit, folder)?;
        if let Some(parent) = commit.first_parent() {
            let before: HashMap<String, ObjectId> = self.files_in(&self.commit(parent)?, folder)?.into_iter().collect();
            added.retain(|(name, _)| !before.contains_key(name));
        }
        Ok(added)
    }

    /// The commits, on any ref, in which a file at or under one of `paths` satisfies `holds`.
    /// A partial clone fetches every version of those files.
    pub fn commits_holding(&self, paths: &[String], holds: impl Fn(&[u8]) -> bool) -> Result<Vec<CommitInfo>> {
        self.allow_fetching();
        let ids = self.all_commits()?;
        let search = || {
            let mut verdicts = HashMap::new();
            let mut holding = Vec::new();
            for id in &ids {
                let commit = self.commit(*id)?;
                for path in paths {
                    if let Some(entry) = self.entry(&commit, path)?
                        && self.entry_holds(path, entry, &holds, &mut verdicts)?
                    {
                        holding.push(CommitInfo::of(&commit));
                        break;
                    }
                }
            }
            Ok(holding)
        };
        self.answer_or_fetch(search, || self.fetch_paths(&ids, paths, Depth::Content))
    }

    /// Most commits share their files with others, so `verdicts` keeps each answer.
    fn entry_holds(
        &self,
        path: &str,
        entry: Entry,
        holds: &impl Fn(&[u8]) -> bool,
        verdicts: &mut HashMap<ObjectId, bool>,
    ) -> Result<bool> {
        if let Some(verdict) = verdicts.get(&entry.id) {
            return Ok(*verdict);
        }
        let mut verdict = entry.kind.is_file() && holds(&self.file_content(entry.id, path)?);
        for (name, child) in self.children(entry)? {
            verdict = verdict || self.entry_holds(&format!("{path}/{name}"), child, holds, verdicts)?;
        }
        verdicts.insert(entry.id, verdict);
        Ok(verdict)
    }
}
