//! What earlier passes found, in one file for each worktree. Losing it costs only time.
//!
//! The file has two parts: the entries, and then the listing. The listing is by far
//! the larger, and is read only when an entry needs it.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Patience;
use super::history::{self, Baseline};
use super::listing::Listing;
use super::record::{Entry, State};
use crate::error::{Error, Result};
use crate::files::stamp::{FilesStamp, Stamp};
use crate::files::{self, Durability};
use crate::git::{Git, ObjectId};
use crate::privacy::Redactor;
use crate::project::Project;
use crate::project::rules::Rules;
use crate::store::{cleaning, drafts};
use crate::text::{hash, short_hash};

/// Raise it when the format or any rule changes.
const VERSION: u32 = 9;
/// An entry that no call has asked for in so many days is dropped.
const DAYS_KEPT: u32 = 30;
const DAY: u64 = 24 * 60 * 60;
const NAME_DIGITS: usize = 16;

#[derive(Default, Serialize, Deserialize)]
struct Entries {
    /// Of the version, the privacy rules and how far back the clone goes. With any other, the file is ignored.
    edition: u64,
    /// The commit from which the baselines and causes were traced.
    tip: Option<ObjectId>,
    by_claim: HashMap<u64, Entry>,
}

#[derive(Default)]
pub struct Cache {
    entries: Entries,
    listing: Option<Listing>,
    /// `None` for a cache that lives in memory only.
    path: Option<PathBuf>,
    /// The file, read as far as the listing.
    file: Option<File>,
    /// Of the file that was read.
    stamp: Option<u64>,
    has_changed: bool,
}

fn folder(project: &Project) -> PathBuf {
    project.env.sidecar.evidence()
}

/// A sidecar that has text and no record of its rules is cleaned in the background, which would delete the cache.
fn create_folder(project: &Project) -> Result<()> {
    let home = &project.env.sidecar;
    if folder(project).is_dir() {
        return Ok(());
    }
    let _lock = drafts::lock(home)?;
    cleaning::record_rules_if_empty(home, &*project.redactor()?)?;
    home.create(&folder(project))
}

/// Whether the sidecar may know of this project, and has a folder for that.
pub fn is_welcome(project: &Project) -> bool {
    let is_allowed = project.settings(None).is_ok_and(|settings| {
        let excluded = &settings.privacy.exclude_projects;
        settings.privacy.enabled && (excluded.is_empty() || !project.identity().here.is_named_by_any(excluded))
    });
    is_allowed && create_folder(project).is_ok()
}

pub fn path_of(project: &Project) -> PathBuf {
    folder(project).join(short_hash(files::slashed(&project.workspace.root), NAME_DIGITS))
}

fn try_lock(project: &Project, purpose: &str) -> Option<File> {
    create_folder(project).ok()?;
    let lock = files::lock_file(&files::with_suffix(&path_of(project), purpose)).ok()?;
    lock.try_lock().is_ok().then_some(lock)
}

pub fn try_lock_for_catching_up(project: &Project) -> Option<File> {
    try_lock(project, "working")
}

/// Worktrees come and go, and leave their files behind.
fn remove_unused_files(project: &Project) {
    let own = files::file_name(&path_of(project)).to_owned();
    for path in files::list(&folder(project)).into_iter().filter(|path| !files::file_name(path).starts_with(&own)) {
        let age = path.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age.as_secs() > u64::from(DAYS_KEPT) * DAY) {
            let _ = files::remove_if_present(&path);
        }
    }
}

fn today() -> u32 {
    (SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() / DAY) as u32
}

/// One part of the file: its length, its hash and its bytes. A power cut can leave a file whole in length only.
pub fn read_part<T: for<'a> Deserialize<'a>>(file: &mut File) -> Option<T> {
    let mut heading = [[0; 8]; 2];
    file.read_exact(heading.as_flattened_mut()).ok()?;
    let [length, digest] = heading.map(u64::from_le_bytes);
    let mut bytes = Vec::with_capacity(length.min(file.metadata().ok()?.len()) as usize);
    file.take(length).read_to_end(&mut bytes).ok()?;
    if hash(&bytes) == digest { postcard::from_bytes(&bytes).ok() } else { None }
}

pub fn write_part(part: &impl Serialize, out: &mut Vec<u8>) -> Result<()> {
    let bytes = postcard::to_stdvec(part).map_err(|cause| Error::new(cause.to_string()))?;
    out.extend([bytes.len() as u64, hash(&bytes)].map(u64::to_le_bytes).as_flattened());
    out.extend(bytes);
    Ok(())
}

impl Cache {
    pub fn in_memory() -> Self {
        Self::default()
    }

    /// Empty if there is none, or none that can be used.
    pub fn open(project: &Project, git: &Git, rules: &Rules) -> Self {
        if rules.gap.is_some() {
            return Self::in_memory();
        }
        let depth = FilesStamp::of([git.common_dir().join("shallow")]).current;
        let edition = hash(format!("{VERSION} {} {} {depth}", env!("CARGO_PKG_VERSION"), rules.redactor.fingerprint()));
        let path = path_of(project);
        let mut cache = Self { entries: Entries { edition, ..Entries::default() }, ..Self::default() };
        if let Ok(mut file) = File::open(&path) {
            cache.stamp = file.metadata().ok().map(|metadata| Stamp::of(&metadata).digest);
            if let Some(entries) = read_part::<Entries>(&mut file).filter(|entries| entries.edition == edition) {
                cache.entries = entries;
                cache.file = Some(file);
            }
        }
        cache.path = Some(path);
        cache
    }

    /// Not where the sidecar cannot be written, or is to know nothing of this project.
    pub fn can_be_kept(&self, project: &Project) -> bool {
        self.path.is_some()
            && is_welcome(project)
            && files::lock_file(&files::with_suffix(&path_of(project), "lock")).is_ok()
    }

    pub fn entry(&self, key: u64) -> Option<&Entry> {
        self.entries.by_claim.get(&key)
    }

    pub fn put(&mut self, key: u64, entry: Entry) {
        self.entries.by_claim.insert(key, Entry { last_used: today(), ..entry });
        self.has_changed = true;
    }

    /// Keeps these entries from being dropped for their age.
    pub fn mark_as_used(&mut self, keys: &[u64]) {
        let today = today();
        for key in keys {
            if let Some(entry) = self.entries.by_claim.get_mut(key) {
                self.has_changed |= entry.last_used + DAYS_KEPT / 2 < today;
                entry.last_used = today;
            }
        }
    }

    /// The listing as it was last seen. If it is damaged, the entries go too, as they count in its generations.
    pub fn listing(&mut self) -> &mut Listing {
        self.listing.get_or_insert_with(|| {
            self.file.as_mut().and_then(read_part).unwrap_or_else(|| {
                self.entries.by_claim.clear();
                Listing::default()
            })
        })
    }

    /// The listing, once [`Self::listing`] has read it.
    pub fn loaded_listing(&self) -> Option<&Listing> {
        self.listing.as_ref()
    }

    pub fn mark_as_changed(&mut self) {
        self.has_changed = true;
    }

    /// Doubts whatever depended on a commit that is not on the way to `tip`, or on there being no commit yet.
    pub fn follow(&mut self, git: &Git, tip: ObjectId) {
        let Some(earlier) = self.entries.tip.replace(tip).filter(|earlier| *earlier != tip) else { return };
        self.has_changed = true;
        let left_behind = history::left_behind(git, earlier, tip);
        let with_new_look =
            left_behind.as_ref().map(|commits| history::with_new_look(git, earlier, tip, commits)).unwrap_or_default();
        for entry in self.entries.by_claim.values_mut() {
            let stays = |baseline: &Baseline| match (baseline, &left_behind) {
                (Baseline::Committed { landed, .. }, Some(left_behind)) => {
                    !left_behind.contains(landed) && !with_new_look.contains(landed)
                }
                _ => false,
            };
            entry.baseline = entry.baseline.filter(stays);
            if entry.gone().next().is_some() {
                entry.last_stated_in.get_or_insert(earlier);
            }
            for sighting in &mut entry.sightings {
                if let State::Gone(gone) = &mut sighting.state {
                    let only_advanced = left_behind.as_ref().is_some_and(|commits| commits.is_empty());
                    gone.is_in_doubt |= gone.loss.commit.is_none() || !only_advanced;
                }
            }
        }
    }

    /// Writes it, if it has changed. A failure only makes the next call slower.
    pub fn save(&mut self, project: &Project, redactor: &Redactor, patience: Patience) {
        if !self.has_changed || !self.can_be_kept(project) {
            return;
        }
        let (Some(path), Some(_lock)) = (self.path.clone(), try_lock(project, "lock")) else { return };
        // Another process may have changed the file since it was read. A hook's pass may be unfinished, so it does not
        // replace a newer file. A file that was deleted, as after a change of the privacy rules, is not written back.
        let stamp_now = path.metadata().ok().map(|metadata| Stamp::of(&metadata).digest);
        if stamp_now != self.stamp && (patience == Patience::Hook || stamp_now.is_none()) {
            return;
        }
        if stamp_now.is_none() {
            remove_unused_files(project);
        }
        if let Ok(bytes) = self.pack(redactor) {
            let _ = files::replace(&path, &bytes, Durability::Cached, &path);
        }
    }

    fn pack(&mut self, redactor: &Redactor) -> Result<Vec<u8>> {
        self.listing();
        self.drop_what_is_private(redactor);
        let oldest = today().saturating_sub(DAYS_KEPT);
        self.entries.by_claim.retain(|_, entry| entry.last_used >= oldest);
        let mut bytes = Vec::new();
        write_part(&self.entries, &mut bytes)?;
        write_part(self.listing(), &mut bytes)?;
        Ok(bytes)
    }

    /// Leaves out the paths that the privacy rules would hide, and the entries that have one. Each pass then finds
    /// those again.
    fn drop_what_is_private(&mut self, redactor: &Redactor) {
        let Some(listing) = &mut self.listing else { return };
        if redactor.finds_anything_in(&listing.unscreened_paths().join("\n")) {
            listing.files.retain(|file| !redactor.finds_anything_in(&file.path));
            listing.watched.clear();
            listing.git_stamp = 0;
        }
        listing.screened = listing.generation;
        self.entries.by_claim.retain(|_, entry| entry.is_screened || !redactor.finds_anything_in(&entry.texts()));
        for entry in self.entries.by_claim.values_mut() {
            entry.is_screened = true;
        }
    }
}
