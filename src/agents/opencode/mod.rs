//! OpenCode 1 and 2.

pub(super) mod history;

use std::path::PathBuf;

use serde_json::json;

use super::dialect::{HookDialect, Tools};
use super::wiring::{JsonPlace, Piece, Placement, Site};
use super::{Agent, Format, Machine};

pub(super) const NAME: &str = "opencode";
/// It serves both versions, and Kilo.
const PLUGIN: &str = include_str!("../../../templates/plugins/opencode.js");

/// What the plugin speaks.
pub(super) const HOOKS: HookDialect = HookDialect {
    flag: Some(NAME),
    tools: Tools {
        reading: &["read"],
        changing: &["write", "edit", "multiedit", "patch", "apply_patch"],
        running: &["bash", "shell"],
        path_arguments: &["filePath", "path"],
        ..Tools::NONE
    },
    // The briefing is in the system prompt, which outlasts compaction and is not stored.
    forgets_on_resuming: true,
    ..HookDialect::USUAL
};

/// Where `agent`, which is OpenCode or Kilo, has this user's settings.
pub(super) fn settings_folder(agent: &str, machine: &Machine) -> Option<PathBuf> {
    Some(machine.path_in("XDG_CONFIG_HOME").or(machine.in_home(".config"))?.join(agent))
}

/// Either agent adds the address of its `schema` to settings that lack it, so new ones start with that.
pub(super) fn wiring(agent: &str, schema: &str, site: &Site) -> Vec<Placement> {
    let place = JsonPlace { path: &["mcp"], opening: Some(("$schema", json!(schema))) };
    let server = json!({"type": "local", "command": [site.program, "mcp"]});
    vec![
        site.plugin(agent, PLUGIN).at(site.folder.join("plugins/brain.js")),
        Piece::JsonServer(place, server).at(site.folder.join(format!("{agent}.json"))),
        site.shared_skill(),
    ]
}

pub struct OpenCode;

impl Agent for OpenCode {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folders(&self, machine: &Machine) -> Vec<PathBuf> {
        history::folders(machine)
    }

    fn format(&self) -> Option<Format> {
        Some(Format(&OpenCode))
    }

    fn session_variable(&self) -> Option<&'static str> {
        Some("OPENCODE_SESSION_ID")
    }

    fn resume_command(&self) -> Option<&'static str> {
        Some("opencode --session")
    }

    fn project_folder(&self) -> Option<&'static str> {
        Some(".opencode")
    }

    fn settings_folder(&self, machine: &Machine) -> Option<PathBuf> {
        settings_folder(NAME, machine)
    }

    fn is_installed(&self, machine: &Machine) -> bool {
        self.settings_folder(machine).into_iter().chain(self.folders(machine)).any(|folder| folder.is_dir())
    }

    fn wiring(&self, site: &Site) -> Vec<Placement> {
        wiring(NAME, "https://opencode.ai/config.json", site)
    }

    fn hook_dialect(&self) -> Option<&'static HookDialect> {
        Some(&HOOKS)
    }
}
