//! The gate that every write passes: plan, ask, show, confirm, commit.

use super::args::Consent;
use super::prompt;
use super::ui::{Ui, YELLOW};
use crate::error::{Error, Result};
use crate::plan::{Answers, Notes, Question};
use crate::save::transaction::{self, Outcome, Plan, Planner};
use crate::workspace::{BrainFile, Snapshot};

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Saved,
    Preview,
    Unchanged,
    /// The user wants to change the input and see a new plan.
    Adjust,
}

impl Consent {
    pub fn asks(self, ui: &Ui) -> bool {
        ui.interactive && !self.yes && !self.dry_run
    }

    /// The end of a command that stopped at its preview.
    pub fn after_preview(self) -> Result<()> {
        if self.dry_run {
            Ok(())
        } else {
            Err(Error::declined("Nothing was written.").hint("Pass --yes to confirm, or run it in a terminal."))
        }
    }
}

/// `review` shows the plan to a user at a terminal and says whether to commit it; `false` means [`Status::Adjust`].
pub fn gate<T>(
    ui: &mut Ui,
    brain: &BrainFile,
    planner: &Planner<T>,
    answers: &mut Answers,
    consent: Consent,
    review: &mut dyn FnMut(&mut Ui, &Plan<T>) -> Result<bool>,
) -> Result<(Status, Plan<T>)> {
    let asks = consent.asks(ui);
    loop {
        let plan = planner(&Snapshot::read(brain)?, answers)?;
        if plan.changes_nothing() {
            return Ok((Status::Unchanged, plan));
        }
        if consent.dry_run || !(asks || consent.yes) {
            return Ok((Status::Preview, plan));
        }
        // One at a time, as an answer can take later questions away.
        if let Some(question) = plan.open_questions().next().filter(|_| asks) {
            answers.give(question, ask(ui, question)?);
            continue;
        }
        if asks && !review(ui, &plan)? {
            return Ok((Status::Adjust, plan));
        }
        match transaction::commit(plan, planner, answers, !asks)? {
            Outcome::Done(plan) => {
                return Ok((if plan.changes_nothing() { Status::Unchanged } else { Status::Saved }, plan));
            }
            Outcome::Asks => ui.note("The brain changed meanwhile, which raises a new question."),
        }
    }
}

/// The gate for a change that is not a plan: [`Status::Saved`] to go ahead, else [`Status::Preview`].
pub fn go_ahead(ui: &mut Ui, consent: Consent, question: &str, default: bool) -> Result<Status> {
    match consent.asks(ui) {
        true if prompt::confirm(ui, question, default)? => Ok(Status::Saved),
        true => Err(prompt::cancelled()),
        false => Ok(if consent.yes && !consent.dry_run { Status::Saved } else { Status::Preview }),
    }
}

pub fn ask(ui: &mut Ui, question: &Question) -> Result<&'static str> {
    let choices = question.choices();
    let meanings: Vec<&str> = choices.iter().map(|(_, meaning)| *meaning).collect();
    let start = choices.iter().position(|(answer, _)| *answer == question.answer).unwrap_or(0);
    Ok(choices[prompt::select(ui, &question.prompt, &meanings, start)?].0)
}

/// Says what was skipped, and what was chosen for each question that the user did not answer.
pub fn show_notes(ui: &mut Ui, notes: &Notes) {
    for text in &notes.skipped {
        ui.line(&format!("Skipped, as the brain has it already: {text}"));
    }
    for question in notes.questions.iter().filter(|question| !question.settled) {
        ui.line(&question.prompt);
        ui.styled_line(YELLOW, &format!("  → {} (change with {})", question.outcome(), question.kind.flags()));
    }
    ui.warn_all(&notes.warnings);
}
