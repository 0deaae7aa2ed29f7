//! Moves old entries, whole, out of the log into a file of their own.

use std::cmp::Reverse;

use super::splice::{self, Splice};
use super::{Document, LogEntry, Part, Session};
use crate::text::escape::encode;
use crate::text::{excerpt, short_hash};

/// A save offers compaction past this many entries.
pub const THRESHOLD: usize = 15;
pub const KEPT: usize = 10;
pub const FOLDER: &str = "archive";
/// What the heading above the links to compacted files says.
pub const OLDER: &str = "Older Sessions";
const MARKER: &str = "<!-- brain-archive: v1 -->";
/// How much the line that links to a compacted file says of each session, and of all together.
const TOPIC_LENGTH: usize = 60;
const TOPICS_LENGTH: usize = 400;
/// Two branches may compact the same range of numbers, so a file's name ends in this much of a hash.
const HASH_LENGTH: usize = 4;

pub struct Compaction {
    pub moved: usize,
    pub file_name: String,
    pub file: String,
    pub brain: String,
}

/// Whether `file_name` holds compacted entries of the brain called `name`.
pub fn belongs_to(name: &str, file_name: &str) -> bool {
    let range = file_name.strip_prefix(name).and_then(|rest| rest.strip_prefix("-sessions-")?.strip_suffix(".md"));
    range.is_some_and(|range| range.starts_with(|c: char| c.is_ascii_digit()) && !range.contains("sessions"))
}

/// Whether the brain with `text` links to `file_name`. That makes the file its own under any name, as after a rename.
pub fn is_linked(text: &str, file_name: &str) -> bool {
    file_name.contains("-sessions-") && text.contains(&format!("]({FOLDER}/{})", link(file_name)))
}

/// An entry that leaves the log.
struct Moved<'a> {
    entry: &'a LogEntry,
    session: &'a Session,
}

/// Keeps the newest [`KEPT`] entries. `None` when there are no more than that.
pub fn compact(document: &Document, name: &str) -> Option<Compaction> {
    let text = document.text;
    let mut newest_first: Vec<Moved> =
        document.entries.iter().filter_map(|entry| Some(Moved { entry, session: entry.session()? })).collect();
    newest_first.sort_by_cached_key(|old| Reverse((!old.session.is_migration(), old.session.time())));
    let moved = newest_first.get(KEPT..).filter(|moved| !moved.is_empty())?;

    let numbers = || moved.iter().filter_map(|old| old.session.number);
    let first = numbers().min().unwrap_or(1);
    let last = numbers().max().unwrap_or(moved.len() as u32);
    let mut file = format!("{MARKER}\n# {} — Sessions {first}-{last}\n", encode(name));
    for old in moved {
        file += &format!("\n{}\n", text[old.entry.span.clone()].trim_end_matches(['\r', '\n']));
    }
    let file = splice::with_line_ending(&file, splice::line_ending(text));
    let file_name = format!("{name}-sessions-{first}-{last}-{}.md", short_hash(&file, HASH_LENGTH));

    let line =
        format!("- [Sessions {first}-{last}]({FOLDER}/{}){}: {}\n", link(&file_name), period(moved), topics(moved));
    let mut splices: Vec<Splice> = moved.iter().map(|old| old.entry.removal(text)).collect();
    let heading = older_heading(last.max(document.older_through()));
    if let Some(older) = document.older_block() {
        let ends_in_list = text[older.span.clone()].lines().next_back().is_some_and(|line| line.starts_with("- "));
        splices.push(Splice::replace(older.heading.clone(), heading));
        splices.push(Splice::insert(older.span.end, if ends_in_list { line } else { format!("\n{line}") }));
    } else {
        let foot = document.section(Part::Log)?.end;
        let block = format!("{heading}\n{line}");
        // The block takes the place of the log's last entry, if that is one of those that go.
        match splices.iter_mut().find(|removal| removal.at.contains(&(foot - 1))) {
            Some(removal) => *removal = Splice::replace(removal.at.start..foot, block),
            None => splices.push(Splice::block(text, foot, &block)),
        }
    }
    Some(Compaction { moved: moved.len(), file_name, file, brain: splice::apply(text, splices) })
}

fn period(moved: &[Moved]) -> String {
    let dates = || moved.iter().filter_map(|old| old.session.date);
    dates().min().zip(dates().max()).map(|(from, to)| format!(", {from} to {to}")).unwrap_or_default()
}

/// What the sessions were about, oldest first.
fn topics(moved: &[Moved]) -> String {
    let mut topics = Vec::new();
    for Moved { session, .. } in moved.iter().rev() {
        let topic = excerpt(session.details.title.as_ref().unwrap_or(&session.summary), TOPIC_LENGTH);
        topics.push(topic.trim_end_matches('.').to_owned());
    }
    topics.retain(|topic| !topic.is_empty());
    encode(&excerpt(&topics.join("; "), TOPICS_LENGTH))
}

/// A compacted file's name as it stands in the brain's link to it.
pub fn link(file_name: &str) -> String {
    file_name.replace('%', "%25").replace(' ', "%20").replace('(', "%28").replace(')', "%29")
}

pub fn older_heading(through: u32) -> String {
    format!("### {OLDER} (1-{through})\n")
}
