//! Finds the history of Copilot CLI. A session is `session-state/<id>/events.jsonl`, with its subagents inline and its
//! title in `workspace.yaml`. Early versions wrote `session-state/<id>.jsonl`.

mod import;
mod tokens;

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use super::{Copilot, FOLDER_VARIABLE};
use crate::agents::checkpoint::Bookmark;
use crate::agents::reader::Outlet;
use crate::agents::{Machine, SessionOpening, Sessions, Transcripts, jsonl, side_file};
use crate::files::stamp::Stamp;

const SESSIONS_FOLDER: &str = "session-state";
const EVENTS_FILE: &str = "events.jsonl";

pub(super) fn folders(machine: &Machine) -> Vec<PathBuf> {
    Vec::from_iter(machine.path_in(FOLDER_VARIABLE).or(machine.in_home(".copilot")))
}

fn workspace_file(transcript: &Path) -> PathBuf {
    transcript.with_file_name("workspace.yaml")
}

impl Transcripts for Copilot {
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf> {
        vec![self.watched_folder(root)]
    }

    fn watched_folder(&self, root: &Path) -> PathBuf {
        root.join(SESSIONS_FOLDER)
    }

    fn is_transcript(&self, folder: &Path, name: &str) -> bool {
        match name {
            EVENTS_FILE => folder.parent().is_some_and(|parent| parent.ends_with(SESSIONS_FOLDER)),
            _ => name.ends_with(".jsonl") && folder.ends_with(SESSIONS_FOLDER),
        }
    }

    fn skipped_folders(&self) -> &'static [&'static str] {
        &["checkpoints", "files", "research", "rewind-snapshots", "rewind-file-snapshots"]
    }

    fn stamp(&self, path: &Path, metadata: &Metadata) -> Stamp {
        side_file::stamp(metadata, &workspace_file(path))
    }

    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
        jsonl::read::<import::State>(path, bookmark, outlet)
    }

    fn opening(&self, path: &Path, id: &str) -> Option<SessionOpening> {
        jsonl::opening::<import::State>(path, id)
    }
}
