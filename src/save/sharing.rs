//! Sharing a brain: committing its files, and turning on team mode.

use std::path::Path;

use crate::document::Session;
use crate::error::{Error, Result};
use crate::files::{Durability, Markdown};
use crate::git::Git;
use crate::project::Project;
use crate::text::excerpt;
use crate::workspace::write::Lock;
use crate::workspace::{BrainFile, write};
use crate::{files, git};

const OFFERED: &str = "brain.teamModeOffered";

/// The hosting service to name in an offer of team mode, which each clone gets once.
pub fn offer(project: &Project, brain: &BrainFile) -> Option<String> {
    let git = project.workspace.git().filter(|git| git.setting(OFFERED).is_none())?;
    let address = git::plain_address(&git.origin_url()?)?;
    let host = address.split('/').next()?;
    let hosted = ["github", "gitlab", "bitbucket", "codeberg", "gitea", "forgejo", "dev.azure.com", "sr.ht"]
        .iter()
        .any(|name| host.contains(name));
    let undecided = project.settings(Some(brain)).ok()?.team_mode.is_none();
    (hosted && undecided && git.set(OFFERED, "true").is_ok()).then(|| host.to_owned())
}

pub fn enable(brain: &BrainFile) -> Result<()> {
    let (_lock, path) = (Lock::take(brain)?, brain.settings());
    let old = Markdown::read(&path)?.map(|file| file.text).unwrap_or_default();
    let text = crate::document::splice::apply(
        &old,
        vec![crate::document::splice::Splice::insert(old.len(), "team_mode: true\n")],
    );
    files::replace(&path, text.as_bytes(), Durability::Cached, &path)
}

/// Commits the brain's changed files through `git`, so that hooks and signing apply. What else is
/// staged stays staged. Returns the commit's short id, or `None` if there was nothing to commit.
pub fn commit_brain(project: &Project, brain: &BrainFile, session: &Session) -> Result<Option<String>> {
    let subject = format!(
        "Save session {}: {}",
        session.name(),
        excerpt(&project.rules()?.redactor.redacted(&session.summary), 40)
    );
    commit_files(project, brain, &crate::text::printable(&subject))
        .map_err(|error| Error { message: format!("The session is saved, but not committed: {error}"), ..error })
}

fn commit_files(project: &Project, brain: &BrainFile, subject: &str) -> Result<Option<String>> {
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
    let run = |command: &[&str], flags: &[&str], paths: &[String]| {
        let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
        git::run(git.root(), &[&["--literal-pathspecs"], command, flags, &["--"], &paths].concat())
    };
    // `git commit --only` takes no file that git has not heard of.
    let untracked = run(&["ls-files"], &["-z", "--others"], &paths)?;
    let untracked: Vec<String> =
        String::from_utf8_lossy(&untracked).split_terminator('\0').map(str::to_owned).collect();
    if !untracked.is_empty() {
        run(&["add", "--intent-to-add"], git.flags_to_stage_anywhere(), &untracked)?;
    }
    if let Err(error) = run(&["commit"], &["--quiet", "--only", "-m", subject], &paths) {
        if !untracked.is_empty() {
            let _ = run(&["rm", "--cached", "--quiet", "--force"], git.flags_to_stage_anywhere(), &untracked);
        }
        return Err(error);
    }
    let id = git::run(git.root(), &["rev-parse", "--short", "HEAD"])?;
    Ok(Some(String::from_utf8_lossy(&id).trim().to_owned()))
}

/// The brain's files that differ from the last commit, from the root.
fn changed_files(git: &Git, brain: &BrainFile) -> Result<Vec<String>> {
    let mut own = vec![brain.path.clone(), brain.target()?, brain.settings()];
    own.extend([brain.compacted_dir(), brain.pending_dir()]);
    own.extend(write::support_paths(brain));
    let is_own = |path: &Path| own.iter().any(|own| path.starts_with(own));
    Ok(git.uncommitted()?.into_iter().filter(|path| is_own(&git.root().join(path))).collect())
}
