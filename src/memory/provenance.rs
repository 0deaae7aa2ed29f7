//! Which commit brought a text or a file in, found by bisection rather than by reading every commit.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::error::Result;
use crate::git::{Commit, Depth, Git, ObjectId};
use crate::workspace::past::CommitInfo;
use crate::workspace::{BrainFile, Workspace};

/// How many commits on either side of one that a partial clone lacks are fetched with it.
/// A connection costs far more than the versions of a brain, which differ little.
const FETCHED_AROUND: usize = 500;
/// How many renames of one file are followed back.
const MOST_NAMES: usize = 20;

pub struct Provenance<'a> {
    git: &'a Git,
    /// The first-parent line from each commit that a search started at.
    lines: RefCell<HashMap<ObjectId, Line<'a>>>,
    /// Most commits share their files with others, so each version is decoded once.
    texts: RefCell<HashMap<ObjectId, Rc<str>>>,
}

/// A line of first parents, newest first, walked only as far as it is needed.
struct Line<'a> {
    walked: Vec<ObjectId>,
    rest: Box<dyn Iterator<Item = Result<ObjectId>> + 'a>,
}

impl Line<'_> {
    /// The tip and up to `steps` commits before it.
    fn up_to(&mut self, steps: usize) -> Result<&[ObjectId]> {
        while self.walked.len() <= steps {
            let Some(id) = self.rest.next() else { break };
            self.walked.push(id?);
        }
        Ok(&self.walked[..self.walked.len().min(steps + 1)])
    }
}

/// Something that is true of a commit or not, and what has to be read to tell.
struct Test<'t> {
    passes: &'t dyn Fn(&Commit) -> Result<bool>,
    paths: &'t [String],
    depth: Depth,
}

impl<'a> Provenance<'a> {
    pub fn new(git: &'a Git) -> Self {
        Self { git, lines: RefCell::default(), texts: RefCell::default() }
    }

    /// The commit that first had a text in the brain or a pending file: the original, not the fold.
    /// `None` if it is not committed, or older than a shallow clone.
    pub fn of_text(
        &self,
        workspace: &Workspace,
        brain: &BrainFile,
        holds: impl Fn(&str) -> bool,
        may_be_compacted: bool,
    ) -> Result<Option<CommitInfo>> {
        let Some(head) = self.git.head_commit()? else { return Ok(None) };
        let mut paths = vec![workspace.relative(&brain.target()?), workspace.relative(&brain.pending_dir())];
        if may_be_compacted {
            paths.push(workspace.relative(&brain.compacted_dir()));
        }
        let has_text = |commit: &Commit| self.has_text(commit, &paths[0], &paths[1..], &holds);
        let first = self.first(head.id, &Test { passes: &has_text, paths: &paths, depth: Depth::Content })?;
        Ok(first.filter(|commit| !self.git.is_shallow_end(commit.id)).map(|commit| CommitInfo::of(&commit)))
    }

    /// Whether, in `commit`, the file at `path` or one in any of `folders` has a text that `holds`.
    fn has_text(&self, commit: &Commit, path: &str, folders: &[String], holds: &impl Fn(&str) -> bool) -> Result<bool> {
        if let Some(file) = self.git.entry(commit, path)?.filter(|entry| entry.kind.is_file())
            && holds(&self.text(file.id, path)?)
        {
            return Ok(true);
        }
        for folder in folders {
            for (name, id) in self.git.files_in(commit, folder)? {
                if holds(&self.text(id, &format!("{folder}/{name}"))?) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The commit that added the file or folder at `path`. `None` if it is not committed.
    pub fn of_path(&self, path: &str) -> Result<Option<Commit>> {
        let Some(head) = self.git.head_commit()? else { return Ok(None) };
        self.adding(head.id, path)
    }

    /// The commit at or before `tip` that added `path`.
    fn adding(&self, tip: ObjectId, path: &str) -> Result<Option<Commit>> {
        let has_path = |commit: &Commit| self.git.has_path(commit, path);
        self.first(tip, &Test { passes: &has_path, paths: &[path.to_owned()], depth: Depth::Name })
    }

    /// The names that the file or folder at `path` had before, newest first.
    ///
    /// The commit that added a name is asked what it renamed, and the search goes on from its parent.
    pub fn earlier_names(&self, path: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        let Some(mut tip) = self.git.head_commit()? else { return Ok(names) };
        let mut path = path.trim_end_matches('/').to_owned();
        while names.len() < MOST_NAMES {
            let renames = match self.adding(tip.id, &path)? {
                Some(added) => {
                    let Some(parent) = added.first_parent() else { break };
                    tip = self.git.commit(parent)?;
                    self.git.renames(&tip, Some(&added))?
                }
                // It is not committed under this name, so the rename may be staged.
                None if names.is_empty() => self.git.renames(&tip, None)?,
                None => break,
            };
            let Some(earlier) = renames.iter().find_map(|rename| rename.before(&path)) else { break };
            names.push(earlier.clone());
            path = earlier;
        }
        Ok(names)
    }

    /// The first branch that `merge` brought in whose last commit passes `test`.
    fn passing_branch(&self, merge: &Commit, test: &Test) -> Result<Option<ObjectId>> {
        for merged in merge.parents.iter().skip(1) {
            if self.passes(*merged, 0, test)? {
                return Ok(Some(*merged));
            }
        }
        Ok(None)
    }

    /// The commit at which `test` became true, followed into the branch that a merge brought it from.
    fn first(&self, mut tip: ObjectId, test: &Test) -> Result<Option<Commit>> {
        if !self.passes(tip, 0, test)? {
            return Ok(None);
        }
        loop {
            let oldest = self.oldest_passing(tip, test)?;
            match self.passing_branch(&oldest, test)? {
                Some(branch) => tip = branch,
                None => return Ok(Some(oldest)),
            }
        }
    }

    /// The oldest commit of the run that passes `test` on the line from `tip`, which itself passes. It steps back in
    /// strides that double until a commit fails, then halves the gap between that one and the last that passed.
    fn oldest_passing(&self, tip: ObjectId, test: &Test) -> Result<Commit> {
        // Both ends of the gap are counted in steps back from `tip`.
        let mut passing = 0;
        let mut stride = 1;
        let mut failing = loop {
            let steps = self.with_line(tip, passing + stride, |line| line.len() - 1)?;
            if steps == passing {
                // The line ends here.
                break passing + 1;
            }
            if !self.passes(tip, steps, test)? {
                break steps;
            }
            passing = steps;
            stride *= 2;
        };
        while failing > passing + 1 {
            let middle = passing.midpoint(failing);
            if self.passes(tip, middle, test)? { passing = middle } else { failing = middle }
        }
        self.ancestor(tip, passing)
    }

    /// Whether the commit `steps` first parents before `tip` passes `test`.
    fn passes(&self, tip: ObjectId, steps: usize, test: &Test) -> Result<bool> {
        let commit = self.ancestor(tip, steps)?;
        self.git.answer_or_fetch(|| (test.passes)(&commit), || self.fetch_around(tip, steps, test))
    }

    /// Fetches what `test` reads of the commits around the one `steps` before `tip`, and of the branches they merged.
    fn fetch_around(&self, tip: ObjectId, steps: usize, test: &Test) -> Result<()> {
        let newest = steps.saturating_sub(FETCHED_AROUND);
        let on_line = self.with_line(tip, steps + FETCHED_AROUND, |line| line[newest..].to_vec())?;
        let mut wanted = on_line.clone();
        for id in on_line {
            wanted.extend(self.git.commit(id)?.parents.into_iter().skip(1));
        }
        self.git.fetch_paths(&wanted, test.paths, test.depth)
    }

    fn ancestor(&self, tip: ObjectId, steps: usize) -> Result<Commit> {
        self.git.commit(self.with_line(tip, steps, |line| line[steps])?)
    }

    /// Shows `look` the line from `tip`, as far as `steps` commits before it.
    fn with_line<T>(&self, tip: ObjectId, steps: usize, look: impl FnOnce(&[ObjectId]) -> T) -> Result<T> {
        let mut lines = self.lines.borrow_mut();
        let line = lines.entry(tip).or_insert_with(|| Line { walked: Vec::new(), rest: self.git.first_parents(tip) });
        line.up_to(steps).map(look)
    }

    fn text(&self, id: ObjectId, path: &str) -> Result<Rc<str>> {
        if let Some(text) = self.texts.borrow().get(&id) {
            return Ok(text.clone());
        }
        let bytes = self.git.file_content(id, path)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let text: Rc<str> = text.into();
        self.texts.borrow_mut().insert(id, text.clone());
        Ok(text)
    }
}
