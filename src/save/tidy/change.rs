//! Plans the one write that carries out the user's choices.

use std::collections::BTreeMap;

use chrono::TimeDelta;

use super::choice::Choice;
use super::finding::Action;
use super::lines::Lines;
use crate::document::change::Change;
use crate::document::update::{self, Mode};
use crate::document::{Document, Format, Session};
use crate::error::{Error, Result};
use crate::plan::PlanNotes;
use crate::project::Project;
use crate::save::edit::Edit;
use crate::save::transaction::Plan;
use crate::save::writes::{allowed_secrets, brain_write, marked, pending_file};
use crate::text::quoted;
use crate::workspace::Snapshot;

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
        if lines.carry_out(choice).is_none() {
            let text = quoted(&choice.subject.text);
            notes.warn_once(format!("{text} is left as it is, since the brain changed meanwhile."));
        } else if choice.counts_in_summary() {
            *counts.entry(choice.action).or_insert(0) += 1;
        }
    }
    let mut change = Change { brain: Some(snapshot.brain.name.clone()), ..lines.into_change(today)? };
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
