//! Whatever can be false, in one shape: a brain's live items, and the remarks of the `sources` files.

use std::path::PathBuf;

use super::Brain;
use super::doubts::claim_of;
use super::locations::{Location, Locations};
use crate::document::{Format, Item, ItemKind, Listed, source};
use crate::error::Result;
use crate::evidence::{Claim, Lapse};
use crate::files::{self, Markdown};
use crate::git::ObjectId;
use crate::project::Project;
use crate::text::LineIndex;
use crate::workspace::{Settings, sources};

#[derive(Debug, Clone)]
pub struct Note {
    /// `None` for a remark of a `sources` file.
    pub kind: Option<ItemKind>,
    /// A decision's.
    pub number: Option<u32>,
    pub path: PathBuf,
    pub line: usize,
    pub claim: Claim,
}

impl Note {
    pub fn of_brain(project: &Project, brain: &Brain) -> Vec<Self> {
        let locations = Locations::without_compacted(&brain.files);
        let file = project.workspace.relative(&brain.files.brain.path);
        let note = |item: &Item| {
            let Location { path, line } = locations.item(item.part(), &item.text);
            Self {
                kind: Some(item.kind),
                number: item.number,
                path: path.to_owned(),
                line,
                claim: claim_of(project, item, &file),
            }
        };
        let mut notes: Vec<Self> = brain.model.live.iter().map(note).collect();
        // A brain in an older format is prose, like a `sources` file.
        if brain.model.format != Some(Format::V2) && notes.is_empty() {
            notes = Self::of_sources(project, brain.files.file.as_slice());
        }
        notes
    }

    pub fn of_sources(project: &Project, sources: &[Markdown]) -> Vec<Self> {
        let mut notes = Vec::new();
        for Markdown { path, text, .. } in sources {
            let file = project.workspace.relative(path);
            let lines = LineIndex::new(text);
            for remark in source::remarks(files::file_name(path), text) {
                // Its marks mean what they would on an item.
                let claim = claim_of(
                    project,
                    &Item { marks: remark.marks, ..Item::new(ItemKind::Pattern, remark.text) },
                    &file,
                );
                let line = lines.line(remark.span.start);
                notes.push(Self { kind: None, number: None, path: path.clone(), line, claim });
            }
        }
        notes
    }

    pub fn location(&self) -> Location<'_> {
        Location { path: &self.path, line: self.line }
    }

    /// What a reviewer would call it: "decision 14", "a gotcha" or "AGENTS.md".
    pub fn title(&self) -> String {
        match (self.kind, self.number) {
            (Some(kind), Some(number)) => format!("{} {number}", kind.noun()),
            (Some(kind), None) => format!("a {}", kind.noun()),
            (None, _) => self.claim.file.clone(),
        }
    }
}

pub fn claims(notes: &[Note]) -> Vec<Claim> {
    notes.iter().map(|note| note.claim.clone()).collect()
}

/// What the lapses do, for a reviewer: "removes `parse_row` and changes `LEEWAY` from 30 to 5".
pub fn actions(lapses: &[Lapse]) -> String {
    match &lapses.iter().map(Lapse::action).collect::<Vec<_>>()[..] {
        [earlier @ .., last] if !earlier.is_empty() => format!("{} and {last}", earlier.join(", ")),
        few => few.concat(),
    }
}

/// The `sources` files of all the brains here, masked, as `commit` has them or else as the working tree does.
/// A project without a brain has them too.
pub fn source_files(project: &Project, commit: Option<ObjectId>) -> Result<Vec<Markdown>> {
    let settings = united_settings(project)?;
    let redactor = project.rules()?.redactor;
    if let Some(commit) = commit {
        return sources::read_at(project.git()?, &project.workspace, &settings, commit, &redactor);
    }
    let paths = sources::paths(&project.workspace, &settings);
    Ok(paths.iter().filter_map(|path| sources::read(path, &redactor)).collect())
}

pub fn source_paths(project: &Project) -> Result<Vec<PathBuf>> {
    Ok(sources::paths(&project.workspace, &united_settings(project)?))
}

fn united_settings(project: &Project) -> Result<Settings> {
    let brains = project.brains()?;
    let mut settings = project.settings(brains.first())?;
    for brain in brains.iter().skip(1) {
        settings.sources.extend(project.settings(Some(brain))?.sources);
    }
    settings.sources.sort();
    settings.sources.dedup();
    Ok(settings)
}
