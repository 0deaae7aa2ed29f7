//! Codex. A session is a "rollout" file below `sessions/`, and each of its subagents has a rollout of its own.

mod headless;
mod import;
pub(super) mod memories;
mod texts;
mod tokens;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub(super) use super::content::patched_files;
use serde_json::{Map, Value};

use super::checkpoint::Bookmark;
use super::content::input_of;
use super::dialect::{BEFORE_TOOL, HookDialect, ToolUse, Tools};
use super::headless::Prepare;
use super::reader::Outlet;
use super::wiring::{Piece, Placement, Site, TomlServer};
use super::{AGENTS, Agent, Format, Machine, SessionOpening, Sessions, Transcripts, jsonl};

pub(super) const NAME: &str = "codex";
const FOLDER: &str = ".codex";
const FOLDER_VARIABLE: &str = "CODEX_HOME";

/// Codex reads files through its shell.
const HOOKS: HookDialect = HookDialect {
    tools: Tools { running: &["Bash"], others: &["apply_patch"], ..Tools::NONE },
    command_events: &[BEFORE_TOOL],
    reports_missing_program: true,
    ..HookDialect::USUAL
};

pub struct Codex;

impl Agent for Codex {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folders(&self, machine: &Machine) -> Vec<PathBuf> {
        Vec::from_iter(machine.path_in(FOLDER_VARIABLE).or(machine.in_home(FOLDER)))
    }

    fn folder_variable(&self) -> Option<&'static str> {
        Some(FOLDER_VARIABLE)
    }

    fn session_variable(&self) -> Option<&'static str> {
        Some("CODEX_THREAD_ID")
    }

    /// It names the session here, and not in the server's environment.
    fn session_in_call<'a>(&self, meta: &'a Map<String, Value>) -> Option<&'a str> {
        meta.get("x-codex-turn-metadata")?["session_id"].as_str()
    }

    fn resume_command(&self) -> Option<&'static str> {
        Some("codex resume")
    }

    fn headless(&self) -> Option<Prepare> {
        Some(headless::prepare)
    }

    fn format(&self) -> Option<Format> {
        Some(Format(&Codex))
    }

    fn memories(&self, locator: &super::memories::MemoryLocator) -> super::memories::Located {
        memories::locate(locator)
    }

    fn project_folder(&self) -> Option<&'static str> {
        Some(FOLDER)
    }

    fn wiring(&self, site: &Site) -> Vec<Placement> {
        // Codex passes a server only the variables that are named.
        let mut variables = vec!["BRAIN_HOME"];
        variables.extend(AGENTS.iter().filter_map(|agent| agent.folder_variable()));
        variables.extend(["XDG_CONFIG_HOME", "XDG_DATA_HOME"]);
        variables.extend(site.key_variables.iter().map(String::as_str));
        let variables = variables.into_iter().map(str::to_owned).collect();
        let fallback_command = "codex mcp add brain -- brain mcp";
        let server = TomlServer { program: site.program.to_owned(), variables, fallback_command };
        vec![
            site.usual_hooks(&HOOKS).at(site.folder.join("hooks.json")),
            Piece::TomlServer(server).at(site.folder.join("config.toml")),
            site.shared_skill(),
        ]
    }

    fn note_after_setup(&self) -> Option<&'static str> {
        Some("Codex skips new hooks until you trust them: open /hooks there once.")
    }

    fn hook_dialect(&self) -> Option<&'static HookDialect> {
        Some(&HOOKS)
    }

    /// A patch may also be applied through the shell, so it is known by its text and not by its tool.
    fn tool_use(&self, _tool: &str, arguments: &Value) -> Option<ToolUse> {
        let files = patched_files(&input_of(arguments));
        (!files.is_empty()).then_some(ToolUse::Files(files))
    }
}

impl Transcripts for Codex {
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf> {
        vec![self.watched_folder(root), root.join("archived_sessions")]
    }

    fn watched_folder(&self, root: &Path) -> PathBuf {
        root.join("sessions")
    }

    /// While a rollout is there both plain and compressed, the plain one counts.
    fn is_transcript(&self, folder: &Path, name: &str) -> bool {
        match name.strip_suffix(".zst") {
            Some(plain) => plain.ends_with(".jsonl") && !folder.join(plain).exists(),
            None => name.ends_with(".jsonl"),
        }
    }

    fn titles(&self, root: &Path) -> HashMap<String, String> {
        let mut titles = HashMap::new();
        for line in fs::read_to_string(root.join("session_index.jsonl")).unwrap_or_default().lines() {
            let entry: Value = serde_json::from_str(line).unwrap_or_default();
            if let (Some(id), Some(title)) = (entry["id"].as_str(), entry["thread_name"].as_str()) {
                titles.insert(id.to_owned(), title.to_owned());
            }
        }
        titles
    }

    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
        jsonl::read::<import::State>(path, bookmark, outlet)
    }

    fn opening(&self, path: &Path, id: &str) -> Option<SessionOpening> {
        jsonl::opening::<import::State>(path, id)
    }
}
