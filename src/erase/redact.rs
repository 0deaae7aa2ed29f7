//! `redact`: takes a text out of everything that `brain` has written, and keeps it from coming back.

use std::path::{Path, PathBuf};

use super::forget;
use crate::document::{Document, Format};
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::files::Markdown;
use crate::git::uncommitted;
use crate::privacy::{Removal, written_forms};
use crate::project::Project;
use crate::workspace::past::CommitInfo;
use crate::workspace::write::{Lock, Write};
use crate::workspace::{BrainFile, Snapshot, write};

pub struct Redaction<'a> {
    project: &'a Project,
    brains: Vec<BrainFile>,
    text: String,
    removal: Removal,
    /// Finds the text where Markdown is quoted in JSON, as in the undo journal.
    quoted_removal: Removal,
}

/// What a redaction must leave as it is.
#[derive(PartialEq)]
struct Shape {
    format: Format,
    sessions: usize,
    sections: usize,
}

impl Shape {
    fn of(text: &str) -> Self {
        let document = Document::parse(text);
        let sections = document.sections.iter().filter(|section| section.part.is_some()).count();
        Self { format: document.format, sessions: document.sessions().count(), sections }
    }
}

impl<'a> Redaction<'a> {
    pub fn new(project: &'a Project, text: &str) -> Result<Self> {
        let text = text.trim();
        if Removal::is_too_short(text) {
            return Err(
                Error::usage("The text to redact is too short").hint("Give all of it, at least three characters.")
            );
        }
        Ok(Self {
            project,
            brains: project.brains()?,
            text: text.to_owned(),
            removal: Removal::of([text]),
            quoted_removal: Removal::of(written_forms(text).iter().map(String::as_str)),
        })
    }

    fn paths_of(brain: &BrainFile) -> Result<Vec<PathBuf>> {
        Ok([vec![brain.target()?, brain.backup()], Snapshot::pending_paths(brain), Snapshot::compacted_paths(brain)]
            .concat())
    }

    fn writes(&self, brain: &BrainFile) -> Result<Vec<Write>> {
        let mut writes = Vec::new();
        for path in Self::paths_of(brain)? {
            let Some(file) = Markdown::read(&path)? else { continue };
            let after = self.removal.applied_to_document(&file.text);
            if after == file.text {
                continue;
            }
            if Shape::of(&file.text) != Shape::of(&after) {
                return Err(Error::new(format!("Redacting that text would break the headings of {}", path.display()))
                    .hint("Give more of the text around it."));
            }
            writes.push(Write::change(&file, after.into_owned()));
        }
        Ok(writes)
    }

    fn is_in_json(&self, path: &Path) -> bool {
        let json = write::read_journal(path).ok().flatten().unwrap_or_default();
        self.quoted_removal.is_in(&String::from_utf8_lossy(&json))
    }

    /// The files that hold the text.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let sidecar = &self.project.env.sidecar;
        let mut paths = Vec::new();
        for brain in &self.brains {
            paths.extend(self.writes(brain)?.into_iter().map(|write| write.path));
            paths.extend(Some(write::journal_path(brain)).filter(|path| self.is_in_json(path)));
        }
        for folder in [sidecar.drafts(), sidecar.generated()] {
            paths.extend(files::list(&folder).into_iter().filter(|path| self.is_in_json(path)));
        }
        if forget::is_in_archive(self.project, |text| self.removal.is_in(text))? {
            paths.push(sidecar.archive());
        }
        Ok(paths)
    }

    /// The brains' files whose names, headings or links hold the text. Changing those would break the brain.
    pub fn kept_in_structure(&self) -> Result<Vec<PathBuf>> {
        let mut kept = Vec::new();
        for brain in &self.brains {
            for path in Self::paths_of(brain)?.into_iter().filter(|path| *path != brain.backup()) {
                let Some(file) = Markdown::read(&path)? else { continue };
                if self.removal.is_in(files::file_name(&path))
                    || self.removal.is_in(&self.removal.applied_to_document(&file.text))
                {
                    kept.push(path);
                }
            }
        }
        Ok(kept)
    }

    /// Removes the text, and returns what the user should know. There is no backup and no undo, as either would
    /// keep it. It is banned first, so that a save which runs meanwhile cannot bring it back.
    pub fn perform(&self) -> Result<Vec<String>> {
        forget::ban(self.project, &self.text)?;
        for brain in &self.brains {
            let lock = Lock::take(brain)?;
            let writes = self.writes(brain)?;
            let journal = write::journal_path(brain);
            if !writes.is_empty() || self.is_in_json(&journal) {
                files::remove_if_present(&journal).cannot("delete", &journal)?;
            }
            write::perform_for_good(&lock, &brain.path, &writes)?;
        }
        forget::catch_up(self.project)
    }

    /// The commits that still hold the text in a brain's files.
    pub fn commits(&self) -> Result<Vec<CommitInfo>> {
        let workspace = &self.project.workspace;
        let Some(git) = workspace.git() else { return Ok(Vec::new()) };
        let mut commits = git.commits_holding(&self.places(), |bytes| self.is_in_bytes(bytes))?;
        let redactor = self.project.rules()?.redactor;
        for commit in &mut commits {
            commit.subject = redactor.redacted(&self.removal.applied_to(&commit.subject)).into_owned();
        }
        Ok(commits)
    }

    /// The staged copies and the other worktrees' files that hold the text, which the next commit there would take.
    pub fn uncommitted(&self) -> Result<Vec<uncommitted::Version>> {
        let Some(git) = self.project.workspace.git() else { return Ok(Vec::new()) };
        uncommitted::holding(git, &self.places(), |bytes| {
            let text = encoding_rs::UTF_8.decode(bytes).0;
            self.removal.applied_to_document(&text) != text
        })
    }

    /// The brains' files and folders, from the repository's root.
    fn places(&self) -> Vec<String> {
        let workspace = &self.project.workspace;
        let of_brain =
            |brain: &BrainFile| [brain.path.clone(), brain.backup(), brain.pending_dir(), brain.compacted_dir()];
        let places = self.brains.iter().flat_map(of_brain).chain([workspace.folder.clone()]);
        places.map(|path| workspace.relative(&path)).collect()
    }

    fn is_in_bytes(&self, bytes: &[u8]) -> bool {
        self.removal.is_in(&encoding_rs::UTF_8.decode(bytes).0)
    }
}
