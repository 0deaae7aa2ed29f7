//! What this machine remembers of its syncs: a file for each project and database, which holds only hashes.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files;
use crate::files::Durability;
use crate::identity::{CheckoutId, Tie};
use crate::store::{Home, state};
use crate::text::{hash, short_hash};

/// What is remembered of one project's syncs with one database.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub consented: bool,
    /// By session key: the stamp of its archive file when the server last had all of it.
    pub pushed: HashMap<u64, u64>,
    /// By session key: its digest when it was last pulled.
    pub pulled: HashMap<u64, u64>,
    /// The server's copies in which the redaction rules found nothing, as [`clean_mark`] names them.
    pub clean: HashSet<u64>,
    /// The teammates' sessions of which the user was told that only the local copy is forgotten.
    pub forgotten_here_only: HashSet<u64>,
    /// A hash of the redacted texts that teammates' sessions were last searched for.
    pub texts_searched_for: u64,
    /// The user's e-mail addresses.
    authors: HashSet<u64>,
    origin: u64,
    /// The clones that have synced under that origin.
    clones: HashSet<u64>,
}

/// This project's record, and the others. Who the user is and what they pushed holds across all of them, since an
/// origin and a database's address can change.
pub struct Memory {
    pub own: Record,
    others: Vec<Record>,
    /// `own` as its file has it, to tell whether that needs writing.
    stored: Record,
    path: PathBuf,
}

/// Names one version of a session together with one set of redaction rules, so that a
/// change of either means a new check.
pub fn clean_mark(digest: u64, rules: u64) -> u64 {
    hash(format!("{digest} {rules}"))
}

fn clone_id(clone: Tie) -> Option<u64> {
    match clone {
        Tie::Clone(CheckoutId(id)) => Some(id),
        _ => None,
    }
}

impl Memory {
    /// The caller holds the lock on syncing.
    pub fn read(home: &Home, database: &str, origin: &str) -> Result<Self> {
        let path = home.state().join(format!("sync-{}.json", short_hash(format!("{database} {origin}"), 16)));
        let mut others = Vec::new();
        for other in files::list(&home.state()) {
            let name = files::file_name(&other);
            if name.starts_with("sync-") && name.ends_with(".json") && other != path {
                others.push(state::read(&other)?);
            }
        }
        let own: Record = state::read(&path)?;
        Ok(Self { stored: own.clone(), own, others, path })
    }

    pub fn store(&mut self, home: &Home) -> Result<()> {
        if self.own != self.stored {
            state::write(home, &self.path, &self.own, Durability::Synced)?;
            self.stored = self.own.clone();
        }
        Ok(())
    }

    fn all(&self) -> impl Iterator<Item = &Record> {
        self.others.iter().chain([&self.own])
    }

    pub fn add_author(&mut self, author: &str) {
        self.own.authors.insert(hash(author));
    }

    /// Whether `author` is the user's address, or was at an earlier sync.
    pub fn is_user(&self, author: &str) -> bool {
        let author = hash(author);
        self.all().any(|record| record.authors.contains(&author))
    }

    pub fn has_pushed(&self, key: u64) -> bool {
        self.all().any(|record| record.pushed.contains_key(&key))
    }

    /// Whether the session came here by a pull, and never went the other way.
    pub fn has_only_pulled(&self, key: u64) -> bool {
        self.all().any(|record| record.pulled.contains_key(&key)) && !self.has_pushed(key)
    }

    pub fn pushed_keys(&self) -> impl Iterator<Item = u64> {
        self.all().flat_map(|record| record.pushed.keys().copied())
    }

    pub fn is_clean(&self, mark: u64) -> bool {
        self.all().any(|record| record.clean.contains(&mark))
    }

    pub fn add_clone(&mut self, origin: &str, clone: Tie) {
        self.own.origin = hash(origin);
        self.own.clones.extend(clone_id(clone));
    }

    /// Whether `clone` has synced under `origin`. `None` if no clone is on record for it, as after version 1.
    pub fn has_synced_as(&self, origin: &str, clone: Tie) -> Option<bool> {
        let origin = hash(origin);
        let clones: HashSet<u64> =
            self.all().filter(|record| record.origin == origin).flat_map(|record| &record.clones).copied().collect();
        (!clones.is_empty()).then(|| clone_id(clone).is_some_and(|clone| clones.contains(&clone)))
    }
}
