//! Brains that git tracks but a sparse checkout leaves out of the working tree.
//! Such a brain looks absent or incomplete, and a new file in its place would replace the team's.

use std::path::Path;

use super::find::FOLDER;
use super::{BrainFile, Workspace};
use crate::error::{Error, Result};
use crate::files;
use crate::git::Git;

/// Fails if a file of the nearest brains, or of `brain`, is hidden by a sparse checkout.
pub fn ensure_checked_out(workspace: &Workspace, brain: Option<&BrainFile>) -> Result<()> {
    let Some(git) = workspace.git().filter(|git| git.is_sparse()) else { return Ok(()) };
    // A brain nearer to the working directory than the one that was found would have been chosen instead.
    let nearer = workspace.cwd.ancestors().take_while(|dir| dir.starts_with(workspace.base()));
    let mut places: Vec<_> = nearer.map(|dir| dir.join(FOLDER)).collect();
    places.extend(brain.into_iter().flat_map(|brain| [brain.path.clone(), brain.pending_dir(), brain.compacted_dir()]));
    places.extend(workspace.remembered());
    let places: Vec<String> = places.iter().map(|place| workspace.relative(place)).collect();
    // The index has the last word, but that of a sparse checkout is often huge, and the last commit is quick to ask.
    if !workspace.brains.is_empty() && has_all_committed(git, &places).unwrap_or(false) {
        return Ok(());
    }

    let is_brain_file = |path: &str| {
        places.iter().any(|place| Path::new(path).starts_with(place))
            && (files::is_markdown(Path::new(path)) || path.ends_with("/config.yaml"))
    };
    for file in git.staged(is_brain_file)? {
        let path = workspace.root.join(&file.path);
        if file.is_skipped && path.symlink_metadata().is_err() {
            let message = format!("Git tracks {}, but this sparse checkout leaves it out", file.path);
            let owner = brain.filter(|brain| brain.owns(&path)).cloned().unwrap_or_else(|| BrainFile::at(path));
            return Err(Error::new(message).hint(format!("{}, then try again.", how_to_add(workspace, &owner))));
        }
    }
    Ok(())
}

/// Whether the working tree has everything that HEAD has at or under `places`.
fn has_all_committed(git: &Git, places: &[String]) -> Result<bool> {
    let Some(head) = git.head_commit()? else { return Ok(true) };
    let mut unseen = Vec::new();
    for place in places {
        unseen.extend(git.entry(&head, place)?.map(|entry| (git.root().join(place), entry)));
    }
    while let Some((path, entry)) = unseen.pop() {
        if path.symlink_metadata().is_err() {
            return Ok(false);
        }
        unseen.extend(git.children(entry)?.into_iter().map(|(name, child)| (path.join(name), child)));
    }
    Ok(true)
}

/// What to tell a user whose new brain lies where `git add` will refuse it.
pub fn warning_for_new(workspace: &Workspace, brain: &BrainFile) -> Option<String> {
    let path = workspace.relative(&brain.path);
    let is_outside = workspace.git()?.refuses_to_add(&path);
    is_outside.then(|| {
        format!("{path} is outside this sparse checkout, so `git add` will skip it. {}.", how_to_add(workspace, brain))
    })
}

fn how_to_add(workspace: &Workspace, brain: &BrainFile) -> String {
    let folder = workspace.relative(if brain.home == workspace.root { &brain.path } else { &brain.home });
    let folder = if folder.contains(' ') { format!("\"{folder}\"") } else { folder };
    let place = if workspace.cwd == workspace.root { "" } else { " at the top of the repository" };
    format!("Run `git sparse-checkout add {folder}`{place}")
}
