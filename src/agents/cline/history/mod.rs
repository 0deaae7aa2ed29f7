//! Finds and reads the history of Cline. Version 3 keeps a folder for each session, and version 2 one for each task.

mod sessions;
pub(in crate::agents) mod tasks;
mod tools;

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Cline, EXTENSION, FOLDER, FOLDER_VARIABLE, NAME};
use crate::agents::checkpoint::Bookmark;
use crate::agents::discover::children;
use crate::agents::reader::Outlet;
use crate::agents::{Machine, SessionOpening, Sessions, Transcripts, side_file};
use crate::files::file_name;
use crate::files::stamp::Stamp;

const SESSIONS_FOLDER: &str = "sessions";

/// The first is its own folder. Each of the others holds sessions or tasks.
pub(super) fn folders(machine: &Machine) -> Vec<PathBuf> {
    let own = machine.path_in(FOLDER_VARIABLE).or(machine.in_home(FOLDER));
    let data = machine.path_in("CLINE_DATA_DIR").or(own.as_ref().map(|own| own.join("data")));
    let in_data = |name: &str| data.as_ref().map(|data| data.join(name));
    let sessions = machine.path_in("CLINE_SESSION_DATA_DIR").or(in_data(SESSIONS_FOLDER));
    let mut folders: Vec<PathBuf> = [own, sessions, in_data(tasks::FOLDER)].into_iter().flatten().collect();
    folders.extend(tasks::folders(machine, EXTENSION));
    folders
}

impl Transcripts for Cline {
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf> {
        if [SESSIONS_FOLDER, tasks::FOLDER].contains(&file_name(root)) {
            return vec![root.to_owned()];
        }
        // This is either Cline's own folder, which may hold whole worktrees, or one that was chosen for sessions.
        children(root).into_iter().filter(|child| sessions::messages_in(child).exists()).collect()
    }

    fn watched_folder(&self, root: &Path) -> PathBuf {
        let data = root.join("data");
        if data.is_dir() { data.join(SESSIONS_FOLDER) } else { root.to_owned() }
    }

    fn is_transcript(&self, _folder: &Path, name: &str) -> bool {
        name.ends_with(sessions::SUFFIX) || tasks::is_transcript(name)
    }

    fn skipped_folders(&self) -> &'static [&'static str] {
        tasks::SKIPPED_FOLDERS
    }

    /// A session's title and project are in its manifest, which changes by itself.
    fn stamp(&self, path: &Path, metadata: &fs::Metadata) -> Stamp {
        match path.parent().filter(|_| file_name(path).ends_with(sessions::SUFFIX)) {
            Some(folder) => side_file::stamp(metadata, &sessions::manifest_in(folder)),
            None => Stamp::of(metadata),
        }
    }

    fn is_subagent_file(&self, path: &Path) -> bool {
        !sessions::is_lead(path) && !tasks::is_transcript(file_name(path))
    }

    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
        if tasks::is_transcript(file_name(path)) {
            tasks::read(NAME, path, bookmark, outlet)
        } else {
            sessions::read(path, bookmark, outlet)
        }
    }

    fn opening(&self, path: &Path, id: &str) -> Option<SessionOpening> {
        // The id of a session, like that of a task, starts with the time.
        tasks::opening(NAME, path, id)
    }
}
