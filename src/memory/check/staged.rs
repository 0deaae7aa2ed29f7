//! Checking what is about to be committed, whatever the working tree says.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Occasion, Problem, ProblemKind, Report, Severity, apply_rules, text};
use crate::error::Result;
use crate::git::uncommitted::StagedFile;
use crate::git::{Git, uncommitted};
use crate::project::Project;
use crate::workspace::find::FOLDER;
use crate::workspace::past::Listing;
use crate::workspace::{BrainFile, brain_file};
use crate::{files, git};

/// Every problem of the brains as the index has them. That is all brains of the repository, unless one was named.
pub fn check(project: &Project) -> Result<Vec<Problem>> {
    let git = project.git()?;
    let files = staged_files(project, git)?;
    let mut report = check_texts(project, git, &files)?;
    let mut listing = Listing::new();
    for file in files {
        // An empty file was only announced, with `git add --intent-to-add`.
        if !git.blob(file.id)?.is_empty() {
            listing.insert(file.path, file.id);
        }
    }
    for brain in staged_brains(project, &listing)? {
        let is_staged = |path: &Path| listing.contains_key(&project.workspace.relative(path));
        let files = git.snapshot_of(&project.workspace, &brain, &listing);
        apply_rules(project, &brain, files, &is_staged, Occasion::Commit, &mut report)?;
    }
    Ok(marked_as_staged(report))
}

/// What the next commit would take although the working tree, which has the problems `known`, does not show it.
/// Under a commit hook that is every error. At other times staging is unfinished, so it is only a newly staged secret.
pub fn overlooked(project: &Project, known: &[Problem]) -> Result<Vec<Problem>> {
    let Some(git) = project.workspace.git() else { return Ok(Vec::new()) };
    let mut problems = if git::is_in_commit_hook() { check(project)? } else { new_secrets(project, git)? };
    let known: HashSet<_> = known.iter().map(identity).collect();
    problems.retain(|problem| problem.severity == Severity::Error && !known.contains(&identity(problem)));
    Ok(problems)
}

/// Equal for one problem in the working tree and in the staged copy.
fn identity(problem: &Problem) -> String {
    format!("{} {}:{}", problem.kind.name(), problem.path, problem.line)
}

fn new_secrets(project: &Project, git: &Git) -> Result<Vec<Problem>> {
    let mut changed = staged_files(project, git)?;
    changed.retain(|file| file.is_changed);
    let mut problems = marked_as_staged(check_texts(project, git, &changed)?);
    problems.retain(|problem| problem.kind == ProblemKind::Secret);
    Ok(problems)
}

fn marked_as_staged(report: Report) -> Vec<Problem> {
    let mut problems = report.into_sorted();
    for problem in &mut problems {
        problem.staged = true;
    }
    problems
}

/// The Markdown in any folder of brains, backups and stray files included, and the files of brains that lie elsewhere.
fn staged_files(project: &Project, git: &Git) -> Result<Vec<StagedFile>> {
    let mut places: Vec<PathBuf> = Vec::new();
    for brain in known_brains(project)? {
        places.extend(brain.target().ok());
        places.extend([brain.backup(), brain.pending_dir(), brain.compacted_dir(), brain.path]);
    }
    let places: Vec<String> = places.iter().map(|place| project.workspace.relative(place)).collect();
    let is_wanted = |path: &str| {
        let is_standard = project.wanted.is_none() && path.contains(FOLDER) && in_standard_folder(path).is_some();
        let is_known = || places.iter().any(|place| path.starts_with(place) && Path::new(path).starts_with(place));
        (is_standard || is_known()) && files::file_name(Path::new(path)).to_lowercase().contains(".md")
    };
    let mut found = uncommitted::staged_files(git, is_wanted)?;
    // Git commits nothing while a file is in conflict.
    found.retain(|file| !file.is_unmerged);
    Ok(found)
}

/// The brains that the user named or the workspace knows of, whether or not the working tree still has them.
fn known_brains(project: &Project) -> Result<Vec<BrainFile>> {
    let mut brains = project.brains()?;
    if project.wanted.is_none() {
        brains.extend(project.workspace.remembered().into_iter().map(BrainFile::at));
    }
    Ok(brains)
}

/// `path` from the standard folder of brains that it is in, at the root or in a package.
fn in_standard_folder(path: &str) -> Option<&Path> {
    let path = Path::new(path);
    path.strip_prefix(path.ancestors().find(|folder| folder.ends_with(FOLDER))?).ok()
}

fn staged_brains(project: &Project, listing: &Listing) -> Result<Vec<BrainFile>> {
    let workspace = &project.workspace;
    let mut brains = known_brains(project)?;
    brains.retain(|brain| brain.target().is_ok_and(|file| listing.contains_key(&workspace.relative(&file))));
    let standard = listing.keys().filter(|path| in_standard_folder(path).is_some_and(brain_file::is_brain_path));
    brains.extend(standard.map(|path| BrainFile::at(workspace.root.join(path))));
    brains.sort_by(|a, b| a.path.cmp(&b.path));
    brains.dedup();
    Ok(brains)
}

/// Secrets and conflict markers. Each file is read by itself, so a broken or orphaned one is covered too.
fn check_texts<'a>(project: &'a Project, git: &Git, files: &[StagedFile]) -> Result<Report<'a>> {
    let mut report = Report::new(project)?;
    for file in files {
        let bytes = git.file_content(file.id, &file.path)?;
        let (content, ..) = encoding_rs::UTF_8.decode(&bytes);
        text::check(&project.workspace.root.join(&file.path), &content, &mut report);
    }
    Ok(report)
}
