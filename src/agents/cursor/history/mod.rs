//! Finds and reads the history of Cursor: the editor's database, and the transcripts that the editor and the
//! command-line agent both write.

mod bubbles;
mod composers;
mod slug;
pub mod stand_ins;
mod tools;
mod transcript;
mod workspaces;

use std::io;
use std::path::{Path, PathBuf};

use composers::Composers;
use transcript::Transcript;

use super::{Cursor, FOLDER};
use crate::agents::discover::children;
use crate::agents::reader::{Bookmark, Outlet};
use crate::agents::{Machine, SessionOpening, Sessions, Transcripts, database, jsonl};
use crate::files::file_name;

const DATABASE: &str = "state.vscdb";
const TRANSCRIPTS: &str = "agent-transcripts";

/// The first is the one that it uses today, and the last is the editor's.
pub(super) fn folders(machine: &Machine) -> Vec<PathBuf> {
    let mut folders = Vec::from_iter(machine.in_home(FOLDER));
    // It moves only what the command-line agent writes.
    folders.extend(machine.path_in("CURSOR_CONFIG_DIR").filter(|moved| !folders.contains(moved)));
    folders.extend(machine.editor_folder("Cursor"));
    folders
}

fn is_editors(root: &Path) -> bool {
    root.ends_with("Cursor/User")
}

impl Transcripts for Cursor {
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf> {
        let projects = if is_editors(root) { Vec::new() } else { children(&root.join("projects")) };
        projects.into_iter().map(|project| project.join(TRANSCRIPTS)).collect()
    }

    fn databases(&self, root: &Path) -> Vec<PathBuf> {
        Vec::from_iter(is_editors(root).then(|| self.watched_folder(root).join(DATABASE)))
    }

    fn watched_folder(&self, root: &Path) -> PathBuf {
        root.join(if is_editors(root) { "globalStorage" } else { "projects" })
    }

    fn is_transcript(&self, folder: &Path, name: &str) -> bool {
        // A transcript in plain text may have been written again as JSON Lines.
        let has_successor = |id: &str| {
            let name = format!("{id}.jsonl");
            folder.join(&name).exists() || folder.join(id).join(name).exists()
        };
        name.ends_with(".jsonl") || name.strip_suffix(".txt").is_some_and(|id| !has_successor(id))
    }

    fn is_database(&self, path: &Path) -> bool {
        file_name(path) == DATABASE
    }

    fn is_subagent_file(&self, path: &Path) -> bool {
        transcript::parent_of(path).is_some()
    }

    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
        if self.is_database(path) {
            Ok(database::read(path, &Composers::in_file(path), bookmark, outlet))
        } else if file_name(path).ends_with(".txt") {
            transcript::read_plain(path, bookmark, outlet)
        } else {
            jsonl::read::<Transcript>(path, bookmark, outlet)
        }
    }

    fn opening(&self, path: &Path, id: &str) -> Option<SessionOpening> {
        if self.is_database(path) {
            database::opening(path, &Composers::in_file(path), id)
        } else {
            jsonl::opening::<Transcript>(path, id)
        }
    }
}
