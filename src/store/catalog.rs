//! The index's metadata: sessions, their files and costs, and how far each transcript was read.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Home;
use super::archive::Header;
use crate::agents::discover::Found;
use crate::agents::reader::Cursor;
use crate::error::Result;
use crate::identity::{Place, Tie, Visited};
use crate::privacy::Redacted;
use crate::text::hash;
use crate::transcript::digest::{Digest, Notes, Spend};
use crate::transcript::{Access, Millis};

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS sources (key INTEGER PRIMARY KEY, scope INTEGER, stamp INTEGER, passages INTEGER, blocks BLOB, retired BLOB, deferred INTEGER, damaged INTEGER);
    CREATE INDEX IF NOT EXISTS sources_by_scope ON sources (scope, passages);
    CREATE INDEX IF NOT EXISTS sources_deferred ON sources (key) WHERE deferred;
    CREATE TABLE IF NOT EXISTS cursors (key INTEGER PRIMARY KEY, stamp INTEGER, session INTEGER, path TEXT, state BLOB);
    CREATE INDEX IF NOT EXISTS cursors_by_session ON cursors (session, stamp);
    CREATE TABLE IF NOT EXISTS anchors (event INTEGER PRIMARY KEY, session INTEGER);
    CREATE TABLE IF NOT EXISTS places (key INTEGER PRIMARY KEY, place BLOB, tie BLOB, recency INTEGER, files BLOB);
    CREATE TABLE IF NOT EXISTS stray_branches (place INTEGER, branch TEXT, PRIMARY KEY (place, branch)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS sessions (key INTEGER PRIMARY KEY, id TEXT, place INTEGER, started INTEGER, ended INTEGER, task TEXT COLLATE NOCASE, summary BLOB);
    CREATE INDEX IF NOT EXISTS sessions_by_end ON sessions (ended, started);
    CREATE INDEX IF NOT EXISTS sessions_by_task ON sessions (task, ended, started) WHERE task IS NOT NULL;
    CREATE INDEX IF NOT EXISTS sessions_by_length ON sessions (ended - started);
    CREATE INDEX IF NOT EXISTS sessions_by_id ON sessions (id);
    CREATE TABLE IF NOT EXISTS details (key INTEGER PRIMARY KEY, tools BLOB, minutes BLOB, notes BLOB);
    CREATE TABLE IF NOT EXISTS files (session INTEGER, path TEXT, name TEXT, changed INTEGER, PRIMARY KEY (session, path)) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS files_by_name ON files (name);";

pub fn path(home: &Home) -> PathBuf {
    home.index().join("catalog.db")
}

/// Stands for a transcript file, whose path may not be fit to store.
pub fn path_key(path: &Path) -> u64 {
    hash(path.as_os_str().as_encoded_bytes())
}

pub struct Catalog(Connection);

/// When a transcript file was last read.
pub(crate) struct LastRead {
    pub stamp: u64,
    pub session: u64,
}

/// A transcript file that was read.
pub struct ReadFile {
    pub key: u64,
    /// `None` where it holds something private.
    pub path: Option<PathBuf>,
    pub session: u64,
    pub cursor: Cursor,
}

/// An archived session, or the Markdown of a working tree, as it was last indexed.
#[derive(Debug, Clone, Default)]
pub struct Source {
    pub known: bool,
    /// `None` while it is being indexed, so that one left half done is done again.
    pub stamp: Option<u64>,
    pub scope: u64,
    pub passages: u64,
    pub blocks: Vec<u64>,
    /// The text and replacement of each retired item.
    pub retired: Vec<(String, Option<String>)>,
    /// Its blocks are older than its stamp, as nothing has searched since it changed.
    pub is_deferred: bool,
    /// Its archive file lacks events.
    pub is_damaged: bool,
}

#[derive(Debug, Clone, Default, Serialize, serde::Deserialize)]
pub struct Session {
    pub key: u64,
    pub id: String,
    pub agent: String,
    pub place: u64,
    pub title: String,
    pub task: Option<String>,
    pub branches: Vec<String>,
    /// When it moved to each branch; empty if it used only one.
    pub switches: Vec<(Millis, String)>,
    pub started: Millis,
    pub ended: Millis,
    pub messages: u32,
    /// By model.
    pub spending: Vec<(String, Spend)>,
    pub is_pulled: bool,
    /// The teammate who shared it; `None` for the user's own.
    pub author: Option<String>,
    /// Its archive file lacks events.
    pub is_damaged: bool,
}

impl Session {
    pub fn branch_at(&self, time: Millis) -> Option<&String> {
        let switch = self.switches.iter().rfind(|(since, _)| *since <= time).or(self.switches.first());
        switch.map(|(_, branch)| branch).or(self.branches.last())
    }

    /// `None` when it used only models without a price.
    pub fn cost(&self) -> Option<f64> {
        let priced = self.spending.iter().filter_map(|(_, spend)| spend.usd);
        priced.reduce(|sum, usd| sum + usd).or(self.spending.is_empty().then_some(0.0))
    }
}

/// Which sessions to read, from the cheapest test to the dearest.
pub struct Selection<'a> {
    /// They were running at some time in it.
    pub period: std::ops::Range<Millis>,
    pub task: Option<&'a str>,
    /// Takes a session's key and its place.
    pub may_want: &'a dyn Fn(u64, u64) -> bool,
    pub wants: &'a dyn Fn(&Session) -> bool,
}

fn packed(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok(postcard::to_stdvec(value)?)
}

fn unpacked<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    postcard::from_bytes(row.get_ref(column)?.as_blob()?)
        .map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))
}

fn key_at(row: &Row, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

impl Catalog {
    pub fn open(home: &Home, to_write: bool) -> Result<Self> {
        let access = if to_write {
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE
        } else {
            OpenFlags::SQLITE_OPEN_READ_WRITE
        };
        let connection = Connection::open_with_flags(path(home), access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        // A reader that closed last would otherwise write to the file, and break its seal.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        if to_write {
            connection.execute_batch(&format!(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8000; BEGIN; {SCHEMA}"
            ))?;
        } else {
            // One snapshot for the whole query, which also spares each statement its own lock. The first read opens
            // all of its files.
            connection.execute_batch("BEGIN; PRAGMA schema_version")?;
        }
        Ok(Self(connection))
    }

    pub(crate) fn commit(&self) -> Result<()> {
        Ok(self.0.execute_batch("COMMIT; BEGIN")?)
    }

    pub(crate) fn close(self) -> Result<()> {
        self.0.execute_batch("COMMIT")?;
        // A reader in the middle of a query makes this do less, which is harmless.
        self.0.busy_timeout(std::time::Duration::from_millis(20))?;
        Ok(self.0.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?)
    }

    fn run(&self, sql: &str, values: impl rusqlite::Params) -> Result<()> {
        Ok(self.0.prepare_cached(sql)?.execute(values).map(drop)?)
    }

    fn all<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        values: impl rusqlite::Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<C> {
        Ok(self.0.prepare_cached(sql)?.query_map(values, read)?.collect::<rusqlite::Result<C>>()?)
    }

    fn one<T>(&self, sql: &str, key: u64, read: impl FnOnce(&Row) -> rusqlite::Result<T>) -> Result<Option<T>> {
        Ok(self.0.prepare_cached(sql)?.query_row([key.cast_signed()], read).optional()?)
    }

    pub fn source(&self, key: u64) -> Result<Source> {
        let read = |row: &Row| {
            let stamp = row.get::<_, Option<i64>>(0)?.map(i64::cast_unsigned);
            Ok(Source {
                known: true,
                stamp,
                scope: key_at(row, 1)?,
                passages: key_at(row, 2)?,
                blocks: unpacked(row, 3)?,
                retired: unpacked(row, 4)?,
                is_deferred: row.get(5)?,
                is_damaged: row.get(6)?,
            })
        };
        Ok(self
            .one(
                "SELECT stamp, scope, passages, blocks, retired, deferred, damaged FROM sources WHERE key = ?",
                key,
                read,
            )?
            .unwrap_or_default())
    }

    pub(crate) fn put_source(&self, key: u64, source: &Source) -> Result<()> {
        let values = params![
            key.cast_signed(),
            source.scope.cast_signed(),
            source.stamp.map(u64::cast_signed),
            source.passages.cast_signed(),
            packed(&source.blocks)?,
            packed(&source.retired)?,
            source.is_deferred,
            source.is_damaged
        ];
        self.run("INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)
    }

    /// The stamp that each archived session had when it was indexed.
    pub(crate) fn archive_stamps(&self) -> Result<HashMap<u64, Option<u64>>> {
        self.all("SELECT key, stamp FROM sources WHERE key != scope", [], |row| {
            Ok((key_at(row, 0)?, row.get::<_, Option<i64>>(1)?.map(i64::cast_unsigned)))
        })
    }

    pub(crate) fn deferred(&self) -> Result<Vec<u64>> {
        self.all("SELECT key FROM sources WHERE deferred", [], |row| key_at(row, 0))
    }

    /// The keys of the sessions whose archive files lack events.
    pub fn damaged(&self) -> Result<Vec<u64>> {
        self.all("SELECT key FROM sources WHERE damaged", [], |row| key_at(row, 0))
    }

    pub fn passages_in(&self, scope: u64) -> Result<u64> {
        Ok(self
            .one("SELECT coalesce(sum(passages), 0) FROM sources WHERE scope = ?", scope, |row| key_at(row, 0))?
            .unwrap_or(0))
    }

    /// By [`path_key`].
    pub(crate) fn cursor_stamps(&self) -> Result<HashMap<u64, LastRead>> {
        self.all("SELECT key, stamp, session FROM cursors", [], |row| {
            Ok((key_at(row, 0)?, LastRead { stamp: key_at(row, 1)?, session: key_at(row, 2)? }))
        })
    }

    pub(crate) fn cursor(&self, path: &Path) -> Result<Option<Cursor>> {
        self.one("SELECT state FROM cursors WHERE key = ?", path_key(path), |row| unpacked(row, 0))
    }

    pub fn read_files(&self) -> Result<Vec<ReadFile>> {
        self.all("SELECT key, path, session, state FROM cursors", [], |row| {
            let path = row.get::<_, Option<String>>(1)?.map(PathBuf::from);
            Ok(ReadFile { key: key_at(row, 0)?, path, session: key_at(row, 2)?, cursor: unpacked(row, 3)? })
        })
    }

    /// The file's path is stored only if redaction left it as it is, and its session is kept.
    pub(crate) fn put_cursor(
        &self,
        file: &Found,
        redacted_path: &Redacted<String>,
        stamp: u64,
        session: u64,
        cursor: &Redacted<Cursor>,
    ) -> Result<()> {
        let path = Some(redacted_path.as_str()).filter(|path| Path::new(path) == file.path && !cursor.is_left_out);
        self.run(
            "INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, ?, ?)",
            params![
                path_key(&file.path).cast_signed(),
                stamp.cast_signed(),
                session.cast_signed(),
                path,
                packed(cursor)?
            ],
        )
    }

    /// Makes the next import read a session's files from their start. Returns whether any had been read.
    pub(crate) fn rewind(&self, session: u64) -> Result<bool> {
        self.run("DELETE FROM cursors WHERE session = ?", [session.cast_signed()])?;
        Ok(self.0.changes() > 0)
    }

    pub(crate) fn anchor(&self, event: u64) -> Result<Option<u64>> {
        self.one("SELECT session FROM anchors WHERE event = ?", event, |row| key_at(row, 0))
    }

    pub(crate) fn put_anchor(&self, event: u64, session: u64) -> Result<()> {
        self.run("INSERT OR IGNORE INTO anchors VALUES (?, ?)", [event.cast_signed(), session.cast_signed()])
    }

    pub(crate) fn remove_session(&self, key: u64) -> Result<()> {
        let tables = ["sessions WHERE key", "details WHERE key", "files WHERE session", "sources WHERE key"];
        tables.iter().try_for_each(|table| self.run(&format!("DELETE FROM {table} = ?"), [key.cast_signed()]))
    }

    pub(crate) fn put_session(&self, key: u64, header: Header, digest: Digest, is_damaged: bool) -> Result<()> {
        self.put_place(&digest)?;
        let mut by_model: BTreeMap<String, Spend> = BTreeMap::new();
        digest.spending.iter().for_each(|((_, model), spend)| by_model.entry(model.clone()).or_default().add(spend));
        let Digest { title, task, branches, switches, started, ended, messages, .. } = digest;
        let (place, spending) = (digest.place.key(), by_model.into_iter().collect());
        let session = Session {
            key,
            id: header.id,
            agent: header.agent,
            place,
            title,
            task,
            switches: if branches.len() > 1 { switches } else { Vec::new() },
            branches,
            started,
            ended,
            messages,
            spending,
            is_pulled: header.pulled.is_some(),
            author: header.pulled.filter(|pulled| !pulled.is_own).map(|pulled| pulled.author),
            is_damaged,
        };
        let key = key.cast_signed();
        self.run(
            "INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?)",
            params![key, session.id, place.cast_signed(), started, ended, session.task, packed(&session)?],
        )?;
        self.run(
            "INSERT INTO details VALUES (?, ?, ?, ?)",
            params![key, packed(&digest.tools)?, packed(&digest.spending)?, packed(&digest.notes)?],
        )?;
        let insert = |(path, access): (&String, &Access)| {
            self.run(
                "INSERT INTO files VALUES (?, ?, ?, ?)",
                params![key, path, path.rsplit('/').next(), *access == Access::Changed],
            )
        };
        digest.files.iter().try_for_each(insert)
    }

    pub(crate) fn oldest_end(&self) -> Result<Option<Millis>> {
        Ok(self.0.query_row("SELECT min(ended) FROM sessions WHERE ended > 0", [], |row| row.get(0))?)
    }

    fn put_place(&self, digest: &Digest) -> Result<()> {
        /// Enough to tell whether a folder holds the project that a session worked on.
        const FILES_OF_STRAY: usize = 20;
        let key = digest.place.key().cast_signed();
        let none = packed(&Vec::<String>::new())?;
        self.run(
            "INSERT INTO places VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET place = ?2, recency = ?4 WHERE recency < ?4",
            params![key, packed(&digest.place)?, packed(&digest.place.tie)?, digest.started, none],
        )?;
        if !digest.place.is_stray() {
            return Ok(());
        }
        let files: Vec<&String> = digest.files.keys().take(FILES_OF_STRAY).collect();
        if !files.is_empty() {
            let sql = "UPDATE places SET files = ? WHERE key = ? AND (recency <= ? OR files = ?)";
            self.run(sql, params![packed(&files)?, key, digest.started, none])?;
        }
        for branch in &digest.branches {
            self.run("INSERT OR IGNORE INTO stray_branches VALUES (?, ?)", params![key, branch])?;
        }
        Ok(())
    }

    pub fn places(&self) -> Result<HashMap<u64, Visited>> {
        let mut places: HashMap<u64, Visited> =
            self.all("SELECT key, place, tie, recency, files FROM places", [], |row| {
                let place = Place { tie: unpacked::<Tie>(row, 2)?, ..unpacked(row, 1)? };
                Ok((
                    key_at(row, 0)?,
                    Visited { place, recency: row.get(3)?, files: unpacked(row, 4)?, branches: Vec::new() },
                ))
            })?;
        if places.values().any(|visited| visited.place.is_stray()) {
            let branches: Vec<(u64, String)> =
                self.all("SELECT place, branch FROM stray_branches", [], |row| Ok((key_at(row, 0)?, row.get(1)?)))?;
            for (place, branch) in branches {
                places.entry(place).or_default().branches.push(branch);
            }
        }
        Ok(places)
    }

    /// The newest `limit` sessions that `selection` wants, newest first.
    pub fn sessions(&self, selection: &Selection, limit: usize) -> Result<Vec<Session>> {
        let Selection { period, task, may_want, wants } = selection;
        // The longest session bounds how late one can end that started within the period.
        let running = "ended >= ?1 AND started < ?2
            AND ended <= ?2 + (SELECT ended - started FROM sessions ORDER BY ended - started DESC LIMIT 1)
            ORDER BY ended DESC, started DESC, key DESC";
        let condition = match task {
            Some(_) => format!("task = ?3 AND {running}"),
            // Reading the table in its own order is faster than through an index when all of it is wanted.
            None if limit == usize::MAX && period.start == Millis::MIN => "?3 IS NULL AND +started < ?2".into(),
            None => format!("?3 IS NULL AND {running}"),
        };
        let mut query =
            self.0.prepare_cached(&format!("SELECT key, place, summary FROM sessions WHERE {condition}"))?;
        let read = |row: &Row| {
            let session = may_want(key_at(row, 0)?, key_at(row, 1)?).then(|| unpacked(row, 2)).transpose()?;
            Ok(session.filter(|session| wants(session)))
        };
        let rows = query.query_map(params![period.start, period.end, task], read)?;
        let mut sessions = rows.filter_map(Result::transpose).take(limit).collect::<rusqlite::Result<Vec<_>>>()?;
        sessions.sort_unstable_by_key(|own| std::cmp::Reverse((own.ended, own.started, own.key.cast_signed())));
        Ok(sessions)
    }

    pub fn session(&self, key: u64) -> Result<Option<Session>> {
        self.one("SELECT summary FROM sessions WHERE key = ?", key, |row| unpacked(row, 0))
    }

    pub fn sessions_with_prefix(&self, prefix: &str) -> Result<Vec<Session>> {
        self.all(
            "SELECT summary FROM sessions WHERE id >= ?1 AND id < ?1 || char(1114111) ORDER BY id LIMIT 10",
            [prefix],
            |row| unpacked(row, 0),
        )
    }

    pub fn tools(&self, key: u64) -> Result<BTreeMap<String, u32>> {
        Ok(self.one("SELECT tools FROM details WHERE key = ?", key, |row| unpacked(row, 0))?.unwrap_or_default())
    }

    /// See [`Digest::spending`].
    pub fn minutes(&self, key: u64) -> Result<Vec<((Millis, String), Spend)>> {
        Ok(self.one("SELECT minutes FROM details WHERE key = ?", key, |row| unpacked(row, 0))?.unwrap_or_default())
    }

    pub fn notes(&self, key: u64) -> Result<Notes> {
        Ok(self.one("SELECT notes FROM details WHERE key = ?", key, |row| unpacked(row, 0))?.unwrap_or_default())
    }

    /// Passes each file that a session touched to `visit`.
    pub fn each_file(&self, key: u64, mut visit: impl FnMut(&str, Access)) -> Result<()> {
        self.all("SELECT path, changed FROM files WHERE session = ?", [key.cast_signed()], |row| {
            visit(row.get_ref(0)?.as_str()?, if row.get(1)? { Access::Changed } else { Access::Read });
            Ok(())
        })
    }

    pub fn files(&self, key: u64) -> Result<Vec<(String, Access)>> {
        let mut files = Vec::new();
        self.each_file(key, |path, access| files.push((path.to_owned(), access))).map(|()| files)
    }

    pub fn changed_files(&self, key: u64) -> Result<Vec<String>> {
        let sql = "SELECT path FROM files WHERE session = ? AND changed";
        self.all(sql, [key.cast_signed()], |row| row.get(0))
    }

    /// The sessions that read or changed a path which `matches` accepts. `name`, its last part, makes that quick.
    pub fn sessions_touching(&self, name: Option<&str>, matches: impl Fn(&str) -> bool) -> Result<HashSet<u64>> {
        let read = |row: &Row| Ok(matches(row.get_ref(1)?.as_str()?).then_some(key_at(row, 0)?));
        let rows: Vec<Option<u64>> = match name {
            Some(name) => self.all("SELECT session, path FROM files WHERE name = ?", [name], read)?,
            None => self.all("SELECT session, path FROM files", [], read)?,
        };
        Ok(rows.into_iter().flatten().collect())
    }
}
