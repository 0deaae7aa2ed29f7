//! Which brain a save goes to.

use std::path::{Path, PathBuf};

use crate::document::Field;
use crate::error::{Error, Result};
use crate::plan::{Answers, Question, QuestionKind, Record, Reply};
use crate::project::Project;
use crate::workspace::{BrainFile, sparse};

/// In characters. It leaves room for the endings of backups within a file system's limit on names.
const LONGEST_NAME: usize = 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// The project's brain, or its first.
    Usual,
    /// A new brain, even if there is one.
    New,
}

pub struct Target {
    pub brain: BrainFile,
    /// Where to put it, if it is new and the user has a choice.
    pub question: Option<Question>,
}

pub(super) fn find(project: &Project, wanted: Wanted, record: &Record, answers: &Answers) -> Result<Target> {
    let target = match known_brain(project, wanted, answers)? {
        Some(brain) => Target { brain, question: None },
        None => in_chosen_folder(project, wanted, record, answers)?,
    };
    sparse::ensure_checked_out(&project.workspace, Some(&target.brain))?;
    Ok(target)
}

/// The brain that the user named or that the project has, if that settles it.
fn known_brain(project: &Project, wanted: Wanted, answers: &Answers) -> Result<Option<BrainFile>> {
    let workspace = &project.workspace;
    let needs_new = wanted == Wanted::New || workspace.brains.is_empty();
    if let Some(name) = &project.wanted
        && let Some(brain) = workspace.named(name)?
    {
        if wanted == Wanted::New && brain.path.exists() {
            return Err(Error::new(format!("{} exists already", workspace.shown(&brain.path)))
                .hint("Give the new brain another name with --brain."));
        }
        if needs_new || brain.path.exists() {
            return Ok(Some(brain));
        }
    }
    let is_folder_given = answers.settle(Question::new(QuestionKind::Path, "")).settled;
    if needs_new || is_folder_given { Ok(None) } else { project.brain().map(Some) }
}

/// The brain in the folder that the user gave, by default the project's own.
fn in_chosen_folder(project: &Project, wanted: Wanted, record: &Record, answers: &Answers) -> Result<Target> {
    let workspace = &project.workspace;
    let name = name_for(project, wanted, record)?;
    let local = workspace.shown(&workspace.folder.join(format!("{name}.md")));
    let question = Question::new(QuestionKind::Path, format!("Where should I save the brain document for {name}?"));
    let question = answers.settle(question.about(None, Some(&local)));
    let folder = folder_meant_by(project, &question.answer);
    let path = match wanted {
        Wanted::New => unused_path(&folder, &name),
        Wanted::Usual => folder.join(format!("{name}.md")),
    };
    if path.exists() {
        return Ok(Target { brain: BrainFile::at(path), question: None });
    }
    if let (Wanted::Usual, Some(existing)) = (wanted, workspace.brains.first()) {
        return Err(Error::new(format!("This project has a brain already, at {}", workspace.shown(&existing.path)))
            .hint("Leave out --path to update it, or add --new for a second one."));
    }
    Ok(Target { brain: BrainFile::at(path), question: Some(question) })
}

/// The name that the user gave, else the project's.
fn name_for(project: &Project, wanted: Wanted, record: &Record) -> Result<String> {
    let in_record = record.field(Field::Name).filter(|_| wanted == Wanted::New);
    let given = match project.wanted.as_deref().or(in_record) {
        Some(name) => project.file_name_for(name.trim_end_matches(".md"))?,
        None => None,
    };
    let name = given.map_or_else(|| project.name(), Ok)?;
    Ok(name.chars().take(LONGEST_NAME).collect())
}

fn folder_meant_by(project: &Project, reply: &Reply) -> PathBuf {
    let Reply::Folder(typed) = reply else { return project.workspace.folder.clone() };
    match (typed.strip_prefix("~/"), &project.env.user_home) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => project.workspace.absolute(Path::new(typed)),
    }
}

/// The first of `name.md`, `name-2.md` and so on that does not exist.
fn unused_path(folder: &Path, name: &str) -> PathBuf {
    let mut path = folder.join(format!("{name}.md"));
    let mut number = 1;
    while path.exists() {
        number += 1;
        path = folder.join(format!("{name}-{number}.md"));
    }
    path
}
