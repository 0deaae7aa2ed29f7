//! Applies new redaction rules to what the sidecar already holds: after an upgrade, a new pattern or `brain redact`.
//! The index is not cleaned but rebuilt.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::archive::{self, Archived};
use super::{Home, drafts, generated, hook_trace, sightings, state};
use crate::error::{Error, IoContext, Result};
use crate::files::Durability;
use crate::files::stamp::Stamp;
use crate::identity::Tie;
use crate::privacy::Redactor;
use crate::transcript::Body;
use crate::{files, parallel};

/// A file that failed is tried again after this long even if it has not changed, as the disk may have been full.
const RETRY_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// What the last cleaning did.
#[derive(Default, Serialize, Deserialize)]
struct Applied {
    /// The fingerprint of the rules that everything stored has been through, apart from `failed`.
    rules: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    failed: Vec<FailedFile>,
}

#[derive(Serialize, Deserialize)]
struct FailedFile {
    /// From the sidecar's folder.
    path: PathBuf,
    stamp: Option<u64>,
}

impl FailedFile {
    fn of(home: &Home, path: &Path) -> Self {
        Self { path: path.strip_prefix(home.root()).unwrap_or(path).to_owned(), stamp: stamp_of(path) }
    }

    fn has_changed(&self, home: &Home) -> bool {
        stamp_of(&home.root().join(&self.path)) != self.stamp
    }
}

fn stamp_of(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|metadata| Stamp::of(&metadata).digest)
}

fn record_path(home: &Home) -> PathBuf {
    home.state().join("redaction.json")
}

/// The record of the last cleaning, if that was by the rules of `redactor`.
fn applied_by(home: &Home, redactor: &Redactor) -> Option<Applied> {
    state::read::<Applied>(&record_path(home)).ok().filter(|applied| applied.rules == redactor.fingerprint())
}

/// Whether the sidecar may hold text that `redactor` has not seen, and cleaning it now could help.
pub fn is_due(home: &Home, redactor: &Redactor) -> bool {
    let Some(applied) = applied_by(home, redactor) else { return holds_text(home) };
    if applied.failed.is_empty() {
        return false;
    }
    let last_tried = record_path(home).metadata().and_then(|record| record.modified());
    let is_time_to_retry = last_tried.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > RETRY_AFTER));
    is_time_to_retry || applied.failed.iter().any(|file| file.has_changed(home))
}

fn holds_text(home: &Home) -> bool {
    let has_files = |folder: &PathBuf| folder.read_dir().is_ok_and(|mut entries| entries.next().is_some());
    [home.drafts(), home.archive(), home.index()].iter().any(has_files)
}

/// Called before a draft or evidence is written, with the drafts' lock held. If that is the sidecar's first text, only
/// the names of folders can be older. They are cleaned here, which spares a fresh install the background cleaning.
pub fn record_rules_if_empty(home: &Home, redactor: &Redactor) -> Result<()> {
    if holds_text(home) {
        return Ok(());
    }
    sightings::redact_all(home, redactor)?;
    hook_trace::redact_all(home, redactor)?;
    let applied = Applied { rules: redactor.fingerprint(), failed: Vec::new() };
    state::write(home, &record_path(home), &applied, Durability::Cached)
}

/// Cleans every file after the rules have changed, and otherwise only those that failed the last time.
/// Returns why files could not be cleaned. The caller holds the index's write lock.
pub fn run(home: &Home, redactor: &Redactor) -> Result<Vec<Error>> {
    let paths: Vec<PathBuf> = match applied_by(home, redactor) {
        Some(applied) if applied.failed.is_empty() => return Ok(Vec::new()),
        Some(applied) => {
            let failed: Vec<PathBuf> = applied.failed.iter().map(|file| home.root().join(&file.path)).collect();
            files_with_text(home).into_iter().filter(|path| failed.contains(path)).collect()
        }
        None => {
            remove_leftovers(home)?;
            sightings::redact_all(home, redactor)?;
            hook_trace::redact_all(home, redactor)?;
            files_with_text(home)
        }
    };
    let mut applied = Applied { rules: redactor.fingerprint(), failed: Vec::new() };
    let mut errors = Vec::new();
    parallel::in_order(
        &paths,
        |path, send| _ = send(clean_file(home, path, redactor)),
        |path, outcome| {
            if let Err(error) = outcome {
                applied.failed.push(FailedFile::of(home, path));
                errors.push(error);
            }
            Ok::<(), Error>(())
        },
    )?;
    // A first note writes the record too, under this lock.
    let _lock = drafts::lock(home)?;
    state::write(home, &record_path(home), &applied, Durability::Cached)?;
    Ok(errors)
}

fn files_with_text(home: &Home) -> Vec<PathBuf> {
    let mut paths = files::list(&home.drafts());
    paths.extend(files::list(&home.generated()));
    paths.extend(archive::list(home).into_keys().map(|key| archive::path(home, key)));
    paths
}

fn clean_file(home: &Home, path: &Path, redactor: &Redactor) -> Result<()> {
    if path.starts_with(home.drafts()) {
        drafts::clean_file(home, path, redactor)
    } else if path.starts_with(home.generated()) {
        generated::clean_file(home, path, redactor)
    } else {
        clean_session(path, redactor)
    }
}

/// A kill in the middle of a rewrite leaves a copy of a session behind.
pub fn remove_leftovers(home: &Home) -> Result<()> {
    for path in files::list(&home.archive()) {
        if path.extension().is_some_and(|ending| ending == "tmp") {
            files::remove_if_present(&path).cannot("delete", &path)?;
        }
    }
    Ok(())
}

/// Rewrites a session if the rules change anything in it.
///
/// One that was archived without a tie gets it here, while its file's age still tells which clone stood in its folder.
fn clean_session(path: &Path, redactor: &Redactor) -> Result<()> {
    let Some(mut archived) = Archived::open(path)? else { return Ok(()) };
    let created = archived.created();
    let mut tie = archived.header.tie;
    let cleaned_header = redactor.clean(archived.header.clone());
    let mut changes = cleaned_header.id != archived.header.id || cleaned_header.agent != archived.header.agent;
    archived.each(|event, _| {
        if let (Body::Place(place), Tie::Unknown) = (&event.body, tie) {
            tie = place.tie_at(created);
        }
        changes = changes || *redactor.clean(event.clone()) != event;
    })?;
    // Damaged frames and earlier forms of a revised event are not read, but they are on the disk.
    if changes || tie != archived.header.tie || archived.has_revisions() || archived.is_damaged() {
        archived.header.tie = tie;
        archived.rewrite(redactor, |_| true)?;
    }
    Ok(())
}
