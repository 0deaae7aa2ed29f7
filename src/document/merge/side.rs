//! What each side did since the base, which tells its saves from its hand edits.

use std::collections::{HashMap, HashSet};

use super::{Compacted, align, entry_pairs};
use crate::document::session::text_hash;
use crate::document::{Document, Part, Person, Session};
use crate::text::normalize::key;
use crate::text::time::Time;

pub struct Sides<'a> {
    pub ours: Side<'a>,
    pub theirs: Side<'a>,
    /// How many saves both sides have though the base lacks them, as after a rebase or squash.
    pub shared_saves: u32,
    /// The [`text_hash`] of each item that those recorded.
    pub shared: HashSet<String>,
}

impl<'a> Sides<'a> {
    pub fn of(base: &Document, ours: &'a Document, theirs: &'a Document, compacted: &'a [Compacted]) -> Self {
        let ours = Side::of(base, ours, compacted);
        let theirs = Side::of(base, theirs, compacted);
        let their_saves: HashSet<String> = theirs.saves.iter().map(|save| identity(save)).collect();
        let mut shared_saves = 0;
        let mut shared = HashSet::new();
        for save in ours.saves.iter().filter(|save| their_saves.contains(&identity(save))) {
            shared_saves += u32::from(!save.is_migration());
            shared.extend(save.recorded_hashes());
        }
        Self { ours, theirs, shared_saves, shared }
    }

    pub fn either_saved(&self) -> bool {
        self.ours.saved() || self.theirs.saved()
    }
}

pub struct Side<'a> {
    /// The sessions that the base lacks.
    saves: Vec<&'a Session>,
    /// The [`text_hash`] of each item and step that those saves recorded.
    recorded: HashSet<String>,
    /// For the [`text_hash`] of each step, the identities of those saves that listed it.
    listings: HashMap<String, HashSet<String>>,
    /// The keys of the items that it retired and did not bring back.
    pub retired: HashSet<String>,
    /// For those that it retired in favour of another item, that item's key.
    pub successors: HashMap<String, String>,
    pub compacted: bool,
    /// It compacted some of its own saves into a file that is not at hand, so what they did cannot be seen.
    pub hides_saves: bool,
}

/// When a save ended. One whose time is not known counts as earlier than any other.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct SavedAt(Option<Time>);

impl<'a> Side<'a> {
    fn of(base: &Document, side: &'a Document, files: &'a [Compacted]) -> Self {
        let saves = saves_since(base, side, files);
        let mut recorded = HashSet::new();
        let mut listings: HashMap<String, HashSet<String>> = HashMap::new();
        for save in &saves {
            recorded.extend(save.recorded_hashes());
            for hash in save.next_steps.iter().map(|step| text_hash(&step.text)) {
                listings.entry(hash.clone()).or_default().insert(identity(save));
                recorded.insert(hash);
            }
        }
        let compacted = side.older_lines().any(|line| !base.older_lines().any(|old| old == line));
        let hides_saves = compacted && side.session_count() > base.session_count().saturating_add(saves.len() as u32);
        let retired = retired_since(base, side);
        let successors = successors(side, &retired);
        Self { saves, recorded, listings, retired, successors, compacted, hides_saves }
    }

    pub fn saved(&self) -> bool {
        self.hides_saves || !self.saves.is_empty()
    }

    /// Whether one of its saves wrote `text`, in these words.
    pub fn recorded(&self, text: &str) -> bool {
        self.recorded.contains(&text_hash(text))
    }

    /// Whether its saves listed the step `text`, and the side `other` has each one that did.
    pub fn listed_only_with(&self, other: &Side, text: &str) -> bool {
        let hash = text_hash(text);
        let listing = self.listings.get(&hash);
        listing.zip(other.listings.get(&hash)).is_some_and(|(own, others)| own.is_subset(others)) && !self.hides_saves
    }

    /// Its last save that set `field`, or may have. Of a field that has an `author`, only their saves count.
    pub fn last_save_setting(&self, field: &str, author: Option<&Person>) -> Option<SavedAt> {
        let set_it = |save: &&&Session| save.sets(field) && author.is_none_or(|author| save.is_by(author));
        let times = self.saves.iter().filter(set_it).map(|save| save.time());
        times.max().map(SavedAt).or(self.hides_saves.then_some(SavedAt(None)))
    }

    pub fn first_save(&self) -> Option<SavedAt> {
        self.saves.iter().map(|save| save.time()).min().map(SavedAt)
    }
}

/// The sessions that `side` has and `base` lacks, in its log or in its compacted files.
fn saves_since<'a>(base: &Document, side: &'a Document, files: &'a [Compacted]) -> Vec<&'a Session> {
    let in_base = align::inverted(&entry_pairs::since_base(base, side), side.entries.len());
    let new_entries = side.entries.iter().zip(in_base).filter(|(_, old)| old.is_none());
    let mut saves: Vec<&Session> = new_entries.filter_map(|(entry, _)| entry.session()).collect();
    if side.older_lines().ne(base.older_lines()) {
        let mut seen: HashSet<String> = base.sessions().chain(Compacted::linked(files, base)).map(identity).collect();
        saves.extend(Compacted::linked(files, side));
        saves.retain(|session| seen.insert(identity(session)));
    }
    saves
}

fn retired_since(base: &Document, side: &Document) -> HashSet<String> {
    let before: HashSet<_> = base.wordings(Part::Retired).map(|wording| (&wording.text, &wording.detail)).collect();
    let new_lines = side.wordings(Part::Retired).filter(|wording| !before.contains(&(&wording.text, &wording.detail)));
    let mut retired: HashSet<String> = new_lines.map(|wording| key(&wording.text)).collect();
    if !retired.is_empty() {
        for text in side.live_texts() {
            retired.remove(&key(text));
        }
    }
    retired
}

fn successors(side: &Document, retired: &HashSet<String>) -> HashMap<String, String> {
    if retired.is_empty() {
        return HashMap::new();
    }
    let replaced = side.retirements().filter_map(|old| Some((key(&old.text), key(&old.replaced_by?))));
    replaced.filter(|(old, _successor)| retired.contains(old)).collect()
}

fn identity(session: &Session) -> String {
    session.stamp.id.clone().unwrap_or_else(|| format!("{:?} {}", session.date, key(&session.summary)))
}
