//! Claude Code. A session is `projects/<folder>/<id>.jsonl`, with its subagents inline or in files of their own.

mod exchange;
mod headless;
mod import;
mod memories;
mod prompts;
mod records;
mod responses;

use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::checkpoint::Bookmark;
use super::dialect::{AFTER_FAILURE, BEFORE_TOOL, CommandResult, HookDialect, ToolUse, Tools};
use super::headless::Prepare;
use super::reader::Outlet;
use super::wiring::{Piece, Placement, SettingsLevel, Site};
use super::{Agent, COMMON_INSTRUCTIONS, ConsentKey, Format, Machine, SessionOpening, Sessions, Transcripts, jsonl};
use crate::files::file_name;
use crate::transcript::{Access, FileUse};

const NAME: &str = "claude";
const FOLDER: &str = ".claude";
const INSTRUCTIONS_FILE: &str = "CLAUDE.md";
/// A list of folders, with commas between them.
const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
/// A subagent's file lies in this folder, below one that is named after the session.
const SUBAGENTS_FOLDER: &str = "subagents";
/// Starts the name of a subagent's file, wherever that lies.
const SUBAGENT_PREFIX: &str = "agent-";

/// Beyond the tools for files and the shell, the `tool` hook hears at once that the session has changed
/// worktree. Between a preview and its save, it hears of a move that was made in the shell.
pub(super) const HOOKS: HookDialect = HookDialect {
    tools: Tools {
        reading: &["Read"],
        changing: &["Edit", "Write", "MultiEdit", "NotebookEdit"],
        running: &["Bash"],
        others: &["EnterWorktree", "ExitWorktree", "mcp__brain__preview_save"],
        ..Tools::NONE
    },
    reports_missing_program: true,
    command_events: &[BEFORE_TOOL, AFTER_FAILURE],
    ..HookDialect::USUAL
};

const CONSENT_MARK: ConsentKey =
    ConsentKey { key: "anthropic/requiresUserInteraction", client_name: "claude-code", since_version: [2, 1, 199] };

pub struct Claude;

impl Agent for Claude {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folders(&self, machine: &Machine) -> Vec<PathBuf> {
        if let Some(list) = machine.text_in(FOLDER_VARIABLE) {
            return list.split(',').map(|path| PathBuf::from(path.trim())).collect();
        }
        let config = machine.path_in("XDG_CONFIG_HOME").or(machine.in_home(".config"));
        [machine.in_home(FOLDER), config.map(|config| config.join("claude"))].into_iter().flatten().collect()
    }

    fn folder_variable(&self) -> Option<&'static str> {
        Some(FOLDER_VARIABLE)
    }

    fn session_variable(&self) -> Option<&'static str> {
        Some("CLAUDE_CODE_SESSION_ID")
    }

    fn project_variable(&self) -> Option<&'static str> {
        Some("CLAUDE_PROJECT_DIR")
    }

    fn resume_command(&self) -> Option<&'static str> {
        Some("claude --resume")
    }

    fn instructions_files(&self) -> &'static [&'static str] {
        &[INSTRUCTIONS_FILE, ".claude/CLAUDE.md", COMMON_INSTRUCTIONS]
    }

    fn default_sources(&self) -> &'static [&'static str] {
        &[INSTRUCTIONS_FILE]
    }

    fn consent_key(&self) -> Option<&'static ConsentKey> {
        Some(&CONSENT_MARK)
    }

    fn headless(&self) -> Option<Prepare> {
        Some(headless::prepare)
    }

    fn format(&self) -> Option<Format> {
        Some(Format(&Claude))
    }

    fn memories(&self, locator: &super::memories::MemoryLocator) -> super::memories::Located {
        memories::locate(locator)
    }

    fn project_folder(&self) -> Option<&'static str> {
        Some(FOLDER)
    }

    fn wiring(&self, site: &Site) -> Vec<Placement> {
        let servers = match site.level {
            SettingsLevel::Project => site.base.join(".mcp.json"),
            // This file lies beside the default folder, but inside one that was moved.
            SettingsLevel::User if site.folder == site.base.join(FOLDER) => site.base.join(".claude.json"),
            SettingsLevel::User => site.folder.join(".claude.json"),
        };
        vec![
            site.usual_hooks(&HOOKS).at(site.folder.join("settings.json")),
            Piece::server(site.server(json!({}))).at(servers),
            Piece::skill_in(site.folder),
        ]
    }

    fn hook_dialect(&self) -> Option<&'static HookDialect> {
        Some(&HOOKS)
    }

    /// A command that fails has an event of its own.
    fn command_result(&self, response: &Value) -> Option<CommandResult> {
        let output = format!("{}\n{}", response["stdout"].as_str()?, response["stderr"].as_str().unwrap_or_default());
        Some(CommandResult { output, has_failed: Some(false) })
    }

    fn tool_use(&self, tool: &str, arguments: &Value) -> Option<ToolUse> {
        match tool {
            "EnterWorktree" => Some(ToolUse::EnteredWorktree),
            _ => Some(ToolUse::Files(vec![touched_file(tool, arguments)?])),
        }
    }
}

impl Transcripts for Claude {
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf> {
        vec![self.watched_folder(root)]
    }

    fn watched_folder(&self, root: &Path) -> PathBuf {
        root.join("projects")
    }

    fn is_transcript(&self, _folder: &Path, name: &str) -> bool {
        name.ends_with(".jsonl") && name != "journal.jsonl"
    }

    fn skipped_folders(&self) -> &'static [&'static str] {
        &["tool-results", "memory"]
    }

    fn is_subagent_file(&self, path: &Path) -> bool {
        path.iter().any(|part| part == SUBAGENTS_FOLDER) || file_name(path).starts_with(SUBAGENT_PREFIX)
    }

    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
        jsonl::read::<import::State>(path, bookmark, outlet)
    }

    fn opening(&self, path: &Path, id: &str) -> Option<SessionOpening> {
        jsonl::opening::<import::State>(path, id)
    }
}

/// The file that a call reads or changes.
fn touched_file(tool: &str, arguments: &Value) -> Option<FileUse> {
    let named_by = |argument: &str, access| Some(FileUse { path: arguments[argument].as_str()?.to_owned(), access });
    match tool {
        "Read" => named_by("file_path", Access::Read),
        "Write" | "Edit" | "MultiEdit" => named_by("file_path", Access::Changed),
        "NotebookEdit" => named_by("notebook_path", Access::Changed),
        _ => None,
    }
}
