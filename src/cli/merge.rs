//! `brain merge-driver` and `brain resolve`.

use serde_json::json;

use super::args::{self, Consent};
use super::confirm;
use super::ui::{GREEN, RED, Ui};
use crate::document::conflict::USUAL_MARKER_SIZE;
use crate::error::{Error, Result};
use crate::git::Git;
use crate::merging::{driver, resolve};
use crate::plan::{Answer, Answers, Question, QuestionKind};
use crate::project::Project;
use crate::save::gate::Status;
use crate::text::count;
use crate::workspace::{BrainFile, Snapshot};

/// A bound for a mistyped length of the conflict markers.
const LARGEST_MARKER_SIZE: usize = 200;

pub fn driver(ui: &mut Ui, project: &Project, args: args::MergeDriver) -> Result<()> {
    // After the three versions come the length of the markers and the file's path, either of which may be missing.
    let given_size = args.rest.iter().find_map(|arg| arg.parse().ok());
    let marker_size = given_size.unwrap_or(USUAL_MARKER_SIZE).min(LARGEST_MARKER_SIZE);
    let path = args.rest.iter().find(|arg| arg.parse::<usize>().is_err()).map(String::as_str);
    let merged = driver::drive(project, [&args.base, &args.ours, &args.theirs], marker_size, path)?;
    for note in &merged.notes {
        ui.note(&format!("brain: {note}"));
    }
    if ui.json {
        ui.print_json(&json!({"conflicts": merged.conflicts, "notes": merged.notes}));
    }
    conflicts_left(merged.conflicts, path.unwrap_or("the brain"), "Run `brain resolve`, or edit the marked lines.")
}

fn conflicts_left(conflicts: usize, path: &str, hint: &str) -> Result<()> {
    if conflicts == 0 {
        Ok(())
    } else {
        Err(Error::new(format!("{} left in {path}", count(conflicts, "conflict"))).hint(hint))
    }
}

pub fn resolve(ui: &mut Ui, project: &Project, args: args::Resolve) -> Result<()> {
    let mut answers = Answers::default();
    if let Some(side) = args.on_conflict.as_deref().and_then(Answer::from_word) {
        answers.always(QuestionKind::Conflict, side);
    }
    let mut reports = Vec::new();
    let mut remaining = 0;
    for brain in project.brains()? {
        let outcome = resolve_one(ui, project, &brain, &mut answers, args.consent)?;
        remaining += outcome.conflicts_left;
        reports.extend(outcome.report);
    }
    if ui.json {
        ui.print_json(&json!({"conflicts": remaining, "brains": reports}));
    } else if reports.is_empty() {
        ui.line("No brain is in conflict.");
    }
    let hint = match project.workspace.is_used_by_jj() {
        true => "Run it in a terminal to see each clash, or choose a side with --on-conflict.",
        false => "Choose a side with --on-conflict, or edit the marked lines and `git add` the file.",
    };
    conflicts_left(if args.consent.dry_run { 0 } else { remaining }, "the brain", hint)
}

/// What became of one brain.
struct Outcome {
    conflicts_left: usize,
    /// For `--json`. `None` if the brain was not in conflict.
    report: Option<serde_json::Value>,
}

/// What structure settles needs no confirmation, as `brain undo` reverses it. Only clashes are asked about.
fn resolve_one(
    ui: &mut Ui,
    project: &Project,
    brain: &BrainFile,
    answers: &mut Answers,
    consent: Consent,
) -> Result<Outcome> {
    let planner = |snapshot: &Snapshot, answers: &Answers| resolve::resolve(project, snapshot, answers);
    if consent.asks(ui) {
        for question in planner(&Snapshot::read(brain)?, answers)?.open_questions() {
            print_sides(ui, project, question);
            answers.give(question, confirm::ask(ui, question)?);
        }
    }
    let without_asking = Consent { yes: true, ..consent };
    let (status, plan) = confirm::gate(ui, brain, &planner, answers, without_asking, &mut |_, _| Ok(true))?;
    let report = &plan.report;
    let is_resolved = report.was_conflicted && report.remaining == 0 && !consent.dry_run;
    if is_resolved && report.unmerged {
        resolve::stage(project, brain)?;
    }
    if !ui.json {
        for note in &report.decided {
            ui.line(note);
        }
        if status == Status::Preview {
            ui.diff(&plan.diff(project));
        } else if is_resolved {
            ui.line(&resolved_message(project, brain, report.unmerged));
        }
    }
    let as_json = || {
        json!({
            "path": brain.path,
            "status": status,
            "notes": report.decided,
            "questions": plan.notes.questions,
            "diff": plan.diff(project),
        })
    };
    Ok(Outcome { conflicts_left: report.remaining, report: report.was_conflicted.then(as_json) })
}

fn resolved_message(project: &Project, brain: &BrainFile, was_staged: bool) -> String {
    let path = project.workspace.shown(&brain.path);
    if project.workspace.is_used_by_jj() {
        format!("Resolved {path}. jj records that with its next command.")
    } else if was_staged {
        format!("Resolved and staged {path}. Continue the merge or rebase with git.")
    } else {
        format!("Resolved {path}.")
    }
}

fn print_sides(ui: &mut Ui, project: &Project, clash: &Question) {
    if project.workspace.git().is_some_and(Git::is_rebasing) {
        ui.note("In a rebase, ours is the branch that you rebase onto, and theirs is your own commit.");
    }
    let mut print_side = |style, side: &str, text: Option<&str>| {
        let text = text.filter(|text| !text.is_empty()).unwrap_or("(deleted)");
        ui.styled_line(style, &format!("{side:>6}: {}", text.replace('\n', "\n        ")));
    };
    print_side(GREEN, "ours", clash.old.as_deref());
    print_side(RED, "theirs", clash.new.as_deref());
}
