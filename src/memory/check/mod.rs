//! `check`: what is wrong with a brain, by file and line.
//!
//! To add a rule, write a function of the type [`Rule`] and name it in [`RULES`].

mod base;
mod contradictions;
mod host;
mod outdated;
mod paths;
mod pending;
mod report;
mod split;
pub mod staged;
mod structure;
mod text;

use std::path::Path;

use self::base::Base;
use self::report::Report;
pub use self::report::{Problem, ProblemKind, Severity};
use super::locations::{Location, Locations};
use super::{Brain, Compacted};
use crate::document::Session;
use crate::error::Result;
use crate::files::Markdown;
use crate::git;
use crate::project::Project;
use crate::workspace::{BrainFile, Settings, Snapshot};

/// Looks at one brain and reports what it finds. It fails only if it cannot look.
type Rule = fn(&Subject, &mut Report) -> Result<()>;

/// Problems on one line are listed in this order.
const RULES: &[Rule] = &[
    pending::unreadable_files,
    structure::faults,
    structure::missing_compacted_files,
    pending::requests_in_vain,
    pending::amendments_amiss,
    contradictions::among_live_items,
    contradictions::with_sources,
    base::contradictions,
    base::removed_without_retirement,
    host::conflicts,
    paths::stale_key_files,
    outdated::items,
    paths::missing_without_history,
    pending::reverted_items,
    split::one_project_in_two_brains,
];

/// What a rule may look at: one copy of a brain, the working tree's or the staged one.
struct Subject<'a> {
    project: &'a Project,
    file: &'a BrainFile,
    brain: &'a Brain,
    /// The brain's own file before masking, conflict markers included.
    text_as_written: &'a str,
    compacted_as_written: Vec<Session>,
    locations: Locations<'a>,
    settings: &'a Settings,
    /// Whether this copy has a file.
    has_file: &'a dyn Fn(&Path) -> bool,
    /// A commit is waiting, so the code and its history are not read.
    is_for_commit: bool,
    /// Given with `--base`.
    base: Option<Base<'a>>,
}

/// The problems of the brain `file` in the working tree.
pub fn check(project: &Project, file: &BrainFile, base: Option<&str>) -> Result<Vec<Problem>> {
    let elsewhere = (file.home != project.workspace.folder).then(|| project.seen_from(file)).transpose()?;
    let project = elsewhere.as_ref().unwrap_or(project);
    let mut report = Report::new(project)?;
    let files = Snapshot::read(file);
    if let Ok(files) = &files {
        let left_out: Vec<_> = files.unreadable.iter().filter_map(|(path, _)| Markdown::read(path).ok()?).collect();
        let target = file.target()?;
        for markdown in files.files().chain(&left_out) {
            let path = if markdown.path == target { &file.path } else { &markdown.path };
            text::check(path, &markdown.text, &mut report);
        }
    }
    apply_rules(project, file, files, &Path::exists, Occasion::of(base), &mut report)?;
    Ok(report.into_sorted())
}

/// The problems that belong to no brain of the working tree: those of the `sources` files, and of a brain that only
/// the base has.
pub fn check_other_notes(project: &Project, base: Option<&str>) -> Result<Vec<Problem>> {
    let mut report = Report::new(project)?;
    if Occasion::of(base) != Occasion::Commit {
        outdated::other_notes(project, base, &mut report)?;
    }
    Ok(report.into_sorted())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion<'a> {
    Plain,
    /// With `--staged`, or under a commit hook.
    Commit,
    Review {
        base: &'a str,
    },
}

impl<'a> Occasion<'a> {
    fn of(base: Option<&'a str>) -> Self {
        match base {
            Some(base) => Self::Review { base },
            None if git::is_in_commit_hook() => Self::Commit,
            None => Self::Plain,
        }
    }
}

fn apply_rules(
    project: &Project,
    file: &BrainFile,
    files: Result<Snapshot>,
    has_file: &dyn Fn(&Path) -> bool,
    occasion: Occasion,
    report: &mut Report,
) -> Result<()> {
    let settings = project.settings(Some(file))?;
    for warning in &settings.warnings {
        report.warn(ProblemKind::Settings, Location::start_of(&file.settings()), warning);
    }
    let files = match files {
        Ok(files) => files,
        Err(error) => {
            let message = format!("{error}. {}", error.hint.as_deref().unwrap_or_default());
            report.error(ProblemKind::Unreadable, Location::start_of(&file.path), message);
            return Ok(());
        }
    };
    let base = if let Occasion::Review { base } = occasion { Some(base) } else { None };
    let text_as_written = files.text().to_owned();
    let compacted_as_written = files.compacted_sessions(|_| true);
    let brain = Brain::of(files, &report.redactor, if base.is_some() { Compacted::All } else { Compacted::None });
    let subject = Subject {
        project,
        file,
        brain: &brain,
        text_as_written: &text_as_written,
        compacted_as_written,
        locations: Locations::without_compacted(&brain.files),
        settings: &settings,
        has_file,
        is_for_commit: occasion == Occasion::Commit,
        base: base.map(|name| Base::read(project, file, name)).transpose()?,
    };
    for rule in RULES {
        rule(&subject, report)?;
    }
    Ok(())
}
