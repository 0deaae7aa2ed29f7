//! Finds and reads the history of Google's Antigravity. Each conversation, a subagent's too, is a folder in `brain/`.

mod import;
mod surroundings;

use std::io;
use std::path::{Path, PathBuf};

use surroundings::{FULL_LOG, SHORT_LOG, conversation_of, first_step_in, logs_of};

use super::{Antigravity, NAME};
use crate::agents::checkpoint::Bookmark;
use crate::agents::content::millis_in;
use crate::agents::discover::children;
use crate::agents::reader::Outlet;
use crate::agents::sink::ImportedSession;
use crate::agents::{Machine, SessionOpening, Sessions, Transcripts, jsonl};
use crate::files::file_name;

/// The first is the command-line program's, and the others are the editor's.
pub(super) fn folders(machine: &Machine) -> Vec<PathBuf> {
    let gemini = machine.in_home(".gemini");
    let names = ["antigravity-cli", "antigravity", "antigravity-ide"];
    names.iter().filter_map(|name| Some(gemini.as_ref()?.join(name))).collect()
}

impl Transcripts for Antigravity {
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf> {
        children(&self.watched_folder(root)).iter().map(|conversation| logs_of(conversation)).collect()
    }

    fn watched_folder(&self, root: &Path) -> PathBuf {
        root.join("brain")
    }

    fn is_transcript(&self, _folder: &Path, name: &str) -> bool {
        [SHORT_LOG, FULL_LOG].contains(&name)
    }

    /// It holds the logs once more, in pieces.
    fn skipped_folders(&self) -> &'static [&'static str] {
        &["chunks"]
    }

    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
        let start_of = |log: &Path| first_step_in(log)["step_index"].as_u64();
        if file_name(path) == SHORT_LOG
            && start_of(&path.with_file_name(FULL_LOG)).is_some_and(|start| Some(start) <= start_of(path))
        {
            // The full log has all of this one, and has it uncut.
            bookmark.restart();
            bookmark.is_recognised = true;
            return Ok(Sessions::Only(ImportedSession::new(NAME, file_name(conversation_of(path)))));
        }
        jsonl::read::<import::State>(path, bookmark, outlet)
    }

    fn opening(&self, path: &Path, id: &str) -> Option<SessionOpening> {
        if file_name(conversation_of(path)) != id {
            return None;
        }
        let started = millis_in(&first_step_in(path)["created_at"]).unwrap_or(0);
        Some(SessionOpening { agent: NAME.to_owned(), started })
    }
}
