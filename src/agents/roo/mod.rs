//! Roo Code.

pub(super) mod history;

use std::path::PathBuf;

use serde_json::json;

use super::wiring::{Piece, Placement, Site};
use super::{Agent, Format, Machine, editor};

pub(super) const NAME: &str = "roo";
const EXTENSION: &str = "rooveterinaryinc.roo-cline";

pub struct Roo;

impl Agent for Roo {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folders(&self, machine: &Machine) -> Vec<PathBuf> {
        history::folders(machine)
    }

    fn format(&self) -> Option<Format> {
        Some(Format(&Roo))
    }

    fn project_folder(&self) -> Option<&'static str> {
        Some(".roo")
    }

    fn settings_folder(&self, machine: &Machine) -> Option<PathBuf> {
        let in_first_editor = || editor::extension_folders(machine, EXTENSION).into_iter().next();
        editor::used_extension_folders(machine, EXTENSION).into_iter().next().or_else(in_first_editor)
    }

    /// It has no hooks.
    fn wiring(&self, site: &Site) -> Vec<Placement> {
        let server = Piece::server(site.server_with_keys("${env:NAME}", json!({})));
        if !site.is_for_user() {
            return vec![server.at(site.folder.join("mcp.json")), site.shared_skill()];
        }
        let in_other_editors = editor::used_extension_folders(site.machine, EXTENSION).into_iter().skip(1);
        let folders = [site.folder.to_owned()].into_iter().chain(in_other_editors);
        let servers = folders.map(|folder| server.clone().at(folder.join("settings/mcp_settings.json")));
        servers.chain([site.shared_skill()]).collect()
    }
}
