//! A draft on the disk: the notes that one session made in one working tree.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{IoContext, Result};
use crate::files;
use crate::files::Durability;
use crate::identity::{Place, Tie};
use crate::plan::{NewItem, Record};
use crate::privacy::{Redact, Redacted, Redactor};
use crate::store::{Home, state};

/// Version 2 has `about` and `replaces` on items.
const VERSION_WITH_TIES: u32 = 2;
/// Version 3 has `add_steps` and `done`, and `brain`.
pub(super) const LATEST_VERSION: u32 = 3;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Stored {
    pub session: String,
    /// Each note is a session record, so a save can take exactly those that it read.
    pub notes: Vec<Value>,
    /// Where the last note was made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The first files of this format have none, and are known by a hash of their working tree in their name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// The brain that the notes are for, from the root. `None` for the root's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub brain: Option<String>,
    #[serde(default)]
    pub tie: Tie,
}

impl Stored {
    /// The lowest version that has all that it needs. An older program can then read most drafts, and says of the
    /// others that it needs an upgrade.
    pub fn version(&self) -> u32 {
        let records: Vec<Record> = self.notes.iter().filter_map(|note| Record::parse(&note.to_string()).ok()).collect();
        if self.brain.is_some() || records.iter().any(Record::has_single_steps) {
            LATEST_VERSION
        } else if records.iter().flat_map(Record::items).any(NewItem::has_ties) {
            VERSION_WITH_TIES
        } else {
            1
        }
    }

    pub fn place(&self) -> Option<Place> {
        self.place.clone().map(|place| Place { tie: self.tie, ..place })
    }

    /// All of its notes as one record. `path` is for the message about one that cannot be read.
    pub fn record(&self, path: &Path) -> Result<Record> {
        let mut record = Record::default();
        for note in &self.notes {
            record.absorb(Record::parse(&note.to_string()).map_err(|error| error.within(path.display()))?);
        }
        for new in record.items_mut() {
            new.is_from_draft = true;
        }
        record.done_in_draft = record.done.clone();
        Ok(record)
    }
}

impl Redact for Stored {
    fn redact(&mut self, redactor: &Redactor) {
        let Stored { session, notes, branch, place, brain, tie: _ } = self;
        if !super::is_nameless(session) {
            *session = redactor.storable_id(session);
        }
        for note in notes {
            match Record::parse(&note.to_string()) {
                Ok(record) => *note = redactor.clean(record).to_json(),
                // It is reported when it is read, and kept for the user to mend.
                Err(_) => redact_strings(note, redactor),
            }
        }
        branch.redact(redactor);
        brain.iter_mut().for_each(|path| redactor.apply_to_path(path));
        place.redact(redactor);
    }
}

fn redact_strings(value: &mut Value, redactor: &Redactor) {
    let inner: Vec<&mut Value> = match value {
        Value::String(text) => return redactor.apply(text),
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => return,
    };
    for value in inner {
        redact_strings(value, redactor);
    }
}

/// The files in the drafts folder that have this extension.
pub(super) fn list(home: &Home, extension: &str) -> Vec<PathBuf> {
    let all = files::list(&home.drafts()).into_iter();
    all.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

/// A draft without notes has no file. The caller holds the drafts' lock.
pub(super) fn write(home: &Home, path: &Path, stored: &Redacted<Stored>) -> Result<()> {
    if stored.notes.is_empty() {
        files::remove_if_present(path).cannot("delete", path)
    } else {
        state::write_as(stored.version(), home, path, stored, Durability::Synced)
    }
}
