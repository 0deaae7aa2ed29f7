//! Why a database could not be read, or not all of it.

use std::fmt::Display;
use std::path::Path;

use rusqlite::ErrorCode;
use serde::{Deserialize, Serialize};

use crate::error::Error;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trouble {
    pub cause: Cause,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// This one passes without any change to the file.
    Locked,
    Damaged,
    Newer,
    Unreadable,
}

impl Trouble {
    pub fn new(cause: Cause, path: &Path, detail: impl Display) -> Self {
        let state = match cause {
            Cause::Locked => "is locked",
            Cause::Damaged => "is damaged",
            Cause::Newer => "has an unknown layout, perhaps a newer one",
            Cause::Unreadable => "cannot be read",
        };
        Self { cause, message: format!("The database {} {state} ({detail}).", path.display()) }
    }

    pub(super) fn of_sqlite(path: &Path, error: &rusqlite::Error) -> Self {
        use ErrorCode::*;
        let (code, detail) = match error {
            // Its text would quote the whole query.
            rusqlite::Error::SqlInputError { error, msg, .. } => (Some(error.code), msg.clone()),
            _ => (error.sqlite_error_code(), error.to_string()),
        };
        let cause = match code {
            // A reader is told `ReadOnly` while the log waits for its owner to put it in order.
            Some(DatabaseBusy | DatabaseLocked | FileLockingProtocolFailed | ReadOnly) => Cause::Locked,
            Some(DatabaseCorrupt | NotADatabase) => Cause::Damaged,
            // A table or column is missing, or has another type.
            Some(Unknown) | None => Cause::Newer,
            Some(_) => Cause::Unreadable,
        };
        Self::new(cause, path, detail)
    }

    pub fn as_error(&self) -> Error {
        Error::new(&self.message).hint(match self.cause {
            Cause::Locked => "The next command tries again. If it stays locked, restart the program that owns it.",
            Cause::Damaged => "What was imported is kept. Restore the file, or let the program that owns it mend it.",
            Cause::Newer => "What was imported is kept. Upgrade brain, then run `brain index`.",
            Cause::Unreadable => "Check the file's permissions, then run `brain index`.",
        })
    }
}
