//! Qwen Code.

pub(super) mod history;

use std::path::PathBuf;

use serde_json::json;

use super::dialect::{AFTER_FAILURE, BEFORE_TOOL, HookDialect, Tools};
use super::wiring::{Piece, Placement, Site};
use super::{Agent, Format, Machine};

pub(super) const NAME: &str = "qwen";
const FOLDER: &str = ".qwen";
const FOLDER_VARIABLE: &str = "QWEN_HOME";

const HOOKS: HookDialect = HookDialect {
    flag: Some(NAME),
    command_events: &[BEFORE_TOOL, AFTER_FAILURE],
    tools: Tools {
        reading: &["read_file"],
        changing: &["write_file", "edit"],
        running: &["run_shell_command"],
        path_arguments: &["file_path", "absolute_path"],
        status_label: Some("Exit Code: "),
        ..Tools::NONE
    },
    // Earlier versions take milliseconds, and later ones still read 1000 or more as that.
    timeout_units_per_second: 1000,
    translate: |input| {
        if let Some(output) = input.pointer("/tool_response/llmContent") {
            input["tool_response"] = output.clone();
        }
    },
    forgets_on_resuming: true,
    ..HookDialect::USUAL
};

pub struct Qwen;

impl Agent for Qwen {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folders(&self, machine: &Machine) -> Vec<PathBuf> {
        history::folders(machine)
    }

    fn format(&self) -> Option<Format> {
        Some(Format(&Qwen))
    }

    fn folder_variable(&self) -> Option<&'static str> {
        Some(FOLDER_VARIABLE)
    }

    fn session_variable(&self) -> Option<&'static str> {
        Some("QWEN_CODE_SESSION_ID")
    }

    fn resume_command(&self) -> Option<&'static str> {
        Some("qwen --resume")
    }

    fn project_folder(&self) -> Option<&'static str> {
        Some(FOLDER)
    }

    fn wiring(&self, site: &Site) -> Vec<Placement> {
        let settings = site.folder.join("settings.json");
        vec![
            site.usual_hooks(&HOOKS).at(settings.clone()),
            Piece::server(site.server(json!({}))).at(settings),
            site.shared_skill(),
        ]
    }

    fn hook_dialect(&self) -> Option<&'static HookDialect> {
        Some(&HOOKS)
    }
}
