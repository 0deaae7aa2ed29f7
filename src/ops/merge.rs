//! Merging during a git operation.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use super::Project;
use crate::document::merge::{self, Compacted, Merged, Options};
use crate::document::{LogEntry, Session, compact, log};
use crate::error::{Error, Result};
use crate::repo::files::{self, Durability, Markdown};
use crate::repo::{BrainFile, Snapshot};

/// Merges into the file `ours`. What cannot be decoded, or makes the merge panic, is left to `git merge-file`.
pub fn drive(
    project: &Project,
    [base, ours, theirs]: [&Path; 3],
    marker_size: usize,
    path: Option<&str>,
) -> Result<Merged> {
    let cwd = &project.workspace.cwd;
    let [base, ours, theirs] = [base, ours, theirs].map(|file| cwd.join(file));
    let by_structure = || {
        let [base, ours, theirs] = [&base, &ours, &theirs].map(|file| Some(Markdown::read(file).ok()??.text));
        let brain = BrainFile::at(path.map_or_else(|| cwd.join("brain.md"), |path| cwd.join(path)));
        let own = path.and_then(|_| Snapshot::read(&brain).ok());
        let (pending, mut compacted) = own.as_ref().map(outside_log).unwrap_or_default();
        if theirs.as_ref()?.contains(compact::OLDER) {
            let incoming = incoming(project, &brain);
            let files = incoming.iter().flat_map(|snapshot| &snapshot.compacted);
            let is_new = |file: &&Markdown| own.iter().flat_map(|own| &own.compacted).all(|own| own.text != file.text);
            compacted.extend(files.filter(is_new).map(compacted_file));
        }
        let options = Options { name: &brain.name, pending: &pending, compacted: &compacted, marker_size };
        Some(merge::merge(&base?, &ours?, &theirs?, &options))
    };
    if let Ok(Some(merged)) = catch_unwind(AssertUnwindSafe(by_structure)) {
        files::replace(&ours, merged.text.as_bytes(), Durability::Cached, &ours)?;
        return Ok(merged);
    }
    let mut command = std::process::Command::new("git");
    command
        .args(["merge-file", "-L", "ours", "-L", "base", "-L", "theirs", &format!("--marker-size={marker_size}")])
        .args([&ours, &base, &theirs]);
    match command.status().ok().and_then(|status| status.code()) {
        Some(conflicts @ 0..128) => Ok(Merged {
            conflicts: conflicts as usize,
            notes: vec!["It could not be read as a brain, so it was merged by lines.".into()],
            ..Merged::default()
        }),
        _ => Err(Error::new("The versions could be merged neither by structure nor by lines")
            .hint("Check that all three files exist and are UTF-8 text.")),
    }
}

/// The other branches' files, which are not in the working tree yet. `git merge` names each commit in a variable.
fn incoming(project: &Project, brain: &BrainFile) -> Vec<Snapshot> {
    let snapshot = |(name, _): (std::ffi::OsString, _)| {
        let (commit, git) = (name.to_str()?.strip_prefix("GITHEAD_")?, project.workspace.git()?);
        // The merge that runs this fetches too.
        git.allow_fetching();
        git.snapshot_at(&project.workspace, brain, git.resolve(commit).ok()?).ok()
    };
    std::env::vars_os().filter_map(snapshot).collect()
}

fn compacted_file(file: &Markdown) -> Compacted {
    let entries = log::compacted_entries(&file.text).into_iter();
    Compacted {
        file_name: files::file_name(&file.path).to_owned(),
        sessions: entries.filter_map(LogEntry::into_session).collect(),
    }
}

pub(super) fn outside_log(snapshot: &Snapshot) -> (Vec<Session>, Vec<Compacted>) {
    let changes = snapshot.pending.iter().map(|pending| &pending.change).filter(|change| change.has_entry());
    (changes.map(|change| change.session.clone()).collect(), snapshot.compacted.iter().map(compacted_file).collect())
}
