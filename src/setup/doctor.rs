//! `doctor`: looks over the whole set-up, and says how to mend what is wrong.

use serde::Serialize;

use super::agents;
use crate::error::Result;
use crate::files::Markdown;
use crate::memory::check;
use crate::memory::check::Severity;
use crate::project::Project;
use crate::reports::{coverage, llm};
use crate::save::review;
use crate::search::index::Freshness;
use crate::search::meaning::HOW_TO_GET_IT;
use crate::search::scope::{Filter, Opening, Scope};
use crate::setup;
use crate::store::vectors::Vectors;
use crate::text::count;
use crate::workspace::sparse;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Warning,
    Error,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub name: &'static str,
    pub status: Health,
    pub message: String,
    pub fix: Option<String>,
}

fn fine(name: &'static str, message: impl Into<String>) -> Finding {
    Finding { name, status: Health::Ok, message: message.into(), fix: None }
}

fn warning(name: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding { status: Health::Warning, fix: Some(fix.into()), ..fine(name, message) }
}

fn or_failure(name: &'static str, findings: Result<Vec<Finding>>) -> Vec<Finding> {
    findings
        .unwrap_or_else(|error| vec![Finding { name, status: Health::Error, message: error.message, fix: error.hint }])
}

pub fn examine(project: &Project, progress: &dyn Fn(&'static str, u64, u64)) -> Vec<Finding> {
    let sidecar =
        Scope::run(project, Opening { freshness: Freshness::Thorough, progress, ..Opening::default() }, sidecar);
    let sidecar = sidecar.map(|(findings, notes)| {
        notes
            .into_iter()
            .map(|note| warning("sidecar", note, "Correct the settings, if this names a file."))
            .chain(findings)
            .collect()
    });
    let importers = Scope::run(project, Opening { all: true, searches: false, ..Opening::default() }, importers)
        .map(|(findings, _)| findings);
    [
        or_failure("brain", brains(project)),
        or_failure("driver", driver(project)),
        or_failure("sidecar", sidecar),
        importers.unwrap_or_default(),
        set_up(project),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn brains(project: &Project) -> Result<Vec<Finding>> {
    sparse::ensure_checked_out(&project.workspace, None)?;
    let mut findings = Vec::from_iter(project.brains()?.is_empty().then(|| {
        warning(
            "brain",
            "There is none here yet.",
            "Run `brain save`, or `brain review` to make one from past sessions.",
        )
    }));
    for brain in project.brains()? {
        let (problems, path) = (check::check(project, &brain, None)?, project.workspace.shown(&brain.path));
        let status = if problems.iter().any(|problem| problem.severity == Severity::Error) {
            Health::Error
        } else {
            Health::Warning
        };
        findings.push(match problems.len() {
            0 => fine("brain", format!("{path} is sound.")),
            number => Finding {
                status,
                ..warning(
                    "brain",
                    format!("{path} has {}.", count(number, "problem")),
                    "`brain check` lists them, and --fix mends some.",
                )
            },
        });
        if project.workspace.git().is_some_and(|git| git.is_ignored(&project.workspace.relative(&brain.path))) {
            findings.push(warning(
                "brain",
                format!("Git ignores {path}, so it is never shared."),
                "Take its folder out of .gitignore.",
            ));
        }
    }
    Ok(findings)
}

fn driver(project: &Project) -> Result<Vec<Finding>> {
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

fn sidecar(scope: &Scope) -> Result<Vec<Finding>> {
    let project = scope.project;
    coverage::verify_archive(scope)?;
    let mut findings = vec![fine("sidecar", format!("{} is current.", project.env.sidecar.0.display()))];
    findings.extend(
        scope.index.tally.problems.iter().map(|problem| warning("importers", problem, "Check the file's permissions.")),
    );
    let (drafts, unsaved) = (project.drafts()?.len(), review::unsaved(scope, &Filter::default(), &[])?.len());
    findings.push(match drafts + unsaved {
        0 => fine("drafts", "Nothing is waiting to be saved."),
        _ => warning(
            "drafts",
            format!("{} with notes, and {} to review.", count(drafts, "unsaved draft"), count(unsaved, "session")),
            "Run `brain save` or `brain review`.",
        ),
    });
    for draft in project.draft_store()?.unclaimed()? {
        let folder = draft.folder().map(|folder| format!(" ({folder})")).unwrap_or_default();
        findings.push(warning(
            "drafts",
            format!("There are unsaved notes from a folder that is gone{folder}, of no project known here."),
            format!("`brain note --session {0}` shows them, and `brain save --session {0}` takes them.", draft.session),
        ));
    }
    let Some(model) = project.model(&scope.settings) else {
        return Ok(findings
            .into_iter()
            .chain([warning("model", "There is none, so search is by keyword.", HOW_TO_GET_IT)])
            .collect());
    };
    let embedded = Vectors::open(&project.env.sidecar, &model).keys();
    let missing = scope.index.keywords()?.meanings().filter(|(key, ..)| !embedded.contains(key)).count();
    let works = project.embedder(&scope.settings, false).and_then(|embedder| embedder.embed(&["brain doctor".into()]));
    findings.extend(or_failure(
        "model",
        works.map(|_| vec![fine("model", format!("{model} works; {} not embedded yet.", count(missing, "passage")))]),
    ));
    findings.extend(
        llm::spent_today(scope).map(|spent| fine("model", format!("The LLM has cost ${:.4} today.", spent.usd))),
    );
    Ok(findings)
}

fn importers(scope: &Scope) -> Result<Vec<Finding>> {
    let coverage = coverage::coverage(scope)?;
    let read = fine(
        "importers",
        format!("{} from {}.", count(coverage.sessions, "session"), count(coverage.files, "transcript file")),
    );
    Ok([read]
        .into_iter()
        .chain(coverage.warnings().into_iter().map(|text| {
            warning("importers", text, "Everything else was imported. Upgrade brain, then run `brain index --rebuild`.")
        }))
        .collect())
}

fn set_up(project: &Project) -> Vec<Finding> {
    let examine = |agent: &str| {
        let scopes = [false, true].map(|for_project| agents::pieces(project, agent, for_project));
        let lacks = |at: &usize| {
            !scopes.iter().any(|pieces| pieces.get(*at).is_some_and(|(path, piece)| setup::is_current(path, piece)))
        };
        match &(0..scopes[0].len()).filter(lacks).map(|at| scopes[0][at].1.name()).collect::<Vec<_>>()[..] {
            [] => fine("agents", format!("{agent} is set up.")),
            missing => warning(
                "agents",
                format!("For {agent}, missing or out of date: {}.", missing.join(", ")),
                format!("Run `brain setup {agent}`."),
            ),
        }
    };
    let found: Vec<Finding> = agents::detected(project).into_iter().map(examine).collect();
    if found.is_empty() {
        vec![warning("agents", "No agent was found.", "Name one: `brain setup claude`, codex, gemini or cursor.")]
    } else {
        found
    }
}
