//! Claims of unknown age. Each name that the code lacks is held against the last commit that had it.

use foldhash::HashMap;

use super::past::holders_among;
use super::{Absence, Baseline, History};
use crate::error::Result;
use crate::evidence::code::kinds;
use crate::evidence::present::NameSet;
use crate::git::{Commit, FileVersion, ObjectId};
use crate::progress::{OnProgress, Progress};

/// Each of the newest commits is looked at, and so many more at even steps through the rest.
const NEWEST: usize = 300;
const SPREAD: usize = 200;
/// Progress is reported after so many old files.
const FILES_AT_A_TIME: usize = 2000;

/// Moves the baseline of each absence to the last commit that had its name, if there is one.
pub fn date_back(history: &History, absences: &mut [Absence], on_progress: OnProgress) -> Result<()> {
    if absences.is_empty() {
        return Ok(());
    }
    let mut commits = Vec::new();
    for id in looked_at(history)? {
        commits.push(Commit::clone(&*history.commit(id)?));
    }
    let mut versions = history.versions_unlike(&commits, &*history.commit(history.tip)?, &Default::default())?;
    versions.retain(|version| !kinds::is_of_a_brain(&version.path));
    let versions: Vec<&FileVersion> = versions.iter().collect();

    let mut names = NameSet::default();
    let positions: Vec<usize> = absences.iter().map(|absence| names.add(absence.name)).collect();
    // By a name's position, the place in `commits` of the newest that had it.
    let mut newest: HashMap<usize, usize> = HashMap::default();
    for (number, some) in versions.chunks(FILES_AT_A_TIME).enumerate() {
        let done = (number * FILES_AT_A_TIME) as u64;
        on_progress(Progress { stage: "Checking the notes against git's history", done, total: versions.len() as u64 });
        let mut last_seen = HashMap::default();
        let holders = holders_among(history.git, names.names.clone(), some, history.budget)?;
        for (position, holders) in holders.into_iter().enumerate() {
            for holder in holders {
                let place = match last_seen.get(&holder) {
                    Some(known) => *known,
                    None => newest_with(history, &commits, some[holder])?,
                };
                last_seen.insert(holder, place);
                if let Some(place) = place {
                    newest.entry(position).and_modify(|known| *known = place.min(*known)).or_insert(place);
                }
            }
        }
    }
    for (absence, position) in absences.iter_mut().zip(positions) {
        if let Some(commit) = newest.get(&position).map(|place| commits[*place].id) {
            absence.baseline = Baseline::Committed { arrived: commit, landed: commit };
        }
    }
    Ok(())
}

/// Newest first.
fn looked_at(history: &History) -> Result<Vec<ObjectId>> {
    let mut line = history.git.first_parents(history.tip).collect::<Result<Vec<ObjectId>>>()?;
    let older = line.split_off(NEWEST.min(line.len()));
    line.extend(older.iter().step_by(older.len().div_ceil(SPREAD).max(1)));
    Ok(line)
}

fn newest_with(history: &History, commits: &[Commit], version: &FileVersion) -> Result<Option<usize>> {
    for (place, commit) in commits.iter().enumerate() {
        if history.entry(commit.id, &version.path)? == Some(version.entry) {
            return Ok(Some(place));
        }
    }
    Ok(None)
}
