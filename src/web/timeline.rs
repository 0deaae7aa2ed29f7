//! The timeline, and the page of one session.

use std::collections::HashMap;

use maud::{Markup, html};

use super::Params;
use super::layout::{self, empty, session_link, when};
use crate::error::Result;
use crate::memory::episode::Episode;
use crate::reports::sessions;
use crate::reports::sessions::Turn;
use crate::search::scope::Scope;
use crate::text::excerpt;

const SESSIONS: usize = 100;
const MESSAGES: u32 = 200;

pub fn page(scope: &Scope, params: &Params) -> Result<Markup> {
    let filter = params.filter(scope.project, None)?;
    let shown = params.get("shown").and_then(|number| number.parse().ok()).unwrap_or(SESSIONS);
    let rows = sessions::sessions(scope, &filter, shown.saturating_add(1))?;
    let episodes: HashMap<String, Episode> = sessions::episodes(scope, &filter, shown)?
        .into_iter()
        .map(|row| (row.episode.sid.clone(), row.episode))
        .collect();
    Ok(html! {
        h1 { "Timeline" }
        form #filters { (layout::filters(params, "ever")) }
        div #results {
            @if rows.is_empty() { (empty("No sessions match", "Widen the filters, or work with an agent in this project.")) }
            @for day in rows[..rows.len().min(shown)].chunk_by(|a, b| when(a.ended, "%F") == when(b.ended, "%F")) { section.day {
                h2 { (when(day[0].ended, "%a, %b %-d, %Y")) }
                ul.rows.card { @for row in day { li {
                    (layout::session(row))
                    @if let Some(own) = row.sid.as_ref().and_then(|sid| episodes.get(sid)) { (episode(own)) }
                } } }
            } }
            @if rows.len() > shown { button form="filters" name="shown" value=(shown + SESSIONS) { "Show older sessions" } }
        }
    })
}

fn episode(episode: &Episode) -> Markup {
    html! { div.episode {
        p { span.tag { "episode" } " " (episode.summary) }
        @for lesson in &episode.lessons { p { strong { "Lesson: " } (lesson) } }
        @if let Some(earlier) = &episode.continued_from { a href=(session_link(&earlier.sid, None)) { (earlier.sentence()) } }
    } }
}

pub fn session(scope: &Scope, params: &Params) -> Result<Markup> {
    let shown = sessions::find(scope, params.get("id").unwrap_or_default())?;
    let first = params.get("at").and_then(|number| number.parse::<u32>().ok()).unwrap_or(0) / MESSAGES * MESSAGES;
    let (mut turns, mut has_more) = (Vec::new(), false);
    if let Some(transcript) = &shown.transcript {
        sessions::conversation(scope, transcript.key, |turn| match turn.number.checked_sub(first) {
            Some(..MESSAGES) => turns.push(turn),
            later => has_more |= later.is_some(),
        })?;
    }
    let is_call = |turn: &Turn| ["tool", "error"].contains(&turn.role);
    Ok(html! {
        h1 { (excerpt(&shown.row.title, 160)) }
        (layout::facts(&shown.row))
        @if let Some(command) = &shown.resume { p.note { "Continue it with " code { (command) } } }
        @if let Some((entry, place)) = &shown.entry { section.card {
            h2 { "Saved in " (place) }
            p { (entry.summary) }
            ul { @for (label, facts) in [("Decided", &entry.decisions), ("Discovered", &entry.discoveries), ("Gotcha", &entry.gotchas), ("Changed", &entry.files)] {
                @for fact in facts { li { strong { (label) ": " } (fact.sentence()) } }
            } }
        } }
        @if shown.transcript.is_none() { (empty("No conversation is linked to this entry", "A save made inside an agent links its transcript.")) }
        @if first > 0 { p { a href=(session_link(&shown.row.id, Some(first - 1))) { "Earlier messages" } } }
        @for run in turns.chunk_by(|a, b| is_call(a) && is_call(b)) {
            @if is_call(&run[0]) {
                ul.calls { @for turn in run { li class=(turn.role) { (excerpt(&turn.text, 220)) } } }
            } @else {
                article id={ "m" (run[0].number) } class={ "turn " (run[0].role) } {
                    p.facts { strong { (run[0].role) } span { (when(run[0].time, "%H:%M")) } }
                    div.text { (run[0].text) }
                }
            }
        }
        @if has_more { p { a href=(session_link(&shown.row.id, Some(first + MESSAGES))) { "Later messages" } } }
    })
}
