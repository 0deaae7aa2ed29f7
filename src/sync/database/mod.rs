//! The team's history in PostgreSQL.
//!
//! Invariants:
//!
//! - A session is written whole, in one transaction, and is known by the hash of its content. No clock and no
//!   sequence number decides what is new, so neither skew nor commit order can hide a session.
//! - Nothing outlives a transaction, as a pooler may give the next one to another connection. So statements are
//!   unnamed, which is what `query_typed` sends, and tables are named with their schema.
//! - Row security skips the rows that a role may not change without an error, so each change returns what it
//!   really changed.

mod access;
mod address;
mod parameters;
mod schema;
mod shared;
mod tls;
mod write;

use std::collections::BTreeSet;

pub use address::Address;
use postgres::Client;
use postgres::error::SqlState;
use postgres::types::{ToSql, Type};
use schema::{Migrated, Tables};
pub use shared::SharedSession;

use crate::error::{Error, Result};
use crate::store::archive::session_key;

/// A value for one of a statement's parameters, with its type.
type TypedValue<'a> = (&'a (dyn ToSql + Sync), Type);

pub struct Database {
    client: Client,
    /// `None` until the first sync creates them.
    tables: Option<Tables>,
}

/// The projects and authors that have sessions, spelt as they are stored.
#[derive(Default)]
pub struct Labels {
    pub projects: BTreeSet<String>,
    pub authors: BTreeSet<String>,
}

/// Says that two origins are one project.
#[derive(Debug, Clone, PartialEq)]
pub struct Rename {
    pub old_name: String,
    pub new_name: String,
}

/// What the server has of a session, without its content.
pub struct ListedSession {
    pub id: String,
    pub key: u64,
    pub project: String,
    pub author: String,
    /// The role that may change it.
    pub pushed_by: String,
    /// `None` once it is withdrawn.
    pub digest: Option<u64>,
}

impl ListedSession {
    pub fn is_withdrawn(&self) -> bool {
        self.digest.is_none()
    }
}

/// What the server has of a session, with its content.
pub struct FetchedSession {
    pub id: String,
    pub agent: String,
    pub author: String,
    pub digest: u64,
    /// One frame of an archive.
    pub events: Vec<u8>,
}

impl From<postgres::Error> for Error {
    fn from(error: postgres::Error) -> Self {
        let cause = match (error.as_db_error(), std::error::Error::source(&error)) {
            // A server's detail line can quote a row, so only its message is shown.
            (Some(refusal), _) => refusal.message().to_owned(),
            (None, Some(source)) => format!("{error}: {source}"),
            (None, None) => error.to_string(),
        };
        Error::new(format!("The team database failed: {cause}"))
            .hint("Check BRAIN_DATABASE_URL, the server and your grants, then sync again. Nothing is lost meanwhile.")
    }
}

impl Database {
    /// Connects, and changes nothing.
    pub fn open(address: &Address) -> Result<Self> {
        let mut client = address.connect()?;
        let tables = Tables::find(&mut client)?;
        Ok(Self { client, tables })
    }

    pub fn has_tables(&self) -> bool {
        self.tables.is_some()
    }

    fn is_current(&self) -> bool {
        self.tables.as_ref().is_some_and(Tables::is_current)
    }

    /// Creates or upgrades the tables, which must precede any change. Returns what the owner should be told.
    pub fn migrate(&mut self) -> Result<Vec<String>> {
        if self.is_current() {
            return Ok(Vec::new());
        }
        let Migrated { tables, notes } = schema::migrate(&mut self.client)?;
        self.tables = Some(tables);
        Ok(notes)
    }

    /// Selects from `sessions`, wherever it is. A database that was never used has no rows, and stays untouched.
    fn select(&mut self, columns: &str, condition: &str, values: &[TypedValue]) -> Result<Vec<postgres::Row>> {
        let Some(Tables { schema, .. }) = &self.tables else { return Ok(Vec::new()) };
        match self.client.query_typed(&format!("SELECT {columns} FROM {schema}.sessions WHERE {condition}"), values) {
            // Another client has upgraded the database meanwhile, which moves the table.
            Err(error) if error.code() == Some(&SqlState::UNDEFINED_TABLE) && !self.is_current() => {
                self.tables = Tables::find(&mut self.client)?;
                if self.is_current() { self.select(columns, condition, values) } else { Err(error.into()) }
            }
            rows => Ok(rows?),
        }
    }

    pub fn labels(&mut self) -> Result<Labels> {
        let mut labels = Labels::default();
        for row in self.select("DISTINCT project, author", "true", &[])? {
            labels.projects.insert(row.get("project"));
            labels.authors.insert(row.get("author"));
        }
        Ok(labels)
    }

    pub fn renames(&mut self) -> Result<Vec<Rename>> {
        if !self.is_current() {
            return Ok(Vec::new());
        }
        let rows = self.client.query_typed("SELECT old_name, new_name FROM brain.renames", &[])?;
        Ok(rows.iter().map(|row| Rename { old_name: row.get("old_name"), new_name: row.get("new_name") }).collect())
    }

    /// The sessions of these projects, those of these authors, and all that are withdrawn.
    pub fn list(&mut self, projects: &[&str], authors: &[&str]) -> Result<Vec<ListedSession>> {
        let values: [TypedValue; 2] = [(&projects, Type::TEXT_ARRAY), (&authors, Type::TEXT_ARRAY)];
        self.list_where("project = ANY($1) OR author = ANY($2) OR digest IS NULL", &values)
    }

    pub fn list_keys(&mut self, keys: &[u64]) -> Result<Vec<ListedSession>> {
        let keys: Vec<i64> = keys.iter().map(|key| key.cast_signed()).collect();
        if keys.is_empty() { Ok(Vec::new()) } else { self.list_where("key = ANY($1)", &[(&keys, Type::INT8_ARRAY)]) }
    }

    fn list_where(&mut self, condition: &str, values: &[TypedValue]) -> Result<Vec<ListedSession>> {
        let rows = self.select("id, project, author, pushed_by, digest", condition, values)?;
        let read = |row: &postgres::Row| ListedSession {
            id: row.get("id"),
            key: session_key(row.get("id")),
            project: row.get("project"),
            author: row.get("author"),
            pushed_by: row.get("pushed_by"),
            digest: row.get::<_, Option<i64>>("digest").map(i64::cast_unsigned),
        };
        Ok(rows.iter().map(read).collect())
    }

    /// Leaves out those that are withdrawn.
    pub fn fetch(&mut self, ids: &[&str]) -> Result<Vec<FetchedSession>> {
        let rows = self.select(
            "id, coalesce(agent, '') AS agent, author, digest, coalesce(events, '') AS events",
            "id = ANY($1) AND digest IS NOT NULL",
            &[(&ids, Type::TEXT_ARRAY)],
        )?;
        let read = |row: &postgres::Row| FetchedSession {
            id: row.get("id"),
            agent: row.get("agent"),
            author: row.get("author"),
            digest: row.get::<_, i64>("digest").cast_unsigned(),
            events: row.get("events"),
        };
        Ok(rows.iter().map(read).collect())
    }

    /// Whether the connected role owns the database, and so may change every row.
    pub fn is_owner(&mut self) -> Result<bool> {
        Ok(self.client.query_typed_one("SELECT brain.brain_is_owner()", &[])?.get(0))
    }
}
