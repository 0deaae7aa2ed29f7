//! For tests: an agent that keeps every session in one SQLite file, with the table `prompts (session, text)`.
//! Its checkpoint is the number of a row.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::reader::{Bookmark, Outlet};
use super::sink::Sink;
use super::{Agent, Format, ImportedSession, Machine, SessionOpening, Sessions, Transcripts};
use crate::transcript::{Body, Event};

pub const FORMAT: Format = Format(&InDatabase);

struct InDatabase;

impl Agent for InDatabase {
    fn name(&self) -> &'static str {
        "in-database"
    }

    fn folders(&self, _: &Machine) -> Vec<PathBuf> {
        Vec::new()
    }
}

impl Transcripts for InDatabase {
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf> {
        vec![root.to_owned()]
    }

    fn watched_folder(&self, root: &Path) -> PathBuf {
        root.to_owned()
    }

    fn is_transcript(&self, _: &Path, name: &str) -> bool {
        name == "history.db"
    }

    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
        read_rows(path, bookmark, outlet).map_err(io::Error::other)
    }

    fn opening(&self, _: &Path, _: &str) -> Option<SessionOpening> {
        None
    }
}

/// Each row is a prompt, and to a reader that asks for tool output it is that as well.
fn read_rows(path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> rusqlite::Result<Sessions> {
    let mut last_row: i64 = bookmark.take_checkpoint().unwrap_or(0);
    let database = Connection::open(path)?;
    let mut query = database.prepare("SELECT rowid, session, text FROM prompts WHERE rowid > ?")?;
    let mut rows = query.query([last_row])?;
    let mut sessions = Vec::new();
    while let Some(row) = rows.next()? {
        last_row = row.get("rowid")?;
        let key = last_row as u64;
        let text: String = row.get("text")?;
        let mut session = ImportedSession::new(InDatabase.name(), &row.get::<_, String>("session")?);
        let mut events = Vec::new();
        Sink::new(&mut session, &mut events).prompt(key, &text);
        if outlet.wants_output_of(text.as_bytes()) {
            events.push(Event { key, time: 0, by_subagent: false, body: Body::Output(text) });
        }
        outlet.send(&session, &mut events);
        sessions.push(session);
    }
    bookmark.set_checkpoint(&last_row);
    Ok(Sessions::Several(sessions))
}
