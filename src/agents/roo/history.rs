//! Finds the history of Roo Code, which keeps task folders as Cline 2 does.

use std::io;
use std::path::{Path, PathBuf};

use super::{EXTENSION, NAME, Roo};
use crate::agents::checkpoint::Bookmark;
use crate::agents::cline::history::tasks;
use crate::agents::reader::Outlet;
use crate::agents::{Machine, SessionOpening, Sessions, Transcripts, editor};

/// Where its command-line program keeps what the extension would.
const OUTSIDE_AN_EDITOR: &str = ".vscode-mock/global-storage";

/// The first is that in VS Code.
pub(super) fn folders(machine: &Machine) -> Vec<PathBuf> {
    let mut folders = editor::extension_folders(machine, EXTENSION);
    folders.extend(machine.in_home(OUTSIDE_AN_EDITOR));
    folders
}

impl Transcripts for Roo {
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf> {
        vec![self.watched_folder(root)]
    }

    fn watched_folder(&self, root: &Path) -> PathBuf {
        root.join(tasks::FOLDER)
    }

    fn is_transcript(&self, _folder: &Path, name: &str) -> bool {
        tasks::is_transcript(name)
    }

    fn skipped_folders(&self) -> &'static [&'static str] {
        tasks::SKIPPED_FOLDERS
    }

    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
        tasks::read(NAME, path, bookmark, outlet)
    }

    fn opening(&self, path: &Path, id: &str) -> Option<SessionOpening> {
        tasks::opening(NAME, path, id)
    }
}
