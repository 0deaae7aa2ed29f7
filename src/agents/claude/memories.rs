//! Claude Code's auto memory: `projects/<folder>/memory/`, unless the setting `autoMemoryDirectory` moves it.
//!
//! `<folder>` is the project's path with a dash for all but letters and digits, so `shop/api` and `shop-api` share one.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{FOLDER, NAME};
use crate::agents::memories::{Content, Located, MemoryLocator};
use crate::files::{self, confine};

/// A longer name is cut here, and ends in a hash.
const LONGEST_NAME: usize = 200;
/// A transcript names its working directory within so many bytes.
const OPENING_BYTES: u64 = 256 << 10;
/// So many of a folder's transcripts are asked where they ran.
const MOST_ASKED: usize = 200;

#[derive(PartialEq)]
enum Owner {
    Us,
    Others,
    Both,
    Unknown,
}

pub(super) fn locate(locator: &MemoryLocator) -> Located {
    let mut all = Located::default();
    for root in locator.roots.of(NAME) {
        for folder in project_folders(root).filter(|folder| folder.join("memory").is_dir()) {
            let memory = folder.join("memory");
            match owner_of(&folder, locator) {
                Owner::Us => all.add(Located::at(NAME, &memory, Content::Notes)),
                Owner::Both => all.warnings.push(shared(&memory)),
                Owner::Others | Owner::Unknown => {}
            }
        }
    }
    all.add(moved(locator));
    all
}

fn shared(memory: &Path) -> String {
    format!(
        "Claude Code may keep another project's memories in {} too, so it was not read. Name it to import from it.",
        memory.display()
    )
}

fn project_folders(root: &Path) -> impl Iterator<Item = PathBuf> {
    let folders = fs::read_dir(root.join("projects")).into_iter().flatten().flatten().map(|entry| entry.path());
    folders.collect::<BTreeSet<_>>().into_iter()
}

/// The folder that a setting names. The project's own settings come before the user's.
fn moved(locator: &MemoryLocator) -> Located {
    for name in ["settings.local.json", "settings.json"] {
        let file = format!("{FOLDER}/{name}");
        let Some(memory) = setting_in(&locator.root.join(&file), locator) else { continue };
        let is_inside = confine::Boundary::new(locator.root, None).resolve(&memory).is_ok();
        if is_inside || (name.contains("local") && !(locator.is_committed)(&file) && is_own(&locator.root.join(&file)))
        {
            return Located::at(NAME, &memory, Content::Notes);
        }
        let warning =
            format!("{file} puts Claude Code's memory outside the repository. Name that folder to import it.");
        return Located { files: Vec::new(), warnings: vec![warning] };
    }
    for root in locator.roots.of(NAME) {
        let Some(memory) = setting_in(&root.join("settings.json"), locator).filter(|own| own.is_dir()) else {
            continue;
        };
        // Every project in which Claude Code runs writes to this one folder.
        let is_foreign = |folder: PathBuf| owner_of(&folder, locator) != Owner::Us;
        if !memory.starts_with(locator.root) && project_folders(root).any(is_foreign) {
            return Located { files: Vec::new(), warnings: vec![shared(&memory)] };
        }
        return Located::at(NAME, &memory, Content::Notes);
    }
    Located::default()
}

/// Whether no link leads to the file, as one could from a committed file of another name.
fn is_own(path: &Path) -> bool {
    confine::resolve_trusted(path).is_ok_and(|real| real == path)
}

fn setting_in(file: &Path, locator: &MemoryLocator) -> Option<PathBuf> {
    let settings = files::read_project_tree(file).ok()??;
    let crate::text::yaml::Node::Map(entries) = settings else { return None };
    let typed = entries.iter().find(|(key, _)| key == "autoMemoryDirectory")?.1.text().ok()??;
    Some(match typed.strip_prefix("~/") {
        Some(rest) => locator.home?.join(rest),
        None => locator.root.join(typed),
    })
}

/// Its transcripts say whose folder it is. Where they are gone, every path that gives its name may be meant.
fn owner_of(folder: &Path, locator: &MemoryLocator) -> Owner {
    let name = files::file_name(folder);
    let transcripts = files::list(folder).into_iter().filter(|path| path.extension().is_some_and(|own| own == "jsonl"));
    let recorded = transcripts.take(MOST_ASKED).filter_map(|path| working_directory(&path));
    let mut paths: BTreeSet<String> = recorded.filter(|path| gives_name(path, name)).collect();
    if paths.is_empty() {
        paths.extend(locator.folders.iter().filter(|path| gives_name(path, name)).cloned());
        add_existing(locator.root.ancestors().last().unwrap_or(locator.root), name, &mut paths);
    }
    match paths.iter().filter(|path| (locator.is_ours)(path)).count() {
        0 if paths.is_empty() => Owner::Unknown,
        0 => Owner::Others,
        ours if ours == paths.len() => Owner::Us,
        _ => Owner::Both,
    }
}

fn working_directory(transcript: &Path) -> Option<String> {
    #[derive(Deserialize)]
    struct Line {
        cwd: String,
    }
    let opening = BufReader::new(File::open(transcript).ok()?.take(OPENING_BYTES));
    let mut lines = opening.split(b'\n').map_while(Result::ok);
    lines.find_map(|line| serde_json::from_slice::<Line>(&line).ok()).map(|line| line.cwd)
}

/// JavaScript replaces each UTF-16 unit.
fn name_of(path: &str) -> String {
    let plain = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    path.encode_utf16().map(plain).collect()
}

fn gives_name(path: &str, name: &str) -> bool {
    let own = name_of(path);
    own == name || (own.len() > LONGEST_NAME && name.len() > LONGEST_NAME && name.starts_with(&own[..LONGEST_NAME]))
}

/// Adds the folders below `folder` whose paths give `name`. Only those on the way to one are opened.
fn add_existing(folder: &Path, name: &str, found: &mut BTreeSet<String>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = files::slashed(&entry.path());
        let own = name_of(&path);
        if !name.starts_with(&own) || !entry.path().is_dir() {
            continue;
        }
        if own == name {
            found.insert(path);
        } else if name[own.len()..].starts_with('-') {
            add_existing(&entry.path(), name, found);
        }
    }
}
