//! A session that ended unsaved, with the record that is proposed for it.

use serde_json::Value;

use super::account::{Account, Dropped};
use super::reviewed;
use crate::document::Session;
use crate::error::{Error, Result};
use crate::plan::Record;
use crate::project::Project;
use crate::project::destination::Destination;
use crate::reports::{proposal, sessions};
use crate::search::scope::Scope;
use crate::store::archive::session_key;
use crate::store::catalog::IndexedSession;
use crate::store::drafts::Draft;
use crate::text::{hash, time};

/// One or more sessions, with the record that is proposed for them.
#[derive(Clone)]
pub struct PastSession {
    pub ids: Vec<String>,
    pub record: Record,
    /// Whether a model wrote the record.
    pub is_retold: bool,
    /// What the model proposed in vain.
    pub dropped: Vec<Dropped>,
    /// Why the model that was asked for did not write it.
    pub reading_error: Option<Error>,
    /// The record adds to the entry that the session has already.
    pub revises_entry: bool,
    /// In a monorepo, the brain that the session was about.
    pub destination: Option<Destination>,
    transcript: Option<IndexedSession>,
    drafts: Vec<Draft>,
}

impl PastSession {
    fn new(id: String, proposed: Record, transcript: Option<IndexedSession>, drafts: Vec<Draft>) -> Self {
        let record = with_notes(proposed, &drafts);
        Self {
            ids: vec![id],
            record,
            is_retold: false,
            dropped: Vec::new(),
            reading_error: None,
            revises_entry: false,
            destination: None,
            transcript,
            drafts,
        }
    }

    pub(super) fn of_transcript(scope: &Scope, transcript: IndexedSession, drafts: Vec<Draft>) -> Result<Self> {
        let dialogue = sessions::dialogue(scope, transcript.key)?;
        let mut record = proposal::outline(scope, &transcript, &dialogue)?;
        proposal::add_items(scope, &transcript, &dialogue, &mut record)?;
        Ok(Self::new(transcript.id.clone(), record, Some(transcript), drafts))
    }

    /// Its record changes nothing until a model adds to it.
    pub(super) fn of_entry(entry: Session, transcript: IndexedSession) -> Self {
        let record = Record {
            summary: entry.summary,
            files: Some(Vec::new()),
            sid: entry.sid,
            ended: entry.stamp.ended,
            ..Record::default()
        };
        Self { revises_entry: true, ..Self::new(transcript.id.clone(), record, Some(transcript), Vec::new()) }
    }

    pub(super) fn of_notes(draft: Draft) -> Self {
        let record = Record {
            summary: summary_of_notes(&draft.record),
            files: Some(Vec::new()),
            ended: time::from_millis(draft.changed_millis().unwrap_or(0)),
            ..Record::default()
        };
        Self::new(draft.session.clone(), record, None, vec![draft])
    }

    pub(super) fn with_destination(mut self, scope: &Scope) -> Self {
        let place = self.transcript.as_ref().and_then(|transcript| scope.places.get(&transcript.place));
        let ran_in = place.and_then(|place| std::path::Path::new(&place.cwd).strip_prefix(place.tree()).ok());
        self.destination = scope.project.destination_of_past(&self.record, &self.drafts, ran_in);
        self
    }

    /// Takes a model's account in place of the offline items. `given` is a session record whose items quote the
    /// session. What it does not give, such as the files and times, stays, and so do the session's notes.
    pub fn retell(&mut self, scope: &Scope, given: Value) -> Result<()> {
        let dialogue = match &self.transcript {
            Some(transcript) => sessions::dialogue(scope, transcript.key)?,
            None => Default::default(),
        };
        let Account { record: mut told, dropped } = Account::checked(given, &dialogue)?;
        if let Some(transcript) = &self.transcript {
            proposal::shorten_paths(scope, transcript, &mut told);
            if !self.revises_entry {
                self.record = with_notes(proposal::outline(scope, transcript, &dialogue)?, &self.drafts);
            }
        }
        self.record.absorb(told);
        self.is_retold = true;
        self.dropped = dropped;
        Ok(())
    }

    /// Several sessions as one entry, such as all of a branch's. Those of different brains stay apart.
    pub fn together(mut all: Vec<PastSession>) -> Vec<PastSession> {
        let brain = |unsaved: &PastSession| unsaved.destination.as_ref().map(|chosen| chosen.brain.path.clone());
        let mut entries = Vec::new();
        while let Some(first) = all.first().map(brain) {
            entries.extend(all.extract_if(.., |unsaved| brain(unsaved) == first).reduce(Self::followed_by));
        }
        entries
    }

    fn followed_by(mut self, mut later: PastSession) -> Self {
        later.record.started = self.record.started.or(later.record.started);
        later.record.summary = format!("{} {}", self.record.summary, later.record.summary);
        // An empty list would clear the earlier sessions' files.
        later.record.files.take_if(|files| files.is_empty());
        // The first session names the work, and the later ones carry it on.
        later.record.details.title.take_if(|_| self.record.details.title.is_some());
        self.record.absorb(later.record);
        self.ids.extend(later.ids);
        self.drafts.extend(later.drafts);
        self.dropped.extend(later.dropped);
        self.is_retold |= later.is_retold;
        self.reading_error = self.reading_error.or(later.reading_error);
        self
    }

    /// Of its first session. `None` if that left only notes.
    pub fn transcript(&self) -> Option<&IndexedSession> {
        self.transcript.as_ref()
    }

    pub(in crate::save) fn drafts(&self) -> &[Draft] {
        &self.drafts
    }

    /// Changes when a note is made in it.
    pub fn notes_digest(&self) -> u64 {
        hash(String::from_iter(self.drafts.iter().map(|draft| draft.record.to_json().to_string())))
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
    pub(in crate::save) fn mark_reviewed(&self, project: &Project) -> Result<Vec<u64>> {
        let keys: Vec<u64> = self.ids.iter().map(|id| session_key(id)).collect();
        reviewed::close(project, &keys)?;
        Ok(keys)
    }
}

/// Lets `change` take items out of a proposal or reword them. A summary that was made of them is made anew, so that
/// what was unticked does not stay behind in it.
pub fn revise(record: &mut Record, change: impl FnOnce(&mut Record)) {
    let was_made_of_notes =
        record.summary == proposal::summary_of(&Record { summary: String::new(), ..record.clone() });
    let had_steps = record.next_steps.as_ref().is_some_and(|steps| !steps.is_empty());
    change(record);
    // An empty list would clear the brain's steps, which unticking the last one does not mean.
    record.next_steps.take_if(|steps| had_steps && steps.is_empty());
    if was_made_of_notes {
        record.summary.clear();
        record.summary = summary_of_notes(record);
    }
}

/// For a session that left nothing but `notes`. It is never empty.
fn summary_of_notes(notes: &Record) -> String {
    let summary = proposal::summary_of(notes);
    if summary.is_empty() { "Notes of an unsaved session.".to_owned() } else { summary }
}

/// The record of a past session: what is `proposed`, and then what was noted in it.
fn with_notes(mut proposed: Record, drafts: &[Draft]) -> Record {
    for draft in drafts {
        proposed.absorb(draft.record.clone());
    }
    Record { is_past: true, adds_steps: true, ..proposed }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sessions_taken_together_keep_the_first_start_and_all_files() {
        let first = Record::parse("summary: One.\nfiles: [src/tax.rs]\nstarted: 2026-01-01T10:00:00Z").unwrap();
        let second = Record::parse("summary: Two.\nfiles: []\nstarted: 2026-01-02T10:00:00Z").unwrap();
        let unsaved = |id: &str, record| PastSession::new(id.into(), record, None, Vec::new());
        let both = PastSession::together(vec![unsaved("a", first.clone()), unsaved("b", second)]).remove(0);
        assert_eq!(both.ids, ["a", "b"]);
        assert_eq!(both.record.summary, "One. Two.");
        assert_eq!(both.record.started, first.started);
        assert_eq!(both.record.files, first.files);
    }
}
