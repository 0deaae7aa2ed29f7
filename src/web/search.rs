//! The search page. Its whole state is in the address.

use maud::{Markup, html};

use super::Params;
use super::layout::{self, empty, session_link};
use crate::error::Result;
use crate::memory::unsaved;
use crate::search::find;
use crate::search::hit::Hit;
use crate::search::passage::Kind;
use crate::search::request::Request;
use crate::search::scope::Scope;
use crate::text::excerpt;

const TYPES: [(&str, &str); 5] = [
    ("", "Everything"),
    ("decision", "Decisions"),
    ("learning", "Learnings"),
    ("session", "Saved sessions"),
    ("transcript", "Conversations"),
];

/// About two screens. Whoever needs more does better to narrow the search.
const MOST_HITS: usize = 20;
/// In characters, so that a hit's facts share one line.
const FACT_LENGTH: usize = 70;

const KEYS: &str = "`/` comes here from any page, `↓` and `↑` move through the results, and `Enter` opens one.";
const HOW_TO_WIDEN: &str = "Try other words or wider filters. `brain search --raw` also looks in tool output.";

pub fn page(scope: &Scope, params: &Params) -> Result<Markup> {
    let filter = params.filter(scope.project, None)?;
    let query = params.get("q");
    let kinds = params.get("type").and_then(Kind::named).unwrap_or(Kind::USUAL);
    let request = query.map(|query| Request { kinds, limit: MOST_HITS, ..Request::new(query, &filter) });
    let hits = request.map(|request| find::search_in(scope, None, &request)).transpose()?;
    Ok(html! {
        h1 { "Search" }
        form role="search" {
            input #query type="search" name="q" value=[query] placeholder="Search the brain and every conversation"
                aria-label="Query" autofocus autocomplete="off";
            (layout::select(params, "type", "Type", "", &TYPES))
            (layout::filters(params, "ever"))
        }
        div #results aria-live="polite" {
            @match hits.as_deref() {
                None => (empty("Type to search", KEYS)),
                Some([]) => (empty("Nothing matches", HOW_TO_WIDEN)),
                Some(hits) => ul.rows.card { @for hit in hits { (row(hit)) } },
            }
        }
    })
}

fn row(hit: &Hit) -> Markup {
    let link = hit.session.as_ref().map_or("brain".into(), |id| session_link(id, hit.message));
    // A note has no page of its own. The first page lists the sessions that await review.
    let link = if hit.unsaved { "./".to_owned() } else { link };
    let facts = [&hit.author, &hit.date, &hit.agent, &hit.title, &hit.path];
    html! { li {
        a.hit href=(link) { (highlighted(hit)) }
        p.facts {
            span.tag { (hit.kind.name()) }
            @if hit.retired { span.tag.warn { "retired" } }
            @if hit.unsaved { span.tag.warn { (unsaved::LABEL) } }
            @for fact in facts.into_iter().flatten() { span { (excerpt(fact, FACT_LENGTH)) } }
        }
        (layout::doubt(&hit.doubt))
        @if let Some(newer) = &hit.replaced_by { p.note { "Replaced by: " (newer) } }
    } }
}

fn highlighted(hit: &Hit) -> Markup {
    let plain_starts = std::iter::once(0).chain(hit.highlights.iter().map(|span| span.end));
    let rest = hit.highlights.last().map_or(0, |span| span.end);
    html! {
        @for (plain_start, span) in plain_starts.zip(&hit.highlights) {
            (hit.text[plain_start..span.start])
            mark { (hit.text[span.clone()]) }
        }
        (hit.text[rest..])
    }
}
