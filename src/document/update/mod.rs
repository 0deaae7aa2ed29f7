//! Applies a [`Change`] to a document.
//!
//! First its amendments are made, a brain that it makes shared gets its authors' names, and any section that it needs
//! is added. Then each other part becomes splices into the same text: the log entry here, and the fields, items, steps
//! and key files in a module each. The splices are applied together, so no step sees what another did.

mod amendments;
mod fields;
mod items;
mod key_files;
mod late_retirements;
mod lists;
mod steps;

use std::collections::HashSet;

pub use amendments::{Mishap, mishaps};
use lists::Lists;

use super::change::Change;
use super::entry::{self, Style};
use super::ownership::{self, Ownership};
use super::session::{self, text_hash};
use super::splice::{self, Splice};
use super::{Document, Field, Format, ItemKind, LogEntry, Part, Session, log, scaffold};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// The user has just seen the brain, so every part of the change applies.
    Save,
    /// The change was made earlier, so it yields to what newer sessions set.
    Replay,
    /// As `Save`, rewriting the entry that has the same identity.
    Revise,
}

/// The text after `change`. `elsewhere` are the brain's sessions outside its log, whose SIDs are taken.
pub fn apply(document: &Document, change: &Change, elsewhere: &[&Session], mode: Mode) -> String {
    if change.amendments.is_empty() || document.format != Format::V2 {
        return apply_rest(document, change, elsewhere, mode);
    }
    let amended = amendments::apply(document, change, mode);
    apply_rest(&Document::parse(&amended), change, elsewhere, mode)
}

/// A change that was made in one person's brain may be replayed on one that another has joined since.
fn apply_rest(document: &Document, change: &Change, elsewhere: &[&Session], mode: Mode) -> String {
    if !change.is_personal() || document.format != Format::V2 {
        return with_needed_sections(document, change, elsewhere, mode);
    }
    let owners = Ownership::of_document(document, elsewhere.iter().copied());
    if !change.is_shared && !owners.is_shared_after(&change.session, change.field(Field::InProgress).is_some()) {
        return with_needed_sections(document, change, elsewhere, mode);
    }
    let change = Change { is_shared: true, ..change.clone() };
    let text = match ownership::with_names(document, &owners) {
        Some(named) => with_needed_sections(&Document::parse(&named), &change, elsewhere, mode),
        None => with_needed_sections(document, &change, elsewhere, mode),
    };
    let adds_steps = !change.session.next_steps.is_empty();
    let changes_authors = change.dropped_steps.iter().any(|step| !step.marks.dropped_for().is_empty());
    ownership::grouped(text, if adds_steps || changes_authors { &[Part::State, Part::Steps] } else { &[Part::State] })
}

fn with_needed_sections(document: &Document, change: &Change, elsewhere: &[&Session], mode: Mode) -> String {
    match scaffold::with_sections(document, &needed_sections(document, change)) {
        Some(text) => edit(&Document::parse(&text), change, elsewhere, mode),
        None => edit(document, change, elsewhere, mode),
    }
}

fn needed_sections(document: &Document, change: &Change) -> Vec<Part> {
    let mut parts = Vec::new();
    if change.has_entry() {
        parts.push(Part::Log);
    }
    if document.format != Format::V2 {
        return parts;
    }
    parts.extend(change.fields.iter().map(|set| set.field.part()));
    parts.extend(ItemKind::ALL.into_iter().filter(|kind| !change.items_of(*kind).is_empty()).map(ItemKind::part));
    if !change.retire.is_empty() {
        parts.push(Part::Retired);
    }
    if !change.session.next_steps.is_empty() {
        parts.push(Part::Steps);
    }
    if !change.key_files.is_empty() {
        parts.push(Part::KeyFiles);
    }
    parts
}

fn edit(document: &Document, change: &Change, elsewhere: &[&Session], mode: Mode) -> String {
    let mut splices = Vec::new();
    if change.has_entry() {
        splices = entry_splices(document, change, elsewhere, mode);
    }
    // An older format has no sections to update, so its entry holds the whole change.
    if document.format == Format::V2 {
        let mut lists = Lists::new(document);
        fields::update(&mut lists, change, elsewhere, mode);
        items::update(&mut lists, change, mode);
        steps::update(&mut lists, change, elsewhere, mode);
        key_files::update(&mut lists, change);
        splices.extend(lists.into_splices());
    }
    splice::apply(document.text, splices)
}

/// Adds the session to the log under a free SID and the next number, or rewrites the entry that it revises.
fn entry_splices(document: &Document, change: &Change, elsewhere: &[&Session], mode: Mode) -> Vec<Splice> {
    let style = entry_style(document);
    let mut change = Change { brain: None, ..change.clone() };
    if change.session.is_import() && style != Style::Full {
        // Hundreds of items would be listed twice. Like patterns, they are only named in the comment.
        change.patterns.append(&mut change.session.decisions);
        change.patterns.append(&mut change.session.gotchas);
    }
    stamp_patterns(&mut change);

    let has_same_sid = |entry: &&LogEntry| entry.session().is_some_and(|old| old.sid == change.session.sid);
    if mode == Mode::Revise
        && let Some(old) = document.entries.iter().find(has_same_sid)
    {
        return vec![Splice::replace(old.span.clone(), entry::write(&change, style))];
    }

    let all_sessions = document.sessions().chain(elsewhere.iter().copied());
    let taken = all_sessions.filter_map(|session| session.sid.as_deref()).collect();
    change.session.sid = change.session.sid.as_ref().map(|sid| session::free_sid(sid, &taken));
    change.session.number = Some(document.next_number());
    let mut splices = log::insertions(
        document,
        vec![log::NewEntry { session: &change.session, lines: entry::write(&change, style) }],
    );
    if document.format == Format::V2 {
        splices.extend(document.meta.update(change.session.date, document.session_count().saturating_add(1)));
    }
    splices
}

/// A new entry looks like the newest one.
fn entry_style(document: &Document) -> Style {
    if document.format != Format::V2 {
        return Style::Full;
    }
    let Some(newest) = document.entries.iter().find(|entry| entry.session().is_some()) else {
        return Style::Paragraphs;
    };
    let mut body = document.text[newest.heading.end..newest.span.end].lines();
    match body.find(|line| !line.trim().is_empty() && !line.starts_with("<!--")) {
        Some(line) if line.starts_with("- **") || line.starts_with("* **") => Style::Bullets,
        _ => Style::Paragraphs,
    }
}

/// An entry does not list its patterns, so its comment names them. A hand-written one without an id gets none.
fn stamp_patterns(change: &mut Change) {
    let stamp = &mut change.session.stamp;
    if stamp.id.is_none() {
        return;
    }
    let stamped: HashSet<String> = stamp.patterns.iter().cloned().collect();
    let hashes = change.patterns.iter().map(|pattern| text_hash(&pattern.text));
    stamp.patterns.extend(hashes.filter(|hash| !stamped.contains(hash)));
}
