//! What an agent implements for its history to be imported.

use std::collections::HashMap;
use std::fs::Metadata;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::checkpoint::Bookmark;
use super::reader::Outlet;
use super::{Agent, ImportedSession, generic};
use crate::files::stamp::Stamp;
use crate::transcript::Millis;

/// Finds and reads an agent's transcript files. A file may hold one session or, like a database, many.
///
/// The files are listed and stamped before every query, so the methods that do so must not open them.
/// A `root` is one of [`Agent::folders`].
pub trait Transcripts: Agent {
    /// The folders to search for transcripts, along with those below them.
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf>;

    /// Where its databases would be. They are not searched for, and [`Self::is_database`] holds for each.
    fn databases(&self, _root: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether the file is a database, which is opened only through [`database`](super::database).
    fn is_database(&self, _path: &Path) -> bool {
        false
    }

    /// Whether a word of tool output is sure to be among the file's own bytes.
    fn holds_its_output(&self, path: &Path) -> bool {
        !self.is_database(path)
    }

    /// The folder below which running sessions are written.
    fn watched_folder(&self, root: &Path) -> PathBuf;

    /// Whether the file `name` in `folder` is a transcript.
    fn is_transcript(&self, folder: &Path, name: &str) -> bool;

    /// The names of folders that hold no transcripts.
    fn skipped_folders(&self) -> &'static [&'static str] {
        &[]
    }

    /// Changes whenever the file has to be read again. It is not asked of a database.
    fn stamp(&self, _path: &Path, metadata: &Metadata) -> Stamp {
        Stamp::of(metadata)
    }

    /// Whether the file is a subagent's. Those are read after all others, as they may repeat their parents' events.
    fn is_subagent_file(&self, _path: &Path) -> bool {
        false
    }

    /// Sessions' titles by id, where the agent keeps them apart from the transcripts.
    fn titles(&self, _root: &Path) -> HashMap<String, String> {
        HashMap::new()
    }

    /// Sends the events after the checkpoint in `bookmark` to `outlet`, and leaves a new checkpoint there.
    /// Events that are sent twice are archived once, so reading from the start is always right.
    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions>;

    /// How the session `id` began, if the file is its own. A save asks this of every file, so it has to be quick.
    fn opening(&self, path: &Path, id: &str) -> Option<SessionOpening>;
}

/// The sessions that a read met.
#[derive(Debug)]
pub enum Sessions {
    /// The file belongs to this session, and will never hold another.
    Only(ImportedSession),
    /// The file holds any number of sessions, and these are the ones that were read this time.
    ///
    /// Some of them may be forgotten or excluded, so the checkpoint must refer to sessions by number or hash alone.
    Several(Vec<ImportedSession>),
}

impl Sessions {
    pub fn as_slice(&self) -> &[ImportedSession] {
        match self {
            Sessions::Only(session) => std::slice::from_ref(session),
            Sessions::Several(sessions) => sessions,
        }
    }
}

pub struct SessionOpening {
    pub agent: String,
    /// 0 if the first records have no time.
    pub started: Millis,
}

/// A handle to one agent's [`Transcripts`]. It is stored as the agent's name.
#[derive(Clone, Copy)]
pub struct Format(pub(super) &'static dyn Transcripts);

impl Format {
    /// `brain`'s own JSON Lines, for any other agent.
    pub const GENERIC: Format = Format(&generic::Generic);
}

impl Deref for Format {
    type Target = dyn Transcripts;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl PartialEq for Format {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Debug for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl Serialize for Format {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Format {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let format = super::named(&name).and_then(|agent| agent.format());
        format.ok_or_else(|| D::Error::custom(format!("there is no importer for `{name}`")))
    }
}
