//! Which commit brought a text or a file in, found by bisection rather than by reading every commit.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use git2::{Commit, Oid, Revwalk};

use super::history::{CommitInfo, entry_id};
use super::{BrainFile, Git, Workspace, renames};

pub struct Provenance<'a> {
    git: &'a Git,
    /// The first-parent line from each commit that a search started at, as far as it has been walked.
    lines: RefCell<HashMap<Oid, Line<'a>>>,
    blobs: RefCell<HashMap<Oid, Rc<str>>>,
}

/// A walk reads only each commit's parents, and takes them from git's commit graph where there is one.
struct Line<'a> {
    walked: Vec<Oid>,
    rest: Option<Revwalk<'a>>,
}

impl<'a> Provenance<'a> {
    pub fn new(git: &'a Git) -> Self {
        Self { git, lines: RefCell::default(), blobs: RefCell::default() }
    }

    /// The commit `steps` first parents before `tip`, or the root and its distance if that comes sooner.
    fn ancestor(&self, tip: Oid, steps: usize) -> Option<(usize, Commit<'a>)> {
        let mut lines = self.lines.borrow_mut();
        let walk = || {
            let mut walk = self.git.repo.revwalk().ok()?;
            walk.push(tip).and_then(|()| walk.simplify_first_parent()).ok().map(|()| walk)
        };
        let Line { walked, rest } = lines.entry(tip).or_insert_with(|| Line { walked: Vec::new(), rest: walk() });
        walked.extend(rest.as_mut()?.map_while(Result::ok).take((steps + 1).saturating_sub(walked.len())));
        let steps = steps.min(walked.len().checked_sub(1)?);
        Some((steps, self.git.repo.find_commit(walked[steps]).ok()?))
    }

    /// The commit at which `holds` became true, followed into the branch that a merge brought it from.
    fn first(&self, mut tip: Oid, holds: impl Fn(&Commit) -> bool) -> Option<Commit<'a>> {
        self.ancestor(tip, 0).filter(|(_, commit)| holds(commit))?;
        loop {
            let (mut newest_without, mut oldest_with, mut stride) = (None, 0, 1);
            while newest_without.is_none_or(|without| without > oldest_with + 1) {
                let wanted = newest_without.map_or(oldest_with + stride, |without| (oldest_with + without) / 2);
                match self.ancestor(tip, wanted) {
                    Some((steps, _)) if steps == oldest_with => break,
                    Some((steps, commit)) if holds(&commit) => (oldest_with, stride) = (steps, stride * 2),
                    found => newest_without = Some(found.map_or(wanted, |(steps, _)| steps)),
                }
            }
            let (_, commit) = self.ancestor(tip, oldest_with)?;
            match commit.parents().skip(1).find(&holds) {
                Some(branch) => tip = branch.id(),
                None => return Some(commit),
            }
        }
    }

    /// The commit that first had one of `needles` in the brain or a pending file: the original, not the fold.
    /// `None` if it is not committed, or older than a shallow clone.
    pub fn of_text(
        &self,
        workspace: &Workspace,
        brain: &BrainFile,
        holds: impl Fn(&str) -> bool,
        may_be_compacted: bool,
    ) -> Option<CommitInfo> {
        let own = workspace.relative(&brain.target().ok()?);
        let folders = [Some(brain.pending_dir()), may_be_compacted.then(|| brain.compacted_dir())]
            .map(|dir| dir.map(|dir| workspace.relative(&dir)));
        let commit = self.first(self.git.head()?, |commit| {
            let others = folders.iter().flatten().flat_map(|folder| self.git.folder(commit, folder)).map(|(_, id)| id);
            entry_id(commit, &own).into_iter().chain(others).any(|id| holds(&self.text(id)))
        })?;
        (commit.parent_count() > 0 || !self.git.repo.is_shallow()).then(|| CommitInfo::of(&commit))
    }

    fn text(&self, id: Oid) -> Rc<str> {
        let read =
            || self.git.repo.find_blob(id).map_or("".into(), |blob| encoding_rs::UTF_8.decode(blob.content()).0.into());
        self.blobs.borrow_mut().entry(id).or_insert_with(read).clone()
    }

    /// The names that the file or folder at `path` had before, newest first.
    pub fn earlier_names(&self, path: &str) -> Vec<String> {
        let repo = &self.git.repo;
        let source = |path: &str, diff: Result<git2::Diff, _>| {
            renames::destination(path, renames::renames(diff.ok()?).iter().map(|(old, new)| (new, old)))
        };
        let step = |(tip, path): &(Oid, String)| {
            let Some(commit) = self.first(*tip, |commit| entry_id(commit, path).is_some()) else {
                let head = self.git.head_commit().filter(|head| head.id() == *tip)?;
                return Some((*tip, source(path, repo.diff_tree_to_index(head.tree().ok().as_ref(), None, None))?));
            };
            let parent = commit.parent(0).ok()?;
            Some((
                parent.id(),
                source(path, repo.diff_tree_to_tree(parent.tree().ok().as_ref(), commit.tree().ok().as_ref(), None))?,
            ))
        };
        let start = self.git.head().map(|head| (head, path.trim_end_matches('/').to_owned()));
        std::iter::successors(start, step).skip(1).take(20).map(|(_, name)| name).collect()
    }
}
