//! Finds and reads the history of OpenCode 1 and 2: a database, and the files that it took the place of.

mod messages;
mod storage;
mod tables;

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

pub(in crate::agents) use tables::Tables;

use super::{NAME, OpenCode};
use crate::agents::reader::{Bookmark, Outlet};
use crate::agents::{Machine, SessionOpening, Sessions, Transcripts, database};
use crate::files::file_name;
use crate::files::stamp::Stamp;

/// The first is the one that it uses today.
pub(super) fn folders(machine: &Machine) -> Vec<PathBuf> {
    data_roots(machine, NAME, "OPENCODE_DB")
}

/// The data folder of `program`, which is the same on every system, and then the database that `variable` names.
pub(in crate::agents) fn data_roots(machine: &Machine, program: &str, variable: &str) -> Vec<PathBuf> {
    let Some(base) = machine.path_in("XDG_DATA_HOME").or(machine.in_home(".local/share")) else { return Vec::new() };
    let folder = base.join(program);
    let named = machine.path_in(variable).map(|path| folder.join(path));
    let named = named.filter(|path| path.parent() != Some(&folder) || !is_database_name(file_name(path), program));
    std::iter::once(folder).chain(named).collect()
}

/// A build of another channel has a database of its own, such as `opencode-beta.db`.
fn is_database_name(name: &str, program: &str) -> bool {
    name.starts_with(program) && name.ends_with(".db")
}

/// The databases at one of the [`data_roots`].
pub(in crate::agents) fn databases_at(root: &Path, program: &str) -> Vec<PathBuf> {
    let Ok(children) = fs::read_dir(root) else { return vec![root.to_owned()] };
    children.flatten().map(|child| child.path()).filter(|path| is_database_name(file_name(path), program)).collect()
}

/// The folder in which the log of a database at one of the [`data_roots`] is written.
pub(in crate::agents) fn folder_at(root: &Path) -> PathBuf {
    root.parent().filter(|_| root.is_file()).unwrap_or(root).to_owned()
}

impl Transcripts for OpenCode {
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf> {
        vec![root.join("storage/session")]
    }

    fn databases(&self, root: &Path) -> Vec<PathBuf> {
        databases_at(root, NAME)
    }

    fn watched_folder(&self, root: &Path) -> PathBuf {
        folder_at(root)
    }

    fn is_transcript(&self, _folder: &Path, name: &str) -> bool {
        name.ends_with(".json")
    }

    fn is_database(&self, path: &Path) -> bool {
        !file_name(path).ends_with(".json")
    }

    fn holds_its_output(&self, _path: &Path) -> bool {
        false
    }

    fn stamp(&self, path: &Path, metadata: &Metadata) -> Stamp {
        storage::stamp(path, metadata)
    }

    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
        if self.is_database(path) {
            return Ok(database::read(path, &Tables::of(NAME), bookmark, outlet));
        }
        storage::read(path, bookmark, outlet)
    }

    fn opening(&self, path: &Path, id: &str) -> Option<SessionOpening> {
        if self.is_database(path) { database::opening(path, &Tables::of(NAME), id) } else { storage::opening(path, id) }
    }
}
