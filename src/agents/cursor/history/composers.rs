//! The keys of the editor's database, which calls a chat a composer and a message a bubble.
//!
//! | Generation | The chat | Its messages |
//! |---|---|---|
//! | Today | `composerData:CHAT` in `cursorDiskKV` | `bubbleId:CHAT:MESSAGE`, in the order that the chat lists |
//! | Before | The same | Inside the chat |
//! | First | A list in the `ItemTable` of each workspace's database | Inside the chat |

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use rusqlite::Connection;
use serde::Deserialize;
use serde_json::Value;

use super::bubbles::{Bubble, Conversation, millis_of};
use super::workspaces::{Workspaces, item};
use crate::agents::ImportedSession;
use crate::agents::content::{items_of, parsed, str_of};
use crate::agents::cursor::NAME;
use crate::agents::database::{Head, Layout, Listed, Listing, RowMarks, Trouble, bytes, each_row, table_names, text};
use crate::agents::reader::Outlet;
use crate::agents::sink::Sink;

const CHATS: &str = "cursorDiskKV";
const HEADERS: &str = "composerHeaders";

/// Every field is loose, since each has had more than one type.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Composer {
    #[serde(alias = "tabId")]
    pub composer_id: Value,
    #[serde(alias = "chatTitle")]
    pub name: Value,
    pub created_at: Value,
    #[serde(alias = "lastSendTime")]
    pub last_updated_at: Value,
    pub model_config: Value,
    pub workspace_identifier: Value,
    subagent_composer_ids: Value,
    subagent_info: Value,
    full_conversation_headers_only: Option<Vec<Header>>,
    #[serde(alias = "bubbles")]
    conversation: Option<Vec<Bubble>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Header {
    bubble_id: Value,
    r#type: Value,
}

/// What the first generation kept under each of its two keys.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ComposerList {
    #[serde(alias = "tabs")]
    pub all_composers: Vec<Composer>,
}

pub(super) struct Composers {
    workspaces: Workspaces,
    has_headers_table: OnceCell<bool>,
    /// By chat, the workspaces that are named in the `ItemTable`.
    listed_workspaces: OnceCell<HashMap<String, Value>>,
}

/// Passes the value of `key` to `read`. `None` if it has none.
fn with_value<T>(database: &Connection, key: &str, read: impl Fn(&[u8]) -> T) -> rusqlite::Result<Option<T>> {
    let mut found = None;
    each_row(database, "SELECT value FROM cursorDiskKV WHERE key = ?", [key], |row| {
        found = Some(bytes(row, 0)).filter(|value| !value.is_empty() && *value != b"null").map(&read);
        Ok(())
    })?;
    Ok(found)
}

impl Composers {
    pub fn in_file(path: &Path) -> Self {
        Self {
            workspaces: Workspaces::beside(path),
            has_headers_table: OnceCell::new(),
            listed_workspaces: OnceCell::new(),
        }
    }

    /// The chat's entry in the table of headers, which only newer chats have. Null if there is none.
    fn header(&self, database: &Connection, id: &str) -> rusqlite::Result<Value> {
        let has_table = || table_names(database).is_ok_and(|names| names.iter().any(|name| name == HEADERS));
        let mut header = Value::Null;
        if *self.has_headers_table.get_or_init(has_table) {
            each_row(database, "SELECT value, workspaceId FROM composerHeaders WHERE composerId = ?", [id], |row| {
                let mut fields: serde_json::Map<String, Value> = parsed(bytes(row, 0)).unwrap_or_default();
                fields.insert("workspaceId".to_owned(), text(row, 1).into());
                header = fields.into();
                Ok(())
            })?;
        }
        Ok(header)
    }

    /// Where the chat ran, by the best source that says so.
    fn folder(&self, database: &Connection, id: &str, composer: &Composer) -> rusqlite::Result<Option<String>> {
        let header = self.header(database, id)?;
        let own = self.workspaces.folder_of(&header["workspaceIdentifier"]);
        let own = own.or_else(|| self.workspaces.folder_of(&composer.workspace_identifier));
        if let Some(folder) = own.or_else(|| self.workspaces.folder_named(str_of(&header["workspaceId"]))) {
            return Ok(Some(folder));
        }
        if self.listed_workspaces.get().is_none() {
            let listed = item(database, "composer.composerHeaders")?.all_composers.into_iter();
            let by_chat = listed.map(|chat| (str_of(&chat.composer_id).to_owned(), chat.workspace_identifier));
            self.listed_workspaces.get_or_init(|| by_chat.collect());
        }
        let listed = self.listed_workspaces.get().and_then(|by_chat| by_chat.get(id)).filter(|own| !own.is_null());
        Ok(match listed {
            Some(identifier) => self.workspaces.folder_of(identifier),
            None if header.is_null() => self.workspaces.folder_that_lists(id),
            None => None,
        })
    }
}

impl Layout for Composers {
    fn agent(&self) -> &'static str {
        NAME
    }

    fn list(&self, database: &Connection, marks: &mut RowMarks) -> rusqlite::Result<Listing> {
        let mut listing = Listing::default();
        let names = table_names(database)?;
        if !names.iter().any(|name| name == CHATS) {
            let is_first_generation = names.iter().all(|name| name == "ItemTable");
            listing.unknown = (!is_first_generation).then(|| format!("it has no table {CHATS}"));
            return Ok(listing);
        }
        let mut grown = HashSet::new();
        let new_rows = "SELECT key FROM cursorDiskKV NOT INDEXED
                        WHERE rowid > ? AND (key GLOB 'bubbleId:*' OR key GLOB 'composerData:*')";
        each_row(database, new_rows, [marks.advance(database, CHATS)?], |row| {
            grown.extend(text(row, 0).split(':').nth(1).map(str::to_owned));
            Ok(())
        })?;
        // SQLite knows a value's length without reading it.
        let chats = "SELECT substr(key, 14), ifnull(octet_length(value), 0) FROM cursorDiskKV
                     WHERE key > 'composerData:' AND key < 'composerData;'";
        each_row(database, chats, [], |row| {
            let (id, length) = (text(row, 0), row.get::<_, i64>(1)?.cast_unsigned());
            if length > 0 {
                listing.sessions.push(Listed { has_new_rows: grown.contains(&id), id, outline: length });
            }
            Ok(())
        })?;
        Ok(listing)
    }

    fn head(&self, database: &Connection, id: &str) -> rusqlite::Result<Option<Head>> {
        let composer = with_value(database, &format!("composerData:{id}"), |json| parsed::<Composer>(json))?.flatten();
        let Some(composer) = composer else { return Ok(None) };
        let header = self.header(database, id)?;
        let parent = composer.subagent_info["parentComposerId"].as_str();
        let parent = parent.or(header["subagentInfo"]["parentComposerId"].as_str());
        let subagents = items_of(&composer.subagent_composer_ids).iter().filter_map(Value::as_str);
        Ok(Some(Head {
            created: millis_of(&composer.created_at).unwrap_or(0),
            parent: parent.filter(|parent| !parent.is_empty()).map(str::to_owned),
            subagents: subagents.map(str::to_owned).collect(),
        }))
    }

    fn rows(&self, database: &Connection, id: &str, visit: &mut dyn FnMut(&[u8])) -> rusqlite::Result<()> {
        let sql = "SELECT value FROM cursorDiskKV WHERE key = 'composerData:' || ?1 UNION ALL
                   SELECT value FROM cursorDiskKV WHERE key > 'bubbleId:' || ?1 || ':' AND key < 'bubbleId:' || ?1 || ';'";
        each_row(database, sql, [id], |row| {
            visit(bytes(row, 0));
            Ok(())
        })
    }

    fn read(&self, database: &Connection, id: &str, sink: &mut Sink, outlet: &Outlet) -> rusqlite::Result<u64> {
        let read_chat = |json: &[u8]| (parsed::<Composer>(json), outlet.wants_output_of(json));
        let (mut composer, wants_inner_output) = match with_value(database, &format!("composerData:{id}"), read_chat)? {
            Some((Some(composer), wants_output)) => (composer, wants_output),
            Some((None, _)) => return Ok(1),
            None => return Ok(0),
        };
        let headers = composer.full_conversation_headers_only.take();
        let inner = composer.conversation.take();
        if headers.is_none() && inner.is_none() {
            // Messages that no known field puts in order are of a form that is not understood.
            let mut rows = 0;
            self.rows(database, id, &mut |_| rows += 1)?;
            return Ok(u64::from(rows > 1));
        }
        let bubbles: Vec<Bubble> = match headers.filter(|headers| !headers.is_empty()) {
            Some(headers) => with_headers(headers, inner.unwrap_or_default()),
            None => inner.unwrap_or_default(),
        };
        if bubbles.is_empty() {
            return Ok(0);
        }
        if sink.session.cwd.is_none() {
            sink.cwd(self.folder(database, id, &composer)?.as_deref());
        }

        let mut conversation = Conversation::begin(id, &composer, sink);
        let mut bad_rows = 0;
        for listed in bubbles {
            let key = format!("bubbleId:{id}:{}", str_of(&listed.bubble_id));
            let read_bubble = |json: &[u8]| (parsed::<Bubble>(json), outlet.wants_output_of(json));
            let (bubble, wants_output) = match with_value(database, &key, read_bubble)? {
                Some((Some(bubble), wants_output)) => (bubble.listed_as(listed), wants_output),
                unread => {
                    bad_rows += u64::from(unread.is_some());
                    (listed, wants_inner_output)
                }
            };
            sink.wants_output = wants_output;
            conversation.add(&bubble, sink);
        }
        conversation.end(sink);
        Ok(bad_rows)
    }

    fn read_former_files(&self, outlet: &mut Outlet, sent: &mut Vec<ImportedSession>) -> Result<(), Trouble> {
        self.workspaces.each_list(|folder, list| {
            for mut composer in list.all_composers {
                let bubbles = composer.conversation.take().unwrap_or_default();
                let Some(id) = composer.composer_id.as_str().filter(|_| !bubbles.is_empty()) else { continue };
                let mut session = ImportedSession::new(NAME, id);
                let mut events = Vec::new();
                let mut sink = Sink::new(&mut session, &mut events);
                sink.cwd(folder);
                let mut conversation = Conversation::begin(id, &composer, &mut sink);
                for bubble in &bubbles {
                    conversation.add(bubble, &mut sink);
                }
                conversation.end(&mut sink);
                outlet.send(&session, &mut events);
                sent.push(session);
            }
        })
    }
}

/// The messages in the order of `headers`: those of `inner` as they are, and of the others only the id and type.
fn with_headers(headers: Vec<Header>, inner: Vec<Bubble>) -> Vec<Bubble> {
    let mut inner: HashMap<String, Bubble> =
        inner.into_iter().map(|bubble| (str_of(&bubble.bubble_id).to_owned(), bubble)).collect();
    let bubble_of = |Header { bubble_id, r#type }| {
        inner.remove(str_of(&bubble_id)).unwrap_or_else(|| Bubble::known_only_by(bubble_id, r#type))
    };
    headers.into_iter().map(bubble_of).collect()
}
