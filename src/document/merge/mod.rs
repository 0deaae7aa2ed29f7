//! Three-way merge by structure. The result is our text with their changes spliced in.
//!
//! Invariant: what either side added is in the result, and a conflict is left only where two hand edits clash.
//!
//! A merge goes in these steps:
//!
//! 1. [`side`] works out from the log which saves each side made, so that a save can be told from a hand edit.
//! 2. The sections and log entries that only they have are added to our text ([`new_entries`]). That cannot conflict.
//! 3. [`sections`] pairs the sections and merges each: the log by entry ([`log`]), a list by item ([`lists`], for
//!    which [`kin`] and [`align`] find what is the same item), and anything else by line ([`lines`]).
//! 4. [`safeguard`] checks that no added word was lost.
//!
//! Where several people recorded steps or Work In Progress, [`authors`] first puts their names on all three versions.
//!
//! If that check fails, or a side cannot be read as a brain, the texts are merged by line, as git would.

mod align;
mod authors;
mod entry_pairs;
mod kin;
mod lines;
mod lists;
mod log;
mod new_entries;
pub mod parts;
mod piece;
mod report;
mod rewordings;
mod safeguard;
mod sections;
mod side;
mod values;

use std::borrow::Cow;
use std::collections::HashMap;

use chrono::NaiveDate;
use report::Report;
pub use rewordings::{Rewording, rewordings};
use side::{Side, Sides};

use super::{Document, Format, ListEdit, Marks, Part, Session, compact, conflict, migrate, outline, splice};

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
        document.older_lines().any(|line| line.contains(&link))
    }

    /// The sessions that `document` has moved into `files`.
    fn linked<'a>(files: &'a [Self], document: &Document) -> impl Iterator<Item = &'a Session> {
        files.iter().filter(|file| file.is_linked(document)).flat_map(|file| &file.sessions)
    }
}

/// The three versions of a brain, and what each side did.
struct Trio<'a> {
    base: &'a Document<'a>,
    ours: &'a Document<'a>,
    theirs: &'a Document<'a>,
    sides: &'a Sides<'a>,
}

/// `base` is empty when both sides created the brain.
pub fn merge(base: &str, ours: &str, theirs: &str, options: &Options) -> Merged {
    if theirs == base || theirs == ours {
        return Merged { text: ours.to_owned(), ..Merged::default() };
    }
    if ours == base {
        return Merged { text: theirs.to_owned(), ..Merged::default() };
    }
    let mut report = Report::new(options.marker_size);
    if let Some(text) = by_structure(base, ours, theirs, options, &mut report)
        && safeguard::keeps_new_words(base, [ours, theirs], &text, &report.notes)
    {
        return report.finish(text);
    }
    let mut report = Report::new(options.marker_size);
    let text = lines::as_git_would(base, ours, theirs, &mut report);
    report.finish(text)
}

/// `None` if the structure of a side cannot be trusted.
fn by_structure(base: &str, ours: &str, theirs: &str, options: &Options, report: &mut Report) -> Option<String> {
    if !conflict::find(ours).is_empty() || !conflict::find(theirs).is_empty() {
        return None;
    }
    // Git's own merge of several bases can leave markers in the base.
    let base = conflict::ancestor(base, &conflict::find(base));
    let [base, ours, theirs] = [&*base, ours, theirs].map(Document::parse);

    if let Some(date) = migration_date(&base, &ours, &theirs) {
        // The others are migrated too, so that their edits merge into the quotation of the original.
        let texts = [&base, &ours, &theirs].map(|version| {
            if is_older_format(version) {
                Cow::Owned(migrate::migrate(version, options.name, date))
            } else {
                Cow::Borrowed(version.text)
            }
        });
        let [base, ours, theirs] = texts.each_ref().map(|text| Document::parse(text));
        return Some(merge_documents(&base, &ours, &theirs, options, report));
    }
    let formats_match = (ours.format == Format::V2) == (theirs.format == Format::V2);
    let can_merge = formats_match && is_understood(&ours) && is_understood(&theirs);
    can_merge.then(|| merge_documents(&base, &ours, &theirs, options, report))
}

fn is_older_format(document: &Document) -> bool {
    document.format != Format::V2 && !document.text.trim().is_empty()
}

/// The day on which a side migrated the base, if one did.
fn migration_date(base: &Document, ours: &Document, theirs: &Document) -> Option<NaiveDate> {
    if !is_older_format(base) || (is_older_format(ours) && is_older_format(theirs)) {
        return None;
    }
    ours.sessions().chain(theirs.sessions()).find(|session| session.is_migration())?.date
}

fn is_understood(document: &Document) -> bool {
    match document.format {
        // A fence or comment that never closes hides the rest of the file.
        Format::V2 => outline::closer(document.text, &document.blocks).is_none(),
        Format::V1 | Format::FreeForm => document.section(Part::Log).is_some(),
    }
}

fn merge_documents(
    base: &Document,
    ours: &Document,
    theirs: &Document,
    options: &Options,
    report: &mut Report,
) -> String {
    let Some(named) = authors::with_names([base, ours, theirs], options.compacted) else {
        return merge_sections(base, ours, theirs, options, report);
    };
    let [base, ours, theirs] = named.each_ref().map(|text| Document::parse(text));
    authors::settled(merge_sections(&base, &ours, &theirs, options, report), [&base, &ours, &theirs])
}

fn merge_sections(
    base: &Document,
    ours: &Document,
    theirs: &Document,
    options: &Options,
    report: &mut Report,
) -> String {
    let sides = Sides::of(base, ours, theirs, options.compacted);
    let counted_twice = base.session_count().saturating_add(sides.shared_saves);
    let count = ours.session_count().saturating_add(theirs.session_count()).saturating_sub(counted_twice);

    let with_sections = sections::with_their_parts(base, ours, theirs);
    let reparsed = with_sections.as_deref().map(Document::parse);
    let trio = Trio { base, ours: reparsed.as_ref().unwrap_or(ours), theirs, sides: &sides };
    let with_entries = new_entries::add(&trio, options, report);

    let grown = Document::parse(&with_entries);
    let trio = Trio { base, ours: &grown, theirs, sides: &sides };
    let merged = splice::apply(&with_entries, sections::merge(&trio, count, report));
    with_marks_in_retired(merged, std::mem::take(&mut report.marks_of_retired))
}

/// Adds `marks`, by item key, to the last line of Retired that has each key. That line may have come from either
/// side, which is why this waits for the merged text.
fn with_marks_in_retired(text: String, mut marks: HashMap<String, Marks>) -> String {
    if marks.is_empty() {
        return text;
    }
    let document = Document::parse(&text);
    let mut splices = Vec::new();
    for list in document.lists.iter().rev().filter(|list| list.part == Part::Retired) {
        let mut edit = ListEdit::new(&text, list);
        for (index, line) in list.items.iter().enumerate().rev() {
            if let Some(added) = marks.remove(&line.wording.key(Part::Retired)) {
                let mut wording = line.wording.clone();
                wording.marks.add_all(&added);
                edit.amend(index, wording);
            }
        }
        splices.extend(edit.splices());
    }
    splice::apply(&text, splices)
}
