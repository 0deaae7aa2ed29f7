//! Which commit took a name away, and what it did.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::line::{FirstParents, bisect};
use super::past::{Trace, later_looks, source_of};
use super::step::Step;
use super::{Absence, Baseline, History, Loss, discretion, successor};
use crate::error::Result;
use crate::evidence::budget::Work;
use crate::evidence::code::{Era, Matcher, extension, file_name, kinds};
use crate::evidence::listing::{Listing, folders_above, path_key};
use crate::evidence::names::{Form, Name};
use crate::evidence::present::NameSet;
use crate::evidence::reading::{Content, Source};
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

/// The loss for each absence whose trace shows that the baseline had the name.
pub fn explain(
    history: &History,
    listing: &Listing,
    uncommitted: &BTreeSet<String>,
    absences: &[Absence],
    traces: &[Trace],
    redactor: &Redactor,
) -> Result<Vec<Option<Loss>>> {
    let mut lost = NameSet::default();
    for (absence, _) in absences.iter().zip(traces).filter(|(_, trace)| !trace.at_baseline.is_empty()) {
        lost.add(absence.name);
    }
    let tracer = Tracer::new(history, lost.names.clone())?;
    let mut steps = HashMap::default();
    let mut losses = Vec::new();
    for (absence, trace) in absences.iter().zip(traces) {
        let Some(name) = lost.position(absence.name).filter(|_| !trace.at_baseline.is_empty()) else {
            losses.push(None);
            continue;
        };
        let Parting { holder, commit } = tracer.parting(name, absence.baseline, trace)?;
        let step = match steps.entry(commit) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Step::new(history, commit, listing, uncommitted)?),
        };
        let mut loss = Loss {
            change: None,
            commit: cause_of(history, commit, redactor)?,
            constant: None,
            holder,
            first_holders: trace.at_baseline.iter().map(|path| path_key(path)).collect(),
            successor_file: None,
            follows_claim: false,
        };
        if let Some(moved) = unsearched_place(step, absence.name, &loss.holder)? {
            loss.holder = moved;
        } else if is_certain(step, absence.name, &loss.holder)? {
            describe(step, absence.name, redactor, &mut loss)?;
        }
        loss.follows_claim = follows_claim(history, absence.baseline, loss.commit.as_ref())?;
        losses.push(Some(loss));
    }
    Ok(losses)
}

fn cause_of(history: &History, commit: Option<ObjectId>, redactor: &Redactor) -> Result<Option<Cause>> {
    let Some(id) = commit else { return Ok(None) };
    Ok(Some(Cause { id, subject: shown(&history.commit(id)?.subject(), redactor) }))
}

/// Whether a change had yet to happen when the claim arrived. Without a cause, it is not committed.
fn follows_claim(history: &History, baseline: Baseline, cause: Option<&Cause>) -> Result<bool> {
    let Baseline::Committed { arrived, .. } = baseline else { return Ok(false) };
    let Some(cause) = cause else { return Ok(true) };
    // The name was there just before the claim arrived, so an earlier commit can be the cause only through a merge.
    if history.commit(arrived)?.parents.len() < 2 {
        return Ok(cause.id != arrived);
    }
    history.budget.spend(Work::Object, COMMITS_PER_ANCESTRY)?;
    Ok(!history.git.reaches(arrived, cause.id)?)
}

/// Where the step moved `holder`, if that is a place such as `vendor/` and the name is still in it.
fn unsearched_place(step: &Step, name: &Name, holder: &str) -> Result<Option<String>> {
    if name.kind() == NameKind::Path || step.listing.get(holder).is_some() {
        return Ok(None);
    }
    let added = &step.files()?.added;
    step.history.budget.spend(Work::Stat, added.len())?;
    let is_unsearched = |path: &&String| extension(path) == extension(holder) && !kinds::may_be_code(path);
    let mut places: Vec<&String> = added.iter().filter(is_unsearched).collect();
    places.sort_by_key(|path| file_name(path) != file_name(holder));
    for file in places.into_iter().filter_map(|path| step.listing.get(path)).take(successor::MOST_COMPARED) {
        step.history.budget.spend(Work::File, 1)?;
        let source = Source { path: &file.path, content: file.blob.map_or(Content::OnDisk, Content::InGit) };
        let content = source.read(step.history.git).unwrap_or_default();
        if successor::has_name(holder, &String::from_utf8_lossy(&content), name)? {
            return Ok(Some(file.path.clone()));
        }
    }
    Ok(None)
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
        return Ok(!is_local && !step.files()?.has_unseen_code);
    };
    let is_readable = file.source().read(git).is_some_and(|content| kinds::is_written_by_hand(&content));
    Ok(is_readable && !step.files()?.has_unseen_code)
}

/// Whether `path` is a lock file whose place the step gave to another tool's. The old one is then often ignored.
fn is_replaced_lock(step: &Step, path: &str) -> Result<bool> {
    let is_rival =
        |other: &String| kinds::is_lock_file(other) && folders_above(other).next() == folders_above(path).next();
    Ok(kinds::is_lock_file(path) && step.files()?.added.iter().any(is_rival))
}

fn describe(step: &Step, name: &Name, redactor: &Redactor, loss: &mut Loss) -> Result<()> {
    let (Form::Constant(stated) | Form::DescribedConstant(stated)) = &name.form else {
        let successor = successor::of(step, name, &loss.holder, redactor)?;
        loss.change = Some(Fate::Removed { successor: successor.as_ref().map(|new| shown(&new.name, redactor)) });
        loss.successor_file = successor.map(|new| new.file);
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
    let elsewhere = if is_in_capitals { step.files()?.written.as_slice() } else { &[] };
    for path in std::iter::once(loss.holder.clone()).chain(elsewhere.iter().cloned()).take(MOST_SEARCHED) {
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
        let after_step = matcher.definitions(&path, step.text_after(&path)?.unwrap_or_default().as_bytes());
        if !after_step.iter().any(|then| then.identifier == new.identifier && then.value == new.value) {
            let form = Form::Constant(new.value.meanings.clone());
            let present = Name { text: new.identifier.clone(), form, ..name.clone() };
            let tracer = Tracer::new(step.history, vec![&present])?;
            loss.commit = cause_of(step.history, tracer.arrival(0, &path)?, redactor)?;
        }
        loss.holder = path;
        break;
    }
    Ok(())
}

/// The file that had a name last, and the commit that took it from there. `None` stands for the working tree.
struct Parting {
    holder: String,
    commit: Option<ObjectId>,
}

/// Follows lost names through history. A name is its position in the matcher.
struct Tracer<'a, 'git> {
    history: &'a History<'git>,
    matcher: Matcher<'a>,
    /// The names in each version that has been read.
    found: RefCell<HashMap<ObjectId, Vec<usize>>>,
}

impl<'a, 'git> Tracer<'a, 'git> {
    fn new(history: &'a History<'git>, names: Vec<&'a Name>) -> Result<Self> {
        Ok(Self { history, matcher: Matcher::new(names, Era::Present)?, found: RefCell::default() })
    }

    /// The commit since which `path` has held the name, through moves and merges. `None` for the working tree.
    fn arrival(&self, name: usize, path: &str) -> Result<Option<ObjectId>> {
        let mut path = path.to_owned();
        let mut commit = self.history.tip;
        if !self.holds(name, commit, &path)? {
            return Ok(None);
        }
        'earlier: loop {
            let line = self.history.line_from(commit);
            let position = line.end_of_run(0, |other| self.holds(name, other, &path))?;
            let oldest = line.at(position)?.unwrap_or(commit);
            for &parent in &self.history.commit(oldest)?.parents {
                let is_in_place = self.holds(name, parent, &path)?;
                let holder = if is_in_place { Some(path.clone()) } else { self.heir(name, oldest, parent)? };
                if let Some(holder) = holder {
                    path = holder;
                    commit = parent;
                    continue 'earlier;
                }
            }
            return Ok(Some(oldest));
        }
    }

    /// For each file that held the name at the baseline, bisects HEAD's line for the commit in which it stopped.
    /// Where that commit moved the name to another file, it goes on with that file. The latest such commit is the one.
    fn parting(&self, name: usize, baseline: Baseline, trace: &Trace) -> Result<Parting> {
        let uncommitted = |holder: &String| Ok(Parting { holder: holder.clone(), commit: None });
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
            for later in later_looks(landed) {
                if !holds_at(start, &holder)? {
                    // The file got the name only after the claim was written.
                    start = later;
                }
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
        Ok(Parting { holder: last_holder, commit: Some(commit) })
    }

    /// The position of the newest commit of `line` that is in the history of `arrived`, which was merged at `landed`.
    fn fork(&self, line: &FirstParents, landed: usize, arrived: ObjectId) -> Result<usize> {
        let is_after_fork = |commit| {
            self.history.budget.spend(Work::Object, COMMITS_PER_ANCESTRY)?;
            Ok(!self.history.git.reaches(arrived, commit)?)
        };
        Ok(line.end_of_run(landed, is_after_fork)? + 1)
    }

    /// A file of `after` that `before` lacks or has otherwise, and that holds the name.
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
