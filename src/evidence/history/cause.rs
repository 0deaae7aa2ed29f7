//! Which commit took a name away, and what it did.

use std::cell::RefCell;
use std::collections::BTreeSet;

use foldhash::HashMap;

use super::line::{Line, bisect};
use super::past::{Trace, source_of};
use super::step::Step;
use super::{Baseline, History, Loss, Question, discretion, successor};
use crate::error::Result;
use crate::evidence::budget::Work;
use crate::evidence::code::{Era, Matcher, kinds};
use crate::evidence::listing::{Listing, folders_above, path_key};
use crate::evidence::names::{Form, Name};
use crate::evidence::present::NameSet;
use crate::evidence::{Cause, Fate, NameKind};
use crate::git::{EntryKind, FileVersion, ObjectId};
use crate::privacy::Redactor;
use crate::privacy::secrets::REDACTED;
use crate::text::{excerpt, printable};

/// A merged branch is searched for the cause only this far back. Beyond that, the merge is named.
const LONGEST_BRANCH: usize = 1000;
/// So many of the files that a step wrote are searched for a constant that moved as it changed.
const MOST_SEARCHED: usize = 100;
/// About how many commits git reads to tell whether one leads to another.
const COMMITS_PER_ANCESTRY: usize = 50;
const LONGEST_SHOWN: usize = 100;

/// The loss for each question whose trace shows that the baseline had the name.
pub fn explain(
    history: &History,
    listing: &Listing,
    uncommitted: &BTreeSet<String>,
    questions: &[Question],
    traces: &[Trace],
    redactor: &Redactor,
) -> Result<Vec<Option<Loss>>> {
    let mut lost = NameSet::default();
    for (question, _) in questions.iter().zip(traces).filter(|(_, trace)| !trace.at_baseline.is_empty()) {
        lost.add(question.name);
    }
    let matcher = Matcher::new(lost.names.clone(), Era::Present)?;
    let tracer = Tracer { history, matcher, found: RefCell::default() };
    let mut losses = Vec::new();
    for (question, trace) in questions.iter().zip(traces) {
        let Some(name) = lost.position(question.name).filter(|_| !trace.at_baseline.is_empty()) else {
            losses.push(None);
            continue;
        };
        let Parting { holder, commit, follows_claim } = tracer.parting(name, question.baseline, trace)?;
        let before = commit.map(|id| history.commit(id)).transpose()?.and_then(|commit| commit.first_parent());
        let step = Step { history, before: before.unwrap_or(history.tip), after: commit, listing, uncommitted };
        let first_holders = trace.at_baseline.iter().map(|path| path_key(path)).collect();
        let mut loss = Loss { change: None, commit: None, constant: None, holder, first_holders, later_at: None };
        if let Some(id) = commit {
            let cause = history.commit(id)?;
            loss.commit = Some(Cause { id, subject: shown(&cause.subject(), redactor) });
            loss.later_at = follows_claim.then_some(cause.time);
        }
        if is_certain(&step, question.name, &loss.holder)? {
            describe(&step, question.name, redactor, &mut loss)?;
        }
        losses.push(Some(loss));
    }
    Ok(losses)
}

/// Text from the repository, fit to store and to print on one line.
fn shown(text: &str, redactor: &Redactor) -> String {
    excerpt(&printable(&redactor.redacted(text)), LONGEST_SHOWN)
}

/// False where the name may well be in a place that is not searched.
fn is_certain(step: &Step, name: &Name, holder: &str) -> Result<bool> {
    let git = step.history.git;
    // A link or a submodule has taken the place of a folder.
    if folders_above(holder).any(|folder| step.listing.get(folder).is_some()) {
        return Ok(false);
    }
    let Some(file) = step.listing.get(holder) else {
        // A folder of the same name has taken the place of a file or a link.
        if step.history.entry(step.history.tip, holder)?.is_some_and(|entry| entry.kind == EntryKind::Folder) {
            return Ok(false);
        }
        // A file that is now ignored is one that each clone makes for itself.
        let is_local = name.kind() == NameKind::Path && git.is_ignored(holder) && !is_replaced_lock(step, holder)?;
        return Ok(!is_local && !wrote_unseen_code(step)?);
    };
    let is_readable = file.source().read(git).is_some_and(|content| kinds::is_written_by_hand(&content));
    Ok(is_readable && !wrote_unseen_code(step)?)
}

/// Whether `path` is a lock file whose place the step gave to another tool's. The old one is then often ignored.
fn is_replaced_lock(step: &Step, path: &str) -> Result<bool> {
    let is_rival =
        |other: &String| kinds::is_lock_file(other) && folders_above(other).next() == folders_above(path).next();
    Ok(kinds::is_lock_file(path) && step.added()?.iter().any(is_rival))
}

/// Whether the step wrote code that a partial clone lacks.
fn wrote_unseen_code(step: &Step) -> Result<bool> {
    let is_unseen = |path: &String| {
        let blob = step.listing.get(path).filter(|file| file.is_code).and_then(|file| file.blob);
        blob.is_some_and(|id| !step.history.git.has_object(id))
    };
    Ok(step.written()?.iter().any(is_unseen))
}

fn describe(step: &Step, name: &Name, redactor: &Redactor, loss: &mut Loss) -> Result<()> {
    let (Form::Constant(stated) | Form::DescribedConstant(stated)) = &name.form else {
        let successor = successor::of(step, name, &loss.holder, redactor)?;
        let successor = successor.filter(|new| !redactor.finds_anything_in(new));
        loss.change = Some(Fate::Removed { successor: successor.map(|new| shown(&new, redactor)) });
        return Ok(());
    };
    let matcher = Matcher::new(vec![name], Era::Present)?;
    let old_text = step.text_before(&loss.holder)?.unwrap_or_default();
    let definitions = matcher.definitions(&loss.holder, old_text.as_bytes());
    let Some(old) = definitions.iter().find(|definition| definition.value.is_among(stated)) else { return Ok(()) };
    // What a file gives several values is a variable or an argument.
    if definitions.iter().any(|other| other.identifier == old.identifier && other.value != old.value) {
        return Ok(());
    }
    if redactor.finds_anything_in(&old.identifier) {
        return Ok(());
    }
    let is_in_capitals = !old.identifier.contains(char::is_lowercase);
    let elsewhere = if is_in_capitals { step.written()? } else { Vec::new() };
    for path in std::iter::once(loss.holder.clone()).chain(elsewhere).take(MOST_SEARCHED) {
        let new_text = step.text_now(&path)?.unwrap_or_default();
        let definitions = matcher.definitions(&path, new_text.as_bytes());
        let Some(new) = definitions.iter().find(|new| new.identifier == old.identifier) else { continue };
        let is_secret = |value: &str, text: &str| {
            redactor.finds_anything_in(&format!("{} = {value}", old.identifier))
                || discretion::is_beside_a_secret(&[&old.identifier, value.trim_matches('"')], text, redactor)
        };
        let was_secret = is_secret(&old.value.shown, &old_text);
        // What takes a secret's place is one too, however it looks.
        let is_secret = was_secret || is_secret(&new.value.shown, &new_text);
        let from = if was_secret { REDACTED.to_owned() } else { shown(&old.value.shown, redactor) };
        let to = if is_secret { REDACTED.to_owned() } else { shown(&new.value.shown, redactor) };
        loss.change = Some(Fate::Value { from, to });
        loss.constant = Some(shown(&old.identifier, redactor));
        loss.holder = path;
        break;
    }
    Ok(())
}

/// The file that had a name last, and the commit that took it from there. `None` stands for the working tree.
struct Parting {
    holder: String,
    commit: Option<ObjectId>,
    /// The commit came to HEAD's line after the claim did.
    follows_claim: bool,
}

/// Follows lost names through history. A name is its position in the matcher.
struct Tracer<'a, 'git> {
    history: &'a History<'git>,
    matcher: Matcher<'a>,
    /// The names in each version that has been read.
    found: RefCell<HashMap<ObjectId, Vec<usize>>>,
}

impl Tracer<'_, '_> {
    /// For each file that held the name at the baseline, bisects HEAD's line for the commit in which it stopped.
    /// Where that commit moved the name to another file, it goes on with that file. The latest such commit is the one.
    fn parting(&self, name: usize, baseline: Baseline, trace: &Trace) -> Result<Parting> {
        let uncommitted = |holder: &String| Ok(Parting { holder: holder.clone(), commit: None, follows_claim: false });
        let (arrived, landed) = match (baseline, &trace.at_tip) {
            (_, Some(holder)) => return uncommitted(holder),
            (Baseline::Uncommitted, None) => return uncommitted(&trace.at_baseline[0]),
            (Baseline::Committed { arrived, landed }, None) => (arrived, landed),
        };
        let line = self.history.line_from(self.history.tip);
        let holds_at =
            |position, path: &str| line.at(position)?.map_or(Ok(false), |commit| self.holds(name, commit, path));
        let was_merged = arrived != landed;
        let landed = line.position_of(landed)?.unwrap_or(0);
        let mut lost_at = None;
        let mut last_holder = trace.at_baseline[0].clone();
        for first_holder in &trace.at_baseline {
            let mut holder = first_holder.clone();
            let mut start = if holds_at(landed, &holder)? { landed } else { landed + 1 };
            if was_merged && !holds_at(start, &holder)? {
                // This line may have lost the name before the claim was merged in from another.
                start = self.fork(&line, landed, arrived)?;
            }
            while holds_at(start, &holder)? {
                if holds_at(0, &holder)? {
                    return uncommitted(&holder);
                }
                let last = bisect(start, 0, |position| holds_at(position, &holder))?;
                if lost_at.is_none_or(|latest| last - 1 < latest) {
                    lost_at = Some(last - 1);
                    last_holder.clone_from(&holder);
                }
                let (Some(before), Some(after)) = (line.at(last)?, line.at(last - 1)?) else { break };
                let Some(heir) = self.heir(name, before, after)? else { break };
                holder = heir;
                start = last - 1;
            }
        }
        let lost_at = lost_at.unwrap_or(landed);
        let commit = self.inside_merges(name, line.at(lost_at)?.unwrap_or(self.history.tip), &last_holder)?;
        Ok(Parting { holder: last_holder, commit: Some(commit), follows_claim: lost_at < landed })
    }

    /// The position of the newest commit of `line` that is in the history of `arrived`, which was merged at `landed`.
    fn fork(&self, line: &Line, landed: usize, arrived: ObjectId) -> Result<usize> {
        let is_after_fork = |commit| {
            self.history.budget.spend(Work::Object, COMMITS_PER_ANCESTRY)?;
            Ok(!self.history.git.reaches(arrived, commit)?)
        };
        Ok(line.end_of_run(landed, is_after_fork)? + 1)
    }

    /// A file that `after` wrote and that holds the name.
    fn heir(&self, name: usize, before: ObjectId, after: ObjectId) -> Result<Option<String>> {
        for version in self.history.files_unlike(after, before)?.iter() {
            if !kinds::is_of_a_brain(&version.path) && self.is_in(name, version)? {
                return Ok(Some(version.path.clone()));
            }
        }
        Ok(None)
    }

    /// If `commit` is a merge that brought the loss from a branch, the commit of that branch which caused it.
    fn inside_merges(&self, name: usize, mut commit: ObjectId, holder: &str) -> Result<ObjectId> {
        'merges: while let Some(&merged) = self.history.commit(commit)?.parents.get(1) {
            let branch = self.history.line_from(merged);
            let mut later = None;
            for position in 0..LONGEST_BRANCH {
                let Some(id) = branch.at(position)? else { break };
                if self.holds(name, id, holder)? {
                    let Some(cause) = later else { break };
                    commit = cause;
                    continue 'merges;
                }
                later = Some(id);
            }
            break;
        }
        Ok(commit)
    }

    fn holds(&self, name: usize, commit: ObjectId, path: &str) -> Result<bool> {
        match self.history.entry(commit, path)? {
            Some(entry) => self.is_in(name, &FileVersion { path: path.to_owned(), entry }),
            None => Ok(false),
        }
    }

    fn is_in(&self, name: usize, version: &FileVersion) -> Result<bool> {
        if self.matcher.in_path(&version.path).contains(&name) {
            return Ok(true);
        }
        if !self.matcher.needs_content(&version.path) {
            return Ok(false);
        }
        if let Some(found) = self.found.borrow().get(&version.entry.id) {
            return Ok(found.contains(&name));
        }
        self.history.budget.spend(Work::Blob, 1)?;
        let content = source_of(version).read(self.history.git).unwrap_or_default();
        let found = self.matcher.in_content(&version.path, &content, |_| true);
        let is_found = found.contains(&name);
        self.found.borrow_mut().insert(version.entry.id, found);
        Ok(is_found)
    }
}
