//! `brain setup` and `brain doctor`.

use serde_json::json;

use super::bar::Bar;
use super::ui::{BOLD, DIM, GREEN, RED, Ui, YELLOW};
use super::{args, confirm, model, prompt};
use crate::agents::wiring::SettingsLevel;
use crate::agents::{self, Agent};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::save::gate::Status;
use crate::save::transaction;
use crate::search::meaning;
use crate::setup::doctor::{self, Health};
use crate::setup::targets::{self, Target};
use crate::setup::{self, Action, Request};
use crate::text::count;

/// Plans the edits to the agents' files, shows them, makes them once they are confirmed, and then offers the extras.
pub fn setup(ui: &mut Ui, project: &Project, args: args::Setup) -> Result<()> {
    let agents = chosen_agents(project, &args);
    if agents.is_empty() && !args.instructions {
        return Err(Error::new("No agent was found on this machine").hint(targets::hint_to_name_an_agent()));
    }
    let consent = args.consent;
    let offers_extras = consent.asks(ui) && !args.remove;
    let request = Request {
        agents: &agents,
        level: if args.project { SettingsLevel::Project } else { SettingsLevel::User },
        action: if args.remove { Action::Remove } else { Action::Install },
        instructions: args.instructions || (offers_extras && offer_instructions(ui, project)?),
    };
    let plan = setup::plan(project, &request)?;
    // These files can hold keys, so the preview shows no line but those that change.
    let diff = transaction::diff_of(project, &project.rules()?.redactor, &plan.writes, 0);
    if !ui.json {
        ui.diff(&diff);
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
    report(ui, &request, &plan, status, &diff);
    if offers_extras {
        offer_model(ui, project)?;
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
fn offer_instructions(ui: &mut Ui, project: &Project) -> Result<bool> {
    let target = Target::instructions(project);
    if project.workspace.common_dir.is_none() || setup::is_present(&target) {
        return Ok(false);
    }
    let file = project.workspace.shown(&target.path);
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

fn report(ui: &mut Ui, request: &Request, plan: &setup::Setup, status: Status, diff: &str) {
    let names: Vec<&str> = request.agents.iter().map(|agent| agent.name()).collect();
    let has_installed = status == Status::Saved && request.action == Action::Install;
    if ui.json {
        let files: Vec<_> = plan.writes.iter().map(|write| &write.path).collect();
        ui.print_json(
            &json!({"status": status, "agents": names, "files": files, "diff": diff, "warnings": plan.problems}),
        );
    } else if has_installed {
        ui.line(&format!("Set up {}. It takes effect in the next session.", names.join(", ")));
    } else if status == Status::Saved {
        ui.line("Removed. The brain and the sidecar are untouched.");
    } else if status == Status::Unchanged {
        ui.line("There is nothing to change.");
    }
    if has_installed {
        for note in request.agents.iter().filter_map(|agent| agent.note_after_setup()) {
            ui.note(note);
        }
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
