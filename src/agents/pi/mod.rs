//! Pi.

pub(super) mod history;

use std::path::PathBuf;

use serde_json::json;

use super::dialect::{HookDialect, Tools};
use super::wiring::{Piece, Placement, Site};
use super::{Agent, Format, Machine};

pub(super) const NAME: &str = "pi";
const FOLDER_VARIABLE: &str = "PI_CODING_AGENT_DIR";
const PLUGIN: &str = include_str!("../../../templates/plugins/pi.js");

/// What the plugin speaks. Pi's start event takes no context.
const HOOKS: HookDialect = HookDialect {
    flag: Some(NAME),
    tools: Tools {
        reading: &["read"],
        changing: &["write", "edit"],
        running: &["bash", "powershell"],
        path_arguments: &["path"],
        ..Tools::NONE
    },
    forgets_on_compacting: true,
    ..HookDialect::USUAL
};

pub struct Pi;

impl Agent for Pi {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folders(&self, machine: &Machine) -> Vec<PathBuf> {
        history::folders(machine)
    }

    fn format(&self) -> Option<Format> {
        Some(Format(&Pi))
    }

    fn folder_variable(&self) -> Option<&'static str> {
        Some(FOLDER_VARIABLE)
    }

    fn session_variable(&self) -> Option<&'static str> {
        Some("PI_SESSION_ID")
    }

    fn resume_command(&self) -> Option<&'static str> {
        Some("pi --session")
    }

    fn project_folder(&self) -> Option<&'static str> {
        Some(".pi")
    }

    fn wiring(&self, site: &Site) -> Vec<Placement> {
        vec![
            site.plugin(NAME, PLUGIN).at(site.folder.join("extensions/brain.js")),
            // Otherwise the model is not told of the tools.
            Piece::server(site.server(json!({"exposure": "direct"}))).at(site.folder.join("mcp.json")),
            site.shared_skill(),
        ]
    }

    fn hook_dialect(&self) -> Option<&'static HookDialect> {
        Some(&HOOKS)
    }
}
