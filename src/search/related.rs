//! `recall` and `similar`: searches that start from one session.

use super::find::Hit;
use super::passage::Kind;
use super::request::Request;
use super::scope::{Filter, Scope};
use crate::error::{Error, Result};
use crate::reports::sessions;
use crate::search::meaning;

/// The passages of the session called `id` that answer `request`, from its transcript and its entry.
pub fn recall(scope: &Scope, id: &str, request: &Request) -> Result<Vec<Hit>> {
    let shown = sessions::find(scope, id)?;
    let mut hits = Vec::new();
    if shown.entry.is_some() {
        let kinds = Kind::USUAL & !Kind::named("transcript").unwrap_or_default();
        hits = meaning::search_in(scope, None, &Request { kinds, limit: 200, ..*request })?;
        hits.retain(|hit| hit.session == shown.row.sid);
    }
    if let Some(transcript) = &shown.transcript {
        hits.extend(meaning::search_in(scope, None, &Request { within: Some(&transcript.id), ..*request })?);
    }
    hits.truncate(request.limit);
    Ok(hits)
}

/// The sessions most like the one called `id`, or like the current one.
pub fn similar(scope: &Scope, id: Option<&str>, filter: &Filter, limit: usize) -> Result<Vec<Hit>> {
    let none_yet = || {
        Error::new("This project has no session to compare with").hint("Name one: `brain sessions --all` lists them.")
    };
    let latest = || {
        Ok::<_, Error>(
            sessions::current(scope)?
                .map(|session| session.id)
                .or(sessions::saved(scope)?.first().map(crate::document::Session::name)),
        )
    };
    let shown = sessions::find(
        scope,
        &id.map_or_else(
            || latest()?.ok_or_else(|| scope.hidden_brain().unwrap_or_else(none_yet)),
            |id| Ok(id.to_owned()),
        )?,
    )?;
    let mut about = vec![shown.row.title.clone()];
    if let Some((entry, _)) = &shown.entry {
        about.extend(
            [entry.summary.clone()]
                .into_iter()
                .chain(entry.decisions.iter().chain(&entry.discoveries).map(|fact| fact.text.clone())),
        );
    }
    if let Some(summary) =
        shown.transcript.as_ref().map(|transcript| sessions::summary(scope, transcript.key)).transpose()?
    {
        about.extend(summary.discussed.into_iter().chain([summary.outcome]).chain(summary.changed.into_iter().take(5)));
    }
    about.dedup();
    let query = about.join("\n").replace(['"', '“', '”'], " ");
    let kinds = Kind::Conversation.bit() | Kind::Activity.bit() | Kind::Session.bit() | Kind::SessionItems.bit();
    let mut hits = meaning::search_in(
        scope,
        None,
        &Request { kinds, limit: limit.saturating_add(1), ..Request::new(&query, filter) },
    )?;
    let is_itself = |hit: &Hit| hit.session.as_ref() == Some(&shown.row.id) || hit.session == shown.row.sid;
    // Any two sessions share a few words.
    hits.retain(|hit| !is_itself(hit) && (hit.evidence.coverage >= 0.1 || hit.evidence.meaning >= Some(0.35)));
    hits.truncate(limit);
    Ok(hits)
}
