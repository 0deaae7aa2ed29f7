//! The inbox of significant sessions that ended unsaved.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::drafts::{proposal, summary_of};
use crate::error::Result;
use crate::files::Durability;
use crate::plan::Record;
use crate::project::Project;
use crate::reports::sessions;
use crate::search::scope::{Filter, Scope};
use crate::store::archive::session_key;
use crate::store::drafts::Draft;
use crate::store::live::{Live, QUIET};
use crate::store::{drafts, state};
use crate::text::time;
use crate::workspace::BrainFile;

/// One or more sessions, with the record that is proposed for them.
pub struct Unsaved {
    pub ids: Vec<String>,
    pub record: Record,
    drafts: Vec<Draft>,
}

/// The keys of the sessions that were accepted or dismissed.
#[derive(Default, Serialize, Deserialize)]
struct Reviewed {
    sessions: HashSet<u64>,
}

fn path(project: &Project) -> std::path::PathBuf {
    project.env.sidecar.state().join("reviewed.json")
}

/// Oldest first. A session that is named is proposed even if it is slight or still running.
pub fn unsaved(scope: &Scope, filter: &Filter, named: &[String]) -> Result<Vec<Unsaved>> {
    let project = scope.project;
    let (reviewed, mut drafts) = (state::read::<Reviewed>(&path(project))?.sessions, project.drafts()?);
    let (now, quiet) = (project.env.now().timestamp_millis(), QUIET.as_millis() as i64);
    let is_named = |id: &str| named.iter().any(|start| id.starts_with(start.as_str()));
    let is_due = |id: &str, last: i64| {
        if named.is_empty() {
            now - last > quiet || Live::has_ended(&project.env.sidecar, project.workspace.repository(), id)
        } else {
            is_named(id)
        }
    };
    // A draft that does not say which project it is of is still this one's if its transcript is.
    for mut draft in project.draft_store()?.unclaimed()? {
        if let Some(transcript) = draft.transcript().map(|id| scope.transcript_named(id)).transpose()?.flatten() {
            draft.session = transcript.id;
            drafts.push(draft);
        }
    }
    let mut inbox = Vec::new();
    for (saved, transcript) in sessions::paired(scope, filter, usize::MAX)? {
        let Some(transcript) = transcript.filter(|own| saved.is_none() && own.author.is_none()) else { continue };
        let own: Vec<Draft> = drafts.extract_if(.., |draft| draft.session == transcript.id).collect();
        if !is_due(&transcript.id, transcript.ended)
            || (reviewed.contains(&transcript.key) && own.is_empty() && named.is_empty())
        {
            continue;
        }
        let mut record = proposal(scope, &transcript)?;
        let (minutes, changed) = (
            (transcript.ended - transcript.started) / 60_000,
            record.files.as_ref().is_some_and(|files| !files.is_empty()),
        );
        let learned = !record.decisions.is_empty() || !record.discoveries.is_empty();
        let is_significant = learned
            || (changed && (minutes >= 15 || transcript.messages >= 10))
            || (minutes >= 45 && transcript.messages >= 6);
        own.iter().for_each(|draft| record.absorb(draft.record.clone()));
        if (is_significant || !own.is_empty() || !named.is_empty()) && !record.summary.is_empty() {
            inbox.push(Unsaved { ids: vec![transcript.id], record, drafts: own });
        }
    }
    for draft in drafts {
        let changed = draft.changed_millis().unwrap_or(0);
        let mut record = Record { files: Some(Vec::new()), ended: time::from_millis(changed), ..Record::default() };
        record.absorb(draft.record.clone());
        record.summary = summary_of(&record);
        // Nothing says when a session without a transcript ends, so its notes are offered at once.
        let is_due =
            if draft.transcript().is_none() && named.is_empty() { true } else { is_due(&draft.session, changed) };
        if is_due
            && filter.accepts_time(Some(changed))
            && filter.accepts_labels(record.details.task.as_deref(), record.details.agent.as_deref(), &[])
            && filter.file.is_none()
        {
            record.summary =
                if record.summary.is_empty() { "Notes of an unsaved session.".into() } else { record.summary };
            inbox.push(Unsaved { ids: vec![draft.session.clone()], record, drafts: vec![draft] });
        }
    }
    inbox.iter_mut().for_each(|unsaved| (unsaved.record.is_past, unsaved.record.adds_steps) = (true, true));
    inbox.sort_by_key(|unsaved| unsaved.record.ended);
    Ok(inbox)
}

impl Unsaved {
    /// Several sessions as one entry, such as all of a branch's.
    pub fn together(all: Vec<Unsaved>) -> Option<Unsaved> {
        all.into_iter().reduce(|mut all, later| {
            let (started, summary) = (
                all.record.started.or(later.record.started),
                format!("{} {}", all.record.summary, later.record.summary),
            );
            all.record
                .absorb(Record { files: later.record.files.clone().filter(|files| !files.is_empty()), ..later.record });
            (all.record.started, all.record.summary) = (started, summary);
            all.ids.extend(later.ids);
            all.drafts.extend(later.drafts);
            all
        })
    }

    /// Takes it out of the inbox, once it is saved or dismissed.
    pub fn close(&self, project: &Project, saved: Option<&BrainFile>) -> Result<()> {
        let keys: Vec<u64> = self.ids.iter().map(|id| session_key(id)).collect();
        edit_reviewed(project, |reviewed| reviewed.extend(&keys))?;
        match saved {
            Some(brain) => project.spend_reviewed(&self.drafts, keys, brain),
            None => self.drafts.iter().try_for_each(Draft::consume),
        }
    }
}

/// Puts sessions back into the inbox, as the save that took them was undone.
pub(super) fn reopen(project: &Project, keys: &[u64]) -> Result<()> {
    edit_reviewed(project, |reviewed| reviewed.retain(|key| !keys.contains(key)))
}

fn edit_reviewed(project: &Project, change: impl FnOnce(&mut HashSet<u64>)) -> Result<()> {
    let home = &project.env.sidecar;
    let _lock = drafts::lock(home)?;
    let mut reviewed: Reviewed = state::read(&path(project))?;
    change(&mut reviewed.sessions);
    state::write(home, &path(project), &reviewed, Durability::Synced)
}
