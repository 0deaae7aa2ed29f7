//! Cline 2 and 3.

pub(super) mod history;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::content::{input_of, items_of, text_of};
use super::dialect::{BEFORE_TOOL, CommandResult, HookDialect, HookEvent, ToolUse, Tools, fill, unpack};
use super::wiring::{FILE_MARK, Hook, Piece, Placement, Site};
use super::{Agent, Format, Machine, editor};

pub(super) const NAME: &str = "cline";
const FOLDER: &str = ".cline";
const FOLDER_VARIABLE: &str = "CLINE_DIR";
const EXTENSION: &str = "saoudrizwan.claude-dev";
const DOCUMENTS: &str = "Documents";
const HOOKS_IN_DOCUMENTS: &str = "Cline/Hooks";
const SERVERS_FILE: &str = "settings/cline_mcp_settings.json";

const HOOKS: HookDialect = HookDialect {
    flag: Some(NAME),
    events: &[
        (HookEvent::Start, "TaskStart"),
        (HookEvent::Start, "TaskResume"),
        HookEvent::Prompt.as_usual(),
        HookEvent::Tool.as_usual(),
        (HookEvent::Stop, "TaskComplete"),
        HookEvent::Compact.as_usual(),
        (HookEvent::End, "SessionShutdown"),
    ],
    command_events: &[BEFORE_TOOL],
    // Version 3 has names of its own in its input, and does not wait for these.
    silent_events: &["agent_start", "agent_resume", "prompt_submit"],
    tools: Tools {
        reading: &["read_file", "read_files"],
        changing: &["write_to_file", "replace_in_file", "editor", "apply_patch"],
        running: &["execute_command"],
        path_arguments: &["path", "absolutePath"],
        status_label: Some("exit code "),
        ..Tools::NONE
    },
    translate,
    answer: |_, text| json!({"cancel": false, "contextModification": text}),
    shows_messages: false,
    briefs_late: true,
    forgets_on_compacting: true,
    ..HookDialect::USUAL
};

fn translate(input: &mut Value) {
    if input["preToolUse"].is_object() {
        input["hook_event_name"] = json!(BEFORE_TOOL);
    }
    for (usual, own) in [
        ("hook_event_name", "/hookName"),
        ("session_id", "/sessionContext/rootSessionId"),
        ("session_id", "/taskId"),
        ("cwd", "/workspaceRoots/0"),
        ("prompt", "/userPromptSubmit/prompt"),
        ("tool_name", "/preToolUse/toolName"),
        ("tool_name", "/postToolUse/toolName"),
        // Version 3 has the arguments as they were given here, and as strings in `parameters`.
        ("tool_input", "/tool_call/input"),
        ("tool_input", "/tool_result/input"),
        ("tool_input", "/preToolUse/parameters"),
        ("tool_input", "/postToolUse/parameters"),
        ("tool_response", "/postToolUse/result"),
    ] {
        fill(input, usual, own);
    }
    unpack(input, "tool_response");
    // The session's own agent has an id too.
    if !input["parent_agent_id"].is_string() {
        input["agent_id"] = Value::Null;
    }
}

/// A hook is a program in `folder` that is named after its event.
fn script(hook: &Hook, folder: &Path, site: &Site) -> Placement {
    let mark = format!("# {FILE_MARK}, which replaces this file while this line is in it.");
    if cfg!(windows) {
        let text = format!("{mark}\n{}\n", site.in_powershell(hook));
        return Piece::HookFile(text).at(folder.join(format!("{}.ps1", hook.event)));
    }
    Piece::HookFile(format!("#!/bin/sh\n{mark}\n{}\n", hook.command)).at(folder.join(hook.event))
}

/// The user's documents, as version 2 finds them. It asks the system, which on Linux takes a program that answers
/// with the home folder if none was chosen. Version 3 always takes `~/Documents`.
fn documents(home: &Path) -> PathBuf {
    if cfg!(target_os = "linux") && which::which("xdg-user-dir").is_err() {
        return home.join(DOCUMENTS);
    }
    dirs::document_dir().unwrap_or_else(|| home.to_owned())
}

pub struct Cline;

impl Agent for Cline {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folders(&self, machine: &Machine) -> Vec<PathBuf> {
        history::folders(machine)
    }

    fn format(&self) -> Option<Format> {
        Some(Format(&Cline))
    }

    fn folder_variable(&self) -> Option<&'static str> {
        Some(FOLDER_VARIABLE)
    }

    fn resume_command(&self) -> Option<&'static str> {
        Some("cline --id")
    }

    fn project_folder(&self) -> Option<&'static str> {
        Some(FOLDER)
    }

    fn is_installed(&self, machine: &Machine) -> bool {
        self.settings_folder(machine).is_some_and(|folder| folder.is_dir())
            || !editor::used_extension_folders(machine, EXTENSION).is_empty()
    }

    fn wiring(&self, site: &Site) -> Vec<Placement> {
        let mut placements = vec![site.shared_skill()];
        let data = site.machine.path_in("CLINE_DATA_DIR").unwrap_or(site.folder.join("data"));
        let extensions = editor::used_extension_folders(site.machine, EXTENSION);
        let has_version_2 = if site.is_for_user() {
            // A user who never had it is spared a folder among their documents.
            data.join("globalState.json").exists() || !extensions.is_empty()
        } else {
            // Rules may also be one file of that name.
            !site.base.join(".clinerules").symlink_metadata().is_ok_and(|found| found.is_file())
        };
        let of_both = if site.is_for_user() {
            site.base.join(DOCUMENTS).join(HOOKS_IN_DOCUMENTS)
        } else {
            site.base.join(".clinerules/hooks")
        };
        let of_version_2 =
            if site.is_for_user() { documents(site.base).join(HOOKS_IN_DOCUMENTS) } else { of_both.clone() };
        let of_version_3 = site.folder.join("hooks");
        let serves_both = has_version_2 && of_version_2 == of_both;
        for hook in site.hooks(&HOOKS) {
            // A folder that is not needed is only kept current.
            placements.push(Placement { needs_the_file: !has_version_2, ..script(&hook, &of_version_2, site) });
            placements.push(Placement { needs_the_file: serves_both, ..script(&hook, &of_version_3, site) });
        }
        // A project can have no server.
        if site.is_for_user() {
            let server = Piece::server(site.server(json!({})));
            for folder in [data].into_iter().chain(extensions) {
                placements.push(server.clone().at(folder.join(SERVERS_FILE)));
            }
        }
        placements
    }

    fn hook_dialect(&self) -> Option<&'static HookDialect> {
        Some(&HOOKS)
    }

    /// Version 3 runs several commands in one call.
    fn tool_use(&self, tool: &str, arguments: &Value) -> Option<ToolUse> {
        if tool != "run_commands" {
            return HOOKS.tools.use_of(tool, arguments);
        }
        let line = |command: &Value| command.as_str().map_or_else(|| input_of(command), str::to_owned);
        Some(ToolUse::Shell(items_of(&arguments["commands"]).iter().map(line).collect::<Vec<_>>().join("; ")))
    }

    fn command_result(&self, response: &Value) -> Option<CommandResult> {
        let results = items_of(response);
        if !results.iter().any(|result| result["success"].is_boolean()) {
            return HOOKS.tools.result_in(response);
        }
        let texts = results.iter().flat_map(|result| [text_of(&result["result"]), text_of(&result["error"])]);
        let has_failed = results.iter().any(|result| result["success"] == false);
        Some(CommandResult { output: texts.collect::<Vec<_>>().join("\n"), has_failed: Some(has_failed) })
    }
}
