//! Carries out choices on a copy of the brain's items and steps, and tells the outcome as one change.
//!
//! Several choices may touch one line, in any order. So each only notes what is wanted, and whatever depends on a
//! line's final words is settled at the end.

use std::collections::HashMap;

use chrono::NaiveDate;

use super::choice::{Choice, Deed};
use super::finding::Subject;
use super::suggestion;
use crate::document::change::Change;
use crate::document::listed::sentence;
use crate::document::{Amended, Amendment, Confirmed, Document, Extras, Marks, Retirement, Step};
use crate::error::{Error, Result};
use crate::evidence::Lapse;
use crate::privacy::Redactor;
use crate::text::normalize::key;
use crate::text::quoted;

/// An item or step of the brain as it is written, and what is to become of it.
struct Line {
    before: Subject,
    marks_before: Marks,
    text: String,
    extras: Extras,
    /// `None` unless it was confirmed.
    confirmed_despite: Option<Vec<Lapse>>,
    agrees_with_lines: Vec<usize>,
    agrees_with_texts: Vec<String>,
    /// Other lines have the same text, and are to be joined with it.
    takes_in_copies: bool,
    exit: Option<Exit>,
}

#[derive(Clone)]
struct Exit {
    reason: Option<String>,
    successor: Option<usize>,
    is_merge: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct Identity {
    is_step: bool,
    key: String,
}

pub struct Lines<'a> {
    lines: Vec<Line>,
    /// By their texts as written, and as the user saw them, with secrets masked.
    by_identity: HashMap<Identity, usize>,
    redactor: &'a Redactor,
}

impl<'a> Lines<'a> {
    pub fn of(document: &Document, redactor: &'a Redactor) -> Self {
        let mut lines = Self { lines: Vec::new(), by_identity: HashMap::new(), redactor };
        for item in document.live_items() {
            lines.push(Subject::of_item(&item), item.marks);
        }
        for step in document.steps() {
            lines.push(Subject::of_step(&step), step.marks);
        }
        lines
    }

    fn push(&mut self, subject: Subject, marks: Marks) {
        for key in [key(&subject.text), key(&self.redactor.redacted(&subject.text))] {
            self.by_identity.entry(Identity { is_step: subject.is_step(), key }).or_insert(self.lines.len());
        }
        self.lines.push(Line::new(subject, marks));
    }

    fn find(&self, subject: &Subject) -> Option<usize> {
        self.by_identity.get(&Identity { is_step: subject.is_step(), key: key(&subject.text) }).copied()
    }

    /// `None` if the brain no longer has an item that the choice is about.
    pub fn carry_out(&mut self, choice: &Choice) -> Option<()> {
        let index = self.find(&choice.subject)?;
        let other = match &choice.deed {
            Deed::AgreeWithItem(other) | Deed::MergeInto(other) | Deed::Retire { successor: Some(other), .. } => {
                Some(self.find(other)?)
            }
            _ => None,
        };
        let line = &mut self.lines[index];
        match &choice.deed {
            Deed::Confirm(lapses) => line.confirmed_despite = Some(lapses.clone()),
            // What the user left as they saw it stays as it is written, masked or not.
            Deed::Reword { text, reason } => {
                if *text != choice.subject.text {
                    line.text = text.clone();
                }
                if *reason != choice.subject.reason {
                    line.extras.reason = reason.clone();
                }
            }
            Deed::Pin(pinned) => line.extras.pinned = *pinned,
            Deed::Scope(entries) => {
                let present = line.extras.marks.about();
                let new: Vec<String> = entries.iter().filter(|entry| !present.contains(entry)).cloned().collect();
                line.extras.marks.add_all(&Marks::of_about(&new));
            }
            Deed::AgreeWithItem(_) => line.agrees_with_lines.extend(other),
            Deed::AgreeWithTexts(texts) => line.agrees_with_texts.extend_from_slice(texts),
            Deed::MergeInto(_) if other == Some(index) => line.takes_in_copies = true,
            Deed::MergeInto(_) => line.exit = Some(Exit { reason: None, successor: other, is_merge: true }),
            Deed::Retire { reason, .. } => {
                line.exit = Some(Exit { reason: reason.clone(), successor: other, is_merge: false });
            }
        }
        Some(())
    }

    pub fn into_change(mut self, today: NaiveDate) -> Result<Change> {
        let mut change = Change::default();
        for index in 0..self.lines.len() {
            self.mark_agreements(index);
        }
        for index in 0..self.lines.len() {
            self.settle_exit(index, &mut change)?;
        }
        change.amendments = self.lines.iter().filter_map(|line| line.amendment(today)).collect();
        Ok(change)
    }

    /// Findings are made from the texts as they may be shown, so the marks name those.
    fn mark_agreements(&mut self, index: usize) {
        let shown = |at: usize| self.redactor.redacted(&self.lines[at].text).into_owned();
        let line = &self.lines[index];
        let other_lines = line.agrees_with_lines.iter().map(|other| shown(*other));
        let mut agreements = Marks::default();
        for other_text in other_lines.chain(line.agrees_with_texts.iter().cloned()) {
            agreements.add_all(&Marks::of_agreement(&shown(index), &other_text));
        }
        self.lines[index].extras.marks.add_all(&agreements);
    }

    /// If the line at `index` is to leave, adds that to `change`, and merges it into its successor where asked.
    fn settle_exit(&mut self, index: usize, change: &mut Change) -> Result<()> {
        let Some(exit) = self.lines[index].exit.clone() else { return Ok(()) };
        let successor = self.last_successor(index)?;
        if let Some(successor) = successor.filter(|_| exit.is_merge) {
            let leaving = self.lines[index].extras.clone();
            let staying = &mut self.lines[successor];
            staying.extras.take_in(&leaving, staying.before.part);
        }
        let leaving = &self.lines[index];
        if leaving.before.is_step() {
            change.dropped_steps.push(Step::new(&leaving.text, ""));
        } else {
            change.retire.push(Retirement {
                text: leaving.text.clone(),
                replaced_by: successor.map(|successor| self.lines[successor].text.clone()),
                reason: exit.reason,
                ..Retirement::default()
            });
        }
        Ok(())
    }

    /// The line that takes the place of the one at `index`, through any others that leave too. A chain of
    /// successors that is longer than the brain has lines goes in a circle.
    fn last_successor(&self, index: usize) -> Result<Option<usize>> {
        let mut last = None;
        for _ in 0..self.lines.len() {
            match self.lines[last.unwrap_or(index)].exit.as_ref().and_then(|exit| exit.successor) {
                Some(next) => last = Some(next),
                None => return Ok(last),
            }
        }
        let text = quoted(&self.redactor.redacted(&self.lines[index].before.text));
        Err(Error::new(format!("{text} is to be replaced by an item that it replaces"))
            .hint("Keep one of the two. To retire both, name them by their texts."))
    }
}

impl Line {
    fn new(subject: Subject, marks: Marks) -> Self {
        Self {
            text: subject.text.clone(),
            extras: Extras { reason: subject.reason.clone(), pinned: subject.pinned, marks: marks.clone() },
            before: subject,
            marks_before: marks,
            confirmed_despite: None,
            agrees_with_lines: Vec::new(),
            agrees_with_texts: Vec::new(),
            takes_in_copies: false,
            exit: None,
        }
    }

    fn is_reworded(&self) -> bool {
        self.text != self.before.text || self.extras.reason != self.before.reason
    }

    /// The mark to add, or none if there is nothing to confirm or the line has that very mark.
    fn confirmation(&self, today: NaiveDate) -> Marks {
        let Some(lapses) = &self.confirmed_despite else { return Marks::default() };
        let words = sentence(&self.text, &self.extras.reason);
        let remains =
            |lapse: &&Lapse| !self.is_reworded() || suggestion::outlasts(lapse, &self.before.sentence(), &words);
        let accepted = lapses.iter().filter(remains).map(|lapse| lapse.name.clone()).collect();
        let mark = Marks::of_confirmed(&Confirmed { date: Some(today), accepted });
        // A rewording drops the names that were accepted before, so it has to bring its own.
        if self.is_reworded() { mark } else { mark.without(&self.marks_before) }
    }

    /// `None` if it stays as it is.
    fn amendment(&self, today: NaiveDate) -> Option<Amendment> {
        let Self { before, text, extras, .. } = self;
        let amended = if before.is_step() { Amended::Step } else { Amended::Item };
        let unchanged = Amendment { amended, ..Amendment::of(&before.text) };
        let has_new_reason = extras.reason != before.reason;
        let mut added_marks = extras.marks.without(&self.marks_before);
        added_marks.add_all(&self.confirmation(today));
        let amendment = Amendment {
            // A line that is reworded as one that there is already joins that one.
            new_text: (*text != before.text || self.takes_in_copies).then(|| text.clone()),
            new_reason: has_new_reason.then(|| extras.reason.clone()),
            old_reason: has_new_reason.then(|| before.reason.clone()),
            pinned: (extras.pinned != before.pinned).then_some(extras.pinned),
            added_marks,
            ..unchanged.clone()
        };
        (amendment != unchanged).then_some(amendment)
    }
}
