//! The sessions that await review.

use maud::html;

use super::Screen;
use crate::error::Result;
use crate::save::review::{self, Due};
use crate::search::scope::Filter;
use crate::text::count;
use crate::web::view::filters::{EVER, Filters};
use crate::web::view::paging::Paging;
use crate::web::view::{parts, rows};
use crate::web::visit::{Coverage, Visit};

const ROWS: usize = 50;
const WHAT_APPEARS: &str =
    "A significant session that ends unsaved appears here. Any other can be reviewed from the timeline.";

/// Newest first, without those of projects that have no repository here.
pub fn awaiting(visit: &Visit, filter: &Filter) -> Result<Vec<Due>> {
    let mut due = review::due(visit.scope, filter, &[])?;
    due.retain(|session| match session {
        Due::Transcript { transcript, .. } => visit.can_save(transcript),
        Due::Notes(_) => visit.coverage != Coverage::OnlyTranscripts,
    });
    due.reverse();
    Ok(due)
}

pub fn page(visit: &Visit) -> Result<Screen> {
    let filters = Filters::of(visit, EVER)?;
    let due = awaiting(visit, &filters.filter)?;
    let paging = Paging::of(visit, ROWS);
    let content = html! {
        h1 { "Review" }
        form.filters #filters { (filters.fields()?) }
        div #results {
            @if due.is_empty() {
                (parts::empty("Nothing awaits review", WHAT_APPEARS))
            } @else {
                p.count { strong { (count(due.len(), "session")) } " ended unsaved. Open one to choose what the brain keeps of it." }
                ul.rows.card { @for session in &due[paging.range(due.len())] { (rows::awaiting_review(visit, session)) } }
                (paging.links(visit, due.len()))
            }
        }
    };
    Ok(Screen::live(visit, "Review", content))
}
