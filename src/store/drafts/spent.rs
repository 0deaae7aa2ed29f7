//! What a working tree's last save took from drafts and from the review inbox, kept so that an undo can give it back.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::file::{self, Stored};
use super::{Draft, Drafts};
use crate::error::{IoContext, Result};
use crate::files;
use crate::files::Durability;
use crate::privacy::{Redact, Redactor};
use crate::store::state;

pub(super) const EXTENSION: &str = "spent";
/// Its notes are only kept and given back, so their keys do not matter to it.
pub(super) const VERSION: u32 = 1;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    /// The fingerprint of the brain's files after that save.
    pub saved: u64,
    drafts: Vec<Stored>,
    /// The keys of the sessions that it took out of the inbox.
    #[serde(default)]
    pub reviewed: Vec<u64>,
    #[serde(skip)]
    path: PathBuf,
}

impl Redact for Spent {
    fn redact(&mut self, redactor: &Redactor) {
        let Spent { drafts, saved: _, reviewed: _, path: _ } = self;
        drafts.redact(redactor);
    }
}

impl Spent {
    pub fn has_notes(&self) -> bool {
        !self.drafts.is_empty()
    }
}

impl Drafts {
    /// Consumes `drafts`, which the brain with the fingerprint `saved` now holds.
    pub fn spend(&self, drafts: &[Draft], reviewed: Vec<u64>, saved: u64) -> Result<()> {
        let taken = drafts.iter().flat_map(|draft| &draft.parts).map(|part| part.stored.clone()).collect();
        let path = self.home.drafts().join(format!("{}.{EXTENSION}", self.prefix()));
        let spent = self.redactor.clean(Spent { saved, drafts: taken, reviewed, path: PathBuf::new() });
        let held = self.lock_to_write()?;
        state::write_as(VERSION, &self.home, &path, &spent, Durability::Cached)?;
        drop(held);
        for draft in drafts {
            draft.consume()?;
        }
        Ok(())
    }

    /// What the save took that left a brain with the fingerprint `saved`, wherever its folder was then.
    pub fn spent_on(&self, saved: u64) -> Option<Spent> {
        let read = |path: PathBuf| state::read::<Spent>(&path).ok().map(|spent| Spent { path, ..spent });
        file::list(&self.home, EXTENSION).into_iter().filter_map(read).find(|spent| spent.saved == saved)
    }

    /// Puts the notes back, before any that were made since.
    pub fn give_back(&self, spent: Spent) -> Result<()> {
        for taken in spent.drafts.into_iter().rev() {
            self.clone().addressed_to(taken.brain).edit_own_file(&taken.session, |stored| {
                stored.notes.splice(..0, taken.notes);
                stored.branch = stored.branch.take().or(taken.branch);
            })?;
        }
        files::remove_if_present(&spent.path).cannot("delete", &spent.path)
    }
}
