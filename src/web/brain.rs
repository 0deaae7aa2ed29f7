//! The brain, rendered, beside the history of its items.

use std::collections::HashMap;

use comrak::nodes::NodeValue;
use maud::{Markup, PreEscaped, html};

use super::Params;
use super::layout::{empty, session_link};
use crate::document::session::pattern_mark;
use crate::document::{Retirement, Session};
use crate::error::Result;
use crate::memory::load::Model;
use crate::search::scope::Scope;
use crate::text::normalize::key;

pub fn page(scope: &Scope, _: &Params) -> Result<Markup> {
    let brains = scope.brains()?;
    Ok(html! {
        @if brains.is_empty() { h1 { "Brain" } (empty("This project has no brain yet", "`brain save` starts one, and `brain review` makes one from past sessions.")) }
        @for (snapshot, model) in brains { div.split {
            article.card.document { (markdown(&snapshot.with_pending())) }
            aside.card { h2 { "History of each item" } (histories(model)) }
        } }
    })
}

/// Raw HTML is shown as text, comments are dropped, and an image becomes a link that nothing fetches.
fn markdown(text: &str) -> Markup {
    let (arena, mut options) = (comrak::Arena::new(), comrak::Options::default());
    (options.extension.table, options.extension.strikethrough, options.render.escape) = (true, true, true);
    let root = comrak::parse_document(&arena, text, &options);
    for node in root.descendants() {
        let value = &mut node.data.borrow_mut().value;
        let is_comment = |html: &str| {
            html.trim()
                .strip_prefix("<!--")
                .and_then(|rest| rest.split_once("-->"))
                .is_some_and(|(_, after)| after.is_empty())
        };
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

fn histories(model: &Model) -> Markup {
    let origins = model.origins();
    let mut replaced: HashMap<String, Vec<&Retirement>> = HashMap::new();
    model
        .retired
        .iter()
        .for_each(|old| replaced.entry(old.replaced_by.as_deref().map(key).unwrap_or_default()).or_default().push(old));
    let recorded = |text: &str| {
        let session: Option<&&Session> = origins.get(&pattern_mark(text));
        html! { @if let Some(session) = session { a href=(session_link(&session.name(), None)) { "recorded " (session.date.map_or(session.name(), |date| date.to_string())) } } }
    };
    html! { ul.rows {
        @for old in &model.retired { li {
            del { (old.text) }
            p.facts { span.tag.warn { "retired" } (recorded(&old.text)) @if let Some(date) = old.date { span { "until " (date) } } }
            @if let Some(newer) = &old.replaced_by { p { "Replaced by: " (newer) } }
            @if let Some(reason) = &old.reason { p { "Because: " (reason) } }
        } }
        @for (part, fact) in model.live() { li {
            (fact.text)
            p.facts { span.tag { (part.noun()) } @if fact.pinned { span.tag.good { "pinned" } } (recorded(&fact.text)) }
            @if !model.retired.is_empty() { @for old in replaced.get(&key(&fact.text)).into_iter().flatten() { p.note { "Replaced " del { (old.text) } } } }
        } }
    } }
}
