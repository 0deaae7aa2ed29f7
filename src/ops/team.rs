//! Sharing a brain: committing its files, and turning on team mode.

use super::Project;
use crate::document::Session;
use crate::error::{Error, Result};
use crate::privacy::secrets;
use crate::repo::files::{self, Durability, Markdown};
use crate::repo::write::{self, Lock};
use crate::repo::{BrainFile, Snapshot, changes, git};
use crate::text::excerpt;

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
    let workspace = &project.workspace;
    let saved = |error: Error| Error {
        message: format!("The session is saved, but not committed: {}", error.message),
        ..error
    };
    if workspace.common_dir.is_none() || !brain.path.starts_with(&workspace.root) {
        return Err(saved(Error::new("the brain is not in a git repository").hint("Leave out --commit.")));
    }
    let own = [
        vec![brain.path.clone(), brain.target()?, brain.settings()],
        write::support_paths(brain).collect(),
        Snapshot::pending_paths(brain),
    ]
    .concat();
    let is_own = |path: &std::path::Path| {
        own.iter().any(|own| own == path)
            || [brain.compacted_dir(), brain.pending_dir()].iter().any(|dir| path.starts_with(dir))
    };
    let paths: Vec<String> = changes::uncommitted(&workspace.root, workspace.git())?
        .into_iter()
        .filter(|path| is_own(&workspace.root.join(path)))
        .collect();
    let run = |args: &[&str], paths: &[String]| {
        let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
        git::run(&workspace.root, &[&["--literal-pathspecs"], args, &["--"], &paths].concat())
    };
    if paths.is_empty() {
        let ignored = workspace.git().is_some_and(|git| git.is_ignored(&workspace.relative(&brain.path)));
        return if ignored {
            Err(saved(Error::new("git ignores the brain").hint("Take its folder out of .gitignore.")))
        } else {
            Ok(None)
        };
    }
    let untracked = run(&["ls-files", "-z", "--others"], &paths)?;
    let untracked: Vec<String> =
        String::from_utf8_lossy(&untracked).split_terminator('\0').map(str::to_owned).collect();
    let subject = format!("Save session {}: {}", session.name(), excerpt(&secrets::redact(&session.summary), 40));
    let announce = if untracked.is_empty() { Ok(Vec::new()) } else { run(&["add", "--intent-to-add"], &untracked) };
    if let Err(error) =
        announce.and_then(|_| run(&["commit", "--quiet", "--only", "-m", &crate::text::printable(&subject)], &paths))
    {
        if !untracked.is_empty() {
            let _ = run(&["rm", "--cached", "--quiet", "--force"], &untracked);
        }
        return Err(saved(error));
    }
    Ok(Some(String::from_utf8_lossy(&git::run(&workspace.root, &["rev-parse", "--short", "HEAD"])?).trim().to_owned()))
}
