//! Faults in a document's structure, and the mending of those that need no judgement.

use std::collections::HashSet;

use super::list::line::Form;
use super::list::table::cells;
use super::outline::{self, Kind};
use super::session::free_sid;
use super::splice::{self, Splice};
use super::{Document, Format, LogEntry, Part, Session, entry, scaffold};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    Structure,
    DuplicateSid,
    SessionCount,
}

pub struct Fault {
    pub kind: FaultKind,
    pub at: usize,
    pub message: String,
}

const REQUIRED: [Part; 5] = [Part::Identity, Part::State, Part::Log, Part::Context, Part::Steps];

/// `compacted` are the brain's sessions outside its log.
pub fn faults(document: &Document, compacted: &[Session]) -> Vec<Fault> {
    let mut faults = Vec::new();
    for Duplicate { entry, free_sid, .. } in duplicates(document, compacted) {
        let message = format!("Another session has this SID; --fix makes this one {free_sid}");
        faults.push(Fault { kind: FaultKind::DuplicateSid, at: entry.heading.start, message });
    }
    if document.format != Format::V2 {
        return faults;
    }
    faults.extend(structure_faults(document));
    let count = document.session_count();
    if let Some(stated) = document.meta.count.as_ref().filter(|stated| stated.value < count) {
        let message = format!("The count says {}, but the log has {count} sessions", stated.value);
        faults.push(Fault { kind: FaultKind::SessionCount, at: stated.span.start, message });
    }
    faults
}

fn broken(at: usize, message: impl Into<String>) -> Fault {
    Fault { kind: FaultKind::Structure, at, message: message.into() }
}

fn structure_faults(document: &Document) -> Vec<Fault> {
    let mut faults = missing_sections(document);
    faults.extend(repeated_sections(document));
    faults.extend(stray_sessions(document));
    faults.extend(broken_tables(document));
    faults
}

fn missing_sections(document: &Document) -> Vec<Fault> {
    if let Some(last) = document.blocks.last()
        && outline::closer(document.text, &document.blocks).is_some()
    {
        // The headings may well be there, inside it.
        return vec![broken(
            last.span.start,
            "This code fence or comment never closes, which hides the rest of the file",
        )];
    }
    let missing = REQUIRED.into_iter().filter(|part| document.section(*part).is_none());
    missing.map(|part| broken(0, format!("The `## {}` heading is missing", part.title()))).collect()
}

fn repeated_sections(document: &Document) -> Vec<Fault> {
    let mut faults = Vec::new();
    let mut seen = HashSet::new();
    for section in &document.sections {
        if let Some(part) = section.part
            && !seen.insert(part)
        {
            let message = format!("There is a second `{}` section; join the two", part.title());
            faults.push(broken(section.heading.start, message));
        }
    }
    faults
}

fn stray_sessions(document: &Document) -> Vec<Fault> {
    let logs = || document.sections.iter().filter(|section| section.part == Some(Part::Log));
    let mut faults = Vec::new();
    for block in document.blocks.iter().filter(|block| matches!(block.kind, Kind::Heading(_))) {
        let at = block.span.start;
        if outline::title(document.text, block).contains("[SID:") && !logs().any(|log| log.span.contains(&at)) {
            faults.push(broken(at, "This session is outside the Session Log; move it there as a `###` entry"));
        }
    }
    faults
}

fn broken_tables(document: &Document) -> Vec<Fault> {
    let text = document.text;
    let mut faults = Vec::new();
    for line in document.lists.iter().flat_map(|list| &list.items) {
        if let Form::Row(columns) = &line.form
            && cells(text, line.span.clone()).len() > columns.len()
        {
            let message = "This row has more cells than its table, so text is cut off; write a `|` in text as `\\|`";
            faults.push(broken(line.span.start, message));
        }
    }
    for list in document.lists.iter().filter(|list| list.table.is_none()) {
        if let Some(row) = list.prose.iter().find(|span| text[span.start..].starts_with('|')) {
            faults.push(broken(row.start, "This table has no header and `|---|` line, so its rows are not read"));
        }
    }
    faults
}

/// An entry whose SID an earlier or a compacted session holds.
struct Duplicate<'a> {
    entry: &'a LogEntry,
    session: &'a Session,
    free_sid: String,
}

fn duplicates<'a>(document: &'a Document, compacted: &[Session]) -> Vec<Duplicate<'a>> {
    let mut oldest_first: Vec<&LogEntry> = document.entries.iter().rev().collect();
    oldest_first.sort_by_cached_key(|entry| entry.session().and_then(Session::time));
    let mut taken: HashSet<String> =
        document.sessions().chain(compacted).filter_map(|session| session.sid.clone()).collect();
    let mut held = HashSet::new();
    let mut duplicates = Vec::new();
    for entry in oldest_first {
        let Some(session @ Session { sid: Some(sid), .. }) = entry.session() else { continue };
        if !held.insert(sid) || compacted.iter().any(|old| old.sid == session.sid && !old.is(session)) {
            let free_sid = free_sid(sid, &taken.iter().map(String::as_str).collect());
            taken.insert(free_sid.clone());
            duplicates.push(Duplicate { entry, session, free_sid });
        }
    }
    duplicates
}

/// The text with SIDs told apart, the count corrected and missing headings added.
pub fn mended(document: &Document, compacted: &[Session]) -> String {
    let mut splices = Vec::new();
    for Duplicate { entry, session, free_sid } in duplicates(document, compacted) {
        let renamed = Session { sid: Some(free_sid), ..session.clone() };
        let line = entry::relabelled(&document.text[entry.heading.clone()], session, &renamed);
        splices.push(Splice::replace(entry.heading.clone(), line));
    }
    splices.extend(document.meta.update(None, document.session_count()));
    let text = splice::apply(document.text, splices);
    // Where a heading was lost but its content is still there, only the author knows where it belongs.
    if document.format != Format::V2 || structure_faults(document).iter().any(|fault| fault.at > 0) {
        return text;
    }
    scaffold::with_sections(&Document::parse(&text), &REQUIRED).unwrap_or(text)
}
