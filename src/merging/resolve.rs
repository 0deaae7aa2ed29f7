//! `resolve`: mending a brain that git or jj left in conflict.

use super::outside_log::OutsideLog;
use super::redactions::merge_keeping_redactions;
use super::sides::{Sides, merge_two};
use crate::document::conflict::jj;
use crate::document::merge::{Merged, Options};
use crate::document::{conflict, splice};
use crate::error::Result;
use crate::git::{self, Git};
use crate::plan::{Answer, Answers, PlanNotes, Question, QuestionKind};
use crate::privacy::Redactor;
use crate::project::Project;
use crate::save::transaction::Plan;
use crate::save::writes::brain_write;
use crate::workspace::{BrainFile, Snapshot};

pub struct Resolution {
    pub was_conflicted: bool,
    /// Whether git has the file as unmerged.
    pub unmerged: bool,
    /// How many conflicts are left.
    pub remaining: usize,
    /// What was decided without asking.
    pub decided: Vec<String>,
}

/// Merges the sides of the conflict again by structure, and settles with `answers` what still clashes.
pub fn resolve(project: &Project, snapshot: &Snapshot, answers: &Answers) -> Result<Plan<Resolution>> {
    let text = snapshot.text();
    let mut stages = Sides::staged(project, &snapshot.brain)?;
    // jj keeps showing git the conflict of the parents after the working copy has settled it.
    if !text.contains("<<<<<<<") && project.workspace.is_used_by_jj() {
        stages = None;
    }
    let outside = OutsideLog::of(snapshot);
    let options = outside.options(&snapshot.brain);

    let mut notes = PlanNotes::default();
    let redactor = project.rules()?.redactor;
    let mut settle = |merged| settle_clashes(merged, &redactor, answers, &mut notes);
    let mut merged = match jj::many_versions(text) {
        Some(versions) => merge_many(text, &versions, &options, settle),
        None => settle(merge_two(&jj::in_git_style(text), stages.as_ref(), &options)),
    };
    // jj would take any markers but its own for the text of a resolved file.
    if merged.conflicts > 0 && project.workspace.is_used_by_jj() {
        merged = unresolved(text, merged.conflicts);
    }

    let mut writes = Vec::new();
    if merged.text != text {
        writes.push(brain_write(snapshot, splice::with_line_ending(&merged.text, splice::line_ending(text))));
    }
    let report = Resolution {
        was_conflicted: stages.is_some() || !conflict::marker_lines(text).is_empty(),
        unmerged: stages.is_some(),
        // Markers that could not be read as a conflict, such as half-deleted ones, are no resolution either.
        remaining: if merged.conflicts > 0 { merged.conflicts } else { conflict::marker_lines(&merged.text).len() },
        decided: merged.notes,
    };
    Plan::of_merge(project, snapshot, None, writes, notes, report)
}

fn unresolved(text: &str, conflicts: usize) -> Merged {
    Merged { text: text.to_owned(), conflicts, ..Merged::default() }
}

/// Merges a conflict of three sides or more, one side after another. A clash must be settled before the next side
/// can join, so one that is left open leaves `text` as it is.
fn merge_many(
    text: &str,
    versions: &jj::Versions,
    options: &Options,
    mut settle: impl FnMut(Merged) -> Merged,
) -> Merged {
    let mut so_far = Merged { text: versions.sides[0].clone(), ..Merged::default() };
    for (base, side) in versions.bases.iter().zip(&versions.sides[1..]) {
        let merged = settle(merge_keeping_redactions(base, &so_far.text, side, options));
        if merged.conflicts > 0 {
            return unresolved(text, merged.conflicts);
        }
        so_far.text = merged.text;
        so_far.notes.extend(merged.notes);
    }
    so_far
}

/// Asks about each clash that is left in `merged`, and applies the answers.
fn settle_clashes(merged: Merged, redactor: &Redactor, answers: &Answers, notes: &mut PlanNotes) -> Merged {
    let open = conflict::find(&merged.text);
    let mut conflicts = merged.conflicts.saturating_sub(open.len());
    let text = conflict::choose(&merged.text, &open, |conflict| {
        let ours = &merged.text[conflict.ours.clone()];
        let theirs = &merged.text[conflict.theirs.clone()];
        let shown = |side: &str| redactor.redacted(side.trim_end()).into_owned();
        let question = Question::new(QuestionKind::Conflict, "Two hand edits clash. Which should stay?")
            .about(Some(&shown(ours)), Some(&shown(theirs)));
        match notes.decide(answers, question) {
            Answer::Ours => ours.to_owned(),
            Answer::Theirs => theirs.to_owned(),
            Answer::Both => [ours, theirs].concat(),
            _ => {
                conflicts += 1;
                merged.text[conflict.span.clone()].to_owned()
            }
        }
    });
    Merged { text, conflicts, ..merged }
}

/// Tells git that the brain is resolved.
pub fn stage(project: &Project, brain: &BrainFile) -> Result<()> {
    let path = project.workspace.relative(&brain.target()?);
    let mut arguments = vec!["--literal-pathspecs", "add"];
    arguments.extend(project.workspace.git().map(Git::flags_to_stage_anywhere).unwrap_or_default());
    arguments.extend(["--", &path]);
    git::run(&project.workspace.root, &arguments)?;
    Ok(())
}
