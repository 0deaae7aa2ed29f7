//! A session's draft: adding to it, finding the one for a save, emptying it, and giving it back after an undo.

use super::review;
use crate::document::Document;
use crate::document::change::Change;
use crate::error::{Error, Result};
use crate::memory::briefing::Focus;
use crate::plan::finish::OpenSteps;
use crate::plan::record::is_plain_id;
use crate::plan::{self, PlanNotes, Record, View, scrub};
use crate::privacy::session_key;
use crate::project::Project;
use crate::reports::proposal::{summary_from_transcript, summary_of};
use crate::store::drafts::{BY_HAND, Draft, Spent, UNNAMED};
use crate::text::count;
use crate::workspace::{BrainFile, Snapshot};

/// Whose notes a command is about.
#[derive(Debug, Clone, Copy)]
enum Owner<'a> {
    /// The session that the user named, by its id or the start of it.
    Named(&'a str),
    /// The session of the agent that runs this process.
    Agent(&'a str),
    /// A person outside any agent.
    ByHand,
}

impl<'a> Owner<'a> {
    fn of(project: &'a Project, named: Option<&'a str>) -> Self {
        match (named, project.agent_session_id()) {
            (Some(id), _) => Self::Named(id),
            (None, Some(id)) => Self::Agent(id),
            (None, None) => Self::ByHand,
        }
    }

    fn session(self) -> Option<&'a str> {
        match self {
            Self::Named(id) | Self::Agent(id) => Some(id),
            Self::ByHand => None,
        }
    }

    /// Whether the draft of `session` is the owner's own.
    fn owns(self, session: &str) -> bool {
        match self {
            Self::Named(id) => is_same_session(session, id) || session.starts_with(id),
            Self::Agent(id) => is_same_session(session, id),
            Self::ByHand => session == BY_HAND,
        }
    }

    /// Whether an owner without a draft may take that of `session`.
    fn may_adopt(self, session: &str) -> bool {
        match self {
            Self::Named(_) => false,
            // Its MCP server may not have been told the session's id.
            Self::Agent(_) => session.starts_with(UNNAMED),
            // A person may save what any of their agents noted.
            Self::ByHand => true,
        }
    }
}

fn is_same_session(one: &str, other: &str) -> bool {
    session_key(one) == session_key(other)
}

/// The drafts that a save may start from: its session's own, else those that could be its own.
pub(super) fn drafts_for_save(project: &Project, named: Option<&str>) -> Result<Vec<Draft>> {
    let owner = Owner::of(project, named);
    let mut drafts = project.drafts_to_save()?;
    // The session's notes may all have been made in another worktree, and then they are not listed here.
    if let Some(id) = owner.session()
        && !drafts.iter().any(|draft| is_same_session(&draft.session, id))
    {
        drafts.extend(Some(project.draft_to_save(Some(id))?).filter(|draft| !draft.is_empty()));
    }
    if drafts.iter().any(|draft| owner.owns(&draft.session)) {
        drafts.retain(|draft| owner.owns(&draft.session));
    } else {
        drafts.retain(|draft| owner.may_adopt(&draft.session));
    }
    Ok(drafts)
}

/// The notes, for whichever brain, that say where a save of the session that is `named` should go.
pub fn for_any_brain(project: &Project, named: Option<&str>) -> Vec<Draft> {
    let owner = Owner::of(project, named);
    let mut drafts = if project.has_packages() { project.drafts().unwrap_or_default() } else { Vec::new() };
    let has_own = drafts.iter().any(|draft| owner.owns(&draft.session));
    drafts.retain(|draft| if has_own { owner.owns(&draft.session) } else { owner.may_adopt(&draft.session) });
    drafts.retain(|draft| named.is_some() || !is_of_other_branch(project, draft));
    drafts
}

/// Whether the notes are about work on another branch, which this one does not have.
/// The running session's own notes follow it from branch to branch.
pub(super) fn is_of_other_branch(project: &Project, draft: &Draft) -> bool {
    let Some(branch) = &draft.branch else { return false };
    project.agent_session_id() != Some(&draft.session)
        && project.workspace.git().is_some_and(|git| git.lacks_work_of(branch))
}

/// Adds `note` to a session's draft, and returns the draft as it is afterwards.
pub fn add(project: &Project, session: Option<&str>, mut note: Record) -> Result<Draft> {
    if note == Record::default() {
        return Err(Error::usage("The note is empty").hint("Give its text, or a flag such as --decision."));
    }
    if let Some(destination) = project.destination(&note, &[]) {
        return add(&project.settled_on(&destination)?, session, note);
    }
    check_replacements(project, &note)?;
    name_finished_steps(project, session, &mut note)?;
    // The folder may be gone, and its paths mean nothing, by the time that the note is saved.
    scrub::shorten_paths(&mut note, &project.folders(), &mut PlanNotes::default());
    let focus = Focus::of(project, note.details.task.take());
    note.details.branch = focus.branch;
    note.details.task = focus.task;
    let draft = project.draft(session)?;
    draft.add(&note)?;
    draft.reread()
}

/// Refuses a note whose `replaces` names no one live item, while its author can still correct that. Where it is not
/// clear which brain is meant, the save decides.
fn check_replacements(project: &Project, note: &Record) -> Result<()> {
    if note.items().all(|new| new.replaces.is_empty()) {
        return Ok(());
    }
    let Ok(snapshot) = project.brain().and_then(|brain| Snapshot::read(&brain)) else { return Ok(()) };
    let text = snapshot.overlaid(snapshot.text(), &snapshot.compacted_sessions(|_| !snapshot.pending.is_empty()));
    let redactor = project.redactor()?;
    plan::replace(&Document::parse(&text), note, &redactor, &mut Change::default(), &mut PlanNotes::default())
}

/// Gives each of the note's `done` the whole text of its step, which a later step cannot make ambiguous, and refuses
/// one that names no one step. Where it is not clear which brain is meant, the save decides.
fn name_finished_steps(project: &Project, session: Option<&str>, note: &mut Record) -> Result<()> {
    if note.done.is_empty() {
        return Ok(());
    }
    let Ok(snapshot) = project.brain().and_then(|brain| Snapshot::read(&brain)) else { return Ok(()) };
    let compacted = snapshot.compacted_sessions(|_| true);
    let text = snapshot.overlaid(snapshot.text(), &compacted);
    let document = Document::parse(&text);
    let view = View::new(&document, &compacted);
    let redactor = project.redactor()?;
    let noted = project.draft(session)?.record;
    let given = note.clone();
    let steps = OpenSteps::of(&view, Some(&noted), &given, &redactor);
    for text in &mut note.done {
        if let Some(step) = steps.named(text)? {
            *text = redactor.redacted(&step.text).into_owned();
        }
    }
    Ok(())
}

/// The record that a save starts from: the drafts, then `given`. If neither has a summary, the session's transcript
/// proposes one, and failing that the notes themselves.
pub(super) fn starting_record(project: &Project, drafts: &[Draft], given: Record) -> Record {
    let mut record = Record::default();
    for draft in drafts {
        record.absorb(draft.record.clone());
    }
    let summary_of_notes =
        Some(summary_of(&record)).filter(|text| !text.is_empty()).unwrap_or(summary_of_steps(&record));
    if record.transcript.is_none() {
        record.transcript = drafts.iter().find_map(Draft::transcript).filter(|id| is_plain_id(id)).map(str::to_owned);
    }
    let has_noted_steps = record.next_steps.as_ref().is_some_and(|steps| !steps.is_empty());
    record.adds_steps = has_noted_steps && given.next_steps.is_none();
    record.absorb(given);
    if record.summary.is_empty() {
        let transcript = record.transcript.as_deref().or(project.agent_session_id());
        record.summary = transcript.and_then(|id| summary_from_transcript(project, id)).unwrap_or(summary_of_notes);
    }
    record
}

/// For notes that only add or finish steps. Empty if they do neither.
fn summary_of_steps(notes: &Record) -> String {
    match (notes.done.len(), notes.add_steps.len()) {
        (0, 0) => String::new(),
        (0, added) => format!("Added {}.", count(added, "next step")),
        (done, 0) => format!("Finished {}.", count(done, "step")),
        (done, added) => format!("Finished {} and added {added}.", count(done, "step")),
    }
}

/// Empties the drafts that were just saved to `brain`. They are remembered for an undo, with the keys of the
/// sessions that the save took out of the review inbox.
pub(super) fn spend(project: &Project, drafts: &[Draft], reviewed: Vec<u64>, brain: &BrainFile) -> Result<()> {
    project.draft_store()?.spend(drafts, reviewed, Snapshot::read(brain)?.fingerprint())
}

/// Runs `undo`. If that takes back a save which took notes or reviewed sessions, they are given back, and returned.
/// The save is known by the fingerprint that it left the brain with.
pub fn around_undo(project: &Project, brain: &BrainFile, undo: impl FnOnce() -> Result<()>) -> Result<Option<Spent>> {
    let fingerprint = || Snapshot::read(brain).map(|snapshot| snapshot.fingerprint()).ok();
    let before = fingerprint();
    undo()?;
    let Some(undone) = before else { return Ok(None) };
    if fingerprint() == before || !project.env.sidecar.drafts().is_dir() {
        return Ok(None);
    }
    let store = project.draft_store()?;
    let Some(spent) = store.spent_on(undone) else { return Ok(None) };
    review::reopen(project, &spent.reviewed)?;
    store.give_back(spent.clone())?;
    Ok(Some(spent))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_session_that_the_user_named_is_matched_by_its_start() {
        assert!(Owner::Named("4f2a").owns("4f2a-77"));
        assert!(!Owner::Agent("4f2a").owns("4f2a-77"));
        assert!(Owner::Agent("4f2a-77").owns("4f2a-77"));
        assert!(Owner::ByHand.owns(BY_HAND) && !Owner::ByHand.owns("4f2a-77"));
    }

    #[test]
    fn a_session_never_adopts_the_draft_of_another_named_one() {
        let unnamed = format!("{UNNAMED}0001");
        assert!(Owner::Agent("one").may_adopt(&unnamed));
        assert!(!Owner::Agent("one").may_adopt("two") && !Owner::Agent("one").may_adopt(BY_HAND));
        assert!(!Owner::Named("one").may_adopt(&unnamed));
        assert!(Owner::ByHand.may_adopt("two"));
    }
}
