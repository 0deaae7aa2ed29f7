//! Finds the history of Pi. A session is `sessions/--<folder>--/<time>_<id>.jsonl`.

mod import;

use std::io;
use std::path::{Path, PathBuf};

use super::{FOLDER_VARIABLE, Pi};
use crate::agents::checkpoint::Bookmark;
use crate::agents::reader::Outlet;
use crate::agents::{Machine, SessionOpening, Sessions, Transcripts, jsonl, side_file};

const SESSIONS_FOLDER: &str = "sessions";

/// Its own folder, and then those that a variable or a setting has chosen for the sessions alone.
pub(super) fn folders(machine: &Machine) -> Vec<PathBuf> {
    let expanded = |path: PathBuf| match (path.strip_prefix("~"), machine.home) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    };
    let Some(own) = machine.path_in(FOLDER_VARIABLE).map(expanded).or(machine.in_home(".pi/agent")) else {
        return Vec::new();
    };
    let by_variable = machine.path_in("PI_CODING_AGENT_SESSION_DIR").map(expanded);
    // A relative one lies in each project, where it cannot be found from here.
    let setting = side_file::json(&own.join("settings.json"))["sessionDir"].as_str().map(PathBuf::from);
    let by_setting = setting.map(expanded).filter(|folder| folder.is_absolute());

    let usual = own.join(SESSIONS_FOLDER);
    let mut folders = vec![own];
    for folder in by_variable.into_iter().chain(by_setting) {
        if !folder.starts_with(&usual) && !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    folders
}

impl Transcripts for Pi {
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf> {
        vec![self.watched_folder(root)]
    }

    /// A folder that was chosen for the sessions holds them directly.
    fn watched_folder(&self, root: &Path) -> PathBuf {
        let sessions = root.join(SESSIONS_FOLDER);
        if root.ends_with("agent") || sessions.is_dir() { sessions } else { root.to_owned() }
    }

    fn is_transcript(&self, _folder: &Path, name: &str) -> bool {
        name.ends_with(".jsonl")
    }

    fn skipped_folders(&self) -> &'static [&'static str] {
        &["node_modules", "npm", "git", "extensions", "skills"]
    }

    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
        jsonl::read::<import::State>(path, bookmark, outlet)
    }

    fn opening(&self, path: &Path, id: &str) -> Option<SessionOpening> {
        jsonl::opening::<import::State>(path, id)
    }
}
