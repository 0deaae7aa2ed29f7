//! The front page: what to do next, what is running, what waits for review, and what was learned lately.

use maud::{Markup, html};

use super::{Screen, inbox};
use crate::error::Result;
use crate::memory::unsaved;
use crate::reports::cost::{self, Current};
use crate::reports::knowledge::{self, Known};
use crate::save::review::Due;
use crate::search::scope::Filter;
use crate::text::{count, excerpt};
use crate::transcript::extract::Finding;
use crate::web::view::parts::{self, Tile, empty, with_code};
use crate::web::view::places::{self, Source};
use crate::web::view::rows;
use crate::web::visit::{Coverage, Visit};

// The page is taken in at a glance, so its lists and texts are short. Lengths are in characters.
const MOST_ROWS: usize = 6;
const MOST_CANDIDATES: usize = 3;
const MOST_FILES: usize = 8;
const ITEM_LENGTH: usize = 240;
const RATIONALE_LENGTH: usize = 120;

const WHEN_SESSIONS_APPEAR: &str = "A session appears here as soon as it writes its first message.";

pub fn page(visit: &Visit) -> Result<Screen> {
    let scope = visit.scope;
    let since = |age| -> Result<Filter> {
        let mut filter = Filter::default();
        filter.keep_between(Some(age), None, scope.project.env.now()).map(|()| filter)
    };
    let spent = |age| cost::cost(scope, &Filter { only_own: true, ..since(age)? }, None);
    let (today, week) = (spent("today")?, spent("7d")?);
    let charts = |period| visit.link("charts").with("period", period);
    let running = cost::running(scope)?;
    let has_brains = visit.coverage != Coverage::OnlyTranscripts;
    let due = inbox::awaiting(visit, &Filter::default())?;
    let lately = since("7d")?;
    let content = html! {
        h1 { "Now" }
        @if has_brains && scope.brains()?.is_empty() && scope.project.brains()?.is_empty() { (first_steps(visit, due.len())) }
        (parts::tiles(&[
            Tile::new("Running", running.len()),
            Tile::new("Awaiting review", due.len()).leading_to(visit.link("review")),
            Tile::new("Spent today", today.total.in_words()).leading_to(charts("today")),
            Tile::new("Spent in 7 days", week.total.in_words()).leading_to(charts("7d")),
        ]))
        (parts::caveats("What was spent in 7 days", &week.total))
        div.grid #cards {
            section.card {
                h2 { "Running sessions" }
                @if running.is_empty() { (empty("No agent is at work", WHEN_SESSIONS_APPEAR)) }
                ul.rows { @for current in running.iter().rev() { (running_session(visit, current)) } }
            }
            @if has_brains {
                (awaiting_review(visit, &due))
                (items(visit, "Recent decisions", &recent(visit, Finding::Decision, &lately)?, "`brain save --decision TEXT` records one."))
                (items(visit, "Recent learnings", &recent(visit, Finding::Learning, &lately)?, "`brain save --gotcha TEXT` records one."))
            }
        }
    };
    Ok(Screen::live(visit, "Now", content))
}

fn first_steps(visit: &Visit, waiting: usize) -> Markup {
    html! { section.card.receipt #first-steps {
        h2 { "There is no brain yet. To start one:" }
        ol {
            li { (with_code("Run `brain setup` in the project. It connects your agents, and offers to import your notes and rules.")) }
            @if waiting > 0 {
                li { a href=(visit.link("review")) { "Review " (count(waiting, "earlier session")) } ", and save what is worth keeping." }
            }
            li { (with_code("At the end of a session, ask your agent to save it, or run `brain save`.")) }
        }
    } }
}

fn running_session(visit: &Visit, current: &Current) -> Markup {
    let Ok(Some(transcript)) = visit.scope.transcript_named(&current.row.id) else { return html! {} };
    html! { li id={ "running-" (transcript.key) } {
        (rows::title(&current.row, &visit.link_about("session", &transcript)))
        (rows::facts(visit, &current.row, None, Some(&transcript)))
        p.facts {
            @if current.errors > 0 { span.tag.bad { (count(current.errors, "error")) } }
            @for path in current.changed.iter().take(MOST_FILES) { code { (path) } }
            @if current.changed.len() > MOST_FILES { span { "and " (current.changed.len() - MOST_FILES) " more" } }
        }
    } }
}

fn awaiting_review(visit: &Visit, due: &[Due]) -> Markup {
    html! { section.card {
        h2 { "Awaiting review" }
        @if due.is_empty() { (empty("Nothing waits", "A significant session that ends unsaved appears here.")) }
        ul.rows { @for session in due.iter().take(MOST_ROWS) { (rows::awaiting_review(visit, session)) } }
        @if due.len() > MOST_ROWS { p { a href=(visit.link("review")) { "All " (due.len()) } } }
    } }
}

/// The brain's newest items whatever their age, then a few candidates from the transcripts that pass `lately`.
fn recent(visit: &Visit, finding: Finding, lately: &Filter) -> Result<Vec<Known>> {
    let mut items = knowledge::knowledge(visit.scope, finding, &Filter::default(), false)?;
    items.truncate(MOST_ROWS);
    let with_candidates = knowledge::knowledge(visit.scope, finding, lately, true)?;
    items.extend(with_candidates.into_iter().filter(|item| !item.confirmed).take(MOST_CANDIDATES));
    Ok(items)
}

fn items(visit: &Visit, title: &str, items: &[Known], how_to_add: &str) -> Markup {
    html! { section.card {
        h2 { (title) }
        @if items.is_empty() { (empty("None yet", how_to_add)) }
        ul.rows { @for known in items { (item(visit, known)) } }
    } }
}

fn item(visit: &Visit, item: &Known) -> Markup {
    let source = Source {
        text: &item.text,
        file: item.file.as_deref(),
        line: item.line.map(|line| line as u32),
        session: item.session.as_deref(),
        message: item.message,
        is_of_entry: true,
        is_unsaved: item.unsaved,
    };
    let place = places::find(visit, &source);
    let caveat = if item.unsaved { unsaved::LABEL } else { "unconfirmed" };
    html! { li {
        a.plain href=(place.link) { (with_code(&excerpt(&item.text, ITEM_LENGTH))) }
        p.facts {
            (parts::project_tag(place.project))
            @if item.confirmed { span.tag { (item.kind.noun()) } } @else { span.tag.warn { (caveat) } }
            @if let Some(date) = item.date { span { (date) } }
            @if let Some(why) = &item.rationale { span { (excerpt(why, RATIONALE_LENGTH)) } }
        }
        (parts::doubt(&item.doubt))
    } }
}
