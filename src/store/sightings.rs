//! Which clones `brain` has seen in each folder. A session may be imported only after its folder was renamed or
//! given to another repository, and this still tells whose it was.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Home, state};
use crate::error::{IoContext, Result};
use crate::files::{self, Durability, slashed};
use crate::identity::{Place, Tie};
use crate::privacy::{Redact, Redactor};
use crate::text::short_hash;

/// The clones of one folder, oldest first.
#[derive(Default, Serialize, Deserialize)]
struct Sightings {
    clones: Vec<Sighting>,
}

#[derive(Serialize, Deserialize)]
struct Sighting {
    place: Place,
    tie: Tie,
    /// When its working tree was made.
    since: SystemTime,
}

impl Sighting {
    fn tied_place(&self) -> Place {
        Place { tie: self.tie, ..self.place.clone() }
    }
}

impl Redact for Sightings {
    fn redact(&mut self, redactor: &Redactor) {
        for Sighting { place, tie: _, since: _ } in &mut self.clones {
            place.redact(redactor);
        }
    }
}

fn folder(home: &Home) -> PathBuf {
    home.state().join("sightings")
}

fn path(home: &Home, worktree: &Path) -> PathBuf {
    folder(home).join(short_hash(slashed(worktree), 16))
}

fn made(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.created()).ok()
}

/// Whether `here` is a clone, and is not on record as it is now.
pub fn is_new(home: &Home, here: &Place) -> bool {
    let is_latest = |known: Sightings| known.clones.last().is_some_and(|last| last.tied_place().key() == here.key());
    matches!(here.tie, Tie::Clone(_)) && !state::read(&path(home, Path::new(&here.worktree))).is_ok_and(is_latest)
}

/// `place` with every name in it replaced by a stand-in, so that it can be recognised but not read.
pub fn without_names(place: &Place) -> Place {
    let everything = Redactor::new(&[".".to_owned()], Vec::new()).expect("the pattern is valid");
    everything.clean(place.clone()).into_inner()
}

fn lock(home: &Home) -> Result<File> {
    home.create(&home.state())?;
    files::lock(&home.state().join("sightings.lock"))
}

/// Notes that the clone of `here` stands in `worktree`.
pub fn record(home: &Home, worktree: &Path, here: &Place, redactor: &Redactor) -> Result<()> {
    let _lock = lock(home)?;
    let path = path(home, worktree);
    let mut known: Sightings = state::read(&path)?;
    let since = made(&worktree.join(".git")).unwrap_or_else(SystemTime::now);
    known.clones.retain(|earlier| earlier.tie != here.tie);
    known.clones.push(Sighting { place: here.clone(), tie: here.tie, since });
    state::write(home, &path, &redactor.clean(known), Durability::Synced)
}

/// The place of a session that was last `written` then, if the clone that stood around it has since gone or made
/// way for another. `now` is its place as the disk has it today.
pub fn former_place(home: &Home, now: &Place, written: SystemTime) -> Option<Place> {
    let is_younger = |path: &Path| made(path).is_some_and(|time| time > written);
    for worktree in Path::new(&now.cwd).ancestors().filter(|folder| folder.is_absolute()) {
        if worktree.exists() && !is_younger(worktree) && !is_younger(&worktree.join(".git")) {
            // This was there at the time, as were the folders around it.
            return None;
        }
        let known: Sightings = state::read(&path(home, worktree)).ok()?;
        if let Some(then) = known.clones.iter().rfind(|sighting| sighting.since <= written) {
            let is_still_there = then.tie == now.tie && Path::new(&now.worktree) == worktree;
            let former = Place { cwd: now.cwd.clone(), worktree: slashed(worktree), ..then.tied_place() };
            return (!is_still_there).then_some(former);
        }
    }
    None
}

/// Applies new rules. A file that cannot be read cannot be cleaned, and goes.
pub(super) fn redact_all(home: &Home, redactor: &Redactor) -> Result<()> {
    let _lock = lock(home)?;
    for path in files::list(&folder(home)) {
        match state::read::<Sightings>(&path) {
            Ok(known) => state::write(home, &path, &redactor.clean(known), Durability::Synced)?,
            Err(_) => files::remove_if_present(&path).cannot("delete", &path)?,
        }
    }
    Ok(())
}
