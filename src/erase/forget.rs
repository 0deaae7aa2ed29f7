//! Takes sessions or a text off the disk, and keeps them from being imported again.

use crate::error::{Error, Result};
use crate::files::Durability;
use crate::identity::Identity;
use crate::privacy::Banned;
use crate::project::Project;
use crate::search::index::{Freshness, WriteLock};
use crate::search::scope::{Filter, Scope, ScopeOptions};
use crate::store::archive::Archived;
use crate::store::catalog::IndexedSession;
use crate::store::state::Forgotten;
use crate::store::{archive, cleaning, state};
use crate::transcript::Body;

/// Which sessions the user wants forgotten.
pub struct Selection<'a> {
    pub ids: &'a [String],
    /// A project's folder or name.
    pub project: Option<&'a str>,
    pub filter: &'a Filter,
}

impl Selection<'_> {
    /// The transcripts that the ids name, else those that pass the filter and are of the named project.
    pub fn transcripts(&self, scope: &Scope) -> Result<Vec<IndexedSession>> {
        if !self.ids.is_empty() {
            return self.ids.iter().map(|id| transcript_of(scope, id)).collect();
        }
        let mut transcripts = scope.transcripts(self.filter)?;
        if let Some(name) = self.project {
            let folder = scope.project.workspace.absolute(name.as_ref());
            let own_places = folder.is_dir().then(|| scope.places_of(&Identity::of(&folder)));
            transcripts.retain(|transcript| match &own_places {
                Some(keys) => keys.contains(&transcript.place),
                None => scope.places.get(&transcript.place).is_some_and(|place| place.is_named_by(name)),
            });
        }
        Ok(transcripts)
    }
}

fn transcript_of(scope: &Scope, id: &str) -> Result<IndexedSession> {
    crate::reports::sessions::find(scope, id)?.transcript.ok_or_else(|| {
        Error::new(format!("Session {id} has no transcript"))
            .hint("To take text out of the brain, edit it or use `brain redact`.")
    })
}

/// Forgets the sessions with these `keys`. The agent's own files are never changed.
pub fn sessions(project: &Project, keys: &[u64]) -> Result<()> {
    let home = &project.env.sidecar;
    amend(project, |forgotten| {
        for key in keys {
            forgotten.sessions.insert(*key);
            if let Some(mut archived) = Archived::open(&archive::path(home, *key))? {
                archived.each(|event, _| _ = forgotten.events.insert(event.key))?;
            }
        }
        Ok(())
    })?;
    catch_up(project).map(drop)
}

/// From now on the redactor removes `text`. What is already stored follows with [`catch_up`].
pub fn ban(project: &Project, text: &str) -> Result<()> {
    amend(project, |forgotten| {
        for form in Banned::every_form_of(text) {
            if !forgotten.texts.contains(&form) {
                forgotten.texts.push(form);
            }
        }
        Ok(())
    })
}

/// What is forgotten is recorded first, so that after a kill the next command finishes the job.
fn amend(project: &Project, change: impl FnOnce(&mut Forgotten) -> Result<()>) -> Result<()> {
    let home = &project.env.sidecar;
    let lock = WriteLock::wait(home)?;
    let mut forgotten = Forgotten::read(home)?;
    change(&mut forgotten)?;
    state::write(home, &Forgotten::path(home), &forgotten, Durability::Synced)?;
    lock.wipe(home)?;
    cleaning::remove_leftovers(home)
}

/// Takes what is forgotten out of the sidecar. Returns the problems met on the way.
pub fn catch_up(project: &Project) -> Result<Vec<String>> {
    let options = ScopeOptions { freshness: Freshness::Thorough, ..ScopeOptions::default() };
    Ok(Scope::run(project, options, |scope| Ok(scope.index.tally.problems.clone()))?.answer)
}

/// Whether any archived session holds what `holds` looks for.
pub fn is_in_archive(project: &Project, holds: impl Fn(&str) -> bool) -> Result<bool> {
    let home = &project.env.sidecar;
    for key in archive::list(home).into_keys() {
        let Some(mut archived) = Archived::open(&archive::path(home, key))? else { continue };
        let mut is_found = holds(&archived.header.id);
        archived.each(|event, _| is_found = is_found || has_text(event.body, &holds))?;
        if is_found {
            return Ok(true);
        }
    }
    Ok(false)
}

fn has_text(mut body: Body, holds: impl Fn(&str) -> bool) -> bool {
    match &body {
        Body::Place(place) => holds(&place.cwd) || holds(&place.origin),
        _ => body.texts_mut().iter().any(|text| holds(text)),
    }
}
