//! Which absent names the code once had. A file that held such a name cannot be as it was, so only the old versions
//! of files that have changed are read, each once for all claims.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};

use super::{Absence, Baseline, History};
use crate::error::Result;
use crate::evidence::Claim;
use crate::evidence::budget::Budget;
use crate::evidence::code::{Era, Matcher, kinds};
use crate::evidence::listing::path_key;
use crate::evidence::names::Name;
use crate::evidence::present::NameSet;
use crate::evidence::reading::{self, Content, Source};
use crate::git::{Commit, FileVersion, Git, ObjectId};

/// The fate of no more than this many files is followed for one name.
const MOST_FOLLOWED: usize = 8;

/// Notes are often written before the code that they describe, so the code counts too as it was so many commits after
/// a claim landed. Counting from the claim keeps the verdict the same as history grows.
const LATER_LOOKS: [usize; 3] = [2, 8, 32];

/// Where a name was.
#[derive(Debug, Clone, Default)]
pub struct Trace {
    /// Files that held it at the baseline. With none, the code never had it as far as the claim goes.
    pub at_baseline: Vec<String>,
    /// A file that holds it at HEAD, if it is the working tree that lost it.
    pub at_tip: Option<String>,
}

/// A trace for each absence.
pub fn search(history: &History, uncommitted: &BTreeSet<String>, absences: &[Absence]) -> Result<Vec<Trace>> {
    let mut ids = HashSet::from_iter([history.tip]);
    let mut held_against: HashMap<Baseline, Vec<ObjectId>> = HashMap::default();
    for absence in absences {
        if let Entry::Vacant(place) = held_against.entry(absence.baseline) {
            ids.extend(place.insert(commits_of(history, absence.baseline)?).iter().copied());
        }
    }
    let mut commits = Vec::new();
    for id in ids {
        commits.push(Commit::clone(&*history.commit(id)?));
    }
    let mut versions = history.versions_unlike(&commits, &*history.commit(history.tip)?, uncommitted)?;
    versions.retain(|version| !kinds::is_of_a_brain(&version.path));

    // A name that was lost a moment ago is nearly always found in the files that held it then.
    let likely: HashSet<u32> = absences.iter().flat_map(|absence| &absence.likely_holders).copied().collect();
    let is_likely =
        |version: &&FileVersion| likely.contains(&path_key(&version.path)) || uncommitted.contains(&version.path);
    let (first, second): (Vec<&FileVersion>, Vec<&FileVersion>) = versions.iter().partition(is_likely);
    let mut traces = vec![Trace::default(); absences.len()];
    for versions in [first, second].iter().filter(|versions| !versions.is_empty()) {
        let is_open = |&at: &usize| traces[at].at_baseline.is_empty() || absences[at].likely_holders.is_empty();
        let open: Vec<usize> = (0..absences.len()).filter(is_open).collect();
        let mut names = NameSet::default();
        let positions: Vec<usize> = open.iter().map(|&at| names.add(absences[at].name)).collect();
        let holders = holders_among(history.git, names.names, versions, history.budget)?;
        for (at, position) in open.into_iter().zip(positions) {
            let held: Vec<&FileVersion> = holders[position].iter().map(|&index| versions[index]).collect();
            extend_trace(history, &held_against[&absences[at].baseline], &held, uncommitted, &mut traces[at])?;
        }
    }
    Ok(traces)
}

/// The commits whose code a claim is held against. An item and a later refactor are often committed together, which
/// is why the first parent counts.
fn commits_of(history: &History, baseline: Baseline) -> Result<Vec<ObjectId>> {
    match baseline {
        Baseline::Uncommitted => Ok(vec![history.tip]),
        Baseline::Committed { arrived, landed } => {
            let mut commits = vec![arrived];
            commits.extend(history.commit(arrived)?.first_parent());
            let line = history.line_from(history.tip);
            for position in later_looks(line.position_of(landed)?.unwrap_or(0)) {
                commits.extend(line.at(position)?);
            }
            Ok(commits)
        }
    }
}

/// The positions on HEAD's line that count for a claim which landed at the position `landed`, oldest first.
pub fn later_looks(landed: usize) -> impl Iterator<Item = usize> {
    LATER_LOOKS.into_iter().filter_map(move |distance| landed.checked_sub(distance))
}

/// The commits whose claims are held against one more commit now that HEAD has moved from `earlier` to `tip`, leaving
/// `left_behind` off its line.
pub fn with_new_look(
    git: &Git,
    earlier: ObjectId,
    tip: ObjectId,
    left_behind: &HashSet<ObjectId>,
) -> HashSet<ObjectId> {
    let mut known = HashSet::from_iter([earlier]);
    known.extend(left_behind.iter().filter_map(|&id| git.commit(id).ok()?.first_parent()));
    let line = || git.first_parents(tip).map_while(Result::ok);
    let new_commits = line().take_while(|id| !known.contains(id)).count();
    let furthest = LATER_LOOKS[LATER_LOOKS.len() - 1];
    let mut landings = HashSet::default();
    for (position, id) in line().take(new_commits + furthest).enumerate() {
        if later_looks(position).any(|look| look < new_commits) {
            landings.insert(id);
        }
    }
    landings
}

pub fn holders_among(
    git: &Git,
    names: Vec<&Name>,
    versions: &[&FileVersion],
    budget: &Budget,
) -> Result<Vec<Vec<usize>>> {
    let sources: Vec<Source> = versions.iter().map(|version| source_of(version)).collect();
    reading::holders(git, &Matcher::new(names, Era::Past)?, &sources, usize::MAX, budget)
}

pub fn source_of(version: &FileVersion) -> Source<'_> {
    let content = if version.entry.kind.is_file() { Content::InGit(version.entry.id) } else { Content::Unread };
    Source { path: &version.path, content }
}

/// Adds those of the `held` versions that one of `commits` or HEAD has.
fn extend_trace(
    history: &History,
    commits: &[ObjectId],
    held: &[&FileVersion],
    uncommitted: &BTreeSet<String>,
    trace: &mut Trace,
) -> Result<()> {
    for version in held {
        let is_in = |commit| history.entry(commit, &version.path).map(|entry| entry == Some(version.entry));
        if trace.at_tip.is_none() && uncommitted.contains(&version.path) && is_in(history.tip)? {
            trace.at_tip = Some(version.path.clone());
        }
        for &commit in commits {
            if trace.at_baseline.len() < MOST_FOLLOWED && !trace.at_baseline.contains(&version.path) && is_in(commit)? {
                trace.at_baseline.push(version.path.clone());
            }
        }
    }
    Ok(())
}

/// The positions of the claims that name something in HEAD's version of a file with uncommitted changes.
pub fn touched_by_uncommitted(
    git: &Git,
    tip: ObjectId,
    claims: &[Claim],
    uncommitted: &BTreeSet<String>,
) -> Result<Vec<usize>> {
    let mut uncommitted = uncommitted.clone();
    uncommitted.retain(|path| !kinds::is_of_a_brain(path));
    if uncommitted.is_empty() {
        return Ok(Vec::new());
    }
    let head = git.commit(tip)?;
    let versions = git.versions_unlike(std::slice::from_ref(&head), Some(&head), &uncommitted, &|| true);
    if versions.is_empty() {
        return Ok(Vec::new());
    }
    let names: Vec<Vec<Name>> = claims.iter().map(Claim::names).collect();
    let mut all = NameSet::default();
    let positions: Vec<Vec<usize>> =
        names.iter().map(|names| names.iter().map(|name| all.add(name)).collect()).collect();
    let budget = Budget::unlimited();
    let before = holders_among(git, all.names.clone(), &versions.iter().collect::<Vec<_>>(), &budget)?;
    // A name that those same files still hold is not lost.
    let on_disk =
        versions.iter().filter(|version| crate::evidence::present::stamp_to_record(git, &version.path).is_some());
    let sources: Vec<Source> =
        on_disk.map(|version| Source { path: &version.path, content: Content::OnDisk }).collect();
    let after = reading::holders(git, &Matcher::new(all.names, Era::Present)?, &sources, 1, &budget)?;
    let is_lost_there = |&position: &usize| !before[position].is_empty() && after[position].is_empty();
    Ok((0..claims.len()).filter(|&at| positions[at].iter().any(is_lost_there)).collect())
}
