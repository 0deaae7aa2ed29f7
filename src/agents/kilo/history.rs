//! Finds and reads the history of Kilo Code, which has OpenCode's database. Its earlier extension kept
//! task folders as Cline 2 does.

use std::io;
use std::path::{Path, PathBuf};

use super::{Kilo, NAME};
use crate::agents::cline::history::tasks;
use crate::agents::opencode::history::{Tables, data_roots, databases_at, folder_at};
use crate::agents::reader::{Bookmark, Outlet};
use crate::agents::{Machine, SessionOpening, Sessions, Transcripts, database, editor};
use crate::files::file_name;

const EXTENSION: &str = "kilocode.kilo-code";

/// The first is the one that it uses today.
pub(super) fn folders(machine: &Machine) -> Vec<PathBuf> {
    [data_roots(machine, NAME, "KILO_DB"), editor::extension_folders(machine, EXTENSION)].concat()
}

fn is_extensions(root: &Path) -> bool {
    root.ends_with(EXTENSION)
}

impl Transcripts for Kilo {
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf> {
        Vec::from_iter(is_extensions(root).then(|| root.join(tasks::FOLDER)))
    }

    fn databases(&self, root: &Path) -> Vec<PathBuf> {
        if is_extensions(root) { Vec::new() } else { databases_at(root, NAME) }
    }

    fn watched_folder(&self, root: &Path) -> PathBuf {
        if is_extensions(root) { root.join(tasks::FOLDER) } else { folder_at(root) }
    }

    fn is_transcript(&self, _folder: &Path, name: &str) -> bool {
        tasks::is_transcript(name)
    }

    fn skipped_folders(&self) -> &'static [&'static str] {
        tasks::SKIPPED_FOLDERS
    }

    fn is_database(&self, path: &Path) -> bool {
        !tasks::is_transcript(file_name(path))
    }

    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
        if self.is_database(path) {
            return Ok(database::read(path, &Tables::of(NAME), bookmark, outlet));
        }
        tasks::read(NAME, path, bookmark, outlet)
    }

    fn opening(&self, path: &Path, id: &str) -> Option<SessionOpening> {
        if self.is_database(path) {
            database::opening(path, &Tables::of(NAME), id)
        } else {
            tasks::opening(NAME, path, id)
        }
    }
}
