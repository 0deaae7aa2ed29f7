//! `brain review`.

use serde::Serialize;
use serde_json::{Value, json};

use super::note::print_record;
use super::query::{self, short_id};
use super::ui::{BOLD, CYAN, Ui};
use super::{args, confirm, edit, interview, prompt};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::save::flow::SaveFlow;
use crate::save::gate::Approval;
use crate::save::review::{self, Unsaved};
use crate::save::target::Wanted;
use crate::text::count;

/// What to do with a session of the review inbox.
#[derive(Clone, Copy, PartialEq)]
enum Action {
    Accept,
    Edit,
    Dismiss,
    Leave,
    Stop,
}

const ACTIONS: [(Action, &str); 5] = [
    (Action::Accept, "Yes, accept"),
    (Action::Edit, "Edit"),
    (Action::Dismiss, "Dismiss"),
    (Action::Leave, "Not now"),
    (Action::Stop, "Stop"),
];

/// What became of a session of the review inbox.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Fate {
    Saved,
    Dismissed,
    #[serde(rename = "preview")]
    Left,
}

/// One row of `review --json`.
#[derive(Serialize)]
struct Reviewed {
    id: String,
    ids: Vec<String>,
    status: Fate,
    record: Value,
}

/// Goes through the inbox: shows each proposal, asks what to do with it, and does that before showing the next.
pub fn review(ui: &mut Ui, project: &mut Project, args: args::Review) -> Result<()> {
    if args.filters.all {
        return Err(Error::usage("A review saves to this project's brain, so it cannot cover others")
            .hint("Run it in each project, or pass -C DIR."));
    }
    let mut inbox =
        query::filtered(ui, project, &args.filters, |scope, filter| review::unsaved(scope, filter, &args.ids))?;
    if args.together {
        inbox = Vec::from_iter(Unsaved::together(inbox));
    }
    let total = inbox.len();
    let only_lists = matches!(args.consent.approval(ui), Approval::DryRun | Approval::Missing);
    if total > 0 && !only_lists && !project.workspace.brains.is_empty() {
        edit::chosen(ui, project)?;
    }
    let mut reviewed = Vec::new();
    for (index, mut unsaved) in inbox.into_iter().enumerate() {
        if !ui.json {
            let ids: Vec<_> = unsaved.ids.iter().map(|id| short_id(id)).collect();
            ui.styled(CYAN, &format!("\n[{}/{total}] ", index + 1));
            ui.styled_line(BOLD, &ids.join(", "));
            print_record(ui, &unsaved.record);
        }
        let action = choose_action(ui, &args)?;
        if action == Action::Edit {
            interview::edit(ui, &mut unsaved.record)?;
        }
        let status = match action {
            Action::Stop => break,
            Action::Leave => Fate::Left,
            Action::Dismiss => unsaved.dismiss(project).map(|()| Fate::Dismissed)?,
            Action::Accept | Action::Edit => accept(ui, project, unsaved.clone(), &args).map(|()| Fate::Saved)?,
        };
        let record = unsaved.record.to_json();
        reviewed.push(Reviewed { id: unsaved.ids[0].clone(), ids: unsaved.ids, status, record });
    }
    report_review(ui, &reviewed, total);
    if only_lists && total > 0 { args.consent.after_preview() } else { Ok(()) }
}

fn choose_action(ui: &mut Ui, args: &args::Review) -> Result<Action> {
    let usual = if args.dismiss { Action::Dismiss } else { Action::Accept };
    match args.consent.approval(ui) {
        Approval::Given => Ok(usual),
        Approval::DryRun | Approval::Missing => Ok(Action::Leave),
        Approval::Ask => {
            let start = ACTIONS.iter().position(|(action, _label)| *action == usual).unwrap_or(0);
            prompt::choose(ui, "Save this to the brain?", &ACTIONS, start)
        }
    }
}

fn accept(ui: &mut Ui, project: &mut Project, unsaved: Unsaved, args: &args::Review) -> Result<()> {
    let mut flow = SaveFlow::start_from_inbox(unsaved);
    flow.answers = args.answers.answers();
    let brain = flow.target(project, Wanted::Usual)?.brain;
    // The record was just shown and accepted, so only the plan's questions remain.
    let ending = flow.run(project, &brain, args.consent.approval(ui), ui, &mut |_, _| Ok(true))?;
    if !ui.json {
        confirm::show_notes(ui, &ending.plan.notes);
    }
    ui.warn_all(&ending.late_warnings);
    // The first session may have created the brain.
    *project = Project::open(project.env.clone(), &project.workspace.cwd, project.wanted.take())?;
    Ok(())
}

fn report_review(ui: &mut Ui, reviewed: &[Reviewed], total: usize) {
    if ui.json {
        return ui.print_json(&json!({"sessions": reviewed}));
    }
    if total == 0 {
        return ui.line("No significant session ended unsaved.");
    }
    let how_many = |fate: Fate| reviewed.iter().filter(|session| session.status == fate).count();
    let saved = how_many(Fate::Saved);
    let dismissed = how_many(Fate::Dismissed);
    let left = total - saved - dismissed;
    ui.line(&format!("\n{} saved, {dismissed} dismissed, {left} left.", count(saved, "session")));
}
