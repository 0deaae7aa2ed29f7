//! Brings the index up to date, or makes it from nothing. The caller holds the write lock.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::derive::{Cursors, Deriver, Writers};
use super::keywords::Keywords;
use super::seal::{Seal, own_files};
use super::session::KeywordTiming;
use super::{DAMAGED, Freshness, Index, Inputs, Listing, WriteLock, databases};
use crate::agents::database::{Cause, Trouble};
use crate::error::Result;
use crate::store::catalog::Catalog;
use crate::store::ingest::Tally;
use crate::store::state::Forgotten;
use crate::store::vectors::Vectors;
use crate::store::{catalog, cleaning, damage, ingest};
use crate::text::count;

/// The first import may come upon a damaged archive. The second reads that session's transcripts from their start,
/// which mends it.
const MOST_IMPORTS: usize = 2;

/// What may have changed since the index was sealed, besides the Markdown.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Suspect {
    Nothing,
    Transcripts,
    /// The archive too.
    Everything,
}

pub(super) struct Update<'a> {
    pub lock: &'a WriteLock,
    pub inputs: &'a Inputs<'a>,
    pub transcripts: Listing,
    pub freshness: Freshness,
}

impl Update<'_> {
    /// Goes on from the index that is there if it can, and otherwise makes a new one.
    /// `None` if the inputs have to be read again first.
    pub fn run(self) -> Result<Option<Index>> {
        let inputs = self.inputs;
        if (inputs.rules_have_changed)() {
            return Ok(None);
        }
        let old_seal = Seal::read(inputs.home);
        let mut was_damaged = match &old_seal {
            Some(seal) => seal.is_broken(inputs.home),
            None => catalog::path(inputs.home).exists(),
        };
        let may_go_on = !was_damaged && self.freshness != Freshness::Rebuilt;
        let mut index = match old_seal.filter(|seal| may_go_on && seal.holds(inputs.recipe(), inputs.now)) {
            None => self.rebuild()?,
            Some(seal) => match self.write_without_panic(&seal, self.suspect(&seal)) {
                Err(error) if error.is_damage => {
                    was_damaged = true;
                    self.rebuild()?
                }
                index => index?,
            },
        };

        let mut notes = Vec::new();
        if was_damaged {
            notes.push(DAMAGED.to_owned());
        }
        for id in &index.tally.mended {
            notes.push(format!("The archive of session {id} was damaged, and is mended from its transcript."));
        }
        index.notes.splice(..0, notes);
        // Opened before the lock goes, so that the next writer cannot take its files away first.
        index.keywords()?;
        Ok(Some(index))
    }

    fn suspect(&self, seal: &Seal) -> Suspect {
        let was_interrupted = seal.files.is_none();
        if was_interrupted || self.freshness != Freshness::Current || self.inputs.is_cleaning_due() {
            Suspect::Everything
        } else if seal.transcripts == Some(self.transcripts.digest.current) {
            Suspect::Nothing
        } else {
            Suspect::Transcripts
        }
    }

    fn rebuild(&self) -> Result<Index> {
        let home = self.inputs.home;
        let is_first = !catalog::path(home).exists() && !self.inputs.is_cleaning_due();
        if is_first && self.freshness != Freshness::Rebuilt {
            self.lock.clear(home)?
        } else {
            self.lock.wipe(home)?
        }
        self.write_without_panic(&Seal::default(), Suspect::Everything)
    }

    /// Tantivy may panic on a damaged file.
    fn write_without_panic(&self, old: &Seal, suspect: Suspect) -> Result<Index> {
        catch_unwind(AssertUnwindSafe(|| self.write(old, suspect)))
            .unwrap_or_else(|_| Err(damage("its files could not be read")))
    }

    /// Opens the seal, writes, and closes the seal. `old` has no generation while the index is made from nothing.
    fn write(&self, old: &Seal, suspect: Suspect) -> Result<Index> {
        let inputs = self.inputs;
        let home = inputs.home;
        home.create(&home.index())?;
        home.create(&home.archive())?;
        let recipe = inputs.recipe();
        Seal { recipe, generation: old.generation, has_deferred: old.has_deferred, ..Seal::default() }.write(home)?;

        let mut tally = Tally::default();
        if suspect == Suspect::Everything {
            tally.problems.extend(cleaning::run(home, inputs.redactor)?.into_iter().map(|error| error.message));
        }
        // Text may have been forgotten, and its vectors go too. Only complete keywords can tell which are left.
        let prunes_vectors = old.generation.is_none() && home.vectors().exists();
        let needs_keywords = prunes_vectors || inputs.is_for_search();
        let timing = if needs_keywords { KeywordTiming::Now } else { KeywordTiming::Deferred };
        let catalog = Catalog::open(home, true)?;
        let damaged_before: HashSet<u64> = catalog.damaged()?.into_iter().collect();
        self.fill(&catalog, suspect, timing, &mut tally)?;
        if prunes_vectors {
            Vectors::retain(home, &Keywords::open(home)?.embeddable().map(|passage| passage.key).collect())?;
        }
        let newly_damaged = catalog.damaged()?.into_iter().filter(|key| !damaged_before.contains(key)).count();

        let generation = old.generation.unwrap_or_else(|| fastrand::u64(..));
        let troubles = databases::troubles(&catalog, &self.transcripts.found)?;
        self.seal(catalog, recipe, generation, &troubles)?;
        let unread = troubles.iter().map(Trouble::as_error).collect();
        let mut index = Index { tally, unread, ..Index::read_only(home, generation)? };
        if newly_damaged > 0 {
            let sessions = count(newly_damaged, "session");
            index.notes.push(format!("The archive of {sessions} is damaged; `brain doctor` says more."));
        }
        Ok(index)
    }

    /// Indexes the Markdown and the archive, then imports what is new in the transcripts and indexes that.
    /// The archive comes before the import, since it tells the import what it already has.
    fn fill(&self, catalog: &Catalog, suspect: Suspect, timing: KeywordTiming, tally: &mut Tally) -> Result<()> {
        let found = &self.transcripts.found;
        let forgotten = Forgotten::read(self.inputs.home)?;
        let mut deriver = Deriver::new(self.inputs, catalog, &forgotten, timing)?;
        deriver.documents()?;
        databases::prepare(catalog, found, self.inputs.redactor, self.freshness != Freshness::Current)?;
        let only = match suspect {
            Suspect::Nothing => Some(HashSet::new()),
            Suspect::Transcripts => {
                Some(ingest::changed(catalog, found)?.iter().filter_map(|file| file.session).collect())
            }
            Suspect::Everything => None,
        };
        let bookmarks = deriver.sessions(only.as_ref(), Writers::Unknown)?;
        if bookmarks == Cursors::Rewound || suspect != Suspect::Nothing {
            for _import in 0..MOST_IMPORTS {
                let grown = ingest::run(&self.inputs.for_import(), catalog, found, &forgotten, tally)?;
                if deriver.sessions(Some(&grown), Writers::Import)? == Cursors::Kept {
                    break;
                }
            }
        }
        if suspect == Suspect::Everything {
            deriver.remove_generated_leftovers()?;
        }
        tally.problems.extend(deriver.finish()?);
        tally.problems.sort();
        tally.problems.dedup();
        Ok(())
    }

    fn seal(&self, catalog: Catalog, recipe: u64, generation: u64, troubles: &[Trouble]) -> Result<()> {
        let home = self.inputs.home;
        let has_deferred = !catalog.deferred()?.is_empty();
        let expires = catalog.oldest_end()?.and_then(|ended| self.inputs.expiry_of(ended));
        // Closing changes the catalog's file, so its digest is taken afterwards.
        catalog.close()?;
        let files = Some(own_files(home));
        // A lock goes without a trace in any stamp, so the next query has to look again.
        let was_locked_out = troubles.iter().any(|trouble| trouble.cause == Cause::Locked);
        let transcripts = (!was_locked_out).then_some(self.transcripts.digest.settled);
        Seal { recipe, generation: Some(generation), files, transcripts, has_deferred, expires }.write(home)
    }
}
