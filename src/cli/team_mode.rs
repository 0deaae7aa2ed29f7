//! `brain team-mode`, and the offer of team mode that other commands end with.

use serde_json::{Value, json};

use super::ui::Ui;
use super::{args, edit, prompt};
use crate::error::Result;
use crate::project::Project;
use crate::save::team_mode::{Answer, Offer};
use crate::workspace::BrainFile;

pub fn run(ui: &mut Ui, project: &mut Project, args: args::TeamMode) -> Result<()> {
    // Brains that share a settings file need not be told apart.
    let brain = match &project.brain_candidates()?[..] {
        [first, others @ ..] if others.iter().all(|other| other.settings() == first.settings()) => first.clone(),
        _ => edit::chosen(ui, project)?,
    };
    let answer = args.state.map(|state| Answer { brain: brain.clone(), is_on: state == "on" });
    let outcome = answer.map(|answer| answer.apply(project)).transpose()?;
    let is_on = project.settings(Some(&brain))?.team_mode == Some(true);
    if ui.json {
        ui.print_json(&json!({"team_mode": is_on, "path": brain.settings()}));
    } else {
        ui.line(outcome.as_deref().unwrap_or(if is_on { "Team mode is on." } else { "Team mode is off." }));
    }
    Ok(())
}

/// Makes the offer, if it stands. A user who `may_be_asked` answers at once. Anyone else is told how to, and the
/// offer goes on standing.
pub fn offer(ui: &mut Ui, project: &Project, brain: &BrainFile, may_be_asked: bool) -> Result<()> {
    let Some(offer) = Offer::standing(project, brain) else { return Ok(()) };
    if !may_be_asked || !ui.interactive {
        if !ui.json {
            ui.note(&format!("{}\n{}", offer.reason(), how_to_answer(project, brain)));
        }
        return Ok(());
    }
    ui.note(&offer.reason());
    // The brain is written by now, so Ctrl-C only leaves the question open.
    if let Ok(is_on) = prompt::confirm(ui, "Turn on team mode?", false) {
        let outcome = Answer { brain: brain.clone(), is_on }.apply(project)?;
        ui.note(&outcome);
    }
    Ok(())
}

/// Adds `team_mode_offer` to a command's JSON, if the offer stands.
pub fn add_offer(json: &mut Value, project: &Project, brain: &BrainFile) {
    if let Some(offer) = Offer::standing(project, brain) {
        let message = format!("{} {}", offer.reason().replace('\n', " "), how_to_answer(project, brain));
        json["team_mode_offer"] = json!({"host": offer.host, "message": message});
    }
}

fn how_to_answer(project: &Project, brain: &BrainFile) -> String {
    let is_elsewhere = !brain.home.ancestors().nth(2).is_some_and(|base| project.workspace.cwd.starts_with(base));
    let place = if is_elsewhere { " in the brain's package" } else { "" };
    format!("Turn it on with `brain team-mode on`{place}, or decline with `brain team-mode off`.")
}
