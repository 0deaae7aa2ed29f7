//! From the archive and the Markdown into the catalog and the keyword index.
//!
//! A source's passages are indexed in blocks named by their content, so a session that grew or a
//! brain that was edited costs only the blocks that differ.

use std::collections::HashSet;

use super::Inputs;
use super::keywords::Writer;
use crate::error::{IoContext, Result};
use crate::identity::Place;
use crate::privacy::Redactor;
use crate::search::passage::{Packer, Passage};
use crate::store::archive::{Archived, Header};
use crate::store::catalog::{Catalog, Source};
use crate::store::state::Forgotten;
use crate::store::{Home, archive, filing, generated};
use crate::text::hash;
use crate::transcript::Millis;
use crate::transcript::digest::Digest;
use crate::transcript::prices::Prices;
use crate::workspace::settings::Privacy;
use crate::{files, parallel};

const BLOCK: usize = 64;
/// Sessions between two commits, which is what an interruption loses.
const SESSIONS_PER_COMMIT: usize = 2500;

pub struct Deriver<'a> {
    inputs: &'a Inputs<'a>,
    catalog: &'a Catalog,
    writer: Writer,
    forgotten: &'a Forgotten,
    /// Keywords are half the work, so they can wait for a query that searches.
    defers: bool,
    problems: Vec<String>,
    /// Some session was forgotten, has expired or has vanished from the archive.
    has_lost_any: bool,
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

impl Derived {
    fn put_into(self, catalog: &Catalog, key: u64) -> Result<()> {
        for event in self.anchors {
            catalog.put_anchor(event, key)?;
        }
        if let Some((header, digest)) = self.session {
            catalog.put_session(key, header, digest, self.source.is_damaged)?;
        }
        catalog.put_source(key, &self.source)
    }
}

/// Who may have changed the archive since it was indexed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writers {
    Unknown,
    /// Only the import that has just run.
    Import,
}

impl<'a> Deriver<'a> {
    pub fn new(inputs: &'a Inputs, catalog: &'a Catalog, forgotten: &'a Forgotten, defers: bool) -> Result<Self> {
        let writer = Writer::new(inputs.home)?;
        Ok(Self { inputs, catalog, writer, forgotten, defers, problems: Vec::new(), has_lost_any: false })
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
            let passages = self.inputs.redactor.clean((documents.read)()).into_inner();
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
    ///
    /// Returns whether transcripts now have to be read from their start. That is so for an archive file which is
    /// found damaged, and with [`Writers::Unknown`] for any that is not as it was left: it may have lost its end.
    pub fn sessions(&mut self, only: Option<&HashSet<u64>>, writers: Writers) -> Result<bool> {
        let mut keys = self.changed_sessions(only)?;
        let mut has_rewound = false;
        if writers == Writers::Unknown {
            for key in &keys {
                has_rewound |= self.catalog.rewind(*key)?;
            }
        }
        if !self.defers {
            keys.extend(self.catalog.deferred()?);
        }
        keys.sort_unstable();
        keys.dedup();
        if keys.is_empty() {
            return Ok(has_rewound);
        }
        let prices = Prices::load(self.inputs.price_files)?;
        self.writer.expect(keys.len());
        let mut done = 0;
        for keys_now in keys.chunks(SESSIONS_PER_COMMIT) {
            let jobs = keys_now.iter().map(|key| Ok((*key, self.begin(*key, false)?))).collect::<Result<Vec<_>>>()?;
            self.catalog.commit()?;
            let rules = Rules {
                home: self.inputs.home,
                writer: &self.writer,
                privacy: &self.inputs.settings.privacy,
                redactor: self.inputs.redactor,
                cutoff: self.inputs.cutoff(),
                prices: &prices,
                defers: self.defers,
            };
            parallel::in_order(
                &jobs,
                |(key, old), send| _ = send(rules.derive(*key, old)),
                |(key, old), derived| {
                    done += 1;
                    (self.inputs.progress)("Indexing sessions", done, keys.len() as u64);
                    self.catalog.remove_session(*key)?;
                    match derived {
                        Ok(Some(derived)) => {
                            if derived.source.is_damaged && !old.is_damaged {
                                has_rewound |= self.catalog.rewind(*key)?;
                            }
                            derived.put_into(self.catalog, *key)?;
                        }
                        Ok(None) => self.has_lost_any = true,
                        Err(error) if error.is_damage => return Err(error),
                        Err(error) => {
                            self.writer.delete_source(*key)?;
                            self.problems.push(error.message);
                        }
                    }
                    Ok(())
                },
            )?;
            self.writer.commit()?;
            self.catalog.commit()?;
        }
        Ok(has_rewound)
    }

    /// The sessions whose archive files are not as they were indexed. Forgotten ones are deleted on the way.
    fn changed_sessions(&mut self, only: Option<&HashSet<u64>>) -> Result<Vec<u64>> {
        let home = self.inputs.home;
        let mut archived = only.map_or_else(|| archive::list(home), |keys| archive::list_only(home, keys));
        for (key, _) in archived.extract_if(|key, _| self.forgotten.sessions.contains(key)) {
            let path = archive::path(home, key);
            files::remove_if_present(&path).cannot("delete", &path)?;
            self.has_lost_any = true;
        }
        let mut indexed = if only.is_none() { self.catalog.archive_stamps()? } else { Default::default() };
        for key in only.into_iter().flatten() {
            let source = self.catalog.source(*key)?;
            if source.known {
                indexed.insert(*key, source.stamp);
            }
        }
        let is_changed = |key: &&u64| archived.get(key).is_none_or(|stamp| indexed.get(key) != Some(&Some(*stamp)));
        Ok(archived.keys().chain(indexed.keys()).filter(is_changed).copied().collect())
    }

    /// Deletes what an LLM wrote about sessions that were removed.
    pub fn remove_generated_leftovers(&self) -> Result<()> {
        generated::remove_where(self.inputs.home, self.has_lost_any, |key| self.was_removed(key))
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
    pub fn finish(mut self) -> Result<Vec<String>> {
        self.problems.sort();
        self.problems.dedup();
        self.writer.finish().map(|()| self.problems)
    }
}

struct Rules<'a> {
    home: &'a Home,
    redactor: &'a Redactor,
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
            anchors.extend((filing::is_anchor(&event) && !old.known).then_some(event.key));
            if packer.done.len() >= BLOCK {
                flush(&mut packer, &digest.place);
            }
        })?;
        packer.finish();
        flush(&mut packer, &digest.place);
        outcome?;
        let digest = digest.finish();
        let is_empty = digest.messages == 0 && digest.spending.is_empty() && digest.tools.is_empty();
        let stamp = archived.stamp.digest;
        let source = if defers {
            Source { stamp: Some(stamp), is_deferred: true, ..old.clone() }
        } else {
            blocks.finish(stamp)?
        };
        let source = Source { is_damaged: archived.is_damaged(), ..source };
        let session = (!is_empty && !is_excluded(&digest.place)).then_some((archived.header, digest));
        Ok(Some(Derived { source, session, anchors }))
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
        })?;
        if self.cutoff.is_some_and(|cutoff| ended > 0 && ended < cutoff) {
            return files::remove_if_present(path).cannot("delete", path).map(|()| None);
        }
        messages.sort_unstable();
        let surplus = messages.len().saturating_sub(self.privacy.max_messages_stored.unwrap_or(usize::MAX));
        if surplus == 0 {
            return Ok(Some(archived));
        }
        let dropped: HashSet<u64> = messages[..surplus].iter().map(|(_, _, key)| *key).collect();
        archived.rewrite(self.redactor, |event| !dropped.contains(&event.key))?;
        Archived::open(path)
    }
}
