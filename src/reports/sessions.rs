//! `sessions`, `episodes` and `show`. A saved entry and its transcript are one session.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use chrono::NaiveDate;
use serde::Serialize;

use crate::document::Session;
use crate::error::{Error, Result};
use crate::identity::Place;
use crate::memory::Brain;
use crate::memory::episode::Episode;
use crate::memory::locations::{Location, Locations};
use crate::memory::model::BrainModel;
use crate::plan::view::{SessionSet, sort_newest_first};
use crate::project::Project;
use crate::reports::llm;
use crate::search::scope::{Filter, Scope, damage};
use crate::store::archive::Archived;
use crate::store::generated::Topic;
use crate::store::live::{Live, QUIET};
use crate::store::{archive, catalog};
use crate::text::excerpt;
use crate::text::time::{self, Time};
use crate::transcript::dialogue::Dialogue;
use crate::transcript::extract::Finding;
use crate::transcript::spending::{Gaps, in_words};
use crate::transcript::{Body, Call, Event, Millis};
use crate::workspace::Snapshot;

/// A shorter id is a session's number, and too short to stand for the start of a transcript's id.
const SHORTEST_PREFIX: usize = 4;
/// A session without a title goes by this much of its summary.
const LONGEST_TITLE: usize = 100;

#[derive(Debug, Clone, Serialize)]
pub struct Row {
    /// The transcript's id, else the SID.
    pub id: String,
    pub sid: Option<String>,
    pub agent: Option<String>,
    pub task: Option<String>,
    pub branch: Option<String>,
    pub started: Option<Time>,
    pub ended: Option<Time>,
    pub title: String,
    pub messages: u32,
    /// `None` without a transcript, or when no token of it has both a count and a price.
    pub cost_usd: Option<f64>,
    /// Why the cost is not exact.
    pub cost_gaps: Gaps,
    pub project: Option<String>,
    /// The teammate who shared it; `None` for the user's own.
    pub author: Option<String>,
    pub saved: bool,
    pub has_transcript: bool,
}

impl Row {
    pub fn cost_in_words(&self) -> String {
        in_words(self.cost_usd, &self.cost_gaps)
    }
}

#[derive(Debug, Serialize)]
pub struct EpisodeRow {
    #[serde(flatten)]
    pub episode: Episode,
    pub task: Option<String>,
    pub agent: Option<String>,
    pub transcript: Option<String>,
    pub cost_usd: Option<f64>,
    pub cost_gaps: Gaps,
    /// An LLM's retelling.
    pub narrative: Option<String>,
}

/// Who or what a turn of a conversation comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
    Subagent,
    /// A call of a tool.
    Tool,
    /// The failure of one.
    Error,
}

impl Role {
    /// Whether it is a tool's call or failure, and not a message.
    pub fn is_tool(self) -> bool {
        matches!(self, Role::Tool | Role::Error)
    }

    pub fn name(self) -> &'static str {
        match self {
            Role::User => "user",
            Role::Assistant => "assistant",
            Role::Subagent => "subagent",
            Role::Tool => "tool",
            Role::Error => "error",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Turn {
    /// Of the message, or of the one before a call.
    pub number: u32,
    pub role: Role,
    pub time: Option<Time>,
    pub text: String,
    /// For a call, how many bytes at the start of `text` name the tool.
    #[serde(skip)]
    pub name_length: usize,
}

/// A transcript in a few lines, in its own words.
#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub discussed: Vec<String>,
    pub decided: Vec<String>,
    pub changed: Vec<String>,
    pub open: Vec<String>,
    pub outcome: String,
    /// An LLM's summary.
    pub generated: Option<String>,
}

/// A session as a brain has it.
pub struct SavedEntry {
    pub session: Session,
    /// As `path:line`.
    pub location: String,
}

/// A saved session, a transcript, or the two that are one session.
pub struct Paired {
    pub saved: Option<Session>,
    pub transcript: Option<catalog::IndexedSession>,
}

impl Paired {
    pub fn row(&self, scope: &Scope) -> Row {
        row(scope, self.saved.as_ref(), self.transcript.as_ref())
    }

    fn ended(&self) -> Option<Millis> {
        match &self.transcript {
            Some(transcript) => Some(transcript.ended),
            None => Some(self.saved.as_ref()?.time()?.timestamp_millis()),
        }
    }
}

/// One session in full.
pub struct Shown {
    pub row: Row,
    pub entry: Option<SavedEntry>,
    pub episode: Option<Episode>,
    pub transcript: Option<catalog::IndexedSession>,
    /// The command that continues it in its agent.
    pub resume: Option<String>,
}

/// Each saved session in scope once, newest first.
pub fn saved(scope: &Scope) -> Result<Vec<Session>> {
    let mut seen = SessionSet::default();
    let mut sessions = Vec::new();
    for Brain { model, .. } in scope.brains()? {
        // Only an earlier brain's copy is a repeat. Sessions of one brain that look alike all count.
        let new: Vec<&Session> = model.sessions.iter().filter(|session| !seen.contains(session)).collect();
        for session in new {
            seen.insert(session);
            sessions.push(session.clone());
        }
    }
    sort_newest_first(&mut sessions, |session| session);
    Ok(sessions)
}

/// The entry's labels come before the transcript's, and the transcript's times before the entry's.
pub fn row(scope: &Scope, saved: Option<&Session>, transcript: Option<&catalog::IndexedSession>) -> Row {
    let details = saved.map(|saved| saved.details.clone()).unwrap_or_default();
    let title = saved
        .map(|saved| details.title.clone().unwrap_or_else(|| excerpt(&saved.summary, LONGEST_TITLE)))
        .filter(|title| !title.is_empty());
    let spend = transcript.map(catalog::IndexedSession::spend).unwrap_or_default();
    Row {
        id: transcript.map_or_else(|| saved.map(Session::name).unwrap_or_default(), |transcript| transcript.id.clone()),
        sid: saved.map(Session::name),
        agent: details.agent.or(transcript.map(|transcript| transcript.agent.clone())),
        task: details.task.or_else(|| transcript?.task.clone()),
        branch: details.branch.or_else(|| transcript?.branches.last().cloned()),
        started: transcript
            .and_then(|transcript| time::from_millis(transcript.started))
            .or_else(|| saved?.stamp.started),
        ended: transcript.and_then(|transcript| time::from_millis(transcript.ended)).or_else(|| saved?.time()),
        title: title.or(transcript.map(|transcript| transcript.title.clone())).unwrap_or_default(),
        messages: transcript.map_or(0, |transcript| transcript.messages),
        cost_usd: spend.usd,
        cost_gaps: spend.gaps,
        project: match (transcript, saved) {
            (Some(transcript), _) => scope.project_name(transcript.place).map(str::to_owned),
            (None, saved) => saved.and_then(|saved| scope.project_of_entry(saved)).map(|own| scope.name_of(own)),
        },
        author: transcript.and_then(|transcript| transcript.author.clone()),
        saved: saved.is_some(),
        has_transcript: transcript.is_some(),
    }
}

/// The newest `limit` saved sessions and transcripts that pass `filter`, paired where they are one.
pub fn paired(scope: &Scope, filter: &Filter, limit: usize) -> Result<Vec<Paired>> {
    let sieve = scope.sieve(filter)?;
    let mut taken = HashSet::new();
    let mut pairs = Vec::new();
    for session in saved(scope)? {
        let transcript = scope.linked(&session)?.filter(|transcript| taken.insert(transcript.key));
        if filter.accepts_saved(&session) || transcript.as_ref().is_some_and(|own| sieve.passes(own)) {
            pairs.push(Paired { saved: Some(session), transcript });
        }
    }
    let unsaved = sieve.newest(limit, |transcript| !taken.contains(&transcript.key))?;
    pairs.extend(unsaved.into_iter().map(|transcript| Paired { saved: None, transcript: Some(transcript) }));
    pairs.sort_by_cached_key(|pair| Reverse(pair.ended()));
    pairs.truncate(limit);
    Ok(pairs)
}

/// The transcripts that pass `filter` and that no saved session points to, newest first.
pub fn never_saved(scope: &Scope, filter: &Filter) -> Result<Vec<catalog::IndexedSession>> {
    let mut taken = HashSet::new();
    for session in scope.brains()?.iter().flat_map(|brain| &brain.model.sessions) {
        match &session.stamp.transcript {
            Some(id) => taken.extend([archive::session_key(id)]),
            None => taken.extend(scope.linked(session)?.map(|transcript| transcript.key)),
        }
    }
    scope.sieve(filter)?.newest(usize::MAX, |transcript| !taken.contains(&transcript.key))
}

pub fn sessions(scope: &Scope, filter: &Filter, limit: usize) -> Result<Vec<Row>> {
    Ok(paired(scope, filter, limit)?.iter().map(|pair| pair.row(scope)).collect())
}

pub fn episodes(scope: &Scope, filter: &Filter, limit: usize) -> Result<Vec<EpisodeRow>> {
    let saved = saved(scope)?;
    let episodes = Episode::all(&saved.iter().collect::<Vec<_>>());
    let mut rows = Vec::new();
    for (session, episode) in episodes.into_iter().filter(|(session, _)| filter.accepts_saved(session)).take(limit) {
        let transcript = scope.linked(session)?;
        let Row { task, agent, cost_usd, cost_gaps, .. } = row(scope, Some(session), transcript.as_ref());
        rows.push(EpisodeRow {
            narrative: llm::written(scope, Topic::Episode, &episode.summary),
            episode,
            task,
            agent,
            transcript: transcript.map(|transcript| transcript.id),
            cost_usd,
            cost_gaps,
        });
    }
    Ok(rows)
}

/// The transcript whose id is or starts with `id`, in any project.
pub fn transcript(scope: &Scope, id: &str) -> Result<Option<catalog::IndexedSession>> {
    if let Some(session) = scope.index.catalog.session(archive::session_key(id))? {
        return Ok(Some(session));
    }
    match &scope.index.catalog.sessions_with_prefix(id)?[..] {
        [only] if id.len() >= SHORTEST_PREFIX => Ok(Some(only.clone())),
        all if all.len() > 1 => {
            let listed: String =
                all.iter().map(|session| format!("\n  {}  {}", session.id, excerpt(&session.title, 60))).collect();
            Err(Error::new(format!("Several sessions start with `{id}`:{listed}")).hint("Give more of the id."))
        }
        _ => Ok(None),
    }
}

/// A saved session with the brain that it stands in.
#[derive(Clone, Copy)]
struct Entry<'a> {
    snapshot: &'a Snapshot,
    model: &'a BrainModel,
    session: &'a Session,
}

impl Entry<'_> {
    fn is_called(&self, id: &str) -> bool {
        let session = self.session;
        let is_its_number = id.len() < SHORTEST_PREFIX && session.number.is_some_and(|number| number.to_string() == id);
        is_its_number || session.name() == id || session.stamp.id.as_deref() == Some(id)
    }

    fn path_and_line(&self, scope: &Scope) -> String {
        let Location { path, line } = Locations::of(self.snapshot).session(self.session);
        format!("{}:{line}", scope.project.workspace.shown(path))
    }

    /// An episode may continue earlier ones, so all of the brain's are made to find it.
    fn episode(&self) -> Option<Episode> {
        let all = Episode::all(&self.model.sessions.iter().collect::<Vec<_>>());
        let (_, episode) = all.into_iter().find(|(session, _)| std::ptr::eq(*session, self.session))?;
        Some(episode)
    }
}

/// The session that `id` names: a SID, a session's number, or a transcript's id or the start of one.
pub fn find(scope: &Scope, id: &str) -> Result<Shown> {
    let mut entries = Vec::new();
    for Brain { files: snapshot, model } in scope.brains()? {
        entries.extend(model.sessions.iter().map(|session| Entry { snapshot, model, session }));
    }
    if let Some(entry) = entries.iter().find(|entry| entry.is_called(id)) {
        let transcript = scope.linked(entry.session)?;
        if transcript.is_none()
            && let Some(named) = &entry.session.stamp.transcript
            && let Some(lost) = damage::lost_to_damage(scope, |own| own == named)?
        {
            scope.note(format!("{lost}."));
        }
        return Ok(shown(scope, Some(*entry), transcript));
    }
    let Some(transcript) = transcript(scope, id)? else { return Err(why_not_found(scope, id)?) };
    for entry in entries {
        if scope.linked(entry.session)?.is_some_and(|own| own.key == transcript.key) {
            return Ok(shown(scope, Some(entry), Some(transcript)));
        }
    }
    Ok(shown(scope, None, Some(transcript)))
}

fn why_not_found(scope: &Scope, id: &str) -> Result<Error> {
    let is_wanted = |own: &str| own == id || (id.len() >= SHORTEST_PREFIX && own.starts_with(id));
    let out_of_reach = damage::lost_to_damage(scope, is_wanted)?.or_else(|| scope.hidden_brain());
    Ok(out_of_reach.unwrap_or_else(|| {
        Error::new(format!("There is no session `{id}`"))
            .hint("`brain sessions` lists them; add --all for other projects.")
    }))
}

fn shown(scope: &Scope, entry: Option<Entry>, transcript: Option<catalog::IndexedSession>) -> Shown {
    let on_this_machine = transcript.as_ref().filter(|transcript| !transcript.is_pulled);
    Shown {
        row: row(scope, entry.map(|entry| entry.session), transcript.as_ref()),
        entry: entry.map(|entry| SavedEntry { session: entry.session.clone(), location: entry.path_and_line(scope) }),
        episode: entry.and_then(|entry| entry.episode()),
        resume: on_this_machine.and_then(|own| crate::agents::resume_command(&own.agent, &own.id)),
        transcript,
    }
}

/// Passes each event of an archived session to `visit`, with the number of the last message so far.
fn each_event(scope: &Scope, key: u64, visit: impl FnMut(Event, u32)) -> Result<()> {
    let Some(mut archived) = Archived::open(&archive::path(&scope.project.env.sidecar, key))? else {
        return Err(Error {
            is_damage: true,
            ..Error::new("The session's archive file is gone")
                .hint("Run `brain index` to import it again, if its transcript still exists.")
        });
    };
    archived.each(visit)?;
    damage::heed_damage(scope, key, &archived)
}

/// The calls since the last message, held back so that each failure can be put after its own call.
#[derive(Default)]
struct RecentCalls(Vec<CallTurn>);

struct CallTurn {
    call: u64,
    turn: Turn,
}

impl RecentCalls {
    fn add(&mut self, call: u64, turn: Turn) {
        let is_failure = turn.role == Role::Error;
        let own_call = is_failure.then(|| self.0.iter().rposition(|earlier| earlier.call == call)).flatten();
        self.0.insert(own_call.map_or(self.0.len(), |at| at + 1), CallTurn { call, turn });
    }

    fn release(&mut self, visit: &mut impl FnMut(Turn)) {
        for CallTurn { turn, .. } in self.0.drain(..) {
            visit(turn);
        }
    }
}

/// Passes each turn of an archived conversation to `visit`.
pub fn conversation(scope: &Scope, key: u64, mut visit: impl FnMut(Turn)) -> Result<()> {
    let mut place = Place::default();
    let mut calls = RecentCalls::default();
    each_event(scope, key, |event, number| {
        let turn = |role, text| Turn { number, role, time: time::from_millis(event.time), text, name_length: 0 };
        if event.body.is_message() {
            calls.release(&mut visit);
        }
        match event.body {
            Body::Prompt(text) => visit(turn(Role::User, text)),
            Body::Reply(text) if event.by_subagent => visit(turn(Role::Subagent, text)),
            Body::Reply(text) => visit(turn(Role::Assistant, text)),
            Body::Call(call) => {
                let (id, name_length) = (call.id, call.name.len());
                calls.add(id, Turn { name_length, ..turn(Role::Tool, call_as_text(call, &place)) });
            }
            Body::Failure { call, text } => calls.add(call, turn(Role::Error, text)),
            Body::Place(own) => place = own,
            _ => {}
        }
    })?;
    calls.release(&mut visit);
    Ok(())
}

/// The days on which a session was at work, in order. One that was resumed later has idle days between them.
pub fn active_days(scope: &Scope, transcript: &catalog::IndexedSession) -> Result<BTreeSet<NaiveDate>> {
    let mut times = vec![transcript.started, transcript.ended];
    if time::local_day(transcript.started) != time::local_day(transcript.ended) {
        times.extend(scope.index.catalog.minutes(transcript.key)?.keys().map(|minute| minute.start));
    }
    Ok(times.into_iter().filter(|time| *time > 0).map(time::local_day).collect())
}

pub fn dialogue(scope: &Scope, key: u64) -> Result<Dialogue> {
    let mut dialogue = Dialogue::default();
    each_event(scope, key, |event, number| dialogue.add(event, number))?;
    Ok(dialogue.finish())
}

/// The tool's name, its input, and its files as seen from `place`.
fn call_as_text(call: Call, place: &Place) -> String {
    let mut parts = vec![call.name, call.input];
    parts.extend(call.files.iter().map(|file| place.relative(&file.path)));
    parts.retain(|part| !part.is_empty());
    parts.join(" ")
}

pub fn summary(scope: &Scope, key: u64) -> Result<Summary> {
    let notes = scope.index.catalog.notes(key)?;
    let quotes = |finding: Finding| {
        notes.quotes.iter().filter(|quote| quote.finding == finding).map(|quote| quote.text.clone()).collect::<Vec<_>>()
    };
    let mut open = quotes(Finding::Open);
    if let Some(last) = notes.failures.last().filter(|last| !last.fixed && !last.command.is_empty()) {
        open.push(format!("`{}` failed: {}", last.command, last.line));
    }
    let session = scope.index.catalog.session(key)?;
    Ok(Summary {
        decided: quotes(Finding::Decision),
        changed: scope.index.catalog.changed_files(key)?,
        open,
        discussed: notes.discussed,
        outcome: notes.outcome,
        generated: session.and_then(|session| llm::written(scope, Topic::Summary, &session.id)),
    })
}

/// Whether a hook has said that the session ended, or it has been quiet for long. Until then it is running.
pub fn has_ended(project: &Project, id: &str, last_active: Millis) -> bool {
    project.env.now().timestamp_millis() - last_active > QUIET.as_millis() as Millis
        || Live::has_ended(&project.env.sidecar, id)
}

pub fn is_running(project: &Project, transcript: &catalog::IndexedSession) -> bool {
    !transcript.is_pulled && !has_ended(project, &transcript.id, transcript.ended)
}

/// The session that this command runs in, as its agent says, else the project's latest.
pub fn current(scope: &Scope) -> Result<Option<catalog::IndexedSession>> {
    if let Some(running) = &scope.project.env.agent_session
        && let Some(session) = scope.index.catalog.session(archive::session_key(&running.id))?
    {
        return Ok(Some(session));
    }
    Ok(scope.sieve(&Filter::default())?.newest(1, |session| !session.is_pulled)?.pop())
}
