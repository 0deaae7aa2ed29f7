//! Adding to the current session's draft, and starting a save from it.

use crate::document::Fact;
use crate::error::{Error, Result};
use crate::identity::{Place, usual_spelling};
use crate::memory::briefing::Focus;
use crate::plan::{Notes, Record, scrub};
use crate::privacy::{Folders, session_key};
use crate::project::Project;
use crate::reports::sessions;
use crate::search::scope::{Opening, Scope};
use crate::store::catalog;
use crate::store::drafts::{BY_HAND, Draft, Drafts, Spent, UNNAMED};
use crate::text::{excerpt, time};
use crate::transcript::extract::Finding;
use crate::workspace::{BrainFile, Snapshot};

impl Project {
    /// The session that this process belongs to: the one named, else its agent's.
    fn session<'a>(&'a self, named: Option<&'a str>) -> Option<&'a str> {
        named.or(self.env.agent_session.as_ref().map(|(_, id)| id.as_str()))
    }

    pub fn draft_store(&self) -> Result<Drafts> {
        Ok(Drafts::new(self.env.sidecar.clone(), self.redactor()?, self.identity().clone()))
    }

    pub fn draft(&self, session: Option<&str>) -> Result<Draft> {
        self.draft_store()?.of(self.session(session).unwrap_or(BY_HAND))
    }

    pub fn drafts(&self) -> Result<Vec<Draft>> {
        if !self.env.sidecar.drafts().is_dir() {
            return Ok(Vec::new());
        }
        self.draft_store()?.all()
    }

    /// The drafts that a save may start from: its session's own, else those that could be its own.
    /// A draft of another named session never is, when this one has a name.
    pub fn drafts_for_save(&self, session: Option<&str>) -> Result<Vec<Draft>> {
        let mut drafts = self.drafts()?;
        let own = self.session(session);
        // The session's notes may all have been made in another worktree.
        if let Some(own) = own.filter(|own| !drafts.iter().any(|draft| session_key(&draft.session) == session_key(own)))
        {
            drafts.extend(Some(self.draft(Some(own))?).filter(|draft| !draft.is_empty()));
        }
        let is_own = |draft: &Draft| {
            own.map_or(draft.session == BY_HAND, |own| {
                session_key(&draft.session) == session_key(own) || (session.is_some() && draft.session.starts_with(own))
            })
        };
        let has_own = drafts.iter().any(is_own);
        drafts.retain(|draft| {
            if has_own || session.is_some() {
                is_own(draft)
            } else {
                own.is_none() || draft.session.starts_with(UNNAMED)
            }
        });
        Ok(drafts)
    }

    /// Whether the notes are about work on another branch, which this one does not have.
    pub fn is_of_other_branch(&self, draft: &Draft) -> bool {
        let branch = draft.branch.as_ref().filter(|_| self.session(None) != Some(&draft.session));
        branch.is_some_and(|branch| self.workspace.git().is_some_and(|git| git.lacks_work_of(branch)))
    }

    /// Empties the drafts that were just saved to `brain`.
    pub fn spend(&self, drafts: &[Draft], brain: &BrainFile) -> Result<()> {
        if drafts.iter().all(Draft::is_empty) { Ok(()) } else { self.spend_reviewed(drafts, Vec::new(), brain) }
    }

    /// The same for a save that also took the `reviewed` sessions out of the inbox.
    pub(super) fn spend_reviewed(&self, drafts: &[Draft], reviewed: Vec<u64>, brain: &BrainFile) -> Result<()> {
        self.draft_store()?.spend(drafts, reviewed, Snapshot::read(brain)?.fingerprint())
    }
}

/// Runs `undo`. If that takes back a save which took notes or reviewed sessions, they are given back, and returned.
pub fn around_undo(project: &Project, brain: &BrainFile, undo: impl FnOnce() -> Result<()>) -> Result<Option<Spent>> {
    let fingerprint = || Snapshot::read(brain).map(|snapshot| snapshot.fingerprint()).ok();
    let before = fingerprint();
    undo()?;
    let Some(undone) = before.filter(|_| fingerprint() != before && project.env.sidecar.drafts().is_dir()) else {
        return Ok(None);
    };
    let store = project.draft_store()?;
    let Some(spent) = store.spent_on(undone) else { return Ok(None) };
    super::review::reopen(project, &spent.reviewed)?;
    store.give_back(spent.clone())?;
    Ok(Some(spent))
}

/// Returns the draft as it is afterwards.
pub fn add(project: &Project, session: Option<&str>, mut note: Record) -> Result<Draft> {
    if note == Record::default() {
        return Err(Error::usage("The note is empty").hint("Give its text, or a flag such as --decision."));
    }
    // The folder may be gone, and its paths mean nothing, by the time that the note is saved.
    scrub::shorten_paths(&mut note, &project.folders(), &mut Notes::default());
    let Focus { branch, task } = Focus::of(project, note.details.task.take());
    (note.details.branch, note.details.task) = (branch, task);
    project.draft(session)?.add(&note)?;
    project.draft(session)
}

/// The record that a save starts from: the drafts, then `given`. If neither has a summary, the transcript proposes one.
pub fn starting_record(project: &Project, drafts: &[Draft], given: Record) -> Record {
    let mut record = Record::default();
    drafts.iter().for_each(|draft| record.absorb(draft.record.clone()));
    let noted = summary_of(&record);
    record.transcript = record.transcript.or(drafts
        .iter()
        .find_map(Draft::transcript)
        .filter(|id| crate::plan::record::is_plain_id(id))
        .map(str::to_owned));
    record.adds_steps = given.next_steps.is_none() && record.next_steps.as_ref().is_some_and(|steps| !steps.is_empty());
    record.absorb(given);
    if record.summary.is_empty() {
        let id = record.transcript.clone().or(project.session(None).map(str::to_owned));
        let from_transcript = |id: String| {
            let propose = |scope: &Scope| {
                sessions::transcript(scope, &id)?.map(|transcript| proposal(scope, &transcript)).transpose()
            };
            Scope::run(project, Opening { searches: false, ..Opening::default() }, propose).ok()?.0
        };
        record.summary = id
            .and_then(from_transcript)
            .map(|proposed| proposed.summary)
            .filter(|summary| !summary.is_empty())
            .unwrap_or(noted);
    }
    record
}

/// Its own summary, else one in the words of the notes themselves.
pub fn summary_of(notes: &Record) -> String {
    if !notes.summary.is_empty() {
        return notes.summary.clone();
    }
    let facts = [&notes.progress, &notes.decisions, &notes.discoveries, &notes.gotchas, &notes.patterns]
        .into_iter()
        .flatten()
        .map(|fact| &fact.text);
    facts
        .chain(notes.issues.iter().map(|issue| &issue.title))
        .take(2)
        .map(|text| sentence(text))
        .collect::<Vec<_>>()
        .join(" ")
}

fn sentence(text: &str) -> String {
    let text = excerpt(text, 240);
    if text.is_empty() || text.ends_with(['.', '!', '?', '…', '。']) {
        text
    } else {
        format!("{}.", text.trim_end_matches(':'))
    }
}

/// A record of a transcript, made only of its own words and facts.
pub fn proposal(scope: &Scope, transcript: &catalog::Session) -> Result<Record> {
    let (notes, catalog) = (scope.index.catalog.notes(transcript.key)?, &scope.index.catalog);
    let quotes = |finding: Finding| {
        notes
            .quotes
            .iter()
            .filter(|quote| quote.finding == finding)
            .take(8)
            .map(|quote| Fact::new(&quote.text, ""))
            .collect()
    };
    let is_inside =
        |path: &str| !path.starts_with('/') && !path.contains(":/") && !path.contains(crate::workspace::find::FOLDER);
    let changed = catalog.changed_files(transcript.key)?.into_iter().filter(|path| is_inside(path));
    let outcome =
        notes.outcome.split(" ##").next().unwrap_or_default().split_inclusive(". ").take(2).collect::<String>();
    let mut record = Record {
        summary: [sentence(&transcript.title), sentence(&outcome)].join(" ").trim().to_owned(),
        decisions: quotes(Finding::Decision),
        discoveries: quotes(Finding::Learning),
        still_open: quotes(Finding::Open),
        files: Some(crate::workspace::changes::summed_up(changed.collect())),
        started: time::from_millis(transcript.started),
        ended: time::from_millis(transcript.ended),
        transcript: Some(transcript.id.clone()).filter(|id| crate::plan::record::is_plain_id(id)),
        ..Record::default()
    };
    (record.details.agent, record.details.task, record.details.branch) =
        (Some(transcript.agent.clone()), transcript.task.clone(), transcript.branches.last().cloned());
    if let Some(place) = scope.places.get(&transcript.place) {
        scrub::shorten_paths(&mut record, &with_folders_of(place, scope.project.folders()), &mut Notes::default());
    }
    Ok(record)
}

/// `folders` with those of a session's own place, which may be a worktree that is gone or on another system.
fn with_folders_of(place: &Place, mut folders: Folders) -> Folders {
    for root in [place.tree(), place.root()] {
        let usual = usual_spelling(root);
        let parts: Vec<&str> = usual.split('/').collect();
        if parts.len() > 2 {
            folders.roots.extend([root.to_owned(), usual.clone()]);
        }
        if let [top, users @ ("home" | "Users"), user, _, ..] = parts[..] {
            folders.homes.push(format!("{top}/{users}/{user}"));
        }
    }
    folders
}
