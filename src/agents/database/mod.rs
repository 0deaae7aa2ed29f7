//! Reads the SQLite databases in which other programs keep their sessions.
//!
//! An agent describes its tables as a [`Layout`]. [`import`] finds the sessions that have changed, and [`open`] is the
//! only way to the file.

mod import;
mod keys;
mod ledger;
mod open;
mod trouble;

use std::fs::Metadata;
use std::path::Path;
use std::time::UNIX_EPOCH;

pub use import::{opening, read};
pub use keys::{Keys, essence};
pub use ledger::{RowMarks, make_due};
pub use open::Database;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Params, Row};
pub use trouble::{Cause, Trouble};

use super::ImportedSession;
use super::reader::Outlet;
use super::sink::Sink;
use crate::files::stamp::Stamp;
use crate::transcript::Millis;

/// Which tables and keys hold an agent's sessions. Nothing else is queried, as these files also hold logins.
///
/// A call may be repeated, if the owner wrote meanwhile.
pub trait Layout {
    fn agent(&self) -> &'static str;

    /// Every session, subagents included. This runs after each change of the file, so it reads no message.
    fn list(&self, database: &Connection, marks: &mut RowMarks) -> rusqlite::Result<Listing>;

    /// `None` if there is no such session.
    fn head(&self, database: &Connection, id: &str) -> rusqlite::Result<Option<Head>>;

    /// Passes all that [`Layout::read`] would read of a session to `visit`, unparsed.
    fn rows(&self, database: &Connection, id: &str, visit: &mut dyn FnMut(&[u8])) -> rusqlite::Result<()>;

    /// Makes a session's events, and returns how many of its rows were not understood.
    fn read(&self, database: &Connection, id: &str, sink: &mut Sink, outlet: &Outlet) -> rusqlite::Result<u64>;

    /// Sends the sessions that earlier versions of the agent left in other files, and adds them to `sent`.
    /// Those no longer change, so they are read once.
    fn read_former_files(&self, _outlet: &mut Outlet, _sent: &mut Vec<ImportedSession>) -> Result<(), Trouble> {
        Ok(())
    }
}

#[derive(Default)]
pub struct Listing {
    pub sessions: Vec<Listed>,
    /// What shows that the file has sessions in a form that is not known.
    pub unknown: Option<String>,
}

pub struct Listed {
    pub id: String,
    /// A digest of what is cheap to learn, such as the length of its main row.
    pub outline: u64,
    pub has_new_rows: bool,
}

/// When a session began, and how it is related to others.
#[derive(Default)]
pub struct Head {
    pub created: Millis,
    /// The session whose subagent it is.
    pub parent: Option<String>,
    pub subagents: Vec<String>,
}

/// Changes with the database, and with its write-ahead log.
pub fn stamp(path: &Path, metadata: &Metadata) -> Stamp {
    let mut stamp = Stamp::of(metadata);
    if let Ok(log) = open::side_file(path, open::LOG).metadata() {
        stamp = stamp.along_with(Stamp::of_log(&log));
    }
    // Files are read oldest first, and a database knows more of a session than the files beside it.
    stamp.created = UNIX_EPOCH;
    stamp
}

/// Passes each row of a query to `visit`.
pub fn each_row(
    database: &Connection,
    sql: &str,
    values: impl Params,
    mut visit: impl FnMut(&Row) -> rusqlite::Result<()>,
) -> rusqlite::Result<()> {
    let mut statement = database.prepare_cached(sql)?;
    let mut rows = statement.query(values)?;
    while let Some(row) = rows.next()? {
        visit(row)?;
    }
    Ok(())
}

pub fn table_names(database: &Connection) -> rusqlite::Result<Vec<String>> {
    let mut statement = database.prepare_cached("SELECT name FROM sqlite_schema WHERE type = 'table'")?;
    statement.query_map([], |row| row.get(0))?.collect()
}

/// A column that is stored as text or as a blob. Anything else is empty.
pub fn bytes<'r>(row: &'r Row, column: usize) -> &'r [u8] {
    match row.get_ref(column) {
        Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => bytes,
        _ => &[],
    }
}

pub fn text(row: &Row, column: usize) -> String {
    String::from_utf8_lossy(bytes(row, column)).into_owned()
}
