//! The one way to read a brain, so that every front end says the same about it.

use super::Doubts;
use super::model::BrainModel;
use crate::error::Result;
use crate::evidence::Patience;
use crate::git::ObjectId;
use crate::privacy::Redactor;
use crate::project::Project;
use crate::workspace::{BrainFile, Snapshot};

/// A brain as it may be shown: pending sessions applied, secrets masked, and warnings attached.
pub struct Brain {
    /// Its files, masked, with every line where it was.
    pub files: Snapshot,
    /// What they say.
    pub model: BrainModel,
}

/// Which compacted sessions to read. They are most of an old brain, and few readers need them.
#[derive(Clone, Copy)]
pub enum Compacted<'a> {
    None,
    /// Those in a file that mentions this task, in any letter case.
    OfTask(&'a str),
    /// Those in a file that has one of these paths.
    Listing(&'a [String]),
    All,
}

impl Compacted<'_> {
    fn includes(self, file_text: &str) -> bool {
        match self {
            Self::None => false,
            Self::OfTask(task) => file_text.to_lowercase().contains(&task.to_lowercase()),
            Self::Listing(paths) => paths.iter().any(|path| file_text.contains(path)),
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
        let model = BrainModel { warnings, ..BrainModel::of(&files, |text| compacted.includes(text)) };
        Self { files, model }
    }

    /// The whole brain as Markdown, under its warnings and the doubts about its items.
    pub fn markdown(&self, project: &Project) -> String {
        let doubts = Doubts::of(project, [&self.model], Patience::Wait).warnings(&self.model);
        warning_paragraph(self.model.warnings.iter().chain(&doubts)) + &self.files.with_pending()
    }
}

/// To stand above what an agent is told. Empty if there are no warnings.
pub(super) fn warning_paragraph<'a>(warnings: impl IntoIterator<Item = &'a String>) -> String {
    let lines: String = warnings.into_iter().map(|warning| format!("Warning: {warning}\n")).collect();
    if lines.is_empty() { lines } else { lines + "\n" }
}

fn masked_warnings(files: &Snapshot, redactor: &Redactor) -> Vec<String> {
    files.warnings().iter().map(|warning| redactor.redacted(warning).into_owned()).collect()
}

impl Project {
    /// What the brains at hand say, with the compacted sessions of `task`. One that cannot be read says only why.
    pub fn brain_models(&self, task: Option<&str>) -> Vec<BrainModel> {
        self.brain_models_with(task.map_or(Compacted::None, Compacted::OfTask))
    }

    pub fn brain_models_with(&self, compacted: Compacted) -> Vec<BrainModel> {
        self.models_of(&self.brains_at_hand().unwrap_or_default(), compacted)
    }

    /// What all the brains in reach say.
    pub fn all_brain_models(&self) -> Vec<BrainModel> {
        self.models_of(&self.brains().unwrap_or_default(), Compacted::None)
    }

    fn models_of(&self, files: &[BrainFile], compacted: Compacted) -> Vec<BrainModel> {
        let read = |file: &BrainFile| match Brain::read(self, file, compacted) {
            Ok(brain) => brain.model,
            Err(error) => {
                let warning = format!("The brain is left out: {error}. {}", error.hint.as_deref().unwrap_or_default());
                BrainModel {
                    name: file.name.clone(),
                    path: file.path.clone(),
                    warnings: vec![warning],
                    ..BrainModel::default()
                }
            }
        };
        files.iter().map(read).collect()
    }
}
