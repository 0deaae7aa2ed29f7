//! Takes whole sessions off the server, and tells the user of those that they may not take off.

use std::collections::BTreeMap;

use super::combine::texts_of;
use super::database::ListedSession;
use super::{BATCH, Done, Sync};
use crate::error::{Error, Result};
use crate::privacy::Rule;
use crate::store::archive;
use crate::store::archive::session_key;
use crate::text::{count, hash};

/// Sessions to withdraw that were named on the command line.
pub enum Selection {
    /// All of this project's by one author.
    Author(String),
    Ids(Vec<String>),
}

/// The error for a change that the server skipped.
pub(super) fn refused(listed: &ListedSession) -> Error {
    let ListedSession { id, pushed_by, .. } = listed;
    let cause =
        format!("Session {id} stays on the server as it was: row security lets only the role {pushed_by} change it");
    Error::new(cause).hint(format!(
        "Sync as {pushed_by} or as the database's owner, or have the owner run: \
         UPDATE brain.sessions SET pushed_by = 'YOUR_ROLE' WHERE pushed_by = '{pushed_by}';"
    ))
}

fn keys_of(sessions: Vec<&ListedSession>) -> Vec<u64> {
    sessions.iter().map(|listed| listed.key).collect()
}

impl Sync<'_> {
    /// The keys of the user's sessions that are forgotten here and still on the server.
    pub fn pending_withdrawals(&self) -> Vec<u64> {
        keys_of(self.live(|listed| self.forgotten.sessions.contains(&listed.key) && self.is_users(listed)))
    }

    pub(super) fn withdraw_forgotten(&mut self, done: &mut Done) -> Result<()> {
        self.withdraw(&self.pending_withdrawals(), done)?;
        self.report_forgotten_of_teammates(done);
        Ok(())
    }

    /// Says once for each teammate's session that was forgotten here that the server keeps it.
    fn report_forgotten_of_teammates(&mut self, done: &mut Done) {
        let of_teammates = self.live(|listed| self.forgotten.sessions.contains(&listed.key) && !self.is_users(listed));
        let mut unreported_by_author = BTreeMap::<String, usize>::new();
        for listed in &of_teammates {
            if !self.memory.own.forgotten_here_only.contains(&listed.key) {
                *unreported_by_author.entry(listed.author.clone()).or_default() += 1;
            }
        }
        self.memory.own.forgotten_here_only = keys_of(of_teammates).into_iter().collect();
        for (author, number) in unreported_by_author {
            done.warnings.push(format!(
                "The server keeps {} by {author} that you forgot here. Only the author's `brain forget` withdraws one.",
                count(number, "session")
            ));
        }
    }

    fn withdraw(&mut self, keys: &[u64], done: &mut Done) -> Result<()> {
        let ids: Vec<&str> = keys.iter().map(|key| self.remote[key].id.as_str()).collect();
        let withdrawn = self.database.withdraw(&ids)?;
        for key in keys {
            let listed = self.remote.get_mut(key).expect("the keys are of listed sessions");
            if withdrawn.contains(&listed.id) {
                listed.digest = None;
                done.withdrawn += 1;
            } else {
                done.problems.push(refused(listed));
            }
        }
        Ok(())
    }

    /// The keys of the selected sessions that are not withdrawn yet.
    pub fn select(&mut self, selection: &Selection) -> Result<Vec<u64>> {
        match selection {
            Selection::Author(author) => {
                if let Some(no_origin) = self.obstacle.as_ref().filter(|_| self.origin.is_empty()) {
                    return Err(no_origin.clone());
                }
                Ok(keys_of(self.live(|listed| listed.author == *author && self.names.contains(&listed.project))))
            }
            Selection::Ids(ids) => {
                let keys: Vec<u64> = ids.iter().map(|id| session_key(id)).collect();
                self.look_up(&keys)?;
                if let Some(id) = ids.iter().find(|id| !self.remote.contains_key(&session_key(id))) {
                    return Err(Error::new(format!("The team database has no session {id}")).hint("Give its whole id."));
                }
                Ok(keys_of(self.live(|listed| keys.contains(&listed.key))))
            }
        }
    }

    /// Withdraws what [`Self::select`] found. It shares nothing and opts nothing in.
    pub fn withdraw_selected(mut self, keys: &[u64]) -> Result<Done> {
        let mut done = Done::default();
        if keys.is_empty() {
            return Ok(done);
        }
        done.warnings = self.database.migrate()?;
        if keys.iter().all(|key| self.is_users(&self.remote[key])) || self.database.is_owner()? {
            self.withdraw(keys, &mut done)?;
        } else {
            done.problems.push(
                Error::new("Only the database's owner can withdraw another author's sessions")
                    .hint("Connect as the owner."),
            );
        }
        Ok(done)
    }

    /// After a `brain redact`, says once which teammates' sessions of this project hold the text on the server.
    pub(super) fn report_texts_of_teammates(&mut self, done: &mut Done) -> Result<()> {
        let texts = hash(format!("{:?}", self.forgotten.texts));
        if self.forgotten.texts.is_empty() || self.memory.own.texts_searched_for == texts {
            return Ok(());
        }
        for (author, ids) in self.teammates_sessions_with_removed_text()? {
            done.warnings.push(format!(
                "A text that you redacted stays on the server in {} by {author}, such as {}. \
                 Ask them to run `brain redact` and `brain sync`.",
                count(ids.len(), "session"),
                ids[0]
            ));
        }
        self.memory.own.texts_searched_for = texts;
        Ok(())
    }

    /// The ids of those sessions, by author.
    fn teammates_sessions_with_removed_text(&mut self) -> Result<BTreeMap<String, Vec<String>>> {
        let redactor = self.project.redactor()?;
        let is_removed = |text: &String| redactor.find(text).iter().any(|hit| hit.rule == Rule::Removed);
        let keys = keys_of(self.live(|listed| self.names.contains(&listed.project) && !self.may_redact(listed)));
        let mut holders = BTreeMap::<String, Vec<String>>::new();
        for batch in keys.chunks(BATCH) {
            let ids: Vec<&str> = batch.iter().map(|key| self.remote[key].id.as_str()).collect();
            for fetched in self.database.fetch(&ids)? {
                // One that cannot be read is reported when it is pulled.
                let events = archive::unpack(&fetched.events).unwrap_or_default();
                if events.iter().any(|event| texts_of(event).iter().any(is_removed)) {
                    holders.entry(fetched.author).or_default().push(fetched.id);
                }
            }
        }
        Ok(holders)
    }
}
