//! GitHub's Copilot CLI.

pub(super) mod history;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::dialect::{AFTER_FAILURE, HookDialect, HookEvent, Tools, fill, unpack};
use super::wiring::{Hook, JsonPlace, Piece, Placement, Site};
use super::{Agent, Format, Machine};
use crate::transcript::echo::TAG;

pub(super) const NAME: &str = "copilot";
const FOLDER_VARIABLE: &str = "COPILOT_HOME";
const PROJECT_FOLDER: &str = ".github";
const HOOKS_FOLDER: &str = "hooks";

const HOOKS: HookDialect = HookDialect {
    flag: Some(NAME),
    recognises: Some(is_own_input),
    events: &[
        (HookEvent::Start, "sessionStart"),
        (HookEvent::Prompt, "userPromptSubmitted"),
        (HookEvent::Tool, "postToolUse"),
        (HookEvent::Subagent, "subagentStart"),
        (HookEvent::Stop, "agentStop"),
        (HookEvent::Compact, "preCompact"),
        (HookEvent::End, "sessionEnd"),
    ],
    silent_events: &[AFTER_FAILURE],
    tools: Tools {
        // To Claude Code's hooks it gives that agent's names, `Read` and `Write`.
        reading: &["view", "Read"],
        changing: &["create", "edit", "apply_patch", "Write"],
        running: &["bash", "powershell"],
        path_arguments: &["path"],
        status_label: Some("with exit code "),
        ..Tools::NONE
    },
    translate,
    answer: |_, text| json!({"additionalContext": text}),
    shows_messages: false,
    forgets_on_compacting: true,
    forgets_on_resuming: true,
    ..HookDialect::USUAL
};

/// Its own hooks get no event's name. Claude Code's get what VS Code would send, so its variable has to tell.
fn is_own_input(input: &Value, machine: &Machine) -> bool {
    let names_event = input["hook_event_name"].is_string() || input["hookEventName"].is_string();
    (input["sessionId"].is_string() && !names_event)
        || (input["timestamp"].is_string() && machine.path_in("COPILOT_PROJECT_DIR").is_some())
}

fn translate(input: &mut Value) {
    // A subagent gives its own id as the session's.
    if input["agent_id"].is_string() && input["parent_agent_id"].is_string() {
        input["session_id"] = input["parent_agent_id"].clone();
    }
    fill(input, "session_id", "/sessionId");
    fill(input, "agent_id", "/agentId");
    // A subagent's task comes as a prompt, after the briefing that it has just been given.
    if input["prompt"].as_str().is_some_and(|prompt| prompt.starts_with(&format!("<{TAG}>"))) {
        input["prompt"] = Value::Null;
    }
    fill(input, "tool_name", "/toolName");
    fill(input, "tool_input", "/toolArgs");
    unpack(input, "tool_input");
    fill(input, "tool_response", "/toolResult/textResultForLlm");
    fill(input, "tool_response", "/tool_result/text_result_for_llm");
}

/// The hooks, in a file of `folder`. VS Code runs them too.
pub(super) fn hooks_in(folder: &Path, site: &Site) -> Placement {
    let entry = |hook: &Hook| {
        let (command, powershell) = (&hook.command, site.in_powershell(hook));
        hook.entry(json!({"type": "command", "command": command, "powershell": powershell, "timeoutSec": hook.timeout}))
    };
    let entries = site.hooks(&HOOKS).iter().map(entry).collect();
    Piece::Hooks(JsonPlace::versioned_hooks(), entries).at(folder.join(HOOKS_FOLDER).join("brain.json"))
}

pub struct Copilot;

impl Agent for Copilot {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folders(&self, machine: &Machine) -> Vec<PathBuf> {
        history::folders(machine)
    }

    fn format(&self) -> Option<Format> {
        Some(Format(&Copilot))
    }

    fn folder_variable(&self) -> Option<&'static str> {
        Some(FOLDER_VARIABLE)
    }

    fn session_variable(&self) -> Option<&'static str> {
        Some("COPILOT_AGENT_SESSION_ID")
    }

    fn resume_command(&self) -> Option<&'static str> {
        Some("copilot --resume")
    }

    fn project_folder(&self) -> Option<&'static str> {
        Some(PROJECT_FOLDER)
    }

    /// A folder that has only hooks was made for VS Code.
    fn is_installed(&self, machine: &Machine) -> bool {
        let Some(Ok(entries)) = self.settings_folder(machine).map(std::fs::read_dir) else { return false };
        entries.flatten().take(2).map(|entry| entry.file_name()).collect::<Vec<_>>() != [HOOKS_FOLDER]
    }

    fn wiring(&self, site: &Site) -> Vec<Placement> {
        let server = site.server(json!({"type": "local", "tools": ["*"]}));
        let servers = if site.is_for_user() { "mcp-config.json" } else { "mcp.json" };
        vec![hooks_in(site.folder, site), Piece::server(server).at(site.folder.join(servers)), site.shared_skill()]
    }

    fn hook_dialect(&self) -> Option<&'static HookDialect> {
        Some(&HOOKS)
    }
}
