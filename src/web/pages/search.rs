//! The search page. Its whole state is in the address.

use maud::{Markup, html};

use super::Screen;
use super::session::IN_OUTPUT;
use crate::error::Result;
use crate::memory::unsaved;
use crate::search::find::{self, Results};
use crate::search::hit::Hit;
use crate::search::passage::Kind;
use crate::search::query::QUOTATION_MARKS;
use crate::search::request::{Request, Scan};
use crate::search::scope::Filter;
use crate::text::{count, excerpt};
use crate::web::view::filters::{self, Choice, EVER, Filters, choice};
use crate::web::view::marks::{MARK, highlighted};
use crate::web::view::paging::Paging;
use crate::web::view::parts::{self, empty};
use crate::web::view::places::{self, Source};
use crate::web::visit::{Coverage, Visit};

const TYPES: [Choice; 6] = [
    choice("", "Everything"),
    choice("decision", "Decisions"),
    choice("learning", "Learnings"),
    choice("session", "Saved sessions"),
    choice("source", "Other documents"),
    choice("transcript", "Conversations"),
];

const HITS: usize = 20;
/// In characters, so that a hit's facts share one line.
const FACT_LENGTH: usize = 70;

const KEYS: &str = "`/` comes here from any page, `↓` and `↑` move through the results, and `Enter` opens one.";

pub fn page(visit: &Visit) -> Result<Screen> {
    let params = visit.params;
    let filters = Filters::of(visit, EVER)?;
    let query = params.get("q");
    let paging = Paging::of(visit, HITS);
    let results = query.map(|query| search(visit, query, &filters.filter, paging.reach())).transpose()?;
    let is_typing = params.has("typing");
    let content = html! {
        h1 { "Search" }
        form.filters #filters role="search" {
            input #query type="search" name="q" value=[query] placeholder="Search the brain and every conversation"
                aria-label="Query" autofocus autocomplete="off";
            (filters::select("type", "Type", params.get("type").unwrap_or_default(), &TYPES))
            (filters.fields()?)
        }
        div #results {
            @match &results {
                None => (empty("Type to search", KEYS)),
                Some(Results { hits, .. }) if hits.is_empty() && is_typing => (empty("Nothing matches yet", "`Enter` also looks in tool output.")),
                Some(Results { hits, .. }) if hits.is_empty() => (empty("Nothing matches", "Try other words or wider filters.")),
                Some(Results { hits, total, is_cut_short }) => {
                    p.count role="status" {
                        strong { @if *is_cut_short { "At least " } (count(*total, "hit")) } ", one for each item or session."
                        @if is_typing { " " (parts::with_code("`Enter` also looks in tool output for words that none has.")) }
                    }
                    ul.rows.card { @for hit in &hits[paging.range(hits.len())] { (row(visit, hit)) } }
                    (paging.links(visit, total + usize::from(*is_cut_short)))
                }
            }
        }
    };
    Ok(Screen::still("Search", content))
}

/// While the user types, the last word may be half a word, and no transcript is scanned. On Enter it is `brain search`,
/// and only if that finds nothing is the word completed.
fn search(visit: &Visit, query: &str, filter: &Filter, limit: usize) -> Result<Results> {
    let request = Request {
        kinds: visit.params.get("type").and_then(Kind::named).unwrap_or(Kind::USUAL),
        limit,
        counts: true,
        leaves_out_unsaved: visit.coverage == Coverage::OnlyTranscripts,
        ..Request::new(query, filter)
    };
    if !visit.params.has("typing") {
        let results = find::results(visit.scope, None, &Request { scan: Scan::ForUnknownWords, ..request })?;
        if !results.hits.is_empty() {
            return Ok(results);
        }
    }
    find::results(visit.scope, None, &Request { completes: true, ..request })
}

fn row(visit: &Visit, hit: &Hit) -> Markup {
    let source = Source {
        text: &hit.text,
        file: hit.file.as_deref(),
        line: hit.line,
        session: hit.session.as_deref(),
        message: hit.message,
        is_of_entry: matches!(
            hit.kind,
            Kind::Session | Kind::SessionItems | Kind::Episode | Kind::Discovery | Kind::Decision | Kind::Gotcha
        ),
        is_unsaved: hit.unsaved,
    };
    let place = places::find(visit, &source);
    let link = place.link.with(MARK, words_to_mark(visit, hit));
    let link = if hit.raw { link.with(IN_OUTPUT, 1).at(IN_OUTPUT) } else { link };
    // A path is shown from the working directory, which says little of another project's file.
    let path = hit.file.as_ref().map(|file| visit.scope.project_holding(file).workspace.relative(file));
    html! { li {
        a.hit.plain href=(link) { (highlighted(&hit.text, &hit.highlights)) }
        p.facts {
            (parts::project_tag(place.project))
            span.tag { @if hit.raw { "tool output" } @else { (hit.kind.name()) } }
            @if hit.retired { span.tag.warn { "retired" } }
            @if hit.unsaved { span.tag.warn { (unsaved::LABEL) } }
            @for fact in [&hit.author, &hit.date, &hit.agent, &hit.title, &path].into_iter().flatten() {
                span { (excerpt(fact, FACT_LENGTH)) }
            }
        }
        @if hit.kind.is_list_line() && !hit.detail.is_empty() { p.note { (parts::with_code(&hit.detail)) } }
        (parts::doubt(&hit.doubt))
        @if let Some(newer) = &hit.replaced_by { p.note { "Replaced by: " (newer) } }
    } }
}

/// The words as the hit has them, which a completed or misspelt query does not. Without any, it matched elsewhere, as
/// in an item's reason.
fn words_to_mark(visit: &Visit, hit: &Hit) -> String {
    // In quotes, an identifier is marked only as a whole.
    let as_phrase = |words: &str| format!("\"{}\"", words.replace(QUOTATION_MARKS, " "));
    let mut words: Vec<String> = hit.highlights.iter().map(|span| as_phrase(&hit.text[span.clone()])).collect();
    words.sort_unstable();
    words.dedup();
    if words.is_empty() { visit.params.get("q").unwrap_or_default().to_owned() } else { words.join(" ") }
}
