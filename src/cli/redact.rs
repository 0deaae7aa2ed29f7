//! `brain redact`.

use std::path::PathBuf;

use serde_json::json;

use super::ui::Ui;
use super::{args, confirm};
use crate::erase::redact::Redaction;
use crate::error::Result;
use crate::git::uncommitted::Version;
use crate::project::Project;
use crate::save::gate::Status;
use crate::text::count;
use crate::workspace::past::CommitInfo;

/// `--json` lists them all.
const MOST_COMMITS_SHOWN: usize = 50;

pub fn run(ui: &mut Ui, project: &Project, args: args::Redact) -> Result<()> {
    let text = if args.text == "-" { super::save::read_stdin()? } else { args.text };
    let redaction = Redaction::new(project, &text)?;
    let files = redaction.files()?;
    if !ui.json {
        print_findings(ui, project, &redaction, &files)?;
    }
    let consent = args.consent;
    let question = "Replace it with [redacted]? This cannot be undone.";
    let status = if files.is_empty() {
        Status::Unchanged
    } else if confirm::may_go_ahead(ui, consent, question, false)? {
        Status::Saved
    } else {
        Status::Preview
    };
    // Even where nothing holds it yet, a transcript that does must not bring it in later.
    if status == Status::Saved || (consent.yes && !consent.dry_run) {
        ui.warn_all(&redaction.perform()?);
    }

    let remains = Remains::of(ui, &redaction)?;
    if ui.json {
        let Remains { kept_in, uncommitted, commits } = &remains;
        ui.print_json(&json!({
            "status": status,
            "files": files,
            "kept_in": kept_in,
            "uncommitted": uncommitted,
            "commits": commits,
        }));
    } else {
        if status == Status::Saved {
            ui.line(&format!("Redacted it from {}.", count(files.len(), "file")));
        }
        remains.print(ui, project);
    }
    if status == Status::Preview { consent.after_preview() } else { Ok(()) }
}

fn print_findings(ui: &mut Ui, project: &Project, redaction: &Redaction, files: &[PathBuf]) -> Result<()> {
    if !files.is_empty() {
        ui.line("The text is in:");
        print_paths(ui, project, files);
    } else if redaction.kept_in_structure()?.is_empty() {
        ui.line("None of brain's files holds that text.");
    } else {
        ui.line("The text stands nowhere that it could be replaced.");
    }
    Ok(())
}

/// The places from which `redact` cannot remove the text.
struct Remains {
    /// Files that have it in their name, a heading or a link.
    kept_in: Vec<PathBuf>,
    uncommitted: Vec<Version>,
    commits: Vec<CommitInfo>,
}

impl Remains {
    fn of(ui: &mut Ui, redaction: &Redaction) -> Result<Self> {
        Ok(Self {
            kept_in: redaction.kept_in_structure()?,
            uncommitted: or_warning(ui, redaction.uncommitted(), "The staged files and other worktrees were"),
            commits: or_warning(ui, redaction.commits(), "Git's history was"),
        })
    }

    fn print(&self, ui: &mut Ui, project: &Project) {
        if !self.kept_in.is_empty() {
            ui.line(
                "It stays in the names, headings or links of these files, which the brain needs. `git mv` renames one:",
            );
            print_paths(ui, project, &self.kept_in);
        }
        print_uncommitted(ui, project, &self.uncommitted);
        print_commits(ui, &self.commits);
    }
}

/// Git may be unable to say, as in a partial clone that is offline. That does not keep the text from being removed.
fn or_warning<T>(ui: &mut Ui, found: Result<Vec<T>>, places_were: &str) -> Vec<T> {
    found.unwrap_or_else(|error| {
        ui.warn(&format!("{places_were} not searched, and may still hold the text: {error}"));
        Vec::new()
    })
}

fn print_paths(ui: &mut Ui, project: &Project, paths: &[PathBuf]) {
    for path in paths {
        ui.line(&format!("  {}", project.workspace.shown(path)));
    }
}

fn print_uncommitted(ui: &mut Ui, project: &Project, versions: &[Version]) {
    for version in versions {
        let place = project.workspace.shown(&version.worktree.join(&version.path));
        ui.line(&if !version.staged {
            format!("It is still in another worktree, in {place}: run this there too.")
        } else if version.worktree == project.workspace.root {
            format!("It is still staged in {place}: `git add` that file before you commit.")
        } else {
            format!("It is still staged in another worktree, in {place}: run this there, then `git add` that file.")
        });
    }
}

fn print_commits(ui: &mut Ui, commits: &[CommitInfo]) {
    if commits.is_empty() {
        return;
    }
    ui.line(&format!("Git's history still holds it, in {}:", count(commits.len(), "commit")));
    for commit in commits.iter().take(MOST_COMMITS_SHOWN) {
        ui.line(&format!("  {} {}", commit.short_id(), commit.subject));
    }
    ui.line(
        "If it is a credential, revoke it: rewriting history does not reach other clones. --json lists every commit.",
    );
}
