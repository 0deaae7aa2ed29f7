//! The brain, rendered, beside the history of its items.

use std::collections::HashMap;

use comrak::nodes::NodeValue;
use maud::{Markup, PreEscaped, html};

use super::Params;
use super::layout::{self, empty, session_link};
use crate::document::{Item, Retirement, Session};
use crate::error::Result;
use crate::memory::Doubts;
use crate::memory::items::Status;
use crate::memory::model::BrainModel;
use crate::search::scope::Scope;
use crate::text::count;
use crate::text::normalize::key;

/// A longer list of doubtful items would push the brain itself off the screen.
const MOST_UNFOLDED: usize = 4;
const HOW_TO_START: &str = "`brain save` starts one, and `brain review` makes one from past sessions.";

pub fn page(scope: &Scope, _: &Params) -> Result<Markup> {
    let brains = scope.brains()?;
    Ok(html! {
        @if brains.is_empty() {
            h1 { "Brain" }
            (empty("This project has no brain yet", HOW_TO_START))
        }
        @for brain in brains {
            @let doubts = scope.doubts_at(&brain.model.path);
            (layout::warnings(&brain.model.warnings))
            (doubtful_items(&brain.model, doubts))
            div.split {
                article.card.document { (markdown(&brain.files.with_pending())) }
                aside.card { h2 { "History of each item" } (histories(&brain.model, doubts)) }
            }
        }
    })
}

/// The document below is shown as it is written, so the items in it that may not hold are named first.
fn doubtful_items(model: &BrainModel, doubts: &Doubts) -> Markup {
    let doubt = |item: &Item| doubts.about_in(&model.path, &item.text);
    let doubtful: Vec<&Item> = model.live.iter().filter(|item| !doubt(item).is_empty()).collect();
    html! { @if !doubtful.is_empty() {
        details.card open[doubtful.len() <= MOST_UNFOLDED] {
            summary { strong { (count(doubtful.len(), "item")) " may not hold" } }
            ul.rows { @for item in doubtful { li { (item.text) (layout::doubt(doubt(item))) } } }
            p.note { "Go through them with " code { "brain tidy" } "." }
        }
    } }
}

/// Raw HTML is shown as text, comments are dropped, and an image becomes a link that nothing fetches.
fn markdown(text: &str) -> Markup {
    let arena = comrak::Arena::new();
    let mut options = comrak::Options::default();
    options.extension.table = true;
    options.extension.strikethrough = true;
    options.render.escape = true;
    let root = comrak::parse_document(&arena, text, &options);
    for node in root.descendants() {
        let value = &mut node.data.borrow_mut().value;
        match value {
            NodeValue::HtmlBlock(block) if is_comment(&block.literal) => block.literal.clear(),
            NodeValue::HtmlInline(html) if is_comment(html) => html.clear(),
            NodeValue::HtmlInline(html) if html == "<br>" => *value = NodeValue::Text(" ".into()),
            NodeValue::Image(link) => *value = NodeValue::Link(link.clone()),
            _ => {}
        }
    }
    let mut html = String::new();
    let _ = comrak::format_html(root, &options, &mut html);
    PreEscaped(html)
}

/// Whether `html` is one comment and nothing else.
fn is_comment(html: &str) -> bool {
    let parts = html.trim().strip_prefix("<!--").and_then(|rest| rest.split_once("-->"));
    parts.is_some_and(|(_, after)| after.is_empty())
}

/// The retired items, then those that hold, then the outdated ones.
fn histories(model: &BrainModel, doubts: &Doubts) -> Markup {
    let mut replaced_by_key: HashMap<String, Vec<&Retirement>> = HashMap::new();
    for old in &model.retired {
        if let Some(newer) = &old.replaced_by {
            replaced_by_key.entry(key(newer)).or_default().push(old);
        }
    }
    let replaced = |item: &Item| replaced_by_key.get(&key(&item.text)).map_or(&[][..], Vec::as_slice);
    let evidence = |item: &Item| {
        html! {
            (layout::doubt(doubts.about_in(&model.path, &item.text)))
            @if let names @ [_, ..] = doubts.holding(&item.text) {
                p.facts { span { "In the code:" } @for named in names { code { (named.name) } } }
            }
        }
    };
    let mut items = model.items();
    items.sort_by_cached_key(|item| {
        (item.retirement().is_none(), doubts.about_in(&model.path, item.text()).is_outdated())
    });
    html! { ul.rows {
        @for item in &items {
            @match item.status {
                Status::Retired(old) => (retired_item(old, item.origin)),
                Status::Live(live) => (live_item(live, item.origin, replaced(live), evidence(live))),
            }
        }
    } }
}

fn retired_item(old: &Retirement, origin: Option<&Session>) -> Markup {
    html! { li {
        del { (old.text) }
        p.facts {
            span.tag.warn { "retired" }
            (link_to_origin(origin))
            @if let Some(date) = old.date { span { "until " (date) } }
        }
        @if let Some(newer) = &old.replaced_by { p { "Replaced by: " (newer) } }
        @if let Some(reason) = &old.reason { p { "Because: " (reason) } }
    } }
}

fn live_item(item: &Item, origin: Option<&Session>, replaced: &[&Retirement], evidence: Markup) -> Markup {
    html! { li {
        (item.text)
        p.facts {
            span.tag { (item.kind.noun()) }
            @if item.pinned { span.tag.good { "pinned" } }
            (link_to_origin(origin))
        }
        (evidence)
        @for old in replaced { p.note { "Replaced " del { (old.text) } } }
    } }
}

fn link_to_origin(origin: Option<&Session>) -> Markup {
    let Some(session) = origin else { return html! {} };
    let day = session.date.map_or(session.name(), |date| date.to_string());
    html! { a href=(session_link(&session.name(), None)) { "recorded " (day) } }
}
