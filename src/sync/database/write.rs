//! Every change to the rows: pushing, withdrawing, and recording a renamed origin.

use std::collections::HashSet;

use postgres::Transaction;
use postgres::types::Type;

use super::{Database, Rename, SharedSession};
use crate::error::{Error, Result};
use crate::store::archive::session_key;
use crate::transcript::Access;

/// Adds the sessions that replace nothing, and replaces the others where the server's copy is still the expected one.
const PUSH: &str = "
    WITH new AS (
        SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
            AS new (id, task, agent, started, ended, summary, tokens, key, events, digest, old_id, old_digest)
    ), added AS (
        INSERT INTO brain.sessions
            (id, task_id, agent, started_at, ended_at, summary, tokens_used, key, events, digest, project, author)
        SELECT id, task, agent, to_timestamp(started / 1e3), to_timestamp(ended / 1e3), summary, tokens, key,
            events, digest, $13, $14
        FROM new WHERE old_id IS NULL AND NOT EXISTS (SELECT FROM brain.sessions AS old WHERE old.key = new.key)
        ON CONFLICT (id) DO NOTHING
        RETURNING id
    ), replaced AS (
        UPDATE brain.sessions AS old
        SET (id, task_id, agent, started_at, ended_at, summary, tokens_used, events, digest) =
            (new.id, new.task, new.agent, to_timestamp(new.started / 1e3), to_timestamp(new.ended / 1e3),
             new.summary, new.tokens, new.events, new.digest)
        FROM new WHERE old.id = new.old_id AND old.digest = new.old_digest
        RETURNING old.id
    )
    SELECT id FROM added UNION ALL SELECT id FROM replaced";

/// PostgreSQL's text cannot hold a NUL.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// One value of each session. A statement takes a batch as one array for each column.
fn column<'a, T>(sessions: &'a [SharedSession], cell: impl Fn(&'a SharedSession) -> T) -> Vec<T> {
    sessions.iter().map(cell).collect()
}

impl Database {
    /// Returns the ids that the server took. It refuses a session that another client has written or withdrawn
    /// meanwhile, and one that row security keeps from this role. A session keeps its first project and author.
    pub fn push(&mut self, project: &str, author: &str, sessions: &[SharedSession]) -> Result<HashSet<String>> {
        if sessions.is_empty() {
            return Ok(HashSet::new());
        }
        let mut transaction = self.client.transaction()?;
        let rows = transaction.query_typed(
            PUSH,
            &[
                (&column(sessions, |own| storable(&own.id)), Type::TEXT_ARRAY),
                (&column(sessions, |own| own.task.as_deref().map(storable)), Type::TEXT_ARRAY),
                (&column(sessions, |own| storable(&own.agent)), Type::TEXT_ARRAY),
                (&column(sessions, |own| own.started), Type::INT8_ARRAY),
                (&column(sessions, |own| own.ended), Type::INT8_ARRAY),
                (&column(sessions, |own| storable(&own.summary)), Type::TEXT_ARRAY),
                (&column(sessions, |own| own.tokens.map(u64::cast_signed)), Type::INT8_ARRAY),
                (&column(sessions, |own| session_key(&own.id).cast_signed()), Type::INT8_ARRAY),
                (&column(sessions, |own| &own.packed[..]), Type::BYTEA_ARRAY),
                (&column(sessions, |own| own.digest().cast_signed()), Type::INT8_ARRAY),
                (&column(sessions, |own| own.replaces.as_ref().map(|old| &old.id)), Type::TEXT_ARRAY),
                (&column(sessions, |own| own.replaces.as_ref().map(|old| old.digest.cast_signed())), Type::INT8_ARRAY),
                (&project, Type::TEXT),
                (&author, Type::TEXT),
            ],
        )?;
        let ids: HashSet<String> = rows.iter().map(|row| row.get(0)).collect();
        let taken: Vec<&SharedSession> = sessions.iter().filter(|session| ids.contains(&session.id)).collect();
        let replaced = taken.iter().filter(|session| session.replaces.is_some());
        delete_details(&mut transaction, &replaced.map(|session| session.id()).collect::<Vec<_>>())?;
        insert_messages(&mut transaction, &taken)?;
        insert_files(&mut transaction, &taken)?;
        transaction.commit()?;
        Ok(ids)
    }

    /// Empties sessions, and returns the ids of those that row security allowed to be emptied.
    /// Each keeps a row with its id, which tells the others to delete it and keeps it from being pushed again.
    pub fn withdraw(&mut self, ids: &[&str]) -> Result<HashSet<String>> {
        if ids.is_empty() {
            return Ok(HashSet::new());
        }
        let mut transaction = self.client.transaction()?;
        let rows = transaction.query_typed(
            "UPDATE brain.sessions SET (task_id, agent, started_at, ended_at, summary, tokens_used, events, digest) =
                 (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
             WHERE id = ANY($1) RETURNING id",
            &[(&ids, Type::TEXT_ARRAY)],
        )?;
        let emptied: Vec<&str> = rows.iter().map(|row| row.get(0)).collect();
        delete_details(&mut transaction, &emptied)?;
        transaction.commit()?;
        Ok(emptied.into_iter().map(str::to_owned).collect())
    }

    pub fn add_rename(&mut self, rename: &Rename) -> Result<()> {
        self.client.execute_typed(
            "INSERT INTO brain.renames (old_name, new_name) VALUES ($1, $2) ON CONFLICT DO NOTHING",
            &[(&rename.old_name, Type::TEXT), (&rename.new_name, Type::TEXT)],
        )?;
        Ok(())
    }

    /// Returns whether row security allowed it.
    pub fn remove_rename(&mut self, rename: &Rename) -> Result<bool> {
        let removed = self.client.execute_typed(
            "DELETE FROM brain.renames WHERE old_name = $1 AND new_name = $2",
            &[(&rename.old_name, Type::TEXT), (&rename.new_name, Type::TEXT)],
        )?;
        Ok(removed > 0)
    }
}

/// Deletes the messages and files of sessions, and fails if any stays.
fn delete_details(transaction: &mut Transaction, ids: &[&str]) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    for table in ["brain.session_messages", "brain.session_files"] {
        let rows = format!("FROM {table} WHERE session_id = ANY($1)");
        transaction.execute_typed(&format!("DELETE {rows}"), &[(&ids, Type::TEXT_ARRAY)])?;
        let left =
            transaction.query_typed(&format!("SELECT session_id {rows} LIMIT 1"), &[(&ids, Type::TEXT_ARRAY)])?;
        if let Some(row) = left.first() {
            let id: &str = row.get(0);
            return Err(Error::new(format!(
                "Row security keeps session {id} in {table}, so its text stays on the server"
            ))
            .hint("Ask the database's owner to check that table's policies, then sync again."));
        }
    }
    Ok(())
}

fn insert_messages(transaction: &mut Transaction, sessions: &[&SharedSession]) -> Result<()> {
    let mut ids = Vec::new();
    let mut session_ids = Vec::new();
    let mut roles = Vec::new();
    let mut texts = Vec::new();
    let mut times = Vec::new();
    for session in sessions {
        for (number, message) in (1..).zip(session.messages()) {
            ids.push(format!("{}:{number}", session.id));
            session_ids.push(session.id());
            roles.push(message.speaker.name());
            texts.push(storable(message.text));
            times.push(message.time);
        }
    }
    transaction.execute_typed(
        "INSERT INTO brain.session_messages (id, session_id, role, content, timestamp)
         SELECT id, session, role, content, to_timestamp(nullif(millis, 0) / 1e3)
         FROM unnest($1, $2, $3, $4, $5) AS new (id, session, role, content, millis)",
        &[
            (&ids, Type::TEXT_ARRAY),
            (&session_ids, Type::TEXT_ARRAY),
            (&roles, Type::TEXT_ARRAY),
            (&texts, Type::TEXT_ARRAY),
            (&times, Type::INT8_ARRAY),
        ],
    )?;
    Ok(())
}

fn insert_files(transaction: &mut Transaction, sessions: &[&SharedSession]) -> Result<()> {
    let mut session_ids = Vec::new();
    let mut paths = Vec::new();
    let mut actions = Vec::new();
    for session in sessions {
        for (path, access) in session.files() {
            session_ids.push(session.id());
            paths.push(storable(path));
            actions.push(match access {
                Access::Changed => "modified",
                Access::Read => "discussed",
            });
        }
    }
    transaction.execute_typed(
        "INSERT INTO brain.session_files (session_id, file_path, action) SELECT * FROM unnest($1, $2, $3)",
        &[(&session_ids, Type::TEXT_ARRAY), (&paths, Type::TEXT_ARRAY), (&actions, Type::TEXT_ARRAY)],
    )?;
    Ok(())
}
