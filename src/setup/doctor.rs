//! `doctor`: looks over the whole set-up, and says how to mend what is wrong.

use serde::Serialize;

use super::targets::{self, Target};
use crate::agents::{Agent, wiring};
use crate::error::Result;
use crate::files::Markdown;
use crate::memory::check;
use crate::memory::check::Severity;
use crate::progress::OnProgress;
use crate::project::Project;
use crate::reports::{coverage, llm};
use crate::save::review;
use crate::save::team_mode::Offer;
use crate::search::index::Freshness;
use crate::search::meaning::{self, HOW_TO_GET_IT, Patience};
use crate::search::scope::{Answered, Scope, ScopeOptions, damage};
use crate::setup;
use crate::store::hook_trace;
use crate::store::vectors::Vectors;
use crate::text::count;
use crate::workspace::{BrainFile, sparse};

/// A hook's failure that has not recurred for this long is over.
const FAILURE_SHOWN_FOR: chrono::TimeDelta = chrono::TimeDelta::days(7);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Warning,
    Error,
}

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub name: &'static str,
    pub status: Health,
    pub message: String,
    pub fix: Option<String>,
}

fn fine(name: &'static str, message: impl Into<String>) -> Diagnosis {
    Diagnosis { name, status: Health::Ok, message: message.into(), fix: None }
}

fn warning(name: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Diagnosis {
    Diagnosis { status: Health::Warning, fix: Some(fix.into()), ..fine(name, message) }
}

/// A check that could not be made is itself a finding.
fn or_failure(name: &'static str, findings: Result<Vec<Diagnosis>>) -> Vec<Diagnosis> {
    findings.unwrap_or_else(|error| {
        vec![Diagnosis { name, status: Health::Error, message: error.message, fix: error.hint }]
    })
}

pub fn examine(project: &Project, progress: OnProgress) -> Vec<Diagnosis> {
    let sidecar = or_failure("sidecar", sidecar(project, progress));
    let mut findings = or_failure("brain", brains(project));
    findings.extend(or_failure("driver", driver(project)));
    findings.extend(team_mode(project));
    findings.extend(sidecar);
    // If the index cannot be opened, the sidecar's check has said so.
    findings.extend(importers(project).unwrap_or_default());
    findings.extend(agents(project));
    findings.extend(last_hook_failure(project));
    findings
}

fn brains(project: &Project) -> Result<Vec<Diagnosis>> {
    sparse::ensure_checked_out(&project.workspace, None)?;
    let brains = project.brains()?;
    if brains.is_empty() {
        let fix = "Run `brain save`, or `brain review` to make one from past sessions.";
        return Ok(vec![warning("brain", "There is none here yet.", fix)]);
    }
    let mut findings = Vec::new();
    for brain in &brains {
        findings.push(soundness(project, brain)?);
        if project.workspace.git().is_some_and(|git| git.is_ignored(&project.workspace.relative(&brain.path))) {
            let message = format!("Git ignores {}, so it is never shared.", project.workspace.shown(&brain.path));
            findings.push(warning("brain", message, "Take its folder out of .gitignore."));
        }
    }
    Ok(findings)
}

fn soundness(project: &Project, brain: &BrainFile) -> Result<Diagnosis> {
    let problems = check::check(project, brain, None)?;
    let path = project.workspace.shown(&brain.path);
    if problems.is_empty() {
        return Ok(fine("brain", format!("{path} is sound.")));
    }
    let message = format!("{path} has {}.", count(problems.len(), "problem"));
    let mut finding = warning("brain", message, "`brain check` lists them, and --fix mends some.");
    if problems.iter().any(|problem| problem.severity == Severity::Error) {
        finding.status = Health::Error;
    }
    Ok(finding)
}

fn driver(project: &Project) -> Result<Vec<Diagnosis>> {
    let Some(git) = project.workspace.git() else { return Ok(Vec::new()) };
    git.ensure_readable()
        .map_err(|error| error.within("Git cannot read this repository, so it runs no merge driver"))?;
    let Some(brain) = project.workspace.brains.first() else { return Ok(Vec::new()) };
    let is_assigned =
        Markdown::read(&brain.home.join(".gitattributes"))?.is_some_and(|file| file.text.contains("merge=brain"));
    let finding = if git.lacks_driver(&project.env.program) || !is_assigned {
        warning(
            "driver",
            "The merge driver is not set up for this program in this clone, so git merges the brain by lines.",
            "`brain check --fix` sets it up, as does any save.",
        )
    } else if project.workspace.is_used_by_jj() {
        fine("driver", "The merge driver is registered. jj runs none, so run `brain resolve` after its conflicts.")
    } else {
        fine("driver", "The merge driver is registered.")
    };
    Ok(vec![finding])
}

fn team_mode(project: &Project) -> Option<Diagnosis> {
    let offer = project.brains().ok()?.iter().find_map(|brain| Offer::standing(project, brain))?;
    let fix = "Turn it on with `brain team-mode on`, or decline with `brain team-mode off`.";
    Some(warning("team mode", offer.reason().replace('\n', " "), fix))
}

/// Brings the index up to date, and looks at all that depends on it.
fn sidecar(project: &Project, progress: OnProgress) -> Result<Vec<Diagnosis>> {
    let options = ScopeOptions { freshness: Freshness::Thorough, progress, ..ScopeOptions::default() };
    let Answered { answer: findings, notes, .. } = Scope::run(project, options, |scope| {
        damage::verify_archive(scope)?;
        let mut findings = vec![fine("sidecar", format!("{} is current.", project.env.sidecar.root().display()))];
        for problem in &scope.index.tally.problems {
            findings.push(warning("importers", problem, "Check the file's permissions."));
        }
        for database in &scope.index.unread {
            findings.push(warning("importers", &database.message, database.hint.as_deref().unwrap_or_default()));
        }
        findings.extend(drafts(scope)?);
        findings.extend(models(scope)?);
        Ok(findings)
    })?;
    let of_settings = project.settings(project.brains()?.first())?.warnings;
    let mut all = Vec::new();
    for note in notes {
        let fix = if of_settings.contains(&note) { "Correct the settings." } else { "Run `brain doctor` again." };
        all.push(warning("sidecar", note, fix));
    }
    all.extend(findings);
    Ok(all)
}

fn drafts(scope: &Scope) -> Result<Vec<Diagnosis>> {
    let drafts = scope.project.drafts()?.len();
    let unsaved = review::waiting(scope)?;
    let mut findings = Vec::new();
    if drafts + unsaved == 0 {
        findings.push(fine("drafts", "Nothing is waiting to be saved."));
    } else {
        findings.push(warning(
            "drafts",
            format!("{} with notes, and {} to review.", count(drafts, "unsaved draft"), count(unsaved, "session")),
            "Run `brain save` or `brain review`.",
        ));
    }
    for draft in scope.project.draft_store()?.unclaimed()? {
        let folder = draft.folder().map(|folder| format!(" ({folder})")).unwrap_or_default();
        findings.push(warning(
            "drafts",
            format!("There are unsaved notes from a folder that is gone{folder}, of no project known here."),
            format!("`brain note --session {0}` shows them, and `brain save --session {0}` takes them.", draft.session),
        ));
    }
    Ok(findings)
}

fn models(scope: &Scope) -> Result<Vec<Diagnosis>> {
    let project = scope.project;
    let Some(model) = meaning::model_name(project, &scope.settings) else {
        return Ok(vec![warning("model", "There is none, so search is by keyword.", HOW_TO_GET_IT)]);
    };
    let embedded = Vectors::open(&project.env.sidecar, &model).keys();
    let missing = scope.index.keywords()?.embeddable().filter(|passage| !embedded.contains(&passage.key)).count();
    let trial = meaning::embedder(project, &scope.settings, Patience::Query)
        .and_then(|embedder| embedder.embed(&["brain doctor".into()]));
    let works = fine("model", format!("{model} works; {} not embedded yet.", count(missing, "passage")));
    let mut findings = or_failure("model", trial.map(|_| vec![works]));
    if let Some(spent) = llm::spent_today(scope) {
        findings.push(fine("model", format!("The LLM has cost ${:.4} today.", spent.usd)));
    }
    Ok(findings)
}

fn importers(project: &Project) -> Result<Vec<Diagnosis>> {
    let options = ScopeOptions { all: true, searches: false, ..ScopeOptions::default() };
    let coverage = Scope::run(project, options, coverage::coverage)?.answer;
    let read = format!("{} from {}.", count(coverage.sessions, "session"), count(coverage.files, "transcript file"));
    let mut findings = vec![fine("importers", read)];
    for message in coverage.import_warnings() {
        let fix = "Everything else was imported. Upgrade brain, then run `brain index --rebuild`.";
        findings.push(warning("importers", message, fix));
    }
    if let Some(message) = coverage.damage_warning() {
        findings.push(warning("sidecar", message, "Restore it, or run `brain forget ID` to give the session up."));
    }
    Ok(findings)
}

fn agents(project: &Project) -> Vec<Diagnosis> {
    let detected = targets::detected(project);
    if detected.is_empty() {
        return vec![warning("agents", "No agent was found.", targets::hint_to_name_an_agent())];
    }
    detected.into_iter().map(|agent| wiring_of(project, agent)).collect()
}

/// Each piece may be in the user's settings or in the project's.
fn wiring_of(project: &Project, agent: &dyn Agent) -> Diagnosis {
    let for_user = targets::of(project, agent, wiring::SettingsLevel::User);
    let for_project = targets::of(project, agent, wiring::SettingsLevel::Project);
    let name = agent.name();
    if for_user.iter().chain(&for_project).any(setup::enables_plugin) {
        return fine("agents", format!("{name} has the plugin."));
    }
    let has_piece = |targets: &[Target], piece: &str| {
        let mut files = targets.iter().filter(|target| target.piece.name() == piece).peekable();
        files.peek().is_some() && files.all(setup::is_current)
    };
    let mut missing = Vec::new();
    for piece in for_user.iter().map(|target| target.piece.name()) {
        if !missing.contains(&piece) && !has_piece(&for_user, piece) && !has_piece(&for_project, piece) {
            missing.push(piece);
        }
    }
    if missing.is_empty() {
        return fine("agents", format!("{name} is set up."));
    }
    let message = format!("For {name}, missing or out of date: {}.", missing.join(", "));
    warning("agents", message, format!("Run `brain setup {name}`."))
}

fn last_hook_failure(project: &Project) -> Option<Diagnosis> {
    let sidecar = &project.env.sidecar;
    let failure = hook_trace::last_failure(sidecar)?;
    if project.env.now() - failure.time > FAILURE_SHOWN_FOR {
        return None;
    }
    // There may be more rules now than when it was recorded.
    let cause = match project.rules() {
        Ok(rules) => rules.redactor.redacted(&failure.cause).into_owned(),
        Err(_) => "the cause is not shown while your settings cannot be read".to_owned(),
    };
    let message = format!("`{}` failed on {}: {cause}", failure.command, failure.time.format("%Y-%m-%d at %H:%M"));
    let path = hook_trace::failure_path(sidecar);
    let fix = format!("Start the agent with BRAIN_LOG=1 for a log. Once it is mended, delete {}.", path.display());
    Some(warning("hooks", message, fix))
}
