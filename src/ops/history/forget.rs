//! Takes sessions or a text off the disk, and keeps them from being imported again.

use super::{History, Opening};
use crate::error::{IoContext, Result};
use crate::ops::Project;
use crate::privacy::redactor::Banned;
use crate::repo::files::{self, Durability};
use crate::sidecar::archive::{self, Archived};
use crate::sidecar::index::{Freshness, WriteLock};
use crate::sidecar::state::{self, Forgotten};

/// The agent's own files are never changed.
pub fn sessions(project: &Project, keys: &[u64]) -> Result<()> {
    let home = &project.env.sidecar;
    amend(project, |forgotten| {
        for key in keys {
            forgotten.sessions.insert(*key);
            Archived::open(&archive::path(home, *key))?
                .iter_mut()
                .for_each(|archived| archived.each(|event, _| _ = forgotten.events.insert(event.key)));
        }
        Ok(())
    })
}

pub fn text(project: &Project, text: &str) -> Result<()> {
    amend(project, |forgotten| {
        forgotten.texts.extend(Banned::of(text).filter(|banned| !forgotten.texts.contains(banned)));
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
    // A kill in the middle of a rewrite leaves a copy of a session under this ending.
    for path in
        files::list(&home.archive()).into_iter().filter(|path| path.extension().is_some_and(|ending| ending == "tmp"))
    {
        files::remove_if_present(&path).cannot("delete", &path)?;
    }
    drop(lock);
    History::run(project, Opening { freshness: Freshness::Thorough, ..Opening::default() }, |_| Ok(())).map(drop)
}

/// The number of archived sessions that hold `text`.
pub fn sessions_holding(project: &Project, text: &str) -> Result<usize> {
    let home = &project.env.sidecar;
    let (mut count, Some(banned)) = (0, Banned::of(text)) else { return Ok(0) };
    for key in archive::list(home).into_keys() {
        let mut holds = false;
        Archived::open(&archive::path(home, key))?.iter_mut().for_each(|archived| {
            archived.each(|mut event, _| holds |= event.body.texts_mut().iter().any(|own| banned.find(own).is_some()))
        });
        count += usize::from(holds);
    }
    Ok(count)
}
