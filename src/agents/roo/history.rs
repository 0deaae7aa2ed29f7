//! Finds and reads the history of Roo Code.

use std::path::PathBuf;

use crate::agents::{Format, Machine};

pub(super) const FORMAT: Option<Format> = None;

/// The first is the one that it uses today.
pub(super) fn folders(machine: &Machine) -> Vec<PathBuf> {
    Vec::from_iter(machine.in_home(".config/Code/User/globalStorage/rooveterinaryinc.roo-cline"))
}
