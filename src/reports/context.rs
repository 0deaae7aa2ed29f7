//! `context`: what earlier sessions of a task left for the next one.

use std::collections::HashSet;
use std::fmt::Write;

use serde::Serialize;

use crate::document::fact::is_placeholder;
use crate::document::{Fact, Field, Session};
use crate::error::Result;
use crate::memory::load::Model;
use crate::project::Project;
use crate::save::drafts;
use crate::search::scope::{Filter, Scope};
use crate::store::catalog;
use crate::store::drafts::Draft;
use crate::text::excerpt;
use crate::text::normalize::key;
use crate::text::time::{self, Time};
use crate::workspace::settings::Injection;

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
    /// Whether it is in the brain. Otherwise its words come from a draft or a transcript.
    pub saved: bool,
    pub decisions: Vec<Decision>,
    pub files: Vec<String>,
    #[serde(skip)]
    open: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Decision {
    pub text: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub rationale: String,
    pub confirmed: bool,
}

pub struct Sources<'a> {
    pub project: &'a Project,
    pub models: &'a [Model],
    /// Hooks do without it until there is an index.
    pub scope: Option<&'a Scope<'a>>,
    pub settings: &'a Injection,
    /// The session that asks, if it is not to be listed as an earlier one.
    pub leaving_out: Option<&'a str>,
}

fn decisions(facts: &[Fact], confirmed: bool) -> impl Iterator<Item = Decision> {
    facts.iter().map(move |fact| Decision {
        text: excerpt(&fact.text, 300),
        rationale: excerpt(&fact.detail, 200),
        confirmed,
    })
}

impl Sources<'_> {
    /// Without a task, the project's latest sessions stand in for a task's.
    pub fn context(&self, task: Option<&str>) -> Result<TaskContext> {
        let filter = Filter { task: task.map(str::to_owned), ..Filter::default() };
        // The brain's own sessions are worth giving even when the sidecar is broken.
        let mut drafts = self.project.drafts().unwrap_or_default();
        let most = self.settings.max_sessions;
        let saved: Vec<&Session> =
            self.models.iter().flat_map(|model| &model.sessions).filter(|session| session.number != Some(0)).collect();
        let mut sessions: Vec<Earlier> =
            saved.iter().filter(|session| filter.accepts_saved(session)).map(|session| from_entry(session)).collect();

        let is_of_task = |own: Option<&str>| filter.accepts_labels(own, None, &[]);
        let unsaved = self.scope.map(|scope| latest_unsaved(scope, &filter, &saved, &drafts, most + 1));
        for transcript in &unsaved.transpose()?.unwrap_or_default() {
            sessions
                .push(self.unsaved(transcript, drafts.extract_if(.., |draft| draft.session == transcript.id).next())?);
        }
        sessions.extend(drafts.iter().filter(|draft| is_of_task(draft.record.details.task.as_deref())).map(from_draft));
        sessions.retain(|session| Some(session.id.as_str()) != self.leaving_out);
        sessions.sort_by_key(|session| std::cmp::Reverse(session.ended));
        sessions.truncate(most);

        let live: HashSet<String> = self.models.iter().flat_map(Model::live).map(|(_, fact)| key(&fact.text)).collect();
        let retired: Vec<String> = self
            .models
            .iter()
            .flat_map(|model| &model.retired)
            .map(|old| key(&old.text))
            .filter(|old| !live.contains(old))
            .collect();
        let holds = |text: &str| {
            !retired.iter().any(|old| {
                key(text) == *old || (old.contains(' ') && key(text).contains(old) && !live.contains(&key(text)))
            })
        };
        let resolved: HashSet<String> = saved
            .iter()
            .flat_map(|session| &session.issues)
            .filter(|issue| issue.status == "resolved")
            .map(|issue| format!("Open issue: {}", issue.title))
            .collect();
        for session in &mut sessions {
            session.decisions.retain(|decision| self.settings.include_decisions && holds(&decision.text));
            session.decisions.truncate(10);
            session.files.truncate(if self.settings.include_files { 15 } else { 0 });
            session.open.retain(|line| holds(line.trim_start_matches("Gotcha: ")) && !resolved.contains(line));
        }
        let blockers = self
            .models
            .iter()
            .filter_map(|model| model.field(Field::Blockers))
            .filter(|text| !is_placeholder(text))
            .map(|text| format!("Blockers: {text}"));
        let mut seen = HashSet::new();
        let mut is_new = |text: &str| seen.insert(key(text));
        Ok(TaskContext {
            task: filter.task.clone(),
            decisions: sessions
                .iter()
                .flat_map(|session| &session.decisions)
                .filter(|decision| is_new(&decision.text))
                .take(20)
                .cloned()
                .collect(),
            files: sessions
                .iter()
                .flat_map(|session| &session.files)
                .filter(|path| is_new(path))
                .take(20)
                .cloned()
                .collect(),
            warnings: blockers
                .chain(sessions.iter().flat_map(|session| session.open.clone()))
                .filter(|line| is_new(line))
                .take(12)
                .map(|line| excerpt(&line, 300))
                .collect(),
            sessions,
        })
    }

    fn unsaved(&self, transcript: &catalog::Session, draft: Option<Draft>) -> Result<Earlier> {
        let mut record = self.scope.map(|scope| drafts::proposal(scope, transcript)).transpose()?.unwrap_or_default();
        record.absorb(draft.map(|draft| draft.record).unwrap_or_default());
        Ok(Earlier {
            id: transcript.id.clone(),
            author: transcript.author.clone(),
            ended: time::from_millis(transcript.ended),
            ..from_record(&record)
        })
    }
}

/// The newest `limit` transcripts of the filter's task that no entry tells of. A draft's task overrides its transcript's.
fn latest_unsaved(
    scope: &Scope,
    filter: &Filter,
    saved: &[&Session],
    drafts: &[Draft],
    limit: usize,
) -> Result<Vec<catalog::Session>> {
    let links = saved.iter().filter_map(|session| scope.linked(session).transpose());
    let mut passed: HashSet<u64> = links.map(|link| Ok(link?.key)).collect::<Result<_>>()?;
    let mut noted = Vec::new();
    for (id, task) in drafts.iter().filter_map(|draft| Some((&draft.session, draft.record.details.task.as_deref()?))) {
        let transcript = scope.transcript_named(id)?.filter(|own| passed.insert(own.key));
        noted.extend(transcript.filter(|own| own.messages > 0 && filter.accepts_labels(Some(task), None, &[])));
    }
    let others = scope.sieve(filter)?.newest(limit, |own| own.messages > 0 && !passed.contains(&own.key))?;
    Ok([noted, others].concat())
}

fn open_points(still_open: &[Fact], gotchas: &[Fact], issues: &[crate::document::session::Issue]) -> Vec<String> {
    let issues =
        issues.iter().filter(|issue| issue.status != "resolved").map(|issue| format!("Open issue: {}", issue.title));
    issues
        .chain(still_open.iter().map(|fact| format!("Still open: {}", fact.text)))
        .chain(gotchas.iter().map(|fact| format!("Gotcha: {}", fact.text)))
        .collect()
}

fn from_entry(session: &Session) -> Earlier {
    Earlier {
        id: session.name(),
        author: None,
        agent: session.details.agent.clone(),
        ended: session.time(),
        summary: excerpt(&session.summary, 400),
        saved: true,
        decisions: decisions(&session.decisions, true).collect(),
        files: session.files.iter().map(|file| file.text.clone()).collect(),
        open: open_points(&session.still_open, &session.gotchas, &session.issues),
    }
}

fn from_record(record: &crate::plan::Record) -> Earlier {
    Earlier {
        agent: record.details.agent.clone(),
        summary: excerpt(&crate::save::drafts::summary_of(record), 400),
        decisions: decisions(&record.decisions, false).collect(),
        files: record.references.iter().chain(record.files.iter().flatten()).map(|file| file.text.clone()).collect(),
        open: open_points(&record.still_open, &record.gotchas, &record.issues),
        ..Earlier::default()
    }
}

fn from_draft(draft: &Draft) -> Earlier {
    let ended = draft.changed_millis().and_then(time::from_millis);
    Earlier { id: draft.session.clone(), ended, ..from_record(&draft.record) }
}

impl TaskContext {
    /// As Markdown, without the lines that `is_told` says the reader has.
    pub fn text(&self, is_told: impl Fn(&str) -> bool) -> String {
        let mut text =
            self.task.as_ref().map_or("## Latest Sessions\n".into(), |task| format!("## Task {}\n", excerpt(task, 80)));
        let unsaved = |saved: bool| if saved { "" } else { " (unconfirmed)" };
        for session in self.sessions.iter().filter(|session| !is_told(&session.summary)) {
            let (day, agent) = (
                session.ended.map(|time| format!("{} ", time.date_naive())).unwrap_or_default(),
                session.agent.as_deref().unwrap_or("session"),
            );
            let by = session.author.as_ref().map(|author| format!(" by {author}")).unwrap_or_default();
            let _ = writeln!(text, "- {day}{agent} {}{by}{}: {}", session.id, unsaved(session.saved), session.summary);
        }
        for decision in self.decisions.iter().filter(|decision| !is_told(&decision.text)) {
            let _ = writeln!(
                text,
                "- Decided{}: {}",
                unsaved(decision.confirmed),
                Fact::new(&decision.text, &decision.rationale).sentence()
            );
        }
        for warning in self
            .warnings
            .iter()
            .filter(|warning| !is_told(warning.split_once(": ").map_or(warning.as_str(), |(_, what)| what)))
        {
            let _ = writeln!(text, "- {warning}");
        }
        if !self.files.is_empty() {
            let _ = writeln!(text, "- Files to review: {}", excerpt(&self.files.join(", "), 600));
        }
        text
    }
}
