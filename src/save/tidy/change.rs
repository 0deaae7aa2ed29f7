//! From the user's choices to one change, and from that to one write.

use std::collections::{BTreeMap, HashMap};

use chrono::{NaiveDate, TimeDelta};

use super::finding::{Action, Subject};
use crate::document::change::Change;
use crate::document::merge::parts;
use crate::document::update::{self, Mode};
use crate::document::{Amendment, Confirmed, Document, Format, Marks, Retirement, Session, Step};
use crate::error::{Error, Result};
use crate::plan::PlanNotes;
use crate::privacy::Redactor;
use crate::project::Project;
use crate::save::edit::Edit;
use crate::save::transaction::Plan;
use crate::save::writes::{allowed_secrets, brain_write, marked, pending_file};
use crate::text::excerpt;
use crate::text::normalize::key;
use crate::workspace::Snapshot;

/// How much of a text a warning quotes.
const QUOTED: usize = 80;

#[derive(Debug, Clone)]
pub struct Choice {
    /// What the user called it.
    pub action: Action,
    pub subject: Subject,
    pub deed: Deed,
}

#[derive(Debug, Clone)]
pub enum Deed {
    /// It holds today, although the `accepted` names are gone or changed.
    Confirm {
        accepted: Vec<String>,
    },
    Reword {
        text: String,
        reason: String,
    },
    Pin(bool),
    Scope(Vec<String>),
    AgreeWithItem(Subject),
    AgreeWithTexts(Vec<String>),
    MergeInto(Subject),
    /// A step is just dropped.
    Retire {
        reason: Option<String>,
        successor: Option<Subject>,
    },
}

impl Choice {
    /// Its subject, if that no longer stands in the same words afterwards.
    pub fn replaced(&self) -> Option<&Subject> {
        match &self.deed {
            Deed::Reword { text, .. } if *text != self.subject.text => Some(&self.subject),
            Deed::MergeInto(_) | Deed::Retire { .. } => Some(&self.subject),
            _ => None,
        }
    }
}

pub fn writable_text(snapshot: &Snapshot) -> Result<&str> {
    let text = snapshot.writable_text()?;
    match Document::parse(text).format {
        Format::V2 => Ok(text),
        older => {
            Err(Error::new(format!("A {} brain cannot be tidied", older.name())).hint("Run `brain migrate` first."))
        }
    }
}

pub fn plan(project: &Project, snapshot: &Snapshot, choices: &[Choice]) -> Result<Edit> {
    let settings = project.settings(Some(&snapshot.brain))?;
    let redactor = project.rules()?.redactor;
    let own_text = writable_text(snapshot)?;
    let with_pending = snapshot.with_pending();
    let today = project.env.now().date_naive();

    let mut lines = Lines::of(&Document::parse(&with_pending), &redactor);
    let mut notes = PlanNotes { warnings: settings.warnings, ..PlanNotes::default() };
    let mut counts = BTreeMap::new();
    for choice in choices {
        if lines.carry_out(choice, today).is_none() {
            let text = excerpt(&choice.subject.text, QUOTED);
            notes.warn_once(format!("\"{text}\" is left as it is, since the brain changed meanwhile."));
        } else if !is_part_of_edit(choice) {
            *counts.entry(choice.action).or_insert(0) += 1;
        }
    }
    let mut change = Change { brain: Some(snapshot.brain.name.clone()), ..lines.into_change()? };
    if change.amendments.is_empty() && change.retire.is_empty() && change.dropped_steps.is_empty() {
        return Plan::new(project, snapshot, Vec::new(), notes, "There is nothing to change.".into());
    }
    change.session = moment_after_pending(project, snapshot);

    // A secret that was let in with an item moves with it.
    let allowed = allowed_secrets(&with_pending);
    // The items of a pending file can only be reached by a later one.
    let write = if settings.team_mode == Some(true) || !snapshot.pending.is_empty() {
        pending_file(&snapshot.brain, &change, &allowed)
    } else {
        brain_write(snapshot, marked(update::apply(&Document::parse(own_text), &change, &[], Mode::Save), &allowed))
    };
    Plan::new(project, snapshot, vec![write], notes, summary(&counts))
}

/// An edit may bring a confirmation or a scope with it, which the summary does not count apart.
fn is_part_of_edit(choice: &Choice) -> bool {
    choice.action == Action::Edit && !matches!(choice.deed, Deed::Reword { .. })
}

/// As in "Tidy the brain: confirm 2, retire 1."
fn summary(counts: &BTreeMap<Action, usize>) -> String {
    let verb = |action: Action| if action == Action::About { "scope" } else { action.word() };
    let each: Vec<String> = counts.iter().map(|(action, number)| format!("{} {number}", verb(*action))).collect();
    format!("Tidy the brain: {}.", each.join(", "))
}

/// Pending files are applied by their times. This change was made with all of them in sight, so it comes after
/// them even if a teammate's clock is ahead.
fn moment_after_pending(project: &Project, snapshot: &Snapshot) -> Session {
    let now = project.env.now();
    let latest = snapshot.pending.iter().filter_map(|pending| pending.change.session.time()).max();
    let mut session = Session { date: Some(now.date_naive()), ..Session::default() };
    session.stamp.ended = Some(latest.map_or(now, |latest| now.max(latest + TimeDelta::seconds(1))));
    session
}

/// An item or step of the brain as it is written, and what is to become of it.
struct Line {
    before: Subject,
    marks_before: Marks,
    after: Subject,
    added_marks: Marks,
    /// The lines that it was said to agree with.
    agrees_with: Vec<usize>,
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

struct Lines {
    lines: Vec<Line>,
    /// By their texts as the user saw them, with secrets masked.
    by_identity: HashMap<Identity, usize>,
}

impl Lines {
    fn of(document: &Document, redactor: &Redactor) -> Self {
        let mut lines = Self { lines: Vec::new(), by_identity: HashMap::new() };
        for item in document.live_items() {
            lines.push(Subject::of_item(&item), item.marks, redactor);
        }
        for step in document.steps() {
            lines.push(Subject::of_step(&step), step.marks, redactor);
        }
        lines
    }

    fn push(&mut self, subject: Subject, marks: Marks, redactor: &Redactor) {
        for key in [key(&subject.text), key(&redactor.redacted(&subject.text))] {
            self.by_identity.entry(Identity { is_step: subject.is_step(), key }).or_insert(self.lines.len());
        }
        self.lines.push(Line {
            before: subject.clone(),
            marks_before: marks,
            after: subject,
            added_marks: Marks::default(),
            agrees_with: Vec::new(),
            takes_in_copies: false,
            exit: None,
        });
    }

    fn find(&self, subject: &Subject) -> Option<usize> {
        self.by_identity.get(&Identity { is_step: subject.is_step(), key: key(&subject.text) }).copied()
    }

    /// `None` if the brain no longer has an item that the choice is about.
    fn carry_out(&mut self, choice: &Choice, today: NaiveDate) -> Option<()> {
        let index = self.find(&choice.subject)?;
        let other = match &choice.deed {
            Deed::AgreeWithItem(other) | Deed::MergeInto(other) | Deed::Retire { successor: Some(other), .. } => {
                Some(self.find(other)?)
            }
            _ => None,
        };
        let line = &mut self.lines[index];
        match &choice.deed {
            Deed::Confirm { accepted } => {
                let confirmed = Confirmed { date: Some(today), accepted: accepted.iter().cloned().collect() };
                line.added_marks.update_with(&Marks::of_confirmed(&confirmed));
            }
            // What the user left as they saw it stays as it is written, masked or not.
            Deed::Reword { text, reason } => {
                if *text != choice.subject.text {
                    line.after.text = text.clone();
                }
                if *reason != choice.subject.reason {
                    line.after.reason = reason.clone();
                }
            }
            Deed::Pin(pinned) => line.after.pinned = *pinned,
            Deed::Scope(entries) => {
                let present = line.marks_before.about();
                let new: Vec<String> = entries.iter().filter(|entry| !present.contains(entry)).cloned().collect();
                line.added_marks.add_all(&Marks::of_about(&new));
            }
            Deed::AgreeWithItem(_) => line.agrees_with.extend(other),
            Deed::AgreeWithTexts(texts) => {
                for text in texts {
                    line.added_marks.add_all(&Marks::of_agreement(text));
                }
            }
            Deed::MergeInto(_) if other == Some(index) => line.takes_in_copies = true,
            Deed::MergeInto(_) => line.exit = Some(Exit { reason: None, successor: other, is_merge: true }),
            Deed::Retire { reason, .. } => {
                line.exit = Some(Exit { reason: reason.clone(), successor: other, is_merge: false });
            }
        }
        Some(())
    }

    /// Agreements and merges are settled last, as they need every line's final words.
    fn into_change(mut self) -> Result<Change> {
        let mut change = Change::default();
        for index in 0..self.lines.len() {
            for other in std::mem::take(&mut self.lines[index].agrees_with) {
                let agreement = Marks::of_agreement(&self.lines[other].after.text);
                self.lines[index].added_marks.add_all(&agreement);
            }
        }
        for index in 0..self.lines.len() {
            let Some(exit) = self.lines[index].exit.clone() else { continue };
            let successor = self.last_successor(index)?;
            if let Some(successor) = successor.filter(|_| exit.is_merge) {
                self.take_in(successor, index);
            }
            let leaving = &self.lines[index].after;
            if leaving.is_step() {
                change.dropped_steps.push(Step::new(&leaving.text, ""));
                continue;
            }
            change.retire.push(Retirement {
                text: leaving.text.clone(),
                replaced_by: successor.map(|successor| self.lines[successor].after.text.clone()),
                reason: exit.reason,
                ..Retirement::default()
            });
        }
        change.amendments = self.lines.iter().filter_map(Line::amendment).collect();
        Ok(change)
    }

    /// The line that takes the place of the one at `index`, through any others that leave too.
    fn last_successor(&self, index: usize) -> Result<Option<usize>> {
        let successor_of = |at: &usize| self.lines[*at].exit.as_ref()?.successor;
        let chain = std::iter::successors(successor_of(&index), successor_of).take(self.lines.len());
        match chain.last() {
            Some(last) if successor_of(&last).is_some() => {
                let text = excerpt(&self.lines[index].before.text, QUOTED);
                Err(Error::new(format!("\"{text}\" is to be replaced by an item that it replaces"))
                    .hint("Keep one of the two. To retire both, name them by their texts."))
            }
            last => Ok(last),
        }
    }

    fn take_in(&mut self, staying: usize, leaving: usize) {
        let other = self.lines[leaving].after.clone();
        let mut marks = self.lines[leaving].marks_before.without_former_texts();
        marks.update_with(&self.lines[leaving].added_marks);
        let line = &mut self.lines[staying];
        line.after.pinned |= other.pinned;
        line.added_marks.update_with(&marks);
        if line.after.takes_reason() && !other.reason.is_empty() {
            line.after.reason = parts::united(&line.after.reason, &other.reason);
        }
    }
}

impl Line {
    /// `None` if it stays as it is.
    fn amendment(&self) -> Option<Amendment> {
        let Self { before, after, .. } = self;
        let has_new_reason = after.reason != before.reason;
        let amendment = Amendment {
            // A line that is reworded as one that there is already joins that one.
            new_text: (after.text != before.text || self.takes_in_copies).then(|| after.text.clone()),
            new_reason: has_new_reason.then(|| after.reason.clone()),
            old_reason: has_new_reason.then(|| before.reason.clone()),
            pinned: (after.pinned != before.pinned).then_some(after.pinned),
            added_marks: self.added_marks.without(&self.marks_before),
            ..Amendment::of(&before.text)
        };
        (amendment != Amendment::of(&before.text)).then_some(amendment)
    }
}
