//! Finds the agents' transcripts, cheaply enough to do before every query.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs::{self, DirEntry};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{AGENTS, Format, Machine, database, reader};
use crate::files::stamp::Stamp;
use crate::text::sha256;
use crate::transcript::Millis;

/// Below this many files, a second thread costs more than it saves.
const WORTH_A_THREAD: usize = 2500;
/// A folder is kept open only if it has more files than this, so that few are open at once.
const WORTH_AN_OPEN_FOLDER: usize = 64;
/// Deeper than any agent nests its files. It also ends a loop of links.
const DEEPEST: usize = 6;
/// These two keep [`has_session_in`] to a few milliseconds.
const MOST_FILES_GLANCED_AT: usize = 300;
const BYTES_GLANCED_AT: u64 = 16 * 1024;

/// Each agent's own folders, such as `~/.claude`.
#[derive(Debug, Clone, Default)]
pub struct Roots {
    /// By the agent's name.
    pub by_agent: HashMap<&'static str, Vec<PathBuf>>,
    /// Folders of transcripts in `brain`'s own form.
    pub generic: Vec<PathBuf>,
}

impl Roots {
    pub fn on(machine: &Machine) -> Self {
        let mut roots = Self::default();
        for agent in AGENTS {
            let folders = agent.folders(machine).into_iter().filter_map(|folder| std::path::absolute(folder).ok());
            roots.by_agent.insert(agent.name(), folders.collect());
        }
        roots
    }

    /// The folders of the agent with this name. The first is the one that it uses today.
    pub fn of(&self, agent: &str) -> &[PathBuf] {
        if agent == Format::GENERIC.name() {
            return &self.generic;
        }
        self.by_agent.get(agent).map_or(&[], Vec::as_slice)
    }

    /// The folders below which running sessions are written. They may not exist yet.
    pub fn watched_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for format in formats() {
            folders.extend(self.of(format.name()).iter().map(|root| format.watched_folder(root)));
        }
        folders
    }
}

/// A transcript file.
#[derive(Debug, Clone)]
pub struct Found {
    pub path: PathBuf,
    pub format: Format,
    pub stamp: Stamp,
}

fn formats() -> impl Iterator<Item = Format> {
    AGENTS.iter().filter_map(|agent| agent.format())
}

/// Every transcript file, with its stamp.
pub fn scan(roots: &Roots) -> Vec<Found> {
    let entries = list(roots);
    let stamp_all = |entries: &[Entry]| -> Vec<Found> { entries.iter().filter_map(Entry::stamped).collect() };
    if entries.len() < WORTH_A_THREAD {
        return stamp_all(&entries);
    }
    let (first, second) = entries.split_at(entries.len() / 2);
    let (mut found, rest) = crate::parallel::both(|| stamp_all(first), || stamp_all(second));
    found.extend(rest);
    found
}

/// The agent and start time of the session `id`, from its own file. It needs no index.
pub fn opening(roots: &Roots, id: &str) -> Option<(String, Millis)> {
    let opening = list(roots).iter().find_map(|entry| entry.format.opening(&entry.path(), id))?;
    Some((opening.agent, opening.started))
}

/// Whether one of the latest transcripts, other than that of the session `except`, ran in `folder`. This is a quick
/// guess for when there is no index: it looks only for the folder, or its hash, near the start of each file.
pub fn has_session_in(roots: &Roots, folder: &Path, except: &str) -> bool {
    let folder = folder.to_string_lossy();
    let quoted = serde_json::Value::from(&*folder).to_string();
    let below = format!("\"cwd\":{}/", quoted.trim_end_matches('"'));
    let signs = [quoted, below, sha256(&*folder)];
    let mut files = scan(roots);
    files.retain(|file| !file.format.is_database(&file.path));
    files.sort_by_key(|file| Reverse(file.stamp.modified));
    files.iter().take(MOST_FILES_GLANCED_AT).any(|file| {
        let mut opening = Vec::new();
        // What could be read of a damaged file still counts.
        let _ = reader::open(&file.path).and_then(|file| file.take(BYTES_GLANCED_AT).read_to_end(&mut opening));
        let has = |text: &str| memchr::memmem::find(&opening, text.as_bytes()).is_some();
        signs.iter().any(|sign| has(sign)) && (except.is_empty() || !has(&format!("\"{except}\"")))
    })
}

/// By session id, the titles that are kept apart from the transcripts, for the formats that `is_wanted` picks.
pub fn titles(roots: &Roots, is_wanted: impl Fn(Format) -> bool) -> HashMap<String, String> {
    let mut titles = HashMap::new();
    for format in formats().filter(|format| is_wanted(*format)) {
        for root in roots.of(format.name()) {
            titles.extend(format.titles(root));
        }
    }
    titles
}

/// All that lies directly in `folder`, in order of name. Nothing if it cannot be listed.
pub(super) fn children(folder: &Path) -> Vec<PathBuf> {
    let mut children: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|own| own.path()).collect();
    children.sort();
    children
}

/// A transcript file that has no stamp yet.
struct Entry {
    location: Location,
    format: Format,
}

/// An open entry is looked up within its folder, which is faster than by path but keeps the folder open.
#[cfg_attr(windows, expect(clippy::large_enum_variant, reason = "an entry holds its metadata there"))]
enum Location {
    Open(DirEntry),
    Path(PathBuf),
}

impl Entry {
    fn path(&self) -> PathBuf {
        match &self.location {
            Location::Open(entry) => entry.path(),
            Location::Path(path) => path.clone(),
        }
    }

    fn stamped(&self) -> Option<Found> {
        let metadata = match &self.location {
            Location::Open(entry) => entry.metadata().ok()?,
            Location::Path(path) => path.metadata().ok()?,
        };
        if !metadata.is_file() {
            return None;
        }
        let path = self.path();
        let format = self.format;
        let stamp =
            if format.is_database(&path) { database::stamp(&path, &metadata) } else { format.stamp(&path, &metadata) };
        Some(Found { stamp, format, path })
    }
}

fn list(roots: &Roots) -> Vec<Entry> {
    let mut entries = Vec::new();
    for format in formats() {
        // An agent that is not installed costs one look-up for each place where it could be.
        for root in roots.of(format.name()).iter().filter(|root| root.exists()) {
            let databases = format.databases(root).into_iter();
            entries.extend(databases.map(|path| Entry { location: Location::Path(path), format }));
            for folder in format.searched_folders(root) {
                walk(&folder, format, DEEPEST, &mut entries);
            }
        }
    }
    entries
}

fn walk(folder: &Path, format: Format, levels_left: usize, entries: &mut Vec<Entry>) {
    let Ok(children) = fs::read_dir(folder) else { return };
    let mut files = 0;
    for child in children.flatten() {
        let Ok(kind) = child.file_type() else { continue };
        let name = child.file_name();
        let name = name.to_str().unwrap_or_default();
        if !kind.is_dir() && format.is_transcript(folder, name) {
            files += 1;
            // A link has to be followed, which only a look-up by path does.
            let stays_open = files > WORTH_AN_OPEN_FOLDER && kind.is_file();
            let location = if stays_open { Location::Open(child) } else { Location::Path(child.path()) };
            entries.push(Entry { location, format });
        } else if levels_left > 0 && !kind.is_file() && !format.skipped_folders().contains(&name) {
            walk(&child.path(), format, levels_left - 1, entries);
        }
    }
}
