//! `context`: what earlier sessions of a task left for the next one.

use std::collections::HashSet;
use std::fmt::Write;

use serde::Serialize;

use super::proposal;
use crate::document::{Field, Issue, IssueStatus, Item, Session, is_placeholder, listed};
use crate::error::Result;
use crate::memory::model::BrainModel;
use crate::memory::{Doubt, Doubts, Hindsight};
use crate::plan::{NewItem, Record};
use crate::project::Project;
use crate::search::scope::{Filter, Scope};
use crate::store::catalog;
use crate::store::drafts::Draft;
use crate::text::excerpt;
use crate::text::normalize::key;
use crate::text::time::{self, Time};
use crate::workspace::settings::Injection;

// An agent reads all of this at the start of a session, so each list and text is kept short. Lengths are in characters.
const MOST_DECISIONS_PER_SESSION: usize = 10;
const MOST_FILES_PER_SESSION: usize = 15;
const MOST_DECISIONS: usize = 20;
const MOST_FILES: usize = 20;
const MOST_WARNINGS: usize = 12;
const MOST_BRAIN_WARNINGS: usize = 3;
const TASK_LENGTH: usize = 80;
const RATIONALE_LENGTH: usize = 200;
const LINE_LENGTH: usize = 300;
const SUMMARY_LENGTH: usize = 400;
const FILE_LIST_LENGTH: usize = 600;

#[derive(Debug, Default, Serialize)]
pub struct TaskContext {
    pub task: Option<String>,
    /// Newest first.
    pub sessions: Vec<Earlier>,
    pub decisions: Vec<Decision>,
    pub files: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Earlier {
    pub id: String,
    pub agent: Option<String>,
    /// The teammate who shared it.
    pub author: Option<String>,
    pub ended: Option<Time>,
    pub summary: String,
    /// Says that it recorded something that is retired or outdated, which its summary may still state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caveat: Option<&'static str>,
    /// Whether it is in the brain. Otherwise its words come from a draft or a transcript.
    pub saved: bool,
    pub decisions: Vec<Decision>,
    pub files: Vec<String>,
    #[serde(skip)]
    open: Vec<OpenPoint>,
}

/// Something that a session left for the next to watch out for.
#[derive(Debug)]
enum OpenPoint {
    Issue(String),
    Unfinished(String),
    Gotcha(String),
}

impl OpenPoint {
    fn line(&self, doubts: &Doubts) -> String {
        match self {
            Self::Issue(title) => format!("Open issue: {title}"),
            Self::Unfinished(text) => format!("Still open: {text}"),
            Self::Gotcha(text) => format!("Gotcha: {}", doubts.about(text).around(text)),
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Decision {
    pub text: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub rationale: String,
    pub confirmed: bool,
    #[serde(flatten)]
    pub doubt: Doubt,
}

pub struct Sources<'a> {
    pub project: &'a Project,
    pub models: &'a [BrainModel],
    pub doubts: &'a Doubts,
    /// Hooks do without it until there is an index.
    pub scope: Option<&'a Scope<'a>>,
    pub settings: &'a Injection,
    /// The session that asks, if it is not to be listed as an earlier one.
    pub leaving_out: Option<&'a str>,
}

impl Decision {
    fn of(item: &Item, confirmed: bool, doubts: &Doubts) -> Self {
        Self {
            text: excerpt(&item.text, LINE_LENGTH),
            rationale: excerpt(&item.reason, RATIONALE_LENGTH),
            confirmed,
            doubt: doubts.about(&item.text).clone(),
        }
    }
}

impl Sources<'_> {
    /// Without a task, the project's latest sessions stand in for a task's.
    pub fn context(&self, task: Option<&str>) -> Result<TaskContext> {
        let filter = Filter { task: task.map(str::to_owned), ..Filter::default() };
        let all_saved = self.models.iter().flat_map(|model| &model.sessions);
        let saved: Vec<&Session> = all_saved.filter(|session| !session.is_migration()).collect();
        let mut sessions = self.latest_sessions(&filter, &saved)?;
        self.drop_what_is_settled(&mut sessions, &saved);

        let mut seen = HashSet::new();
        let mut is_new = |text: &str| seen.insert(key(text));
        let decisions = sessions.iter().flat_map(|session| &session.decisions);
        let decisions = decisions.filter(|decision| is_new(&decision.text)).take(MOST_DECISIONS).cloned().collect();
        let files = sessions.iter().flat_map(|session| &session.files);
        let files = files.filter(|path| is_new(path)).take(MOST_FILES).cloned().collect();
        let warnings = self.warnings(&sessions).into_iter().filter(|line| is_new(line)).take(MOST_WARNINGS);
        // The brain's own warnings have a limit of their own, so that they never push out a blocker.
        let of_brains = self.models.iter().flat_map(|model| model.warnings.iter().take(MOST_BRAIN_WARNINGS).cloned());
        let warnings = of_brains.chain(warnings).map(|line| excerpt(&line, LINE_LENGTH)).collect();
        Ok(TaskContext { task: filter.task.clone(), sessions, decisions, files, warnings })
    }

    /// From the brain, from transcripts that were never saved, and from drafts. Newest first.
    fn latest_sessions(&self, filter: &Filter, saved: &[&Session]) -> Result<Vec<Earlier>> {
        let most = self.settings.max_sessions;
        let mut sessions: Vec<Earlier> = saved
            .iter()
            .filter(|session| filter.accepts_saved(session))
            .map(|session| from_entry(session, self.doubts))
            .collect();
        // The brain's own sessions are worth giving even when the sidecar is broken.
        let mut drafts = self.project.drafts().unwrap_or_default();
        if let Some(scope) = self.scope {
            // One more, as the session that asks may be among them.
            for transcript in latest_unsaved(scope, filter, saved, &drafts, most + 1)? {
                let draft = drafts.extract_if(.., |draft| draft.session == transcript.id).next();
                sessions.push(self.unsaved(&transcript, draft)?);
            }
        }
        drafts.retain(|draft| filter.accepts_labels(draft.record.details.task.as_deref(), None, &[]));
        sessions.extend(drafts.iter().map(|draft| from_draft(draft, self.doubts)));
        sessions.retain(|session| Some(session.id.as_str()) != self.leaving_out);
        sessions.sort_by_key(|session| std::cmp::Reverse(session.ended));
        sessions.truncate(most);
        Ok(sessions)
    }

    /// Takes out retired items, resolved issues, and what the settings leave out.
    fn drop_what_is_settled(&self, sessions: &mut [Earlier], saved: &[&Session]) {
        let hindsight = Hindsight::of(self.models, self.doubts);
        let issues = saved.iter().flat_map(|session| &session.issues);
        let resolved: HashSet<&String> = issues.filter(|issue| is_resolved(issue)).map(|issue| &issue.title).collect();
        for session in sessions {
            session.caveat = hindsight.caveat(&hindsight.sessions_called(&session.id));
            for decision in &mut session.decisions {
                if let Some(item) = hindsight.now_worded(&decision.text) {
                    *decision = Decision::of(item, decision.confirmed, self.doubts);
                }
            }
            session.decisions.sort_by_key(|decision| decision.doubt.is_outdated());
            let day = session.ended.map(|time| time.date_naive());
            let holds =
                |text: &str| hindsight.retired.repeated_by(text, day).is_none() && !hindsight.reworded.had(text);
            session.decisions.retain(|decision| self.settings.include_decisions && holds(&decision.text));
            session.decisions.truncate(MOST_DECISIONS_PER_SESSION);
            session.files.truncate(if self.settings.include_files { MOST_FILES_PER_SESSION } else { 0 });
            session.open.retain(|point| match point {
                OpenPoint::Issue(title) => holds(title) && !resolved.contains(title),
                OpenPoint::Unfinished(text) | OpenPoint::Gotcha(text) => holds(text),
            });
        }
    }

    fn warnings(&self, sessions: &[Earlier]) -> Vec<String> {
        let mut warnings = Vec::new();
        let blockers = self.models.iter().filter_map(|model| model.field(Field::Blockers));
        warnings.extend(blockers.filter(|text| !is_placeholder(text)).map(|text| format!("Blockers: {text}")));
        warnings.extend(sessions.iter().flat_map(|session| &session.open).map(|point| point.line(self.doubts)));
        warnings
    }

    fn unsaved(&self, transcript: &catalog::IndexedSession, draft: Option<Draft>) -> Result<Earlier> {
        let mut record = self.scope.map(|scope| proposal::sketch(scope, transcript)).transpose()?.unwrap_or_default();
        record.absorb(draft.map(|draft| draft.record).unwrap_or_default());
        Ok(Earlier {
            id: transcript.id.clone(),
            author: transcript.author.clone(),
            ended: time::from_millis(transcript.ended),
            ..from_record(&record, self.doubts)
        })
    }
}

/// The newest `limit` transcripts of the filter's task that no entry tells of.
/// A draft's task overrides its transcript's.
fn latest_unsaved(
    scope: &Scope,
    filter: &Filter,
    saved: &[&Session],
    drafts: &[Draft],
    limit: usize,
) -> Result<Vec<catalog::IndexedSession>> {
    let mut accounted_for = HashSet::new();
    for session in saved {
        accounted_for.extend(scope.linked(session)?.map(|transcript| transcript.key));
    }
    let mut found = Vec::new();
    for draft in drafts {
        let Some(task) = draft.record.details.task.as_deref() else { continue };
        let Some(transcript) = scope.transcript_named(&draft.session)? else { continue };
        if accounted_for.insert(transcript.key)
            && transcript.messages > 0
            && filter.accepts_labels(Some(task), None, &[])
        {
            found.push(transcript);
        }
    }
    found.extend(scope.sieve(filter)?.newest(limit, |own| own.messages > 0 && !accounted_for.contains(&own.key))?);
    Ok(found)
}

fn is_resolved(issue: &Issue) -> bool {
    issue.status == IssueStatus::Resolved
}

fn open_points(still_open: &[String], gotchas: &[Item], issues: &[Issue]) -> Vec<OpenPoint> {
    let open_issues = issues.iter().filter(|issue| !is_resolved(issue));
    let mut points: Vec<OpenPoint> = open_issues.map(|issue| OpenPoint::Issue(issue.title.clone())).collect();
    points.extend(still_open.iter().cloned().map(OpenPoint::Unfinished));
    points.extend(gotchas.iter().map(|item| OpenPoint::Gotcha(item.text.clone())));
    points
}

fn from_entry(session: &Session, doubts: &Doubts) -> Earlier {
    Earlier {
        id: session.name(),
        author: None,
        agent: session.details.agent.clone(),
        ended: session.time(),
        summary: excerpt(&session.summary, SUMMARY_LENGTH),
        caveat: None,
        saved: true,
        decisions: session.decisions.iter().map(|item| Decision::of(item, true, doubts)).collect(),
        files: session.files.iter().map(|file| file.path.clone()).collect(),
        open: open_points(&session.still_open, &session.gotchas, &session.issues),
    }
}

fn from_record(record: &Record, doubts: &Doubts) -> Earlier {
    let items = |all: &[NewItem]| Vec::from_iter(all.iter().map(NewItem::marked));
    Earlier {
        agent: record.details.agent.clone(),
        summary: excerpt(&proposal::summary_of(record), SUMMARY_LENGTH),
        decisions: items(&record.decisions).iter().map(|item| Decision::of(item, false, doubts)).collect(),
        files: record.references.iter().chain(record.files.iter().flatten()).map(|file| file.path.clone()).collect(),
        open: open_points(&record.still_open, &items(&record.gotchas), &record.issues),
        ..Earlier::default()
    }
}

fn from_draft(draft: &Draft, doubts: &Doubts) -> Earlier {
    let ended = draft.changed_millis().and_then(time::from_millis);
    Earlier { id: draft.session.clone(), ended, ..from_record(&draft.record, doubts) }
}

impl TaskContext {
    /// As Markdown, without the lines that `is_told` says the reader has.
    pub fn text(&self, is_told: impl Fn(&str) -> bool) -> String {
        let mut text = match &self.task {
            Some(task) => format!("## Task {}\n", excerpt(task, TASK_LENGTH)),
            None => "## Latest Sessions\n".into(),
        };
        let caveat = |is_confirmed: bool| if is_confirmed { "" } else { " (unconfirmed)" };
        for session in self.sessions.iter().filter(|session| !is_told(&session.summary)) {
            let day = session.ended.map(|time| format!("{} ", time.date_naive())).unwrap_or_default();
            let agent = session.agent.as_deref().unwrap_or("session");
            let by = session.author.as_ref().map(|author| format!(" by {author}")).unwrap_or_default();
            let label = session.caveat.as_ref().map(|label| format!(" ({label})")).unwrap_or_default();
            let name = format!("{day}{agent} {}{by}", session.id);
            let _ = writeln!(text, "- {name}{}{label}: {}", caveat(session.saved), session.summary);
        }
        for decision in self.decisions.iter().filter(|decision| !is_told(&decision.text)) {
            let sentence = decision.doubt.around(&listed::sentence(&decision.text, &decision.rationale));
            let _ = writeln!(text, "- Decided{}: {sentence}", caveat(decision.confirmed));
        }
        for warning in &self.warnings {
            let without_label = warning.split_once(": ").map_or(warning.as_str(), |(_, what)| what);
            if !is_told(without_label) {
                let _ = writeln!(text, "- {warning}");
            }
        }
        if !self.files.is_empty() {
            let _ = writeln!(text, "- Files to review: {}", excerpt(&self.files.join(", "), FILE_LIST_LENGTH));
        }
        text
    }
}
