//! The archived sessions, with their costs, tools and files.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::{Catalog, packed, unpacked, unsigned};
use crate::error::Result;
use crate::store::archive::Header;
use crate::store::damage;
use crate::transcript::digest::{BranchSwitch, Digest, Notes, Substance};
use crate::transcript::spending::{ModelMinute, Spend};
use crate::transcript::{Access, FileUse, Millis};

/// What the index knows of a session's transcript.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct IndexedSession {
    pub key: u64,
    pub id: String,
    pub agent: String,
    pub place: u64,
    pub title: String,
    pub task: Option<String>,
    pub branches: Vec<String>,
    /// When it moved to each branch; empty if it used only one.
    pub switches: Vec<BranchSwitch>,
    pub started: Millis,
    pub ended: Millis,
    pub messages: u32,
    pub substance: Substance,
    pub spending: Vec<ModelSpend>,
    pub is_pulled: bool,
    /// The teammate who shared it; `None` for the user's own.
    pub author: Option<String>,
    /// Its archive file lacks events.
    pub is_damaged: bool,
}

/// What a whole session spent on one model.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ModelSpend {
    pub model: String,
    pub spend: Spend,
}

impl IndexedSession {
    fn new(key: u64, header: Header, digest: &Digest, is_damaged: bool) -> Self {
        let mut by_model: BTreeMap<String, Spend> = BTreeMap::new();
        for (ModelMinute { model, .. }, spend) in &digest.spending {
            by_model.entry(model.clone()).or_default().add(spend);
        }
        Self {
            key,
            id: header.id,
            agent: header.agent,
            place: digest.place.key(),
            title: digest.title.clone(),
            task: digest.task.clone(),
            branches: digest.branches.clone(),
            switches: if digest.branches.len() > 1 { digest.switches.clone() } else { Vec::new() },
            started: digest.started,
            ended: digest.ended,
            messages: digest.messages,
            substance: digest.substance(),
            spending: by_model.into_iter().map(|(model, spend)| ModelSpend { model, spend }).collect(),
            is_pulled: header.pulled.is_some(),
            author: header.pulled.filter(|pulled| !pulled.is_own).map(|pulled| pulled.author),
            is_damaged,
        }
    }

    pub fn branch_at(&self, time: Millis) -> Option<&String> {
        let switch = self.switches.iter().rfind(|switch| switch.since <= time).or(self.switches.first());
        switch.map(|switch| &switch.branch).or(self.branches.last())
    }

    /// On all models together.
    pub fn spend(&self) -> Spend {
        let mut whole = Spend::default();
        for ModelSpend { spend, .. } in &self.spending {
            whole.add(spend);
        }
        whole
    }
}

/// Which sessions to read, from the cheapest test to the dearest.
pub struct Selection<'a> {
    /// They were running at some time in it.
    pub period: std::ops::Range<Millis>,
    pub task: Option<&'a str>,
    /// Takes a session's key and its place.
    pub may_want: &'a dyn Fn(u64, u64) -> bool,
    pub wants: &'a dyn Fn(&IndexedSession) -> bool,
}

impl Catalog {
    pub(crate) fn remove_session(&self, key: u64) -> Result<()> {
        for sql in [
            "DELETE FROM sessions WHERE key = ?",
            "DELETE FROM details WHERE key = ?",
            "DELETE FROM files WHERE session = ?",
            "DELETE FROM sources WHERE key = ?",
        ] {
            self.run(sql, [key.cast_signed()])?;
        }
        Ok(())
    }

    pub(crate) fn put_session(&self, key: u64, header: Header, digest: Digest, is_damaged: bool) -> Result<()> {
        self.put_place(&digest)?;
        let session = IndexedSession::new(key, header, &digest, is_damaged);
        let key = key.cast_signed();
        let place = session.place.cast_signed();
        self.run(
            "INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?)",
            params![key, session.id, place, session.started, session.ended, session.task, packed(&session)?],
        )?;
        self.run(
            "INSERT INTO details VALUES (?, ?, ?, ?)",
            params![key, packed(&digest.tools)?, packed(&digest.spending)?, packed(&digest.notes)?],
        )?;
        for (path, access) in &digest.files {
            let name = path.rsplit('/').next();
            self.run("INSERT INTO files VALUES (?, ?, ?, ?)", params![key, path, name, *access == Access::Changed])?;
        }
        Ok(())
    }

    pub(crate) fn oldest_end(&self) -> Result<Option<Millis>> {
        self.connection
            .query_row("SELECT min(ended) FROM sessions WHERE ended > 0", [], |row| row.get(0))
            .map_err(damage)
    }

    /// The newest `limit` sessions that `selection` wants, newest first.
    pub fn sessions(&self, selection: &Selection, limit: usize) -> Result<Vec<IndexedSession>> {
        self.read_sessions(selection, limit).map_err(damage)
    }

    fn read_sessions(&self, selection: &Selection, limit: usize) -> rusqlite::Result<Vec<IndexedSession>> {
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
        let sql = format!("SELECT key, place, summary FROM sessions WHERE {condition}");
        let mut query = self.connection.prepare_cached(&sql)?;
        let mut rows = query.query(params![period.start, period.end, task])?;
        let mut sessions = Vec::new();
        while sessions.len() < limit
            && let Some(row) = rows.next()?
        {
            if may_want(unsigned(row, 0)?, unsigned(row, 1)?) {
                let session: IndexedSession = unpacked(row, 2)?;
                if wants(&session) {
                    sessions.push(session);
                }
            }
        }
        sessions.sort_unstable_by_key(|session| Reverse((session.ended, session.started, session.key.cast_signed())));
        Ok(sessions)
    }

    pub fn session(&self, key: u64) -> Result<Option<IndexedSession>> {
        self.one("SELECT summary FROM sessions WHERE key = ?", key, |row| unpacked(row, 0))
    }

    /// Up to ten sessions whose ids start with `prefix`. 1114111 is the highest code point.
    pub fn sessions_with_prefix(&self, prefix: &str) -> Result<Vec<IndexedSession>> {
        self.all(
            "SELECT summary FROM sessions WHERE id >= ?1 AND id < ?1 || char(1114111) ORDER BY id LIMIT 10",
            [prefix],
            |row| unpacked(row, 0),
        )
    }

    pub fn tools(&self, key: u64) -> Result<BTreeMap<String, u32>> {
        Ok(self.one("SELECT tools FROM details WHERE key = ?", key, |row| unpacked(row, 0))?.unwrap_or_default())
    }

    /// What a session spent, minute by minute.
    pub fn minutes(&self, key: u64) -> Result<BTreeMap<ModelMinute, Spend>> {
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

    pub fn files(&self, key: u64) -> Result<Vec<FileUse>> {
        let mut files = Vec::new();
        self.each_file(key, |path, access| files.push(FileUse { path: path.to_owned(), access }))?;
        Ok(files)
    }

    pub fn changed_files(&self, key: u64) -> Result<Vec<String>> {
        let sql = "SELECT path FROM files WHERE session = ? AND changed";
        self.all(sql, [key.cast_signed()], |row| row.get(0))
    }

    /// The sessions that read or changed a path which `matches` accepts. `name`, its last part, makes that quick.
    pub fn sessions_touching(&self, name: Option<&str>, matches: impl Fn(&str) -> bool) -> Result<HashSet<u64>> {
        let read = |row: &Row| Ok(matches(row.get_ref(1)?.as_str()?).then_some(unsigned(row, 0)?));
        let rows: Vec<Option<u64>> = match name {
            Some(name) => self.all("SELECT session, path FROM files WHERE name = ?", [name], read)?,
            None => self.all("SELECT session, path FROM files", [], read)?,
        };
        Ok(rows.into_iter().flatten().collect())
    }
}
