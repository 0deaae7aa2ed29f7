//! Claims that a branch has never seen, because its base added them after the two parted.

use super::budget::Budget;
use super::history::{self, Baseline, History, Question};
use super::listing::Listing;
use super::present::{self, Inquiry};
use super::record::{Finding, Gone, Record, State};
use super::{Claim, Head, Lapse, checked_out};
use crate::error::Result;
use crate::git::{Git, ObjectId};
use crate::project::Project;

/// For each claim, what it names that the code had at `fork` and has lost on the way to `head`.
///
/// The history of `head` lacks these claims, so it cannot say how old they are. They count as recorded at `fork`.
pub fn lost_since(project: &Project, claims: &[Claim], fork: ObjectId, head: Head) -> Result<Vec<Vec<Lapse>>> {
    let Some((git, checked_out)) = checked_out(project, claims) else { return Ok(vec![Vec::new(); claims.len()]) };
    let tip = if let Head::Commit(id) = head { id } else { checked_out };
    let records = git.without_fetching(|| records(project, git, claims, fork, tip, head))?;
    let mut lost = Vec::new();
    for (claim, record) in claims.iter().zip(records) {
        let mut lapses = Vec::new();
        for lapse in record.verdict(claim).lapses {
            if !lapse.commit.as_ref().map_or(Ok(false), |cause| git.reaches(fork, cause.id))? {
                lapses.push(lapse);
            }
        }
        lost.push(lapses);
    }
    Ok(lost)
}

/// For each claim, a record of the names that are gone.
fn records(
    project: &Project,
    git: &Git,
    claims: &[Claim],
    fork: ObjectId,
    tip: ObjectId,
    head: Head,
) -> Result<Vec<Record>> {
    let budget = Budget::unlimited();
    let mut listing = Listing::default();
    match head {
        Head::Commit(id) => listing = Listing::of_commit(git, id)?,
        Head::WorkingTree => drop(listing.refresh(git, &budget)?),
    }
    let inquiries: Vec<Inquiry> =
        claims.iter().map(|claim| Inquiry { claim, names: claim.names(), record: Record::default() }).collect();
    let baseline = Baseline::Committed { arrived: fork, landed: landing(git, fork, tip)? };
    let mut questions = Vec::new();
    let mut askers = Vec::new();
    for (index, found) in present::search(git, tip, &listing, &inquiries, &budget)?.iter().enumerate() {
        for (name, _) in inquiries[index].names.iter().zip(found).filter(|(_, held)| held.is_none()) {
            questions.push(Question { name, baseline, likely_holders: Vec::new() });
            askers.push(index);
        }
    }

    let history = History::new(git, tip, &budget);
    let losses = history::losses(&history, head, &listing, &questions, &project.rules()?.redactor)?;
    let mut records = vec![Record::default(); claims.len()];
    for ((Question { name, .. }, asker), loss) in questions.iter().zip(askers).zip(losses) {
        let Some(loss) = loss else { continue };
        let state = State::Gone(Gone { loss, is_in_doubt: false });
        records[asker].findings.push(Finding { key: name.key(), name: name.text.clone(), kind: name.kind(), state });
    }
    Ok(records)
}

/// `fork` itself, or the merge that brought it to the first parents of `tip`.
fn landing(git: &Git, fork: ObjectId, tip: ObjectId) -> Result<ObjectId> {
    let mut oldest = tip;
    for id in git.first_parents(tip) {
        let id = id?;
        if id != fork && !git.reaches(id, fork)? {
            break;
        }
        oldest = id;
    }
    Ok(oldest)
}
