//! The front page: what is running, what was learned lately, and what waits for review.

use maud::{Markup, html};

use super::Params;
use super::layout::{self, empty, session_link, tiles};
use crate::error::Result;
use crate::reports::knowledge::Known;
use crate::reports::{cost, knowledge};
use crate::save::review;
use crate::search::scope::{Filter, Scope};
use crate::text::{count, dollars, excerpt};
use crate::transcript::extract::Finding;

const LISTED: usize = 6;

pub fn page(scope: &Scope, params: &Params) -> Result<Markup> {
    let since = |age| params.filter(scope.project, Some(age));
    let spent = |age| cost::cost(scope, &Filter { only_own: true, ..since(age)? }, None);
    let (today, week) = (spent("today")?, spent("7d")?);
    let mut running = cost::running(scope)?;
    running.reverse();
    let mut inbox = review::unsaved(scope, &since("14d")?, &[])?;
    inbox.reverse();
    // Candidates are read from recent transcripts only; the brain's own items are listed whatever their age.
    let known = |finding| {
        let mut items = knowledge::knowledge(scope, finding, &Filter::default(), false)?;
        items.truncate(LISTED);
        items.extend(
            knowledge::knowledge(scope, finding, &since("7d")?, true)?
                .into_iter()
                .filter(|item| !item.confirmed)
                .take(3),
        );
        Ok::<_, crate::error::Error>(items)
    };
    Ok(html! {
        h1 { "Now" }
        (tiles(&[("Running", running.len().to_string()), ("Spent today", dollars(Some(today.total_usd))), ("Spent in 7 days", dollars(Some(week.total_usd))), ("Sessions in 7 days", week.sessions.to_string())]))
        div.grid {
            section.card { h2 { "Running sessions" }
                @if running.is_empty() { (empty("No agent is at work", "A session appears here as soon as it writes its first message.")) }
                ul.rows { @for current in &running { li.running {
                    (layout::session(&current.row))
                    p.facts {
                        @if current.errors > 0 { span.tag.bad { (count(current.errors, "error")) } }
                        @for path in current.changed.iter().take(8) { code { (path) } }
                    }
                } } }
            }
            section.card { h2 { "Awaiting review" }
                @if inbox.is_empty() { (empty("Nothing from the last two weeks", "`brain review` lists significant sessions of any age that ended unsaved.")) }
                ul.rows { @for unsaved in inbox.iter().take(LISTED) { li {
                    a href=[unsaved.record.transcript.as_ref().map(|id| session_link(id, None))] { (excerpt(&unsaved.record.summary, 140)) }
                    p.facts { span { (layout::when(unsaved.record.ended, "%b %-d, %H:%M")) } span { (unsaved.record.details.branch.as_deref().unwrap_or_default()) } }
                } } }
                @if !inbox.is_empty() { p.note { (count(inbox.len(), "session")) " from the last two weeks. Go through them with " code { "brain review" } "." } }
            }
            (items("Recent decisions", &known(Finding::Decision)?, "`brain save --decision TEXT` records one."))
            (items("Recent learnings", &known(Finding::Learning)?, "`brain save --gotcha TEXT` records one."))
        }
    })
}

fn items(title: &str, items: &[Known], how: &str) -> Markup {
    html! { section.card { h2 { (title) }
        @if items.is_empty() { (empty("None yet", how)) }
        ul.rows { @for item in items { li {
            a href=[item.session.as_ref().map(|id| session_link(id, item.message))] { (excerpt(&item.text, 240)) }
            p.facts {
                @if item.confirmed { span.tag { (item.kind) } } @else { span.tag.warn { "unconfirmed" } }
                @if let Some(date) = item.date { span { (date) } }
                @if let Some(why) = &item.rationale { span { (excerpt(why, 120)) } }
            }
        } } }
    } }
}
