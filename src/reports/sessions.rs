//! `sessions`, `episodes` and `show`. A saved entry and its transcript are one session.

use std::collections::HashSet;

use serde::Serialize;

use crate::document::Session;
use crate::error::{Error, Result};
use crate::identity::Place;
use crate::memory::episode::Episode;
use crate::memory::locations::Places;
use crate::plan::view::{SessionSet, sort_newest_first};
use crate::reports::{coverage, llm};
use crate::search::scope::{Filter, Scope};
use crate::store::archive::Archived;
use crate::store::{archive, catalog};
use crate::text::excerpt;
use crate::text::time::{self, Time};
use crate::transcript::extract::Finding;
use crate::transcript::{self, Body};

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
    /// `None` without a transcript, or when its models have no price.
    pub cost_usd: Option<f64>,
    pub project: Option<String>,
    /// The teammate who shared it; `None` for the user's own.
    pub author: Option<String>,
    pub saved: bool,
    pub has_transcript: bool,
}

#[derive(Debug, Serialize)]
pub struct EpisodeRow {
    #[serde(flatten)]
    pub episode: Episode,
    pub task: Option<String>,
    pub agent: Option<String>,
    pub transcript: Option<String>,
    pub cost_usd: Option<f64>,
    /// An LLM's retelling.
    pub narrative: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Turn {
    /// Of the message, or of the one before a call.
    pub number: u32,
    /// `user`, `assistant`, `subagent`, `tool` or `error`.
    pub role: &'static str,
    pub time: Option<Time>,
    pub text: String,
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

pub struct Shown {
    pub row: Row,
    pub entry: Option<(Session, String)>,
    pub episode: Option<Episode>,
    pub transcript: Option<catalog::Session>,
    pub resume: Option<String>,
}

/// Each saved session in scope once, newest first.
pub fn saved(scope: &Scope) -> Result<Vec<Session>> {
    let brains = scope.brains()?;
    let (mut seen, mut sessions) = (SessionSet::default(), Vec::new());
    for (_, model) in brains {
        let own: Vec<&Session> = model.sessions.iter().filter(|session| !seen.contains(session)).collect();
        own.iter().for_each(|session| _ = seen.insert(session));
        sessions.extend(own.into_iter().cloned());
    }
    sort_newest_first(&mut sessions, |session| session);
    Ok(sessions)
}

pub fn row(scope: &Scope, saved: Option<&Session>, transcript: Option<&catalog::Session>) -> Row {
    let details = saved.map(|saved| saved.details.clone()).unwrap_or_default();
    let title = saved
        .map(|saved| details.title.clone().unwrap_or_else(|| excerpt(&saved.summary, 100)))
        .filter(|title| !title.is_empty());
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
        cost_usd: transcript.and_then(catalog::Session::cost),
        project: transcript.and_then(|transcript| scope.project_name(transcript.place)).map(str::to_owned),
        author: transcript.and_then(|transcript| transcript.author.clone()),
        saved: saved.is_some(),
        has_transcript: transcript.is_some(),
    }
}

/// The newest `limit` saved sessions and transcripts that pass `filter`, paired where they are one.
pub fn paired(
    scope: &Scope,
    filter: &Filter,
    limit: usize,
) -> Result<Vec<(Option<Session>, Option<catalog::Session>)>> {
    let (sieve, mut taken, mut pairs) = (scope.sieve(filter)?, HashSet::new(), Vec::new());
    for session in saved(scope)? {
        let transcript = scope.linked(&session)?.filter(|transcript| taken.insert(transcript.key));
        if filter.accepts_saved(&session) || transcript.as_ref().is_some_and(|own| sieve.passes(own)) {
            pairs.push((Some(session), transcript));
        }
    }
    let unsaved = sieve.newest(limit, |transcript| !taken.contains(&transcript.key))?;
    pairs.extend(unsaved.into_iter().map(|transcript| (None, Some(transcript))));
    pairs.sort_by_cached_key(|(saved, transcript)| {
        std::cmp::Reverse(
            transcript.as_ref().map(|own| own.ended).or_else(|| Some(saved.as_ref()?.time()?.timestamp_millis())),
        )
    });
    pairs.truncate(limit);
    Ok(pairs)
}

pub fn sessions(scope: &Scope, filter: &Filter, limit: usize) -> Result<Vec<Row>> {
    Ok(paired(scope, filter, limit)?
        .iter()
        .map(|(saved, transcript)| row(scope, saved.as_ref(), transcript.as_ref()))
        .collect())
}

pub fn episodes(scope: &Scope, filter: &Filter, limit: usize) -> Result<Vec<EpisodeRow>> {
    let saved = saved(scope)?;
    let episodes = Episode::all(&saved.iter().collect::<Vec<_>>())
        .into_iter()
        .filter(|(session, _)| filter.accepts_saved(session))
        .take(limit);
    let row = |(session, episode): (&Session, Episode)| {
        let transcript = scope.linked(session)?;
        let Row { task, agent, cost_usd, .. } = row(scope, Some(session), transcript.as_ref());
        Ok(EpisodeRow {
            narrative: llm::generated(scope, "episode", &episode.summary),
            episode,
            task,
            agent,
            transcript: transcript.map(|transcript| transcript.id),
            cost_usd,
        })
    };
    episodes.map(row).collect()
}

/// The transcript whose id is or starts with `id`, in any project.
pub fn transcript(scope: &Scope, id: &str) -> Result<Option<catalog::Session>> {
    if let Some(session) = scope.index.catalog.session(archive::session_key(id))? {
        return Ok(Some(session));
    }
    match &scope.index.catalog.sessions_with_prefix(id)?[..] {
        [only] if id.len() >= 4 => Ok(Some(only.clone())),
        all if all.len() > 1 => {
            let listed: String =
                all.iter().map(|session| format!("\n  {}  {}", session.id, excerpt(&session.title, 60))).collect();
            Err(Error::new(format!("Several sessions start with `{id}`:{listed}")).hint("Give more of the id."))
        }
        _ => Ok(None),
    }
}

/// The session that `id` names: a SID, a session's number, or a transcript's id or the start of one.
pub fn find(scope: &Scope, id: &str) -> Result<Shown> {
    let brains = scope.brains()?;
    let all = || {
        brains.iter().flat_map(|(snapshot, model)| model.sessions.iter().map(move |session| (snapshot, model, session)))
    };
    let is_named = |session: &Session| {
        session.name() == id
            || session.stamp.id.as_deref() == Some(id)
            || (id.len() < 4 && session.number.is_some_and(|number| number.to_string() == id))
    };
    let (saved, transcript) = match all().find(|(.., session)| is_named(session)) {
        Some(found) => (Some(found), scope.linked(found.2)?),
        None => {
            let missing = || {
                Error::new(format!("There is no session `{id}`"))
                    .hint("`brain sessions` lists them; add --all for other projects.")
            };
            let Some(transcript) = transcript(scope, id)? else {
                let is_wanted = |own: &str| own == id || (id.len() >= 4 && own.starts_with(id));
                return Err(coverage::lost_to_damage(scope, is_wanted)?
                    .or(scope.hidden_brain())
                    .unwrap_or_else(missing));
            };
            let mut saved = None;
            for found in all() {
                if scope.linked(found.2)?.is_some_and(|own| own.key == transcript.key) {
                    saved = Some(found);
                    break;
                }
            }
            (saved, Some(transcript))
        }
    };
    if let (Some((.., session)), None) = (saved, &transcript)
        && let Some(lost) = coverage::lost_to_damage(scope, |id| session.stamp.transcript.as_deref() == Some(id))?
    {
        scope.note(format!("{lost}."));
    }
    let entry = saved.map(|(snapshot, _, session)| {
        let (path, line) = Places::of(snapshot, true).session(session);
        (session.clone(), format!("{}:{line}", scope.project.workspace.shown(path)))
    });
    let episode = saved.and_then(|(_, model, session)| {
        Episode::all(&model.sessions.iter().collect::<Vec<_>>())
            .into_iter()
            .find(|(own, _)| std::ptr::eq(*own, session))
    });
    Ok(Shown {
        row: row(scope, saved.map(|found| found.2), transcript.as_ref()),
        resume: transcript
            .as_ref()
            .filter(|transcript| !transcript.is_pulled)
            .and_then(|transcript| transcript::resume_command(&transcript.agent, &transcript.id)),
        episode: episode.map(|(_, episode)| episode),
        entry,
        transcript,
    })
}

/// Passes each turn of an archived conversation to `visit`.
pub fn conversation(scope: &Scope, key: u64, mut visit: impl FnMut(Turn)) -> Result<()> {
    let mut place = Place::default();
    let Some(mut archived) = Archived::open(&archive::path(&scope.project.env.sidecar, key))? else {
        return Err(Error {
            is_damage: true,
            ..Error::new("The session's archive file is gone")
                .hint("Run `brain index` to import it again, if its transcript still exists.")
        });
    };
    archived.each(|event, number| {
        let (role, text) = match event.body {
            Body::Prompt(text) => ("user", text),
            Body::Reply(text) => (if event.by_subagent { "subagent" } else { "assistant" }, text),
            Body::Call(call) => (
                "tool",
                [call.name, call.input]
                    .into_iter()
                    .chain(call.files.iter().map(|(path, _)| place.relative(path)))
                    .filter(|part| !part.is_empty())
                    .collect::<Vec<_>>()
                    .join(" "),
            ),
            Body::Failure { text, .. } => ("error", text),
            Body::Place(own) => return place = own,
            _ => return,
        };
        visit(Turn { number, role, time: time::from_millis(event.time), text });
    })?;
    coverage::heed_damage(scope, key, &archived)
}

pub fn summary(scope: &Scope, key: u64) -> Result<Summary> {
    let notes = scope.index.catalog.notes(key)?;
    let quotes = |finding: Finding| {
        notes.quotes.iter().filter(|quote| quote.finding == finding).map(|quote| quote.text.clone()).collect::<Vec<_>>()
    };
    let unfixed = notes
        .failures
        .iter()
        .rev()
        .take(1)
        .filter(|failure| !failure.fixed && !failure.command.is_empty())
        .map(|failure| format!("`{}` failed: {}", failure.command, failure.line));
    Ok(Summary {
        decided: quotes(Finding::Decision),
        changed: scope.index.catalog.changed_files(key)?,
        open: quotes(Finding::Open).into_iter().chain(unfixed).collect(),
        discussed: notes.discussed,
        outcome: notes.outcome,
        generated: scope.index.catalog.session(key)?.and_then(|session| llm::generated(scope, "summary", &session.id)),
    })
}

/// The session that this command runs in, as its agent says, else the project's latest.
pub fn current(scope: &Scope) -> Result<Option<catalog::Session>> {
    match scope
        .project
        .env
        .agent_session
        .as_ref()
        .map(|(_, id)| scope.index.catalog.session(archive::session_key(id)))
        .transpose()?
        .flatten()
    {
        None => Ok(scope.sieve(&Filter::default())?.newest(1, |session| !session.is_pulled)?.pop()),
        named => Ok(named),
    }
}
