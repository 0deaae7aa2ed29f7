//! Sharing a brain by committing its files.

use std::path::Path;

use crate::document::Session;
use crate::error::{Error, Result};
use crate::git;
use crate::git::Git;
use crate::project::Project;
use crate::text::{excerpt, printable};
use crate::workspace::{BrainFile, write};

/// With the words before it, a commit's subject stays near git's usual 72 characters.
const SUBJECT_SUMMARY_LENGTH: usize = 40;

/// Commits the brain's changed files through `git`, so that hooks and signing apply. What else is
/// staged stays staged. Returns the commit's short id, or `None` if there was nothing to commit.
pub fn commit_brain(project: &Project, brain: &BrainFile, session: &Session) -> Result<Option<String>> {
    let summary = excerpt(&project.rules()?.redactor.redacted(&session.summary), SUBJECT_SUMMARY_LENGTH);
    let subject = format!("Save session {}: {summary}", session.name());
    commit_files(project, brain, &printable(&subject))
        .map_err(|error| Error { message: format!("The session is saved, but not committed: {error}"), ..error })
}

/// Whether any of the brain's files waits to be committed.
pub fn is_uncommitted(project: &Project, brain: &BrainFile) -> bool {
    project.workspace.git().is_some_and(|git| changed_files(git, brain).is_ok_and(|paths| !paths.is_empty()))
}

/// [`commit_brain`] under any `subject`.
pub fn commit_files(project: &Project, brain: &BrainFile, subject: &str) -> Result<Option<String>> {
    let workspace = &project.workspace;
    let Some(git) = workspace.git().filter(|_| brain.path.starts_with(&workspace.root)) else {
        return Err(Error::new("the brain is not in a git repository").hint("Leave out --commit."));
    };
    let paths = changed_files(git, brain)?;
    if paths.is_empty() {
        if git.is_ignored(&workspace.relative(&brain.path)) {
            return Err(Error::new("git ignores the brain").hint("Take its folder out of .gitignore."));
        }
        return Ok(None);
    }
    // `git commit --only` takes no file that git has not heard of.
    let listed = run_on_paths(git, &["ls-files"], &["-z", "--others"], &paths)?;
    let untracked: Vec<String> = String::from_utf8_lossy(&listed).split_terminator('\0').map(str::to_owned).collect();
    if !untracked.is_empty() {
        run_on_paths(git, &["add", "--intent-to-add"], git.flags_to_stage_anywhere(), &untracked)?;
    }
    if let Err(error) = run_on_paths(git, &["commit"], &["--quiet", "--only", "-m", subject], &paths) {
        // Leave the index as it was. The commit's error is the one to report.
        if !untracked.is_empty() {
            let unstage = ["rm", "--cached", "--quiet", "--force"];
            let _ = run_on_paths(git, &unstage, git.flags_to_stage_anywhere(), &untracked);
        }
        return Err(error);
    }
    let id = git::run(git.root(), &["rev-parse", "--short", "HEAD"])?;
    Ok(Some(String::from_utf8_lossy(&id).trim().to_owned()))
}

/// Runs a git command on exactly these paths, whatever characters they hold.
fn run_on_paths(git: &Git, command: &[&str], flags: &[&str], paths: &[String]) -> Result<Vec<u8>> {
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    git::run(git.root(), &[&["--literal-pathspecs"], command, flags, &["--"], &paths].concat())
}

/// The brain's files that differ from the last commit, from the root.
fn changed_files(git: &Git, brain: &BrainFile) -> Result<Vec<String>> {
    let mut own = vec![brain.path.clone(), brain.target()?, brain.settings()];
    own.extend([brain.compacted_dir(), brain.pending_dir()]);
    own.extend(write::support_paths(brain));
    let is_own = |path: &Path| own.iter().any(|own| path.starts_with(own));
    Ok(git.uncommitted()?.into_iter().filter(|path| is_own(&git.root().join(path))).collect())
}
