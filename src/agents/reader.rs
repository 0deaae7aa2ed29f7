//! Reads a transcript file of any agent, and lets its events out only through the redactor.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub use super::checkpoint::Bookmark;
use super::{Format, ImportedSession, Sessions};
use crate::privacy::{Redacted, Redactor};
use crate::transcript::{Body, Event};

/// The file's bytes, unpacked if they are compressed.
pub fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    let file = File::open(path)?;
    if path.extension().is_some_and(|extension| extension == "zst") {
        return Ok(Box::new(zstd::Decoder::new(file)?));
    }
    Ok(Box::new(file))
}

pub struct Reader<'a> {
    pub redactor: &'a Redactor,
    /// Picks the records whose tool output is wanted.
    pub output_of: Option<&'a RecordTest<'a>>,
}

type RecordTest<'a> = dyn Fn(&[u8]) -> bool + 'a;
type SessionTest<'a> = dyn Fn(&str) -> bool + 'a;
type Emit<'a> = dyn FnMut(&ImportedSession, Vec<Redacted<Event>>) -> bool + 'a;

/// The result of reading a file.
pub struct Reading {
    pub bookmark: Bookmark,
    pub sessions: Sessions,
}

impl Reader<'_> {
    /// Passes the events that are new since `earlier` to `emit` in batches, until it returns false.
    pub fn read(
        &self,
        path: &Path,
        format: Format,
        earlier: Option<Bookmark>,
        emit: impl FnMut(&ImportedSession, Vec<Redacted<Event>>) -> bool,
    ) -> io::Result<Reading> {
        self.read_some(path, format, earlier, &|_| true, emit)
    }

    /// As [`Self::read`], but a database may leave out the sessions whose ids `is_wanted` does not pick.
    pub fn read_some(
        &self,
        path: &Path,
        format: Format,
        earlier: Option<Bookmark>,
        is_wanted: &SessionTest,
        mut emit: impl FnMut(&ImportedSession, Vec<Redacted<Event>>) -> bool,
    ) -> io::Result<Reading> {
        let mut bookmark =
            earlier.filter(|bookmark| bookmark.format == format).unwrap_or_else(|| Bookmark::at_start(format));
        let mut outlet =
            Outlet { redactor: self.redactor, output_of: self.output_of, is_wanted, emit: &mut emit, yielded: 0 };
        let sessions = format.read(path, &mut bookmark, &mut outlet)?;
        bookmark.yielded += outlet.yielded;
        Ok(Reading { bookmark, sessions })
    }
}

/// Where an importer sends its events.
pub struct Outlet<'a> {
    redactor: &'a Redactor,
    output_of: Option<&'a RecordTest<'a>>,
    is_wanted: &'a SessionTest<'a>,
    emit: &'a mut Emit<'a>,
    yielded: u64,
}

impl Outlet<'_> {
    /// Whether this is a search of tool output, and no import.
    pub fn is_scan(&self) -> bool {
        self.output_of.is_some()
    }

    pub fn wants_session(&self, id: &str) -> bool {
        (self.is_wanted)(id)
    }

    /// Whether all tool output in this record is wanted, and not only that of failures.
    pub fn wants_output_of(&self, record: &[u8]) -> bool {
        self.output_of.is_some_and(|is_wanted| is_wanted(record))
    }

    /// Empties `events`, which all belong to `session`. Returns whether more are wanted.
    pub fn send(&mut self, session: &ImportedSession, events: &mut Vec<Event>) -> bool {
        if events.is_empty() {
            return true;
        }
        let mut batch = Vec::with_capacity(events.len());
        for event in events.drain(..) {
            if event.body.is_message() || matches!(event.body, Body::Call(_) | Body::Usage(_)) {
                self.yielded += 1;
            }
            batch.push(self.redactor.clean(event));
        }
        (self.emit)(session, batch)
    }
}

#[cfg(test)]
mod tests {
    use rusqlite::Connection;

    use super::*;
    use crate::agents::in_database;

    #[test]
    fn a_database_yields_several_redacted_sessions_and_is_resumed_by_its_own_checkpoint() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("history.db");
        let database = Connection::open(&path).unwrap();
        let redactor = Redactor::new(&["ACME-[0-9]+".to_owned()], Vec::new()).unwrap();
        let mut prompts = Vec::new();
        let mut read = |earlier| {
            let reader = Reader { redactor: &redactor, output_of: None };
            let reading = reader.read(&path, in_database::FORMAT, earlier, |session, events| {
                prompts.push(format!("{} {:?}", session.id, events[0].body));
                true
            });
            redactor.clean(reading.unwrap().bookmark).into_inner()
        };

        database.execute_batch("CREATE TABLE prompts (session, text)").unwrap();
        database.execute_batch("INSERT INTO prompts VALUES ('a', 'Bill ACME-12'), ('b', 'Add a cart')").unwrap();
        let first = read(None);
        database.execute_batch("INSERT INTO prompts VALUES ('a', 'Thanks')").unwrap();
        assert_eq!(read(Some(first)).yielded, 3);
        assert_eq!(prompts, [r#"a Prompt("Bill [redacted]")"#, r#"b Prompt("Add a cart")"#, r#"a Prompt("Thanks")"#]);
    }
}
