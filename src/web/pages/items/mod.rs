//! The brain as a list of its items, beside its state and next steps.

mod card;
mod listing;

use listing::{KIND, Listing, PATH, STATUS, STATUSES};
use maud::{Markup, html};

use super::{Screen, document};
use crate::document::{Part, is_placeholder};
use crate::error::Result;
use crate::memory::Brain;
use crate::memory::shared_state::SharedState;
use crate::text::count;
use crate::web::view::filters::{self, Choice, choice};
use crate::web::view::marks::Marks;
use crate::web::view::paging::Paging;
use crate::web::view::parts::{self, with_code};
use crate::web::visit::Visit;

const ITEMS: usize = 50;
const KINDS: [Choice; 4] =
    [choice("", "Any"), choice("decision", "Decisions"), choice("pattern", "Patterns"), choice("gotcha", "Gotchas")];

pub fn page(visit: &Visit) -> Result<Screen> {
    let brains = visit.scope.brains()?;
    if brains.is_empty() {
        return Ok(Screen::live(visit, "Brain", document::no_brain(visit)?));
    }
    let params = visit.params;
    let Listing { items, total, doubtful, paths } = Listing::of(visit, brains);
    let named = params.get("item").and_then(|id| items.iter().position(|listed| listed.id() == id));
    let paging = named.map_or_else(|| Paging::of(visit, ITEMS), |position| Paging::holding(position, ITEMS));
    let marks = Marks::of(params);
    let statuses = Vec::from_iter(STATUSES.iter().map(|status| status.choice));
    let content = html! {
        (document::heading(visit))
        form.filters #filters {
            (filters::kept_in_form(visit))
            (filters::select(KIND, "Kind", params.get(KIND).unwrap_or_default(), &KINDS))
            (filters::select(STATUS, "Status", params.get(STATUS).unwrap_or_default(), &statuses))
            label { "Path" input name=(PATH) value=[params.get(PATH)] list="paths" placeholder="a file or folder" autocomplete="off"; }
            datalist #paths { @for path in paths { option value=(path) {} } }
            button.without-script { "Apply" }
        }
        div.split {
            div #results {
                p.count {
                    strong { @if items.len() < total { (items.len()) " of " } (count(total, "item")) } "."
                    @if doubtful > 0 { " " a href=(visit.link("tidy")) { (doubtful) " may not hold" } "." }
                }
                @if items.is_empty() {
                    (parts::empty("No items match", if total == 0 { "`brain save --decision TEXT` records one." } else { "Widen the filters." }))
                } @else {
                    ul.rows.card { @for listed in &items[paging.range(items.len())] { (card::show(visit, listed, &marks)) } }
                }
                (paging.links(visit, items.len()))
            }
            aside aria-label="State and next steps" { @for brain in brains { (state(visit, brain)) } }
        }
    };
    Ok(Screen::live(visit, "Brain", content))
}

fn state(visit: &Visit, brain: &Brain) -> Markup {
    let model = &brain.model;
    let shared = SharedState::of(model, visit.scope.project_holding(&model.path));
    let steps = shared.steps();
    let purpose = model.field(crate::document::Field::Purpose).filter(|purpose| !is_placeholder(purpose));
    html! { section.card {
        h2 { (model.name) " " (parts::project_tag(visit.project_of_file(&model.path))) }
        @if let Some(purpose) = purpose { p { (with_code(purpose)) } }
        @for line in shared.fields(Part::State) { p.typed { (with_code(&line.text)) } }
        @if !steps.is_empty() {
            h3 { "Next steps" }
            ol { @for step in &steps { li.typed { (with_code(&step.text)) } } }
        }
        (document::pending_sessions(visit, brain))
    } }
}
