//! Finds the items that the code has outdated: something that they name was in the code when they were recorded, and
//! is now gone or has another value.
//!
//! `names/` reads what a text names and `code/` finds names in a file; both are pure. `present` looks for them in
//! the code as it is, and `history/` in the code as it was. `pass` joins the two, and `cache` spares the next pass
//! whatever has not changed. Nothing here fetches, and what a clone lacks is unknown rather than outdated.

mod budget;
mod cache;
mod claim;
mod code;
mod definitions;
mod history;
mod incoming;
mod lapse;
mod listing;
mod memo;
mod names;
mod pass;
mod present;
mod reading;
mod record;
#[cfg(test)]
mod tests;
mod touched;

use std::collections::BTreeSet;

use budget::Budget;
use cache::Cache;
pub use claim::{Claim, Confirmation};
pub use definitions::{Definitions, definitions_in, files_defining};
pub use incoming::lost_since;
pub use lapse::{Assessment, Cause, Fate, Lapse, Named};
pub use memo::{remembered, remembered_once_known};
pub use names::{Identifier, NameKind, identifiers_in, names_in};
use pass::Pass;

use crate::error::Result;
use crate::git::{Git, ObjectId};
use crate::progress::OnProgress;
use crate::project::{Project, background};

/// How long the caller can wait.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// For the whole answer, a first pass included.
    Wait,
    /// For what is cached and a bounded amount of work. The rest is left to the background child.
    Hook,
}

/// The code that claims are held against.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Head {
    /// With untracked files, and without ignored ones.
    WorkingTree,
    Commit(ObjectId),
}

/// An assessment of each claim, in their order, against the working tree. Without git or commits nothing is outdated.
pub fn examine(project: &Project, claims: &[Claim], patience: Patience) -> Result<Vec<Assessment>> {
    let Some((git, tip)) = checked_out(project, claims) else { return Ok(vec![Assessment::default(); claims.len()]) };
    let rules = project.rules()?;
    let mut cache = Cache::open(project, git, &rules);
    let budget = match patience {
        Patience::Wait => Budget::unlimited(),
        Patience::Hook => Budget::of_a_hook(),
    };
    let pass = Pass { git, tip, head: Head::WorkingTree, redactor: &rules.redactor, budget: &budget };
    let assessments = git.without_fetching(|| pass.run(claims, &mut cache))?;
    cache.save(project, &rules.redactor, patience);
    if assessments.iter().any(|assessment| assessment.is_provisional) && cache.can_be_kept(project) && !is_busy(project)
    {
        // The next command that can wait does the work otherwise.
        let _ = background::spawn(project);
    }
    Ok(assessments)
}

/// For each claim of unknown age, such as another tool's note, what it names that the code once had and has lost.
pub fn ever_lost(project: &Project, claims: &[Claim], on_progress: OnProgress) -> Result<Vec<Vec<Lapse>>> {
    let Some((git, tip)) = checked_out(project, claims) else { return Ok(vec![Vec::new(); claims.len()]) };
    let redactor = project.rules()?.redactor;
    let pass = Pass { git, tip, head: Head::WorkingTree, redactor: &redactor, budget: &Budget::unlimited() };
    let assessments = git.without_fetching(|| pass.run_undated(claims, on_progress))?;
    Ok(assessments.into_iter().map(|assessment| assessment.lapses).collect())
}

/// Runs `work`, which examines claims for the hooks' sake, unless another process is at it. Meanwhile no hook starts
/// a further child.
pub fn catch_up(project: &Project, work: impl FnOnce() -> Result<()>) -> Result<()> {
    match cache::try_lock_for_catching_up(project) {
        Some(_lock) => work(),
        None => Ok(()),
    }
}

fn is_busy(project: &Project) -> bool {
    cache::try_lock_for_catching_up(project).is_none()
}

/// For each claim, the lapses that came about after `base`, on the way to `head`. Those that `base` had are left out.
pub fn outdated_between(project: &Project, claims: &[Claim], base: ObjectId, head: Head) -> Result<Vec<Vec<Lapse>>> {
    let nothing = || Ok(vec![Vec::new(); claims.len()]);
    let Some((git, checked_out)) = checked_out(project, claims) else { return nothing() };
    let assessments = match head {
        Head::WorkingTree if checked_out == base => return lost_in_working_tree(project, claims, &git.uncommitted()?),
        Head::WorkingTree => examine(project, claims, Patience::Wait)?,
        Head::Commit(tip) if tip == base => return nothing(),
        Head::Commit(tip) => {
            let redactor = project.rules()?.redactor;
            let pass = Pass { git, tip, head, redactor: &redactor, budget: &Budget::unlimited() };
            git.without_fetching(|| pass.run(claims, &mut Cache::in_memory()))?
        }
    };
    caused_after(git, base, assessments)
}

/// The lapses of each assessment, without those that `base` already had.
fn caused_after(git: &Git, base: ObjectId, assessments: Vec<Assessment>) -> Result<Vec<Vec<Lapse>>> {
    let mut caused = Vec::new();
    for assessment in assessments {
        let mut lapses = Vec::new();
        for lapse in assessment.lapses {
            let is_in_base = lapse.commit.as_ref().map_or(Ok(false), |cause| git.reaches(base, cause.id))?;
            if !is_in_base {
                lapses.push(lapse);
            }
        }
        caused.push(lapses);
    }
    Ok(caused)
}

/// For each claim, the lapses that no commit has caused yet. Only claims that name something in one of the
/// `uncommitted` files are examined, so a clean working tree costs no pass.
pub fn lost_in_working_tree(
    project: &Project,
    claims: &[Claim],
    uncommitted: &BTreeSet<String>,
) -> Result<Vec<Vec<Lapse>>> {
    let mut lost = vec![Vec::new(); claims.len()];
    let Some((git, tip)) = checked_out(project, claims) else { return Ok(lost) };
    let touched = git.without_fetching(|| history::touched_by_uncommitted(git, tip, claims, uncommitted))?;
    let suspects: Vec<Claim> = touched.iter().map(|&index| claims[index].clone()).collect();
    for (index, assessment) in touched.into_iter().zip(examine(project, &suspects, Patience::Wait)?) {
        lost[index] = assessment.lapses.into_iter().filter(|lapse| lapse.commit.is_none()).collect();
    }
    Ok(lost)
}

/// The repository and its HEAD, if there is anything to examine.
fn checked_out<'a>(project: &'a Project, claims: &[Claim]) -> Option<(&'a Git, ObjectId)> {
    let git = project.workspace.git().filter(|_| !claims.is_empty())?;
    Some((git, git.head()?))
}
