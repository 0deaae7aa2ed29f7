//! The code as it was: when a claim arrived, which of its absent names the code had then, and what became of them.

mod baseline;
mod cause;
mod discretion;
mod line;
mod past;
mod step;
mod successor;
mod undated;
mod wording;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

pub use baseline::Baseline;
use foldhash::HashMap;
pub use line::{FirstParents, left_behind};
pub use past::{touched_by_uncommitted, with_new_look};
use serde::{Deserialize, Serialize};
pub use undated::date_back;

use super::budget::{Budget, Work};
use super::listing::Listing;
use super::names::Name;
use super::{Cause, Fate, Head};
use crate::error::Result;
use crate::git::{Commit, Entry, FileVersion, Git, ObjectId};
use crate::privacy::Redactor;

/// A name that the code does not have now, and may have had at `baseline`.
pub struct Absence<'a> {
    pub name: &'a Name,
    pub baseline: Baseline,
    /// The `path_key` of files that are known to have held it at some time.
    pub likely_holders: Vec<u32>,
}

/// What became of a name that the baseline had.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Loss {
    /// `None` if the name may still be in a file that is not searched, or its new value is unknown. Nothing is then
    /// reported.
    pub change: Option<Fate>,
    pub commit: Option<Cause>,
    /// The constant's name in the code, for a value.
    pub constant: Option<String>,
    /// The file that had it last, or that has its new value.
    pub holder: String,
    /// The `path_key` of files that had it at the baseline.
    pub first_holders: Vec<u32>,
    /// The file that has the likely new name. The guess is made again when that file changes.
    pub successor_file: Option<String>,
    /// The change had not happened when the claim arrived, so the claim's confirmation does not cover it.
    pub follows_claim: bool,
}

/// The loss behind each absence, if there was one. `listing` has the files of `head`.
pub fn losses(
    history: &History,
    head: Head,
    listing: &Listing,
    absences: &[Absence],
    redactor: &Redactor,
) -> Result<Vec<Option<Loss>>> {
    if absences.is_empty() {
        return Ok(Vec::new());
    }
    let uncommitted = match head {
        Head::WorkingTree => {
            history.budget.spend(Work::Listed, listing.files.len())?;
            history.git.uncommitted()?
        }
        Head::Commit(_) => BTreeSet::new(),
    };
    let traces = past::search(history, &uncommitted, absences)?;
    cause::explain(history, listing, &uncommitted, absences, &traces, redactor)
}

/// Reads the history behind one commit, and remembers what several claims will ask for.
pub struct History<'a> {
    git: &'a Git,
    tip: ObjectId,
    budget: &'a Budget,
    /// By their newest commit.
    lines: RefCell<HashMap<ObjectId, Rc<FirstParents<'a>>>>,
    commits: RefCell<HashMap<ObjectId, Rc<Commit>>>,
    entries: RefCell<HashMap<(ObjectId, String), Option<Entry>>>,
    differences: RefCell<HashMap<[ObjectId; 2], Rc<[FileVersion]>>>,
    letters: RefCell<wording::Shelf>,
}

impl<'a> History<'a> {
    pub fn new(git: &'a Git, tip: ObjectId, budget: &'a Budget) -> Self {
        Self {
            git,
            tip,
            budget,
            lines: RefCell::default(),
            commits: RefCell::default(),
            entries: RefCell::default(),
            differences: RefCell::default(),
            letters: RefCell::default(),
        }
    }

    fn line_from(&self, tip: ObjectId) -> Rc<FirstParents<'a>> {
        self.lines
            .borrow_mut()
            .entry(tip)
            .or_insert_with(|| Rc::new(FirstParents::new(self.git, tip, self.budget)))
            .clone()
    }

    fn commit(&self, id: ObjectId) -> Result<Rc<Commit>> {
        if let Some(commit) = self.commits.borrow().get(&id) {
            return Ok(commit.clone());
        }
        self.budget.spend(Work::Object, 1)?;
        let commit = Rc::new(self.git.commit(id)?);
        self.commits.borrow_mut().insert(id, commit.clone());
        Ok(commit)
    }

    /// What `commit` has at `path`. `None` too where a partial clone cannot say.
    fn entry(&self, commit: ObjectId, path: &str) -> Result<Option<Entry>> {
        let key = (commit, path.to_owned());
        if let Some(entry) = self.entries.borrow().get(&key) {
            return Ok(*entry);
        }
        self.budget.spend(Work::Object, path.split('/').count())?;
        let entry = self.git.entry(&*self.commit(commit)?, path).ok().flatten();
        self.entries.borrow_mut().insert(key, entry);
        Ok(entry)
    }

    /// The files that `commit` has, and that `other` lacks or has otherwise.
    fn files_unlike(&self, commit: ObjectId, other: ObjectId) -> Result<Rc<[FileVersion]>> {
        if let Some(known) = self.differences.borrow().get(&[commit, other]) {
            return Ok(known.clone());
        }
        let own = [Commit::clone(&*self.commit(commit)?)];
        let versions: Rc<[FileVersion]> = self.versions_unlike(&own, &*self.commit(other)?, &BTreeSet::new())?.into();
        self.differences.borrow_mut().insert([commit, other], versions.clone());
        Ok(versions)
    }

    fn versions_unlike(&self, old: &[Commit], new: &Commit, also: &BTreeSet<String>) -> Result<Vec<FileVersion>> {
        let versions = self.git.versions_unlike(old, Some(new), also, &|| self.budget.spend(Work::Object, 2).is_ok());
        self.budget.check().map(|()| versions)
    }
}
