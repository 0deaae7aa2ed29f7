//! Opens another program's database so that nothing is written or created, and no commit has to wait.
//!
//! SQLite's plain read-only mode falls short of that. It creates `-wal` and `-shm` files and cannot remove them, it
//! writes to the `-shm` file, and without a write-ahead log its readers lock writers out. So there are two ways in:
//!
//! - Beside a log and its `-shm` file, as a reader of that log. Writers go on, and each read is one short transaction.
//!   As with any such reader, the owner cannot do away with its log until the connection is closed.
//! - Otherwise without any lock. The files are looked at before and after each read, and a read during which they
//!   changed is thrown away and repeated.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::{Cause, Trouble};

pub(super) const LOG: &str = "-wal";
const JOURNAL: &str = "-journal";
/// The start of the file, which counts the commits that use no log.
const HEADER_BYTES: u64 = 100;
/// Between two tries. A commit takes about this long.
const PAUSE: Duration = Duration::from_millis(2);
const TRIES_FOR_A_QUERY: u32 = 4;
const TRIES_WITH_PATIENCE: u32 = 150;

/// As the parameters of SQLite's address for a file.
const AS_READER_OF_LOG: &str = "readonly_shm=1";
const WITHOUT_LOG: &str = "immutable=1";
const LOG_WITHOUT_LOCKS: &str = if cfg!(windows) { "vfs=win32-none" } else { "vfs=unix-none" };

pub struct Database {
    path: PathBuf,
    tries: u32,
    open: Option<Open>,
}

struct Open {
    connection: Connection,
    /// For a connection without locks, how the files were when it was made.
    valid_for: Option<Appearance>,
}

#[derive(PartialEq)]
struct Appearance {
    stamp: u64,
    header: Vec<u8>,
}

impl Database {
    /// The file is opened by the first read.
    pub fn at(path: &Path) -> Self {
        Self { path: path.to_owned(), tries: TRIES_FOR_A_QUERY, open: None }
    }

    /// Outlasts a slow commit, which a query should not wait for.
    pub fn with_patience(self) -> Self {
        Self { tries: TRIES_WITH_PATIENCE, ..self }
    }

    /// Runs `read` on one state of the database. It should be brief, as the owner cannot empty its log meanwhile.
    pub fn snapshot<T>(&mut self, mut read: impl FnMut(&Connection) -> rusqlite::Result<T>) -> Result<T, Trouble> {
        for _ in 1..self.tries {
            match self.try_snapshot(&mut read) {
                Err(trouble) if trouble.cause == Cause::Locked => std::thread::sleep(PAUSE),
                outcome => return outcome,
            }
        }
        self.try_snapshot(&mut read)
    }

    fn try_snapshot<T>(&mut self, read: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, Trouble> {
        let open = match self.open.take() {
            Some(open) if self.is_valid(&open) => open,
            _ => self.connect()?,
        };
        let outcome = open.connection.unchecked_transaction().and_then(|transaction| read(&transaction));
        if !self.is_valid(&open) {
            return Err(self.being_written());
        }
        let value = outcome.map_err(|error| Trouble::of_sqlite(&self.path, &error))?;
        self.open = Some(open);
        Ok(value)
    }

    fn is_valid(&self, open: &Open) -> bool {
        open.valid_for.as_ref().is_none_or(|then| self.appearance().is_ok_and(|now| now == *then))
    }

    fn connect(&self) -> Result<Open, Trouble> {
        let trouble = |error| Trouble::of_sqlite(&self.path, &error);
        // SQLite would delete a log that it finds beside an empty file.
        let has_log = || side_file(&self.path, LOG).is_file() && self.path.metadata().is_ok_and(|file| file.len() > 0);
        if has_log() {
            match self.connection(AS_READER_OF_LOG) {
                Ok(connection) => return Ok(Open { connection, valid_for: None }),
                // There is no `-shm` file, so nobody has the database open.
                Err(error) if error.sqlite_error_code() == Some(ErrorCode::CannotOpen) => {}
                Err(error) => return Err(trouble(error)),
            }
        }
        let before = self.appearance()?;
        match self.connection(if has_log() { LOG_WITHOUT_LOCKS } else { WITHOUT_LOG }) {
            Ok(connection) => Ok(Open { connection, valid_for: Some(before) }),
            Err(_) if self.appearance()? != before => Err(self.being_written()),
            Err(error) => Err(trouble(error)),
        }
    }

    fn connection(&self, way_in: &str) -> rusqlite::Result<Connection> {
        let path = percent_encode(self.path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(format!("file:{path}?{way_in}"), flags)
            // The message would repeat the address.
            .map_err(|error| match error {
                rusqlite::Error::SqliteFailure(code, _) => rusqlite::Error::SqliteFailure(code, None),
                other => other,
            })?;
        connection.busy_timeout(Duration::ZERO)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        if way_in == LOG_WITHOUT_LOCKS {
            // This keeps the log's index in memory, in place of a `-shm` file. It takes no lock here.
            connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
        }
        connection.query_row("PRAGMA schema_version", [], |_| Ok(()))?;
        Ok(connection)
    }

    /// Fails while a commit is half written. Closing a file drops this process's locks on it, so this is not for use
    /// beside a reader of the log.
    fn appearance(&self) -> Result<Appearance, Trouble> {
        let unreadable = |error: io::Error| Trouble::new(Cause::Unreadable, &self.path, error);
        let file = File::open(&self.path).map_err(unreadable)?;
        if is_locked_by_writer(&file) || is_in_use(&side_file(&self.path, JOURNAL)) {
            return Err(self.being_written());
        }
        let mut header = Vec::new();
        (&file).take(HEADER_BYTES).read_to_end(&mut header).map_err(unreadable)?;
        Ok(Appearance { stamp: super::stamp(&self.path, &file.metadata().map_err(unreadable)?).digest, header })
    }

    fn being_written(&self) -> Trouble {
        Trouble::new(Cause::Locked, &self.path, "a write is under way")
    }
}

/// SQLite keeps these beside the file that a link leads to.
pub(super) fn side_file(path: &Path, suffix: &str) -> PathBuf {
    let target = path.is_symlink().then(|| dunce::canonicalize(path).ok()).flatten();
    let mut name = target.unwrap_or_else(|| path.to_owned()).into_os_string();
    name.push(suffix);
    name.into()
}

/// A journal that is done with is deleted, emptied, or made to start with zeros.
fn is_in_use(journal: &Path) -> bool {
    let mut first = [0];
    journal.is_file() && File::open(journal).and_then(|mut file| file.read_exact(&mut first)).is_ok() && first != [0]
}

/// Asks without taking a lock.
#[cfg(unix)]
fn is_locked_by_writer(file: &File) -> bool {
    use rustix::process::{Flock, FlockType, fcntl_getlk};
    /// A writer locks this byte before it changes the file.
    const PENDING_BYTE: u64 = 1 << 30;
    let lock = Flock { start: PENDING_BYTE, length: 1, ..Flock::from(FlockType::ReadLock) };
    fcntl_getlk(file, &lock).is_ok_and(|holder| holder.is_some())
}

/// There is no way to ask, so the journal alone tells.
#[cfg(not(unix))]
fn is_locked_by_writer(_: &File) -> bool {
    false
}
