//! The inbox of significant sessions that ended unsaved.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files::Durability;
use crate::plan::Record;
use crate::project::Project;
use crate::reports::proposal::{proposal, summary_of};
use crate::reports::sessions;
use crate::search::scope::{Filter, Scope};
use crate::store::archive::session_key;
use crate::store::drafts::Draft;
use crate::store::live::{Live, QUIET};
use crate::store::{catalog, drafts, state};
use crate::text::time;

/// How much went on in a session.
struct Effort {
    minutes: i64,
    messages: u32,
}

/// A session that changed files is more than a quick fix if it reaches either of these.
const REAL_CHANGE: Effort = Effort { minutes: 15, messages: 10 };
/// A session that changed nothing must reach both, since time alone may be a window that was left open.
const REAL_DISCUSSION: Effort = Effort { minutes: 45, messages: 6 };

/// One or more sessions, with the record that is proposed for them.
#[derive(Clone)]
pub struct Unsaved {
    pub ids: Vec<String>,
    pub record: Record,
    drafts: Vec<Draft>,
}

/// The inbox, oldest first. If sessions are `named`, it holds just those, even if they are slight or still running.
///
/// Each of the user's own transcripts that no saved session points to is looked at, together with its drafts.
/// The drafts that are left over then stand for sessions of their own.
pub fn unsaved(scope: &Scope, filter: &Filter, named: &[String]) -> Result<Vec<Unsaved>> {
    let project = scope.project;
    let reviewed = state::read::<Reviewed>(&reviewed_path(project))?.sessions;
    let selection = Selection { scope, filter, named, reviewed, now: project.env.now().timestamp_millis() };
    let mut drafts = drafts_of_project(scope)?;
    let mut inbox = Vec::new();
    for sessions::Paired { saved, transcript } in sessions::paired(scope, filter, usize::MAX)? {
        let Some(transcript) = transcript else { continue };
        if saved.is_none() && transcript.author.is_none() {
            let its_drafts = drafts.extract_if(.., |draft| draft.session == transcript.id).collect();
            inbox.extend(selection.offer_transcript(transcript, its_drafts)?);
        }
    }
    for draft in drafts {
        inbox.extend(selection.offer_draft(draft));
    }
    inbox.sort_by_key(|unsaved| unsaved.record.ended);
    Ok(inbox)
}

/// How many sessions the inbox holds.
pub fn waiting(scope: &Scope) -> Result<usize> {
    Ok(unsaved(scope, &Filter::default(), &[])?.len())
}

/// The project's drafts. One that does not say which project it is of is still this one's if its transcript is.
fn drafts_of_project(scope: &Scope) -> Result<Vec<Draft>> {
    let mut drafts = scope.project.drafts()?;
    for mut draft in scope.project.draft_store()?.unclaimed()? {
        let Some(id) = draft.transcript() else { continue };
        if let Some(transcript) = scope.transcript_named(id)? {
            draft.session = transcript.id;
            drafts.push(draft);
        }
    }
    Ok(drafts)
}

/// Decides which sessions the inbox offers.
struct Selection<'a, 'project> {
    scope: &'a Scope<'project>,
    filter: &'a Filter,
    /// The starts of the ids that the user asked for.
    named: &'a [String],
    reviewed: HashSet<u64>,
    now: i64,
}

impl Selection<'_, '_> {
    /// Whether a session is one of those that were named, or if none was, whether it is over.
    fn is_due(&self, id: &str, last_active: i64) -> bool {
        if !self.named.is_empty() {
            return self.named.iter().any(|start| id.starts_with(start.as_str()));
        }
        let project = self.scope.project;
        self.now - last_active > QUIET.as_millis() as i64
            || Live::has_ended(&project.env.sidecar, project.workspace.repository(), id)
    }

    fn offer_transcript(&self, transcript: catalog::IndexedSession, drafts: Vec<Draft>) -> Result<Option<Unsaved>> {
        // Naming a session, or making notes in it, says that it matters.
        let is_wanted = !self.named.is_empty() || !drafts.is_empty();
        let was_reviewed = self.reviewed.contains(&transcript.key);
        if !self.is_due(&transcript.id, transcript.ended) || (was_reviewed && !is_wanted) {
            return Ok(None);
        }
        let mut record = proposal(self.scope, &transcript)?;
        let effort =
            Effort { minutes: (transcript.ended - transcript.started) / 60_000, messages: transcript.messages };
        if !is_wanted && !is_significant(&record, &effort) {
            return Ok(None);
        }
        for draft in &drafts {
            record.absorb(draft.record.clone());
        }
        Ok((!record.summary.is_empty()).then(|| Unsaved::new(transcript.id, record, drafts)))
    }

    fn offer_draft(&self, draft: Draft) -> Option<Unsaved> {
        let changed = draft.changed_millis().unwrap_or(0);
        let mut record = Record { files: Some(Vec::new()), ended: time::from_millis(changed), ..Record::default() };
        record.absorb(draft.record.clone());
        record.summary = summary_of(&record);
        if record.summary.is_empty() {
            record.summary = "Notes of an unsaved session.".into();
        }
        // Nothing says when a session without a transcript ends, so its notes are offered at once.
        let is_due = (draft.transcript().is_none() && self.named.is_empty()) || self.is_due(&draft.session, changed);
        let passes_filter = self.filter.accepts_time(Some(changed))
            && self.filter.accepts_labels(record.details.task.as_deref(), record.details.agent.as_deref(), &[])
            && self.filter.file.is_none();
        (is_due && passes_filter).then(|| Unsaved::new(draft.session.clone(), record, vec![draft]))
    }
}

fn is_significant(proposed: &Record, effort: &Effort) -> bool {
    let learned_something = !proposed.decisions.is_empty() || !proposed.discoveries.is_empty();
    let changed_files = proposed.files.as_ref().is_some_and(|files| !files.is_empty());
    let is_real_change = effort.minutes >= REAL_CHANGE.minutes || effort.messages >= REAL_CHANGE.messages;
    let is_real_discussion = effort.minutes >= REAL_DISCUSSION.minutes && effort.messages >= REAL_DISCUSSION.messages;
    learned_something || (changed_files && is_real_change) || is_real_discussion
}

impl Unsaved {
    fn new(id: String, record: Record, drafts: Vec<Draft>) -> Self {
        Self { ids: vec![id], record: Record { is_past: true, adds_steps: true, ..record }, drafts }
    }

    /// Several sessions as one entry, such as all of a branch's.
    pub fn together(all: Vec<Unsaved>) -> Option<Unsaved> {
        all.into_iter().reduce(Self::followed_by)
    }

    fn followed_by(mut self, mut later: Unsaved) -> Self {
        later.record.started = self.record.started.or(later.record.started);
        later.record.summary = format!("{} {}", self.record.summary, later.record.summary);
        // An empty list would clear the earlier sessions' files.
        later.record.files.take_if(|files| files.is_empty());
        self.record.absorb(later.record);
        self.ids.extend(later.ids);
        self.drafts.extend(later.drafts);
        self
    }

    pub(super) fn drafts(&self) -> &[Draft] {
        &self.drafts
    }

    /// Takes it out of the inbox unsaved, with its drafts.
    pub fn dismiss(&self, project: &Project) -> Result<()> {
        self.mark_reviewed(project)?;
        for draft in &self.drafts {
            draft.consume()?;
        }
        Ok(())
    }

    /// Takes its sessions out of the inbox, and returns their keys.
    pub(super) fn mark_reviewed(&self, project: &Project) -> Result<Vec<u64>> {
        let keys: Vec<u64> = self.ids.iter().map(|id| session_key(id)).collect();
        edit_reviewed(project, |reviewed| reviewed.extend(&keys))?;
        Ok(keys)
    }
}

/// Puts sessions back into the inbox, as the save that took them was undone.
pub(super) fn reopen(project: &Project, keys: &[u64]) -> Result<()> {
    edit_reviewed(project, |reviewed| reviewed.retain(|key| !keys.contains(key)))
}

/// The keys of the sessions that were accepted or dismissed.
#[derive(Default, Serialize, Deserialize)]
struct Reviewed {
    sessions: HashSet<u64>,
}

fn reviewed_path(project: &Project) -> PathBuf {
    project.env.sidecar.state().join("reviewed.json")
}

fn edit_reviewed(project: &Project, change: impl FnOnce(&mut HashSet<u64>)) -> Result<()> {
    let home = &project.env.sidecar;
    let _lock = drafts::lock(home)?;
    let mut reviewed: Reviewed = state::read(&reviewed_path(project))?;
    change(&mut reviewed.sessions);
    state::write(home, &reviewed_path(project), &reviewed, Durability::Synced)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(text: &str) -> Record {
        Record::parse(text).unwrap()
    }

    #[test]
    fn a_session_is_significant_by_what_it_learned_changed_or_discussed() {
        let brief = Effort { minutes: 2, messages: 2 };
        assert!(is_significant(&record("decisions: [Use Redis]"), &brief));
        assert!(!is_significant(&record("files: [src/tax.rs]"), &brief));
        assert!(is_significant(&record("files: [src/tax.rs]"), &Effort { minutes: 2, messages: 10 }));
        assert!(!is_significant(&Record::default(), &Effort { minutes: 300, messages: 2 }));
        assert!(is_significant(&Record::default(), &REAL_DISCUSSION));
    }

    #[test]
    fn sessions_taken_together_keep_the_first_start_and_all_files() {
        let first = record("summary: One.\nfiles: [src/tax.rs]\nstarted: 2026-01-01T10:00:00Z");
        let second = record("summary: Two.\nfiles: []\nstarted: 2026-01-02T10:00:00Z");
        let both = vec![Unsaved::new("a".into(), first.clone(), vec![]), Unsaved::new("b".into(), second, vec![])];
        let both = Unsaved::together(both).unwrap();
        assert_eq!(both.ids, ["a", "b"]);
        assert_eq!(both.record.summary, "One. Two.");
        assert_eq!(both.record.started, first.started);
        assert_eq!(both.record.files, first.files);
    }
}
