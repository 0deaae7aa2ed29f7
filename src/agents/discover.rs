//! Finds the agents' transcripts, cheaply enough to do before every query.

use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};

use super::Format;
use crate::files::stamp::Stamp;

/// Each agent's own folder, such as `~/.claude`.
#[derive(Debug, Clone, Default)]
pub struct Roots {
    pub claude: Vec<PathBuf>,
    pub codex: Vec<PathBuf>,
    pub gemini: Vec<PathBuf>,
    /// Folders of transcripts in `brain`'s own form.
    pub generic: Vec<PathBuf>,
}

#[derive(Debug, Clone)]
pub struct Found {
    pub path: PathBuf,
    pub format: Format,
    pub stamp: Stamp,
}

/// Below this many files, a second thread costs more than it saves.
const WORTH_A_THREAD: usize = 2500;

fn entries(roots: &Roots) -> Vec<(Entry, Format)> {
    let mut entries = Vec::new();
    let mut add = |dir: PathBuf, format| walk(&dir, format, 6, &mut entries);
    roots.claude.iter().for_each(|root| add(root.join("projects"), Format::Claude));
    roots
        .codex
        .iter()
        .flat_map(|root| ["sessions", "archived_sessions"].map(|name| root.join(name)))
        .for_each(|dir| add(dir, Format::Codex));
    let projects = roots.gemini.iter().flat_map(|root| fs::read_dir(root.join("tmp")).into_iter().flatten().flatten());
    projects.for_each(|project| add(project.path().join("chats"), Format::Gemini));
    roots.generic.iter().for_each(|root| add(root.clone(), Format::Generic));
    entries
}

/// The agent and start time of the session `id`, from the first lines of its own file. It needs no index.
pub fn opening(roots: &Roots, id: &str) -> Option<(String, crate::transcript::Millis)> {
    let paths = entries(roots).into_iter().map(|(entry, format)| (entry.path(), format));
    let named = paths.filter(|(path, _)| crate::files::file_name(path).contains(id.get(..8).unwrap_or(id)));
    named.into_iter().find_map(|(path, format)| {
        let (mut importer, mut events) = (super::Importer::new(format, &path), Vec::new());
        let lines = std::io::BufRead::split(
            std::io::BufReader::new(std::io::Read::take(super::reader::open(&path).ok()?, 8 << 20)),
            b'\n',
        );
        let started = lines.map_while(Result::ok).take(50).find_map(|line| {
            importer.read(&line, &mut events, false);
            Some(importer.session.time).filter(|time| *time > 0)
        });
        (importer.session.id == id).then_some((importer.session.agent, started.unwrap_or(0)))
    })
}

pub fn scan(roots: &Roots) -> Vec<Found> {
    let entries = entries(roots);
    let stamped = |entries: &[(Entry, Format)]| -> Vec<Found> {
        entries.iter().filter_map(|(entry, format)| entry.stamped(*format)).collect()
    };
    if entries.len() < WORTH_A_THREAD {
        return stamped(&entries);
    }
    let (first, second) = entries.split_at(entries.len() / 2);
    let (mut found, rest) = crate::parallel::both(|| stamped(first), || stamped(second));
    found.extend(rest);
    found
}

/// An open entry is looked up within its folder, which is faster than by path but keeps the folder open.
#[cfg_attr(windows, expect(clippy::large_enum_variant, reason = "an entry holds its metadata there"))]
enum Entry {
    Open(DirEntry),
    Path(PathBuf),
}

impl Entry {
    fn path(&self) -> PathBuf {
        match self {
            Entry::Open(entry) => entry.path(),
            Entry::Path(path) => path.clone(),
        }
    }

    fn stamped(&self, format: Format) -> Option<Found> {
        let metadata = match self {
            Entry::Open(entry) => entry.metadata().ok()?,
            Entry::Path(path) => path.metadata().ok()?,
        };
        metadata.is_file().then(|| Found { path: self.path(), format, stamp: Stamp::of(&metadata) })
    }
}

fn walk(dir: &Path, format: Format, depth: usize, found: &mut Vec<(Entry, Format)>) {
    let mut files = 0;
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
        let name = name.to_str().unwrap_or_default();
        let is_transcript = match format {
            Format::Claude => name.ends_with(".jsonl") && name != "journal.jsonl",
            Format::Codex => {
                name.ends_with(".jsonl") || (name.ends_with(".jsonl.zst") && !entry.path().with_extension("").exists())
            }
            Format::Gemini => name.ends_with(".jsonl") || name.ends_with(".json"),
            Format::Generic => name.ends_with(".jsonl"),
        };
        if is_transcript && !kind.is_dir() {
            files += 1;
            found.push((
                if files > 64 && kind.is_file() { Entry::Open(entry) } else { Entry::Path(entry.path()) },
                format,
            ));
        } else if depth > 0 && !kind.is_file() && !["tool-results", "memory"].contains(&name) {
            walk(&entry.path(), format, depth - 1, found);
        }
    }
}

/// The names that Codex keeps for its threads, apart from their rollouts.
pub fn codex_titles(roots: &Roots) -> std::collections::HashMap<String, String> {
    let indexes = roots.codex.iter().filter_map(|root| fs::read_to_string(root.join("session_index.jsonl")).ok());
    let entry = |line: &str| {
        let entry: serde_json::Value = serde_json::from_str(line).ok()?;
        Some((entry["id"].as_str()?.to_owned(), entry["thread_name"].as_str()?.to_owned()))
    };
    indexes.flat_map(|index| index.lines().filter_map(entry).collect::<Vec<_>>()).collect()
}
