//! One item, with all that is known of it: its reason, origin, history and evidence.

use maud::{Markup, html};

use super::listing::ListedItem;
use crate::document::Retirement;
use crate::text::normalize::key;
use crate::web::view::marks::Marks;
use crate::web::view::{parts, rows};
use crate::web::visit::Visit;

pub fn show(visit: &Visit, listed: &ListedItem, marks: &Marks) -> Markup {
    let ListedItem { brain, item, doubt } = listed;
    let file = &brain.files.brain;
    let id = listed.id();
    let about = item.statement().marks.about();
    html! { li.item id=(id) {
        p.typed.statement {
            @if listed.is_live() { (marks.with_code(item.text())) } @else { del { (marks.with_code(item.text())) } }
        }
        @if !item.reason().is_empty() { p.typed { span.label { "Because " } (marks.with_code(item.reason())) } }
        p.facts {
            (parts::brain_tags(visit, file))
            @if let Some(kind) = item.kind() { span.tag { (kind.noun()) } }
            @if !listed.is_live() { span.tag.warn { "retired" } }
            @if listed.is_pinned() { span.tag.good { "pinned" } }
            @if listed.is_pending() { (rows::pending_tag()) }
            (origin(visit, listed))
            @if !about.is_empty() { span { "about " @for scope in &about { code { (scope) } " " } } }
            @if listed.is_live() && visit.can_write {
                a href=(visit.link_in_brain("tidy", file).with("item", &id)) { "Change" span.unseen { " this item" } }
            }
        }
        @if listed.is_live() { (parts::doubt(doubt)) (evidence(visit, listed)) }
        @if let Some(old) = item.retirement() { (retirement(visit, listed, old, marks)) }
        @for old in predecessors(listed) {
            p.note { "It replaced " a href=(visit.link_to_item(file, &old.text)) { (marks.with_code(&old.text)) } }
        }
    } }
}

fn origin(visit: &Visit, listed: &ListedItem) -> Markup {
    let day = listed.date().map(|date| format!(" {date}")).unwrap_or_default();
    let import = listed.item.statement().marks.imports().next();
    html! {
        @match listed.item.origin {
            Some(entry) => a href=(visit.link_to_entry(listed.brain, entry)) {
                "recorded" (day)
                @if let Some(number) = entry.number { " in session " (number) }
            },
            None if import.is_none() => span { "written by hand" (day) },
            None => {},
        }
        @if let Some(import) = import { span { "imported from " (import.source) } }
    }
}

/// What it names that the code still has. What the code has lost is among its doubts.
fn evidence(visit: &Visit, listed: &ListedItem) -> Markup {
    let holding = visit.scope.doubts_at(&listed.brain.model.path).holding(listed.item.text());
    html! { @if !holding.is_empty() {
        p.note { span.tag.good { "in the code" } @for named in holding { " " code { (named.name) } } }
    } }
}

fn retirement(visit: &Visit, listed: &ListedItem, old: &Retirement, marks: &Marks) -> Markup {
    html! {
        @if old.date.is_some() || old.reason.is_some() {
            p.note {
                "Retired"
                @if let Some(date) = old.date { " " (date) }
                @if let Some(reason) = &old.reason { ": " (marks.with_code(reason)) }
            }
        }
        @if let Some(newer) = &old.replaced_by {
            p.note { "Replaced by: " a href=(visit.link_to_item(&listed.brain.files.brain, newer)) { (marks.with_code(newer)) } }
        }
    }
}

fn predecessors<'a>(listed: &ListedItem<'a>) -> impl Iterator<Item = &'a Retirement> {
    let own_key = key(listed.item.text());
    listed
        .brain
        .model
        .retired
        .iter()
        .filter(move |old| old.replaced_by.as_ref().is_some_and(|newer| key(newer) == own_key))
}
