//! What a write would do, and the buttons that preview and confirm it.

use maud::{Markup, html};

use super::parts;
use crate::git;
use crate::plan::PlanNotes;
use crate::web::visit::Visit;
use crate::web::writes::{CONFIRM, Offer, Terms};

pub struct Previewed {
    pub shown: Markup,
    /// `None` if there is nothing to confirm.
    pub offer: Option<Offer>,
}

impl Previewed {
    pub fn only(shown: Markup) -> Self {
        Self { shown, offer: None }
    }
}

/// Says which checkout is written to, as a project may have several.
pub fn checkout(visit: &Visit) -> Markup {
    let root = &visit.project().workspace.root;
    html! { p.note {
        "In " code { (visit.scope.redactor.redacted(&root.to_string_lossy())) }
        @if let Some(branch) = git::current_branch(root) { ", on the branch " code { (visit.scope.redactor.redacted(&branch)) } }
    } }
}

/// The part of a form that is made anew whenever the rest changes.
pub fn pane(content: &Markup) -> Markup {
    html! {
        // The first button is the one that Enter presses, and that must never confirm.
        p { button #preview-button { "Preview" } }
        section #preview.card aria-labelledby="preview-title" { h2 #preview-title { "What will be written" } (content) }
    }
}

pub fn notes(notes: &PlanNotes) -> Markup {
    html! {
        @for text in &notes.skipped { p.note { "Skipped, as the brain has it already: " (parts::with_code(text)) } }
        (parts::warnings(&notes.warnings))
    }
}

/// A unified diff. Added and removed lines keep their signs, so colour is not all that tells them apart.
pub fn diff(diff: &str) -> Markup {
    html! { pre.diff { @for line in diff.lines() {
        @if ["+++ ", "--- ", "@@ "].iter().any(|start| line.starts_with(start)) {
            span.place { (line) "\n" }
        } @else if line.starts_with('+') {
            ins { (line) "\n" }
        } @else if line.starts_with('-') {
            del { (line) "\n" }
        } @else {
            span { (line) "\n" }
        }
    } } }
}

pub fn confirm(terms: &Terms, label: &str) -> Markup {
    html! { button #confirm.main name=(CONFIRM) value=(terms.id) { (label) } }
}
