//! GitHub's Copilot CLI.

pub(super) mod history;

use std::path::PathBuf;

use super::{Agent, Format, Machine};

pub(super) const NAME: &str = "copilot";

pub struct Copilot;

impl Agent for Copilot {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folders(&self, machine: &Machine) -> Vec<PathBuf> {
        history::folders(machine)
    }

    fn format(&self) -> Option<Format> {
        history::FORMAT
    }
}
