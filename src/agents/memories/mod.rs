//! Where agents and other tools keep their memory of a project, and how each kind of file is read.
//!
//! An agent with a folder in `agents/` locates its own files. The tools here only keep files in the repository.

mod mulch;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use mulch::{Record, Records};

use super::discover::Roots;
use super::{AGENTS, codex};
use crate::document::Marks;
use crate::document::harvest::{self, FileContext, FrontMatter, Harvest};
use crate::files::{self, confine};

/// The tool of a file that the user names, and that no tool is known to keep.
pub const NO_TOOL: &str = "file";
/// No tool nests its memories deeper.
const DEEPEST: usize = 8;

/// A tool that keeps its files in the repository. Each place is a file or a folder.
struct Store {
    tool: &'static str,
    places: &'static [&'static str],
    content: Content,
}

const STORES: [Store; 5] = [
    Store { tool: "cline", places: &["memory-bank"], content: Content::Notes },
    Store { tool: "cline", places: &[".clinerules"], content: Content::Rules },
    Store { tool: "serena", places: &[".serena/memories"], content: Content::Notes },
    Store { tool: "mulch", places: &[".mulch/expertise"], content: Content::Notes },
    Store {
        tool: "copilot",
        places: &[".github/copilot-instructions.md", ".github/instructions"],
        content: Content::Rules,
    },
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Notes,
    Rules,
}

#[derive(Debug, Clone)]
pub struct MemoryFile {
    pub tool: &'static str,
    pub path: PathBuf,
    pub content: Content,
}

#[derive(Debug, Default)]
pub struct Located {
    pub files: Vec<MemoryFile>,
    /// What was seen and left alone, and why.
    pub warnings: Vec<String>,
}

/// The project whose memories are looked for.
pub struct MemoryLocator<'a> {
    /// The folder that the brain describes.
    pub base: &'a Path,
    /// The root of the working tree.
    pub root: &'a Path,
    pub name: &'a str,
    /// Its working trees, past and present.
    pub folders: &'a [String],
    pub home: Option<&'a Path>,
    pub roots: &'a Roots,
    /// Whether a working directory belongs to it.
    pub is_ours: &'a dyn Fn(&str) -> bool,
    /// Whether a path from the root is committed, and so may have come from anyone.
    pub is_committed: &'a dyn Fn(&str) -> bool,
}

/// What one file holds.
#[derive(Debug, Default)]
pub struct FileNotes {
    pub harvest: Harvest,
    pub records: Records,
    /// The lines of the finds that may be about another project.
    pub shared: HashSet<usize>,
}

impl FileNotes {
    fn of_codex(own: codex::memories::OwnPart, context: FileContext) -> Self {
        let mut harvest = harvest::read(&own.text, context);
        harvest.passed_over.extend(own.passed_over);
        let finds = &harvest.finds;
        let start_of_find = |line: &usize| Some(finds[..finds.partition_point(|find| find.line <= *line)].last()?.line);
        let shared = own.shared_lines.iter().filter_map(start_of_find).collect();
        Self { harvest, shared, records: Records::new() }
    }
}

impl MemoryLocator<'_> {
    /// Every tool's files for the project.
    pub fn locate(&self) -> Located {
        let mut all = Located::default();
        for agent in AGENTS {
            all.add(agent.memories(self));
        }
        for Store { tool, places, content } in STORES {
            all.add(self.in_project(tool, places, content));
        }
        all
    }

    pub(super) fn in_project(&self, tool: &'static str, places: &[&str], content: Content) -> Located {
        let mut all = Located::default();
        for place in places {
            all.add(Located::at(tool, &self.base.join(place), content));
        }
        all
    }

    /// Reads `text`, which `file` holds.
    pub fn read(&self, file: &MemoryFile, text: &str) -> FileNotes {
        if has_extension(&file.path, &["jsonl"]) {
            return mulch::read(text);
        }
        let file_stem = file.path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
        let is_rules = file.content == Content::Rules || has_extension(&file.path, &["mdc"]);
        let is_private = !is_rules && !STORES.iter().any(|store| store.tool == file.tool);
        let context = FileContext { file_stem, project: self.name, is_rules, is_brain: false, is_private };
        let mut notes = if file.tool == codex::NAME || codex::memories::has_its_form(text) {
            FileNotes::of_codex(codex::memories::own_part(text, self.is_ours), context)
        } else {
            FileNotes { harvest: harvest::read(text, context), ..FileNotes::default() }
        };
        let scope = Marks::of_about(&self.scope_of(file, text));
        for find in &mut notes.harvest.finds {
            find.item.marks.add_all(&scope);
        }
        notes
    }

    /// The globs of a rule, from the repository's root. They start at the folder that holds the tool's own.
    fn scope_of(&self, file: &MemoryFile, text: &str) -> Vec<String> {
        let inside = files::slashed(file.path.strip_prefix(self.root).unwrap_or(Path::new("")));
        let package = inside.split_once("/.").map(|(package, _)| package).filter(|_| !inside.starts_with('.'));
        let mut globs = FrontMatter::of(text).scope();
        if let Some(package) = package.map(|package| format!("{package}/")) {
            for glob in globs.iter_mut().filter(|glob| !glob.starts_with(&package)) {
                glob.insert_str(0, &package);
            }
        }
        globs
    }
}

impl Located {
    /// The file at `place`, or the memory files in and below that folder, in order of name.
    pub fn at(tool: &'static str, place: &Path, content: Content) -> Self {
        let mut located = Self::default();
        if let Err(error) = confine::check(place) {
            located.warnings.push(format!("{error}, so it was not read."));
            return located;
        }
        if place.is_file() {
            located.files.push(MemoryFile { tool, path: place.to_owned(), content });
            return located;
        }
        let walk = walkdir::WalkDir::new(place).min_depth(1).max_depth(DEEPEST).sort_by_file_name().into_iter();
        let is_wanted = |entry: &walkdir::DirEntry| {
            let name = files::file_name(entry.path());
            !name.starts_with('.') && !matches!(name, "node_modules" | "archive")
        };
        for entry in walk.filter_entry(is_wanted).flatten().filter(|entry| !entry.file_type().is_dir()) {
            let is_records = has_extension(entry.path(), &["jsonl"])
                && entry.path().parent().is_some_and(|folder| folder.ends_with("expertise"));
            if is_records || has_extension(entry.path(), &["md", "mdc", "markdown"]) {
                located.files.push(MemoryFile { tool, path: entry.into_path(), content });
            }
        }
        located
    }

    pub fn add(&mut self, other: Located) {
        self.files.extend(other.files);
        self.warnings.extend(other.warnings);
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}
