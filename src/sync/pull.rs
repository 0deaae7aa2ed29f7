//! Keeps this machine's copies of the others' sessions up to date.

use std::collections::HashMap;

use super::combine::extends;
use super::database::{FetchedSession, ListedSession};
use super::{BATCH, Done, Sync};
use crate::erase::forget;
use crate::error::Result;
use crate::identity::Place;
use crate::privacy::{Redacted, Redactor};
use crate::progress::{OnProgress, Progress};
use crate::search::index::{Freshness, WriteLock};
use crate::search::scope::{Scope, ScopeOptions};
use crate::store::archive::{Archived, Header, Pulled, Unreadable, session_key};
use crate::store::{archive, catalog, filing, generated};
use crate::transcript::{Body, Event};

impl Sync<'_> {
    /// Whether a session is a pulled copy. Damage may have taken the header that says so.
    pub(super) fn is_copy(&self, session: &catalog::IndexedSession) -> bool {
        session.is_pulled || (session.is_damaged && self.memory.has_only_pulled(session.key))
    }

    /// As [`Self::is_copy`], judged from the session's archive file instead of the index.
    fn is_archived_copy(&self, key: u64, archived: &Archived) -> bool {
        archived.header.pulled.is_some() || (archived.is_surely_damaged() && self.memory.has_only_pulled(key))
    }

    /// Deletes the pulled copies of withdrawn sessions. It looks in the archive, since a pull that was cut short
    /// leaves copies that are not indexed yet.
    pub(super) fn delete_withdrawn_copies(&mut self, done: &mut Done) -> Result<()> {
        let mut keys = Vec::new();
        for listed in self.remote.values().filter(|listed| listed.is_withdrawn()) {
            let archived = Archived::open(&archive::path(&self.project.env.sidecar, listed.key))?;
            if archived.is_some_and(|archived| self.is_archived_copy(listed.key, &archived)) {
                keys.push(listed.key);
            }
        }
        if !keys.is_empty() {
            forget::sessions(self.project, &keys)?;
            done.deleted = keys.len();
        }
        Ok(())
    }

    /// Fetches what is new or has changed. What has arrived is indexed even if the rest fails.
    pub(super) fn pull(&mut self, done: &mut Done, progress: OnProgress) -> Result<()> {
        let sessions_expire = self.project.settings(None)?.privacy.retention_days.is_some();
        let wanted: Vec<String> = self
            .live(|listed| self.needs_pulling(listed, sessions_expire))
            .iter()
            .map(|listed| listed.id.clone())
            .collect();
        let outcome = self.pull_each(&wanted, done, progress);
        if done.pulled > 0 {
            let options = ScopeOptions { freshness: Freshness::Thorough, progress, ..ScopeOptions::default() };
            Scope::run(self.project, options, |_| Ok(()))?;
        }
        outcome
    }

    /// Whether this machine lacks the server's version of a session. If sessions expire here, an unchanged one that
    /// was pulled and is gone was deleted for its age, and is not fetched again.
    fn needs_pulling(&self, listed: &ListedSession, sessions_expire: bool) -> bool {
        if !self.names.contains(&listed.project) || self.forgotten.sessions.contains(&listed.key) {
            return false;
        }
        let has_changed = self.memory.own.pulled.get(&listed.key) != listed.digest.as_ref();
        match self.local.get(&listed.key) {
            Some(local) => self.is_copy(&local.session) && (has_changed || local.session.is_damaged),
            None => has_changed || !sessions_expire || archive::path(&self.project.env.sidecar, listed.key).exists(),
        }
    }

    fn pull_each(&mut self, ids: &[String], done: &mut Done, progress: OnProgress) -> Result<()> {
        let home = &self.project.env.sidecar;
        for (number, batch) in ids.chunks(BATCH).enumerate() {
            progress(Progress { stage: "Pulling", done: (number * BATCH) as u64, total: ids.len() as u64 });
            let fetched = self.database.fetch(&batch.iter().map(String::as_str).collect::<Vec<_>>())?;
            let lock = WriteLock::wait(home)?;
            home.create(&home.archive())?;
            for session in fetched {
                self.store(session, &lock, done)?;
            }
        }
        Ok(())
    }

    /// Puts a fetched session into the archive, in place of any earlier copy.
    fn store(&mut self, session: FetchedSession, lock: &WriteLock, done: &mut Done) -> Result<()> {
        let FetchedSession { id, agent, author, digest, events } = session;
        let home = &self.project.env.sidecar;
        let redactor = self.project.redactor()?;
        let key = session_key(&id);
        let path = archive::path(home, key);
        // A file that was emptied has nothing to lose.
        let old = Archived::open(&path)?.filter(|old| old.stamp.size > 0);
        // What this machine recorded itself is never replaced, whichever project it is in.
        if old.as_ref().is_some_and(|old| !self.is_archived_copy(key, old)) {
            return Ok(());
        }
        let events = match archive::unpack(&events) {
            Ok(events) => self.for_this_machine(key, events, &redactor),
            Err(fault) => {
                done.warnings.push(not_pulled(&id, fault));
                return Ok(());
            }
        };
        if old.is_some_and(|old| old.header.id != redactor.storable_id(&id) || loses_text(old, &events)) {
            // Text was taken out, so it must also go from the index's files and from what an LLM wrote about it.
            lock.wipe(home)?;
            generated::remove_about(home, key)?;
        }
        let pulled = Pulled { is_own: self.memory.is_user(&author), author };
        let header = Header { id, agent, pulled: Some(pulled), ..Header::default() };
        archive::replace(&path, &redactor.clean(header), &events)?;
        self.memory.own.pulled.insert(key, digest);
        done.pulled += 1;
        Ok(())
    }

    /// Places a session in this project, and applies the user's own rules to it.
    fn for_this_machine(&self, key: u64, mut events: Vec<Event>, redactor: &Redactor) -> Vec<Redacted<Event>> {
        events.retain(|event| !matches!(event.body, Body::Place(_) | Body::Output(_)));
        let place = Body::Place(Place { origin: self.origin.clone(), ..Place::default() });
        events.insert(0, Event { key: key ^ filing::PLACE_EVENT, time: 0, by_subagent: false, body: place });
        events.into_iter().map(|event| redactor.clean(event)).collect()
    }
}

fn not_pulled(id: &str, fault: Unreadable) -> String {
    match fault {
        Unreadable::Damaged => format!("Session {id} is damaged in the database, so it was left out."),
        Unreadable::Newer => format!("Session {id} was pushed by a newer version. Upgrade brain to pull it."),
    }
}

/// Whether `old` has text that `new` lacks, as when its author has redacted it. A damaged one may have.
fn loses_text(mut old: Archived, new: &[Redacted<Event>]) -> bool {
    let new: HashMap<u64, &Event> = new.iter().map(|event| (event.key, &**event)).collect();
    let mut is_all_kept = true;
    let read = old.each(|event, _| is_all_kept &= new.get(&event.key).is_some_and(|later| extends(later, &event)));
    read.is_err() || old.is_damaged() || !is_all_kept
}
