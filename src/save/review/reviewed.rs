//! The sessions that were accepted or dismissed.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files::Durability;
use crate::project::Project;
use crate::store::{drafts, state};

#[derive(Default, Serialize, Deserialize)]
struct Reviewed {
    sessions: HashSet<u64>,
}

fn path(project: &Project) -> PathBuf {
    project.env.sidecar.state().join("reviewed.json")
}

pub(super) fn keys(project: &Project) -> Result<HashSet<u64>> {
    Ok(state::read::<Reviewed>(&path(project))?.sessions)
}

pub(super) fn close(project: &Project, keys: &[u64]) -> Result<()> {
    edit(project, |reviewed| reviewed.extend(keys))
}

/// Puts sessions back into the inbox, as the save that took them was undone.
pub fn reopen(project: &Project, keys: &[u64]) -> Result<()> {
    edit(project, |reviewed| reviewed.retain(|key| !keys.contains(key)))
}

fn edit(project: &Project, change: impl FnOnce(&mut HashSet<u64>)) -> Result<()> {
    let home = &project.env.sidecar;
    let _lock = drafts::lock(home)?;
    let mut reviewed = Reviewed { sessions: keys(project)? };
    change(&mut reviewed.sessions);
    state::write(home, &path(project), &reviewed, Durability::Synced)
}
