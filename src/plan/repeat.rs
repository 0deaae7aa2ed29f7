//! A session that is saved a second time: telling that it adds nothing, or revising its entry.

use std::collections::{HashMap, HashSet};

use super::{Record, View};
use crate::document::change::Change;
use crate::document::session::{Details, Stamp, text_hash};
use crate::document::{Format, Item, Listed, Session, Standing};
use crate::text::time::Time;

/// Running one command twice adds nothing, even when the minute, and so the SID, turns in between.
const RERUN_MINUTES: i64 = 5;

/// A save whose items and steps have been held against the brain.
pub struct RepeatCheck<'a, 'v> {
    pub view: &'a View<'v>,
    pub record: &'a Record,
    pub change: &'a Change,
    pub steps_differ: bool,
    pub now: Time,
}

impl<'v> RepeatCheck<'_, 'v> {
    /// The session that this save would only repeat. `namesakes` are those with its SID, whatever their suffix.
    pub fn already_made(&self, namesakes: &[&'v Session]) -> Option<&'v Session> {
        let just_saved = self.view.document.sessions().filter(|old| self.may_be_rerun_of(old));
        let mut candidates = namesakes.iter().copied().chain(just_saved);
        candidates.find(|old| self.says_the_same(old) && (!self.changes_sections() || self.was_superseded(old)))
    }

    fn may_be_rerun_of(&self, old: &Session) -> bool {
        let takes_the_clock = self.record.ended.is_none() && self.record.sid.is_none();
        takes_the_clock && old.stamp.ended.is_some_and(|ended| (self.now - ended).num_minutes().abs() < RERUN_MINUTES)
    }

    /// Compares what the user gave. The branch, and files that git listed, may have changed since.
    fn says_the_same(&self, old: &Session) -> bool {
        let new = &self.change.session;
        let given = |session: &Session| Details { branch: None, minutes: None, ..session.details.clone() };
        let is_teammates = new.stamp.by.as_ref().is_some_and(|person| old.stamp.by.is_some() && !old.is_by(person));
        !is_teammates
            && old.summary == new.summary
            && old.retrospective == new.retrospective
            && old.issues == new.issues
            && given(old) == given(new)
            && old.stamp.started == new.stamp.started
            && same(&old.decisions, &new.decisions)
            && same(&old.discoveries, &new.discoveries)
            && same(&old.gotchas, &new.gotchas)
            && same(&old.progress, &new.progress)
            && same(&old.still_open, &new.still_open)
            && same(&old.next_steps, &new.next_steps)
            && (self.record.files.is_none() || same(&old.files, &new.files))
    }

    /// Whether it changes anything outside the log.
    fn changes_sections(&self) -> bool {
        self.steps_differ
            || !self.change.fields.is_empty()
            || !self.change.retire.is_empty()
            || !self.change.amendments.is_empty()
            || self.change.items().any(|new| self.adds_or_marks(new))
            || self.adds_key_files()
    }

    fn adds_or_marks(&self, new: &Item) -> bool {
        let gains_something = |old: &Item| (new.pinned && !old.pinned) || !new.marks.without(&old.marks).is_empty();
        let is_copy = |old: &Item| old.kind == new.kind && old.key() == new.key();
        new.standing != Standing::Known || self.view.live().iter().any(|old| gains_something(old) && is_copy(old))
    }

    fn adds_key_files(&self) -> bool {
        let roles: HashMap<String, String> = self.view.document.key_files().map(|old| (old.key(), old.note)).collect();
        self.change.key_files.iter().any(|new| match roles.get(&new.key()) {
            Some(role) => !new.note.is_empty() && new.note != *role,
            None => true,
        })
    }

    /// The brain differs from this record only because it has moved on since the record was saved as `old`.
    fn was_superseded(&self, old: &Session) -> bool {
        let document = self.view.document;
        let had_the_patterns =
            self.change.patterns.iter().all(|new| old.stamp.patterns.contains(&text_hash(&new.text)));
        let is_last = old.number.is_some_and(|number| number.saturating_add(1) >= document.next_number());
        had_the_patterns && (!is_last || document.format != Format::V2)
    }
}

/// `new` under the identity of `old`, with whatever `old` said that the record does not replace.
pub fn revised(old: &Session, new: Session, record: &Record) -> Session {
    let keeps_retrospective = record.retrospective.is_empty() && !old.retrospective.is_empty();
    let mut issues = old.issues.clone();
    issues.retain(|issue| !new.issues.iter().any(|newer| newer.title == issue.title));
    issues.extend(new.issues);
    Session {
        number: old.number,
        stamp: revised_stamp(&old.stamp, new.stamp),
        decisions: united(&old.decisions, new.decisions),
        discoveries: united(&old.discoveries, new.discoveries),
        files: united(&old.files, new.files),
        retrospective: if keeps_retrospective { old.retrospective.clone() } else { new.retrospective },
        gotchas: united(&old.gotchas, new.gotchas),
        issues,
        progress: united(&old.progress, new.progress),
        still_open: united(&old.still_open, new.still_open),
        next_steps: match record.next_steps {
            Some(_) => new.next_steps,
            None => united(&old.next_steps, new.next_steps),
        },
        details: new.details.or(old.details.clone()),
        notes: old.notes.clone(),
        ..new
    }
}

fn revised_stamp(old: &Stamp, new: Stamp) -> Stamp {
    let mut sets = [old.sets.clone(), new.sets].concat();
    sets.sort();
    sets.dedup();
    Stamp {
        id: old.id.clone().or(new.id),
        by: new.by.or(old.by.clone()),
        started: new.started.or(old.started),
        transcript: new.transcript.or(old.transcript.clone()),
        sets,
        patterns: old.patterns.clone(),
        ..new
    }
}

fn same<T: Listed>(old: &[T], new: &[T]) -> bool {
    old.iter().map(T::sentence).eq(new.iter().map(T::sentence))
}

/// Those of `old` that `new` does not repeat, and then `new`. The old ones are not added to the brain again.
fn united<T: Listed>(old: &[T], new: Vec<T>) -> Vec<T> {
    let repeated: HashSet<String> = new.iter().map(T::key).collect();
    let mut both: Vec<T> = old.iter().filter(|listed| !repeated.contains(&listed.key())).cloned().collect();
    for kept in &mut both {
        kept.set_known();
    }
    both.extend(new);
    both
}
