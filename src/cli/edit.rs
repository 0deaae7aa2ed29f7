//! The commands that make one edit: `retire`, `migrate`, `compact`, `fold` and `undo`.

use serde_json::json;

use super::args::{self, AnswerFlags, Consent};
use super::confirm::{self, Status};
use super::prompt;
use super::ui::{BOLD, Ui};
use crate::error::Result;
use crate::merging::join;
use crate::plan::Answers;
use crate::project::Project;
use crate::save::edit::Edit;
use crate::save::transaction::Planner;
use crate::save::{drafts, edit};
use crate::workspace::BrainFile;

pub fn retire(ui: &mut Ui, project: &mut Project, args: args::Retire) -> Result<()> {
    let brain = chosen(ui, project)?;
    let answers = AnswerFlags { allow_secret: args.allow_secret, ..AnswerFlags::default() }.answers();
    run(
        ui,
        project,
        &brain,
        &|snapshot, answers| edit::retire(project, snapshot, answers, &args.text, &args.reason),
        answers,
        args.consent,
    )
}

pub fn migrate(ui: &mut Ui, project: &mut Project, consent: Consent) -> Result<()> {
    let brain = chosen(ui, project)?;
    run(ui, project, &brain, &|snapshot, _| edit::migrate(project, snapshot), Answers::default(), consent)
}

pub fn compact(ui: &mut Ui, project: &mut Project, args: args::Compact) -> Result<()> {
    let brain = chosen(ui, project)?;
    run(
        ui,
        project,
        &brain,
        &|snapshot, _| edit::compact(project, snapshot, args.if_long),
        Answers::default(),
        args.consent,
    )
}

/// Pending sessions were confirmed when they were saved, so a fold does not ask again.
pub fn fold(ui: &mut Ui, project: &mut Project, args: args::Fold) -> Result<()> {
    if args.template {
        let name = project.brain().map(|brain| brain.name).or_else(|_| project.name())?;
        ui.print(
            &include_str!("../../templates/PENDING-SESSION.md")
                .replace("**Brain**: shop", &format!("**Brain**: {name}")),
        );
        return Ok(());
    }
    if let Some(other) = &args.join {
        let leaving = project.workspace.named(other)?;
        project.workspace.brains.sort_by_key(|brain| Some(brain) == leaving.as_ref());
        let brain = match &project.workspace.brains[..] {
            [staying, _] if project.wanted.is_none() => staying.clone(),
            _ => chosen(ui, project)?,
        };
        return run(
            ui,
            project,
            &brain,
            &|snapshot, _| join::plan(project, snapshot, other),
            Answers::default(),
            args.consent,
        );
    }
    let brain = chosen(ui, project)?;
    let answers = AnswerFlags { allow_secret: args.allow_secret, ..AnswerFlags::default() }.answers();
    run(
        ui,
        project,
        &brain,
        &|snapshot, answers| edit::fold(project, snapshot, answers),
        answers,
        Consent { yes: true, ..args.consent },
    )
}

/// An undo can itself be undone, so it does not ask.
pub fn undo(ui: &mut Ui, project: &Project, consent: Consent) -> Result<()> {
    let brain = edit::last_written(project)?;
    let consent = Consent { yes: true, ..consent };
    let undo = || run(ui, project, &brain, &|snapshot, _| edit::undo(project, snapshot), Answers::default(), consent);
    let Some(given_back) = drafts::around_undo(project, &brain, undo)? else { return Ok(()) };
    if given_back.has_notes() {
        ui.note("The notes that it took are back in the draft.");
    }
    if !given_back.reviewed.is_empty() {
        ui.note("`brain review` offers that session again.");
    }
    Ok(())
}

pub fn chosen(ui: &mut Ui, project: &mut Project) -> Result<BrainFile> {
    prompt::choose_brain(ui, project)?;
    project.brain()
}

pub fn run(
    ui: &mut Ui,
    project: &Project,
    brain: &BrainFile,
    planner: &Planner<String>,
    mut answers: Answers,
    consent: Consent,
) -> Result<()> {
    let show = |ui: &mut Ui, plan: &Edit| {
        ui.diff(&plan.diff(project));
        confirm::show_notes(ui, &plan.notes);
        ui.styled_line(BOLD, &plan.report);
    };
    let mut review = |ui: &mut Ui, plan: &Edit| {
        show(ui, plan);
        if prompt::confirm(ui, "Go ahead?", true)? { Ok(true) } else { Err(prompt::cancelled()) }
    };
    let (status, plan) = confirm::gate(ui, brain, planner, &mut answers, consent, &mut review)?;
    match status {
        _ if ui.json => {
            let notes = &plan.notes;
            ui.print_json(&json!({"status": status, "path": brain.path, "message": plan.report, "diff": plan.diff(project), "questions": notes.questions, "warnings": notes.warnings}));
        }
        Status::Saved if consent.asks(ui) => ui.line("Done."),
        Status::Saved => {
            confirm::show_notes(ui, &plan.notes);
            ui.line(&format!("Done: {}", plan.report));
        }
        _ => show(ui, &plan),
    }
    if status == Status::Preview { consent.after_preview() } else { Ok(()) }
}
