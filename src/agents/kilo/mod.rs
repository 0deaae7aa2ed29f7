//! Kilo Code.

pub(super) mod history;

use std::path::PathBuf;

use super::dialect::HookDialect;
use super::wiring::{Placement, Site};
use super::{Agent, Format, Machine, opencode};

pub(super) const NAME: &str = "kilo";
/// It is built on OpenCode 1, and takes the same plugin.
const HOOKS: HookDialect = HookDialect { flag: Some(NAME), ..opencode::HOOKS };

pub struct Kilo;

impl Agent for Kilo {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folders(&self, machine: &Machine) -> Vec<PathBuf> {
        history::folders(machine)
    }

    fn format(&self) -> Option<Format> {
        Some(Format(&Kilo))
    }

    fn session_variable(&self) -> Option<&'static str> {
        Some("KILO_SESSION_ID")
    }

    fn resume_command(&self) -> Option<&'static str> {
        Some("kilo --session")
    }

    fn project_folder(&self) -> Option<&'static str> {
        Some(".kilo")
    }

    fn settings_folder(&self, machine: &Machine) -> Option<PathBuf> {
        opencode::settings_folder(NAME, machine)
    }

    fn is_installed(&self, machine: &Machine) -> bool {
        self.settings_folder(machine).into_iter().chain(self.folders(machine)).any(|folder| folder.is_dir())
    }

    fn wiring(&self, site: &Site) -> Vec<Placement> {
        opencode::wiring(NAME, "https://app.kilo.ai/config.json", site)
    }

    fn hook_dialect(&self) -> Option<&'static HookDialect> {
        Some(&HOOKS)
    }
}
