//! `brain check`.

use std::collections::HashSet;

use serde_json::json;

use super::args::{self, Consent};
use super::confirm;
use super::ui::{BOLD, RED, Ui, YELLOW};
use crate::error::{Error, Result};
use crate::memory::check::{Problem, ProblemKind, Severity};
use crate::memory::{check, notes};
use crate::plan::Answers;
use crate::project::Project;
use crate::save::gate::Status;
use crate::text::count;
use crate::workspace::{BrainFile, Snapshot, sparse};
use crate::{git, save};

pub fn run(ui: &mut Ui, project: &Project, args: args::Check) -> Result<()> {
    let is_for_commit = args.staged || git::is_in_commit_hook();
    let brains = if is_for_commit { project.brains()? } else { project.brains_with_untracked()? };
    // A commit must not wait for the network.
    if let Some(git) = project.workspace.git().filter(|_| !is_for_commit) {
        git.allow_fetching();
    }
    let problems =
        if args.staged { check::staged::check(project)? } else { check_working_tree(ui, project, &brains, &args)? };
    report(ui, project, &problems, &args)?;
    if !ui.json && problems.is_empty() {
        let has_notes = !brains.is_empty() || (!args.staged && !notes::source_paths(project)?.is_empty());
        ui.line(if has_notes { "No problems." } else { "There is no brain to check." });
    }
    Ok(())
}

fn check_working_tree(
    ui: &mut Ui,
    project: &Project,
    brains: &[BrainFile],
    args: &args::Check,
) -> Result<Vec<Problem>> {
    // Someone who leaves the brain out of a sparse checkout must still be able to commit.
    if !git::is_in_commit_hook() {
        sparse::ensure_checked_out(&project.workspace, None)?;
    }
    if args.fix && !args.consent.dry_run && !brains.is_empty() && project.register_driver()? {
        ui.note("Registered the merge driver in this clone.");
    }
    let mut problems = Vec::new();
    for brain in brains {
        if args.fix {
            fix(ui, &project.seen_from(brain)?, brain, args.consent);
        }
        problems.extend(check::check(project, brain, args.base.as_deref())?);
    }
    // The brains of one folder share some files.
    let mut in_conflict = HashSet::new();
    problems.retain(|problem| problem.kind != ProblemKind::HostConflict || in_conflict.insert(problem.path.clone()));
    problems.extend(check::check_other_notes(project, args.base.as_deref())?);
    // GitHub shows only the first ten warnings of a step beside the code.
    problems.sort_by_key(|problem| (problem.severity, !problem.by_branch));
    if !git::is_in_commit_hook() {
        note_missing_history(ui, project);
    }
    match check::staged::overlooked(project, &problems) {
        Ok(staged) => problems.extend(staged),
        Err(error) if git::is_in_commit_hook() => return Err(error),
        Err(error) => ui.warn(&format!("What is staged was not checked: {error}")),
    }
    Ok(problems)
}

/// What a clone lacks is not outdated, so silence there proves less.
pub fn note_missing_history(ui: &mut Ui, project: &Project) {
    let Some(git) = project.workspace.git() else { return };
    if git.is_shallow() {
        ui.note("This clone is shallow, so outdated notes may be missed. `git fetch --unshallow` completes it.");
    } else if git.is_partial() {
        ui.note("This clone lacks old versions of files, so outdated notes may be missed.");
    }
}

fn fix(ui: &mut Ui, project: &Project, brain: &BrainFile, consent: Consent) {
    let planner = |snapshot: &Snapshot, _: &Answers| save::fix::plan(project, snapshot);
    let consent = Consent { yes: true, ..consent };
    match confirm::gate(ui, brain, &planner, &mut Answers::default(), consent, &mut |_, _| Ok(true)) {
        Ok((Status::Saved | Status::Preview, plan)) if !ui.json => ui.diff(&plan.diff(project)),
        Ok(_) => {}
        Err(error) => ui.warn(&format!("Nothing was mended: {error}")),
    }
}

/// Prints the problems, and fails if they are grave enough.
fn report(ui: &mut Ui, project: &Project, problems: &[Problem], args: &args::Check) -> Result<()> {
    let errors = problems.iter().filter(|problem| problem.severity == Severity::Error).count();
    let mut tally = format!("{}, {}", count(errors, "error"), count(problems.len() - errors, "warning"));
    let by_branch = problems.iter().filter(|problem| problem.by_branch).count();
    if by_branch > 0 {
        tally += &format!(" ({by_branch} for what this branch made false)");
    }
    let annotate = match &args.format {
        Some(format) => format == "github",
        None => std::env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true"),
    };
    if ui.json {
        ui.print_json(&json!({"problems": problems}));
    } else {
        for problem in problems {
            if annotate { ui.line(&annotation(problem)) } else { print(ui, project, problem) }
        }
    }
    if errors > 0 || (args.strict && !problems.is_empty()) {
        let error = Error::new(format!("The check found {tally}"));
        let is_staged = problems.iter().any(|problem| problem.staged);
        return Err(if is_staged {
            error.hint("Mend the file if it needs it, then `git add` it again.")
        } else {
            error
        });
    }
    if !ui.json && !problems.is_empty() {
        ui.line(&format!("{tally}."));
    }
    Ok(())
}

fn level(problem: &Problem) -> &'static str {
    if problem.severity == Severity::Error { "error" } else { "warning" }
}

fn print(ui: &mut Ui, project: &Project, problem: &Problem) {
    let path = project.workspace.shown(&project.workspace.root.join(&problem.path));
    ui.styled(BOLD, &format!("{path}:{}: ", problem.line));
    ui.styled(if problem.severity == Severity::Error { RED } else { YELLOW }, level(problem));
    let copy = if problem.staged { " in the staged text" } else { "" };
    let rest = format!("{copy}: {} [{}]", problem.message, problem.kind.name());
    if problem.by_branch { ui.styled_line(BOLD, &rest) } else { ui.line(&rest) }
}

/// A GitHub Actions workflow command, escaped so that a brain's text cannot start another.
fn annotation(problem: &Problem) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let file = data(&problem.path).replace(':', "%3A").replace(',', "%2C");
    format!(
        "::{} file={file},line={},title=brain {}::{}",
        level(problem),
        problem.line,
        problem.kind.name(),
        data(&problem.message)
    )
}
