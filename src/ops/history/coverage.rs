//! How much of the agents' files the importers understood.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::{Filter, History};
use crate::error::Result;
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
}

impl History<'_> {
    pub fn coverage(&self) -> Result<Coverage> {
        let mut coverage = Coverage::default();
        for session in self.transcripts(&Filter::default())? {
            coverage.sessions += 1;
            *coverage.agents.entry(session.agent).or_default() += 1;
        }
        for (path, _, cursor) in self.index.catalog.cursors()? {
            let Ok(file) = path.metadata() else { continue };
            coverage.files += 1;
            coverage.bad_lines += cursor.bad_lines;
            coverage.files_with_bad_lines.extend((cursor.bad_lines > 0).then(|| path.clone()));
            // A session that was opened and closed at once has records that are known, though none is kept.
            let is_understood = cursor.yielded > 0 || (cursor.importer.session.is_recognised && cursor.lines < 20);
            coverage.yielded_nothing.extend((!is_understood && file.len() > 0).then_some(path));
        }
        Ok(coverage)
    }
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
        bad.into_iter().chain(empty).collect()
    }
}
