//! Merging during a git operation.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use crate::document::merge::{self, Compacted, Merged, Options};
use crate::document::{LogEntry, Session, compact, log};
use crate::error::{Error, Result};
use crate::files;
use crate::files::{Durability, Markdown};
use crate::privacy::{Removal, texts_redacted_in};
use crate::project::Project;
use crate::workspace::{BrainFile, Snapshot};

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
        let ours = ours?;
        let merged = merge_keeping_redactions(&base?, &ours, &theirs?, &options);
        Some(screened(project, merged, &ours))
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

/// A text that either side redacted is first taken out of all three versions. Otherwise the other side's copy,
/// if it was moved or retired there, would pass for an addition and come back.
pub(super) fn merge_keeping_redactions(base: &str, ours: &str, theirs: &str, options: &Options) -> Merged {
    let redacted = [texts_redacted_in(base, ours), texts_redacted_in(base, theirs)].concat();
    let removal = Removal::of(redacted.iter().map(String::as_str));
    let [base, ours, theirs] = [base, ours, theirs].map(|text| removal.applied_to_document(text));
    merge::merge(&base, &ours, &theirs, options)
}

/// Merges two brains that have no version in common.
pub(super) fn unrelated(ours: &Snapshot, theirs: &Snapshot) -> Result<Merged> {
    let (mut pending, mut compacted) = outside_log(ours);
    let (their_pending, their_compacted) = outside_log(theirs);
    pending.extend(their_pending);
    compacted.extend(their_compacted);
    let options = Options { name: &ours.brain.name, pending: &pending, compacted: &compacted, marker_size: 7 };
    Ok(merge::merge("", ours.writable_text()?, theirs.writable_text()?, &options))
}

/// `merged` without what their side would bring in against the user's rules. A merge does not fail on broken settings.
fn screened(project: &Project, mut merged: Merged, ours: &str) -> Merged {
    match project.screen() {
        Ok(screen) => {
            let screened = screen.merged_document(merged.text, ours);
            merged.text = screened.text;
            for note in &mut merged.notes {
                screen.redactor.apply(note);
            }
            merged.notes.extend(screened.reasons.iter().map(|reason| format!("Taken out of their text: {reason}.")));
        }
        Err(error) => merged.notes.push(format!("Their text was not checked against your privacy rules: {error}")),
    }
    merged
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
