//! The sessions that are not in a brain's own log, which a merge must neither repeat nor clash with.

use crate::document::conflict::USUAL_MARKER_SIZE;
use crate::document::merge::{Compacted, Options};
use crate::document::{LogEntry, Session, log};
use crate::files::{self, Markdown};
use crate::workspace::{BrainFile, Snapshot};

#[derive(Default)]
pub struct OutsideLog {
    pending: Vec<Session>,
    compacted: Vec<Compacted>,
}

impl OutsideLog {
    pub fn of(snapshot: &Snapshot) -> Self {
        let mut outside = Self::default();
        outside.add(snapshot);
        outside
    }

    pub fn add(&mut self, snapshot: &Snapshot) {
        for pending in snapshot.pending.iter().filter(|pending| pending.change.has_entry()) {
            self.pending.push(pending.change.session.clone());
        }
        for file in &snapshot.compacted {
            self.add_compacted(file);
        }
    }

    pub fn add_compacted(&mut self, file: &Markdown) {
        let sessions = log::compacted_entries(&file.text).into_iter().filter_map(LogEntry::into_session).collect();
        self.compacted.push(Compacted { file_name: files::file_name(&file.path).to_owned(), sessions });
    }

    /// The options for a merge into `brain`.
    pub fn options<'a>(&'a self, brain: &'a BrainFile) -> Options<'a> {
        Options {
            name: &brain.name,
            pending: &self.pending,
            compacted: &self.compacted,
            marker_size: USUAL_MARKER_SIZE,
        }
    }
}
