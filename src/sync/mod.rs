//! `sync`: pushes this project's sessions to the team's database, and pulls the others' into the archive.

pub mod database;

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use self::database::{Address, Database, Fetched, Listed, Shared};
use crate::error::{Error, Result};
use crate::identity::Place;
use crate::ops::Project;
use crate::ops::history::sessions::Row;
use crate::ops::history::{Filter, History, Opening, forget};
use crate::privacy::Redactor;
use crate::repo::files::{self, Durability};
use crate::sidecar::archive::{self, Archived, Header, Pulled, session_key};
use crate::sidecar::index::{Freshness, WriteLock, catalog};
use crate::sidecar::state::{self, Forgotten};
use crate::text::{hash, short_hash};
use crate::transcript::{Access, Body, Event};

/// Sessions in one transaction.
const BATCH: usize = 50;

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
struct Memory {
    consented: bool,
    /// By session key: the archive file's stamp when it was last offered, and the digest when it was last pulled.
    pushed: HashMap<u64, u64>,
    pulled: HashMap<u64, u64>,
}

#[derive(Debug, Default, Serialize)]
pub struct Done {
    pub pushed: usize,
    pub pulled: usize,
    /// From the database, at this user's wish.
    pub withdrawn: usize,
    /// From this machine, as their authors withdrew them.
    pub deleted: usize,
    pub warnings: Vec<String>,
}

pub struct Sync<'a> {
    project: &'a Project,
    database: Database,
    pub origin: String,
    pub author: String,
    memory: Memory,
    memory_path: PathBuf,
    remote: Vec<Listed>,
    local: HashMap<u64, catalog::Session>,
    /// The sessions that are new or have changed, in order of id, each with its stamp.
    outgoing: Vec<(u64, u64)>,
    pub preview: Vec<Row>,
    redactor: std::sync::Arc<Redactor>,
    forgotten: Forgotten,
    expires: bool,
    _lock: std::fs::File,
}

impl<'a> Sync<'a> {
    /// Finds out what there is to do, and writes nothing to the database.
    pub fn plan(project: &'a Project, address: &Address, progress: &dyn Fn(&'static str, u64, u64)) -> Result<Self> {
        let (home, git, origin) = (&project.env.sidecar, project.git()?, project.identity().here.origin.clone());
        if origin.is_empty() {
            return Err(Error::new("This repository has no origin, by which teammates' clones are matched")
                .hint("Add one with `git remote add origin URL`."));
        }
        let author =
            git.setting("user.email").map(|email| email.trim().to_lowercase()).filter(|email| !email.is_empty());
        let author = author.ok_or_else(|| {
            Error::new("Git has no user.email, which says whose sessions these are")
                .hint("Set it with `git config user.email ADDRESS`.")
        })?;
        let mut database = Database::open(address)?;
        home.create(&home.state())?;
        let lock = files::lock(&home.state().join("sync.lock"))?;
        let memory_path =
            home.state().join(format!("sync-{}.json", short_hash(format!("{} {origin}", address.name), 16)));
        let (memory, forgotten, remote) =
            (state::read::<Memory>(&memory_path)?, Forgotten::read(home)?, database.list(&origin)?);
        let privacy = project.settings(None)?.privacy;
        if !privacy.enabled
            || privacy.exclude_projects.iter().any(|pattern| project.identity().here.is_named_by(pattern))
        {
            return Err(Error::new("Your settings keep this project's transcripts out of brain")
                .hint("Change `session.enabled` or `exclude_projects` to sync it."));
        }
        let on_server: HashMap<&str, &Listed> = remote.iter().map(|listed| (listed.id.as_str(), listed)).collect();
        let rules = format!("{:?} {:?}", privacy.redact, forgotten.texts);
        let ((local, outgoing, preview), _) =
            History::run(project, Opening { searches: false, progress, ..Opening::default() }, |history| {
                let (mut local, lengths) = (history.transcripts(&Filter::default())?, archive::list(home));
                local.sort_by(|a, b| a.id.cmp(&b.id));
                let stamp = |session: &catalog::Session| hash(format!("{:?} {rules}", lengths.get(&session.key)));
                // A folder that once held another repository, or none, has sessions that are not this project's to share.
                let is_of_origin = |session: &catalog::Session| {
                    history.places.get(&session.place).is_some_and(|place| {
                        place.origin == origin || (place.origin.is_empty() && !place.worktree.is_empty())
                    })
                };
                let is_due = |session: &&catalog::Session| match on_server.get(session.id.as_str()) {
                    _ if session.is_pulled || !is_of_origin(session) => false,
                    Some(listed) => {
                        listed.author == author
                            && listed.digest.is_some()
                            && memory.pushed.get(&session.key) != Some(&stamp(session))
                    }
                    None => true,
                };
                let (outgoing, preview): (Vec<_>, Vec<_>) = local
                    .iter()
                    .filter(is_due)
                    .map(|session| ((session.key, stamp(session)), history.row(None, Some(session))))
                    .collect();
                Ok((local.into_iter().map(|session| (session.key, session)).collect(), outgoing, preview))
            })?;
        let (redactor, expires) = (project.redactor()?, privacy.retention_days.is_some());
        Ok(Self {
            project,
            database,
            origin,
            author,
            memory,
            memory_path,
            remote,
            local,
            outgoing,
            preview,
            redactor,
            forgotten,
            expires,
            _lock: lock,
        })
    }

    pub fn has_consent(&self) -> bool {
        self.memory.consented
    }

    pub fn count_by(&self, author: &str) -> usize {
        self.remote.iter().filter(|listed| listed.author == author && listed.digest.is_some()).count()
    }

    /// For the database's owner. It shares nothing and opts nothing in.
    pub fn withdraw_author(mut self, author: &str) -> Result<usize> {
        if author != self.author && !self.database.is_owner()? {
            return Err(Error::new("Only the database's owner can withdraw another author's sessions")
                .hint("Connect as the owner."));
        }
        self.database.withdraw(author, &[], Some(&self.origin))
    }

    /// Opts the project in. Whatever stops it, the next run does the rest.
    pub fn perform(mut self, progress: &dyn Fn(&'static str, u64, u64)) -> Result<Done> {
        let (before, mut done) = (self.memory.clone(), Done::default());
        self.database.migrate()?;
        self.memory.consented = true;
        let outcome = self.push(&mut done, progress).and_then(|()| self.pull(&mut done, progress));
        if self.memory != before {
            state::write(&self.project.env.sidecar, &self.memory_path, &self.memory, Durability::Synced)?;
        }
        outcome?;
        let is_copy = |key: &u64| self.local.get(key).is_some_and(|session| session.is_pulled);
        let gone: Vec<u64> = self
            .remote
            .iter()
            .filter(|listed| listed.digest.is_none())
            .map(|listed| session_key(&listed.id))
            .filter(is_copy)
            .collect();
        done.deleted = gone.len();
        if !gone.is_empty() {
            forget::sessions(self.project, &gone)?;
        } else if done.pulled > 0 {
            History::run(
                self.project,
                Opening { freshness: Freshness::Thorough, progress, ..Opening::default() },
                |_| Ok(()),
            )?;
        }
        Ok(done)
    }

    fn push(&mut self, done: &mut Done, progress: &dyn Fn(&'static str, u64, u64)) -> Result<()> {
        if !self.forgotten.sessions.is_empty() {
            done.withdrawn =
                self.database.withdraw(&self.author, &Vec::from_iter(self.forgotten.sessions.iter().copied()), None)?;
        }
        for (number, batch) in self.outgoing.chunks(BATCH).enumerate() {
            progress("Pushing", (number * BATCH) as u64, self.outgoing.len() as u64);
            let shared = batch
                .iter()
                .filter_map(|(key, _)| self.shared(&self.local[key]).transpose())
                .collect::<Result<Vec<_>>>()?;
            done.pushed += self.database.push(&self.origin, &self.author, &shared)?;
            self.memory.pushed.extend(batch.iter().copied());
        }
        Ok(())
    }

    /// The archived session, which is redacted already, without this machine's folders.
    fn shared(&self, session: &catalog::Session) -> Result<Option<Shared>> {
        let Some(mut archived) = Archived::open(&archive::path(&self.project.env.sidecar, session.key))? else {
            return Ok(None);
        };
        let user_home = self.project.env.user_home.as_deref().map(files::slashed).unwrap_or_default();
        let portable = |place: &Place, text: &mut String| {
            for (folder, short) in [(&place.worktree, "."), (&place.repository, "."), (&user_home, "~")]
                .into_iter()
                .filter(|(folder, _)| folder.len() > 1)
            {
                if text.contains(folder.as_str()) {
                    *text = without_folder(text, folder, short);
                }
            }
        };
        let (mut place, mut events, mut messages, mut files) =
            (Place::default(), Vec::new(), Vec::new(), std::collections::BTreeMap::new());
        archived.each(|mut event, _| {
            match &mut event.body {
                Body::Place(own) => return place = own.clone(),
                Body::Call(call) => call.files.iter_mut().for_each(|(path, _)| *path = place.relative(path)),
                _ => {}
            }
            event.body.texts_mut().into_iter().for_each(|text| portable(&place, text));
            match &event.body {
                Body::Prompt(text) => messages.push(("user", text.clone(), event.time)),
                Body::Reply(text) => messages.push(("assistant", text.clone(), event.time)),
                Body::Call(call) => call
                    .files
                    .iter()
                    .for_each(|(path, access)| *files.entry(path.clone()).or_default() |= *access == Access::Changed),
                _ => {}
            }
            events.push(self.redactor.clean(event));
        })?;
        let (events, mut summary) =
            (archive::pack(&events).map_err(|cause| Error::new(cause.to_string()))?, session.title.clone());
        portable(&place, &mut summary);
        Ok(Some(Shared {
            id: session.id.clone(),
            key: session.key,
            task: session.task.clone(),
            agent: session.agent.clone(),
            started: session.started,
            ended: session.ended,
            summary,
            tokens: session
                .spending
                .iter()
                .map(|(_, spend)| spend.tokens.prompt().saturating_add(spend.tokens.output))
                .fold(0, u64::saturating_add),
            digest: hash(&events),
            events,
            messages,
            files: files
                .into_iter()
                .map(|(path, changed): (String, bool)| (path, if changed { "modified" } else { "discussed" }))
                .collect(),
        }))
    }

    fn pull(&mut self, done: &mut Done, progress: &dyn Fn(&'static str, u64, u64)) -> Result<()> {
        let home = &self.project.env.sidecar;
        let is_wanted = |listed: &&Listed| {
            let key = session_key(&listed.id);
            let is_unchanged = self.memory.pulled.get(&key) == listed.digest.as_ref();
            let lacks =
                self.local.get(&key).map_or(!(is_unchanged && self.expires), |own| own.is_pulled && !is_unchanged);
            listed.digest.is_some() && lacks && !self.forgotten.sessions.contains(&key)
        };
        let wanted: Vec<&str> = self.remote.iter().filter(is_wanted).map(|listed| listed.id.as_str()).collect();
        for (number, ids) in wanted.chunks(BATCH).enumerate() {
            progress("Pulling", (number * BATCH) as u64, wanted.len() as u64);
            let (batch, lock) = (self.database.fetch(ids)?, WriteLock::wait(home)?);
            home.create(&home.archive())?;
            for Fetched { id, agent, author, digest, events } in batch {
                let (key, path) = (session_key(&id), archive::path(home, session_key(&id)));
                // What this machine recorded itself is never replaced, whichever project it is in.
                if Archived::open(&path)?.is_some_and(|old| old.header.pulled.is_none()) {
                    continue;
                }
                let Ok(mut events) = archive::unpack(&events) else {
                    done.warnings.push(format!("Session {id} is damaged in the database, so it was left out."));
                    continue;
                };
                events.retain(|event| !matches!(event.body, Body::Place(_) | Body::Output(_)));
                let place = Body::Place(Place { origin: self.origin.clone(), ..Place::default() });
                events.insert(0, Event { key: key ^ 1, time: 0, by_subagent: false, body: place });
                // One that changed without growing was redacted, and its old words must leave the index's pages too.
                if self.local.get(&key).is_some_and(|old| events.iter().all(|event| event.time <= old.ended)) {
                    lock.wipe(home)?;
                }
                archive::replace(
                    &path,
                    &self.redactor.clean(Header {
                        id,
                        agent,
                        pulled: Some(Pulled { is_own: author == self.author, author }),
                        ..Header::default()
                    }),
                    &events.into_iter().map(|event| self.redactor.clean(event)).collect::<Vec<_>>(),
                )?;
                self.memory.pulled.insert(key, digest);
                done.pulled += 1;
            }
        }
        Ok(())
    }
}

/// `text` with `short` for each mention of `folder` itself, but not of a longer name.
fn without_folder(text: &str, folder: &str, short: &str) -> String {
    let mut parts = text.split(folder);
    let mut result = parts.next().unwrap_or_default().to_owned();
    for after in parts {
        let is_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
        let is_whole = !result.ends_with(is_name) && !after.starts_with(is_name);
        result.extend([if is_whole { short } else { folder }, after]);
    }
    result
}
