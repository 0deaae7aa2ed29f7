//! `recall` and `similar`: searches that start from one session.

use super::sessions::{self, Shown};
use crate::error::{Error, Result};
use crate::reports::sessions::SavedEntry;
use crate::search::find;
use crate::search::hit::Hit;
use crate::search::passage::Kind;
use crate::search::query::QUOTATION_MARKS;
use crate::search::request::Request;
use crate::search::scope::{Filter, Scope};

/// An entry's passages are picked from this many of the best hits in the Markdown.
const ENTRY_CANDIDATES: usize = 200;
/// More file names than this would drown what a session was about.
const MOST_FILES: usize = 5;
/// Any two sessions share a few words, so a similar one has this share of them, or this cosine.
const LEAST_COVERAGE: f32 = 0.1;
const LEAST_COSINE: f32 = 0.35;

/// The passages of the session called `id` that answer `request`, from its entry and its transcript.
pub fn recall(scope: &Scope, id: &str, request: &Request) -> Result<Vec<Hit>> {
    let shown = sessions::find(scope, id)?;
    let mut hits = Vec::new();
    if shown.entry.is_some() {
        let kinds = Kind::USUAL & !Kind::TRANSCRIPT;
        hits = find::search_in(scope, None, &Request { kinds, limit: ENTRY_CANDIDATES, ..*request })?;
        hits.retain(|hit| hit.session == shown.row.sid);
    }
    if let Some(transcript) = &shown.transcript {
        hits.extend(find::search_in(scope, None, &Request { within: Some(&transcript.id), ..*request })?);
    }
    hits.truncate(request.limit);
    Ok(hits)
}

/// The sessions most like the one called `id`, or like the current one.
pub fn similar(scope: &Scope, id: Option<&str>, filter: &Filter, limit: usize) -> Result<Vec<Hit>> {
    let shown = match id {
        Some(id) => sessions::find(scope, id)?,
        None => sessions::find(scope, &latest_id(scope)?)?,
    };
    let query = query_about(scope, &shown)?;
    let kinds = Kind::Conversation.bit() | Kind::Activity.bit() | Kind::Session.bit() | Kind::SessionItems.bit();
    // The session will find itself, so one more is asked for.
    let request = Request { kinds, limit: limit.saturating_add(1), ..Request::new(&query, filter) };
    let mut hits = find::search_in(scope, None, &request)?;
    let is_itself = |hit: &Hit| hit.session.as_ref() == Some(&shown.row.id) || hit.session == shown.row.sid;
    let is_close = |hit: &Hit| hit.evidence.coverage >= LEAST_COVERAGE || hit.evidence.meaning >= Some(LEAST_COSINE);
    hits.retain(|hit| !is_itself(hit) && is_close(hit));
    hits.truncate(limit);
    Ok(hits)
}

fn latest_id(scope: &Scope) -> Result<String> {
    if let Some(transcript) = sessions::current(scope)? {
        return Ok(transcript.id);
    }
    if let Some(saved) = sessions::saved(scope)?.first() {
        return Ok(saved.name());
    }
    Err(scope.hidden_brain().unwrap_or_else(|| {
        Error::new("This project has no session to compare with").hint("Name one: `brain sessions --all` lists them.")
    }))
}

/// What a session was about, without the quotation marks that would make a phrase of it required.
fn query_about(scope: &Scope, shown: &Shown) -> Result<String> {
    let mut lines = vec![shown.row.title.clone()];
    if let Some(SavedEntry { session: entry, .. }) = &shown.entry {
        lines.push(entry.summary.clone());
        lines.extend(entry.decisions.iter().map(|decision| decision.text.clone()));
        lines.extend(entry.discoveries.iter().cloned());
    }
    if let Some(transcript) = &shown.transcript {
        let summary = sessions::summary(scope, transcript.key)?;
        lines.extend(summary.discussed);
        lines.push(summary.outcome);
        lines.extend(summary.changed.into_iter().take(MOST_FILES));
    }
    lines.dedup();
    Ok(lines.join("\n").replace(QUOTATION_MARKS, " "))
}
