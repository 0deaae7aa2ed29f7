//! Applies new redaction rules to what the sidecar already holds: after an upgrade, a new pattern or `brain redact`.
//! The index is not cleaned but rebuilt.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::archive::{self, Archived};
use super::{Home, drafts, generated, state};
use crate::error::{Error, IoContext, Result};
use crate::files::Durability;
use crate::identity::Tie;
use crate::privacy::Redactor;
use crate::transcript::Body;
use crate::{files, parallel};

/// The rules that everything stored is known to have been through.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Applied {
    rules: u64,
}

fn record_path(home: &Home) -> PathBuf {
    home.state().join("redaction.json")
}

/// Whether the sidecar may hold text that `redactor` has not seen.
fn is_due(home: &Home, redactor: &Redactor) -> bool {
    !state::read::<Applied>(&record_path(home)).is_ok_and(|applied| applied.rules == redactor.fingerprint())
}

/// The same, but not for a sidecar that has never been indexed.
pub fn was_by_other_rules(home: &Home, redactor: &Redactor) -> bool {
    record_path(home).exists() && is_due(home, redactor)
}

/// Returns the files that could not be cleaned, each with the cause. They are tried again the next time.
/// The caller holds the index's write lock.
pub fn run(home: &Home, redactor: &Redactor) -> Result<Vec<Error>> {
    if !is_due(home, redactor) {
        return Ok(Vec::new());
    }
    remove_leftovers(home)?;
    let mut failures = drafts::redact_all(home, redactor)?;
    generated::redact_all(home, redactor)?;
    super::sightings::redact_all(home, redactor)?;
    let sessions: Vec<PathBuf> = archive::list(home).into_keys().map(|key| archive::path(home, key)).collect();
    parallel::in_order(
        &sessions,
        |path, send| _ = send(clean_session(path, redactor)),
        |_, outcome| {
            failures.extend(outcome.err());
            Ok::<(), Error>(())
        },
    )?;
    if failures.is_empty() {
        state::write(home, &record_path(home), &Applied { rules: redactor.fingerprint() }, Durability::Cached)?;
    }
    Ok(failures)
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
