//! Finds the history of Kimi Code. A session is the folder `sessions/<project>/<id>/`, with its title and working
//! directory in `state.json`, and a log for each agent in `agents/<name>/wire.jsonl`.

mod import;

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use super::{FOLDER, FOLDER_VARIABLE, Kimi};
use crate::agents::checkpoint::Bookmark;
use crate::agents::reader::Outlet;
use crate::agents::{Machine, SessionOpening, Sessions, Transcripts, jsonl, side_file};
use crate::files::stamp::Stamp;

/// Within the folder of a session.
const MAIN_LOG: &str = "agents/main/wire.jsonl";

pub(super) fn folders(machine: &Machine) -> Vec<PathBuf> {
    Vec::from_iter(machine.path_in(FOLDER_VARIABLE).or(machine.in_home(FOLDER)))
}

fn session_folder(log: &Path) -> &Path {
    log.ancestors().nth(3).unwrap_or(log)
}

fn state_file(log: &Path) -> PathBuf {
    session_folder(log).join("state.json")
}

impl Transcripts for Kimi {
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf> {
        vec![self.watched_folder(root)]
    }

    fn watched_folder(&self, root: &Path) -> PathBuf {
        root.join("sessions")
    }

    fn is_transcript(&self, folder: &Path, name: &str) -> bool {
        name == "wire.jsonl" && folder.parent().is_some_and(|parent| parent.ends_with("agents"))
    }

    fn skipped_folders(&self) -> &'static [&'static str] {
        &["file-history", "plans", "logs", "tasks", "blobs"]
    }

    fn stamp(&self, path: &Path, metadata: &Metadata) -> Stamp {
        if self.is_subagent_file(path) { Stamp::of(metadata) } else { side_file::stamp(metadata, &state_file(path)) }
    }

    fn is_subagent_file(&self, path: &Path) -> bool {
        !path.ends_with(MAIN_LOG)
    }

    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
        jsonl::read::<import::State>(path, bookmark, outlet)
    }

    fn opening(&self, path: &Path, id: &str) -> Option<SessionOpening> {
        jsonl::opening::<import::State>(path, id)
    }
}
