//! Recovers the three versions of a brain in conflict: from git's stages, or from the markers in the file.

use std::collections::HashSet;

use super::redactions::merge_keeping_redactions;
use crate::document::conflict::{self, Conflict};
use crate::document::merge::{Merged, Options};
use crate::document::splice::{self, Splice};
use crate::document::{Document, Part};
use crate::error::Result;
use crate::files::Markdown;
use crate::project::Project;
use crate::workspace::BrainFile;

/// Git's numbers for the versions of an unmerged file.
const BASE_STAGE: u8 = 1;
const OUR_STAGE: u8 = 2;
const THEIR_STAGE: u8 = 3;

/// The three versions of a brain that a merge takes.
pub struct Sides {
    base: String,
    ours: String,
    theirs: String,
}

impl Sides {
    /// Git's stages, while the brain is unmerged and both sides have it.
    pub fn staged(project: &Project, brain: &BrainFile) -> Result<Option<Self>> {
        let Some(git) = project.workspace.git() else { return Ok(None) };
        git.allow_fetching();
        let path = project.workspace.relative(&brain.target()?);
        let staged = git.staged(|staged| staged == path)?;
        let text = |stage: u8| -> Result<Option<String>> {
            let Some(file) = staged.iter().find(|file| file.stage == stage) else { return Ok(None) };
            // A version that is no text leaves the markers as the only guide.
            Ok(Markdown::decode(&brain.path, git.file_content(file.entry.id, &path)?).ok().map(|file| file.text))
        };
        let Some(ours) = text(OUR_STAGE)? else { return Ok(None) };
        let Some(theirs) = text(THEIR_STAGE)? else { return Ok(None) };
        Ok(Some(Self { base: text(BASE_STAGE)?.unwrap_or_default(), ours, theirs }))
    }

    /// The versions as well as markers alone can tell.
    fn marked(text: &str, conflicts: &[Conflict]) -> Self {
        let mut base = conflict::ancestor(text, conflicts);
        // A retirement that git merged cleanly may be new too, and must still beat the other side's copy.
        if conflicts.iter().any(|conflict| conflict.base.is_none()) {
            let document = Document::parse(&base);
            let retirements = document.lines(Part::Retired).map(|item| Splice::delete(item.span.clone())).collect();
            base = splice::apply(&base, retirements);
        }
        Self {
            base,
            ours: conflict::choose(text, conflicts, |conflict| text[conflict.ours.clone()].to_owned()),
            theirs: conflict::choose(text, conflicts, |conflict| text[conflict.theirs.clone()].to_owned()),
        }
    }

    fn merge(&self, options: &Options) -> Merged {
        merge_keeping_redactions(&self.base, &self.ours, &self.theirs, options)
    }
}

/// Merges the two sides of `text`. Git's `stages` are the better source, unless merging them would undo what the
/// user has done to `text` by hand. Then the sides come from its markers, and only the base from git.
pub fn merge_two(text: &str, stages: Option<&Sides>, options: &Options) -> Merged {
    let conflicts = conflict::find(text);
    let marked = Sides::marked(text, &conflicts);
    let Some(stages) = stages else { return marked.merge(options) };
    let merged = stages.merge(options);
    if !was_edited(text, &conflicts, &marked, stages, &merged) {
        merged
    } else if conflicts.is_empty() && merged.conflicts > 0 && text.contains("\n<<<<<<<") {
        // The only markers are inside a code fence, where they pass for an example.
        Merged { text: text.to_owned(), ..merged }
    } else {
        Sides { base: stages.base.clone(), ..marked }.merge(options)
    }
}

/// Whether the user has begun to mend `text` by hand since it was written from `stages`, which merge to `merged`.
/// The signs are that the markers are gone, that a line is new, or that a line which one side added is missing.
fn was_edited(text: &str, conflicts: &[Conflict], marked: &Sides, stages: &Sides, merged: &Merged) -> bool {
    if conflicts.is_empty() {
        // A driver that failed leaves our side alone, with no markers.
        return !text.lines().eq(stages.ours.lines());
    }
    let present = lines_of(&[&marked.ours, &marked.theirs]);
    let expected = lines_of(&[&stages.base, &stages.ours, &stages.theirs, &merged.text]);
    if !present.is_subset(&expected) {
        return true;
    }
    // The driver rewrites lines as it merges, so in its output a missing line is no sign.
    if conflicts.len() == merged.conflicts && conflicts.iter().all(|conflict| is_from_driver(text, conflict)) {
        return false;
    }
    let in_base = lines_of(&[&stages.base]);
    let in_either_side = lines_of(&[&stages.ours, &stages.theirs]);
    in_either_side.difference(&in_base).any(|added| !present.contains(added))
}

/// The driver labels our side `ours`, where git names a commit.
fn is_from_driver(text: &str, conflict: &Conflict) -> bool {
    let opening_marker = &text[conflict.span.start..conflict.ours.start];
    opening_marker.trim_end().ends_with(" ours")
}

fn lines_of<'a>(texts: &[&'a str]) -> HashSet<&'a str> {
    texts.iter().flat_map(|text| text.lines()).collect()
}
