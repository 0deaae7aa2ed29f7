//! `redact`: takes a text out of everything that `brain` has written, and keeps it from coming back.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::forget;
use crate::document::{Document, Format};
use crate::error::{Error, IoContext, Result};
use crate::files::{self, Markdown};
use crate::git::uncommitted;
use crate::privacy::{Removal, written_forms};
use crate::project::Project;
use crate::workspace::past::CommitInfo;
use crate::workspace::write::{Lock, Write};
use crate::workspace::{BrainFile, Snapshot, journal, write};

/// One text to remove from a project. Only [`Redaction::perform`] writes; the other methods say where the text is.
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

    /// The files that hold the text.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let sidecar = &self.project.env.sidecar;
        let mut paths = Vec::new();
        for brain in &self.brains {
            paths.extend(self.writes(brain)?.into_iter().map(|write| write.path));
            let journal = journal::journal_path(brain);
            if self.is_in_json_file(&journal) {
                paths.push(journal);
            }
        }
        for folder in [sidecar.drafts(), sidecar.generated()] {
            paths.extend(files::list(&folder).into_iter().filter(|path| self.is_in_json_file(path)));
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
            for path in markdown_files(brain)?.into_iter().filter(|path| *path != brain.backup()) {
                let Some(file) = Markdown::read(&path)? else { continue };
                let redacted = self.removal.applied_to_document(&file.text);
                if self.removal.is_in(files::file_name(&path)) || self.removal.is_in(&redacted) {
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
            let journal = journal::journal_path(brain);
            if !writes.is_empty() || self.is_in_json_file(&journal) {
                files::remove_if_present(&journal).cannot("delete", &journal)?;
            }
            write::perform_for_good(&lock, &brain.path, &writes)?;
        }
        forget::catch_up(self.project)
    }

    /// The commits that still hold the text in a brain's files.
    pub fn commits(&self) -> Result<Vec<CommitInfo>> {
        let Some(git) = self.project.workspace.git() else { return Ok(Vec::new()) };
        let mut commits = git.commits_holding(&self.paths_in_git(), |bytes| self.removal.is_in(&decoded(bytes)))?;
        let redactor = self.project.rules()?.redactor;
        for commit in &mut commits {
            commit.subject = redactor.redacted(&self.removal.applied_to(&commit.subject)).into_owned();
        }
        Ok(commits)
    }

    /// The staged copies and the other worktrees' files that hold the text, which the next commit there would take.
    pub fn uncommitted(&self) -> Result<Vec<uncommitted::Version>> {
        let Some(git) = self.project.workspace.git() else { return Ok(Vec::new()) };
        uncommitted::holding(git, &self.paths_in_git(), |bytes| {
            let text = decoded(bytes);
            self.removal.applied_to_document(&text) != text
        })
    }

    /// The changes to the Markdown files of `brain`, or an error if one of them would no longer read the same way.
    fn writes(&self, brain: &BrainFile) -> Result<Vec<Write>> {
        let mut writes = Vec::new();
        for path in markdown_files(brain)? {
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

    /// A file that is missing or cannot be read counts as not holding the text.
    fn is_in_json_file(&self, path: &Path) -> bool {
        let Ok(Some(json)) = journal::read_journal(path) else { return false };
        self.quoted_removal.is_in(&String::from_utf8_lossy(&json))
    }

    /// The brains' files and folders, from the repository's root.
    fn paths_in_git(&self) -> Vec<String> {
        let workspace = &self.project.workspace;
        let mut paths = Vec::new();
        for brain in &self.brains {
            paths.extend([brain.path.clone(), brain.backup(), brain.pending_dir(), brain.compacted_dir()]);
        }
        // The standard folder may once have held other brains.
        paths.push(workspace.folder.clone());
        paths.iter().map(|path| workspace.relative(path)).collect()
    }
}

/// The brain itself, its backup, and its pending and compacted files.
fn markdown_files(brain: &BrainFile) -> Result<Vec<PathBuf>> {
    let mut paths = vec![brain.target()?, brain.backup()];
    paths.extend(Snapshot::pending_paths(brain));
    paths.extend(Snapshot::compacted_paths(brain));
    Ok(paths)
}

/// As much of a file as is text, in UTF-8 or, with a byte order mark, UTF-16.
fn decoded(bytes: &[u8]) -> Cow<'_, str> {
    let (text, _encoding, _is_malformed) = encoding_rs::UTF_8.decode(bytes);
    text
}
