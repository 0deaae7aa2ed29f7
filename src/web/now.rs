//! The front page: what is running, what was learned lately, and what waits for review.

use maud::{Markup, html};

use super::Params;
use super::layout::{self, TITLE_LENGTH, empty, session_link, tiles};
use crate::error::Result;
use crate::memory::unsaved;
use crate::reports::knowledge::Known;
use crate::reports::{cost, knowledge};
use crate::save::review::{self, PastSession};
use crate::search::scope::{Filter, Scope};
use crate::text::{count, excerpt};
use crate::transcript::extract::Finding;

// The page is taken in at a glance, so its lists and texts are short. Lengths are in characters.
const MOST_ROWS: usize = 6;
const MOST_CANDIDATES: usize = 3;
const MOST_FILES: usize = 8;
const ITEM_LENGTH: usize = 240;
const RATIONALE_LENGTH: usize = 120;

const WHEN_SESSIONS_APPEAR: &str = "A session appears here as soon as it writes its first message.";
const HOW_TO_REVIEW: &str = "`brain review` lists significant sessions of any age that ended unsaved.";

pub fn page(scope: &Scope, params: &Params) -> Result<Markup> {
    let since = |age| params.filter(scope.project, Some(age));
    let spent = |age| cost::cost(scope, &Filter { only_own: true, ..since(age)? }, None);
    let today = spent("today")?;
    let week = spent("7d")?;
    let running = running_sessions(scope)?;
    let due = review::due(scope, &since("14d")?, &[])?;
    let waiting = due.len();
    let newest: Vec<PastSession> =
        due.into_iter().rev().take(MOST_ROWS).map(|due| due.propose(scope)).collect::<Result<_>>()?;
    let decisions = recent(scope, Finding::Decision, &since("7d")?)?;
    let learnings = recent(scope, Finding::Learning, &since("7d")?)?;
    Ok(html! {
        h1 { "Now" }
        (tiles(&[
            ("Running", running.len().to_string()),
            ("Spent today", today.total.in_words()),
            ("Spent in 7 days", week.total.in_words()),
            ("Sessions in 7 days", week.sessions.to_string()),
        ]))
        (layout::caveats("What was spent in 7 days", &week.total))
        div.grid {
            section.card {
                h2 { "Running sessions" }
                @if running.is_empty() { (empty("No agent is at work", WHEN_SESSIONS_APPEAR)) }
                ul.rows { @for row in &running { (row) } }
            }
            (awaiting_review(&newest, waiting))
            (items("Recent decisions", &decisions, "`brain save --decision TEXT` records one."))
            (items("Recent learnings", &learnings, "`brain save --gotcha TEXT` records one."))
        }
    })
}

/// A row for each, newest first.
fn running_sessions(scope: &Scope) -> Result<Vec<Markup>> {
    let mut rows = Vec::new();
    for current in cost::running(scope)?.iter().rev() {
        rows.push(html! { li.running {
            (layout::session(&current.row))
            p.facts {
                @if current.errors > 0 { span.tag.bad { (count(current.errors, "error")) } }
                @for path in current.changed.iter().take(MOST_FILES) { code { (path) } }
            }
        } });
    }
    Ok(rows)
}

/// The `newest` of all that are `waiting`.
fn awaiting_review(newest: &[PastSession], waiting: usize) -> Markup {
    html! { section.card {
        h2 { "Awaiting review" }
        @if waiting == 0 { (empty("Nothing from the last two weeks", HOW_TO_REVIEW)) }
        ul.rows {
            @for record in newest.iter().map(|unsaved| &unsaved.record) {
                li {
                    a href=[record.transcript.as_ref().map(|id| session_link(id, None))] {
                        (excerpt(&record.summary, TITLE_LENGTH))
                    }
                    p.facts {
                        span { (layout::when(record.ended, "%b %-d, %H:%M")) }
                        span { (record.details.branch.as_deref().unwrap_or_default()) }
                    }
                }
            }
        }
        @if waiting > 0 {
            p.note {
                (count(waiting, "session"))
                " from the last two weeks. Go through them with " code { "brain review" } "."
            }
        }
    } }
}

/// The brain's newest items whatever their age, then a few candidates from the transcripts that pass `lately`.
fn recent(scope: &Scope, finding: Finding, lately: &Filter) -> Result<Vec<Known>> {
    let mut items = knowledge::knowledge(scope, finding, &Filter::default(), false)?;
    items.truncate(MOST_ROWS);
    let with_candidates = knowledge::knowledge(scope, finding, lately, true)?;
    items.extend(with_candidates.into_iter().filter(|item| !item.confirmed).take(MOST_CANDIDATES));
    Ok(items)
}

fn items(title: &str, items: &[Known], how_to_add: &str) -> Markup {
    html! { section.card {
        h2 { (title) }
        @if items.is_empty() { (empty("None yet", how_to_add)) }
        ul.rows { @for known in items { (item(known)) } }
    } }
}

fn item(item: &Known) -> Markup {
    let link = item.session.as_ref().map_or("brain".into(), |id| session_link(id, item.message));
    let caveat = if item.unsaved { unsaved::LABEL } else { "unconfirmed" };
    html! { li {
        a href=[(!item.unsaved).then_some(link)] {
            (excerpt(&item.text, ITEM_LENGTH))
        }
        p.facts {
            @if item.confirmed { span.tag { (item.kind.noun()) } } @else { span.tag.warn { (caveat) } }
            @if let Some(date) = item.date { span { (date) } }
            @if let Some(why) = &item.rationale { span { (excerpt(why, RATIONALE_LENGTH)) } }
        }
        (layout::doubt(&item.doubt))
    } }
}
