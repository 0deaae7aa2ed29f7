//! `brain setup` and `brain doctor`.

use serde_json::{Value, json};

use super::bar::Bar;
use super::ui::{BOLD, DIM, GREEN, RED, Ui, YELLOW};
use super::welcome::Found;
use super::{args, confirm, model, prompt};
use crate::agents::wiring::SettingsLevel;
use crate::agents::{self, Agent};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::save::gate::{Approval, Status};
use crate::save::transaction;
use crate::search::meaning;
use crate::setup::doctor::{self, Health};
use crate::setup::targets;
use crate::setup::{self, Action, Request};
use crate::text::count;

/// Plans the edits to the agents' files, shows them, makes them once they are confirmed, and then offers the extras
/// and to fill the brain.
pub fn setup(ui: &mut Ui, project: &mut Project, args: args::Setup) -> Result<()> {
    let agents = chosen_agents(project, &args);
    let consent = args.consent;
    if agents.is_empty() && !args.instructions {
        let no_agent = Error::new("No agent was found on this machine").hint(targets::hint_to_name_an_agent());
        // Another tool's notes are worth a brain even so.
        let found = consent.asks(ui).then(|| Found::survey(ui, project)).flatten();
        let found = found.filter(Found::has_anything).ok_or_else(|| no_agent.clone())?;
        ui.warn(&no_agent.with_hint());
        found.show(ui, project, false);
        return found.offer(ui, project);
    }
    let offers_extras = consent.asks(ui) && !args.remove;
    let request = Request {
        agents: &agents,
        level: if args.project { SettingsLevel::Project } else { SettingsLevel::User },
        action: if args.remove { Action::Remove } else { Action::Install },
        instructions: args.instructions || (offers_extras && offer_instructions(ui, project, &agents)?),
    };
    let plan = setup::plan(project, &request)?;
    // These files can hold keys, so the preview shows no line but those that change.
    let diff = transaction::diff_of(project, &project.rules()?.redactor, &plan.writes, 0);
    if !ui.json {
        ui.diff(&diff);
    }
    if consent.asks(ui) {
        // The diff is longer than a screen.
        for write in &plan.writes {
            ui.styled_line(BOLD, &project.workspace.shown(&write.path));
        }
    }
    let question = format!("{} {}?", if args.remove { "Restore" } else { "Change" }, count(plan.writes.len(), "file"));
    let status = if plan.writes.is_empty() {
        Status::Unchanged
    } else if confirm::may_go_ahead(ui, consent, &question, true)? {
        Status::Saved
    } else {
        Status::Preview
    };
    if status == Status::Saved {
        // The agent may have rewritten its settings while the question stood.
        setup::plan(project, &request)?.perform(project)?;
    }
    // Looking builds the index, which a preview must not.
    let looks_around = !args.remove && matches!(consent.approval(ui), Approval::Ask | Approval::Given);
    if !ui.json {
        report(ui, &request, status);
    }
    if offers_extras {
        offer_model(ui, project)?;
    }
    let found = looks_around.then(|| Found::survey(ui, project)).flatten();
    if ui.json {
        ui.print_json(&as_json(&request, &plan, status, &diff, found.as_ref()));
    } else if let Some(found) = &found {
        found.show(ui, project, !offers_extras);
        if offers_extras {
            found.offer(ui, project)?;
        }
    }
    if status == Status::Saved && !args.remove && !ui.json {
        name_files_to_commit(ui, project, &plan);
    }
    for note in agents.iter().filter_map(|agent| agent.note_after_setup()) {
        if status == Status::Saved && !args.remove {
            ui.note(note);
        }
    }

    if !plan.problems.is_empty() && !consent.dry_run {
        return Err(Error::new(plan.problems.join("\n")));
    }
    if status == Status::Preview {
        ui.warn_all(&plan.problems);
        return consent.after_preview();
    }
    Ok(())
}

/// The agents that are named. Without names, those that are found are set up, and all are removed.
fn chosen_agents(project: &Project, args: &args::Setup) -> Vec<&'static dyn Agent> {
    if !args.agents.is_empty() {
        agents::with_setup().filter(|agent| args.agents.iter().any(|named| named == agent.name())).collect()
    } else if args.remove {
        agents::with_setup().collect()
    } else {
        targets::detected(project)
    }
}

/// Asks in a repository that lacks the block, and returns whether it is wanted.
fn offer_instructions(ui: &mut Ui, project: &Project, agents: &[&dyn Agent]) -> Result<bool> {
    let targets = targets::instructions(project, agents);
    if project.workspace.common_dir.is_none() || targets.iter().any(setup::is_present) {
        return Ok(false);
    }
    let files: Vec<String> = targets.iter().map(|target| project.workspace.shown(&target.path)).collect();
    let file = files.join(" and ");
    prompt::confirm(ui, &format!("Add a short block to {file} that tells agents without brain how to use it?"), false)
}

fn offer_model(ui: &mut Ui, project: &Project) -> Result<()> {
    let question = "Download the embedding model (91 MB) for search by meaning?";
    if meaning::model_name(project, &project.settings(None)?).is_none()
        && prompt::confirm(ui, question, false).unwrap_or(false)
    {
        model::install(ui, project, None)?;
    }
    Ok(())
}

fn name_files_to_commit(ui: &mut Ui, project: &Project, plan: &setup::Setup) {
    let workspace = &project.workspace;
    let in_project =
        plan.writes.iter().filter(|write| workspace.git().is_some() && write.path.starts_with(&workspace.root));
    let paths: Vec<String> = in_project.map(|write| workspace.shown(&write.path)).collect();
    if !paths.is_empty() {
        ui.note(&format!("For your teammates, commit {}.", paths.join(", ")));
    }
}

fn names(request: &Request) -> Vec<&'static str> {
    request.agents.iter().map(|agent| agent.name()).collect()
}

fn as_json(request: &Request, plan: &setup::Setup, status: Status, diff: &str, found: Option<&Found>) -> Value {
    let files: Vec<_> = plan.writes.iter().map(|write| &write.path).collect();
    json!({
        "status": status,
        "agents": names(request),
        "files": files,
        "diff": diff,
        "warnings": plan.problems,
        "found": found,
    })
}

fn report(ui: &mut Ui, request: &Request, status: Status) {
    match status {
        Status::Saved if request.action == Action::Install => {
            ui.line(&format!("Set up {}. It takes effect in the next session.", names(request).join(", ")));
        }
        Status::Saved => ui.line("Removed. The brain and the sidecar are untouched."),
        Status::Unchanged => ui.line("There is nothing to change."),
        Status::Preview | Status::Adjust => {}
    }
}

pub fn doctor(ui: &mut Ui, project: &Project) -> Result<()> {
    let bar = Bar::new();
    let findings = doctor::examine(project, &|progress| bar.show(progress));
    drop(bar);
    ui.list("checks", &findings, usize::MAX, "", |ui, finding| {
        match finding.status {
            Health::Ok => ui.styled(GREEN, "ok   "),
            Health::Warning => ui.styled(YELLOW, "warn "),
            Health::Error => ui.styled(RED, "error"),
        }
        ui.styled(BOLD, &format!(" {:<10}", finding.name));
        ui.line(&crate::privacy::secrets::redact(&finding.message).replace('\n', &format!("\n{:16}", "")));
        if let Some(fix) = &finding.fix {
            ui.styled_line(DIM, &format!("{:16}{fix}", ""));
        }
    });
    match findings.iter().filter(|finding| finding.status == Health::Error).count() {
        0 => Ok(()),
        errors => Err(Error::new(format!("{} failed", count(errors, "check")))),
    }
}
