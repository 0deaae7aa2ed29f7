//! The team's history in PostgreSQL.
//!
//! Invariant: a session is written whole, in one transaction, and is known by the hash of its content.
//! No clock and no sequence number decides what is new, so neither skew nor commit order can hide a session.

mod connect;

use postgres::Client;
use postgres::error::SqlState;

pub use connect::Address;

use crate::error::{Error, Result};
use crate::transcript::Millis;

/// Add a file for each change, and never edit one that was released.
const MIGRATIONS: [&str; 1] = [include_str!("migrations/1.sql")];

pub struct Database(Client);

/// What the server has of a session, without its content.
pub struct Listed {
    pub id: String,
    pub author: String,
    /// `None` once it is withdrawn.
    pub digest: Option<u64>,
}

/// A session as it leaves the machine.
pub struct Shared {
    pub id: String,
    pub key: u64,
    pub task: Option<String>,
    pub agent: String,
    pub started: Millis,
    pub ended: Millis,
    pub summary: String,
    pub tokens: u64,
    pub events: Vec<u8>,
    pub digest: u64,
    /// The role, text and time of each.
    pub messages: Vec<(&'static str, String, Millis)>,
    /// The path and action of each.
    pub files: Vec<(String, &'static str)>,
}

pub struct Fetched {
    pub id: String,
    pub agent: String,
    pub author: String,
    pub digest: u64,
    pub events: Vec<u8>,
}

impl From<postgres::Error> for Error {
    fn from(error: postgres::Error) -> Self {
        // A server's detail line can quote a row, so only its message is shown.
        let cause = error.as_db_error().map(|refusal| refusal.message().to_owned());
        let cause = cause.or_else(|| Some(format!("{error}: {}", std::error::Error::source(&error)?)));
        Error::new(format!("The team database failed: {}", cause.unwrap_or_else(|| error.to_string())))
            .hint("Check BRAIN_DATABASE_URL, the server and your grants, then sync again. Nothing is lost meanwhile.")
    }
}

/// PostgreSQL's text cannot hold a NUL.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

impl Database {
    pub fn open(address: &Address) -> Result<Self> {
        address.connect().map(Self)
    }

    fn version(client: &mut impl postgres::GenericClient) -> Result<usize> {
        let version = match client.query_one("SELECT count(*) FROM brain_migrations", &[]) {
            Err(error) if error.code() == Some(&SqlState::UNDEFINED_TABLE) => 0,
            row => row?.get::<_, i64>(0) as usize,
        };
        if version > MIGRATIONS.len() {
            return Err(Error::new("The team database was set up by a newer version").hint("Upgrade brain."));
        }
        Ok(version)
    }

    pub fn migrate(&mut self) -> Result<()> {
        if Self::version(&mut self.0)? == MIGRATIONS.len() {
            return Ok(());
        }
        let mut transaction = self.0.transaction()?;
        transaction.batch_execute(
            "SELECT pg_advisory_xact_lock(hashtext('brain_migrations'));
             CREATE TABLE IF NOT EXISTS brain_migrations (version INTEGER PRIMARY KEY)",
        )?;
        for (version, sql) in (1i32..).zip(MIGRATIONS).skip(Self::version(&mut transaction)?) {
            transaction.batch_execute(sql)?;
            transaction.execute("INSERT INTO brain_migrations VALUES ($1)", &[&version])?;
        }
        Ok(transaction.commit()?)
    }

    /// A database that was never used lists nothing, and stays untouched.
    pub fn list(&mut self, project: &str) -> Result<Vec<Listed>> {
        if Self::version(&mut self.0)? == 0 {
            return Ok(Vec::new());
        }
        let rows =
            self.0.query("SELECT id, author, digest FROM sessions WHERE project = $1 ORDER BY id", &[&project])?;
        let read = |row: &postgres::Row| Listed {
            id: row.get(0),
            author: row.get(1),
            digest: row.get::<_, Option<i64>>(2).map(i64::cast_unsigned),
        };
        Ok(rows.iter().map(read).collect())
    }

    /// Returns how many it took. It refuses one that is withdrawn, another author's, or older than its own copy.
    /// `sessions` are in order of id, so that two writers cannot deadlock.
    pub fn push(&mut self, project: &str, author: &str, sessions: &[Shared]) -> Result<usize> {
        fn column<T>(sessions: &[Shared], cell: impl Fn(&Shared) -> T) -> Vec<T> {
            sessions.iter().map(cell).collect()
        }
        let mut transaction = self.0.transaction()?;
        let taken = transaction.query(
            "INSERT INTO sessions AS old (id, task_id, agent, started_at, ended_at, summary, tokens_used, key, events, digest, project, author)
             SELECT id, task, agent, to_timestamp(started / 1e3), to_timestamp(ended / 1e3), summary, tokens, key, events, digest, $11, $12
             FROM unnest($1::text[], $2::text[], $3::text[], $4::int8[], $5::int8[], $6::text[], $7::int8[], $8::int8[], $9::bytea[], $10::int8[])
                 AS new (id, task, agent, started, ended, summary, tokens, key, events, digest)
             ON CONFLICT (id) DO UPDATE SET (task_id, started_at, ended_at, summary, tokens_used, events, digest, project) =
                 (excluded.task_id, excluded.started_at, excluded.ended_at, excluded.summary, excluded.tokens_used, excluded.events, excluded.digest, excluded.project)
             WHERE old.author = excluded.author AND old.ended_at <= excluded.ended_at AND old.digest <> excluded.digest
             RETURNING id",
            &[
                &column(sessions, |own| storable(&own.id)),
                &column(sessions, |own| own.task.as_deref().map(storable)),
                &column(sessions, |own| storable(&own.agent)),
                &column(sessions, |own| own.started),
                &column(sessions, |own| own.ended),
                &column(sessions, |own| storable(&own.summary)),
                &column(sessions, |own| own.tokens.cast_signed()),
                &column(sessions, |own| own.key.cast_signed()),
                &sessions.iter().map(|own| &own.events[..]).collect::<Vec<_>>(),
                &column(sessions, |own| own.digest.cast_signed()),
                &project,
                &author,
            ],
        )?;
        let ids: Vec<String> = taken.iter().map(|row| row.get(0)).collect();
        Self::delete_details(&mut transaction, &ids)?;
        let taken = || sessions.iter().filter(|session| ids.contains(&session.id));
        let messages = taken().flat_map(|session| {
            (1..).zip(&session.messages).map(|(number, (role, text, time))| {
                (format!("{}:{number}", session.id), &session.id, *role, storable(text), *time)
            })
        });
        let (numbered, owners, roles, texts, times): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) = messages.collect();
        transaction.execute(
            "INSERT INTO session_messages SELECT id, session, role, content, to_timestamp(nullif(millis, 0) / 1e3)
             FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::int8[]) AS new (id, session, role, content, millis)",
            &[&numbered, &owners, &roles, &texts, &times],
        )?;
        let files = taken()
            .flat_map(|session| session.files.iter().map(|(path, action)| (&session.id, storable(path), *action)));
        let (owners, paths, actions): (Vec<_>, Vec<_>, Vec<_>) = files.collect();
        transaction.execute(
            "INSERT INTO session_files SELECT * FROM unnest($1::text[], $2::text[], $3::text[])",
            &[&owners, &paths, &actions],
        )?;
        transaction.commit()?;
        Ok(ids.len())
    }

    fn delete_details(transaction: &mut postgres::Transaction, ids: &[String]) -> Result<()> {
        for table in ["session_messages", "session_files"] {
            transaction.execute(&format!("DELETE FROM {table} WHERE session_id = ANY($1)"), &[&ids])?;
        }
        Ok(())
    }

    pub fn fetch(&mut self, ids: &[&str]) -> Result<Vec<Fetched>> {
        let rows = self.0.query("SELECT id, coalesce(agent, ''), author, digest, events FROM sessions WHERE id = ANY($1) AND digest IS NOT NULL AND events IS NOT NULL", &[&ids])?;
        let read = |row: &postgres::Row| Fetched {
            id: row.get(0),
            agent: row.get(1),
            author: row.get(2),
            digest: row.get::<_, i64>(3).cast_unsigned(),
            events: row.get(4),
        };
        Ok(rows.iter().map(read).collect())
    }

    pub fn is_owner(&mut self) -> Result<bool> {
        Ok(self.0.query_one("SELECT brain_is_owner()", &[])?.get(0))
    }

    /// Empties an author's sessions: those with `keys` in any project, or all of `project`'s. Returns how many.
    /// Each keeps a row with its id, which tells the others to delete it and keeps it from being pushed again.
    pub fn withdraw(&mut self, author: &str, keys: &[u64], project: Option<&str>) -> Result<usize> {
        let keys: Vec<i64> = keys.iter().map(|key| key.cast_signed()).collect();
        let mut transaction = self.0.transaction()?;
        let rows = transaction.query(
            "UPDATE sessions SET (task_id, agent, started_at, ended_at, summary, tokens_used, events, digest) = (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
             WHERE author = $1 AND (key = ANY($2) OR project = $3) AND digest IS NOT NULL RETURNING id",
            &[&author, &keys, &project],
        )?;
        Self::delete_details(&mut transaction, &rows.iter().map(|row| row.get(0)).collect::<Vec<_>>())?;
        transaction.commit()?;
        Ok(rows.len())
    }
}
