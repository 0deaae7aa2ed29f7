//! Finds out what a sync has to do, and writes nothing to the database.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::database::{Address, Database, Rename};
use super::memory::Memory;
use super::names::Names;
use super::{Options, Sync};
use crate::error::{Error, Result};
use crate::files;
use crate::identity::origin::canonical;
use crate::identity::{Place, Tie};
use crate::progress::OnProgress;
use crate::project::Project;
use crate::reports::sessions;
use crate::reports::sessions::Row;
use crate::search::scope::{Filter, Scope, ScopeOptions};
use crate::store::state::Forgotten;
use crate::store::{archive, catalog};

/// A session of this project that this machine has.
pub struct LocalSession {
    pub session: catalog::IndexedSession,
    place: Place,
    /// Changes whenever its archive file does.
    pub stamp: u64,
}

impl<'a> Sync<'a> {
    pub fn plan(project: &'a Project, address: &Address, options: Options, progress: OnProgress) -> Result<Self> {
        let home = &project.env.sidecar;
        let origin = project.identity().origin().unwrap_or_default().to_owned();
        let author = project.git()?.setting("user.email").unwrap_or_default().trim().to_lowercase();
        let obstacle = obstacle(project, &origin, &author)?;
        home.create(&home.state())?;
        let lock = files::lock(&home.state().join("sync.lock"))?;
        let mut memory = Memory::read(home, &address.name, &origin)?;
        if !author.is_empty() {
            memory.add_author(&author);
        }
        let mut sync = Self {
            project,
            database: Database::open(address)?,
            origin,
            author,
            obstacle,
            memory,
            forgotten: Forgotten::read(home)?,
            names: Names::default(),
            renames_to_add: Vec::new(),
            renames_to_remove: Vec::new(),
            remote: HashMap::new(),
            local: HashMap::new(),
            due: Vec::new(),
            preview: Vec::new(),
            _lock: lock,
        };
        let scope_options = ScopeOptions { searches: false, progress, ..ScopeOptions::default() };
        Scope::run(project, scope_options, |scope| {
            sync.local = local_sessions(scope)?;
            sync.find_names(options)?;
            sync.due = sync.due_sessions();
            let row = |key: &u64| -> Row { sessions::row(scope, None, Some(&sync.local[key].session)) };
            sync.preview = sync.due.iter().map(row).collect();
            Ok(())
        })?;
        Ok(sync)
    }

    /// Settles which origins are this project, and lists the server's sessions accordingly.
    fn find_names(&mut self, options: Options) -> Result<()> {
        let mut renames = self.database.renames()?;
        if options.stands_alone {
            let involves_us = |rename: &mut Rename| [&rename.old_name, &rename.new_name].contains(&&self.origin);
            self.renames_to_remove = renames.extract_if(.., involves_us).collect();
        }
        self.names = Names::of(&self.origin, &renames);
        self.list_remote()?;

        // Only a clone's first sync under an origin joins it to others, so that a join which was undone stays so.
        let is_first = self.memory.has_synced_as(&self.origin, self.clone_tie()) != Some(true);
        if is_first && !options.stands_alone && self.obstacle.is_none() {
            let rename = |old_name| Rename { old_name, new_name: self.origin.clone() };
            self.renames_to_add = self.former_names().into_iter().map(rename).collect();
        }
        if !self.renames_to_add.is_empty() {
            self.names = Names::of(&self.origin, &[renames, self.renames_to_add.clone()].concat());
            self.list_remote()?;
        }
        Ok(())
    }

    pub(super) fn clone_tie(&self) -> Tie {
        self.project.identity().here.tie
    }

    fn ran_in_this_clone(&self, local: &LocalSession) -> bool {
        matches!(local.place.tie, Tie::Clone(_)) && local.place.tie == self.clone_tie()
    }

    /// The origins that this clone has synced under, and that the server does not know to be this project.
    ///
    /// Having had an origin is not enough, as people clone a starter repository and point it at a new project.
    /// Version 1 kept no record of clones, so there the evidence is a session of this clone that was pushed.
    fn former_names(&self) -> BTreeSet<String> {
        let has_synced_as = |origin: &str| self.memory.has_synced_as(origin, self.clone_tie());
        let former_origins = self.project.identity().former_origins().iter();
        let mut former: BTreeSet<String> =
            former_origins.filter(|origin| has_synced_as(origin) == Some(true)).cloned().collect();
        for (key, local) in &self.local {
            let Some(listed) = self.remote.get(key) else { continue };
            if self.ran_in_this_clone(local) && self.memory.has_pushed(*key) {
                let name = canonical(&listed.project);
                if has_synced_as(&name).is_none() {
                    former.insert(name);
                }
            }
        }
        former.retain(|name| !self.names.contains(name));
        former
    }

    /// Lists this project's sessions, the user's own in every project, and all that are withdrawn.
    pub(super) fn list_remote(&mut self) -> Result<()> {
        let labels = self.database.labels()?;
        let projects: Vec<&str> =
            labels.projects.iter().map(String::as_str).filter(|project| self.names.contains(project)).collect();
        let authors: Vec<&str> =
            labels.authors.iter().map(String::as_str).filter(|author| self.memory.is_user(author)).collect();
        let sessions = self.database.list(&projects, &authors)?;
        self.remote.clear();
        self.note_remote(sessions);

        // A session of this machine may have been pushed under an origin and an address that it no longer has.
        let known = self.local.keys().copied().chain(self.memory.pushed_keys());
        let unlisted: HashSet<u64> = known.filter(|key| !self.remote.contains_key(key)).collect();
        self.look_up(&Vec::from_iter(unlisted))
    }

    /// The keys of the sessions to share that are new or have changed, in order of id.
    fn due_sessions(&self) -> Vec<u64> {
        let is_due = |local: &&LocalSession| {
            let key = &local.session.key;
            let is_up_to_date = self.remote.contains_key(key) && self.memory.own.pushed.get(key) == Some(&local.stamp);
            !is_up_to_date && self.may_push(local)
        };
        let mut due: Vec<&LocalSession> = self.local.values().filter(is_due).collect();
        due.sort_by_key(|local| &local.session.id);
        due.iter().map(|local| local.session.key).collect()
    }

    /// Whether this machine's copy of a session is one to share.
    pub(super) fn may_push(&self, local: &LocalSession) -> bool {
        let LocalSession { session, place, .. } = local;
        if self.obstacle.is_some() || self.is_copy(session) {
            return false;
        }
        match self.remote.get(&session.key) {
            Some(listed) => !listed.is_withdrawn() && self.is_users(listed) && self.names.contains(&listed.project),
            // Sessions from before `git init`, and those of another clone of a former origin, are not ours to share.
            None => {
                let ran_before_origin_was_added = place.origin.is_empty() && !place.worktree.is_empty();
                self.ran_in_this_clone(local) || self.names.has_origin_of(place) || ran_before_origin_was_added
            }
        }
    }
}

/// Why this project's sessions cannot be shared, if they cannot.
fn obstacle(project: &Project, origin: &str, author: &str) -> Result<Option<Error>> {
    let privacy = project.settings(None)?.privacy;
    let is_excluded = project.identity().here.is_named_by_any(&privacy.exclude_projects);
    let error = if origin.is_empty() {
        Error::new("This repository has no origin, by which teammates' clones are matched")
            .hint("Add one with `git remote add origin URL`.")
    } else if author.is_empty() {
        Error::new("Git has no user.email, which says whose sessions these are")
            .hint("Set it with `git config user.email ADDRESS`.")
    } else if !privacy.enabled || is_excluded {
        Error::new("Your settings keep this project's transcripts out of brain").hint(
            "Change `session.enabled` or `exclude_projects` to sync it. \
             What was pushed before stays until you run `brain sync --withdraw-author EMAIL`.",
        )
    } else {
        return Ok(None);
    };
    Ok(Some(error))
}

fn local_sessions(scope: &Scope) -> Result<HashMap<u64, LocalSession>> {
    let stamps = archive::list(&scope.project.env.sidecar);
    let mut sessions = HashMap::new();
    for session in scope.transcripts(&Filter::default())? {
        let Some(&stamp) = stamps.get(&session.key) else { continue };
        let place = scope.places[&session.place].clone();
        sessions.insert(session.key, LocalSession { session, place, stamp });
    }
    Ok(sessions)
}
