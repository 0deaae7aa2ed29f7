//! From the archive and the Markdown into the catalog and the keyword index.
//!
//! A source's passages are indexed in blocks named by their content, so a session that grew or a
//! brain that was edited costs only the blocks that differ.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::catalog::{Catalog, Source};
use super::keywords::Writer;
use super::{Inputs, VERSION, ingest};
use crate::error::{IoContext, Result};
use crate::parallel;
use crate::privacy::redactor::Redactor;
use crate::repo::files::{self, Durability};
use crate::repo::settings::Privacy;
use crate::search::passage::{Packer, Passage};
use crate::sidecar::archive::{self, Archived, Header};
use crate::sidecar::state::{self, Forgotten};
use crate::text::hash;
use crate::transcript::digest::Digest;
use crate::transcript::prices::Prices;
use crate::transcript::{Millis, Place};

const BLOCK: usize = 64;
/// Sessions between two commits, which is what an interruption loses.
const SESSIONS_PER_COMMIT: usize = 2500;

pub struct Deriver<'a> {
    inputs: &'a Inputs<'a>,
    catalog: &'a Catalog,
    writer: Writer,
    redactor: Redactor,
    forgotten: Forgotten,
    /// Keywords are half the work, so they can wait for a query that searches.
    defers: bool,
    problems: Vec<String>,
}

/// The redaction rules that every archived session is known to have been through.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Applied {
    rules: u64,
}

/// Indexes the blocks of one source that its earlier version lacked.
struct Blocks<'a> {
    writer: &'a Writer,
    key: u64,
    old: HashSet<u64>,
    source: Source,
}

impl<'a> Blocks<'a> {
    fn new(writer: &'a Writer, key: u64, old: &Source) -> Result<Self> {
        if old.known && old.stamp.is_none() {
            writer.delete_source(key)?;
        }
        Ok(Self {
            writer,
            key,
            old: old.blocks.iter().copied().filter(|_| old.stamp.is_some()).collect(),
            source: Source::default(),
        })
    }

    fn add(&mut self, passages: &[Passage]) -> Result<()> {
        let block = hash(postcard::to_stdvec(&(self.key, self.source.scope, passages))?);
        self.source.passages += passages.len() as u64;
        self.source.blocks.push(block);
        if self.old.remove(&block) { Ok(()) } else { self.writer.add(self.key, self.source.scope, block, passages) }
    }

    fn finish(self, stamp: u64) -> Result<Source> {
        self.old.iter().try_for_each(|block| self.writer.delete_block(*block))?;
        Ok(Source { stamp: Some(stamp), ..self.source })
    }
}

struct Derived {
    source: Source,
    /// `None` for a session that is excluded or empty.
    session: Option<(Header, Digest)>,
    anchors: Vec<u64>,
}

impl<'a> Deriver<'a> {
    pub fn new(inputs: &'a Inputs, catalog: &'a Catalog, defers: bool) -> Result<Self> {
        let forgotten = Forgotten::read(inputs.home)?;
        let redactor = Redactor::new(&inputs.settings.privacy.redact, forgotten.texts.clone())?;
        let deriver = Self {
            inputs,
            catalog,
            writer: Writer::new(inputs.home)?,
            redactor,
            forgotten,
            defers,
            problems: Vec::new(),
        };
        deriver.redact_archive()?;
        Ok(deriver)
    }

    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    pub fn forgotten(&self) -> &Forgotten {
        &self.forgotten
    }

    /// Applies new redaction rules to what is already stored.
    fn redact_archive(&self) -> Result<()> {
        let (home, privacy) = (self.inputs.home, &self.inputs.settings.privacy);
        let (path, wanted) = (
            home.state().join("redaction.json"),
            Applied { rules: hash(format!("{VERSION} {:?} {:?}", privacy.redact, self.forgotten.texts)) },
        );
        if state::read::<Applied>(&path).is_ok_and(|applied| applied == wanted) {
            return Ok(());
        }
        for key in archive::list(home).into_keys() {
            let Some(mut archived) = Archived::open(&archive::path(home, key))? else { continue };
            // Earlier forms of a revised event are not read, but they are on disk.
            let mut changes = archived.has_revisions();
            archived.each(|mut event, _| {
                let before = event.body.clone();
                event.body.texts_mut().into_iter().for_each(|text| self.redactor.apply(text));
                changes |= event.body != before;
            });
            if changes {
                archived.rewrite(|mut event| {
                    event.body.texts_mut().into_iter().for_each(|text| self.redactor.apply(text));
                    Some(event)
                })?;
            }
        }
        state::write(home, &path, &wanted, Durability::Cached)
    }

    /// Notes in the catalog that `key` is being indexed, and returns what it had.
    fn begin(&self, key: u64, is_markdown: bool) -> Result<Source> {
        let old = self.catalog.source(key)?;
        let scope = if is_markdown { key } else { old.scope };
        self.catalog.put_source(
            key,
            &Source { scope, passages: old.passages, retired: old.retired.clone(), ..Source::default() },
        )?;
        Ok(old)
    }

    pub fn documents(&mut self) -> Result<()> {
        let mut indexed = Vec::new();
        for documents in self.inputs.documents {
            if self.catalog.source(documents.key)?.stamp == Some(documents.digest.current) {
                continue;
            }
            let old = self.begin(documents.key, true)?;
            let mut passages = (documents.read)();
            for Passage { text, detail, alias, replaced_by, .. } in &mut passages {
                [text, detail, alias].into_iter().chain(replaced_by).for_each(|text| self.redactor.apply_own(text));
            }
            let mut blocks = Blocks::new(&self.writer, documents.key, &old)?;
            blocks.source.scope = documents.key;
            blocks.source.retired = passages
                .iter()
                .filter(|passage| passage.retired)
                .map(|passage| (passage.text.clone(), passage.replaced_by.clone()))
                .collect();
            // A block ends where a passage's own identity says so, which an insertion elsewhere does not move.
            passages
                .split_inclusive(|passage| passage.group.is_multiple_of(BLOCK as u64))
                .try_for_each(|block| blocks.add(block))?;
            indexed.push((documents.key, blocks.finish(documents.digest.settled)?));
        }
        if !indexed.is_empty() {
            self.catalog.commit()?;
            self.writer.commit()?;
        }
        indexed.iter().try_for_each(|(key, source)| self.catalog.put_source(*key, source))
    }

    /// Brings the index level with the archive, or with the sessions in `only`.
    pub fn sessions(&mut self, only: Option<&HashSet<u64>>) -> Result<()> {
        let home = self.inputs.home;
        let (mut archived, indexed) = match only {
            None => (archive::list(home), self.catalog.archive_stamps()?),
            Some(keys) => {
                let stamp = |key: &u64| {
                    Ok(Some(self.catalog.source(*key)?).filter(|old| old.known).map(|old| (*key, old.stamp)))
                };
                (
                    archive::list_only(home, keys),
                    keys.iter().map(stamp).filter_map(Result::transpose).collect::<Result<_>>()?,
                )
            }
        };
        for key in archived.extract_if(|key, _| self.forgotten.sessions.contains(key)).map(|(key, _)| key) {
            files::remove_if_present(&archive::path(home, key)).cannot("delete", &archive::path(home, key))?;
        }
        // An archive file that lost its end, as to a power cut, is made whole from its transcript if that still exists.
        for (key, _) in indexed.iter().filter(|(key, stamp)| archived.get(key).copied() < **stamp) {
            self.catalog.rewind(*key)?;
        }
        let mut keys: Vec<u64> = archived
            .keys()
            .chain(indexed.keys())
            .filter(|key| archived.get(key) != indexed.get(key).and_then(Option::as_ref) || !archived.contains_key(key))
            .copied()
            .collect();
        keys.extend(if self.defers { Vec::new() } else { self.catalog.deferred()? });
        keys.sort_unstable();
        keys.dedup();
        if keys.is_empty() {
            return Ok(());
        }
        let prices = Prices::load(self.inputs.price_files)?;
        self.writer.expect(keys.len());
        let mut done = 0;
        for keys_now in keys.chunks(SESSIONS_PER_COMMIT) {
            let jobs = keys_now.iter().map(|key| Ok((*key, self.begin(*key, false)?))).collect::<Result<Vec<_>>>()?;
            self.catalog.commit()?;
            let rules = Rules {
                home,
                writer: &self.writer,
                privacy: &self.inputs.settings.privacy,
                cutoff: self.inputs.cutoff(),
                prices: &prices,
                defers: self.defers,
            };
            parallel::in_order(
                &jobs,
                |(key, old), send| _ = send(rules.derive(*key, old)),
                |(key, _), derived| {
                    done += 1;
                    (self.inputs.progress)("Indexing sessions", done, keys.len() as u64);
                    self.catalog.remove_session(*key)?;
                    match derived {
                        Ok(Some(Derived { source, session, anchors })) => {
                            anchors.iter().try_for_each(|event| self.catalog.put_anchor(*event, *key))?;
                            session
                                .into_iter()
                                .try_for_each(|(header, digest)| self.catalog.put_session(*key, header, digest))?;
                            self.catalog.put_source(*key, &source)
                        }
                        Ok(None) => Ok(()),
                        Err(error) if error.is_damage => Err(error),
                        Err(error) => {
                            self.problems.push(error.message);
                            Ok(())
                        }
                    }
                },
            )?;
            self.writer.commit()?;
            self.catalog.commit()?;
        }
        Ok(())
    }

    /// Returns the problems met on the way.
    pub fn finish(mut self) -> Result<Vec<String>> {
        self.problems.sort();
        self.problems.dedup();
        self.writer.finish().map(|()| self.problems)
    }
}

struct Rules<'a> {
    home: &'a crate::sidecar::Home,
    writer: &'a Writer,
    privacy: &'a Privacy,
    cutoff: Option<Millis>,
    prices: &'a Prices,
    defers: bool,
}

impl Rules<'_> {
    /// `None` for a session that is no longer in the archive.
    fn derive(&self, key: u64, old: &Source) -> Result<Option<Derived>> {
        let path = archive::path(self.home, key);
        let mut blocks = Blocks::new(self.writer, key, old)?;
        let Some(mut archived) = self.within_limits(&path)? else { return blocks.finish(0).map(|_| None) };
        let length = path.metadata().cannot("read", &path)?.len();
        let (mut digest, mut packer, mut anchors) = (Digest::default(), Packer::new(&archived.header.id), Vec::new());
        let is_excluded =
            |place: &Place| self.privacy.exclude_projects.iter().any(|pattern| place.is_named_by(pattern));
        // What was left half done has blocks that nothing lists, so it cannot wait.
        let defers = self.defers && (!old.known || old.stamp.is_some());
        let mut outcome = Ok(());
        let mut flush = |packer: &mut Packer, place: &Place| {
            let passages = std::mem::take(&mut packer.done);
            blocks.source.scope = place.key();
            if outcome.is_ok() && !passages.is_empty() && !is_excluded(place) {
                outcome = blocks.add(&passages);
            }
        };
        archived.each(|event, message| {
            digest.add(&event, message, self.prices);
            if !defers {
                packer.add(&event, message, |path| digest.place.relative(path));
            }
            anchors.extend((ingest::is_anchor(&event) && !old.known).then_some(event.key));
            if packer.done.len() >= BLOCK {
                flush(&mut packer, &digest.place);
            }
        });
        packer.finish();
        flush(&mut packer, &digest.place);
        outcome?;
        let digest = digest.finish();
        let is_empty = digest.messages == 0 && digest.spending.is_empty() && digest.tools.is_empty();
        let session = (!is_empty && !is_excluded(&digest.place)).then_some((archived.header, digest));
        let deferred = || Source { stamp: Some(length), is_deferred: true, ..old.clone() };
        Ok(Some(Derived { source: if defers { deferred() } else { blocks.finish(length)? }, session, anchors }))
    }

    /// Opens a session after applying `retention_days` and `max_messages_stored`, which are off by default.
    fn within_limits(&self, path: &std::path::Path) -> Result<Option<Archived>> {
        let Some(mut archived) = Archived::open(path)? else { return Ok(None) };
        if self.cutoff.is_none() && self.privacy.max_messages_stored.is_none() {
            return Ok(Some(archived));
        }
        let (mut ended, mut messages) = (0, Vec::new());
        archived.each(|event, number| {
            ended = ended.max(event.time);
            messages.extend(event.body.is_message().then_some((event.time, number, event.key)));
        });
        if self.cutoff.is_some_and(|cutoff| ended > 0 && ended < cutoff) {
            return files::remove_if_present(path).cannot("delete", path).map(|()| None);
        }
        messages.sort_unstable();
        let surplus = messages.len().saturating_sub(self.privacy.max_messages_stored.unwrap_or(usize::MAX));
        if surplus == 0 {
            return Ok(Some(archived));
        }
        let dropped: HashSet<u64> = messages[..surplus].iter().map(|(_, _, key)| *key).collect();
        archived.rewrite(|event| (!dropped.contains(&event.key)).then_some(event))?;
        Archived::open(path)
    }
}
