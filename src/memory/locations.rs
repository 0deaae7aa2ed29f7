//! Where in a brain's files each item and session is written.

use std::collections::HashMap;
use std::path::Path;

use crate::document::change::Change;
use crate::document::{Document, Fact, Part, Session, log};
use crate::text::LineIndex;
use crate::workspace::Snapshot;

/// A file and a line in it.
pub type Place<'a> = (&'a Path, usize);

/// An item is placed in its section if it is there, else at the entry or pending file that holds it.
pub struct Places<'a> {
    brain: &'a Path,
    items: HashMap<(Part, String), Place<'a>>,
    sessions: HashMap<String, Place<'a>>,
}

fn identity(session: &Session) -> String {
    session.stamp.id.clone().unwrap_or_else(|| format!("{:?} {}", session.date, session.summary))
}

impl<'a> Places<'a> {
    pub fn of(snapshot: &'a Snapshot, with_compacted: bool) -> Self {
        let brain = snapshot.brain.path.as_path();
        let mut places = Self { brain, items: HashMap::new(), sessions: HashMap::new() };
        let (document, lines) = (Document::parse(snapshot.text()), LineIndex::new(snapshot.text()));
        for (part, item) in document.lists.iter().flat_map(|list| list.items.iter().map(|item| (list.part, item))) {
            places.items.entry((part, item.fact.key(part))).or_insert((brain, lines.line(item.span.start)));
        }
        for (entry, change) in document.entries.iter().filter_map(|entry| Some((entry, entry.change()?))) {
            let own = document.format != crate::document::Format::V2;
            places.add(
                change,
                (brain, lines.line(entry.span.start)),
                if own { &document.text[entry.span.clone()] } else { "" },
            );
        }
        for pending in &snapshot.pending {
            places.add(&pending.change, (&pending.file.path, 1), &pending.file.text);
        }
        for file in snapshot.compacted.iter().filter(|_| with_compacted) {
            let lines = LineIndex::new(&file.text);
            for entry in log::compacted_entries(&file.text) {
                entry
                    .change()
                    .into_iter()
                    .for_each(|change| places.add(change, (&file.path, lines.line(entry.span.start)), ""));
            }
        }
        places
    }

    /// Places the session, and its items within `text`, which starts at `place`.
    fn add(&mut self, change: &Change, (path, first): Place<'a>, text: &str) {
        let line_of = |needle: &str| first + text.lines().position(|line| line.contains(needle)).unwrap_or(0);
        self.sessions.entry(identity(&change.session)).or_insert((path, line_of("# Session")));
        let retired: Vec<Fact> = change.retire.iter().map(|retirement| Fact::new(&retirement.text, "")).collect();
        let others = [
            (Part::Steps, &change.session.next_steps[..]),
            (Part::KeyFiles, &change.key_files),
            (Part::Retired, &retired),
        ];
        for (part, facts) in Part::KNOWLEDGE
            .map(|part| (part, change.knowledge(part)))
            .into_iter()
            .chain(others)
            .filter(|_| !text.is_empty())
        {
            for fact in facts {
                self.items
                    .entry((part, fact.key(part)))
                    .or_insert_with(|| (path, line_of(&format!("- {}", Fact::new(&fact.text, "").markdown(part)))));
            }
        }
    }

    pub fn is_compacted(&self, session: &Session) -> bool {
        self.session(session).0 != self.brain
    }

    pub fn item(&self, part: Part, text: &str) -> Place<'a> {
        self.items.get(&(part, Fact::new(text, "").key(part))).copied().unwrap_or((self.brain, 1))
    }

    pub fn session(&self, session: &Session) -> Place<'a> {
        self.sessions.get(&identity(session)).copied().unwrap_or((self.brain, 1))
    }
}
