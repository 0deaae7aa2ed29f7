//! Finds and reads the history of GitHub's Copilot CLI.

use std::path::PathBuf;

use crate::agents::{Format, Machine};

pub(super) const FORMAT: Option<Format> = None;

/// The first is the one that it uses today.
pub(super) fn folders(machine: &Machine) -> Vec<PathBuf> {
    Vec::from_iter(machine.path_in("COPILOT_HOME").or(machine.in_home(".copilot")))
}
