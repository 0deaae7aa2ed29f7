//! Small pieces that many pages share.

use maud::{Markup, html};

use super::marks::Marks;
use crate::error::Error;
use crate::memory::Doubt;
use crate::privacy::{Redactor, secrets};
use crate::reports::cost::Total;
use crate::text::time::Time;
use crate::web::address::Link;
use crate::web::projects::KnownProject;
use crate::web::visit::Visit;
use crate::workspace::BrainFile;

pub const DAY: &str = "%a, %b %-d, %Y";
pub const DAY_AND_TIME: &str = "%b %-d, %Y, %H:%M";

/// Stands where there is nothing to show. In `next`, backticks mark code.
pub fn empty(what: &str, next: &str) -> Markup {
    html! { div.empty { strong { (what) } p { (with_code(next)) } } }
}

/// An error may quote an address, a path or a line of a file. Without the user's `redactor`, the built-in rules apply.
pub fn error(error: &Error, redactor: Option<&Redactor>) -> Markup {
    let shown = |text: &str| with_code(&redactor.map_or_else(|| secrets::redact(text), |own| own.redacted(text)));
    html! { div.card.error role="alert" {
        strong { (shown(&error.message)) }
        @if let Some(hint) = &error.hint { p { (shown(hint)) } }
    } }
}

pub fn warnings(warnings: &[String]) -> Markup {
    html! { @for warning in warnings { p.warn { strong { "Warning: " } (with_code(warning)) } } }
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

pub fn with_code(text: &str) -> Markup {
    Marks::default().with_code(text)
}

pub fn when(time: Option<Time>, format: &str) -> String {
    time.map(|time| time.with_timezone(&chrono::Local).format(format).to_string()).unwrap_or_default()
}

pub fn project_tag(project: Option<&KnownProject>) -> Markup {
    html! { @if let Some(known) = project { span.tag.of-project { (known.label) } } }
}

/// Says whose `brain` is and which, as far as the page leaves that open.
pub fn brain_tags(visit: &Visit, brain: &BrainFile) -> Markup {
    html! {
        (project_tag(visit.project_of_file(&brain.path)))
        @if visit.has_siblings(brain) { span.tag.of-project { (brain_label(visit, brain)) } }
    }
}

pub fn brain_label(visit: &Visit, brain: &BrainFile) -> String {
    visit.scope.project_holding(&brain.path).label(brain)
}

/// A link to this page for each of `brains`, for a page that is about one.
pub fn brain_choice(visit: &Visit, brains: &[&BrainFile], link: impl Fn(&BrainFile) -> Link) -> Markup {
    html! { ul.rows.card {
        @for brain in brains { li {
            a.title href=(link(brain)) { (brain_label(visit, brain)) }
            p.facts {
                (project_tag(visit.project_of_file(&brain.path)))
                span { (visit.scope.project_holding(&brain.path).workspace.relative(&brain.path)) }
            }
        } }
    } }
}

pub struct Tile {
    pub name: &'static str,
    pub figure: String,
    /// Where the figure is broken down.
    pub link: Option<Link>,
}

impl Tile {
    pub fn new(name: &'static str, figure: impl ToString) -> Self {
        Self { name, figure: figure.to_string(), link: None }
    }

    pub fn leading_to(self, link: Link) -> Self {
        Self { link: Some(link), ..self }
    }
}

pub fn tiles(tiles: &[Tile]) -> Markup {
    html! { dl.tiles { @for Tile { name, figure, link } in tiles {
        div {
            dt { (name) }
            dd { @match link { Some(link) => a href=(link) aria-label={ (name) ": " (figure) } { (figure) }, None => (figure) } }
        }
    } } }
}
