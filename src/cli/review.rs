//! `brain review`.

use serde::Serialize;
use serde_json::{Value, json};

use super::note::print_record;
use super::query::{self, short_id};
use super::related::{self, Means, Picked};
use super::ui::{BOLD, CYAN, Ui};
use super::{args, confirm, edit, interview, preview};
use crate::error::{Error, Result};
use crate::plan::{PlanNotes, Question, QuestionKind, Related};
use crate::project::Project;
use crate::save::flow::SaveFlow;
use crate::save::gate::Approval;
use crate::save::review::{self, Unsaved};
use crate::save::target::Wanted;
use crate::text::count;

/// A listing plans the saves of so many sessions, to show their questions. Each plan costs as much as a save.
const MOST_FORESEEN: usize = 10;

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
    questions: Vec<Question>,
    related: Vec<Related>,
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
    let mut answers = args.answers.answers();
    for (index, unsaved) in inbox.into_iter().enumerate() {
        if !ui.json {
            let ids: Vec<_> = unsaved.ids.iter().map(|id| short_id(id)).collect();
            ui.styled(CYAN, &format!("\n[{}/{total}] ", index + 1));
            ui.styled_line(BOLD, &ids.join(", "));
            print_record(ui, &unsaved.record);
        }
        let mut flow = SaveFlow::start_from_inbox(unsaved.clone());
        flow.answers = answers.clone();
        let Decision { action, mut notes } = if only_lists && index >= MOST_FORESEEN {
            Decision { action: Action::Leave, notes: PlanNotes::default() }
        } else {
            decide(ui, project, &mut flow, &args)?
        };
        if action == Action::Edit {
            interview::edit(ui, &mut flow.record)?;
        }
        let status = match action {
            Action::Stop => break,
            Action::Leave => Fate::Left,
            Action::Dismiss => unsaved.dismiss(project).map(|()| Fate::Dismissed)?,
            Action::Accept | Action::Edit => {
                notes = accept(ui, project, &mut flow, &args)?;
                Fate::Saved
            }
        };
        // The checkout is the same for every session, so an outdated item is asked about once.
        answers.carry_over(&flow.answers, QuestionKind::Outdated);
        let PlanNotes { questions, related, .. } = notes;
        let record = flow.record.to_json();
        reviewed.push(Reviewed { id: unsaved.ids[0].clone(), ids: unsaved.ids, status, record, questions, related });
    }
    report_review(ui, &reviewed, total);
    if only_lists && total > 0 { args.consent.after_preview() } else { Ok(()) }
}

/// What to do with a session, and what its save would ask and say, if that was looked at.
struct Decision {
    action: Action,
    notes: PlanNotes,
}

fn decide(ui: &mut Ui, project: &Project, flow: &mut SaveFlow, args: &args::Review) -> Result<Decision> {
    let usual = if args.dismiss { Action::Dismiss } else { Action::Accept };
    match args.consent.approval(ui) {
        Approval::Given => Ok(Decision { action: usual, notes: PlanNotes::default() }),
        Approval::DryRun | Approval::Missing => {
            let notes = if args.dismiss { PlanNotes::default() } else { foreseen(project, flow) };
            if !ui.json {
                confirm::show_notes(ui, &notes);
                related::show(ui, &notes.related, Means::Review);
            }
            Ok(Decision { action: Action::Leave, notes })
        }
        Approval::Ask => ask_action(ui, project, flow, usual),
    }
}

/// Asks until the user picks an action, rather than a live item that one of the session's replaces.
fn ask_action(ui: &mut Ui, project: &Project, flow: &mut SaveFlow, usual: Action) -> Result<Decision> {
    let start = ACTIONS.iter().position(|(action, _label)| *action == usual).unwrap_or(0);
    loop {
        let notes = foreseen(project, flow);
        related::show(ui, &notes.related, Means::Menu);
        match related::choose(ui, "Save this to the brain?", &ACTIONS, start, &notes.related)? {
            Picked::Option(action) => return Ok(Decision { action, notes }),
            Picked::Replacement(replacement) => replacement.add_to(&mut flow.record),
        }
        print_record(ui, &flow.record);
    }
}

/// What the session's save would ask and say. One that cannot be planned can still be edited or dismissed, so its
/// error waits until it is accepted.
fn foreseen(project: &Project, flow: &SaveFlow) -> PlanNotes {
    let plan = flow.target(project, Wanted::Usual).and_then(|target| flow.plan(project, &target.brain));
    plan.map(|plan| plan.notes).unwrap_or_default()
}

fn accept(ui: &mut Ui, project: &mut Project, flow: &mut SaveFlow, args: &args::Review) -> Result<PlanNotes> {
    let brain = flow.target(project, Wanted::Usual)?.brain;
    let approval = args.consent.approval(ui);
    // The record was just shown and accepted, so only the plan's questions remain.
    let ending = flow.run(project, &brain, approval, ui, &mut |_, _| Ok(true))?;
    if !ui.json {
        preview::show_tended(ui, &ending.plan.report.change);
        confirm::show_notes(ui, &ending.plan.notes);
        if approval != Approval::Ask {
            related::show(ui, &ending.plan.notes.related, Means::Afterwards);
        }
    }
    ui.warn_all(&ending.late_warnings);
    // The first session may have created the brain.
    *project = Project::open(project.env.clone(), &project.workspace.cwd, project.wanted.take())?;
    Ok(ending.plan.notes)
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
