//! Finds the history of Factory Droid. A session is `sessions/<folder>/<id>.jsonl`, with its tokens in
//! `<id>.settings.json`. A subagent has such files of its own, whose first line names the session that called it.

mod header;
mod import;

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use super::{Droid, FOLDER, FOLDER_VARIABLE};
use crate::agents::checkpoint::Bookmark;
use crate::agents::reader::Outlet;
use crate::agents::{Machine, SessionOpening, Sessions, Transcripts, jsonl, side_file};
use crate::files::stamp::Stamp;

pub(super) fn folders(machine: &Machine) -> Vec<PathBuf> {
    let moved = machine.path_in(FOLDER_VARIABLE).map(|home| home.join(FOLDER));
    Vec::from_iter(moved.or(machine.in_home(FOLDER)))
}

fn settings_file(transcript: &Path) -> PathBuf {
    transcript.with_extension("settings.json")
}

impl Transcripts for Droid {
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf> {
        vec![self.watched_folder(root)]
    }

    fn watched_folder(&self, root: &Path) -> PathBuf {
        root.join("sessions")
    }

    fn is_transcript(&self, _folder: &Path, name: &str) -> bool {
        name.ends_with(".jsonl")
    }

    fn stamp(&self, path: &Path, metadata: &Metadata) -> Stamp {
        side_file::stamp(metadata, &settings_file(path))
    }

    fn is_subagent_file(&self, path: &Path) -> bool {
        header::of(path)[header::CALLER].is_string()
    }

    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
        jsonl::read::<import::State>(path, bookmark, outlet)
    }

    fn opening(&self, path: &Path, id: &str) -> Option<SessionOpening> {
        jsonl::opening::<import::State>(path, id)
    }
}
