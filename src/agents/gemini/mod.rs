//! Gemini CLI. A session is a file in `tmp/<project>/chats/`, and its subagents lie in a folder named after it.

mod copies;
mod headless;
mod import;

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::{Value, json};

use super::checkpoint::Bookmark;
use super::dialect::{CommandResult, Compression, HookDialect, HookEvent, ToolUse, Tools};
use super::headless::Prepare;
use super::reader::Outlet;
use super::wiring::{Piece, Placement, Site};
use super::{Agent, Format, Machine, SessionOpening, Sessions, Transcripts, jsonl};
use crate::transcript::{Access, FileUse};

const NAME: &str = "gemini";
const FOLDER: &str = ".gemini";
/// It stands for the home folder, so [`FOLDER`] lies inside it.
const FOLDER_VARIABLE: &str = "GEMINI_CLI_HOME";
const CHATS_FOLDER: &str = "chats";
const DELEGATING_TOOL: &str = "invoke_agent";

const HOOKS: HookDialect = HookDialect {
    recognises: Some(is_own_input),
    events: &[
        HookEvent::Start.as_usual(),
        (HookEvent::Prompt, "BeforeAgent"),
        (HookEvent::Tool, "AfterTool"),
        (HookEvent::Subagent, "BeforeTool"),
        (HookEvent::Stop, "AfterAgent"),
        (HookEvent::Compact, "PreCompress"),
        HookEvent::End.as_usual(),
    ],
    silent_events: &["BeforeTool"],
    tools: Tools {
        reading: &["read_file"],
        changing: &["write_file", "replace"],
        running: &["run_shell_command"],
        others: &[DELEGATING_TOOL],
        ..Tools::NONE
    },
    delegating_tool: Some(DELEGATING_TOOL),
    timeout_units_per_second: 1000,
    forgets_on_resuming: true,
    compression: Some(Compression { event: "PreCompress", summary_in }),
    ..HookDialect::USUAL
};

/// Where its event has the usual name, the time tells its input from Claude Code's and Codex's.
fn is_own_input(input: &Value, _machine: &Machine) -> bool {
    let found = HOOKS.events.iter().find(|(_, name)| input["hook_event_name"] == *name);
    found.is_some_and(|(event, name)| *name != event.usual_name() || input["timestamp"].is_string())
}

/// Gemini puts a fixed reply after the summary. Where a tool's output quotes that, the quotation marks are escaped.
fn summary_in(transcript: &str) -> Option<&str> {
    let before_reply = &transcript[..transcript.rfind("\"Got it. Thanks for the additional context!\"")?];
    let summary = &before_reply[before_reply.rfind("<state_snapshot>").unwrap_or(0)..];
    summary.split("</state_snapshot>").next()
}

pub struct Gemini;

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folders(&self, machine: &Machine) -> Vec<PathBuf> {
        // Under macOS's sandbox it may write only to the cache.
        let within = [PathBuf::from(FOLDER), Path::new(".cache").join(FOLDER)];
        let home = machine.path_in(FOLDER_VARIABLE).or(machine.home.map(Path::to_owned));
        home.map_or_else(Vec::new, |home| within.map(|folder| home.join(folder)).into())
    }

    fn folder_variable(&self) -> Option<&'static str> {
        Some(FOLDER_VARIABLE)
    }

    fn session_variable(&self) -> Option<&'static str> {
        Some("GEMINI_SESSION_ID")
    }

    fn resume_command(&self) -> Option<&'static str> {
        Some("gemini --resume")
    }

    fn instructions_files(&self) -> &'static [&'static str] {
        &["GEMINI.md"]
    }

    fn headless(&self) -> Option<Prepare> {
        Some(headless::prepare)
    }

    fn format(&self) -> Option<Format> {
        Some(Format(&Gemini))
    }

    /// Antigravity keeps its own folders inside this agent's.
    fn is_installed(&self, machine: &Machine) -> bool {
        let Some(Ok(entries)) = self.settings_folder(machine).map(std::fs::read_dir) else { return false };
        let names: Vec<String> = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into()).collect();
        let is_antigravitys = |name: &String| name.starts_with("antigravity") || name == "config";
        names.is_empty() || !names.iter().all(is_antigravitys)
    }

    fn project_folder(&self) -> Option<&'static str> {
        Some(FOLDER)
    }

    fn wiring(&self, site: &Site) -> Vec<Placement> {
        let settings = site.folder.join("settings.json");
        vec![
            site.usual_hooks(&HOOKS).at(settings.clone()),
            Piece::server(site.server_with_keys("${NAME}", json!({}))).at(settings),
            site.shared_skill(),
        ]
    }

    fn hook_dialect(&self) -> Option<&'static HookDialect> {
        Some(&HOOKS)
    }

    fn command_result(&self, response: &Value) -> Option<CommandResult> {
        let output = response["llmContent"].as_str()?;
        let output = output.trim_start_matches("<untrusted_context>").trim_end_matches("</untrusted_context>");
        let has_failed = has_failing_exit_code(output) || response["error"].is_object();
        Some(CommandResult { output: output.to_owned(), has_failed: Some(has_failed) })
    }

    fn tool_use(&self, tool: &str, arguments: &Value) -> Option<ToolUse> {
        Some(ToolUse::Files(vec![touched_file(tool, arguments)?]))
    }
}

impl Transcripts for Gemini {
    fn searched_folders(&self, root: &Path) -> Vec<PathBuf> {
        let Ok(projects) = fs::read_dir(self.watched_folder(root)) else { return Vec::new() };
        projects.flatten().map(|project| project.path().join(CHATS_FOLDER)).collect()
    }

    fn watched_folder(&self, root: &Path) -> PathBuf {
        root.join("tmp")
    }

    fn is_transcript(&self, _folder: &Path, name: &str) -> bool {
        name.ends_with(".jsonl") || name.ends_with(".json")
    }

    fn read(&self, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
        jsonl::read::<import::State>(path, bookmark, outlet)
    }

    fn opening(&self, path: &Path, id: &str) -> Option<SessionOpening> {
        jsonl::opening::<import::State>(path, id)
    }
}

pub(super) fn has_failing_exit_code(output: &str) -> bool {
    output.lines().filter_map(|line| line.strip_prefix("Exit Code: ")?.parse::<i32>().ok()).any(|code| code != 0)
}

/// The file that a call reads or changes.
fn touched_file(tool: &str, arguments: &Value) -> Option<FileUse> {
    let access = match tool {
        "read_file" => Access::Read,
        "write_file" | "replace" => Access::Changed,
        _ => return None,
    };
    let path = arguments["file_path"].as_str().or(arguments["absolute_path"].as_str())?;
    Some(FileUse { path: path.to_owned(), access })
}
