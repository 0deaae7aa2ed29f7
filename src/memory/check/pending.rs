//! Rules about pending files.

use std::collections::HashSet;

use super::report::quoted;
use super::{ProblemKind, Report, Subject};
use crate::document::change::Change;
use crate::document::{Listed, Part, Standing};
use crate::error::Result;
use crate::memory::locations::Location;
use crate::plan::view;
use crate::text::excerpt;
use crate::workspace::past::Reverted;

/// A note's line is found by its opening, as the rest may be wrapped or escaped.
const NOTE_OPENING: usize = 20;

pub fn unreadable_files(subject: &Subject, report: &mut Report) -> Result<()> {
    for (path, error) in &subject.brain.files.unreadable {
        let message = format!("This pending file is left out: {error}. {}", error.hint.as_deref().unwrap_or_default());
        report.error(ProblemKind::Pending, Location::start_of(path), message);
    }
    Ok(())
}

/// What a hand-written file asks for without effect.
pub fn requests_in_vain(subject: &Subject, report: &mut Report) -> Result<()> {
    let matched_no_item = subject.brain.model.retired.iter().filter(|retirement| retirement.was.kind.is_none());
    let unmatched: HashSet<&String> = matched_no_item.map(|retirement| &retirement.text).collect();
    for pending in &subject.brain.files.pending {
        let line_with = |needle: &str| Location::start_of(&pending.file.path).of_line_with(needle, &pending.file.text);
        for retirement in pending.change.retire.iter().filter(|retirement| unmatched.contains(&retirement.text)) {
            let text = &retirement.text;
            let message = format!("{} is to be retired, but no live item has exactly that text", quoted(text));
            report.warn(ProblemKind::Pending, line_with(text), message);
        }
        if let Some(note) = pending.change.session.notes.lines().next() {
            let message = format!("{} is in no known field, so it is kept only as a note", quoted(note));
            report.warn(ProblemKind::Pending, line_with(&excerpt(note, NOTE_OPENING).replace('…', "")), message);
        }
    }
    Ok(())
}

/// An amendment whose item is not there, or was reworded or retired by someone else.
pub fn amendments_amiss(subject: &Subject, report: &mut Report) -> Result<()> {
    let files = &subject.brain.files;
    let changes: Vec<&Change> = files.pending.iter().map(|pending| &pending.change).collect();
    for mishap in view::mishaps(files.text(), &changes, &subject.compacted_as_written) {
        let names_it = |change: &Change| change.amendments.iter().any(|own| own.text == mishap.text);
        if let Some(pending) = files.pending.iter().rfind(|pending| names_it(&pending.change)) {
            let line = Location::start_of(&pending.file.path).of_line_with(&mishap.text, &pending.file.text);
            report.warn(ProblemKind::Pending, line, mishap.message);
        }
    }
    Ok(())
}

/// A revert cannot take back a pending file that has been folded, so its items stay.
pub fn reverted_items(subject: &Subject, report: &mut Report) -> Result<()> {
    let workspace = &subject.project.workspace;
    let uses_pending = subject.settings.team_mode == Some(true) || subject.file.pending_dir().exists();
    let Some(git) = workspace.git().filter(|_| uses_pending) else { return Ok(()) };
    let reverted = match git.reverted_pending(workspace, subject.file) {
        Ok(reverted) => reverted,
        // History that is out of reach is no reason to stop a commit.
        Err(error) => {
            let message = format!("Reverts were not looked for: {error}");
            report.warn(ProblemKind::Reverted, Location::start_of(&subject.file.path), message);
            return Ok(());
        }
    };
    let live: HashSet<(Part, String)> = subject.brain.model.live.iter().map(|item| (item.part(), item.key())).collect();
    for Reverted { revert, file } in reverted.iter().filter(|reverted| !reverted.file.path.exists()) {
        let Ok(change) = Change::from_pending(&file.text) else { continue };
        for item in change.items() {
            if item.standing != Standing::Known && live.contains(&(item.part(), item.key())) {
                let message = format!(
                    "{} came with work that {} reverted; retire it if it no longer holds",
                    quoted(&item.text),
                    revert.short_id()
                );
                report.warn(ProblemKind::Reverted, subject.locations.item(item.part(), &item.text), message);
            }
        }
    }
    Ok(())
}
