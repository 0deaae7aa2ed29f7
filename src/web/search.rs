//! The search page. Its whole state is in the address.

use maud::{Markup, html};

use super::Params;
use super::layout::{self, empty, session_link};
use crate::error::Result;
use crate::search::find::Hit;
use crate::search::meaning;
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

pub fn page(scope: &Scope, params: &Params) -> Result<Markup> {
    let (filter, query) = (params.filter(scope.project, None)?, params.get("q"));
    let kinds = params.get("type").and_then(Kind::named).unwrap_or(Kind::USUAL);
    let hits = query
        .map(|query| meaning::search_in(scope, None, &Request { kinds, limit: 20, ..Request::new(query, &filter) }))
        .transpose()?;
    Ok(html! {
        h1 { "Search" }
        form role="search" {
            input #query type="search" name="q" value=[query] placeholder="Search the brain and every conversation" aria-label="Query" autofocus autocomplete="off";
            (layout::select(params, "type", "Type", "", &TYPES))
            (layout::filters(params, "ever"))
        }
        div #results aria-live="polite" { @match hits.as_deref() {
            None => (empty("Type to search", "`/` comes here from any page, `↓` and `↑` move through the results, and `Enter` opens one.")),
            Some([]) => (empty("Nothing matches", "Try other words or wider filters. `brain search --raw` also looks in tool output.")),
            Some(hits) => ul.rows.card { @for own in hits { (hit(own)) } },
        } }
    })
}

fn hit(hit: &Hit) -> Markup {
    let ends = std::iter::once(0).chain(hit.highlights.iter().map(|span| span.end));
    html! { li {
        a.hit href=(hit.session.as_ref().map_or("brain".into(), |id| session_link(id, hit.message))) {
            @for (from, span) in ends.zip(&hit.highlights) { (hit.text[from..span.start]) mark { (hit.text[span.clone()]) } }
            (hit.text[hit.highlights.last().map_or(0, |span| span.end)..])
        }
        p.facts {
            span.tag { (hit.kind) }
            @if hit.retired { span.tag.warn { "retired" } }
            @for fact in [&hit.author, &hit.date, &hit.agent, &hit.title, &hit.path].into_iter().flatten() { span { (excerpt(fact, 70)) } }
        }
        @if let Some(newer) = &hit.replaced_by { p.note { "Replaced by: " (newer) } }
    } }
}
