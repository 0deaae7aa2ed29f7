//! Factory Droid.

pub(super) mod history;

use std::path::PathBuf;

use serde_json::json;

use super::dialect::{HookDialect, HookEvent, Tools};
use super::wiring::{Hook, JsonPlace, Piece, Placement, Site};
use super::{Agent, Format, Machine};

pub(super) const NAME: &str = "droid";
const FOLDER: &str = ".factory";
/// It stands for the home folder, so [`FOLDER`] lies inside it.
const FOLDER_VARIABLE: &str = "FACTORY_HOME_OVERRIDE";

const HOOKS: HookDialect = HookDialect {
    flag: Some(NAME),
    events: &[
        HookEvent::Start.as_usual(),
        HookEvent::Prompt.as_usual(),
        HookEvent::Tool.as_usual(),
        HookEvent::Stop.as_usual(),
        HookEvent::Compact.as_usual(),
        HookEvent::End.as_usual(),
    ],
    tools: Tools {
        reading: &["Read"],
        changing: &["Create", "Edit", "MultiEdit", "ApplyPatch"],
        running: &["Execute"],
        path_arguments: &["file_path"],
        status_label: Some("exited with code "),
        ..Tools::NONE
    },
    ..HookDialect::USUAL
};

pub struct Droid;

impl Agent for Droid {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folders(&self, machine: &Machine) -> Vec<PathBuf> {
        history::folders(machine)
    }

    fn format(&self) -> Option<Format> {
        Some(Format(&Droid))
    }

    fn folder_variable(&self) -> Option<&'static str> {
        Some(FOLDER_VARIABLE)
    }

    fn resume_command(&self) -> Option<&'static str> {
        Some("droid --resume")
    }

    fn project_folder(&self) -> Option<&'static str> {
        Some(FOLDER)
    }

    fn wiring(&self, site: &Site) -> Vec<Placement> {
        let mut placements = vec![
            site.usual_hooks(&HOOKS).at(site.folder.join("settings.json")),
            Piece::server(site.server(json!({"type": "stdio"}))).at(site.folder.join("mcp.json")),
            site.shared_skill(),
        ];
        // A file of hooks takes the place of those in the settings, so a new one would turn the user's own off.
        let alone = Piece::Hooks(JsonPlace::at(&[]), site.hooks(&HOOKS).iter().map(Hook::as_group).collect());
        for file in ["hooks.json", "hooks/hooks.json"] {
            placements.push(Placement { needs_the_file: true, ..alone.clone().at(site.folder.join(file)) });
        }
        placements
    }

    fn hook_dialect(&self) -> Option<&'static HookDialect> {
        Some(&HOOKS)
    }
}
