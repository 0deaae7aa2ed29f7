//! The index: a catalog in SQLite and a keyword index in tantivy, opened together.
//!
//! One process writes at a time, under a lock; the others answer from the last commit.

pub mod catalog;
mod derive;
mod ingest;
pub mod keywords;
mod lock;
pub mod rank;
mod seal;
mod unsynced;

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use super::Home;
use super::state::Forgotten;
use super::vectors::Vectors;
use crate::error::{Error, Result};
use crate::repo::Settings;
use crate::repo::stamp::Digest;
use crate::search::passage::Passage;
use crate::text::hash;
use crate::transcript::discover::{self, Found, Roots};
use crate::transcript::{Millis, prices};
use catalog::Catalog;
pub use ingest::Tally;
use keywords::Keywords;
pub use lock::WriteLock;
use seal::{Seal, own_files};

/// Raise it when what the index holds changes, redaction rules included; the index is then rebuilt.
const VERSION: u32 = 5;

/// What the index is made from.
pub struct Inputs<'a> {
    pub home: &'a Home,
    pub roots: &'a Roots,
    pub settings: &'a Settings,
    /// Laid over the built-in prices, in order.
    pub price_files: &'a [PathBuf],
    pub now: Millis,
    /// Empty for a query that does not search.
    pub documents: &'a [Documents<'a>],
    /// Transcripts that lie outside the roots.
    pub extra: &'a [Found],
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
        hash(format!("{VERSION} {privacy:?} {forgotten} {} {prices}", hash(prices::BUILT_IN)))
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
    /// `None` only for [`Freshness::AsItIs`], when there is no usable index yet. `listing` is asked for
    /// as late as can be, so that another thread can make it meanwhile.
    pub fn open(inputs: &Inputs, freshness: Freshness, listing: impl FnOnce() -> Listing) -> Result<Option<Self>> {
        let home = inputs.home;
        let last_commit = || {
            let seal = inputs.usable_seal()?;
            seal.files.is_none_or(|files| files == own_files(home)).then(|| Self::read_only(home).ok())?
        };
        if freshness == Freshness::AsItIs {
            return Ok(last_commit());
        }
        if freshness == Freshness::Current {
            let (unverified, transcripts) = (Self::unverified(inputs), listing());
            if let Some((index, _)) = unverified.filter(|(_, digest)| transcripts.matches(*digest)) {
                return Ok(Some(index));
            }
            let (is_behind, hindrance) = match WriteLock::attempt(home) {
                Ok(Some(lock)) => return Self::update(&lock, inputs, transcripts, freshness).map(Some),
                Ok(None) => (true, "Another brain process is updating the index".to_owned()),
                // An agent's sandbox may let a command read the sidecar but not write it.
                Err(error) => (false, error.message),
            };
            // A working tree that was never indexed has no last commit to answer from.
            let knows = |index: &Index| {
                inputs
                    .documents
                    .iter()
                    .all(|documents| index.catalog.source(documents.key).is_ok_and(|source| source.known))
            };
            if let Some(mut index) = last_commit().filter(knows) {
                index.notes.push(format!("{hindrance}; this answer is from the last commit of the index."));
                return Ok(Some(Self { is_behind, ..index }));
            }
        }
        let lock = WriteLock::wait(home)?;
        Self::update(&lock, inputs, Listing::of(inputs.roots, inputs.extra), freshness).map(Some)
    }

    /// The index if it is whole and has the Markdown as it is, with the digest of the transcripts that it has.
    pub fn unverified(inputs: &Inputs) -> Option<(Self, u64)> {
        let seal = inputs.usable_seal().filter(|seal| seal.files == Some(own_files(inputs.home)))?;
        let index = Self::read_only(inputs.home).ok()?;
        let has = |documents: &Documents| {
            index.catalog.source(documents.key).is_ok_and(|source| source.stamp == Some(documents.digest.current))
        };
        let is_ready = inputs.documents.is_empty()
            || (!seal.has_deferred && inputs.documents.iter().all(has) && index.keywords().is_ok());
        is_ready.then_some((index, seal.transcripts?))
    }

    fn read_only(home: &Home) -> Result<Self> {
        Ok(Self {
            catalog: Catalog::open(home, false)?,
            keywords: Default::default(),
            home: home.clone(),
            notes: Vec::new(),
            is_behind: false,
            tally: Tally::default(),
        })
    }

    pub fn keywords(&self) -> Result<&Keywords> {
        if self.keywords.get().is_none() {
            let _ = self.keywords.set(Keywords::open(&self.home)?);
        }
        Ok(self.keywords.get().expect("it was just set"))
    }

    fn update(lock: &WriteLock, inputs: &Inputs, transcripts: Listing, freshness: Freshness) -> Result<Self> {
        let home = inputs.home;
        let old = Seal::read(home);
        let damaged = old
            .as_ref()
            .map_or(catalog::path(home).exists(), |seal| seal.files.is_some_and(|files| files != own_files(home)));
        let outdated = old.as_ref().is_none_or(|seal| !seal.holds(inputs.recipe(), inputs.now));
        let mut notes = Vec::from_iter(damaged.then(|| DAMAGED.to_owned()));
        let afresh = damaged || outdated || freshness == Freshness::Rebuilt;
        let suspect = match old.filter(|seal| seal.files.is_some() && !afresh && freshness == Freshness::Current) {
            Some(seal) if seal.transcripts == Some(transcripts.digest.current) => Suspect::Nothing,
            Some(_) => Suspect::Transcripts,
            None => Suspect::Everything,
        };
        // The keywords say which vectors are still wanted.
        let defers = inputs.documents.is_empty() && !(outdated && home.vectors().exists());
        let attempt = |afresh: bool, suspect: Suspect| {
            if afresh {
                lock.wipe(home)?;
            }
            let write = || Self::write(inputs, &transcripts, suspect, defers);
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(write))
                .unwrap_or_else(|_| Err(damage("its files could not be read")))
        };
        let tally = match attempt(afresh, suspect) {
            Err(error) if error.is_damage && !afresh => {
                notes.push(DAMAGED.into());
                attempt(true, Suspect::Everything)?
            }
            tally => tally?,
        };
        let index = Self { notes, tally, ..Self::read_only(home)? };
        // Opened before the lock goes, so that the next writer cannot take its files away first.
        let keywords = index.keywords()?;
        if outdated {
            // Text may have been forgotten, and what was made from it goes too.
            Vectors::retain(home, &keywords.meanings().map(|(key, ..)| key).collect())?;
            let _ = fs::remove_dir_all(home.generated());
        }
        Ok(index)
    }

    fn write(inputs: &Inputs, Listing { found, digest }: &Listing, suspect: Suspect, defers: bool) -> Result<Tally> {
        let home = inputs.home;
        home.create(&home.index())?;
        home.create(&home.archive())?;
        let mut seal = Seal { recipe: inputs.recipe(), ..Seal::default() };
        seal.write(home)?;
        let catalog = Catalog::open(home, true)?;
        let mut deriver = derive::Deriver::new(inputs, &catalog, defers)?;
        let mut tally = Tally::default();
        deriver.documents()?;
        // The archive comes first: it tells the import what it already has.
        let changed = || ingest::changed(&catalog, found).map(|files| files.iter().filter_map(|file| file.1).collect());
        let only = match suspect {
            Suspect::Nothing => Some(HashSet::new()),
            Suspect::Transcripts => Some(changed()?),
            Suspect::Everything => None,
        };
        deriver.sessions(only.as_ref())?;
        if suspect != Suspect::Nothing {
            let grown;
            (tally, grown) = ingest::run(inputs, &catalog, found, deriver.redactor(), deriver.forgotten())?;
            deriver.sessions(Some(&grown))?;
        }
        tally.problems.extend(deriver.finish()?);
        seal.has_deferred = !catalog.deferred()?.is_empty();
        let oldest = catalog.oldest_end()?;
        catalog.close()?;
        seal.expires = oldest
            .zip(inputs.settings.privacy.retention_days)
            .map(|(ended, days)| (ended.div_euclid(DAY) + i64::from(days) + 1) * DAY);
        (seal.files, seal.transcripts) = (Some(own_files(home)), Some(digest.settled));
        seal.write(home)?;
        Ok(tally)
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
