//! The gate that every planned write passes: plan, ask, show, confirm, commit.

use super::transaction::{self, Outcome, Plan, Planner};
use crate::error::Result;
use crate::plan::{Answer, Answers, Question};
use crate::workspace::{BrainFile, Snapshot};

/// How far a command got.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Saved,
    Preview,
    Unchanged,
    /// The user wants to change the input and see a new plan.
    Adjust,
}

/// Whether a write may go ahead.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Approval {
    /// A person is there to answer its questions and to confirm it.
    Ask,
    /// It was confirmed beforehand. Each open question takes the answer that loses nothing.
    Given,
    /// It was not confirmed, and nobody can be asked.
    Missing,
    /// Only a preview is wanted, and nothing at all may change.
    DryRun,
}

/// The user, as a front end reaches them. They are asked only under [`Approval::Ask`].
pub trait Person {
    fn note(&mut self, text: &str);
    fn warn(&mut self, text: &str);
    /// One of the question's choices.
    fn answer(&mut self, question: &Question) -> Result<Answer>;
    /// The index of the draft to start from, if any.
    fn pick_draft(&mut self, labels: &[String]) -> Result<Option<usize>>;
}

/// Shows a plan to the person and says whether to commit it. `false` leads to [`Status::Adjust`].
pub type Review<'a, P, T> = dyn FnMut(&mut P, &Plan<T>) -> Result<bool> + 'a;

/// The last plan that was made, and what became of it.
pub struct Passage<T> {
    pub status: Status,
    pub plan: Plan<T>,
}

/// Takes a write as far as `approval` allows. The plan is made again after each answer, since one answer can take
/// later questions away, and again if the brain changed while the person was deciding.
pub fn pass<P: Person, T>(
    person: &mut P,
    brain: &BrainFile,
    planner: &Planner<T>,
    answers: &mut Answers,
    approval: Approval,
    review: &mut Review<P, T>,
) -> Result<Passage<T>> {
    loop {
        let plan = planner(&Snapshot::read(brain)?, answers)?;
        if plan.changes_nothing() {
            return Ok(Passage { status: Status::Unchanged, plan });
        }
        match approval {
            Approval::DryRun | Approval::Missing => return Ok(Passage { status: Status::Preview, plan }),
            Approval::Given => {}
            Approval::Ask => {
                if let Some(question) = plan.open_questions().next() {
                    answers.give(question, person.answer(question)?);
                    continue;
                }
                if !review(person, &plan)? {
                    return Ok(Passage { status: Status::Adjust, plan });
                }
            }
        }
        match transaction::commit(plan, planner, answers, approval == Approval::Given)? {
            Outcome::Done(plan) => {
                let status = if plan.changes_nothing() { Status::Unchanged } else { Status::Saved };
                return Ok(Passage { status, plan });
            }
            Outcome::Asks => person.note("The brain changed meanwhile, which raises a new question."),
        }
    }
}
