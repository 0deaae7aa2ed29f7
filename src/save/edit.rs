//! The edits that a save can make, on their own: retire, migrate, compact, fold and undo.

use super::drafts;
use super::transaction::{self, Plan, Trace};
use super::writes::{allowed_secrets, brain_write, compacted_file, marked, pending_file, secrets_in, verified};
use crate::document::change::Change;
use crate::document::update::{self, Mode};
use crate::document::{Document, Format, Session, compact, migrate};
use crate::error::{Error, Result};
use crate::files::{self, Markdown};
use crate::plan::{self, Answers, PlanNotes, Record, RetireRequest, scrub};
use crate::privacy::{Hit, Screen};
use crate::project::Project;
use crate::text::{count, escape, excerpt};
use crate::workspace::write::Write;
use crate::workspace::{BrainFile, Snapshot, journal};

/// How much of a summary is quoted to say which save an undo is about.
const QUOTED_SUMMARY_LENGTH: usize = 60;

/// The plan of an edit reports one sentence: what it does, or why there is nothing to do.
pub type Edit = Plan<String>;

fn nothing_to_do(project: &Project, snapshot: &Snapshot, why: String) -> Result<Edit> {
    Plan::new(project, snapshot, Vec::new(), PlanNotes::default(), why)
}

/// Retires the live item that `text` names, without adding a session to the log.
pub fn retire(project: &Project, snapshot: &Snapshot, answers: &Answers, text: &str, reason: &str) -> Result<Edit> {
    let settings = project.settings(Some(&snapshot.brain))?;
    let mut notes = PlanNotes { warnings: settings.warnings, ..PlanNotes::default() };
    let mut record = Record { retire: vec![RetireRequest::new(text.trim(), reason.trim())], ..Record::default() };
    let screen = project.screen()?;
    scrub::shorten_paths(&mut record, &screen.folders, &mut notes);
    let mut allowed = scrub::scrub(&mut record, &screen.redactor, answers, &mut notes);
    let own_text = snapshot.writable_text()?;
    let with_pending = snapshot.overlaid(own_text, &snapshot.compacted_sessions(|_| !snapshot.pending.is_empty()));

    let now = project.env.now();
    let mut session = Session { date: Some(now.date_naive()), ..Session::default() };
    session.stamp.ended = Some(now);
    let mut change = Change { brain: Some(snapshot.brain.name.clone()), session, ..Change::default() };
    plan::retire(&Document::parse(&with_pending), &record.retire, &screen.redactor, &mut change, &mut notes)?;
    let Some(retirement) = change.retire.first() else {
        return Plan::new(project, snapshot, Vec::new(), notes, "Nothing to retire.".into());
    };
    let kind = retirement.was.kind.map_or("item", |kind| kind.noun());
    let report = format!("Retire the {kind}: {}", screen.redactor.redacted(&retirement.text));

    // A secret that was let in with the item moves with it.
    allowed.extend(allowed_secrets(&with_pending));
    let write = if settings.team_mode == Some(true) {
        pending_file(&snapshot.brain, &change, &allowed)
    } else {
        let updated = update::apply(&Document::parse(own_text), &change, &[], Mode::Save);
        brain_write(snapshot, marked(updated, &allowed))
    };
    Plan::new(project, snapshot, vec![write], notes, report)
}

pub fn migrate(project: &Project, snapshot: &Snapshot) -> Result<Edit> {
    let document = Document::parse(snapshot.writable_text()?);
    if document.format == Format::V2 {
        return nothing_to_do(project, snapshot, "The brain is in format v2.0 already.".into());
    }
    let text = migrate::migrate(&document, &snapshot.brain.name, project.env.now().date_naive());
    let report = format!("Migrate from {} to v2.0, keeping the original as Session 0.", document.format.name());
    Plan::new(project, snapshot, vec![brain_write(snapshot, text)], PlanNotes::default(), report)
}

pub fn compact(project: &Project, snapshot: &Snapshot, only_when_long: bool) -> Result<Edit> {
    let document = Document::parse(snapshot.writable_text()?);
    let entries = document.sessions().count();
    let is_wanted = !only_when_long || entries > compact::THRESHOLD;
    let compaction = if is_wanted { compact::compact(&document, &snapshot.brain.name) } else { None };
    let Some(compaction) = compaction else {
        let why = format!("The log has {}; there is nothing to compact.", count(entries, "session"));
        return nothing_to_do(project, snapshot, why);
    };
    let moved = count(compaction.moved, "session");
    let report = format!("Move {moved} to {}/{}.", compact::FOLDER, compaction.file_name);
    let writes = vec![compacted_file(&snapshot.brain, &compaction), brain_write(snapshot, compaction.brain)];
    Plan::new(project, snapshot, writes, PlanNotes::default(), report)
}

/// Applies the pending files for good, and deletes them.
pub fn fold(project: &Project, snapshot: &Snapshot, answers: &Answers) -> Result<Edit> {
    let text = snapshot.writable_text()?;
    if let Some((path, error)) = snapshot.unreadable.first() {
        return Err(error.clone().within(path.display()));
    }
    let mut notes = PlanNotes::default();
    let mut changes = Vec::new();
    let mut allowed = Vec::new();
    let screen = project.screen()?;
    for pending in &snapshot.pending {
        let scrubbed = scrubbed_pending(&pending.file, &screen, answers, &mut notes);
        // Whatever is left after scrubbing was let in.
        allowed.extend(secrets_in(&scrubbed));
        changes.push(Change::from_pending(&scrubbed)?);
    }
    let changes: Vec<&Change> = changes.iter().collect();
    let compacted = snapshot.compacted_sessions(|_| !changes.is_empty());
    let folded = marked(plan::view::overlay(text, &changes, &compacted).into_owned(), &allowed);
    for mishap in plan::view::mishaps(text, &changes, &compacted) {
        notes.warn(format!("{}.", screen.redactor.redacted(&mishap.message)));
    }
    let is_compacted = |change: &Change| compacted.iter().any(|old| old.is(&change.session));
    verified(&folded, &snapshot.brain, changes.iter().copied().filter(|change| !is_compacted(change)))?;

    // The brain is written before the pending files go, so that a crash in between loses nothing.
    let mut writes = Vec::new();
    if folded != text {
        writes.push(brain_write(snapshot, folded));
    }
    writes.extend(snapshot.pending.iter().map(|pending| Write::delete(&pending.file)));
    let report = match snapshot.pending.len() {
        0 => "There are no pending sessions.".into(),
        files => format!("Fold {} into the brain.", count(files, "pending file")),
    };
    Plan::new(project, snapshot, writes, notes, report)
}

/// A pending file's text without what is private. One that was written by hand has not been through a save's checks.
fn scrubbed_pending(file: &Markdown, screen: &Screen, answers: &Answers, notes: &mut PlanNotes) -> String {
    let name = files::file_name(&file.path);
    let mut hits = screen.redactor.find_in_document(&file.text);
    if let Some(secret) = hits.iter().find(|hit| hit.rule.is_built_in())
        && scrub::allows_secret(
            &file.text[secret.span.clone()],
            &format!("{} in {name}", secret.rule.describe()),
            answers,
            notes,
        )
    {
        hits.retain(|hit| !hit.rule.is_built_in());
    }
    for hit in hits.iter().filter(|hit| !hit.rule.is_built_in()) {
        notes.warn_once(format!("Redacted in {name}: {}.", hit.rule.describe()));
    }
    let redacted = Hit::replace_keeping_lines(&file.text, &hits);
    screen.folders.shortened(&redacted).into_owned()
}

/// The brain that was written last in this clone. It may no longer exist, if its first save was undone.
pub fn last_written(project: &Project) -> Result<BrainFile> {
    let mut brains = project.brains()?;
    if project.wanted.is_none() {
        // In a package, the root's last write is someone else's business.
        brains.retain(|brain| {
            brain.path.starts_with(project.workspace.base()) || project.workspace.brains.contains(brain)
        });
        for path in files::list(&project.workspace.folder) {
            if files::file_name(&path).ends_with(".md.undo") {
                brains.push(BrainFile::at(path.with_extension("")));
            }
        }
    }
    let written = |brain: &BrainFile| journal::journal_path(brain).metadata().and_then(|file| file.modified()).ok();
    brains.into_iter().max_by_key(written).ok_or_else(|| project.no_brain())
}

/// Carries out an undo, provided that the last write is still the one that left `trace`.
pub fn undo_only(project: &Project, brain: &BrainFile, trace: Trace) -> Result<Edit> {
    let if_stale = Error::new("The brain has changed since that write, so nothing was undone")
        .hint("`brain undo` in a terminal reverses the latest write.");
    let mut undone = None;
    drafts::around_undo(project, brain, || {
        let snapshot = Snapshot::read(brain)?;
        if Trace::of_last_write(brain).ok() == Some(trace) {
            undone = Some(transaction::commit_as_shown(undo(project, &snapshot)?, &if_stale)?);
        }
        Ok(())
    })?;
    undone.ok_or(if_stale)
}

/// Reverses the last write. If just one side of it has a summary that the other lacks, the report names that save.
pub fn undo(project: &Project, snapshot: &Snapshot) -> Result<Edit> {
    let redactor = project.rules()?.redactor;
    let writes = journal::undo(&snapshot.brain)?;
    let before = summaries(writes.iter().filter_map(|write| write.before.as_deref()));
    let after = summaries(writes.iter().filter_map(|write| write.after.as_deref()));
    let leaving = before.iter().find(|summary| !after.contains(summary));
    let returning = after.iter().find(|summary| !before.contains(summary));
    let quoted = |summary: &str| excerpt(&redactor.redacted(summary), QUOTED_SUMMARY_LENGTH);
    let what = match (leaving, returning) {
        (Some(summary), None) => format!("Take back the save \"{}\"", quoted(summary)),
        (None, Some(summary)) => format!("Bring back the save \"{}\"", quoted(summary)),
        _ => "Undo the last write".into(),
    };
    Plan::new(project, snapshot, writes, PlanNotes::default(), format!("{what}. Undoing again reverses this."))
}

/// The summaries of the sessions in some files.
fn summaries<'a>(contents: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
    let mut summaries = Vec::new();
    for content in contents {
        for line in String::from_utf8_lossy(content).lines() {
            summaries.extend(line.trim_start_matches("- ").strip_prefix("**Summary**: ").map(escape::decode));
        }
    }
    summaries
}
