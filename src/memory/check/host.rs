//! The rule for `--base` that merges the brain's files as a host does: by lines, with no driver.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::{ProblemKind, Report, Subject};
use crate::error::Result;
use crate::files;
use crate::git::{self, Git, ObjectId};
use crate::memory::diff::Branch;
use crate::memory::locations::Location;
use crate::text::shell_word;
use crate::workspace::write;

pub fn conflicts(subject: &Subject, report: &mut Report) -> Result<()> {
    let Some(base) = subject.base.as_ref().filter(|base| base.branch.base != base.branch.fork) else { return Ok(()) };
    let workspace = &subject.project.workspace;
    let git = subject.project.git()?;
    for path in changed_on_base(subject, git, &base.branch)? {
        if !is_in_conflict(git, &base.branch, &path)? {
            continue;
        }
        let prevention = match subject.settings.team_mode {
            Some(true) => "Fold and compact only on the default branch, and the next ones merge cleanly",
            _ => "`brain team-mode on` spares later pull requests this",
        };
        let name = shell_word(base.name);
        let merge = if workspace.is_used_by_jj() { format!("jj new @ {name}") } else { format!("git merge {name}") };
        let cure = if workspace.root.join(&path) != subject.file.target()? {
            format!(". Run `{merge}`, settle the file by hand, and push")
        } else if workspace.is_used_by_jj() {
            format!(", as a host runs no merge driver. Run `{merge} && brain resolve`, and push. {prevention}")
        } else {
            format!(
                ", as a host runs no merge driver. Merge here, where it runs: `brain check --fix && {merge}`, then \
                 `brain resolve` if git stops, and push. {prevention}"
            )
        };
        let message = format!("A pull request into {} will conflict in this file{cure}", base.name);
        report.warn(ProblemKind::HostConflict, Location::start_of(&workspace.root.join(&path)), message);
    }
    Ok(())
}

/// The brain's files that the base has changed since the fork, from the root. No other can conflict.
fn changed_on_base(subject: &Subject, git: &Git, branch: &Branch) -> Result<BTreeSet<String>> {
    let (workspace, brain) = (&subject.project.workspace, subject.file);
    let mut changed = BTreeSet::new();
    if !brain.path.starts_with(&workspace.root) {
        return Ok(changed);
    }
    let mut single_files = vec![brain.target()?, brain.settings()];
    single_files.extend(write::support_paths(brain));
    for path in single_files.iter().map(|path| workspace.relative(path)) {
        if file_at(git, branch.fork, &path)? != file_at(git, branch.base, &path)? {
            changed.insert(path);
        }
    }
    for folder in [brain.pending_dir(), brain.compacted_dir()].map(|folder| workspace.relative(&folder)) {
        let listed = |commit| git.files_in(&git.commit(commit)?, &folder).map(HashSet::<_>::from_iter);
        for (name, _) in listed(branch.fork)?.symmetric_difference(&listed(branch.base)?) {
            changed.insert(files::slashed(&Path::new(&folder).join(name)));
        }
    }
    Ok(changed)
}

fn file_at(git: &Git, commit: ObjectId, path: &str) -> Result<Option<ObjectId>> {
    Ok(git.entry(&git.commit(commit)?, path)?.filter(|entry| entry.kind.is_file()).map(|entry| entry.id))
}

/// Whether the base's change to the file at `path` clashes with the branch's, uncommitted changes included.
fn is_in_conflict(git: &Git, branch: &Branch, path: &str) -> Result<bool> {
    let stored = |commit| file_at(git, commit, path)?.map(|id| git.blob(id)).transpose();
    let (common, theirs) = (stored(branch.fork)?, stored(branch.base)?);
    let committed = git.head().map(stored).transpose()?.flatten();
    let ours = if git.is_uncommitted(path)? {
        files::read_bytes(&git.root().join(path))?.map(|bytes| as_git_stores(bytes, committed.as_deref()))
    } else {
        committed
    };
    if ours == common || ours == theirs {
        return Ok(false);
    }
    match (ours, theirs) {
        (Some(ours), Some(theirs)) => Ok(!git::merges_by_lines(&common.unwrap_or_default(), &ours, &theirs)?),
        // One side deleted what the other changed.
        _ => Ok(true),
    }
}

/// A checkout may have turned the line endings of the `committed` text into Windows', which a commit turns back.
fn as_git_stores(on_disk: Vec<u8>, committed: Option<&[u8]>) -> Vec<u8> {
    match String::from_utf8(on_disk) {
        Ok(text) if committed.is_some_and(|bytes| !bytes.contains(&b'\r')) => text.replace("\r\n", "\n").into_bytes(),
        Ok(text) => text.into_bytes(),
        Err(error) => error.into_bytes(),
    }
}
