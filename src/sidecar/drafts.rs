//! Notes of sessions that are not saved yet: one draft for each session in each working tree.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Home, state};
use crate::error::{IoContext, Result};
use crate::plan::{Answers, Notes, Record, save};
use crate::repo::files::{self, Durability};
use crate::text::short_hash;

/// The session of notes that were made outside any agent.
pub const BY_HAND: &str = "by-hand";
/// The session of what was typed at `brain save`'s prompts and did not reach the brain.
pub const TYPED: &str = "typed";
/// Starts the session of an MCP server whose agent did not name one.
pub const UNNAMED: &str = "mcp-";

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    session: String,
    /// Each note is a session record, so a save can take exactly those that it read.
    notes: Vec<Value>,
    /// Where the last note was made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    branch: Option<String>,
}

/// The notes that a working tree's last save took from drafts, kept so that an undo can give them back.
#[derive(Default, Serialize, Deserialize)]
pub struct Spent {
    /// The fingerprint of the brain's files after that save.
    pub saved: u64,
    drafts: Vec<Stored>,
}

impl Spent {
    fn path(home: &Home, root: &Path) -> PathBuf {
        home.drafts().join(format!("{}.spent", prefix(root)))
    }

    pub fn read(home: &Home, root: &Path) -> Result<Self> {
        state::read(&Self::path(home, root))
    }

    /// Consumes `drafts`, which the brain with the fingerprint `saved` now holds.
    pub fn record(home: &Home, root: &Path, drafts: &[Draft], saved: u64) -> Result<()> {
        let stored = |draft: &Draft| Stored {
            session: draft.session.clone(),
            notes: vec![draft.record.to_json()],
            branch: draft.branch.clone(),
        };
        let spent = Self { saved, drafts: drafts.iter().map(stored).collect() };
        lock(home).and_then(|_lock| state::write(home, &Self::path(home, root), &spent, Durability::Cached))?;
        drafts.iter().try_for_each(Draft::consume)
    }

    pub fn give_back(self, home: &Home, root: &Path) -> Result<()> {
        for Stored { session, notes, branch } in self.drafts {
            let draft = Draft::of(home, root, &session)?;
            draft.edit(draft.branch.clone().or(branch), |later| _ = later.splice(..0, notes))?;
        }
        files::remove_if_present(&Self::path(home, root)).cannot("delete", &home.drafts())
    }
}

#[derive(Clone)]
pub struct Draft {
    home: Home,
    path: PathBuf,
    pub session: String,
    /// All of its notes as one record.
    pub record: Record,
    pub branch: Option<String>,
    notes: usize,
    changed: Option<SystemTime>,
}

fn prefix(root: &Path) -> String {
    short_hash(files::slashed(root), 16)
}

impl Draft {
    /// The draft of `session`, which is empty if it has none.
    pub fn of(home: &Home, root: &Path, session: &str) -> Result<Self> {
        let draft = Self::read(home, home.drafts().join(format!("{}-{}.json", prefix(root), short_hash(session, 16))))?;
        Ok(Self { session: session.to_owned(), ..draft })
    }

    fn read(home: &Home, path: PathBuf) -> Result<Self> {
        let (stored, mut record): (Stored, _) = (state::read(&path)?, Record::default());
        for note in &stored.notes {
            record.absorb(Record::parse(&note.to_string()).map_err(|error| error.within(path.display()))?);
        }
        let changed = path.metadata().and_then(|file| file.modified()).ok();
        Ok(Self {
            home: home.clone(),
            path,
            session: stored.session,
            record,
            branch: stored.branch,
            notes: stored.notes.len(),
            changed,
        })
    }

    /// The drafts of a working tree, oldest first, without what was typed at the prompts.
    pub fn all(home: &Home, root: &Path) -> Result<Vec<Self>> {
        let own = files::list(&home.drafts()).into_iter().filter(|path| {
            files::file_name(path).starts_with(&prefix(root)) && path.extension().is_some_and(|ending| ending == "json")
        });
        let mut drafts = own.map(|path| Self::read(home, path)).collect::<Result<Vec<_>>>()?;
        drafts.retain(|draft| draft.session != TYPED && !draft.is_empty());
        drafts.sort_by_key(|draft| draft.changed);
        Ok(drafts)
    }

    pub fn changed_millis(&self) -> Option<i64> {
        self.changed.map(|time| chrono::DateTime::<chrono::Utc>::from(time).timestamp_millis())
    }

    pub fn is_empty(&self) -> bool {
        self.notes == 0
    }

    /// The transcript that it belongs to, if its agent named one.
    pub fn transcript(&self) -> Option<&str> {
        Some(self.session.as_str())
            .filter(|session| ![BY_HAND, TYPED, ""].contains(session) && !session.starts_with(UNNAMED))
    }

    fn edit(&self, branch: Option<String>, change: impl FnOnce(&mut Vec<Value>)) -> Result<()> {
        let _lock = lock(&self.home)?;
        let mut notes = state::read::<Stored>(&self.path)?.notes;
        change(&mut notes);
        match notes.is_empty() {
            true => files::remove_if_present(&self.path).cannot("delete", &self.path),
            false => state::write(
                &self.home,
                &self.path,
                &Stored { session: self.session.clone(), notes, branch: branch.or(self.branch.clone()) },
                Durability::Synced,
            ),
        }
    }

    pub fn add(&self, note: &Record) -> Result<()> {
        self.edit(note.details.branch.clone(), |notes| notes.push(scrubbed(note)))
    }

    pub fn replace(&self, record: &Record) -> Result<()> {
        self.edit(None, |notes| *notes = vec![scrubbed(record)])
    }

    /// Drops the notes that were read. Any that were added since stay.
    pub fn consume(&self) -> Result<()> {
        if self.is_empty() { Ok(()) } else { self.edit(None, |notes| _ = notes.drain(..self.notes.min(notes.len()))) }
    }

    pub fn discard(&self) -> Result<()> {
        self.edit(None, Vec::clear)
    }
}

/// Held while any draft is written.
pub fn lock(home: &Home) -> Result<std::fs::File> {
    home.create(&home.state())?;
    files::lock(&home.state().join("drafts.lock"))
}

fn scrubbed(record: &Record) -> Value {
    let mut record = record.clone();
    save::scrub(&mut record, &Answers::default(), &mut Notes::default());
    record.to_json()
}
