//! Cursor, the editor and the command-line agent.

pub(super) mod history;

use std::path::PathBuf;

use serde_json::json;

use super::wiring::{Piece, Placement, Site};
use super::{Agent, Format, Machine};

pub(super) const NAME: &str = "cursor";
const FOLDER: &str = ".cursor";

pub struct Cursor;

impl Agent for Cursor {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folders(&self, machine: &Machine) -> Vec<PathBuf> {
        history::folders(machine)
    }

    fn format(&self) -> Option<Format> {
        history::FORMAT
    }

    fn memories(&self, search: &super::memories::Search) -> super::memories::Located {
        search.in_project(self.name(), &[".cursor/rules", ".cursorrules"], super::memories::Content::Rules)
    }

    fn project_folder(&self) -> Option<&'static str> {
        Some(FOLDER)
    }

    fn wiring(&self, site: &Site) -> Vec<Placement> {
        // Cursor puts the open project's folder in place of the variable.
        let server = json!({"command": site.program, "args": ["-C", "${workspaceFolder}", "mcp"]});
        vec![Placement { path: site.folder.join("mcp.json"), piece: Piece::JsonServer(server) }, site.shared_skill()]
    }
}
