//! The tables of OpenCode's database, which Kilo shares.
//!
//! Version 2 copies the sessions of version 1 into tables of its own, and version 1 may go on writing. So a session is
//! the messages of both, and version 2 wins where both have one.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};

use rusqlite::{Connection, OptionalExtension};
use serde_json::Value;

use super::messages::{Conversation, Message};
use crate::agents::content::parsed;
use crate::agents::database::{Head, Layout, Listed, Listing, RowMarks, bytes, each_row, table_names, text};
use crate::agents::reader::Outlet;
use crate::agents::sink::{Sink, key};
use crate::transcript::Millis;

#[derive(Clone, Copy)]
struct Version {
    sessions: &'static str,
    messages: &'static str,
    /// Selects the id, time, type and data of a session's messages, in order.
    messages_in_order: &'static str,
    parts: &'static str,
    parts_in_order: &'static str,
    /// Its messages hold no parts themselves, and would be misread without that table.
    needs_parts: bool,
}

/// The one that wins comes first.
const VERSIONS: [Version; 2] = [
    Version {
        sessions: "session_v2",
        messages: "session_message",
        messages_in_order: "SELECT id, time_created, type, data FROM session_message WHERE session_id = ? ORDER BY seq",
        parts: "session_part",
        parts_in_order: "SELECT data, type FROM session_part WHERE message_id = ? ORDER BY ordinal",
        needs_parts: false,
    },
    Version {
        sessions: "session",
        messages: "message",
        messages_in_order: "SELECT id, time_created, NULL, data FROM message WHERE session_id = ? \
                            ORDER BY time_created, id",
        parts: "part",
        parts_in_order: "SELECT data, NULL FROM part WHERE message_id = ? ORDER BY id",
        needs_parts: true,
    },
];

pub struct Tables {
    agent: &'static str,
    names: OnceCell<Vec<String>>,
}

struct SessionRow {
    parent: String,
    directory: String,
    title: String,
    created: Millis,
}

impl Tables {
    pub fn of(agent: &'static str) -> Self {
        Self { agent, names: OnceCell::new() }
    }

    fn names(&self, database: &Connection) -> rusqlite::Result<&[String]> {
        if let Some(names) = self.names.get() {
            return Ok(names);
        }
        let names = table_names(database)?;
        Ok(self.names.get_or_init(|| names))
    }

    fn has(&self, table: &str) -> bool {
        self.names.get().is_some_and(|names| names.iter().any(|name| name == table))
    }

    fn versions(&self, database: &Connection) -> rusqlite::Result<Vec<Version>> {
        self.names(database)?;
        let is_whole =
            |version: &Version| self.has(version.sessions) && (!version.needs_parts || self.has(version.parts));
        Ok(VERSIONS.into_iter().filter(is_whole).collect())
    }

    fn session(&self, database: &Connection, id: &str) -> rusqlite::Result<Option<SessionRow>> {
        for Version { sessions, .. } in self.versions(database)? {
            let sql = format!("SELECT parent_id, directory, title, time_created FROM {sessions} WHERE id = ?");
            let found = database.prepare_cached(&sql)?.query_row([id], |row| {
                let created = row.get(3).unwrap_or(0);
                Ok(SessionRow { parent: text(row, 0), directory: text(row, 1), title: text(row, 2), created })
            });
            if let Some(session) = found.optional()? {
                return Ok(Some(session));
            }
        }
        Ok(None)
    }

    /// Passes each message of a session in one version's tables to `visit`. `None` stands for a row that is not JSON.
    fn each_message(
        &self,
        database: &Connection,
        version: Version,
        session: &str,
        outlet: &Outlet,
        mut visit: impl FnMut(Option<Message>),
    ) -> rusqlite::Result<()> {
        each_row(database, version.messages_in_order, [session], |row| {
            let Some(data) = parsed(bytes(row, 3)).filter(Value::is_object) else {
                visit(None);
                return Ok(());
            };
            let mut message = Message::new(text(row, 0), &text(row, 2), row.get(1).unwrap_or(0), data);
            message.wants_output = outlet.wants_output_of(bytes(row, 3));
            if message.parts.is_empty() && self.has(version.parts) {
                each_row(database, version.parts_in_order, [text(row, 0)], |part_row| {
                    message.wants_output |= outlet.wants_output_of(bytes(part_row, 0));
                    match parsed(bytes(part_row, 0)) {
                        Some(Value::Object(mut part)) => {
                            part.entry("type").or_insert(text(part_row, 1).into());
                            message.parts.push(part.into());
                        }
                        _ => visit(None),
                    }
                    Ok(())
                })?;
            }
            visit(Some(message));
            Ok(())
        })
    }
}

impl Layout for Tables {
    fn agent(&self) -> &'static str {
        self.agent
    }

    fn list(&self, database: &Connection, marks: &mut RowMarks) -> rusqlite::Result<Listing> {
        let versions = self.versions(database)?;
        let mut outlines: BTreeMap<String, u64> = BTreeMap::new();
        let mut grown = HashSet::new();
        for Version { sessions, messages, parts, .. } in &versions {
            let sql = format!("SELECT id, title, CAST(time_updated AS TEXT) FROM {sessions}");
            each_row(database, &sql, [], |row| {
                *outlines.entry(text(row, 0)).or_default() ^= key(&[sessions, &text(row, 1), &text(row, 2)]);
                Ok(())
            })?;
            for table in std::iter::once(*messages).chain(Some(*parts).filter(|parts| self.has(parts))) {
                let sql = format!("SELECT session_id FROM {table} NOT INDEXED WHERE rowid > ?");
                each_row(database, &sql, [marks.advance(database, table)?], |row| {
                    grown.insert(text(row, 0));
                    Ok(())
                })?;
            }
        }
        let names = self.names(database)?;
        let version_of = |name: &str| name.strip_prefix("session_v")?.parse::<usize>().ok();
        let unknown = match names.iter().find(|name| version_of(name) > Some(VERSIONS.len())) {
            Some(name) => Some(format!("it has the table {name}")),
            None => (versions.is_empty() && !names.is_empty())
                .then(|| "it has no table of sessions, or none of their parts".to_owned()),
        };
        let listed = |(id, outline)| Listed { has_new_rows: grown.contains(&id), id, outline };
        Ok(Listing { sessions: outlines.into_iter().map(listed).collect(), unknown })
    }

    fn head(&self, database: &Connection, id: &str) -> rusqlite::Result<Option<Head>> {
        Ok(self.session(database, id)?.map(|SessionRow { parent, created, .. }| Head {
            created,
            parent: Some(parent).filter(|parent| !parent.is_empty()),
            subagents: Vec::new(),
        }))
    }

    fn rows(&self, database: &Connection, id: &str, visit: &mut dyn FnMut(&[u8])) -> rusqlite::Result<()> {
        for Version { messages, parts, .. } in self.versions(database)? {
            for table in [messages, parts].into_iter().filter(|table| self.has(table)) {
                each_row(database, &format!("SELECT data FROM {table} WHERE session_id = ?"), [id], |row| {
                    visit(bytes(row, 0));
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    fn read(&self, database: &Connection, id: &str, sink: &mut Sink, outlet: &Outlet) -> rusqlite::Result<u64> {
        let Some(session) = self.session(database, id)? else { return Ok(0) };
        let mut conversation = Conversation::begin(id, &session.directory, session.created, sink);
        let mut bad_rows = 0;
        // What a version that wins has already brought, by id and by time.
        let mut known = HashSet::new();
        for version in self.versions(database)? {
            let mut brought = Vec::new();
            self.each_message(database, version, id, outlet, |message| {
                let Some(message) = message else { return bad_rows += 1 };
                let names = [key(&[&message.id]), key(&[&message.role, &message.time.to_string()])];
                if !names.iter().any(|name| known.contains(name)) {
                    brought.extend(names);
                    conversation.add(&message, sink);
                }
            })?;
            known.extend(brought);
        }
        conversation.end(&session.title, sink);
        Ok(bad_rows)
    }
}
