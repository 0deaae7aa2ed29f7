//! The one way to read a brain, so that every front end says the same about it.

use std::borrow::Cow;

use super::model::Model;
use crate::error::Result;
use crate::git::ObjectId;
use crate::privacy::Redactor;
use crate::project::Project;
use crate::workspace::{BrainFile, Snapshot};

/// A brain as it may be shown: pending sessions applied, secrets masked, and warnings attached.
pub struct Brain {
    /// Its files, masked, with every line where it was.
    pub files: Snapshot,
    /// What they say.
    pub model: Model,
}

/// Which compacted sessions to read. They are most of an old brain, and few readers need them.
#[derive(Clone, Copy)]
pub enum Compacted<'a> {
    None,
    /// Those in a file that mentions this task, in any letter case.
    OfTask(&'a str),
    All,
}

impl Compacted<'_> {
    fn includes(self, file_text: &str) -> bool {
        match self {
            Self::None => false,
            Self::OfTask(task) => file_text.to_lowercase().contains(&task.to_lowercase()),
            Self::All => true,
        }
    }
}

impl Brain {
    /// The brain in the working tree.
    pub fn read(project: &Project, file: &BrainFile, compacted: Compacted) -> Result<Self> {
        Ok(Self::of(Snapshot::read(file)?, &project.rules()?.redactor, compacted))
    }

    /// The brain as `commit` has it, with all its sessions.
    pub fn read_at(project: &Project, file: &BrainFile, commit: ObjectId) -> Result<Self> {
        let files = project.git()?.snapshot_at(&project.workspace, file, commit)?;
        Ok(Self::of(files, &project.rules()?.redactor, Compacted::All))
    }

    /// The brain that `files` hold, as they were read from the disk or from git.
    pub fn of(files: Snapshot, redactor: &Redactor, compacted: Compacted) -> Self {
        // Masking takes the conflict markers out, so the warnings come first.
        let warnings = masked_warnings(&files, redactor);
        let files = files.for_reading(redactor);
        let model = Model { warnings, ..Model::of(&files, |text| compacted.includes(text)) };
        Self { files, model }
    }

    /// The whole brain as Markdown, under its warnings.
    pub fn markdown(&self) -> Cow<'_, str> {
        let text = self.files.with_pending();
        if self.model.warnings.is_empty() { text } else { (self.model.warning_paragraph() + &text).into() }
    }
}

fn masked_warnings(files: &Snapshot, redactor: &Redactor) -> Vec<String> {
    files.warnings().iter().map(|warning| redactor.redacted(warning).into_owned()).collect()
}

impl Project {
    /// What the brains here say, with the compacted sessions of `task`. One that cannot be read is left out.
    pub fn models_for(&self, task: Option<&str>) -> Vec<Model> {
        self.models_with(task.map_or(Compacted::None, Compacted::OfTask))
    }

    pub fn models_with(&self, compacted: Compacted) -> Vec<Model> {
        let files = self.brains().unwrap_or_default();
        files.iter().filter_map(|file| Brain::read(self, file, compacted).ok()).map(|brain| brain.model).collect()
    }
}
