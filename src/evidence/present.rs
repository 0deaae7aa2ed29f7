//! Which names the code holds now.

use std::time::SystemTime;

use foldhash::{HashMap, HashSet};

use super::Claim;
use super::budget::{Budget, Work};
use super::code::{Era, Matcher};
use super::listing::{Generation, KnownFile, Listing, path_key, stamp_at};
use super::names::Name;
use super::reading::{self, Content, Source};
use super::record::{Entry, Held, State, WitnessStamp};
use crate::error::Result;
use crate::git::{Git, ObjectId};

/// Of a name that more files hold, not all holders are remembered.
const MOST_HOLDERS: usize = 24;

/// Checks witnesses by their stamps, asking for each file once.
pub struct Witnesses<'a> {
    git: &'a Git,
    tip: ObjectId,
    stamps: HashMap<&'a str, Option<u64>>,
}

impl<'a> Witnesses<'a> {
    pub fn new(git: &'a Git, tip: ObjectId) -> Self {
        Self { git, tip, stamps: HashMap::default() }
    }

    pub fn is_unchanged(&mut self, held: &'a Held) -> bool {
        let look = || stamp_at(self.git.root(), &held.witness).map(|stamp| stamp.digest);
        let on_disk = *self.stamps.entry(&held.witness).or_insert_with(look);
        match held.stamp {
            WitnessStamp::OnDisk(stamp) => on_disk == Some(stamp),
            // Once the checkout takes the file in, it can be edited.
            WitnessStamp::WhileAt(commit) => commit == self.tip && on_disk.is_none(),
        }
    }
}

/// A claim that is being brought up to date.
pub struct Inquiry<'a> {
    pub claim: &'a Claim,
    pub names: Vec<Name>,
    /// Empty for a new claim.
    pub entry: Entry,
}

/// Distinct names, each with a position that stays.
#[derive(Default)]
pub struct NameSet<'a> {
    pub names: Vec<&'a Name>,
    positions: HashMap<&'a Name, usize>,
}

impl<'a> NameSet<'a> {
    pub fn add(&mut self, name: &'a Name) -> usize {
        *self.positions.entry(name).or_insert_with(|| {
            self.names.push(name);
            self.names.len() - 1
        })
    }

    pub fn position(&self, name: &Name) -> Option<usize> {
        self.positions.get(name).copied()
    }
}

/// Reads the witnesses that have changed, and renews the stamp of each that still holds its name. Returns for each
/// inquiry whether all of its witnesses now stand. Most edits end here, without a look at any other file.
pub fn renew_witnesses(git: &Git, tip: ObjectId, inquiries: &mut [Inquiry], budget: &Budget) -> Result<Vec<bool>> {
    let mut doubted = NameSet::default();
    let mut stamps: HashMap<&str, Option<u64>> = HashMap::default();
    let mut witnesses = Witnesses::new(git, tip);
    /// A sighting whose witness has changed.
    struct Doubt<'a> {
        inquiry: usize,
        sighting: usize,
        name: Option<usize>,
        witness: &'a str,
    }
    let mut doubts = Vec::new();
    for (at, Inquiry { names, entry, .. }) in inquiries.iter().enumerate() {
        for (index, sighting) in entry.sightings.iter().enumerate() {
            if let State::Held(held) = &sighting.state
                && !witnesses.is_unchanged(held)
            {
                let name = names.iter().find(|name| name.key() == sighting.key).map(|name| doubted.add(name));
                stamps.entry(&held.witness).or_insert_with(|| stamp_to_record(git, &held.witness));
                doubts.push(Doubt { inquiry: at, sighting: index, name, witness: &held.witness });
            }
        }
    }
    budget.spend(Work::File, stamps.len())?;
    let readable = stamps.iter().filter(|(_, stamp)| stamp.is_some());
    let sources: Vec<Source> = readable.map(|(path, _)| Source { path, content: Content::OnDisk }).collect();
    let holders = reading::holders(git, &Matcher::new(doubted.names, Era::Present)?, &sources, usize::MAX, budget)?;

    let mut all_stand = vec![true; inquiries.len()];
    let mut renewals = Vec::new();
    for doubt in doubts {
        let holds = doubt.name.is_some_and(|name| holders[name].iter().any(|&at| sources[at].path == doubt.witness));
        match stamps[doubt.witness].filter(|_| holds) {
            Some(stamp) => renewals.push((doubt.inquiry, doubt.sighting, stamp)),
            None => all_stand[doubt.inquiry] = false,
        }
    }
    for (inquiry, sighting, stamp) in renewals {
        if let State::Held(held) = &mut inquiries[inquiry].entry.sightings[sighting].state {
            held.stamp = WitnessStamp::OnDisk(stamp);
        }
    }
    Ok(all_stand)
}

/// `None` if the file is gone, or is now reached through a link.
pub fn stamp_to_record(git: &Git, path: &str) -> Option<u64> {
    let is_link = |folder: &str| git.root().join(folder).is_symlink();
    let now = SystemTime::now();
    stamp_at(git.root(), path)
        .filter(|_| !super::listing::folders_above(path).any(is_link))
        .map(|stamp| stamp.settled(now))
}

/// For each name of each inquiry, where the code holds it.
///
/// An entry says which files held each name when it was made. So only those and the files that have changed since
/// need be read, unless a name had too many holders to remember and all that were remembered have lost it.
pub fn search(
    git: &Git,
    tip: ObjectId,
    listing: &Listing,
    inquiries: &[Inquiry],
    budget: &Budget,
) -> Result<Vec<Vec<Option<Held>>>> {
    let since: Generation = inquiries.iter().map(|inquiry| inquiry.entry.searched).min().unwrap_or(0);
    let mut known_holders = HashSet::default();
    let mut all = NameSet::default();
    let mut common = HashSet::default();
    for Inquiry { names, entry, .. } in inquiries {
        for name in names {
            let position = all.add(name);
            if let Some(State::Held(held)) = entry.sighting(name.key()).map(|sighting| &sighting.state) {
                known_holders.extend(held.holders.iter().copied());
                common.extend(held.has_more.then_some(position));
            }
        }
    }
    let is_likely = |file: &&KnownFile| file.changed_in > since || known_holders.contains(&path_key(&file.path));
    let likely: Vec<&KnownFile> = listing.files.iter().filter(is_likely).collect();
    let is_everything = likely.len() == listing.files.len();
    let mut found = search_files(git, tip, &likely, all.names.clone(), budget)?;

    let mut unsure = Vec::new();
    for position in common.into_iter().filter(|_| !is_everything) {
        match &mut found[position] {
            Some(held) => held.has_more = true,
            None => unsure.push(position),
        }
    }
    if !unsure.is_empty() {
        let names = unsure.iter().map(|&position| all.names[position]).collect();
        let everything: Vec<&KnownFile> = listing.files.iter().collect();
        for (position, held) in unsure.iter().zip(search_files(git, tip, &everything, names, budget)?) {
            found[*position] = held;
        }
    }
    let held = |name: &Name| found[all.position(name)?].clone();
    Ok(inquiries.iter().map(|inquiry| inquiry.names.iter().map(held).collect()).collect())
}

fn search_files(
    git: &Git,
    tip: ObjectId,
    files: &[&KnownFile],
    names: Vec<&Name>,
    budget: &Budget,
) -> Result<Vec<Option<Held>>> {
    let sources: Vec<Source> = files.iter().map(|file| file.source()).collect();
    let holders = reading::holders(git, &Matcher::new(names, Era::Present)?, &sources, MOST_HOLDERS, budget)?;
    let held = |holders: Vec<usize>| {
        let witness = holders.iter().map(|&at| files[at]).min_by_key(|file| file.blob.is_some())?;
        Some(Held {
            witness: witness.path.clone(),
            stamp: if witness.blob.is_some() {
                WitnessStamp::WhileAt(tip)
            } else {
                WitnessStamp::OnDisk(witness.stamp)
            },
            holders: holders.iter().map(|&at| path_key(&files[at].path)).collect(),
            has_more: holders.len() >= MOST_HOLDERS,
            changed_in: holders.iter().map(|&at| files[at].changed_in).max()?,
        })
    };
    Ok(holders.into_iter().map(held).collect())
}
