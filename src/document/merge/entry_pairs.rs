//! Pairs the entries of two Session Logs. They pair by identity; their numbers are only labels.

use std::collections::HashMap;

use super::align::{self, Pairs};
use super::lines;
use crate::document::log::Content;
use crate::document::{Document, LogEntry};
use crate::text::normalize;

pub fn heading<'a>(document: &Document<'a>, entry: &LogEntry) -> &'a str {
    document.text[entry.heading.clone()].trim()
}

/// What stands under the heading, with `\n` for line endings.
pub fn body(document: &Document, entry: &LogEntry) -> String {
    lines::normalised(&document.text[entry.heading.end..entry.span.end])
}

/// Two copies of an entry share at least one cue, so only entries that do need comparing.
#[derive(PartialEq, Eq, Hash)]
enum Cue<'a> {
    OlderSessions,
    Migration,
    Id(&'a str),
    Summary(String),
    Heading(&'a str),
}

fn cues<'a>(document: &Document<'a>, entry: &'a LogEntry) -> Vec<Cue<'a>> {
    match &entry.content {
        Content::Older(_) => vec![Cue::OlderSessions],
        Content::Session(change) if change.session.is_migration() => vec![Cue::Migration],
        Content::Session(change) => {
            let id = change.session.stamp.id.as_deref().map(Cue::Id);
            id.into_iter().chain([Cue::Summary(normalize::key(&change.session.summary))]).collect()
        }
        Content::Other => vec![Cue::Heading(heading(document, entry))],
    }
}

/// For entries that share a cue.
fn are_copies(one: &LogEntry, other: &LogEntry) -> bool {
    match (one.session(), other.session()) {
        (Some(one), Some(other)) => one.is(other) || (one.is_migration() && other.is_migration()),
        (None, None) => true,
        _ => false,
    }
}

/// For each entry of `from`, the index of the same entry in `to`.
pub fn counterparts(from: &Document, to: &Document) -> Pairs {
    let mut by_cue: HashMap<Cue, Vec<usize>> = HashMap::new();
    for (index, entry) in to.entries.iter().enumerate() {
        for cue in cues(to, entry) {
            by_cue.entry(cue).or_default().push(index);
        }
    }
    let mut taken = vec![false; to.entries.len()];
    let mut pairs = Vec::new();
    for entry in &from.entries {
        let cues = cues(from, entry);
        let mut candidates = cues.iter().filter_map(|cue| by_cue.get(cue)).flatten().copied();
        let found = candidates.find(|at| !taken[*at] && are_copies(entry, &to.entries[*at]));
        if let Some(at) = found {
            taken[at] = true;
        }
        pairs.push(found);
    }
    pairs
}

/// As [`counterparts`], also pairing an entry without an id whose summary was edited under the same heading.
pub fn since_base(base: &Document, side: &Document) -> Pairs {
    let has_id = |entry: &LogEntry| entry.session().is_some_and(|session| session.stamp.id.is_some());
    let old_headings: Vec<&str> = base.entries.iter().map(|entry| heading(base, entry)).collect();
    let new_headings: Vec<Option<&str>> =
        side.entries.iter().map(|entry| (!has_id(entry)).then(|| heading(side, entry))).collect();
    let mut pairs = counterparts(base, side);
    align::rest_by_key(&mut pairs, &old_headings, &new_headings);
    pairs
}
