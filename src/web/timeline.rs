//! The timeline, and the page of one session.

use std::collections::HashMap;

use maud::{Markup, html};

use super::Params;
use super::layout::{self, empty, session_link, when};
use crate::document::{Listed, Session};
use crate::error::Result;
use crate::memory::episode::Episode;
use crate::reports::sessions;
use crate::reports::sessions::{Row, Turn};
use crate::search::scope::Scope;
use crate::text::excerpt;

/// How many are shown at a time, so that a long history still opens at once.
const SESSIONS: usize = 100;
const MESSAGES: u32 = 200;
/// In characters: two lines each.
const HEADING_LENGTH: usize = 160;
const CALL_LENGTH: usize = 220;

const HOW_TO_LINK: &str = "A save made inside an agent links its transcript.";

pub fn page(scope: &Scope, params: &Params) -> Result<Markup> {
    let filter = params.filter(scope.project, None)?;
    let shown = params.get("shown").and_then(|number| number.parse().ok()).unwrap_or(SESSIONS);
    let rows = sessions::sessions(scope, &filter, shown.saturating_add(1))?;
    let episodes: HashMap<String, Episode> = sessions::episodes(scope, &filter, shown)?
        .into_iter()
        .map(|row| (row.episode.sid.clone(), row.episode))
        .collect();
    let same_day = |one: &Row, next: &Row| when(one.ended, "%F") == when(next.ended, "%F");
    Ok(html! {
        h1 { "Timeline" }
        form #filters { (layout::filters(params, "ever")) }
        div #results {
            @if rows.is_empty() {
                (empty("No sessions match", "Widen the filters, or work with an agent in this project."))
            }
            @for of_one_day in rows[..rows.len().min(shown)].chunk_by(same_day) { (day(of_one_day, &episodes)) }
            @if rows.len() > shown {
                button form="filters" name="shown" value=(shown + SESSIONS) { "Show older sessions" }
            }
        }
    })
}

fn day(rows: &[Row], episodes: &HashMap<String, Episode>) -> Markup {
    html! { section.day {
        h2 { (when(rows[0].ended, "%a, %b %-d, %Y")) }
        ul.rows.card {
            @for row in rows {
                li {
                    (layout::session(row))
                    @if let Some(own) = row.sid.as_ref().and_then(|sid| episodes.get(sid)) { (episode(own)) }
                }
            }
        }
    } }
}

fn episode(episode: &Episode) -> Markup {
    html! { div.episode {
        p { span.tag { "episode" } " " (episode.summary) }
        @for lesson in &episode.lessons { p { strong { "Lesson: " } (lesson) } }
        @if let Some(earlier) = &episode.continued_from {
            a href=(session_link(&earlier.sid, None)) { (earlier.sentence()) }
        }
    } }
}

pub fn session(scope: &Scope, params: &Params) -> Result<Markup> {
    let shown = sessions::find(scope, params.get("id").unwrap_or_default())?;
    let wanted_message: u32 = params.get("at").and_then(|number| number.parse().ok()).unwrap_or(0);
    let first = wanted_message - wanted_message % MESSAGES;
    let mut turns = Vec::new();
    let mut has_more = false;
    if let Some(transcript) = &shown.transcript {
        sessions::conversation(scope, transcript.key, |turn| match turn.number.checked_sub(first) {
            None => {}
            Some(..MESSAGES) => turns.push(turn),
            Some(_) => has_more = true,
        })?;
    }
    let link_to = |message| session_link(&shown.row.id, Some(message));
    Ok(html! {
        h1 { (excerpt(&shown.row.title, HEADING_LENGTH)) }
        (layout::facts(&shown.row))
        @if let Some(command) = &shown.resume { p.note { "Continue it with " code { (command) } } }
        @if let Some(entry) = &shown.entry { (saved_entry(&entry.session, &entry.location)) }
        @if shown.transcript.is_none() { (empty("No conversation is linked to this entry", HOW_TO_LINK)) }
        @if first > 0 { p { a href=(link_to(first - 1)) { "Earlier messages" } } }
        (conversation(&turns))
        @if has_more { p { a href=(link_to(first + MESSAGES)) { "Later messages" } } }
    })
}

fn saved_entry(entry: &Session, place: &str) -> Markup {
    html! { section.card {
        h2 { "Saved in " (place) }
        p { (entry.summary) }
        ul {
            (labelled("Decided", &entry.decisions))
            (labelled("Discovered", &entry.discoveries))
            (labelled("Gotcha", &entry.gotchas))
            (labelled("Changed", &entry.files))
        }
    } }
}

fn labelled(label: &str, lines: &[impl Listed]) -> Markup {
    html! { @for line in lines { li { strong { (label) ": " } (line.sentence()) } } }
}

/// Each message by itself, and each run of tool calls as one list.
fn conversation(turns: &[Turn]) -> Markup {
    html! {
        @for run in turns.chunk_by(|one, next| one.role.is_tool() && next.role.is_tool()) {
            @if run[0].role.is_tool() {
                ul.calls { @for turn in run { li class=(turn.role.name()) { (excerpt(&turn.text, CALL_LENGTH)) } } }
            } @else {
                (message(&run[0]))
            }
        }
    }
}

fn message(turn: &Turn) -> Markup {
    html! { article id={ "m" (turn.number) } class={ "turn " (turn.role.name()) } {
        p.facts { strong { (turn.role.name()) } span { (when(turn.time, "%H:%M")) } }
        div.text { (turn.text) }
    } }
}
