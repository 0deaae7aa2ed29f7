//! Google's Antigravity.

pub(super) mod history;

use std::path::PathBuf;

use super::{Agent, Format, Machine};

pub(super) const NAME: &str = "antigravity";

pub struct Antigravity;

impl Agent for Antigravity {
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
