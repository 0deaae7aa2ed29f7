//! Which sessions await review. That is told from the catalog alone, so it is quick.

use std::collections::HashSet;

use super::{PastSession, reviewed};
use crate::error::{Error, Result};
use crate::project::destination::Destination;
use crate::reports::sessions::{self, has_ended};
use crate::search::scope::{Filter, Scope};
use crate::store::catalog::IndexedSession;
use crate::store::drafts::Draft;
use crate::transcript::Millis;
use crate::transcript::digest::Substance;

/// How much went on in a session.
struct Effort {
    minutes: i64,
    messages: u32,
}

/// A session that changed files is more than a quick fix if it reaches either of these.
const REAL_CHANGE: Effort = Effort { minutes: 15, messages: 10 };
/// A session that changed nothing must reach both, since time alone may be a window that was left open.
const REAL_DISCUSSION: Effort = Effort { minutes: 45, messages: 6 };

/// A session that awaits review.
pub enum Due {
    Transcript {
        transcript: Box<IndexedSession>,
        drafts: Vec<Draft>,
    },
    /// Notes whose transcript is not known.
    Notes(Box<Draft>),
}

impl Due {
    pub fn id(&self) -> &str {
        match self {
            Due::Transcript { transcript, .. } => &transcript.id,
            Due::Notes(draft) => &draft.session,
        }
    }

    pub fn ended(&self) -> Millis {
        match self {
            Due::Transcript { transcript, .. } => transcript.ended,
            Due::Notes(draft) => draft.changed_millis().unwrap_or(0),
        }
    }

    /// Reads the session, and makes its offline proposal.
    pub fn propose(self, scope: &Scope) -> Result<PastSession> {
        let unsaved = match self {
            Due::Transcript { transcript, drafts } => PastSession::of_transcript(scope, *transcript, drafts)?,
            Due::Notes(draft) => PastSession::of_notes(*draft),
        };
        Ok(unsaved.with_destination(scope))
    }
}

/// How many sessions the inbox holds.
pub fn waiting(scope: &Scope) -> Result<usize> {
    Ok(due(scope, &Filter::default(), &[])?.len())
}

/// The unsaved session whose id is or starts with `id`, however slight it is.
pub fn one(scope: &Scope, id: &str) -> Result<PastSession> {
    let mut found = due(scope, &Filter::default(), &[id.to_owned()])?;
    if found.len() != 1 {
        let whole_id = found.iter().any(|due| due.id() == id).then(|| id.to_owned());
        let whole_id = whole_id.map_or_else(|| own_transcript(scope, id).map(|transcript| transcript.id), Ok)?;
        found.retain(|due| due.id() == whole_id);
    }
    let is_saved = || {
        Error::new(format!("The session `{id}` is saved already, or is a teammate's"))
            .hint("To add to what it taught, save that as a finding of this session.")
    };
    found.pop().ok_or_else(is_saved)?.propose(scope)
}

/// Those of the `named` sessions that have an entry already, for a model to read again.
pub fn saved_before(scope: &Scope, named: &[String]) -> Result<Vec<PastSession>> {
    let mut found = Vec::new();
    for entry in sessions::saved(scope)? {
        let is_named = |own: &IndexedSession| named.iter().any(|start| own.id.starts_with(start.as_str()));
        if let Some(transcript) = scope.linked(&entry)?.filter(|own| own.author.is_none() && is_named(own)) {
            let holder = scope.brains()?.iter().find(|brain| brain.model.sessions.contains(&entry));
            let destination = holder.filter(|_| scope.project.has_packages()).map(|brain| Destination {
                brain: brain.files.brain.clone(),
                reason: "the session's entry is there",
                rivals: Vec::new(),
            });
            let mut session = PastSession::of_entry(entry, transcript);
            session.destination = destination;
            found.push(session);
        }
    }
    Ok(found)
}

/// Whether `id` names a session of this project that has ended.
pub fn is_over(scope: &Scope, id: &str) -> bool {
    own_transcript(scope, id).is_ok_and(|transcript| has_ended(scope.project, &transcript.id, transcript.ended))
}

/// The transcript whose id is or starts with `id`, if it is of this project.
pub fn own_transcript(scope: &Scope, id: &str) -> Result<IndexedSession> {
    let is_own = |transcript: &IndexedSession| scope.places.contains_key(&transcript.place);
    let found = match scope.transcript_named(id)? {
        Some(transcript) => vec![transcript],
        None => scope.index.catalog.sessions_with_prefix(id)?.into_iter().filter(is_own).collect(),
    };
    let [only] = <[IndexedSession; 1]>::try_from(found).map_err(|found| {
        let how_many = if found.is_empty() { "no transcript" } else { "several transcripts" };
        Error::new(format!("This project has {how_many} called `{id}`"))
            .hint("Give a whole id from the list of sessions.")
    })?;
    Ok(only)
}

/// The inbox, oldest first. If sessions are `named`, it holds just those, even if they are slight or still running.
///
/// Each of the user's own transcripts that no saved session points to is looked at, together with its drafts.
/// The drafts that are left over then stand for sessions of their own.
pub fn due(scope: &Scope, filter: &Filter, named: &[String]) -> Result<Vec<Due>> {
    let project = scope.project;
    let selection = Selection { scope, filter, named, reviewed: reviewed::keys(project)? };
    let mut drafts = drafts_in_scope(scope)?;
    let mut inbox = Vec::new();
    for transcript in sessions::never_saved(scope, filter)?.into_iter().filter(|own| own.author.is_none()) {
        // Its notes for any other brain stand by themselves.
        let brain = drafts.iter().rfind(|draft| draft.session == transcript.id).map(|last| project.brain_of(last));
        let is_its = |draft: &mut Draft| draft.session == transcript.id && Some(project.brain_of(draft)) == brain;
        let its_drafts: Vec<Draft> = drafts.extract_if(.., is_its).collect();
        if selection.offers_transcript(&transcript, &its_drafts) {
            inbox.push(Due::Transcript { transcript: Box::new(transcript), drafts: its_drafts });
        }
    }
    drafts.retain(|draft| selection.offers_draft(draft));
    inbox.extend(drafts.into_iter().map(|draft| Due::Notes(Box::new(draft))));
    inbox.sort_by_key(Due::ended);
    Ok(inbox)
}

/// The drafts of the projects in scope. One that does not say which project it is of counts if its
/// transcript is in scope.
fn drafts_in_scope(scope: &Scope) -> Result<Vec<Draft>> {
    let project = scope.project;
    let mut drafts = if project.wanted.is_some() { project.drafts_to_save()? } else { project.drafts()? };
    for other in scope.projects().skip(1) {
        // Two clones of one project share their drafts.
        let mut its_own = other.drafts().unwrap_or_default();
        its_own.retain(|draft| drafts.iter().all(|known| known.session != draft.session));
        drafts.extend(its_own);
    }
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
}

impl Selection<'_, '_> {
    /// Whether a session is one of those that were named, or if none was, whether it is over.
    fn is_due(&self, id: &str, last_active: Millis) -> bool {
        if !self.named.is_empty() {
            return self.named.iter().any(|start| id.starts_with(start.as_str()));
        }
        has_ended(self.scope.project, id, last_active)
    }

    fn offers_transcript(&self, transcript: &IndexedSession, drafts: &[Draft]) -> bool {
        // Naming a session, or making notes in it, says that it matters.
        let is_wanted = !self.named.is_empty() || !drafts.is_empty();
        let effort =
            Effort { minutes: (transcript.ended - transcript.started) / 60_000, messages: transcript.messages };
        let is_worthwhile = !self.reviewed.contains(&transcript.key) && is_significant(transcript.substance, &effort);
        (is_wanted || is_worthwhile) && self.is_due(&transcript.id, transcript.ended)
    }

    fn offers_draft(&self, draft: &Draft) -> bool {
        let changed = draft.changed_millis().unwrap_or(0);
        let details = &draft.record.details;
        // Nothing says when a session without a transcript ends, so its notes are offered at once.
        let is_due = (draft.transcript().is_none() && self.named.is_empty()) || self.is_due(&draft.session, changed);
        is_due
            && self.filter.accepts_time(Some(changed))
            && self.filter.accepts_labels(details.task.as_deref(), details.agent.as_deref(), &[])
            && self.filter.file.is_none()
    }
}

fn is_significant(substance: Substance, effort: &Effort) -> bool {
    let is_real_change = effort.minutes >= REAL_CHANGE.minutes || effort.messages >= REAL_CHANGE.messages;
    let is_real_discussion = effort.minutes >= REAL_DISCUSSION.minutes && effort.messages >= REAL_DISCUSSION.messages;
    match substance {
        Substance::Findings => true,
        Substance::Changes => is_real_change,
        Substance::Talk => is_real_discussion,
        Substance::Reviews => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_is_significant_by_what_it_learned_changed_or_discussed() {
        let brief = Effort { minutes: 2, messages: 2 };
        assert!(is_significant(Substance::Findings, &brief));
        assert!(!is_significant(Substance::Changes, &brief));
        assert!(is_significant(Substance::Changes, &Effort { minutes: 2, messages: 10 }));
        assert!(!is_significant(Substance::Talk, &Effort { minutes: 300, messages: 2 }));
        assert!(is_significant(Substance::Talk, &REAL_DISCUSSION));
        assert!(!is_significant(Substance::Reviews, &REAL_DISCUSSION));
    }
}
