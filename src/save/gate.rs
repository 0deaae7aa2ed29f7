//! The gate that every planned write passes: plan, ask, show, confirm, commit.

use super::transaction::{self, Outcome, Plan, Planner};
use crate::error::Result;
use crate::plan::{Answer, Answers, Question, QuestionKind};
use crate::workspace::{BrainFile, Snapshot};

/// More questions about outdated items than this are put to the person together.
const MOST_ASKED_SINGLY: usize = 3;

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
    /// An answer to each of many questions about outdated items, in their order.
    fn answer_outdated(&mut self, questions: &[&Question]) -> Result<Vec<Answer>>;
    /// The index of the draft to start from, if any.
    fn pick_draft(&mut self, labels: &[String]) -> Result<Option<usize>>;
}

/// Shows a plan to the person and says whether to commit it. `false` leads to [`Status::Adjust`].
pub type Review<'a, P, T> = dyn FnMut(&mut P, &Plan<T>) -> Result<bool> + 'a;

/// The last plan that was made, and what became of it.
pub struct GateOutcome<T> {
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
) -> Result<GateOutcome<T>> {
    loop {
        let plan = planner(&Snapshot::read(brain)?, answers)?;
        if plan.changes_nothing() {
            return Ok(GateOutcome { status: Status::Unchanged, plan });
        }
        match approval {
            Approval::DryRun | Approval::Missing => return Ok(GateOutcome { status: Status::Preview, plan }),
            Approval::Given => {}
            Approval::Ask => {
                if plan.open_questions().next().is_some() {
                    ask_next(person, &Vec::from_iter(plan.open_questions()), answers)?;
                    continue;
                }
                if !review(person, &plan)? {
                    return Ok(GateOutcome { status: Status::Adjust, plan });
                }
            }
        }
        match transaction::commit(plan, planner, answers, approval == Approval::Given)? {
            Outcome::Done(plan) => {
                let status = if plan.changes_nothing() { Status::Unchanged } else { Status::Saved };
                return Ok(GateOutcome { status, plan });
            }
            Outcome::Asks => person.note("The brain changed meanwhile, which raises a new question."),
        }
    }
}

/// Asks the first of the `open` questions. If that is one of many about outdated items, it asks all of those.
fn ask_next(person: &mut impl Person, open: &[&Question], answers: &mut Answers) -> Result<()> {
    let Some(first) = open.first() else { return Ok(()) };
    let alike: Vec<&Question> = open.iter().copied().filter(|question| question.kind == first.kind).collect();
    if first.kind == QuestionKind::Outdated && alike.len() > MOST_ASKED_SINGLY {
        for (question, answer) in alike.iter().zip(person.answer_outdated(&alike)?) {
            answers.give(question, answer);
        }
    } else {
        answers.give(first, person.answer(first)?);
    }
    Ok(())
}
