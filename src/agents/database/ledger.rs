//! The checkpoint of a database: what each session was like when it was last read.
//!
//! It holds numbers alone, as some of the sessions may be forgotten or excluded.

use std::collections::HashMap;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::agents::checkpoint::Bookmark;
use crate::agents::topmost;
use crate::text::hash;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    /// The one that changed last comes first.
    pub entries: Vec<Entry>,
    pub marks: RowMarks,
    /// The position from which older sessions are compared next.
    pub next_in_turn: usize,
    pub has_former_files: bool,
}

/// Stored as a list, as there are thousands.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(from = "[u64; 6]", into = "[u64; 6]")]
pub(super) struct Entry {
    /// The hash of its id.
    pub session: u64,
    /// The hash of its parent's id.
    pub parent: Option<u64>,
    /// `None` while it waits to be read.
    pub outline: Option<u64>,
    /// The hash of its rows.
    pub content: u64,
    pub bad_rows: u64,
    /// It has events, but where it ran is not known.
    pub lacks_folder: bool,
}

impl From<[u64; 6]> for Entry {
    fn from([session, parent, outline, content, bad_rows, lacks_folder]: [u64; 6]) -> Self {
        let given = |number| Some(number).filter(|number| *number != 0);
        let lacks_folder = lacks_folder != 0;
        Self { session, parent: given(parent), outline: given(outline), content, bad_rows, lacks_folder }
    }
}

impl From<Entry> for [u64; 6] {
    fn from(Entry { session, parent, outline, content, bad_rows, lacks_folder }: Entry) -> Self {
        [session, parent.unwrap_or(0), outline.unwrap_or(0), content, bad_rows, lacks_folder.into()]
    }
}

/// Has the next read of the database send the session `id` again, with its subagents.
pub fn make_due(bookmark: &mut Bookmark, id: &str) {
    let Some(mut ledger) = bookmark.take_checkpoint::<Ledger>() else { return };
    let parents: HashMap<u64, u64> =
        ledger.entries.iter().filter_map(|entry| Some((entry.session, entry.parent?))).collect();
    for entry in &mut ledger.entries {
        let root = topmost(entry.session, |session| parents.get(session).copied());
        entry.outline.take_if(|_| [entry.session, root].contains(&hash(id)));
    }
    bookmark.set_checkpoint(&ledger);
}

/// By table, the number of its last row. A row that is added or replaced gets a higher one, unless the last was
/// deleted before it. Comparing the latest sessions finds that one.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RowMarks(HashMap<String, i64>);

impl RowMarks {
    /// Moves the mark to the table's end, and returns the number above which rows are new. None are the first time.
    pub fn advance(&mut self, database: &Connection, table: &'static str) -> rusqlite::Result<i64> {
        let last = database.query_row(&format!("SELECT ifnull(max(rowid), 0) FROM {table}"), [], |row| row.get(0))?;
        Ok(self.0.insert(table.to_owned(), last).unwrap_or(last))
    }
}
