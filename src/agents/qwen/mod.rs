//! Qwen Code.

pub(super) mod history;

use std::path::PathBuf;

use super::{Agent, Format, Machine};

pub(super) const NAME: &str = "qwen";

pub struct Qwen;

impl Agent for Qwen {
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
