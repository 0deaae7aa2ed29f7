//! Where in a brain's files each item and session is written.

use std::collections::HashMap;
use std::path::Path;

use crate::document::change::Change;
use crate::document::{Document, Format, Listed, Part, Session, log};
use crate::text::LineIndex;
use crate::workspace::Snapshot;

#[derive(Clone, Copy)]
pub struct Location<'a> {
    pub path: &'a Path,
    /// From 1.
    pub line: usize,
}

impl<'a> Location<'a> {
    pub fn start_of(path: &'a Path) -> Self {
        Self { path, line: 1 }
    }

    /// The first line of `text` that has `needle`, where `text` starts here. Without one, this line.
    pub fn of_line_with(self, needle: &str, text: &str) -> Self {
        Self { line: self.line + text.lines().position(|line| line.contains(needle)).unwrap_or(0), ..self }
    }
}

/// An item is located in its section if it is there, else in the entry or pending file that holds it.
pub struct Locations<'a> {
    brain: &'a Path,
    /// By section and [`Part::key_of`].
    items: HashMap<(Part, String), Location<'a>>,
    /// By [`identity`].
    sessions: HashMap<String, Location<'a>>,
}

fn identity(session: &Session) -> String {
    session.stamp.id.clone().unwrap_or_else(|| format!("{:?} {}", session.date, session.summary))
}

impl<'a> Locations<'a> {
    pub fn of(files: &'a Snapshot) -> Self {
        let mut locations = Self::without_compacted(files);
        for file in &files.compacted {
            let lines = LineIndex::new(&file.text);
            for entry in log::compacted_entries(&file.text) {
                let Some(change) = entry.change() else { continue };
                locations.add_session(change, Location { path: &file.path, line: lines.line(entry.span.start) });
            }
        }
        locations
    }

    /// Quicker, and enough for items.
    pub fn without_compacted(files: &'a Snapshot) -> Self {
        let brain = files.brain.path.as_path();
        let mut locations = Self { brain, items: HashMap::new(), sessions: HashMap::new() };
        let document = Document::parse(files.text());
        let lines = LineIndex::new(files.text());
        let at_offset = |offset| Location { path: brain, line: lines.line(offset) };
        for list in &document.lists {
            for item in &list.items {
                locations.items.entry((list.part, item.wording.key(list.part))).or_insert(at_offset(item.span.start));
            }
        }
        for entry in &document.entries {
            let Some(change) = entry.change() else { continue };
            if document.format == Format::V2 {
                locations.add_session(change, at_offset(entry.span.start));
            } else {
                // An older format has no sections to put items in, so they stay in their entry.
                locations.add_with_items(change, at_offset(entry.span.start), &document.text[entry.span.clone()]);
            }
        }
        for pending in &files.pending {
            locations.add_with_items(&pending.change, Location::start_of(&pending.file.path), &pending.file.text);
        }
        locations
    }

    fn add_session(&mut self, change: &Change, heading: Location<'a>) {
        self.sessions.entry(identity(&change.session)).or_insert(heading);
    }

    /// Locates the session and its items within `text`, which begins at `start`.
    fn add_with_items(&mut self, change: &Change, start: Location<'a>, text: &str) {
        self.add_session(change, start.of_line_with("# Session", text));
        let mut locate = |part: Part, head: &str| {
            let location = || start.of_line_with(&format!("- {}", part.written(head)), text);
            self.items.entry((part, part.key_of(head))).or_insert_with(location);
        };
        for item in change.items() {
            locate(item.part(), &item.text);
        }
        for step in &change.session.next_steps {
            locate(Part::Steps, &step.text);
        }
        for file in &change.key_files {
            locate(Part::KeyFiles, &file.path);
        }
        for retirement in &change.retire {
            locate(Part::Retired, &retirement.text);
        }
    }

    pub fn is_compacted(&self, session: &Session) -> bool {
        self.session(session).path != self.brain
    }

    pub fn item(&self, part: Part, text: &str) -> Location<'a> {
        self.items.get(&(part, part.key_of(text))).copied().unwrap_or(Location::start_of(self.brain))
    }

    pub fn session(&self, session: &Session) -> Location<'a> {
        self.sessions.get(&identity(session)).copied().unwrap_or(Location::start_of(self.brain))
    }
}
