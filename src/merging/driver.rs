//! Merging during a git operation.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::outside_log::OutsideLog;
use super::raw_bytes;
use super::redactions::merge_keeping_redactions;
use crate::document::compact;
use crate::document::merge::{Merged, Options};
use crate::error::{Error, Result};
use crate::files::{self, Durability, Markdown};
use crate::privacy::{Screened, Source};
use crate::project::Project;
use crate::workspace::{BrainFile, Snapshot};

/// The files that git gives its merge driver. The result goes into `ours`.
struct Files {
    base: PathBuf,
    ours: PathBuf,
    theirs: PathBuf,
}

/// Merges into the file `ours`. What cannot be decoded, or makes the merge panic, is left to `git merge-file`.
/// `path` is the brain's own, as the three are temporary copies.
pub fn drive(
    project: &Project,
    [base, ours, theirs]: [&Path; 3],
    marker_size: usize,
    path: Option<&str>,
) -> Result<Merged> {
    let cwd = &project.workspace.cwd;
    let versions = Files { base: cwd.join(base), ours: cwd.join(ours), theirs: cwd.join(theirs) };
    let by_structure = catch_unwind(AssertUnwindSafe(|| merge_by_structure(project, &versions, marker_size, path)));
    let Ok(Some(merged)) = by_structure else { return merge_by_lines(project, &versions, marker_size) };
    files::replace(&versions.ours, merged.text.as_bytes(), Durability::Cached, &versions.ours)?;
    Ok(merged)
}

/// `None` if a version cannot be read as text.
fn merge_by_structure(project: &Project, versions: &Files, marker_size: usize, path: Option<&str>) -> Option<Merged> {
    let read = |file: &Path| Some(Markdown::read(file).ok()??.text);
    let base = read(&versions.base)?;
    let ours = read(&versions.ours)?;
    let theirs = read(&versions.theirs)?;

    let brain = BrainFile::at(project.workspace.cwd.join(path.unwrap_or("brain.md")));
    let own = path.and_then(|_| Snapshot::read(&brain).ok());
    let mut outside = OutsideLog::default();
    if let Some(own) = &own {
        outside.add(own);
    }
    if theirs.contains(compact::OLDER) {
        let own_compacted = own.as_ref().map_or(&[][..], |own| &own.compacted);
        for file in incoming(project, &brain).iter().flat_map(|snapshot| &snapshot.compacted) {
            if own_compacted.iter().all(|own| own.text != file.text) {
                outside.add_compacted(file);
            }
        }
    }
    let options = Options { marker_size, ..outside.options(&brain) };
    Some(screened(project, merge_keeping_redactions(&base, &ours, &theirs, &options), &ours))
}

fn merge_by_lines(project: &Project, versions: &Files, marker_size: usize) -> Result<Merged> {
    let failed = || {
        Error::new("The versions could be merged neither by structure nor by lines")
            .hint("Check that all three files exist and are UTF-8 text.")
    };
    let ours = files::read_bytes(&versions.ours)?.ok_or_else(failed)?;
    let status = Command::new("git")
        .args(["merge-file", "-L", "ours", "-L", "base", "-L", "theirs", &format!("--marker-size={marker_size}")])
        .args([&versions.ours, &versions.base, &versions.theirs])
        .status();
    // Git exits with the number of conflicts, up to 127.
    let Some(conflicts @ 0..=127) = status.ok().and_then(|status| status.code()) else { return Err(failed()) };

    let result = files::read_bytes(&versions.ours)?.ok_or_else(failed)?;
    let merged = Merged {
        text: raw_bytes::to_text(&result),
        conflicts: conflicts as usize,
        notes: vec!["It could not be read as a brain, so it was merged by lines.".into()],
    };
    let merged = screened(project, merged, &raw_bytes::to_text(&ours));
    files::replace(&versions.ours, &raw_bytes::from_text(&merged.text), Durability::Cached, &versions.ours)?;
    Ok(merged)
}

/// `merged` without what their side would bring in against the user's rules. A merge does not fail on broken settings.
fn screened(project: &Project, mut merged: Merged, ours: &str) -> Merged {
    match project.screen() {
        Ok(screen) => {
            for note in &mut merged.notes {
                screen.redactor.apply(note);
            }
            if let Some(Screened { text, reasons }) = screen.document(&merged.text, &[ours], Source::Merge) {
                merged.text = text;
                merged.notes.extend(reasons.iter().map(|reason| format!("Taken out of their text: {reason}.")));
            }
        }
        Err(error) => merged.notes.push(format!("Their text was not checked against your privacy rules: {error}")),
    }
    merged
}

/// The other branches' files, which are not in the working tree yet. `git merge` names each commit in a variable.
fn incoming(project: &Project, brain: &BrainFile) -> Vec<Snapshot> {
    let mut snapshots = Vec::new();
    for (variable, _) in std::env::vars_os() {
        let Some(commit) = variable.to_str().and_then(|name| name.strip_prefix("GITHEAD_")) else { continue };
        let Some(git) = project.workspace.git() else { break };
        // The merge that runs this fetches too.
        git.allow_fetching();
        if let Ok(commit) = git.resolve(commit) {
            snapshots.extend(git.snapshot_at(&project.workspace, brain, commit));
        }
    }
    snapshots
}
