//! `brain setup` and `brain doctor`.

use serde_json::json;

use super::confirm::{self, Status};
use super::ui::{BOLD, DIM, GREEN, RED, Ui, YELLOW};
use super::{args, index, prompt, query};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::save::transaction;
use crate::setup;
use crate::setup::agents::{AGENTS, Piece};
use crate::setup::doctor::Health;
use crate::setup::{Request, agents, doctor};
use crate::text::count;

pub fn setup(ui: &mut Ui, project: &Project, args: args::Setup) -> Result<()> {
    let agents: Vec<&str> = match (args.agents.is_empty(), args.remove) {
        (true, true) => AGENTS.into(),
        (true, false) => agents::detected(project),
        (false, _) => AGENTS.into_iter().filter(|agent| args.agents.iter().any(|named| named == agent)).collect(),
    };
    if agents.is_empty() && !args.instructions {
        return Err(Error::new("No agent was found on this machine")
            .hint("Name one: `brain setup claude`, codex, gemini or cursor."));
    }
    let (consent, block) = (args.consent, setup::instructions_path(project));
    let offers = consent.asks(ui) && !args.remove;
    let question = format!(
        "Add a short block to {} that tells agents without brain how to use it?",
        project.workspace.shown(&block)
    );
    let may_offer_block =
        offers && project.workspace.common_dir.is_some() && !setup::is_present(&block, &Piece::Instructions);
    let instructions = args.instructions || (may_offer_block && prompt::confirm(ui, &question, false)?);
    let request = Request { agents: &agents, for_project: args.project, remove: args.remove, instructions };
    let plan = setup::plan(project, &request)?;
    // These files can hold keys, so the preview shows no line but those that change.
    let diff = transaction::diff_of(project, &project.rules()?.redactor, &plan.writes, 0);
    if !ui.json {
        ui.diff(&diff);
    }
    let question = format!("{} {}?", if args.remove { "Restore" } else { "Change" }, count(plan.writes.len(), "file"));
    let status =
        if plan.writes.is_empty() { Status::Unchanged } else { confirm::go_ahead(ui, consent, &question, true)? };
    if status == Status::Saved {
        // The agent may have rewritten its settings while the question stood.
        setup::plan(project, &request)?.perform(project)?;
    }
    if ui.json {
        let files: Vec<_> = plan.writes.iter().map(|write| &write.path).collect();
        ui.print_json(
            &json!({"status": status, "agents": agents, "files": files, "diff": diff, "warnings": plan.problems}),
        );
    } else {
        match status {
            Status::Saved if args.remove => ui.line("Removed. The brain and the sidecar are untouched."),
            Status::Saved => ui.line(&format!("Set up {}. It takes effect in the next session.", agents.join(", "))),
            Status::Unchanged => ui.line("There is nothing to change."),
            _ => {}
        }
    }
    if status == Status::Saved && !args.remove && agents.contains(&"codex") {
        ui.note("Codex skips new hooks until you trust them: open /hooks there once.");
    }
    if offers
        && project.model(&project.settings(None)?).is_none()
        && prompt::confirm(ui, "Download the embedding model (91 MB) for search by meaning?", false).unwrap_or(false)
    {
        index::install_model(ui, project, None)?;
    }
    match status {
        _ if !plan.problems.is_empty() && !consent.dry_run => Err(Error::new(plan.problems.join("\n"))),
        Status::Preview => {
            ui.warn_all(&plan.problems);
            consent.after_preview()
        }
        _ => Ok(()),
    }
}

pub fn doctor(ui: &mut Ui, project: &Project) -> Result<()> {
    let progress = query::Progress::new();
    let findings = doctor::examine(project, &|stage, done, total| progress.show(stage, done, total));
    drop(progress);
    ui.list("checks", &findings, usize::MAX, "", |ui, finding| {
        let (style, sign) = match finding.status {
            Health::Ok => (GREEN, "ok   "),
            Health::Warning => (YELLOW, "warn "),
            Health::Error => (RED, "error"),
        };
        ui.styled(style, sign);
        ui.styled(BOLD, &format!(" {:<10}", finding.name));
        ui.line(&crate::privacy::secrets::redact(&finding.message).replace('\n', &format!("\n{:16}", "")));
        finding.fix.iter().for_each(|fix| ui.styled_line(DIM, &format!("{:16}{fix}", "")));
    });
    match findings.iter().filter(|finding| finding.status == Health::Error).count() {
        0 => Ok(()),
        errors => Err(Error::new(format!("{} failed", count(errors, "check")))),
    }
}
