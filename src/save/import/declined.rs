//! The notes that the user unticked, by id. They are private, so the sidecar keeps them and not the brain.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files::{self, Durability};
use crate::project::Project;
use crate::store::state;
use crate::text::short_hash;

const NAME_LENGTH: usize = 16;

#[derive(Default, Serialize, Deserialize)]
struct Declined {
    ids: HashSet<String>,
}

fn path(project: &Project) -> PathBuf {
    let name = short_hash(files::slashed(project.workspace.repository()), NAME_LENGTH);
    project.env.sidecar.state().join("declined").join(name + ".json")
}

/// An import works without the sidecar, and then offers them again.
pub fn read(project: &Project) -> HashSet<String> {
    state::read::<Declined>(&path(project)).unwrap_or_default().ids
}

pub fn add(project: &Project, ids: impl Iterator<Item = String>) -> Result<()> {
    let path = path(project);
    let mut declined: Declined = state::read(&path)?;
    let before = declined.ids.len();
    declined.ids.extend(ids);
    if declined.ids.len() == before {
        return Ok(());
    }
    state::write(&project.env.sidecar, &path, &declined, Durability::Cached)
}
