//! Kimi Code.

pub(super) mod history;

use std::path::PathBuf;

use super::{Agent, Format, Machine};

pub(super) const NAME: &str = "kimi";

pub struct Kimi;

impl Agent for Kimi {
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
