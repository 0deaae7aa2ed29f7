//! The index: a catalog in SQLite and a keyword index in tantivy, opened together.
//!
//! One process writes at a time, under a lock; the others answer from the last commit. While the index is made
//! from nothing there is none, so they wait.

mod derive;
pub mod keywords;
mod lock;
mod seal;
mod unsynced;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::SystemTime;

use derive::Writers;
use keywords::Keywords;
pub use lock::WriteLock;
use seal::{Seal, own_files};

use super::passage::Passage;
use crate::agents::discover;
use crate::agents::discover::{Found, Roots};
use crate::error::{Error, Result};
use crate::files::stamp::Digest;
use crate::privacy::Redactor;
use crate::store::catalog::Catalog;
pub use crate::store::ingest::Tally;
use crate::store::state::Forgotten;
use crate::store::vectors::Vectors;
use crate::store::{Home, catalog, cleaning, ingest};
use crate::text::{count, hash};
use crate::transcript::{Millis, prices};
use crate::workspace::Settings;

/// Raise it when what the index holds changes; the index is then rebuilt.
const VERSION: u32 = 6;

/// What the index is made from.
pub struct Inputs<'a> {
    pub home: &'a Home,
    pub roots: &'a Roots,
    pub settings: &'a Settings,
    pub redactor: &'a Redactor,
    /// Laid over the built-in prices, in order.
    pub price_files: &'a [PathBuf],
    pub now: Millis,
    /// Empty for a query that does not search.
    pub documents: &'a [Documents<'a>],
    /// Transcripts that lie outside the roots.
    pub extra: &'a [Found],
    /// Whether `settings` and `redactor` are out of date, as after a wait for the lock during a `brain redact`.
    pub rules_have_changed: &'a dyn Fn() -> bool,
    pub progress: &'a dyn Fn(&'static str, u64, u64),
}

/// The Markdown of one working tree.
pub struct Documents<'a> {
    pub key: u64,
    pub digest: Digest,
    pub read: Box<dyn Fn() -> Vec<Passage> + 'a>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// Answer from the last commit, as hooks do.
    AsItIs,
    /// Catch up, unless another process is writing or this one cannot.
    Current,
    /// Wait for any other writer, and check the archive too.
    Thorough,
    Rebuilt,
}

pub struct Index {
    pub catalog: Catalog,
    keywords: std::cell::OnceCell<Keywords>,
    home: Home,
    generation: u64,
    /// What the user should be told of how it was opened.
    pub notes: Vec<String>,
    /// Another process was writing, so this is its last commit.
    pub is_behind: bool,
    pub tally: Tally,
}

impl Inputs<'_> {
    fn recipe(&self) -> u64 {
        let (privacy, prices) = (&self.settings.privacy, Digest::of(self.price_files).current);
        let forgotten = Digest::of([Forgotten::path(self.home)]).current;
        let rules = self.redactor.fingerprint();
        hash(format!("{VERSION} {privacy:?} {rules} {forgotten} {} {prices}", hash(prices::BUILT_IN)))
    }

    fn usable_seal(&self) -> Option<Seal> {
        Seal::read(self.home).filter(|seal| seal.holds(self.recipe(), self.now))
    }

    /// Sessions that ended before this are past `retention_days`. It moves a day at a time.
    fn cutoff(&self) -> Option<Millis> {
        self.settings.privacy.retention_days.map(|days| (self.now.div_euclid(DAY) - i64::from(days)) * DAY)
    }
}

/// The transcript files as they are now.
pub struct Listing {
    found: Vec<Found>,
    digest: Digest,
}

impl Listing {
    pub fn of(roots: &Roots, extra: &[Found]) -> Self {
        let (now, mut digest) = (SystemTime::now(), Digest::default());
        let mut found = discover::scan(roots);
        found.iter().for_each(|file| digest.add(&file.path, &file.stamp, now));
        found.extend_from_slice(extra);
        Self { found, digest }
    }

    pub fn matches(&self, digest: u64) -> bool {
        self.digest.current == digest
    }
}

/// What may have changed since the index was sealed, besides the Markdown.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Suspect {
    Nothing,
    Transcripts,
    /// The archive too.
    Everything,
}

const DAY: Millis = 86_400_000;

impl Index {
    /// `None` for [`Freshness::AsItIs`] when there is no usable index yet, and when the inputs must be read again.
    /// `listing` is asked for as late as can be, so that another thread can make it meanwhile.
    pub fn open(inputs: &Inputs, freshness: Freshness, listing: impl FnOnce() -> Listing) -> Result<Option<Self>> {
        let home = inputs.home;
        if freshness == Freshness::AsItIs {
            return Ok(Self::last_commit(inputs, |_| true));
        }
        if freshness == Freshness::Current {
            let (unverified, transcripts) = (Self::unverified(inputs), listing());
            if let Some((index, _)) = unverified.filter(|(_, digest)| transcripts.matches(*digest)) {
                return Ok(Some(index));
            }
            let (is_behind, hindrance) = match WriteLock::attempt(home) {
                Ok(Some(lock)) => return Self::update(&lock, inputs, transcripts, freshness),
                Ok(None) => (true, "Another brain process is updating the index".to_owned()),
                // An agent's sandbox may let a command read the sidecar but not write it.
                Err(error) => (false, error.message),
            };
            // Keywords that were put off, or a working tree that was never indexed, would make a search find nothing.
            let has_keywords = |seal: &Seal| !(is_behind && seal.has_deferred && !inputs.documents.is_empty());
            let knows = |index: &Index| {
                let was_indexed = |source: catalog::Source| source.stamp.is_some() || source.passages > 0;
                inputs.documents.iter().all(|documents| index.catalog.source(documents.key).is_ok_and(was_indexed))
            };
            if let Some(mut index) = Self::last_commit(inputs, has_keywords).filter(knows) {
                index.notes.push(format!("{hindrance}; this answer is from the last commit of the index."));
                return Ok(Some(Self { is_behind, ..index }));
            }
        }
        let lock = WriteLock::wait(home)?;
        Self::update(&lock, inputs, Listing::of(inputs.roots, inputs.extra), freshness)
    }

    /// The index as it was last committed, if there is such a commit and its seal `suffices`.
    fn last_commit(inputs: &Inputs, suffices: impl Fn(&Seal) -> bool) -> Option<Self> {
        let _held = lock::hold_off_wipe(inputs.home);
        let is_sound = |seal: &Seal| seal.files.is_none_or(|files| files == own_files(inputs.home));
        let seal = inputs.usable_seal().filter(|seal| is_sound(seal) && suffices(seal))?;
        Self::read_only(inputs.home, seal.generation?).ok()
    }

    /// The index if it is whole and has the Markdown as it is, with the digest of the transcripts that it has.
    pub fn unverified(inputs: &Inputs) -> Option<(Self, u64)> {
        let _held = lock::hold_off_wipe(inputs.home);
        let seal = inputs.usable_seal().filter(|seal| seal.files == Some(own_files(inputs.home)))?;
        let index = Self::read_only(inputs.home, seal.generation?).ok()?;
        let has = |documents: &Documents| {
            index.catalog.source(documents.key).is_ok_and(|source| source.stamp == Some(documents.digest.current))
        };
        let is_ready = inputs.documents.is_empty()
            || (!seal.has_deferred && inputs.documents.iter().all(has) && index.keywords().is_ok());
        let is_ready = is_ready && !cleaning::was_by_other_rules(inputs.home, inputs.redactor);
        is_ready.then_some((index, seal.transcripts?))
    }

    fn read_only(home: &Home, generation: u64) -> Result<Self> {
        Ok(Self {
            catalog: Catalog::open(home, false)?,
            keywords: Default::default(),
            home: home.clone(),
            generation,
            notes: Vec::new(),
            is_behind: false,
            tally: Tally::default(),
        })
    }

    pub fn keywords(&self) -> Result<&Keywords> {
        if self.keywords.get().is_none() {
            let keywords = Keywords::open(&self.home)?;
            if self.was_replaced() {
                return Err(Error::new("The index was rebuilt during the query").hint("Run it again."));
            }
            let _ = self.keywords.set(keywords);
        }
        Ok(self.keywords.get().expect("it was just set"))
    }

    /// Whether the index has been deleted since this was opened. A query that then fails is simply run again.
    pub fn was_replaced(&self) -> bool {
        Seal::read(&self.home).and_then(|seal| seal.generation) != Some(self.generation)
    }

    fn update(lock: &WriteLock, inputs: &Inputs, transcripts: Listing, freshness: Freshness) -> Result<Option<Self>> {
        if (inputs.rules_have_changed)() {
            return Ok(None);
        }
        let home = inputs.home;
        let old = Seal::read(home);
        let is_damaged = match &old {
            Some(seal) => seal.files.is_some_and(|files| files != own_files(home)),
            None => catalog::path(home).exists(),
        };
        let is_outdated = old.as_ref().is_none_or(|seal| !seal.holds(inputs.recipe(), inputs.now));
        let mut notes = Vec::from_iter(is_damaged.then(|| DAMAGED.to_owned()));
        let kept = old.filter(|_| !is_damaged && !is_outdated && freshness != Freshness::Rebuilt);
        let suspect = match kept.as_ref().filter(|seal| seal.files.is_some() && freshness == Freshness::Current) {
            Some(_) if cleaning::was_by_other_rules(home, inputs.redactor) => Suspect::Everything,
            Some(seal) if seal.transcripts == Some(transcripts.digest.current) => Suspect::Nothing,
            Some(_) => Suspect::Transcripts,
            None => Suspect::Everything,
        };
        let attempt = |kept: Option<&Seal>, suspect: Suspect| {
            if kept.is_none() {
                lock.wipe(home)?;
            }
            let write = || Self::write(inputs, &transcripts, suspect, kept.cloned().unwrap_or_default());
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(write))
                .unwrap_or_else(|_| Err(damage("its files could not be read")))
        };
        let mut index = match attempt(kept.as_ref(), suspect) {
            Err(error) if error.is_damage && kept.is_some() => {
                notes.push(DAMAGED.into());
                attempt(None, Suspect::Everything)?
            }
            index => index?,
        };
        for id in &index.tally.mended {
            notes.push(format!("The archive of session {id} was damaged, and is mended from its transcript."));
        }
        index.notes.splice(..0, notes);
        // Opened before the lock goes, so that the next writer cannot take its files away first.
        index.keywords()?;
        Ok(Some(index))
    }

    /// Brings the index up to date. `old` has no generation when that is, or goes on with, making it from nothing.
    fn write(inputs: &Inputs, listing: &Listing, suspect: Suspect, old: Seal) -> Result<Self> {
        let home = inputs.home;
        home.create(&home.index())?;
        home.create(&home.archive())?;
        let mut seal = Seal {
            recipe: inputs.recipe(),
            generation: old.generation,
            has_deferred: old.has_deferred,
            ..Seal::default()
        };
        seal.write(home)?;
        let mut tally = Tally::default();
        if suspect == Suspect::Everything {
            tally.problems.extend(cleaning::run(home, inputs.redactor)?.into_iter().map(|error| error.message));
        }

        // Text may have been forgotten, and what was made from it goes too. The keywords say which vectors those are.
        let is_new = old.generation.is_none();
        let prunes_vectors = is_new && home.vectors().exists();
        let forgotten = Forgotten::read(home)?;
        let catalog = Catalog::open(home, true)?;
        let damaged_before = catalog.damaged()?;
        let mut deriver =
            derive::Deriver::new(inputs, &catalog, &forgotten, inputs.documents.is_empty() && !prunes_vectors)?;
        deriver.documents()?;
        // The archive comes first: it tells the import what it already has.
        let only = match suspect {
            Suspect::Nothing => Some(HashSet::new()),
            Suspect::Transcripts => {
                Some(ingest::changed(&catalog, &listing.found)?.iter().filter_map(|file| file.session).collect())
            }
            Suspect::Everything => None,
        };
        let mut must_read = deriver.sessions(only.as_ref(), Writers::Unknown)? || suspect != Suspect::Nothing;
        // An import may come upon damage, and a second one then mends it.
        for _ in 0..2 {
            if must_read {
                let grown = ingest::run(inputs, &catalog, &listing.found, &forgotten, &mut tally)?;
                must_read = deriver.sessions(Some(&grown), Writers::Import)?;
            }
        }
        if suspect == Suspect::Everything {
            deriver.remove_generated_leftovers()?;
        }
        tally.problems.extend(deriver.finish()?);
        tally.problems.sort();
        tally.problems.dedup();
        if prunes_vectors {
            Vectors::retain(home, &Keywords::open(home)?.meanings().map(|(key, ..)| key).collect())?;
        }

        let newly_damaged = catalog.damaged()?.into_iter().filter(|key| !damaged_before.contains(key)).count();
        seal.has_deferred = !catalog.deferred()?.is_empty();
        let oldest_end = catalog.oldest_end()?;
        catalog.close()?;
        let retention = oldest_end.zip(inputs.settings.privacy.retention_days);
        seal.expires = retention.map(|(ended, days)| (ended.div_euclid(DAY) + i64::from(days) + 1) * DAY);
        seal.files = Some(own_files(home));
        seal.transcripts = Some(listing.digest.settled);
        let generation = *seal.generation.get_or_insert_with(|| fastrand::u64(..));
        seal.write(home)?;

        let lost = format!("The archive of {} is damaged; `brain doctor` says more.", count(newly_damaged, "session"));
        let notes = Vec::from_iter((newly_damaged > 0).then_some(lost));
        Ok(Self { tally, notes, ..Self::read_only(home, generation)? })
    }
}

pub const DAMAGED: &str = "The index was damaged, so it was rebuilt.";

/// A failure that deleting the index may cure.
fn damage(cause: impl std::fmt::Display) -> Error {
    Error {
        is_damage: true,
        ..Error::new(format!("The index cannot be used: {cause}"))
            .hint("Check the disk's free space, then run `brain index --rebuild`.")
    }
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        damage(cause)
    }
}

impl From<tantivy::TantivyError> for Error {
    fn from(cause: tantivy::TantivyError) -> Self {
        damage(cause)
    }
}

impl From<postcard::Error> for Error {
    fn from(cause: postcard::Error) -> Self {
        damage(cause)
    }
}
