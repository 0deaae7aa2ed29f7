//! Reads the files in which OpenCode kept its sessions before version 1.2.
//!
//! Below `storage/` they are `session/PROJECT/SESSION.json`, `message/SESSION/MESSAGE.json` and
//! `part/MESSAGE/PART.json`. Their events have the same keys as those of their copies in the database.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::messages::{Conversation, Message};
use crate::agents::content::parsed;
use crate::agents::discover::children;
use crate::agents::opencode::NAME;
use crate::agents::reader::{Bookmark, Outlet};
use crate::agents::rewritten::bytes_of;
use crate::agents::sink::Sink;
use crate::agents::{ImportedSession, SessionOpening, Sessions, side_file, topmost};
use crate::files::file_name;
use crate::files::stamp::Stamp;

fn id_of(file: &Path) -> &str {
    file_name(file).trim_end_matches(".json")
}

/// The folder of the `kind` of files that belong to the session or message in `file`.
fn folder_of(file: &Path, kind: &str) -> PathBuf {
    file.ancestors().nth(3).unwrap_or(file).join(kind).join(id_of(file))
}

/// In the order in which they were made, which is that of their names.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut found = children(folder);
    found.retain(|file| file_name(file).ends_with(".json"));
    found
}

fn record_in(file: &Path) -> Option<Value> {
    parsed(bytes_of(file).ok()?).filter(Value::is_object)
}

/// A new message changes the folder of messages, and not always the session's own file.
pub(super) fn stamp(path: &Path, metadata: &Metadata) -> Stamp {
    side_file::stamp(metadata, &folder_of(path, "message"))
}

pub(super) fn opening(path: &Path, id: &str) -> Option<SessionOpening> {
    let record = (id_of(path) == id).then(|| record_in(path))??;
    Some(SessionOpening { agent: NAME.to_owned(), started: record["time"]["created"].as_i64().unwrap_or(0) })
}

pub(super) fn read(path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
    bookmark.restart();
    let record: Value = parsed(bytes_of(path)?).ok_or_else(|| io::Error::other("it is not JSON"))?;
    let parent_of = |file: &PathBuf| {
        let parent = record_in(file)?["parentID"].as_str()?.to_owned();
        files_in(file.parent()?).into_iter().find(|sibling| id_of(sibling) == parent)
    };
    let root = topmost(path.to_owned(), parent_of);
    let mut session = ImportedSession::new(NAME, id_of(&root));
    session.is_subagent = record["parentID"].is_string();

    let mut events = Vec::new();
    let mut sink = Sink::new(&mut session, &mut events);
    let directory = record["directory"].as_str().unwrap_or_default();
    let created = record["time"]["created"].as_i64().unwrap_or(0);
    let mut conversation = Conversation::begin(id_of(path), directory, created, &mut sink);
    for file in files_in(&folder_of(path, "message")) {
        let Some(data) = record_in(&file) else {
            bookmark.bad_lines += 1;
            continue;
        };
        let mut message = Message::new(id_of(&file).to_owned(), "", 0, data);
        for part_file in files_in(&folder_of(&file, "part")) {
            let json = bytes_of(&part_file).unwrap_or_default();
            message.wants_output |= outlet.wants_output_of(&json);
            match parsed(&json) {
                Some(part) => message.parts.push(part),
                None => bookmark.bad_lines += 1,
            }
        }
        bookmark.lines += 1;
        conversation.add(&message, &mut sink);
    }
    conversation.end(record["title"].as_str().unwrap_or_default(), &mut sink);
    bookmark.is_recognised = true;
    outlet.send(&session, &mut events);
    Ok(Sessions::Only(session))
}
