//! OpenCode 1 and 2.

pub(super) mod history;

use std::path::PathBuf;

use super::{Agent, Format, Machine};

pub(super) const NAME: &str = "opencode";

pub struct OpenCode;

impl Agent for OpenCode {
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
