//! Finds the history of Qwen Code. Below `projects/<folder>/`, a session is `chats/<id>.jsonl`, and its subagents lie
//! in `subagents/<id>/`. Its log of requests is inline, or in `chats/<id>.telemetry.json`.

mod import;

use std::io;
use std::path::{Path, PathBuf};

use super::{FOLDER, FOLDER_VARIABLE, Qwen};
use crate::agents::checkpoint::Bookmark;
use crate::agents::reader::Outlet;
use crate::agents::{Machine, SessionOpening, Sessions, Transcripts, jsonl};

const CHATS_FOLDER: &str = "chats";
const SUBAGENTS_FOLDER: &str = "subagents";
/// Despite its name, the file holds JSON Lines.
const TELEMETRY_ENDING: &str = ".telemetry.json";

/// Its own folder, and then the one that was chosen for what it records.
pub(super) fn folders(machine: &Machine) -> Vec<PathBuf> {
    let own = machine.path_in(FOLDER_VARIABLE).or(machine.in_home(FOLDER));
    let mut folders: Vec<PathBuf> = own.into_iter().chain(machine.path_in("QWEN_RUNTIME_DIR")).collect();
    folders.dedup();
    folders
}

fn is_telemetry(path: &Path) -> bool {
    crate::files::file_name(path).ends_with(TELEMETRY_ENDING)
}

fn holds_subagents(folder: &Path) -> bool {
    folder.parent().is_some_and(|parent| parent.ends_with(SUBAGENTS_FOLDER))
}

impl Transcripts for Qwen {
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf> {
        vec![self.watched_folder(root)]
    }

    fn watched_folder(&self, root: &Path) -> PathBuf {
        root.join("projects")
    }

    fn is_transcript(&self, folder: &Path, name: &str) -> bool {
        (name.ends_with(".jsonl") || name.ends_with(TELEMETRY_ENDING))
            && (folder.ends_with(CHATS_FOLDER) || folder.ends_with("chats/archive") || holds_subagents(folder))
    }

    fn skipped_folders(&self) -> &'static [&'static str] {
        &["memory"]
    }

    fn is_subagent_file(&self, path: &Path) -> bool {
        is_telemetry(path) || path.parent().is_some_and(holds_subagents)
    }

    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
        jsonl::read::<import::State>(path, bookmark, outlet)
    }

    fn opening(&self, path: &Path, id: &str) -> Option<SessionOpening> {
        jsonl::opening::<import::State>(path, id)
    }
}
