//! Three-way merge by structure. The result is our text with their changes spliced in.
//!
//! Invariant: what either side added is in the result, and a conflict is left only where two hand edits clash.

mod align;
mod kin;
mod lines;
mod lists;
mod log;
mod parts;
mod sections;
mod side;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use side::{Side, Sides};

use super::{Document, Format, ListEdit, Marks, Part, Session, compact, conflict, migrate, splice};

#[derive(Debug, Default)]
pub struct Merged {
    pub text: String,
    pub conflicts: usize,
    /// What was decided without asking.
    pub notes: Vec<String>,
}

pub struct Options<'a> {
    pub name: &'a str,
    /// Our pending sessions, whose SIDs are taken.
    pub pending: &'a [Session],
    /// The compacted files of either side, as far as they are at hand.
    pub compacted: &'a [Compacted],
    pub marker_size: usize,
}

pub struct Compacted {
    pub file_name: String,
    pub sessions: Vec<Session>,
}

impl Compacted {
    fn is_linked(&self, document: &Document) -> bool {
        let link = compact::link(&self.file_name);
        log::older_lines(document).any(|line| line.contains(&link))
    }

    /// The sessions that `document` has moved into `files`.
    fn linked<'a>(files: &'a [Self], document: &Document) -> impl Iterator<Item = &'a Session> {
        files.iter().filter(|file| file.is_linked(document)).flat_map(|file| &file.sessions)
    }
}

/// `base` is empty when both sides created the brain.
pub fn merge(base: &str, ours: &str, theirs: &str, options: &Options) -> Merged {
    let mut report = Report::new(options.marker_size);
    let text = if theirs == base || theirs == ours {
        ours.to_owned()
    } else if ours == base {
        theirs.to_owned()
    } else {
        let merged = by_structure(base, ours, theirs, options, &mut report);
        merged.filter(|merged| keeps_new_words(base, [ours, theirs], merged, &report.notes)).unwrap_or_else(|| {
            (report.conflicts, report.notes) = (0, Vec::new());
            lines::as_git_would(base, ours, theirs, &mut report)
        })
    };
    Merged { text, conflicts: report.conflicts, notes: report.notes }
}

/// The last line of defence for a document that was misread: every word that a side added is in the
/// result, or in a note that says why not.
fn keeps_new_words(base: &str, sides: [&str; 2], merged: &str, notes: &[String]) -> bool {
    let words = |text: &str| -> Vec<String> {
        let words = text
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| word.len() > 2 && word.starts_with(char::is_alphabetic));
        words.map(str::to_lowercase).collect()
    };
    let accounted: HashSet<&str> = base.lines().chain(merged.lines()).collect();
    let is_layout = |(line, next): &(&str, &str)| {
        line.starts_with('#') || next.contains("--|") || next.contains("-- |") || super::fact::is_placeholder(line)
    };
    let lines = sides
        .iter()
        .flat_map(|side| side.lines().zip(side.lines().skip(1).chain([""])))
        .filter(|pair| !accounted.contains(pair.0) && !is_layout(pair));
    let mut missing: HashSet<String> = lines.flat_map(|(line, _)| words(line)).collect();
    for text in [merged, base, "none known revived typed pinned"].into_iter().chain(notes.iter().map(String::as_str)) {
        if !missing.is_empty() {
            words(text).iter().for_each(|word| _ = missing.remove(word));
        }
    }
    missing.is_empty()
}

fn by_structure(base: &str, ours: &str, theirs: &str, options: &Options, report: &mut Report) -> Option<String> {
    if [ours, theirs].iter().any(|side| !conflict::find(side).is_empty()) {
        return None;
    }
    // Git's own merge of several bases can leave markers in the base.
    let base = conflict::ancestor(base, &conflict::find(base));
    let ([base, ours], theirs) =
        crate::parallel::both(|| [&*base, ours].map(Document::parse), || Document::parse(theirs));
    let documents = [base, ours, theirs];
    let migrated_on = documents[1..]
        .iter()
        .flat_map(Document::sessions)
        .find(|session| session.number == Some(0))
        .and_then(|zero| zero.date);
    let is_older = |document: &Document| document.format != Format::V2 && !document.text.trim().is_empty();
    if let Some(date) = migrated_on.filter(|_| is_older(&documents[0]) && !documents[1..].iter().all(is_older)) {
        // One side migrated: the others' edits are carried into its quotation of the original.
        let texts = documents.each_ref().map(|old| {
            if is_older(old) { Cow::Owned(migrate::migrate(old, options.name, date)) } else { Cow::Borrowed(old.text) }
        });
        return Some(merge_documents(&texts.each_ref().map(|text| Document::parse(text)), options, report));
    }
    let [_, ours, theirs] = &documents;
    let understood = |document: &Document| document.format == Format::V2 || document.section(Part::Log).is_some();
    let alike = (ours.format == Format::V2) == (theirs.format == Format::V2);
    let hidden = |document: &Document| {
        document.format == Format::V2 && super::outline::closer(document.text, &document.blocks).is_some()
    };
    (understood(ours) && understood(theirs) && alike && !hidden(ours) && !hidden(theirs))
        .then(|| merge_documents(&documents, options, report))
}

fn merge_documents(documents: &[Document; 3], options: &Options, report: &mut Report) -> String {
    let ([base, ours, theirs], sides) = (documents, Sides::of(documents, options.compacted));
    // First their new sections and entries are added, which cannot conflict. What is left is to reconcile what both have.
    let widened = sections::with_their_parts(base, ours, theirs);
    let text = match &widened {
        Some(text) => log::with_their_entries(base, &Document::parse(text), theirs, options, report),
        None => log::with_their_entries(base, ours, theirs, options, report),
    };
    let count = ours.session_count().saturating_add(theirs.session_count());
    let count = count.saturating_sub(base.session_count().saturating_add(sides.shared_saves));
    let grown = Document::parse(&text);
    let trio = Trio { base, ours: &grown, theirs, sides: &sides };
    let merged = splice::apply(&text, sections::merge(&trio, count, report));
    with_marks_in_retired(merged, std::mem::take(&mut report.marks_of_retired))
}

/// Adds `marks`, by item key, to the last line of Retired that has each key.
fn with_marks_in_retired(text: String, mut marks: HashMap<String, Marks>) -> String {
    if marks.is_empty() {
        return text;
    }
    let document = Document::parse(&text);
    let mut splices = Vec::new();
    for list in document.lists.iter().rev().filter(|list| list.part == Part::Retired) {
        let mut edit = ListEdit::new(&text, list);
        for (index, line) in list.items.iter().enumerate().rev() {
            if let Some(added) = marks.remove(&line.fact.key(Part::Retired)) {
                let mut fact = line.fact.clone();
                fact.marks.add_all(&added);
                edit.amend(index, fact);
            }
        }
        splices.extend(edit.splices());
    }
    splice::apply(&text, splices)
}

struct Trio<'a> {
    base: &'a Document<'a>,
    ours: &'a Document<'a>,
    theirs: &'a Document<'a>,
    sides: &'a Sides<'a>,
}

struct Report {
    marker_size: usize,
    conflicts: usize,
    notes: Vec<String>,
    /// Marks that one side added to an item which the other retired, by the key of its line in Retired.
    marks_of_retired: HashMap<String, Marks>,
}

impl Report {
    /// Git's own markers are this long, and it recognises none that are shorter.
    const SHORTEST_MARKER: usize = 7;

    fn new(marker_size: usize) -> Self {
        let marker_size = marker_size.max(Self::SHORTEST_MARKER);
        Self { marker_size, conflicts: 0, notes: Vec::new(), marks_of_retired: HashMap::new() }
    }

    /// Ordinary conflict markers around two runs of lines.
    fn conflict(&mut self, ours: &str, theirs: &str) -> String {
        self.conflicts += 1;
        let [open, middle, close] = ["<", "=", ">"].map(|mark| mark.repeat(self.marker_size));
        format!("{open} ours\n{}{middle}\n{}{close} theirs\n", lines::ended(ours), lines::ended(theirs))
    }
}
