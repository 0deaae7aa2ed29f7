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

/// Keeps the newest [`KEPT`] entries. `None` when there are no more than that.
pub fn compact(document: &Document, name: &str) -> Option<Compaction> {
    let text = document.text;
    let mut moved: Vec<(&LogEntry, &Session)> =
        document.entries.iter().filter_map(|entry| Some((entry, entry.session()?))).collect();
    moved.sort_by_cached_key(|(_, session)| Reverse((session.number != Some(0), session.time())));
    let moved = moved.get(KEPT..).filter(|moved| !moved.is_empty())?;

    let numbers = || moved.iter().filter_map(|(_, session)| session.number);
    let (first, last) = (numbers().min().unwrap_or(1), numbers().max().unwrap_or(moved.len() as u32));
    let entries: String = moved
        .iter()
        .map(|(entry, _)| format!("\n{}\n", text[entry.span.clone()].trim_end_matches(['\r', '\n'])))
        .collect();
    let file = format!("{MARKER}\n# {} — Sessions {first}-{last}\n{entries}", encode(name));
    let file = splice::with_line_ending(&file, splice::line_ending(text));
    let file_name = format!("{name}-sessions-{first}-{last}-{}.md", short_hash(&file, 4));

    let dates = || moved.iter().filter_map(|(_, session)| session.date);
    let period = dates().min().zip(dates().max()).map(|(from, to)| format!(", {from} to {to}")).unwrap_or_default();
    let topics =
        moved.iter().rev().map(|(_, session)| excerpt(session.details.title.as_ref().unwrap_or(&session.summary), 60));
    let topics: Vec<String> =
        topics.map(|topic| topic.trim_end_matches('.').to_owned()).filter(|topic| !topic.is_empty()).collect();
    let link = link(&file_name);
    let line = format!(
        "- [Sessions {first}-{last}]({FOLDER}/{link}){period}: {}\n",
        encode(&excerpt(&topics.join("; "), 400))
    );

    let mut splices: Vec<Splice> = moved.iter().map(|(entry, _)| entry.removal(text)).collect();
    let heading = older_heading(last.max(document.older_through()));
    match document.entries.iter().find(|entry| entry.older_through().is_some()) {
        Some(older) => {
            let gap = if text[older.span.clone()].lines().next_back().is_some_and(|line| line.starts_with("- ")) {
                ""
            } else {
                "\n"
            };
            splices.extend([
                Splice::replace(older.heading.clone(), heading),
                Splice::insert(older.span.end, format!("{gap}{line}")),
            ]);
        }
        None => {
            let foot = document.section(Part::Log)?.end;
            let block = format!("{heading}\n{line}");
            match splices.iter_mut().find(|removal| removal.at.contains(&(foot - 1))) {
                Some(last) => *last = Splice::replace(last.at.start..foot, block),
                None => splices.push(Splice::block(text, foot, &block)),
            }
        }
    }
    Some(Compaction { moved: moved.len(), file_name, file, brain: splice::apply(text, splices) })
}

/// A compacted file's name as it stands in the brain's link to it.
pub fn link(file_name: &str) -> String {
    file_name.replace('%', "%25").replace(' ', "%20").replace('(', "%28").replace(')', "%29")
}

pub fn older_heading(through: u32) -> String {
    format!("### {OLDER} (1-{through})\n")
}
