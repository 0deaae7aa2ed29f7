//! From the archive and the Markdown into the catalog and the keyword index.

use std::collections::{HashMap, HashSet};

use super::blocks::{Blocks, PASSAGES_PER_BLOCK};
use super::keywords::Writer;
use super::session::{Derived, KeywordTiming, SessionReader};
use super::{Documents, Inputs};
use crate::error::{IoContext, Result};
use crate::progress::Progress;
use crate::search::passage::Kind;
use crate::store::catalog::{Catalog, Source};
use crate::store::state::Forgotten;
use crate::store::{archive, generated};
use crate::transcript::prices::Prices;
use crate::{files, parallel};

/// Sessions between two commits, which is what an interruption loses.
const SESSIONS_PER_COMMIT: usize = 2500;

pub struct Deriver<'a> {
    inputs: &'a Inputs<'a>,
    catalog: &'a Catalog,
    writer: Writer,
    forgotten: &'a Forgotten,
    timing: KeywordTiming,
    findings: Findings,
}

#[derive(Default)]
struct Findings {
    problems: Vec<String>,
    /// Some session was forgotten, has expired or has vanished from the archive.
    has_lost_any: bool,
}

/// Who may have changed the archive since it was indexed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writers {
    Unknown,
    /// Only the import that has just run.
    Import,
}

/// What became of the marks that say how far each transcript was read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cursors {
    Kept,
    /// Some transcripts have to be read again from their start.
    Rewound,
}

/// A session that is to be indexed, and how it was indexed before.
struct Job {
    key: u64,
    old: Source,
}

impl<'a> Deriver<'a> {
    pub fn new(
        inputs: &'a Inputs,
        catalog: &'a Catalog,
        forgotten: &'a Forgotten,
        timing: KeywordTiming,
    ) -> Result<Self> {
        let writer = Writer::new(inputs.home)?;
        Ok(Self { inputs, catalog, writer, forgotten, timing, findings: Findings::default() })
    }

    /// Notes in the catalog that `key` is being indexed, so that it is done again after an interruption.
    fn mark_as_begun(&self, key: u64, scope: u64, old: &Source) -> Result<()> {
        let begun = Source {
            scope,
            passages: old.passages,
            retired: old.retired.clone(),
            warnings: old.warnings.clone(),
            ..Source::default()
        };
        self.catalog.put_source(key, &begun)
    }

    /// Indexes the Markdown that has changed. The catalog calls it done only after its keywords are committed.
    pub fn documents(&mut self) -> Result<()> {
        let mut indexed = Vec::new();
        for documents in self.inputs.documents {
            let old = self.catalog.source(documents.key)?;
            if old.stamp != Some(documents.digest.current) {
                self.mark_as_begun(documents.key, documents.key, &old)?;
                indexed.push((documents.key, self.write_keywords_of(documents, &old)?));
            }
        }
        if !indexed.is_empty() {
            self.catalog.commit()?;
            self.writer.commit()?;
        }
        for (key, source) in &indexed {
            self.catalog.put_source(*key, source)?;
        }
        Ok(())
    }

    fn write_keywords_of(&self, documents: &Documents, old: &Source) -> Result<Source> {
        let contents = (documents.read)();
        let passages = self.inputs.redactor.clean(contents.passages).into_inner();
        let mut blocks = Blocks::new(&self.writer, documents.key, old)?;
        blocks.source.scope = documents.key;
        blocks.source.warnings = self.inputs.redactor.clean(contents.warnings).into_inner();
        for passage in passages.iter().filter(|passage| passage.retired && passage.kind != Kind::Source) {
            blocks.source.retired.push(passage.text.clone());
        }
        // Blocks are cut by the passages' hashes and not by count, so an insertion changes only its own block.
        for block in passages.split_inclusive(|passage| passage.group.is_multiple_of(PASSAGES_PER_BLOCK as u64)) {
            blocks.add(block)?;
        }
        blocks.finish(documents.digest.settled)
    }

    /// Brings the index up to date with the archive, or with the sessions in `only`.
    ///
    /// A session's bookmarks are rewound when its archive file is found damaged. With [`Writers::Unknown`] they are
    /// for any file that is not as it was left, since it may have lost its end.
    pub fn sessions(&mut self, only: Option<&HashSet<u64>>, writers: Writers) -> Result<Cursors> {
        let mut keys = self.changed_sessions(only)?;
        let mut bookmarks = Cursors::Kept;
        if writers == Writers::Unknown {
            self.rewind(&keys, &mut bookmarks)?;
        }
        if self.timing == KeywordTiming::Now {
            keys.extend(self.catalog.deferred()?);
        }
        keys.sort_unstable();
        keys.dedup();
        if keys.is_empty() {
            return Ok(bookmarks);
        }

        let prices = Prices::load(self.inputs.price_files)?;
        self.writer.expect(keys.len());
        let progress = self.inputs.progress;
        let mut done = 0;
        for batch in keys.chunks(SESSIONS_PER_COMMIT) {
            let newly_damaged = self.index_batch(batch, &prices, || {
                done += 1;
                progress(Progress { stage: "Indexing sessions", done, total: keys.len() as u64 });
            })?;
            self.rewind(&newly_damaged, &mut bookmarks)?;
            self.writer.commit()?;
            self.catalog.commit()?;
        }
        Ok(bookmarks)
    }

    fn rewind(&self, sessions: &[u64], bookmarks: &mut Cursors) -> Result<()> {
        for key in sessions {
            if self.catalog.rewind(*key)? {
                *bookmarks = Cursors::Rewound;
            }
        }
        Ok(())
    }

    /// Reads the sessions on all cores, and stores each in the catalog. Returns those that are newly damaged.
    fn index_batch(&mut self, keys: &[u64], prices: &Prices, mut count_one: impl FnMut()) -> Result<Vec<u64>> {
        let mut jobs = Vec::new();
        for &key in keys {
            let old = self.catalog.source(key)?;
            self.mark_as_begun(key, old.scope, &old)?;
            jobs.push(Job { key, old });
        }
        self.catalog.commit()?;

        let reader = SessionReader {
            home: self.inputs.home,
            writer: &self.writer,
            privacy: &self.inputs.settings.privacy,
            redactor: self.inputs.redactor,
            cutoff: self.inputs.cutoff(),
            prices,
            timing: self.timing,
        };
        let mut newly_damaged = Vec::new();
        let store = |job: &Job, derived: Result<Option<Derived>>| {
            count_one();
            self.catalog.remove_session(job.key)?;
            match derived {
                Ok(Some(derived)) => {
                    if derived.source.is_damaged && !job.old.is_damaged {
                        newly_damaged.push(job.key);
                    }
                    derived.put_into(self.catalog, job.key)?;
                }
                Ok(None) => self.findings.has_lost_any = true,
                Err(error) if error.is_damage => return Err(error),
                Err(error) => {
                    self.writer.delete_source(job.key)?;
                    self.findings.problems.push(error.message);
                }
            }
            Ok(())
        };
        parallel::in_order(&jobs, |job, send| _ = send(reader.derive(job.key, &job.old)), store)?;
        Ok(newly_damaged)
    }

    /// The sessions whose archive files are not as they were indexed. Forgotten ones are deleted on the way.
    fn changed_sessions(&mut self, only: Option<&HashSet<u64>>) -> Result<Vec<u64>> {
        let home = self.inputs.home;
        let mut archived = only.map_or_else(|| archive::list(home), |keys| archive::list_only(home, keys));
        for (key, _) in archived.extract_if(|key, _| self.forgotten.sessions.contains(key)) {
            let path = archive::path(home, key);
            files::remove_if_present(&path).cannot("delete", &path)?;
            self.findings.has_lost_any = true;
        }
        let indexed = self.indexed_stamps(only)?;
        let is_unchanged = |key: &u64| archived.get(key).is_some_and(|stamp| indexed.get(key) == Some(&Some(*stamp)));
        Ok(archived.keys().chain(indexed.keys()).copied().filter(|key| !is_unchanged(key)).collect())
    }

    /// The stamp that each session's file had when it was indexed. `None` for one that was left half done.
    fn indexed_stamps(&self, only: Option<&HashSet<u64>>) -> Result<HashMap<u64, Option<u64>>> {
        let Some(keys) = only else { return self.catalog.archive_stamps() };
        let mut stamps = HashMap::new();
        for key in keys {
            let source = self.catalog.source(*key)?;
            if source.known {
                stamps.insert(*key, source.stamp);
            }
        }
        Ok(stamps)
    }

    /// Deletes what an LLM wrote about sessions that were removed.
    pub fn remove_generated_leftovers(&self) -> Result<()> {
        generated::remove_where(self.inputs.home, self.findings.has_lost_any, |key| self.was_removed(key))
    }

    /// Whether a session has left the archive, or the settings now exclude it. The catalog also lacks one whose
    /// file is unreadable, damaged or from a newer version, but that one may come back.
    fn was_removed(&self, key: u64) -> Result<bool> {
        if self.catalog.session(key)?.is_some() {
            return Ok(false);
        }
        let has_left_archive = archive::path(self.inputs.home, key).try_exists().is_ok_and(|exists| !exists);
        let source = self.catalog.source(key)?;
        let is_sound_but_left_out = source.known && !source.is_damaged;
        Ok(has_left_archive || is_sound_but_left_out)
    }

    /// Returns the problems met on the way.
    pub fn finish(self) -> Result<Vec<String>> {
        self.writer.finish()?;
        Ok(self.findings.problems)
    }
}
