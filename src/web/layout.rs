//! The frame of every page, and the pieces that several share.

use maud::{DOCTYPE, Markup, html};

use super::Params;
use crate::memory::Doubt;
use crate::reports::cost::Total;
use crate::reports::sessions::Row;
use crate::text::time::Time;
use crate::text::{count, excerpt};

const PAGES: [(&str, &str); 5] =
    [("", "Now"), ("brain", "Brain"), ("timeline", "Timeline"), ("search", "Search"), ("charts", "Charts")];

/// The pages that refresh themselves while they are open.
const LIVE_PAGES: [&str; 3] = ["", "timeline", "session"];
/// In characters: what fits a row of a list.
pub const TITLE_LENGTH: usize = 140;

pub fn page(project: &str, current: &str, content: Markup) -> Markup {
    let title = PAGES.iter().find(|(path, _)| *path == current).map_or("Session", |(_, title)| title);
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · " (project) " · brain" }
                link rel="stylesheet" href="style.css";
                link rel="icon" href="icon.svg";
                script type="module" src="live.js" {}
            }
            body {
                header {
                    a.brand href="./" { img src="icon.svg" alt="" width="22" height="22"; "brain" span { (project) } }
                    nav aria-label="Pages" {
                        @for (path, title) in PAGES {
                            a href={ "./" (path) } aria-current=[(path == current).then_some("page")] { (title) }
                        }
                    }
                    span #status role="status" {}
                }
                main data-live[LIVE_PAGES.contains(&current)] { (content) }
            }
        }
    }
}

/// Stands where there is nothing to show. In `next`, backticks mark code.
pub fn empty(what: &str, next: &str) -> Markup {
    html! { div.empty { strong { (what) } p { (with_code(next)) } } }
}

pub fn warnings(warnings: &[String]) -> Markup {
    html! { @for warning in warnings { p.warn role="alert" { strong { "Warning: " } (with_code(warning)) } } }
}

/// What the figure called `name` leaves out. Nothing if it is exact.
pub fn caveats(name: &str, total: &Total) -> Markup {
    html! { @if !total.exact { p.note { strong { (name) " is not exact. " } (total.caveats().join(" ")) } } }
}

/// Why an item may not hold. Nothing while it does.
pub fn doubt(doubt: &Doubt) -> Markup {
    html! { @if let Some(tag) = doubt.tag() {
        p.note { span.tag.warn { (tag) } " " (with_code(&doubt.causes().join("; "))) }
    } }
}

fn with_code(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

pub fn session_link(id: &str, message: Option<u32>) -> String {
    let mut link = "session?id=".to_owned();
    for byte in id.bytes() {
        if byte.is_ascii_alphanumeric() || byte == b'-' {
            link.push(char::from(byte));
        } else {
            link += &format!("%{byte:02X}");
        }
    }
    if let Some(number) = message {
        link += &format!("&at={number}#m{number}");
    }
    link
}

pub fn when(time: Option<Time>, format: &str) -> String {
    time.map(|time| time.with_timezone(&chrono::Local).format(format).to_string()).unwrap_or_default()
}

pub fn facts(row: &Row) -> Markup {
    html! { p.facts {
        @if row.saved { span.tag.good { "saved" } }
        @if let Some(author) = &row.author { span.tag { (author) } }
        span { (when(row.ended, "%b %-d, %H:%M")) }
        @for fact in [&row.agent, &row.branch, &row.task].into_iter().flatten() { span { (fact) } }
        @if row.has_transcript { span { (count(row.messages as usize, "message")) } span { (row.cost_in_words()) } }
    } }
}

pub fn session(row: &Row) -> Markup {
    let title = if row.title.is_empty() { row.id.clone() } else { excerpt(&row.title, TITLE_LENGTH) };
    html! {
        a.title href=(session_link(&row.id, None)) { (title) }
        (facts(row))
    }
}

pub fn tiles(figures: &[(&str, String)]) -> Markup {
    html! { dl.tiles { @for (name, figure) in figures { div { dt { (name) } dd { (figure) } } } } }
}

pub fn select(params: &Params, name: &str, label: &str, default: &str, options: &[(&str, &str)]) -> Markup {
    let chosen = params.get(name).unwrap_or(default);
    html! { label {
        (label)
        select name=(name) {
            @for (value, text) in options { option value=(value) selected[*value == chosen] { (text) } }
        }
    } }
}

/// The fields that [`Params::filter`] reads.
pub fn filters(params: &Params, default_since: &str) -> Markup {
    let periods =
        [("today", "Today"), ("7d", "7 days"), ("30d", "30 days"), ("12mo", "12 months"), ("ever", "All time")];
    html! {
        (select(params, "since", "Period", default_since, &periods))
        @for (name, label) in [("agent", "Agent"), ("branch", "Branch"), ("task", "Task")] {
            label { (label) input name=(name) value=[params.get(name)] placeholder="any" size="9"; }
        }
        button hidden {}
    }
}
