//! Cursor, the editor and the command-line agent.

pub(super) mod history;

use std::path::PathBuf;

use serde_json::{Value, json};

use super::content::text_of;
use super::dialect::{CommandResult, HookDialect, HookEvent, Tools, fill, unpack};
use super::wiring::{Hook, JsonPlace, Piece, Placement, Site};
use super::{Agent, Format, Machine};

pub(super) const NAME: &str = "cursor";
const FOLDER: &str = ".cursor";

const HOOKS: HookDialect = HookDialect {
    flag: Some(NAME),
    recognises: Some(|input, _| input["cursor_version"].is_string() || input["workspace_roots"].is_array()),
    events: &[
        (HookEvent::Start, "sessionStart"),
        (HookEvent::Prompt, "beforeSubmitPrompt"),
        (HookEvent::Tool, "postToolUse"),
        (HookEvent::Stop, "stop"),
        (HookEvent::Compact, "preCompact"),
        (HookEvent::End, "sessionEnd"),
    ],
    silent_events: &["beforeSubmitPrompt", "preToolUse", "postToolUseFailure", "subagentStart"],
    tools: Tools {
        reading: &["Read"],
        changing: &["Write", "StrReplace", "Delete"],
        running: &["Shell"],
        path_arguments: &["file_path", "path"],
        ..Tools::NONE
    },
    translate,
    answer: |_, text| json!({"additional_context": text}),
    shows_messages: false,
    // Only a new conversation has a start event.
    briefs_late: true,
    forgets_on_compacting: true,
    ..HookDialect::USUAL
};

fn translate(input: &mut Value) {
    fill(input, "session_id", "/conversation_id");
    // A user's hooks run in Cursor's own folder.
    fill(input, "cwd", "/workspace_roots/0");
    // On Windows a root is written as `/c:/shop`.
    if let Some(folder) = input["cwd"].as_str().filter(|folder| cfg!(windows) && folder.get(2..3) == Some(":")) {
        input["cwd"] = json!(folder.trim_start_matches('/'));
    }
    unpack(input, "tool_output");
    fill(input, "tool_response", "/tool_output");
}

pub struct Cursor;

impl Agent for Cursor {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folders(&self, machine: &Machine) -> Vec<PathBuf> {
        history::folders(machine)
    }

    fn format(&self) -> Option<Format> {
        Some(Format(&Cursor))
    }

    fn memories(&self, locator: &super::memories::MemoryLocator) -> super::memories::Located {
        locator.in_project(self.name(), &[".cursor/rules", ".cursorrules"], super::memories::Content::Rules)
    }

    fn session_variable(&self) -> Option<&'static str> {
        Some("CURSOR_CONVERSATION_ID")
    }

    fn resume_command(&self) -> Option<&'static str> {
        Some("cursor-agent --resume")
    }

    fn project_folder(&self) -> Option<&'static str> {
        Some(FOLDER)
    }

    fn wiring(&self, site: &Site) -> Vec<Placement> {
        let hooks = site.hooks(&HOOKS).iter().map(Hook::as_flat).collect();
        // Cursor puts the open project's folder in place of the variable.
        let server = site.server_with_keys("${env:NAME}", json!({"args": ["-C", "${workspaceFolder}", "mcp"]}));
        vec![
            Piece::Hooks(JsonPlace::versioned_hooks(), hooks).at(site.folder.join("hooks.json")),
            Piece::server(server).at(site.folder.join("mcp.json")),
            site.shared_skill(),
        ]
    }

    fn hook_dialect(&self) -> Option<&'static HookDialect> {
        Some(&HOOKS)
    }

    fn command_result(&self, response: &Value) -> Option<CommandResult> {
        let has_failed = Some(response["exitCode"].as_i64()? != 0);
        let output = ["output", "stdout", "stderr"].map(|stream| text_of(&response[stream])).join("\n");
        Some(CommandResult { output, has_failed })
    }
}
