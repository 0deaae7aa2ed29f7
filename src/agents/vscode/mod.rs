//! Copilot Chat in VS Code.

pub(super) mod history;

use std::path::PathBuf;

use serde_json::{Value, json};

use super::dialect::{HookDialect, HookEvent, Tools, fill};
use super::wiring::{JsonPlace, Piece, Placement, Site};
use super::{Agent, Format, Machine, copilot, editor};

pub(super) const NAME: &str = "vscode";

/// It has no file of hooks of its own: it runs Copilot CLI's and Claude Code's, for every tool.
const HOOKS: HookDialect = HookDialect {
    flag: Some(NAME),
    recognises: Some(is_own_input),
    silent_events: &[HookEvent::Prompt.usual_name()],
    tools: Tools {
        reading: &["read_file"],
        changing: &[
            "create_file",
            "replace_string_in_file",
            "multi_replace_string_in_file",
            "insert_edit_into_file",
            "edit_notebook_file",
            "apply_patch",
        ],
        running: &["run_in_terminal"],
        path_arguments: &["filePath"],
        status_label: Some("exited with code "),
        ..Tools::NONE
    },
    translate: |input| {
        fill(input, "session_id", "/sessionId");
        fill(input, "hook_event_name", "/hookEventName");
    },
    briefs_late: true,
    forgets_on_compacting: true,
    ..HookDialect::USUAL
};

/// It adds the time to the usual input. So does Gemini CLI, which has only the start and the end by their usual names.
fn is_own_input(input: &Value, _machine: &Machine) -> bool {
    let name = input["hook_event_name"].as_str().or(input["hookEventName"].as_str()).unwrap_or_default();
    let is_own_event = match name {
        "SessionStart" => input["source"] == "new",
        _ => ["UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStart", "Stop", "PreCompact"].contains(&name),
    };
    input["hookEventName"].is_string() || (input["timestamp"].is_string() && is_own_event)
}

/// The settings folder of each edition that this user has.
fn editions(machine: &Machine) -> Vec<PathBuf> {
    editor::user_folders(machine).into_iter().filter(|folder| folder.is_dir()).collect()
}

pub struct VsCode;

impl Agent for VsCode {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folders(&self, machine: &Machine) -> Vec<PathBuf> {
        history::folders(machine)
    }

    fn format(&self) -> Option<Format> {
        Some(Format(&VsCode))
    }

    fn project_folder(&self) -> Option<&'static str> {
        Some(".vscode")
    }

    fn settings_folder(&self, machine: &Machine) -> Option<PathBuf> {
        editions(machine).into_iter().next().or_else(|| editor::user_folders(machine).into_iter().next())
    }

    fn wiring(&self, site: &Site) -> Vec<Placement> {
        let mut folders = vec![site.folder.to_owned()];
        if site.is_for_user() {
            folders.extend(editions(site.machine).into_iter().skip(1));
        }
        let hooks_folder = site.base.join(if site.is_for_user() { ".copilot" } else { ".github" });
        let server = Piece::JsonServer(JsonPlace::at(&["servers"]), site.server(json!({"type": "stdio"})));
        let mut placements = vec![copilot::hooks_in(&hooks_folder, site)];
        placements.extend(folders.iter().map(|folder| server.clone().at(folder.join("mcp.json"))));
        placements.push(site.shared_skill());
        placements
    }

    fn hook_dialect(&self) -> Option<&'static HookDialect> {
        Some(&HOOKS)
    }
}
