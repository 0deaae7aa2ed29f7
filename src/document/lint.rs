//! Faults in a document's structure, and the mending of those that need no judgement.

use std::collections::HashSet;

use super::list::{Form, cells};
use super::outline::{self, Kind};
use super::session::free_sid;
use super::splice::{self, Splice};
use super::{Document, Format, Part, Session, entry, scaffold};

pub struct Fault {
    /// `structure`, `duplicate-sid` or `session-count`.
    pub kind: &'static str,
    pub at: usize,
    pub message: String,
}

const REQUIRED: [Part; 5] = [Part::Identity, Part::State, Part::Log, Part::Context, Part::Steps];

/// `compacted` are the brain's sessions outside its log.
pub fn faults(document: &Document, compacted: &[Session]) -> Vec<Fault> {
    let text = document.text;
    let mut faults: Vec<Fault> = duplicates(document, compacted)
        .into_iter()
        .map(|(index, sid)| Fault {
            kind: "duplicate-sid",
            at: document.entries[index].heading.start,
            message: format!("Another session has this SID; --fix makes this one {sid}"),
        })
        .collect();
    if document.format != Format::V2 {
        return faults;
    }
    let mut broken = |at: usize, message: String| faults.push(Fault { kind: "structure", at, message });
    let unclosed = document.blocks.last().filter(|_| outline::closer(text, &document.blocks).is_some());
    if let Some(block) = unclosed {
        broken(block.span.start, "This code fence or comment never closes, which hides the rest of the file".into());
    }
    for part in REQUIRED.into_iter().filter(|part| unclosed.is_none() && document.section(*part).is_none()) {
        broken(0, format!("The `## {}` heading is missing", part.title()));
    }
    let mut seen = HashSet::new();
    for section in &document.sections {
        if let Some(part) = section.part.filter(|part| !seen.insert(*part)) {
            broken(section.heading.start, format!("There is a second `{}` section; join the two", part.title()));
        }
    }
    let in_log = |at: usize| {
        document.sections.iter().any(|section| section.part == Some(Part::Log) && section.span.contains(&at))
    };
    for block in document
        .blocks
        .iter()
        .filter(|block| matches!(block.kind, Kind::Heading(_)) && outline::title(text, block).contains("[SID:"))
    {
        if !in_log(block.span.start) {
            broken(block.span.start, "This session is outside the Session Log; move it there as a `###` entry".into());
        }
    }
    for item in document.lists.iter().flat_map(|list| &list.items) {
        if matches!(&item.form, Form::Row(columns) if cells(text, item.span.clone()).len() > columns.len()) {
            broken(
                item.span.start,
                "This row has more cells than its table, so text is cut off; write a `|` in text as `\\|`".into(),
            );
        }
    }
    for list in document.lists.iter().filter(|list| list.table.is_none()) {
        if let Some(row) = list.prose.iter().find(|span| text[(*span).clone()].starts_with('|')) {
            broken(row.start, "This table has no header and `|---|` line, so its rows are not read".into());
        }
    }
    if let Some((span, stated)) = document.meta.count.as_ref().filter(|(_, stated)| *stated < document.session_count())
    {
        faults.push(Fault {
            kind: "session-count",
            at: span.start,
            message: format!("The count says {stated}, but the log has {} sessions", document.session_count()),
        });
    }
    faults
}

/// The entries whose SID an earlier session holds, each with the SID that is free for it.
fn duplicates(document: &Document, compacted: &[Session]) -> Vec<(usize, String)> {
    let mut entries: Vec<(usize, &Session)> = document
        .entries
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(index, entry)| Some((index, entry.session()?)))
        .collect();
    entries.sort_by_cached_key(|(_, session)| session.time());
    let mut taken: HashSet<String> =
        document.sessions().chain(compacted).filter_map(|session| session.sid.clone()).collect();
    let mut held = HashSet::new();
    let clashing = entries.into_iter().filter_map(|(index, session)| {
        let sid = session.sid.as_ref()?;
        let clashes = !held.insert(sid) || compacted.iter().any(|old| old.sid == session.sid && !old.is(session));
        let free = clashes.then(|| free_sid(sid, &taken.iter().map(String::as_str).collect()))?;
        taken.insert(free.clone());
        Some((index, free))
    });
    clashing.collect()
}

/// The text with SIDs told apart, the count corrected and missing headings added.
pub fn mended(document: &Document, compacted: &[Session]) -> String {
    let suffix = |(index, sid): (usize, String)| {
        let (heading, old) = (document.entries[index].heading.clone(), document.entries[index].session()?);
        let line = entry::relabelled(&document.text[heading.clone()], old, &Session { sid: Some(sid), ..old.clone() });
        Some(Splice::replace(heading, line))
    };
    let mut splices: Vec<Splice> = duplicates(document, compacted).into_iter().filter_map(suffix).collect();
    splices.extend(document.meta.update(None, document.session_count()));
    let text = splice::apply(document.text, splices);
    // Where a heading was lost but its content is still there, only the author knows where it belongs.
    let misplaced = faults(document, compacted).iter().any(|fault| fault.kind == "structure" && fault.at > 0);
    scaffold::with_sections(&Document::parse(&text), &REQUIRED)
        .filter(|_| document.format == Format::V2 && !misplaced)
        .unwrap_or(text)
}
