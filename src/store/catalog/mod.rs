//! The index's metadata, in SQLite. `schema.sql` has the tables, and each file here the queries of one subject.

mod bookmarks;
mod places;
mod sessions;
mod sources;

use std::path::PathBuf;
use std::time::Duration;

pub use bookmarks::{ReadFile, TO_BE_READ, path_key};
use rusqlite::config::DbConfig;
use rusqlite::{CachedStatement, Connection, OpenFlags, OptionalExtension, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use sessions::{IndexedSession, ModelSpend, Selection};
pub use sources::Source;

use super::{Home, damage};
use crate::error::Result;

const SCHEMA: &str = include_str!("schema.sql");
/// How long a writer that is done waits for readers, so that it can empty the write-ahead log.
const WAIT_FOR_READERS: Duration = Duration::from_millis(20);

pub fn path(home: &Home) -> PathBuf {
    home.index().join("catalog.db")
}

/// It is always inside a transaction.
pub struct Catalog {
    connection: Connection,
}

fn packed(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok(postcard::to_stdvec(value)?)
}

fn unpacked<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    postcard::from_bytes(row.get_ref(column)?.as_blob()?)
        .map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))
}

/// SQLite's integers are signed, so keys are stored with the same bits and read back here.
fn unsigned(row: &Row, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

impl Catalog {
    pub fn open(home: &Home, to_write: bool) -> Result<Self> {
        let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        flags.set(OpenFlags::SQLITE_OPEN_CREATE, to_write);
        let connection = Connection::open_with_flags(path(home), flags).map_err(damage)?;
        // A reader that closed last would otherwise write to the file, and break its seal.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).map_err(damage)?;
        let start = if to_write {
            &format!(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8000; BEGIN; {SCHEMA}"
            )
        } else {
            // One snapshot for the whole query, which also spares each statement its own lock. The first read opens
            // all of its files.
            "BEGIN; PRAGMA schema_version"
        };
        connection.execute_batch(start).map_err(damage)?;
        Ok(Self { connection })
    }

    pub(crate) fn commit(&self) -> Result<()> {
        self.connection.execute_batch("COMMIT; BEGIN").map_err(damage)
    }

    pub(crate) fn close(self) -> Result<()> {
        self.connection.execute_batch("COMMIT").map_err(damage)?;
        // A reader in the middle of a query makes this do less, which is harmless.
        self.connection.busy_timeout(WAIT_FOR_READERS).map_err(damage)?;
        self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(())).map_err(damage)
    }

    fn prepare(&self, sql: &str) -> Result<CachedStatement<'_>> {
        self.connection.prepare_cached(sql).map_err(damage)
    }

    fn run(&self, sql: &str, values: impl rusqlite::Params) -> Result<()> {
        self.prepare(sql)?.execute(values).map(drop).map_err(damage)
    }

    /// Every row of a query.
    fn all<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        values: impl rusqlite::Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<C> {
        self.prepare(sql)?.query_map(values, read).and_then(Iterator::collect).map_err(damage)
    }

    /// The row of a query whose one parameter is `key`.
    fn one<T>(&self, sql: &str, key: u64, read: impl FnOnce(&Row) -> rusqlite::Result<T>) -> Result<Option<T>> {
        self.prepare(sql)?.query_row([key.cast_signed()], read).optional().map_err(damage)
    }
}
