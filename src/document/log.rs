//! The entries of a Session Log and their places in the text.

use std::ops::Range;

use super::change::Change;
use super::outline::{self, Block, Kind};
use super::splice::{self, Splice};
use super::{Document, Part, Session, entry};
use crate::text::{normalize, time};

#[derive(Debug)]
pub struct LogEntry {
    /// From its heading to the end of its last block.
    pub span: Range<usize>,
    pub heading: Range<usize>,
    pub content: Content,
}

#[derive(Debug)]
pub enum Content {
    Session(Box<Change>),
    /// The `Older Sessions (1-M)` block, with its M.
    Older(u32),
    /// A heading of the author's own.
    Other,
}

impl LogEntry {
    pub fn change(&self) -> Option<&Change> {
        match &self.content {
            Content::Session(change) => Some(change),
            _ => None,
        }
    }

    pub fn session(&self) -> Option<&Session> {
        self.change().map(|change| &change.session)
    }

    pub fn into_session(self) -> Option<Session> {
        match self.content {
            Content::Session(change) => Some(change.session),
            _ => None,
        }
    }

    pub fn older_through(&self) -> Option<u32> {
        match self.content {
            Content::Older(through) => Some(through),
            _ => None,
        }
    }

    /// Takes it out of `text`, with the blank lines after it.
    pub fn removal(&self, text: &str) -> Splice {
        Splice::delete(self.span.start..splice::after_blanks(text, self.span.end))
    }
}

/// The entries among `blocks`, which lie under a heading of `level`.
pub fn entries(text: &str, blocks: &[Block], level: u8) -> Vec<LogEntry> {
    let opens_entry = |block: &Block| matches!(block.kind, Kind::Heading(depth) if depth <= level + 1);
    // Each group runs up to the next heading. The first has none if text stands above the first entry.
    let groups = blocks.chunk_by(|_, next| !opens_entry(next)).filter(|group| opens_entry(&group[0]));
    groups.map(|group| read_entry(text, group)).collect()
}

/// `blocks` are a heading and what stands under it.
fn read_entry(text: &str, blocks: &[Block]) -> LogEntry {
    let heading = blocks[0].span.clone();
    // A rule at the end parts it from the next entry, and belongs to neither.
    let end = blocks.iter().rfind(|block| block.kind != Kind::Rule).map_or(heading.end, |block| block.span.end);
    let title = outline::title(text, &blocks[0]);
    let label = normalize::label(title);
    let content = if label.starts_with("older sessions") {
        Content::Older(end_of_range(title).unwrap_or(0))
    } else if label.starts_with("session") || label.starts_with("sesion") || time::find_date(title).is_some() {
        Content::Session(Box::new(entry::read(title, &text[heading.end..end])))
    } else {
        Content::Other
    };
    LogEntry { span: heading.start..end, heading, content }
}

/// The second number of a title such as `Older Sessions (1-12)`.
fn end_of_range(title: &str) -> Option<u32> {
    title.split(|sign: char| !sign.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).nth(1)
}

/// The entries of a file of compacted entries.
pub fn compacted_entries(text: &str) -> Vec<LogEntry> {
    /// Entries keep the headings that they had under `## Session Log`.
    const LOG_LEVEL: u8 = 2;
    let mut entries = entries(text, &outline::blocks(text), LOG_LEVEL);
    // The file's title speaks of sessions too, but has only one `#`.
    entries.retain(|entry| entry.session().is_some() && text[entry.heading.clone()].trim_start().starts_with("##"));
    entries
}

/// An entry that is to go into the log.
pub struct NewEntry<'a> {
    pub session: &'a Session,
    /// Its Markdown, from the heading on.
    pub lines: String,
}

/// Puts `entries` into the log, each above the first that ended no later than it.
///
/// The log runs from the newest entry to the oldest. With the new ones in that order too, one pass over both
/// finds every place.
pub fn insertions(document: &Document, mut entries: Vec<NewEntry>) -> Vec<Splice> {
    entries.sort_by_cached_key(|new| std::cmp::Reverse((new.session.time(), new.session.number)));
    let mut old_entries = document.entries.iter().peekable();
    let mut splices = Vec::new();
    let mut at_foot = Vec::new();
    for NewEntry { session, lines } in entries {
        while old_entries.next_if(|old| stays_above(old, session)).is_some() {}
        match old_entries.peek() {
            Some(below) => splices.push(Splice::insert(below.span.start, lines + "\n")),
            None => at_foot.push(lines),
        }
    }
    if !at_foot.is_empty() {
        let foot = document.section(Part::Log).map_or(document.text.len(), |log| log.end);
        splices.push(Splice::block(document.text, foot, &at_foot.join("\n")));
    }
    splices
}

fn stays_above(old: &LogEntry, new: &Session) -> bool {
    match &old.content {
        Content::Session(old) => !old.session.is_migration() && new.time().is_some() && old.session.time() > new.time(),
        Content::Older(_) => false,
        Content::Other => true,
    }
}
