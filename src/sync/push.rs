//! Brings the user's sessions on the server up to date: adds what is new, and takes out what is to be redacted.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::combine::combine;
use super::database::{FetchedSession, ListedSession, SharedSession};
use super::memory::clean_mark;
use super::plan::LocalSession;
use super::withdraw::refused;
use super::{BATCH, Done, Sync, portable};
use crate::error::{Error, Result};
use crate::privacy::{Redact, Redacted, Redactor};
use crate::progress::{OnProgress, Progress};
use crate::store::archive;
use crate::store::archive::{Unreadable, session_key};
use crate::transcript::Event;

/// A write is refused when another machine has just written the same session, and is then made again from that copy.
const ATTEMPTS: usize = 3;

/// One session to bring up to date.
struct Job {
    key: u64,
    id: String,
    /// `None` where the server's copy is only to be redacted.
    original: Option<Original>,
}

/// A session as this machine recorded it.
struct Original {
    agent: String,
    events: Vec<Event>,
    stamp: u64,
}

/// What to do about the server's copy of a session.
enum Step {
    Write(Box<SharedSession>),
    /// The server's copy, which has this digest, is as it should be.
    Keep(u64),
    /// It was withdrawn meanwhile.
    Skip,
}

impl Sync<'_> {
    /// A transcript that this machine counts as the user's own is theirs to redact, whatever address it went under.
    pub(super) fn may_redact(&self, listed: &ListedSession) -> bool {
        let is_own = |local: &LocalSession| local.session.author.is_none() && !local.session.is_damaged;
        self.is_users(listed) || self.local.get(&listed.key).is_some_and(is_own)
    }

    /// First redacts the server's copies by the present rules, and then pushes what is due.
    pub(super) fn push(&mut self, done: &mut Done, progress: OnProgress) -> Result<()> {
        let unchecked = self.find_unchecked()?;
        self.push_each(&unchecked, "Checking", done, progress)?;
        self.push_each(&self.due.clone(), "Pushing", done, progress)
    }

    /// The keys of the user's sessions on the server that have not been through the present redaction rules, apart
    /// from those that are pushed anyway. Checks by earlier rules, or of earlier versions, are dropped from memory.
    fn find_unchecked(&mut self) -> Result<Vec<u64>> {
        let rules = self.project.redactor()?.fingerprint();
        let due: HashSet<u64> = self.due.iter().copied().collect();
        let mut unchecked = Vec::new();
        let mut current_marks = HashSet::new();
        for listed in self.live(|listed| self.may_redact(listed) && !self.forgotten.sessions.contains(&listed.key)) {
            let Some(mark) = listed.digest.map(|digest| clean_mark(digest, rules)) else { continue };
            current_marks.insert(mark);
            if !self.memory.is_clean(mark) && !due.contains(&listed.key) {
                unchecked.push(listed.key);
            }
        }
        self.memory.own.clean.retain(|mark| current_marks.contains(mark));
        Ok(unchecked)
    }

    fn push_each(&mut self, keys: &[u64], stage: &'static str, done: &mut Done, progress: OnProgress) -> Result<()> {
        for (number, batch) in keys.chunks(BATCH).enumerate() {
            progress(Progress { stage, done: (number * BATCH) as u64, total: keys.len() as u64 });
            let jobs = batch.iter().map(|key| self.job(*key, done)).collect();
            self.push_batch(jobs, done)?;
        }
        Ok(())
    }

    /// An archive that is damaged is left out, and the server's copy of it is still redacted.
    fn job(&self, key: u64, done: &mut Done) -> Job {
        let Some(local) = self.local.get(&key).filter(|local| self.may_push(local)) else {
            return Job { key, id: self.remote[&key].id.clone(), original: None };
        };
        let id = local.session.id.clone();
        let original = match portable::events(&self.project.env, key) {
            Ok(events) if events.is_empty() => None,
            Ok(events) => Some(Original { agent: local.session.agent.clone(), events, stamp: local.stamp }),
            Err(error) => {
                done.warnings.push(format!("Session {id} was not pushed: {}.", error.message));
                None
            }
        };
        Job { key, id, original }
    }

    /// Writes the sessions, and tries again from the server's new copy where a write was refused.
    fn push_batch(&mut self, mut jobs: Vec<Job>, done: &mut Done) -> Result<()> {
        for _ in 0..ATTEMPTS {
            jobs = self.attempt(jobs, done)?;
            if jobs.is_empty() {
                return Ok(());
            }
            let keys: Vec<u64> = jobs.iter().map(|job| job.key).collect();
            self.look_up(&keys)?;
            jobs.retain(|job| self.is_worth_retrying(job));
        }
        for job in jobs {
            done.problems.push(match self.remote.get(&job.key) {
                Some(listed) => refused(listed),
                None => Error::new(format!("The server did not take session {}", job.id))
                    .hint("Ask the database's owner to check the policies and triggers of brain.sessions."),
            });
        }
        Ok(())
    }

    /// It is not if the session was withdrawn meanwhile, or a teammate with the same transcript pushed it first.
    fn is_worth_retrying(&self, job: &Job) -> bool {
        let Some(listed) = self.remote.get(&job.key) else { return true };
        let only_redacts = job.original.is_none();
        !listed.is_withdrawn() && (only_redacts || self.is_users(listed))
    }

    /// Writes each session that differs from the server's copy, and returns the jobs whose write was refused.
    fn attempt(&mut self, jobs: Vec<Job>, done: &mut Done) -> Result<Vec<Job>> {
        let redactor = self.project.redactor()?;
        let listed = jobs.iter().filter_map(|job| self.remote.get(&job.key));
        let fetched = self.database.fetch(&listed.map(|listed| listed.id.as_str()).collect::<Vec<_>>())?;
        let stored: HashMap<u64, &FetchedSession> = fetched.iter().map(|copy| (session_key(&copy.id), copy)).collect();
        let steps: Vec<Result<Step>> =
            jobs.par_iter().map(|job| next_step(job, stored.get(&job.key).copied(), &redactor)).collect();

        let mut writing = Vec::new();
        let mut sessions = Vec::new();
        for (job, step) in jobs.into_iter().zip(steps) {
            match step {
                Ok(Step::Write(session)) => {
                    writing.push(job);
                    sessions.push(*session);
                }
                Ok(Step::Keep(digest)) => self.remember(&job, digest, &redactor),
                Ok(Step::Skip) => {}
                Err(error) => done.problems.push(error),
            }
        }
        self.write(writing, &sessions, &redactor, done)
    }

    /// Sends `sessions`, which has one for each of `jobs`. Returns the jobs whose write was refused.
    fn write(
        &mut self,
        jobs: Vec<Job>,
        sessions: &[SharedSession],
        redactor: &Redactor,
        done: &mut Done,
    ) -> Result<Vec<Job>> {
        let taken = self.database.push(&self.origin, &self.author, sessions)?;
        let mut refused = Vec::new();
        for (job, session) in jobs.into_iter().zip(sessions) {
            if taken.contains(session.id()) {
                self.remember(&job, session.digest(), redactor);
                if let Some(listed) = self.remote.get_mut(&job.key) {
                    listed.id = session.id().to_owned();
                    listed.digest = Some(session.digest());
                }
                done.pushed += 1;
            } else {
                refused.push(job);
            }
        }
        Ok(refused)
    }

    /// Notes that the server's copy, with this digest, needs nothing more.
    fn remember(&mut self, job: &Job, digest: u64, redactor: &Redactor) {
        self.memory.own.clean.insert(clean_mark(digest, redactor.fingerprint()));
        if let Some(original) = &job.original {
            self.memory.own.pushed.insert(job.key, original.stamp);
        }
    }
}

/// What to do about one session, of which the server has the copy `stored`.
///
/// Without a readable copy, this machine's original is written as it is. Otherwise the two are combined and redacted,
/// and the result is written if it differs from the copy.
fn next_step(job: &Job, stored: Option<&FetchedSession>, redactor: &Redactor) -> Result<Step> {
    let cleaned = |events: Vec<Event>| -> Vec<Redacted<Event>> {
        events.into_iter().map(|event| redactor.clean(event)).collect()
    };
    let write = |agent: &str, events| {
        let id = stored.map_or(&job.id, |copy| &copy.id);
        let session = SharedSession::new(id, agent, events, stored, redactor)?;
        Ok(Step::Write(Box::new(session)))
    };
    let Some(stored) = stored else {
        return match &job.original {
            Some(original) => write(&original.agent, cleaned(original.events.clone())),
            None => Ok(Step::Skip),
        };
    };
    let before = match (archive::unpack(&stored.events), &job.original) {
        (Ok(events), _) => events,
        (Err(Unreadable::Damaged), Some(original)) => return write(&original.agent, cleaned(original.events.clone())),
        (Err(fault), _) => return Err(cannot_redact(&job.id, fault)),
    };
    let mut after = before.clone();
    if let Some(original) = &job.original {
        after.redact(redactor);
        after = combine(after, original.events.clone());
    }
    let after = cleaned(after);
    let is_unchanged = after.iter().map(|event| &**event).eq(&before)
        && redactor.storable_id(&stored.id) == stored.id
        && !redactor.finds_anything_in(&stored.agent);
    if is_unchanged { Ok(Step::Keep(stored.digest)) } else { write(&stored.agent, after) }
}

fn cannot_redact(id: &str, fault: Unreadable) -> Error {
    match fault {
        Unreadable::Damaged => {
            Error::new(format!("Your session {id} is damaged in the database, so it cannot be redacted there"))
                .hint(format!("Sync from the machine that recorded it, or run `brain sync --withdraw {id}`."))
        }
        Unreadable::Newer => {
            Error::new(format!("Your session {id} was pushed by a newer version, so this one cannot redact it"))
                .hint("Upgrade brain.")
        }
    }
}
