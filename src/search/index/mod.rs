//! The index: a catalog in SQLite and a keyword index in tantivy, opened together.
//!
//! One process writes at a time, under a lock; the others answer from the last commit. While the index is made
//! from nothing there is none, so they wait.

mod blocks;
mod databases;
mod derive;
pub mod keywords;
mod lock;
mod seal;
mod session;
mod unsynced;
mod update;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::time::SystemTime;

use keywords::Keywords;
pub use lock::WriteLock;
use seal::Seal;
use update::Update;

use super::passage::Passage;
use crate::agents::discover;
use crate::agents::discover::{Found, Roots};
use crate::error::{Error, Result};
use crate::files::stamp::FilesStamp;
use crate::privacy::Redactor;
use crate::progress::OnProgress;
use crate::store::catalog::Catalog;
use crate::store::ingest::{ImportContext, Tally};
use crate::store::state::Forgotten;
use crate::store::{Home, cleaning, damage};
use crate::text::hash;
use crate::transcript::{Millis, prices};
use crate::workspace::Settings;

/// Raise it when what the index holds changes; the index is then rebuilt.
const VERSION: u32 = 13;
const DAY: Millis = 86_400_000;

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
    pub progress: OnProgress<'a>,
}

/// The Markdown of one working tree.
pub struct Documents<'a> {
    pub key: u64,
    pub digest: FilesStamp,
    pub read: Box<dyn Fn() -> Contents + 'a>,
}

/// What the index keeps of [`Documents`].
#[derive(Default)]
pub struct Contents {
    pub passages: Vec<Passage>,
    pub warnings: Vec<String>,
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
    keywords: OnceCell<Keywords>,
    home: Home,
    generation: u64,
    /// What the user should be told of how it was opened.
    pub notes: Vec<String>,
    /// Another process was writing, so this is its last commit.
    pub is_behind: bool,
    pub tally: Tally,
    /// After an update, the other programs' databases that could not be read in full.
    pub unread: Vec<Error>,
}

impl Inputs<'_> {
    /// A digest of all that calls for a rebuild when it changes.
    fn recipe(&self) -> u64 {
        let privacy = &self.settings.privacy;
        let rules = self.redactor.fingerprint();
        let forgotten = FilesStamp::of([Forgotten::path(self.home)]).current;
        let built_in_prices = hash(prices::BUILT_IN);
        let own_prices = FilesStamp::of(self.price_files).current;
        hash(format!("{VERSION} {privacy:?} {rules} {forgotten} {built_in_prices} {own_prices}"))
    }

    fn for_import(&self) -> ImportContext<'_> {
        ImportContext {
            home: self.home,
            roots: self.roots,
            excluded_projects: &self.settings.privacy.exclude_projects,
            redactor: self.redactor,
            progress: self.progress,
        }
    }

    fn is_for_search(&self) -> bool {
        !self.documents.is_empty()
    }

    fn is_cleaning_due(&self) -> bool {
        cleaning::is_due(self.home, self.redactor)
    }

    fn usable_seal(&self) -> Option<Seal> {
        Seal::read(self.home).filter(|seal| seal.holds(self.recipe(), self.now))
    }

    /// Sessions that ended before this are past `retention_days`. It moves a day at a time.
    fn cutoff(&self) -> Option<Millis> {
        self.settings.privacy.retention_days.map(|days| (self.now.div_euclid(DAY) - i64::from(days)) * DAY)
    }

    /// When the cutoff passes a session that `ended` then.
    fn expiry_of(&self, ended: Millis) -> Option<Millis> {
        self.settings.privacy.retention_days.map(|days| (ended.div_euclid(DAY) + i64::from(days) + 1) * DAY)
    }
}

/// The transcript files as they are now.
pub struct Listing {
    found: Vec<Found>,
    digest: FilesStamp,
}

impl Listing {
    pub fn of(roots: &Roots, extra: &[Found]) -> Self {
        let now = SystemTime::now();
        let mut found = discover::scan(roots);
        let mut digest = FilesStamp::default();
        for file in &found {
            digest.add(&file.path, &file.stamp, now);
        }
        found.extend_from_slice(extra);
        Self { found, digest }
    }
}

/// An index that is whole and has the Markdown as it is. It is current if the transcripts are as it read them.
struct Sealed {
    index: Index,
    transcripts: u64,
}

impl Index {
    /// `None` for [`Freshness::AsItIs`] when there is no usable index yet, and when the inputs must be read again.
    /// `listing` is asked for as late as can be, so that another thread can make it meanwhile.
    pub fn open(inputs: &Inputs, freshness: Freshness, listing: impl FnOnce() -> Listing) -> Result<Option<Self>> {
        match freshness {
            Freshness::AsItIs => Ok(Self::last_commit(inputs, |_| true)),
            Freshness::Current => Self::open_current(inputs, listing),
            Freshness::Thorough | Freshness::Rebuilt => Self::wait_and_update(inputs, freshness),
        }
    }

    /// Takes the first of these that it can have: the index as it is if nothing has changed, the index after an
    /// update, its last commit while it cannot be written, and an update after waiting for the other writer.
    fn open_current(inputs: &Inputs, listing: impl FnOnce() -> Listing) -> Result<Option<Self>> {
        let sealed = Self::sealed(inputs);
        let transcripts = listing();
        if let Some(sealed) = sealed.filter(|sealed| sealed.transcripts == transcripts.digest.current) {
            return Ok(Some(sealed.index));
        }
        let freshness = Freshness::Current;
        let stand_in = match WriteLock::attempt(inputs.home) {
            Ok(Some(lock)) => return Update { lock: &lock, inputs, transcripts, freshness }.run(),
            Ok(None) => {
                // Keywords that were put off would make a search find nothing, and the other writer may add them.
                let has_keywords = |seal: &Seal| !(seal.has_deferred && inputs.is_for_search());
                let index = Self::stand_in(inputs, "Another brain process is updating the index", has_keywords);
                index.map(|index| Self { is_behind: true, ..index })
            }
            // An agent's sandbox may let a command read the sidecar but not write it.
            Err(error) => Self::stand_in(inputs, &error.message, |_| true),
        };
        if stand_in.is_some() { Ok(stand_in) } else { Self::wait_and_update(inputs, freshness) }
    }

    fn wait_and_update(inputs: &Inputs, freshness: Freshness) -> Result<Option<Self>> {
        let lock = WriteLock::wait(inputs.home)?;
        Update { lock: &lock, inputs, transcripts: Listing::of(inputs.roots, inputs.extra), freshness }.run()
    }

    /// The last commit, with a note that names the `hindrance` to an update. `None` if a working tree that is to be
    /// searched was never indexed.
    fn stand_in(inputs: &Inputs, hindrance: &str, suffices: impl Fn(&Seal) -> bool) -> Option<Self> {
        let mut index = Self::last_commit(inputs, suffices)?;
        for documents in inputs.documents {
            let source = index.catalog.source(documents.key).ok()?;
            if source.stamp.is_none() && source.passages == 0 {
                return None;
            }
        }
        index.notes.push(format!("{hindrance}; this answer is from the last commit of the index."));
        Some(index)
    }

    /// The index as it was last committed, if there is such a commit and its seal `suffices`.
    fn last_commit(inputs: &Inputs, suffices: impl Fn(&Seal) -> bool) -> Option<Self> {
        let _held = lock::hold_off_wipe(inputs.home);
        let seal = inputs.usable_seal().filter(|seal| !seal.is_broken(inputs.home) && suffices(seal))?;
        Self::read_only(inputs.home, seal.generation?).ok()
    }

    fn sealed(inputs: &Inputs) -> Option<Sealed> {
        let _held = lock::hold_off_wipe(inputs.home);
        let seal = inputs.usable_seal()?;
        let is_being_written = seal.files.is_none();
        if is_being_written || seal.is_broken(inputs.home) || inputs.is_cleaning_due() {
            return None;
        }
        let index = Self::read_only(inputs.home, seal.generation?).ok()?;
        let is_indexed = |documents: &Documents| {
            index.catalog.source(documents.key).is_ok_and(|source| source.stamp == Some(documents.digest.current))
        };
        let can_search = || !seal.has_deferred && inputs.documents.iter().all(is_indexed) && index.keywords().is_ok();
        if inputs.is_for_search() && !can_search() {
            return None;
        }
        Some(Sealed { index, transcripts: seal.transcripts? })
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
            unread: Vec::new(),
        })
    }

    /// Opened on first use, as most queries need only the catalog.
    pub fn keywords(&self) -> Result<&Keywords> {
        if let Some(keywords) = self.keywords.get() {
            return Ok(keywords);
        }
        let keywords = Keywords::open(&self.home)?;
        if self.was_replaced() {
            return Err(Error::new("The index was rebuilt during the query").hint("Run it again."));
        }
        Ok(self.keywords.get_or_init(|| keywords))
    }

    /// Whether the index has been deleted since this was opened. A query that then fails is simply run again.
    pub fn was_replaced(&self) -> bool {
        Seal::read(&self.home).and_then(|seal| seal.generation) != Some(self.generation)
    }
}

pub const DAMAGED: &str = "The index was damaged, so it was rebuilt.";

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
