//! Any other agent: transcripts in `brain`'s own form, and a guess at what an unknown tool does.

mod import;

use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::checkpoint::Bookmark;
use super::content::input_of;
use super::dialect::ToolUse;
use super::reader::Outlet;
use super::{Agent, Format, Machine, SessionOpening, Sessions, Transcripts, jsonl};
use crate::transcript::{Access, FileUse};

/// For a transcript that does not name its agent.
const NAME: &str = "other";
/// The arguments by which tools commonly name their file.
const PATH_ARGUMENTS: [&str; 3] = ["file_path", "notebook_path", "absolute_path"];

pub struct Generic;

impl Agent for Generic {
    fn name(&self) -> &'static str {
        NAME
    }

    /// Its folders are named in the user's settings.
    fn folders(&self, _machine: &Machine) -> Vec<PathBuf> {
        Vec::new()
    }

    fn format(&self) -> Option<Format> {
        Some(Format(&Generic))
    }

    fn tool_use(&self, tool: &str, arguments: &Value) -> Option<ToolUse> {
        if let Some(path) = PATH_ARGUMENTS.iter().find_map(|name| arguments[name].as_str()) {
            let access = if tool.to_lowercase().contains("read") { Access::Read } else { Access::Changed };
            return Some(ToolUse::Files(vec![FileUse { path: path.to_owned(), access }]));
        }
        arguments.get("command").map(|_| ToolUse::Shell(input_of(arguments)))
    }
}

impl Transcripts for Generic {
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf> {
        vec![root.to_owned()]
    }

    fn watched_folder(&self, root: &Path) -> PathBuf {
        root.to_owned()
    }

    fn is_transcript(&self, _folder: &Path, name: &str) -> bool {
        name.ends_with(".jsonl")
    }

    /// Where agents commonly keep JSON Lines of other kinds.
    fn skipped_folders(&self) -> &'static [&'static str] {
        &["tool-results", "memory"]
    }

    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
        jsonl::read::<import::State>(path, bookmark, outlet)
    }

    fn opening(&self, path: &Path, id: &str) -> Option<SessionOpening> {
        jsonl::opening::<import::State>(path, id)
    }
}
