//! `brain check`.

use serde_json::json;

use super::args::{self, Consent};
use super::confirm::{self, Status};
use super::ui::{BOLD, RED, Ui, YELLOW};
use crate::error::{Error, Result};
use crate::ops::Project;
use crate::ops::check::{self, Problem, Severity};
use crate::plan::Answers;
use crate::text::count;

pub fn run(ui: &mut Ui, project: &Project, args: args::Check) -> Result<()> {
    let mut problems = Vec::new();
    let brains = project.brains()?;
    if args.fix && !args.consent.dry_run && !brains.is_empty() && project.register_driver()? {
        ui.note("Registered the merge driver in this clone.");
    }
    for brain in &brains {
        if args.fix {
            let consent = Consent { yes: true, ..args.consent };
            match confirm::gate(
                ui,
                brain,
                &|snapshot, _| check::fix(project, snapshot),
                &mut Answers::default(),
                consent,
                &mut |_, _| Ok(true),
            ) {
                Ok((Status::Saved | Status::Preview, plan)) if !ui.json => ui.diff(&plan.diff(project)),
                Ok(_) => {}
                Err(error) => ui.warn(&format!("Nothing was mended: {error}")),
            }
        }
        problems.extend(check::check(project, brain, args.base.as_deref())?);
    }
    let errors = problems.iter().filter(|problem| problem.severity == Severity::Error).count();
    let tally = format!("{}, {}", count(errors, "error"), count(problems.len() - errors, "warning"));
    let annotate = args.format.map_or_else(
        || std::env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true"),
        |format| format == "github",
    );
    if ui.json {
        ui.print_json(&json!({"problems": problems}));
    } else {
        problems
            .iter()
            .for_each(|problem| if annotate { ui.line(&annotation(problem)) } else { print(ui, project, problem) });
    }
    if errors > 0 || (args.strict && !problems.is_empty()) {
        return Err(Error::new(format!("The check found {tally}")));
    }
    if !ui.json {
        ui.line(&match (brains.len(), problems.len()) {
            (0, _) => "There is no brain to check.".into(),
            (_, 0) => "No problems.".into(),
            _ => format!("{tally}."),
        });
    }
    Ok(())
}

fn level(problem: &Problem) -> &'static str {
    if problem.severity == Severity::Error { "error" } else { "warning" }
}

fn print(ui: &mut Ui, project: &Project, problem: &Problem) {
    ui.styled(
        BOLD,
        &format!("{}:{}: ", project.workspace.shown(&project.workspace.root.join(&problem.path)), problem.line),
    );
    ui.styled(if problem.severity == Severity::Error { RED } else { YELLOW }, level(problem));
    ui.line(&format!(": {} [{}]", problem.message, problem.kind));
}

/// A GitHub Actions workflow command, escaped so that a brain's text cannot start another.
fn annotation(problem: &Problem) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let file = data(&problem.path).replace(':', "%3A").replace(',', "%2C");
    format!(
        "::{} file={file},line={},title=brain {}::{}",
        level(problem),
        problem.line,
        problem.kind,
        data(&problem.message)
    )
}
