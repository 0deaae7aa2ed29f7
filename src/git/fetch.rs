//! Completing a partial clone. Left to itself git fetches one object at a time, each with a connection of its own,
//! so what a question needs is worked out here and fetched in a few batches.

use std::collections::HashSet;

use git2::OdbLookupFlags;

use super::{Entry, EntryKind, Git, ObjectId};
use crate::error::{Error, Result};

/// How much of a path is needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Enough to say whether it exists.
    Name,
    /// The file, or everything in the folder.
    Content,
}

impl Git {
    /// Lets a partial clone fetch what it lacks from now on. For commands that a user runs to read history.
    pub fn allow_fetching(&self) {
        self.may_fetch.set(true);
    }

    pub fn is_partial(&self) -> bool {
        !self.promisors().is_empty()
    }

    /// Answers `question` from what is here. If a partial clone lacks something for that, it first runs `fetch`,
    /// which should bring what later questions will need as well.
    pub fn answer_or_fetch<T>(
        &self,
        question: impl Fn() -> Result<T>,
        fetch: impl FnOnce() -> Result<()>,
    ) -> Result<T> {
        match self.without_fetching(&question) {
            Err(_) if self.may_fetch.get() && self.is_partial() => fetch().and_then(|()| question()),
            answer => answer,
        }
    }

    pub fn without_fetching<T>(&self, question: impl FnOnce() -> T) -> T {
        let may_fetch = self.may_fetch.replace(false);
        let answer = question();
        self.may_fetch.set(may_fetch);
        answer
    }

    /// Brings `paths`, as each of `commits` has them, into a partial clone: one fetch for each level of folders.
    pub fn fetch_paths(&self, commits: &[ObjectId], paths: &[String], depth: Depth) -> Result<()> {
        // Each entry to read, with the path that is still to follow from it.
        let mut level: Vec<(Entry, &str)> = Vec::new();
        for id in commits {
            let root = Entry::root_of(&self.commit(*id)?);
            level.extend(paths.iter().map(|path| (root, path.as_str())));
        }
        let mut seen = HashSet::new();
        while !level.is_empty() {
            level.retain(|(entry, rest)| {
                let is_read = if rest.is_empty() { depth == Depth::Content } else { entry.kind == EntryKind::Folder };
                is_read && entry.kind != EntryKind::Submodule && seen.insert((entry.id, *rest))
            });
            self.fetch_missing(level.iter().map(|(entry, _)| entry.id))?;
            for (entry, rest) in std::mem::take(&mut level) {
                if rest.is_empty() {
                    level.extend(self.children(entry)?.into_iter().map(|(_, child)| (child, "")));
                } else {
                    let (name, rest) = rest.split_once('/').unwrap_or((rest, ""));
                    level.extend(self.child(entry, name)?.map(|child| (child, rest)));
                }
            }
        }
        Ok(())
    }

    /// Fetches those of `ids` that a partial clone lacks, all at once. A whole clone has nowhere to fetch them from.
    pub(super) fn fetch_missing(&self, ids: impl IntoIterator<Item = ObjectId>) -> Result<()> {
        let is_here = |id: &ObjectId| {
            self.with_store(*id, |store| Some(store.exists_ext(id.0, OdbLookupFlags::NO_REFRESH))) == Some(true)
        };
        let missing: HashSet<ObjectId> = ids.into_iter().filter(|id| !is_here(id)).collect();
        let Some(any) = missing.iter().next().filter(|_| self.is_partial()) else { return Ok(()) };
        if !self.may_fetch.get() {
            return Err(Error::new("This partial clone lacks part of the history, and nothing is fetched from here")
                .hint("`brain check`, run by hand, fetches what it needs."));
        }
        let wanted: String = missing.iter().map(|id| format!("{id}\n")).collect();
        let mut failures = Vec::new();
        for remote in self.promisors() {
            match self.fetch_from(&remote, &wanted) {
                Ok(()) => {
                    self.with_store(*any, |store| store.refresh().ok());
                    return Ok(());
                }
                Err(error) => failures.push(format!("from {remote}: {error}")),
            }
        }
        let failures = failures.join("; ");
        Err(Error::new(format!("This partial clone lacks part of the history, and cannot fetch it {failures}"))
            .hint("Try again where `git fetch` works."))
    }

    /// The command that git itself runs for a missing object, but with the clone's own filter: under `tree:0`,
    /// a folder then comes without all those below it.
    fn fetch_from(&self, remote: &str, ids: &str) -> Result<()> {
        let settings = ["-c", "fetch.negotiationAlgorithm=noop", "-c", "maintenance.auto=false"];
        let fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--stdin"];
        let mut args = [&settings[..], &fetch].concat();
        if self.setting(&format!("remote.{remote}.partialclonefilter")).is_none() {
            args.push("--filter=blob:none");
        }
        args.extend(["--", remote]);
        self.ask_with_input(&args, ids.as_bytes()).map(drop)
    }
}
