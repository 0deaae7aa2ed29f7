//! `fold --join`: makes one brain of two that were started apart, as in two clones that each saved first.

use super::outside_log::OutsideLog;
use crate::document::change::Change;
use crate::document::merge;
use crate::error::{Error, Result};
use crate::plan::PlanNotes;
use crate::project::Project;
use crate::save::edit::Edit;
use crate::save::transaction::Plan;
use crate::save::writes::{allowed_secrets, brain_write, marked};
use crate::text::count;
use crate::workspace::write::Write;
use crate::workspace::{BrainFile, Snapshot};

/// Merges the brain called `other` into the one of `snapshot`, and deletes it. Its compacted files stay as they
/// are, linked from the joined brain, and its pending files are readdressed.
pub fn plan(project: &Project, snapshot: &Snapshot, other: &str) -> Result<Edit> {
    let brain = &snapshot.brain;
    let other = brain_beside(project, brain, other)?;
    let theirs = Snapshot::read(&other)?;
    let mut outside = OutsideLog::of(snapshot);
    outside.add(&theirs);
    // The two have no version in common, so the base is empty.
    let merged = merge::merge("", snapshot.writable_text()?, theirs.writable_text()?, &outside.options(brain));

    let mut notes = PlanNotes { warnings: merged.notes, ..PlanNotes::default() };
    if merged.conflicts > 0 {
        notes.warn(format!(
            "The two brains clash in {}; `brain resolve` asks about each.",
            count(merged.conflicts, "place")
        ));
    }
    let mut writes = vec![brain_write(snapshot, merged.text)];
    writes.extend(theirs.file.iter().map(Write::delete));
    for pending in &theirs.pending {
        let readdressed = Change { brain: Some(brain.name.clone()), ..pending.change.clone() };
        let allowed = allowed_secrets(&pending.file.text);
        writes.push(Write::change(&pending.file, marked(readdressed.to_pending(), &allowed)));
    }
    let said = format!("Join {} into {}.", other.label(), brain.label());
    Plan::of_merge(project, snapshot, Some(&theirs), writes, notes, said)
}

/// The brain called `name`, which must share a folder with `staying` so that its links go on working.
fn brain_beside(project: &Project, staying: &BrainFile, name: &str) -> Result<BrainFile> {
    let Some(other) = project.workspace.named(name)?.filter(|named| named.path.is_file()) else {
        return Err(Error::new(format!("There is no brain called `{name}`"))
            .hint("Give --join the name of the brain that is to go."));
    };
    if other == *staying || other.dir() != staying.dir() {
        return Err(Error::usage("--join takes another brain of the same folder")
            .hint("Name the brain that stays with --brain, and move the other beside it if need be."));
    }
    Ok(other)
}
