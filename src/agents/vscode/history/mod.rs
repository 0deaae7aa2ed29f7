//! Finds and reads the history of Copilot Chat in VS Code. A chat is a file in the storage of its workspace.

mod calls;
mod patches;
mod turn;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use patches::Chat;
use turn::Position;

use super::{NAME, VsCode};
use crate::agents::checkpoint::Bookmark;
use crate::agents::discover::children;
use crate::agents::editor::{self, OpenFolder};
use crate::agents::reader::Outlet;
use crate::agents::rewritten::bytes_of;
use crate::agents::sink::{ImportedSession, Sink, TitleSource};
use crate::agents::{Machine, SessionOpening, Sessions, Transcripts};
use crate::identity::Folder;
use crate::transcript::{Body, Event};

const LOG_EXTENSION: &str = "jsonl";
/// Bounds the memory that a long chat's events take.
const EVENTS_PER_BATCH: usize = 20_000;

/// The first is that of the stable build.
pub(super) fn folders(machine: &Machine) -> Vec<PathBuf> {
    editor::user_folders(machine)
}

impl Transcripts for VsCode {
    /// A workspace's storage holds much else, so only its folder of chats is opened.
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf> {
        let workspaces = children(&self.watched_folder(root));
        let mut folders: Vec<PathBuf> = workspaces.iter().map(|workspace| workspace.join("chatSessions")).collect();
        folders.push(root.join("globalStorage").join("emptyWindowChatSessions"));
        folders
    }

    fn watched_folder(&self, root: &Path) -> PathBuf {
        root.join("workspaceStorage")
    }

    fn is_transcript(&self, _folder: &Path, name: &str) -> bool {
        name.ends_with(".jsonl") || name.ends_with(".json")
    }

    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
        let mut session = ImportedSession::new(NAME, id_of(path));
        // The checkpoint has a hash of each request that was read, so that a long chat costs only what is new in it.
        let known: HashSet<u64> = bookmark.take_checkpoint().unwrap_or_default();
        if !is_log(path) && path.with_extension(LOG_EXTENSION).exists() {
            // The chat went on as a log, which starts with all that is in this file.
            bookmark.restart();
            bookmark.is_recognised = true;
            return Ok(Sessions::Only(session));
        }
        let bytes = bytes_of(path)?;
        let chat = chat_in(path, &bytes);
        let mut roots = editor::workspace_folders(path.ancestors().nth(2).unwrap_or(path));
        session.cwd = editor::path_of(&chat.fields["workingDirectory"]);
        let created = chat.fields["creationDate"].as_i64();
        session.time = created.unwrap_or(0);
        let wants_output = outlet.wants_output_of(&bytes);

        let mut read = HashSet::new();
        let mut events = Vec::new();
        for (index, request) in chat.requests.iter().enumerate() {
            let digest = request.digest();
            read.insert(digest);
            let mut sink = Sink::new(&mut session, &mut events);
            sink.wants_output = wants_output;
            if !known.contains(&digest) {
                turn::read(&request.value(), Position { index, created, is_undone: request.is_undone }, &mut sink);
            }
            let is_last = index + 1 == chat.requests.len();
            if is_last {
                let title = chat.fields["customTitle"].as_str().or(chat.fields["computedTitle"].as_str());
                sink.untimed_title(TitleSource::Agent, title.unwrap_or_default());
            }
            if is_last || events.len() >= EVENTS_PER_BATCH {
                place(&mut session, &mut roots, &mut events);
                if !outlet.send(&session, &mut events) {
                    break;
                }
            }
        }
        bookmark.lines = chat.requests.len() as u64;
        bookmark.bad_lines = chat.bad_lines;
        bookmark.is_recognised = chat.is_recognised;
        bookmark.set_checkpoint(&read);
        Ok(Sessions::Only(session))
    }

    fn opening(&self, path: &Path, id: &str) -> Option<SessionOpening> {
        if id_of(path) != id {
            return None;
        }
        let bytes = bytes_of(path).ok()?;
        let started = chat_in(path, &bytes).fields["creationDate"].as_i64().unwrap_or(0);
        Some(SessionOpening { agent: NAME.to_owned(), started })
    }
}

fn id_of(path: &Path) -> &str {
    path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

fn is_log(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == LOG_EXTENSION)
}

fn chat_in<'a>(path: &Path, bytes: &'a [u8]) -> Chat<'a> {
    if is_log(path) { Chat::of_log(bytes) } else { Chat::of_state(bytes) }
}

/// Places the session in that of a workspace's `roots` which has the first file that `events` touch, or else in the
/// first, and leaves only that one. Files that lie in a container are given their paths outside it.
fn place(session: &mut ImportedSession, roots: &mut Vec<OpenFolder>, events: &mut [Event]) {
    let holds = |root: &OpenFolder, file: &str| {
        Folder::of(&root.seen_as).zip(Folder::of(file)).is_some_and(|(root, file)| root.holds(&file))
    };
    let root_of = |file: &str| roots.iter().find(|root| holds(root, file));
    let root = events.iter().flat_map(|event| event.body.files()).find_map(root_of).or(roots.first());
    let Some(root) = root.cloned() else { return };
    for event in events.iter_mut().filter(|_| root.path != root.seen_as) {
        let Body::Call(call) = &mut event.body else { continue };
        for file in &mut call.files {
            if let Some(inside) = file.path.strip_prefix(&root.seen_as).filter(|inside| inside.starts_with('/')) {
                file.path = format!("{}{inside}", root.path);
            }
        }
    }
    session.cwd.get_or_insert_with(|| root.path.clone());
    *roots = vec![root];
}
