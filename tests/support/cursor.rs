//! Writes the database of the Cursor editor as the editor does, and keeps it open.

use std::fs;
use std::path::PathBuf;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// The first of January 2026, at noon.
pub const NOON: i64 = 1_767_268_800_000;

pub struct Editor {
    pub path: PathBuf,
    pub database: Connection,
}

pub fn user_folder(shop: &Sandbox, app: &str) -> PathBuf {
    let base = match std::env::consts::OS {
        "windows" => "AppData/Roaming",
        "macos" => "Library/Application Support",
        _ => ".config",
    };
    shop.root.join("home").join(base).join(app).join("User")
}

/// A chat of the folder of `shop` that began `seconds` after noon.
pub fn chat(shop: &Sandbox, seconds: i64) -> Value {
    json!({"_v": 16, "createdAt": NOON + seconds * 1000, "workspaceIdentifier": {"uri": {"fsPath": shop.dir}}})
}

fn bubble(kind: u8, seconds: i64, text: &str) -> Value {
    let time = chrono::DateTime::from_timestamp_millis(NOON + seconds * 1000).unwrap().to_rfc3339();
    json!({"_v": 3, "type": kind, "createdAt": time, "text": text, "tokenCount": {"inputTokens": 0, "outputTokens": 0}})
}

pub fn prompt(seconds: i64, text: &str) -> Value {
    bubble(1, seconds, text)
}

pub fn reply(seconds: i64, text: &str) -> Value {
    bubble(2, seconds, text)
}

pub fn tool(seconds: i64, name: &str, arguments: Value, result: Value) -> Value {
    let call =
        json!({"name": name, "status": "completed", "params": arguments.to_string(), "result": result.to_string()});
    with(reply(seconds, ""), json!({"toolFormerData": call}))
}

/// `record` with further `fields`.
pub fn with(mut record: Value, fields: Value) -> Value {
    for (name, value) in fields.as_object().unwrap() {
        record[name] = value.clone();
    }
    record
}

impl Editor {
    pub fn open(shop: &Sandbox) -> Self {
        Self::at(user_folder(shop, "Cursor").join("globalStorage/state.vscdb"), "WAL")
    }

    /// It never waits for a lock, so a reader that held one would make it fail.
    pub fn at(path: PathBuf, journal_mode: &str) -> Self {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let database = Connection::open(&path).unwrap();
        database.busy_timeout(std::time::Duration::ZERO).unwrap();
        let schema = format!(
            "PRAGMA journal_mode = {journal_mode}; PRAGMA synchronous = OFF;
             CREATE TABLE IF NOT EXISTS ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
             CREATE TABLE IF NOT EXISTS cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);"
        );
        database.execute_batch(&schema).unwrap();
        Self { path, database }
    }

    pub fn item(&self, key: &str, value: Value) {
        self.database.execute("INSERT INTO ItemTable VALUES (?, ?)", [key, &value.to_string()]).unwrap();
    }

    pub fn put(&self, key: &str, value: &Value) {
        let mut insert = self.database.prepare_cached("INSERT INTO cursorDiskKV VALUES (?, ?)").unwrap();
        insert.execute([key, &value.to_string()]).unwrap();
    }

    pub fn bubble_key(id: &str, number: usize) -> String {
        format!("bubbleId:{id}:{}", Self::bubble_id(id, number))
    }

    /// Their order is not that of the conversation.
    fn bubble_id(id: &str, number: usize) -> String {
        format!("{:032x}", xxhash_rust::xxh3::xxh3_128(format!("{id} {number}").as_bytes()))
    }

    /// Writes the chat's own row, which lists its first `length` messages.
    pub fn put_head(&self, id: &str, chat: Value, length: usize) {
        let headers: Vec<Value> = (0..length).map(|number| json!({"bubbleId": Self::bubble_id(id, number)})).collect();
        let fields = json!({"composerId": id, "fullConversationHeadersOnly": headers});
        self.put(&format!("composerData:{id}"), &with(chat, fields));
    }

    pub fn save(&self, id: &str, chat: Value, bubbles: &[Value]) {
        for (number, bubble) in bubbles.iter().enumerate() {
            self.put(&Self::bubble_key(id, number), bubble);
        }
        self.put_head(id, chat, bubbles.len());
    }

    /// Changes one message in its row, and nothing else.
    pub fn rewrite(&self, id: &str, number: usize, bubble: &Value) {
        let values = [bubble.to_string(), Self::bubble_key(id, number)];
        assert_eq!(self.database.execute("UPDATE cursorDiskKV SET value = ? WHERE key = ?", values).unwrap(), 1);
    }
}
