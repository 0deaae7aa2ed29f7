//! The problems that the rules find.

use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::error::Result;
use crate::memory::locations::Location;
use crate::privacy::Redactor;
use crate::project::Project;
use crate::text::excerpt;

/// Enough to find an item by, on one line of a terminal or two.
const QUOTED_CHARACTERS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ProblemKind {
    Unreadable,
    ConflictMarkers,
    Secret,
    Structure,
    DuplicateSid,
    SessionCount,
    Pending,
    Settings,
    Contradiction,
    RemovedWithoutRetirement,
    Reverted,
    StaleKeyFile,
    MissingPath,
    Outdated,
    SplitBrain,
    HostConflict,
}

impl ProblemKind {
    /// As the manual's table names it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unreadable => "unreadable",
            Self::ConflictMarkers => "conflict-markers",
            Self::Secret => "secret",
            Self::Structure => "structure",
            Self::DuplicateSid => "duplicate-sid",
            Self::SessionCount => "session-count",
            Self::Pending => "pending",
            Self::Settings => "settings",
            Self::Contradiction => "contradiction",
            Self::RemovedWithoutRetirement => "removed-without-retirement",
            Self::Reverted => "reverted",
            Self::StaleKeyFile => "stale-key-file",
            Self::MissingPath => "missing-path",
            Self::Outdated => "outdated",
            Self::SplitBrain => "split-brain",
            Self::HostConflict => "host-conflict",
        }
    }
}

impl Serialize for ProblemKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Debug, Serialize)]
pub struct Problem {
    pub kind: ProblemKind,
    pub severity: Severity,
    /// From the repository's root.
    pub path: String,
    pub line: usize,
    pub message: String,
    /// It is in the text that git has staged, which `line` counts in.
    pub staged: bool,
    /// With `--base`: this branch made the item false.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub by_branch: bool,
}

/// Collects problems, and masks their messages.
pub struct Report<'a> {
    project: &'a Project,
    pub redactor: Arc<Redactor>,
    problems: Vec<Problem>,
}

impl<'a> Report<'a> {
    pub fn new(project: &'a Project) -> Result<Self> {
        Ok(Self { project, redactor: project.rules()?.redactor, problems: Vec::new() })
    }

    pub fn error(&mut self, kind: ProblemKind, location: Location, message: impl AsRef<str>) {
        self.add(Severity::Error, kind, location, message.as_ref());
    }

    pub fn warn(&mut self, kind: ProblemKind, location: Location, message: impl AsRef<str>) {
        self.add(Severity::Warning, kind, location, message.as_ref());
    }

    pub fn warn_of_branch(&mut self, kind: ProblemKind, location: Location, message: impl AsRef<str>) {
        self.warn(kind, location, message);
        if let Some(problem) = self.problems.last_mut() {
            problem.by_branch = true;
        }
    }

    fn add(&mut self, severity: Severity, kind: ProblemKind, location: Location, message: &str) {
        self.problems.push(Problem {
            kind,
            severity,
            path: self.project.workspace.relative(location.path),
            line: location.line,
            message: self.redactor.redacted(message).into_owned(),
            staged: false,
            by_branch: false,
        });
    }

    /// Errors first, then by file and line.
    pub fn into_sorted(mut self) -> Vec<Problem> {
        self.problems.sort_by_cached_key(|problem| (problem.severity, problem.path.clone(), problem.line));
        self.problems
    }
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", excerpt(text, QUOTED_CHARACTERS))
}
