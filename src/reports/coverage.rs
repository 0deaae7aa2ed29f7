//! How much of the agents' files the importers understood, and whether the archive is whole.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use serde::Serialize;

use crate::agents::discover;
use crate::agents::reader::Cursor;
use crate::error::{Error, Result};
use crate::search::index::WriteLock;
use crate::search::scope::{Filter, Scope};
use crate::store::archive;
use crate::store::archive::Archived;
use crate::store::catalog::{ReadFile, path_key};
use crate::text::count;

#[derive(Debug, Default, Serialize)]
pub struct Coverage {
    pub sessions: usize,
    pub agents: BTreeMap<String, usize>,
    pub files: usize,
    pub bad_lines: u64,
    pub files_with_bad_lines: Vec<PathBuf>,
    /// Files with no message, call or count: a sign that an agent has changed its format.
    pub yielded_nothing: Vec<PathBuf>,
    /// Archive files that lack events, and whose transcripts are gone.
    pub damaged: Vec<PathBuf>,
}

/// A transcript file whose session is kept.
pub struct TranscriptFile {
    pub path: PathBuf,
    pub session: u64,
    pub cursor: Cursor,
}

/// A path that holds something private is not stored, so such a file is looked for again.
pub fn transcript_files(scope: &Scope) -> Result<Vec<TranscriptFile>> {
    let on_disk = LazyCell::new(|| {
        let found = discover::scan(&scope.project.transcript_roots(&scope.settings));
        found.into_iter().map(|file| (path_key(&file.path), file.path)).collect::<HashMap<u64, PathBuf>>()
    });
    let with_path = |ReadFile { key, path, session, cursor }| {
        Some(TranscriptFile { path: path.or_else(|| on_disk.get(&key).cloned())?, session, cursor })
    };
    let files = scope.index.catalog.read_files()?.into_iter().filter(|file| !file.cursor.is_left_out);
    Ok(files.filter_map(with_path).collect())
}

/// Reads every archive file, to find the damage that leaves a file's size and times as they were.
pub fn verify_archive(scope: &Scope) -> Result<()> {
    let home = &scope.project.env.sidecar;
    for key in archive::list(home).into_keys() {
        // One that cannot be read at all was reported when the index was brought up to date.
        if let Ok(Some(mut archived)) = Archived::open(&archive::path(home, key))
            && archived.each(|_, _| {}).is_ok()
        {
            heed_damage(scope, key, &archived)?;
        }
    }
    Ok(())
}

/// For an archive file that was just read. Damage that the index does not know of makes it catch up, which
/// mends what can be mended. Damage that it knows of is told to the user.
pub(super) fn heed_damage(scope: &Scope, key: u64, archived: &Archived) -> Result<()> {
    if scope.index.catalog.source(key)?.is_damaged {
        scope.note(format!("{}.", part_is_missing(&archived.header.id)));
    } else if archived.is_surely_damaged() || (archived.is_damaged() && has_lost_its_end(scope, key)) {
        let error = Error::new(format!("The archive of session {} is damaged", archived.header.id));
        return Err(Error { is_damage: true, ..error.hint("Run `brain index --rebuild` to mend it.") });
    }
    Ok(())
}

/// An append that is under way looks like a torn end, so the file is looked at again while nothing can write to it.
fn has_lost_its_end(scope: &Scope, key: u64) -> bool {
    let home = &scope.project.env.sidecar;
    let Ok(_lock) = WriteLock::wait(home) else { return false };
    matches!(Archived::open(&archive::path(home, key)), Ok(Some(archived)) if archived.is_damaged())
}

fn part_is_missing(id: &str) -> String {
    format!("Part of session {id} is missing, as its archive is damaged")
}

/// For a session that the catalog lacks: the error to give if that is because damage has left nothing of it to
/// read. `is_wanted` is asked about the id of each session whose archive is damaged.
pub(super) fn lost_to_damage(scope: &Scope, is_wanted: impl Fn(&str) -> bool) -> Result<Option<Error>> {
    for key in scope.index.catalog.damaged()? {
        let path = archive::path(&scope.project.env.sidecar, key);
        if let Ok(Some(archived)) = Archived::open(&path)
            && is_wanted(&archived.header.id)
        {
            let message = format!("{}, and no message of it can be read", part_is_missing(&archived.header.id));
            let hint = format!("Restore {} from a backup, if you have one.", path.display());
            return Ok(Some(Error::new(message).hint(hint)));
        }
    }
    Ok(None)
}

pub fn coverage(scope: &Scope) -> Result<Coverage> {
    let mut coverage = Coverage::default();
    for session in scope.transcripts(&Filter::default())? {
        coverage.sessions += 1;
        *coverage.agents.entry(session.agent).or_default() += 1;
    }
    for TranscriptFile { path, cursor, .. } in transcript_files(scope)? {
        let Ok(file) = path.metadata() else { continue };
        coverage.files += 1;
        coverage.bad_lines += cursor.bad_lines;
        coverage.files_with_bad_lines.extend((cursor.bad_lines > 0).then(|| path.clone()));
        // A session that was opened and closed at once has records that are known, though none is kept.
        let is_understood = cursor.yielded > 0 || (cursor.is_recognised && cursor.lines < 20);
        coverage.yielded_nothing.extend((!is_understood && file.len() > 0).then_some(path));
    }
    let damaged = scope.index.catalog.damaged()?.into_iter();
    coverage.damaged = damaged.map(|key| archive::path(&scope.project.env.sidecar, key)).collect();
    Ok(coverage)
}

impl Coverage {
    pub fn warnings(&self) -> Vec<String> {
        let listed =
            |paths: &[PathBuf]| paths.iter().take(5).map(|path| format!("\n  {}", path.display())).collect::<String>();
        let bad = (self.bad_lines > 0).then(|| {
            format!(
                "Skipped {} in:{}",
                count(self.bad_lines as usize, "unreadable line"),
                listed(&self.files_with_bad_lines)
            )
        });
        let empty = (!self.yielded_nothing.is_empty()).then(|| {
            format!(
                "{} yielded nothing; the agent may have changed its format, so try a newer brain:{}",
                count(self.yielded_nothing.len(), "transcript file"),
                listed(&self.yielded_nothing)
            )
        });
        let damaged = (!self.damaged.is_empty()).then(|| {
            format!(
                "The archive of {} is damaged, and no whole transcript is left to mend it from. The sound parts are kept. \
                 Restore the file from a backup if you have one:{}",
                count(self.damaged.len(), "session"),
                listed(&self.damaged)
            )
        });
        [bad, empty, damaged].into_iter().flatten().collect()
    }
}
