//! Claims that a branch has never seen, because its base added them after the two parted.

use super::budget::Budget;
use super::history::{Baseline, FirstParents};
use super::pass::Pass;
use super::{Claim, Head, Lapse, caused_after, checked_out};
use crate::error::Result;
use crate::git::{Git, ObjectId};
use crate::project::Project;

/// For each claim, what it names that the code had at `fork` and has lost on the way to `head`.
///
/// The history of `head` lacks these claims, so it cannot say how old they are. They count as recorded at `fork`.
pub fn lost_since(project: &Project, claims: &[Claim], fork: ObjectId, head: Head) -> Result<Vec<Vec<Lapse>>> {
    let Some((git, checked_out)) = checked_out(project, claims) else { return Ok(vec![Vec::new(); claims.len()]) };
    let tip = if let Head::Commit(id) = head { id } else { checked_out };
    let redactor = project.rules()?.redactor;
    let pass = Pass { git, tip, head, redactor: &redactor, budget: &Budget::unlimited() };
    let baseline = Baseline::Committed { arrived: fork, landed: landing(git, fork, tip)? };
    caused_after(git, fork, git.without_fetching(|| pass.run_from(baseline, claims))?)
}

/// `fork` itself, or the merge that brought it to the first parents of `tip`.
fn landing(git: &Git, fork: ObjectId, tip: ObjectId) -> Result<ObjectId> {
    let budget = Budget::unlimited();
    let line = FirstParents::new(git, tip, &budget);
    let oldest = line.end_of_run(0, |commit| git.reaches(commit, fork))?;
    Ok(line.at(oldest)?.unwrap_or(tip))
}
