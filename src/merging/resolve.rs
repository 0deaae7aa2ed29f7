//! `resolve`: mending a brain that git or jj left in conflict.

use std::collections::HashSet;

use super::outside_log::OutsideLog;
use super::redactions::merge_keeping_redactions;
use crate::document::conflict::{self, Conflict};
use crate::document::merge::{Merged, Options};
use crate::document::splice::{self, Splice};
use crate::document::{Document, Part, conflict_jj};
use crate::error::Result;
use crate::files::Markdown;
use crate::git;
use crate::git::Git;
use crate::plan::{Answers, Kind, Notes, Question};
use crate::privacy::Redactor;
use crate::project::Project;
use crate::save::edit;
use crate::save::transaction::Plan;
use crate::workspace::{BrainFile, Snapshot};

pub struct Resolution {
    pub was_conflicted: bool,
    /// Whether git has the file as unmerged.
    pub unmerged: bool,
    pub remaining: usize,
    pub decided: Vec<String>,
}

/// The three versions of a brain that a merge takes.
struct Sides {
    base: String,
    ours: String,
    theirs: String,
}

impl Sides {
    /// Git's stages, while the brain is unmerged and both sides have it.
    fn staged(project: &Project, brain: &BrainFile) -> Result<Option<Self>> {
        let Some(git) = project.workspace.git() else { return Ok(None) };
        git.allow_fetching();
        let path = project.workspace.relative(&brain.target()?);
        let staged = git.staged(|staged| staged == path)?;
        let text = |stage: u8| -> Result<Option<String>> {
            let Some(file) = staged.iter().find(|file| file.stage == stage) else { return Ok(None) };
            // A version that is no text leaves the markers as the only guide.
            Ok(Markdown::decode(&brain.path, git.file_content(file.entry.id, &path)?).ok().map(|file| file.text))
        };
        let (Some(ours), Some(theirs)) = (text(2)?, text(3)?) else { return Ok(None) };
        Ok(Some(Self { base: text(1)?.unwrap_or_default(), ours, theirs }))
    }

    /// The versions as well as markers alone can tell.
    fn marked(text: &str, conflicts: &[Conflict]) -> Self {
        let mut base = conflict::ancestor(text, conflicts);
        // A retirement that git merged cleanly may be new too, and must still beat the other side's copy.
        if conflicts.iter().any(|conflict| conflict.base.is_none()) {
            let document = Document::parse(&base);
            let retirements = document.items(Part::Retired).map(|item| Splice::delete(item.span.clone())).collect();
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

pub fn resolve(project: &Project, snapshot: &Snapshot, answers: &Answers) -> Result<Plan<Resolution>> {
    let text = snapshot.text();
    let has_markers = !conflict::marker_lines(text).is_empty();
    let mut stages = Sides::staged(project, &snapshot.brain)?;
    // jj keeps showing git the conflict of the parents after the working copy has settled it.
    if !text.contains("<<<<<<<") && project.workspace.is_used_by_jj() {
        stages = None;
    }
    let outside = OutsideLog::of(snapshot);
    let options = outside.options(&snapshot.brain);

    let mut notes = Notes::default();
    let redactor = project.rules()?.redactor;
    let mut settle = |merged| settle_clashes(merged, &redactor, answers, &mut notes);
    let merged = match conflict_jj::many_versions(text) {
        Some(versions) => merge_many(text, &versions, &options, settle),
        None => {
            let in_git_style = conflict_jj::in_git_style(text);
            settle(merge_two(&in_git_style, stages.as_ref(), &options))
        }
    };
    // jj would take any markers but its own for the text of a resolved file.
    let merged = match merged.conflicts {
        conflicts @ 1.. if project.workspace.is_used_by_jj() => unresolved(text, conflicts),
        _ => merged,
    };
    let report = Resolution {
        was_conflicted: stages.is_some() || has_markers,
        unmerged: stages.is_some(),
        // Markers that could not be read as a conflict, such as half-deleted ones, are no resolution either.
        remaining: if merged.conflicts > 0 { merged.conflicts } else { conflict::marker_lines(&merged.text).len() },
        decided: merged.notes,
    };
    let write = (merged.text != text)
        .then(|| edit::brain_write(snapshot, splice::with_line_ending(&merged.text, splice::line_ending(text))));
    Plan::of_merge(project, snapshot, None, write.into_iter().collect(), notes, report)
}

fn unresolved(text: &str, conflicts: usize) -> Merged {
    Merged { text: text.to_owned(), conflicts, ..Merged::default() }
}

/// Merges git's stages, unless that would undo what the user has done to `text` by hand.
fn merge_two(text: &str, stages: Option<&Sides>, options: &Options) -> Merged {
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

/// Merges a conflict of three sides or more, one side after another. A clash must be settled before the next side
/// can join, so one that is left open leaves `text` as it is.
fn merge_many(
    text: &str,
    versions: &conflict_jj::Versions,
    options: &Options,
    mut settle: impl FnMut(Merged) -> Merged,
) -> Merged {
    let mut so_far = Merged { text: versions.sides[0].clone(), ..Merged::default() };
    for (base, side) in versions.bases.iter().zip(&versions.sides[1..]) {
        let merged = settle(merge_keeping_redactions(base, &so_far.text, side, options));
        if merged.conflicts > 0 {
            return unresolved(text, merged.conflicts);
        }
        so_far.text = merged.text;
        so_far.notes.extend(merged.notes);
    }
    so_far
}

/// Asks about each clash that is left in `merged`, and applies the answers.
fn settle_clashes(merged: Merged, redactor: &Redactor, answers: &Answers, notes: &mut Notes) -> Merged {
    let open = conflict::find(&merged.text);
    let mut conflicts = merged.conflicts.saturating_sub(open.len());
    let text = conflict::choose(&merged.text, &open, |conflict| {
        let ours = &merged.text[conflict.ours.clone()];
        let theirs = &merged.text[conflict.theirs.clone()];
        let shown = |side: &str| redactor.redacted(side.trim_end()).into_owned();
        let question = Question::new(Kind::Conflict, "Two hand edits clash. Which should stay?")
            .about(Some(&shown(ours)), Some(&shown(theirs)));
        match notes.ask(answers, question) {
            "ours" => ours.to_owned(),
            "theirs" => theirs.to_owned(),
            "both" => [ours, theirs].concat(),
            _ => {
                conflicts += 1;
                merged.text[conflict.span.clone()].to_owned()
            }
        }
    });
    Merged { text, conflicts, ..merged }
}

/// Whether the user has begun to mend `text` by hand since it was written from `stages`, which merge to `merged`.
/// The signs are that the markers are gone, that a line is new, or that a line which one side added is missing.
fn was_edited(text: &str, conflicts: &[Conflict], marked: &Sides, stages: &Sides, merged: &Merged) -> bool {
    fn lines<'a>(texts: &[&'a String]) -> HashSet<&'a str> {
        texts.iter().flat_map(|text| text.lines()).collect()
    }
    if conflicts.is_empty() {
        // A driver that failed leaves our side alone, with no markers.
        return !text.lines().eq(stages.ours.lines());
    }
    let now = lines(&[&marked.ours, &marked.theirs]);
    if !now.is_subset(&lines(&[&stages.base, &stages.ours, &stages.theirs, &merged.text])) {
        return true;
    }
    // The driver rewrites lines as it merges, so in its output a missing line is no sign.
    let has_driver_label =
        |conflict: &Conflict| text[conflict.span.start..conflict.ours.start].trim_end().ends_with(" ours");
    if conflicts.len() == merged.conflicts && conflicts.iter().all(has_driver_label) {
        return false;
    }
    let old = lines(&[&stages.base]);
    lines(&[&stages.ours, &stages.theirs]).difference(&old).any(|added| !now.contains(added))
}

/// Tells git that the brain is resolved.
pub fn stage(project: &Project, brain: &BrainFile) -> Result<()> {
    let path = project.workspace.relative(&brain.target()?);
    let anywhere = project.workspace.git().map(Git::flags_to_stage_anywhere).unwrap_or_default();
    git::run(&project.workspace.root, &[&["--literal-pathspecs", "add"], anywhere, &["--", &path]].concat()).map(drop)
}
