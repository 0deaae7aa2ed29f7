//! How much of the agents' files the importers understood, and whether the archive is whole.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use crate::error::Result;
use crate::search::scope::inputs::{TranscriptFile, transcript_files};
use crate::search::scope::{Filter, Scope};
use crate::store::archive;
use crate::text::count;

/// A session that was opened and closed at once has fewer lines, of known kinds, though none is kept.
const LINES_OF_A_REAL_SESSION: u64 = 20;
/// A warning names this many files at most.
const MOST_LISTED: usize = 5;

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

pub fn coverage(scope: &Scope) -> Result<Coverage> {
    let mut coverage = Coverage::default();
    for session in scope.transcripts(&Filter::default())? {
        coverage.sessions += 1;
        *coverage.agents.entry(session.agent).or_default() += 1;
    }
    coverage.count_files(transcript_files(scope)?);
    let damaged = scope.index.catalog.damaged()?.into_iter();
    coverage.damaged = damaged.map(|key| archive::path(&scope.project.env.sidecar, key)).collect();
    Ok(coverage)
}

impl Coverage {
    fn count_files(&mut self, files: Vec<TranscriptFile>) {
        for TranscriptFile { path, bookmark, .. } in files {
            let Ok(file) = path.metadata() else { continue };
            self.files += 1;
            self.bad_lines += bookmark.bad_lines;
            if bookmark.bad_lines > 0 {
                self.files_with_bad_lines.push(path.clone());
            }
            let is_understood =
                bookmark.yielded > 0 || (bookmark.is_recognised && bookmark.lines < LINES_OF_A_REAL_SESSION);
            if !is_understood && file.len() > 0 {
                self.yielded_nothing.push(path);
            }
        }
    }

    /// Every warning.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.import_warnings();
        warnings.extend(self.damage_warning());
        warnings
    }

    /// What the importers did not understand, which a newer version may.
    pub fn import_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.bad_lines > 0 {
            let lines = count(self.bad_lines as usize, "unreadable line");
            warnings.push(format!("Skipped {lines} in:{}", listed(&self.files_with_bad_lines)));
        }
        if !self.yielded_nothing.is_empty() {
            warnings.push(format!(
                "{} yielded nothing; the agent may have changed its format, so try a newer brain:{}",
                count(self.yielded_nothing.len(), "transcript file"),
                listed(&self.yielded_nothing)
            ));
        }
        warnings
    }

    /// What the archive has lost, which only a backup can bring back.
    pub fn damage_warning(&self) -> Option<String> {
        (!self.damaged.is_empty()).then(|| {
            format!(
                "The archive of {} is damaged, and no whole transcript is left to mend it from. \
                 The sound parts are kept. Restore the file from a backup if you have one:{}",
                count(self.damaged.len(), "session"),
                listed(&self.damaged)
            )
        })
    }
}

fn listed(paths: &[PathBuf]) -> String {
    paths.iter().take(MOST_LISTED).map(|path| format!("\n  {}", path.display())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::Format;
    use crate::agents::reader::Bookmark;

    #[test]
    fn a_file_of_several_sessions_counts_once() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut bookmark = Bookmark::at_start(Format::GENERIC);
        bookmark.bad_lines = 3;
        let of_two = TranscriptFile { path: file.path().to_owned(), sessions: vec![1, 2], bookmark };
        let mut coverage = Coverage::default();
        coverage.count_files(vec![of_two]);
        assert_eq!(coverage.files, 1);
        assert_eq!(coverage.bad_lines, 3);
        assert_eq!(coverage.files_with_bad_lines, [file.path()]);
    }
}
