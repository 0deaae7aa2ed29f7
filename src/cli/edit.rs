//! The commands that make one edit: `retire`, `migrate`, `compact`, `fold` and `undo`.

use serde_json::json;

use super::args::{self, AnswerFlags, Consent};
use super::ui::{BOLD, Ui};
use super::{confirm, prompt};
use crate::error::Result;
use crate::merging::join;
use crate::plan::Answers;
use crate::project::Project;
use crate::save::edit::Edit;
use crate::save::gate::{self, Approval, GateOutcome, Status};
use crate::save::transaction::Planner;
use crate::save::{drafts, edit};
use crate::workspace::{BrainFile, Snapshot};

pub fn retire(ui: &mut Ui, project: &mut Project, args: args::Retire) -> Result<()> {
    let brain = chosen(ui, project)?;
    let planner =
        |snapshot: &Snapshot, answers: &Answers| edit::retire(project, snapshot, answers, &args.text, &args.reason);
    run(ui, project, &brain, &planner, secret_answer(args.allow_secret), args.consent)
}

pub fn migrate(ui: &mut Ui, project: &mut Project, consent: Consent) -> Result<()> {
    let brain = chosen(ui, project)?;
    let planner = |snapshot: &Snapshot, _: &Answers| edit::migrate(project, snapshot);
    run(ui, project, &brain, &planner, Answers::default(), consent)
}

pub fn compact(ui: &mut Ui, project: &mut Project, args: args::Compact) -> Result<()> {
    let brain = chosen(ui, project)?;
    let planner = |snapshot: &Snapshot, _: &Answers| edit::compact(project, snapshot, args.if_long);
    run(ui, project, &brain, &planner, Answers::default(), args.consent)
}

/// Pending sessions were confirmed when they were saved, so a fold does not ask again.
pub fn fold(ui: &mut Ui, project: &mut Project, args: args::Fold) -> Result<()> {
    if args.template {
        return print_pending_template(ui, project);
    }
    if let Some(other) = &args.join {
        return join_brain(ui, project, other, args.consent);
    }
    let brain = chosen(ui, project)?;
    let planner = |snapshot: &Snapshot, answers: &Answers| edit::fold(project, snapshot, answers);
    run(ui, project, &brain, &planner, secret_answer(args.allow_secret), Consent { yes: true, ..args.consent })
}

fn print_pending_template(ui: &mut Ui, project: &Project) -> Result<()> {
    let name = project.brain().map(|brain| brain.name).or_else(|_| project.name())?;
    let template = include_str!("../../templates/PENDING-SESSION.md");
    ui.print(&template.replace("**Brain**: shop", &format!("**Brain**: {name}")));
    Ok(())
}

/// Merges the brain called `other` into the one that stays. Of two brains, that one need not be named.
fn join_brain(ui: &mut Ui, project: &mut Project, other: &str, consent: Consent) -> Result<()> {
    let leaving = project.workspace.named(other)?;
    // The leaving brain goes last, here and in the menu.
    project.workspace.brains.sort_by_key(|brain| Some(brain) == leaving.as_ref());
    let brain = match &project.workspace.brains[..] {
        [staying, _] if project.wanted.is_none() => staying.clone(),
        _ => chosen(ui, project)?,
    };
    let planner = |snapshot: &Snapshot, _: &Answers| join::plan(project, snapshot, other);
    run(ui, project, &brain, &planner, Answers::default(), consent)
}

/// An undo can itself be undone, so it does not ask.
pub fn undo(ui: &mut Ui, project: &Project, consent: Consent) -> Result<()> {
    let brain = edit::last_written(project)?;
    let planner = |snapshot: &Snapshot, _: &Answers| edit::undo(project, snapshot);
    let undo = || run(ui, project, &brain, &planner, Answers::default(), Consent { yes: true, ..consent });
    let Some(given_back) = drafts::around_undo(project, &brain, undo)? else { return Ok(()) };
    if given_back.has_notes() {
        ui.note("The notes that it took are back in the draft.");
    }
    if !given_back.reviewed.is_empty() {
        ui.note("`brain review` offers that session again.");
    }
    Ok(())
}

/// The brain that the command is about. Where there are several, a user at a terminal is asked.
pub fn chosen(ui: &mut Ui, project: &mut Project) -> Result<BrainFile> {
    prompt::choose_brain(ui, project)?;
    project.brain()
}

fn secret_answer(allow_secret: bool) -> Answers {
    AnswerFlags { allow_secret, ..AnswerFlags::default() }.answers()
}

/// Takes an edit through the gate, and says what became of it.
pub fn run(
    ui: &mut Ui,
    project: &Project,
    brain: &BrainFile,
    planner: &Planner<String>,
    mut answers: Answers,
    consent: Consent,
) -> Result<()> {
    let approval = consent.approval(ui);
    let mut review = |ui: &mut Ui, plan: &Edit| {
        show(ui, project, plan);
        if prompt::confirm(ui, "Go ahead?", true)? { Ok(true) } else { Err(prompt::cancelled()) }
    };
    let GateOutcome { status, plan } = gate::pass(ui, brain, planner, &mut answers, approval, &mut review)?;
    if ui.json {
        ui.print_json(&json!({
            "status": status,
            "path": brain.path,
            "message": plan.report,
            "diff": plan.diff(project),
            "questions": plan.notes.questions,
            "warnings": plan.notes.warnings,
        }));
    } else if status != Status::Saved {
        show(ui, project, &plan);
    } else if approval == Approval::Ask {
        ui.line("Done.");
    } else {
        confirm::show_notes(ui, &plan.notes);
        ui.line(&format!("Done: {}", plan.report));
    }
    if status == Status::Preview { consent.after_preview() } else { Ok(()) }
}

fn show(ui: &mut Ui, project: &Project, plan: &Edit) {
    ui.diff(&plan.diff(project));
    confirm::show_notes(ui, &plan.notes);
    ui.styled_line(BOLD, &plan.report);
}
