//! `sync`: pushes this project's sessions to the team's database, and pulls the others' into the archive.
//!
//! Invariant: when a sync succeeds, no session of the user's is on the server that they have forgotten here, and none
//! holds anything that their redaction rules find. That goes for all their projects, and is judged from the server's
//! own copies, so it does not depend on what this machine still has.

mod combine;
pub mod database;
mod memory;
mod names;
mod plan;
mod portable;
mod pull;
mod push;
mod withdraw;

use std::collections::HashMap;

use serde::Serialize;

use self::database::{Database, ListedSession, Rename};
use self::memory::Memory;
use self::names::Names;
use self::plan::LocalSession;
pub use self::withdraw::Selection;
use crate::error::{Error, Result};
use crate::progress::OnProgress;
use crate::project::Project;
use crate::reports::sessions::Row;
use crate::store::state::Forgotten;

/// Sessions in one transaction: enough to save round trips, and few enough to hold in memory.
const BATCH: usize = 50;
/// An error spells out this many problems. The rest are counted.
const MOST_PROBLEMS_SHOWN: usize = 5;

/// Takes the stage, how much is done, and the total.

#[derive(Clone, Copy)]
pub struct Options {
    /// This origin is a project of its own, whatever origins it or the clone had before.
    pub stands_alone: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Done {
    /// New, grown or redacted.
    pub pushed: usize,
    pub pulled: usize,
    /// From the database, at this user's wish.
    pub withdrawn: usize,
    /// From this machine, as their authors withdrew them.
    pub deleted: usize,
    pub warnings: Vec<String>,
    /// What should have been done and was not. The sync does all the rest, and then fails.
    #[serde(skip)]
    problems: Vec<Error>,
}

/// One sync: [`Sync::plan`] finds out what there is to do, and [`Sync::perform`] does it.
pub struct Sync<'a> {
    project: &'a Project,
    database: Database,
    pub origin: String,
    pub author: String,
    /// Why nothing can be pushed or pulled for this project. Withdrawals go through even so.
    pub obstacle: Option<Error>,
    memory: Memory,
    forgotten: Forgotten,
    names: Names,
    renames_to_add: Vec<Rename>,
    renames_to_remove: Vec<Rename>,
    /// By session key, what the server has.
    remote: HashMap<u64, ListedSession>,
    /// By session key, what this machine has.
    local: HashMap<u64, LocalSession>,
    /// The keys of the sessions to push. They are in order of id, so that two writers cannot deadlock.
    due: Vec<u64>,
    /// The same sessions, to show to the user.
    pub preview: Vec<Row>,
    _lock: std::fs::File,
}

impl Sync<'_> {
    /// The user is asked before a project is first shared, and before it is joined to another origin.
    pub fn needs_consent(&self) -> bool {
        self.obstacle.is_none() && (!self.memory.own.consented || !self.renames_to_add.is_empty())
    }

    /// The other origins whose sessions count as this project's.
    pub fn other_names(&self) -> Vec<&str> {
        self.names.iter().filter(|name| *name != self.origin).collect()
    }

    /// Whether the user pushed this session, from any machine, under this address or one that they had before.
    fn is_users(&self, listed: &ListedSession) -> bool {
        self.memory.is_user(&listed.author) || self.memory.has_pushed(listed.key)
    }

    /// The sessions on the server that are not withdrawn and that `is_wanted` accepts, in order of id.
    fn live(&self, is_wanted: impl Fn(&ListedSession) -> bool) -> Vec<&ListedSession> {
        let mut live: Vec<&ListedSession> =
            self.remote.values().filter(|listed| !listed.is_withdrawn() && is_wanted(listed)).collect();
        live.sort_by_key(|listed| &listed.id);
        live
    }

    /// Adds to what is known of the server's sessions, or brings that up to date.
    fn note_remote(&mut self, sessions: Vec<ListedSession>) {
        for listed in sessions {
            self.remote.insert(listed.key, listed);
        }
    }

    /// Asks the server about these sessions, whichever project they are in.
    fn look_up(&mut self, keys: &[u64]) -> Result<()> {
        let sessions = self.database.list_keys(keys)?;
        self.note_remote(sessions);
        Ok(())
    }

    /// Withdraws, pushes and pulls, and records that the user agreed to share this project.
    /// If it is interrupted, the next run does the rest.
    pub fn perform(mut self, progress: OnProgress) -> Result<Done> {
        if let Some(obstacle) = self.obstacle.as_ref().filter(|_| !self.database.has_tables()) {
            return Err(obstacle.clone());
        }
        let mut done = Done { warnings: self.database.migrate()?, ..Done::default() };
        if let Err(error) = self.exchange(&mut done, progress) {
            done.problems.insert(0, error);
        }
        self.memory.store(&self.project.env.sidecar)?;
        done.problems.extend(self.obstacle);
        Ok(done)
    }

    /// Withdrawals and deletions go first, so that a failure to push or pull does not hold them up.
    fn exchange(&mut self, done: &mut Done, progress: OnProgress) -> Result<()> {
        if let Err(error) = self.delete_withdrawn_copies(done) {
            done.problems.push(error);
        }
        self.withdraw_forgotten(done)?;
        if self.obstacle.is_none() {
            self.opt_in(done)?;
        }
        self.push(done, progress)?;
        self.report_texts_of_teammates(done)?;
        if self.obstacle.is_none() {
            self.pull(done, progress)?;
        }
        Ok(())
    }

    /// Records the user's consent and the project's names. That is stored before anything is pushed, so that even after
    /// a kill the machine knows the pushed sessions for the user's own.
    fn opt_in(&mut self, done: &mut Done) -> Result<()> {
        for rename in &self.renames_to_add {
            self.database.add_rename(rename)?;
        }
        for rename in &self.renames_to_remove {
            if !self.database.remove_rename(rename)? {
                let Rename { old_name, new_name } = rename;
                done.problems.push(
                    Error::new(format!("Another role joined {old_name} and {new_name}, so they stay one project"))
                        .hint("Have that role or the database's owner run `brain sync --separate`."),
                );
            }
        }
        self.memory.own.consented = true;
        self.memory.add_clone(&self.origin, self.clone_tie());
        self.memory.store(&self.project.env.sidecar)
    }
}

impl Done {
    /// One error for all that was left undone.
    pub fn outcome(&self) -> Result<()> {
        let Some(first) = self.problems.first() else { return Ok(()) };
        let shown = &self.problems[..self.problems.len().min(MOST_PROBLEMS_SHOWN)];
        let mut lines: Vec<String> = shown.iter().map(|problem| problem.message.clone()).collect();
        if self.problems.len() > shown.len() {
            lines.push(format!("… and {} more", self.problems.len() - shown.len()));
        }
        let mut hints: Vec<&str> = shown.iter().filter_map(|problem| problem.hint.as_deref()).collect();
        hints.dedup();
        Err(Error {
            message: lines.join("\n"),
            hint: Some(hints.join("\n")).filter(|hint| !hint.is_empty()),
            ..first.clone()
        })
    }
}
