//! The terminal's side of the gate that every write passes: its flags, its questions and its notes.

use super::args::Consent;
use super::prompt;
use super::ui::{Ui, YELLOW};
use crate::error::{Error, Result};
use crate::plan::{Answer, Answers, PlanNotes, Question};
use crate::save::gate::{self, Approval, Person, Review, Status};
use crate::save::transaction::{Plan, Planner};
use crate::workspace::BrainFile;

impl Consent {
    pub fn approval(self, ui: &Ui) -> Approval {
        if self.dry_run {
            Approval::DryRun
        } else if self.yes {
            Approval::Given
        } else if ui.interactive {
            Approval::Ask
        } else {
            Approval::Missing
        }
    }

    pub fn asks(self, ui: &Ui) -> bool {
        self.approval(ui) == Approval::Ask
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

impl Person for Ui {
    fn note(&mut self, text: &str) {
        Ui::note(self, text);
    }

    fn warn(&mut self, text: &str) {
        Ui::warn(self, text);
    }

    fn answer(&mut self, question: &Question) -> Result<Answer> {
        ask(self, question)
    }

    fn answer_outdated(&mut self, questions: &[&Question]) -> Result<Vec<Answer>> {
        for question in questions {
            self.line(&format!("- {}", question.old.as_deref().unwrap_or_default()));
            self.styled_line(YELLOW, &format!("    {}", question.reason.as_deref().unwrap_or_default()));
        }
        let options = [
            (Some(Answer::Keep), "Keep them all, flagged as outdated, for `brain tidy`"),
            (Some(Answer::Confirm), "Confirm that they all hold"),
            (Some(Answer::Retire), "Retire them all"),
            (None, "Decide one by one"),
        ];
        let message = format!("This work may have outdated these {} items. Do they still hold?", questions.len());
        match prompt::choose(self, &message, &options, 0)? {
            Some(answer) => Ok(vec![answer; questions.len()]),
            None => questions.iter().map(|question| ask(self, question)).collect(),
        }
    }

    fn pick_draft(&mut self, labels: &[String]) -> Result<Option<usize>> {
        let options = [labels, &["None".to_owned()]].concat();
        let newest = labels.len() - 1;
        let picked = prompt::select(self, "Start from which session's draft?", &options, newest)?;
        Ok((picked < labels.len()).then_some(picked))
    }
}

/// [`gate::pass`] for a command with these flags.
pub fn gate<T>(
    ui: &mut Ui,
    brain: &BrainFile,
    planner: &Planner<T>,
    answers: &mut Answers,
    consent: Consent,
    review: &mut Review<Ui, T>,
) -> Result<(Status, Plan<T>)> {
    let approval = consent.approval(ui);
    let passage = gate::pass(ui, brain, planner, answers, approval, review)?;
    Ok((passage.status, passage.plan))
}

/// The gate for a change that is not a plan. False if the command is to stop at its preview.
pub fn may_go_ahead(ui: &mut Ui, consent: Consent, question: &str, default: bool) -> Result<bool> {
    match consent.approval(ui) {
        Approval::Given => Ok(true),
        Approval::Missing | Approval::DryRun => Ok(false),
        Approval::Ask if prompt::confirm(ui, question, default)? => Ok(true),
        Approval::Ask => Err(prompt::cancelled()),
    }
}

/// Asks a plan's question as a menu that starts at its present answer.
pub fn ask(ui: &mut Ui, question: &Question) -> Result<Answer> {
    let choices = question.choices();
    let start = choices.iter().position(|choice| choice.answer == question.chosen()).unwrap_or(0);
    let meanings: Vec<&str> = choices.iter().map(|choice| choice.meaning).collect();
    Ok(choices[prompt::select(ui, &question.prompt, &meanings, start)?].answer)
}

/// Says what was skipped, and what was chosen for each question that the user did not answer.
pub fn show_notes(ui: &mut Ui, notes: &PlanNotes) {
    for text in &notes.skipped {
        ui.line(&format!("Skipped, as the brain has it already: {text}"));
    }
    for question in notes.questions.iter().filter(|question| !question.settled) {
        ui.line(&question.prompt);
        ui.styled_line(YELLOW, &format!("  → {} (change with {})", question.outcome(), question.kind.flags()));
    }
    ui.warn_all(&notes.warnings);
}
