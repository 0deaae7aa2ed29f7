//! `check`: what is wrong with a brain, by file and line.

mod split;
pub mod staged;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::diff::{Diff, Versions};
use super::load::Model;
use super::locations::{Place, Places};
use crate::compare::{Catalog, Statement, Verdict};
use crate::document::change::Change;
use crate::document::fact::Standing;
use crate::document::update::{self, Mode};
use crate::document::{Document, Fact, Format, Part, conflict, lint, outline, passages};
use crate::error::Result;
use crate::files;
use crate::git::Commit;
use crate::plan::{self, Answers, Notes, PathState};
use crate::privacy::{Redactor, secrets};
use crate::project::Project;
use crate::save::edit;
use crate::save::edit::Edit;
use crate::save::transaction::Plan;
use crate::text::mentions::mentioned_paths;
use crate::text::normalize::key;
use crate::text::{LineIndex, excerpt, line_of};
use crate::workspace::past::Reverted;
use crate::workspace::{BrainFile, Settings, Snapshot, paths, sources};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Debug, Serialize)]
pub struct Problem {
    pub kind: &'static str,
    pub severity: Severity,
    /// From the repository's root.
    pub path: String,
    pub line: usize,
    pub message: String,
    /// It is in the text that git has staged, which `line` counts in.
    pub staged: bool,
}

impl Problem {
    /// Equal for one problem in the working tree and in the staged copy.
    fn identity(&self) -> (&str, &str, usize) {
        (self.kind, &self.path, self.line)
    }
}

struct Checker<'a> {
    project: &'a Project,
    brain: &'a BrainFile,
    redactor: Arc<Redactor>,
    problems: Vec<Problem>,
}

/// The problems of `brain` in the working tree.
pub fn check(project: &Project, brain: &BrainFile, base: Option<&str>) -> Result<Vec<Problem>> {
    let mut checker = Checker::new(project, brain)?;
    let snapshot = Snapshot::read(brain);
    if let Ok(snapshot) = &snapshot {
        let unread: Vec<_> =
            snapshot.unreadable.iter().filter_map(|(path, _)| files::Markdown::read(path).ok()?).collect();
        let target = brain.target()?;
        for file in snapshot.files().chain(&unread) {
            checker.text(if file.path == target { &brain.path } else { &file.path }, &file.text);
        }
    }
    checker.brain(snapshot, &Path::exists, base)?;
    sort(&mut checker.problems);
    Ok(checker.problems)
}

fn sort(problems: &mut [Problem]) {
    problems.sort_by(|a, b| (a.severity, &a.path, a.line).cmp(&(b.severity, &b.path, b.line)));
}

/// Mends structure, and marks or follows key files that have gone.
pub fn fix(project: &Project, snapshot: &Snapshot) -> Result<Edit> {
    let mut text = lint::mended(&Document::parse(snapshot.writable_text()?), &snapshot.compacted_sessions(|_| true));
    let document = Document::parse(&text);
    if document.format == Format::V2 {
        let mut change = Change::default();
        let states = paths::states(&project.workspace, document.facts(Part::KeyFiles));
        plan::reconcile_key_files(&document, &states, &mut change, &Answers::default(), &mut Notes::default());
        text = update::apply(&document, &change, &[], Mode::Save);
    }
    let writes = Vec::from_iter((text != snapshot.text()).then(|| edit::brain_write(snapshot, text)));
    Plan::new(
        project,
        snapshot,
        writes,
        Notes::default(),
        format!("Mend {}.", project.workspace.shown(&snapshot.brain.path)),
    )
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", excerpt(text, 100))
}

impl<'a> Checker<'a> {
    fn new(project: &'a Project, brain: &'a BrainFile) -> Result<Self> {
        Ok(Self { project, brain, redactor: project.rules()?.redactor, problems: Vec::new() })
    }

    /// Checks all but the [text](Self::text) of one copy of the brain. `exists` says which files that copy has.
    fn brain(&mut self, snapshot: Result<Snapshot>, exists: &dyn Fn(&Path) -> bool, base: Option<&str>) -> Result<()> {
        let settings = self.project.settings(Some(self.brain))?;
        for warning in &settings.warnings {
            self.warn("settings", (&self.brain.settings(), 1), warning.clone());
        }
        let snapshot = match snapshot {
            Ok(snapshot) => snapshot,
            Err(error) => {
                let message = format!("{error}. {}", error.hint.as_deref().unwrap_or_default());
                self.report(Severity::Error, "unreadable", (&self.brain.path, 1), message);
                return Ok(());
            }
        };
        self.structure(&snapshot, exists);
        let snapshot = snapshot.for_reading(&self.redactor);
        let model = Model::of(&snapshot, |_| base.is_some());
        let places = Places::of(&snapshot, false);
        self.pending(&snapshot, &model);
        self.contradictions(&model, &places, &settings);
        let fork = base.map(|base| self.against(base, &places)).transpose()?;
        self.key_files(&model, &places, fork.as_ref())?;
        self.named_paths(&model, &places)?;
        self.reverts(&model, &places, &settings);
        if let Some(other) = split::other_half(self.project, self.brain, &model) {
            let message = format!(
                "This brain and {other} look like one project's; `brain fold --brain {other} --join {name}` makes one \
                 of the two. If they are apart on purpose, give each its own Purpose",
                other = other.name,
                name = self.brain.name
            );
            self.warn("split-brain", (&self.brain.path, 1), message);
        }
        Ok(())
    }

    fn report(&mut self, severity: Severity, kind: &'static str, (path, line): Place, message: String) {
        self.problems.push(Problem {
            kind,
            severity,
            path: self.project.workspace.relative(path),
            line,
            message: self.redactor.redacted(&message).into_owned(),
            staged: false,
        });
    }

    fn warn(&mut self, kind: &'static str, place: Place, message: String) {
        self.report(Severity::Warning, kind, place, message);
    }

    /// Conflict markers and secrets in one file.
    fn text(&mut self, path: &Path, text: &str) {
        let lines = LineIndex::new(text);
        for at in conflict::marker_lines(text) {
            let message = "Unresolved merge conflict; run `brain resolve`";
            self.report(Severity::Error, "conflict-markers", (path, lines.line(at)), message.into());
        }
        for hit in self.redactor.find_in_document(text) {
            let found = hit.rule.describe();
            let message = if hit.rule.is_built_in() {
                format!(
                    "Possible secret ({found}); remove it with `brain redact`, or end the line with {}",
                    secrets::ALLOW_MARKER
                )
            } else {
                format!("This line has {found}; remove it with `brain redact`")
            };
            self.report(Severity::Error, "secret", (path, lines.line(hit.span.start)), message);
        }
    }

    fn structure(&mut self, snapshot: &Snapshot, exists: &dyn Fn(&Path) -> bool) {
        for (path, error) in &snapshot.unreadable {
            self.report(
                Severity::Error,
                "pending",
                (path, 1),
                format!("This pending file is left out: {error}. {}", error.hint.as_deref().unwrap_or_default()),
            );
        }
        let text = snapshot.text();
        if conflict::marker_lines(text).is_empty() {
            for fault in lint::faults(&Document::parse(text), &snapshot.compacted_sessions(|_| true)) {
                let severity = if fault.kind == "session-count" { Severity::Warning } else { Severity::Error };
                self.report(severity, fault.kind, (&self.brain.path, line_of(text, fault.at)), fault.message);
            }
        }
        let links = text
            .lines()
            .zip(1..)
            .filter_map(|(line, number)| Some((line.split_once("](archive/")?.1.split_once(')')?.0, number)));
        for (name, line) in links.filter(|(name, _)| name.contains("-sessions-") && !name.contains('%')) {
            if !exists(&self.brain.compacted_dir().join(name)) {
                self.report(
                    Severity::Error,
                    "structure",
                    (&self.brain.path, line),
                    format!("archive/{name} is missing, and its sessions with it; commit or restore it"),
                );
            }
        }
    }

    /// What a hand-written file asks for in vain.
    fn pending(&mut self, snapshot: &Snapshot, model: &Model) {
        let unmatched: HashSet<&String> = model
            .retired
            .iter()
            .filter(|retirement| retirement.was.kind.is_none())
            .map(|retirement| &retirement.text)
            .collect();
        for pending in &snapshot.pending {
            let line_with = |text: &str| {
                (
                    pending.file.path.as_path(),
                    pending.file.text.lines().position(|line| line.contains(text)).unwrap_or(0) + 1,
                )
            };
            for retirement in pending.change.retire.iter().filter(|retirement| unmatched.contains(&retirement.text)) {
                self.warn(
                    "pending",
                    line_with(&retirement.text),
                    format!("{} is to be retired, but no live item has exactly that text", quoted(&retirement.text)),
                );
            }
            if let Some(note) = pending.change.session.notes.lines().next() {
                self.warn(
                    "pending",
                    line_with(&excerpt(note, 20).replace('…', "")),
                    format!("{} is in no known field, so it is kept only as a note", quoted(note)),
                );
            }
        }
    }

    fn contradictions(&mut self, model: &Model, places: &Places, settings: &Settings) {
        let live: Vec<(Part, &Fact)> = model.live().collect();
        let mut catalog = Catalog::default();
        for (part, fact) in &live {
            let statement = Statement::new(&fact.text);
            if let Some(old) = catalog.contradicted_by(&statement).next() {
                let message = format!(
                    "{} seems to contradict {}; retire one with `brain retire`",
                    quoted(&fact.text),
                    quoted(&live[old].1.text)
                );
                self.warn("contradiction", places.item(*part, &fact.text), message);
            }
            catalog.push(statement);
        }
        let redactor = self.redactor.clone();
        for file in
            sources::paths(&self.project.workspace, settings).iter().filter_map(|path| sources::read(path, &redactor))
        {
            for passage in
                passages::passages(&file.text, &outline::blocks(&file.text)).iter().filter(|passage| passage.is_claim)
            {
                for sentence in passage.text.split_inclusive(". ") {
                    for (part, fact) in
                        catalog.contradicted_by(&Statement::new(sentence)).take(3).map(|index| live[index])
                    {
                        let source = format!(
                            "{}:{}",
                            self.project.workspace.relative(&file.path),
                            line_of(&file.text, passage.span.start)
                        );
                        self.warn(
                            "contradiction",
                            places.item(part, &fact.text),
                            format!("{} seems to contradict {source}, {}", quoted(&fact.text), quoted(sentence)),
                        );
                    }
                }
            }
        }
    }

    /// Compares what this branch and `base` did since they parted, and returns that commit.
    fn against(&mut self, base: &str, places: &Places) -> Result<Commit> {
        let (project, git) = (self.project, self.project.git()?);
        git.allow_fetching();
        let tip = git.resolve(base)?;
        let fork = git.common_ancestor(tip, git.resolve("HEAD")?)?;
        let versions = Versions::read(project, self.brain, fork, tip, None)?;
        let model = &versions.new;
        let ours = Diff::of(&versions.common, model);
        let theirs = Diff::of(&versions.common, &versions.old);
        let here: HashSet<String> = model
            .live()
            .map(|(_, fact)| key(&fact.text))
            .chain(model.retired.iter().map(|old| key(&old.text)))
            .collect();
        let incoming: Vec<&str> =
            theirs.added.iter().map(|item| item.text.as_str()).filter(|text| !here.contains(&key(text))).collect();
        let catalog: Catalog = incoming.iter().copied().collect();
        let part_of =
            |kind: &str| Part::KNOWLEDGE.into_iter().find(|part| part.noun() == kind).unwrap_or(Part::Decisions);
        for item in &ours.added {
            for other in catalog.contradicted_by(&Statement::new(&item.text)) {
                let message = format!(
                    "{} seems to contradict {}, which {base} added meanwhile",
                    quoted(&item.text),
                    quoted(incoming[other])
                );
                self.warn("contradiction", places.item(part_of(item.kind), &item.text), message);
            }
        }
        let text = files::Markdown::read(&self.brain.path)?.map(|file| file.text).unwrap_or_default();
        let document = Document::parse(&text);
        let heading = |part| {
            (
                self.brain.path.as_path(),
                document.section(part).map_or(1, |section| line_of(&text, section.heading.start)),
            )
        };
        let reworded = |old: &str| {
            ours.added.iter().any(|new| {
                crate::compare::judge(&Statement::new(old), &Statement::new(&new.text)) == Verdict::Similar
                    || new.text.contains(old)
            })
        };
        for item in ours.removed.iter().filter(|item| !reworded(&item.text)) {
            let message = format!(
                "The {} {} was removed without being retired; restore it and use `brain retire`",
                item.kind,
                quoted(&item.text)
            );
            self.warn("removed-without-retirement", heading(part_of(item.kind)), message);
        }
        for session in &ours.removed_sessions {
            self.warn(
                "removed-without-retirement",
                heading(Part::Log),
                format!("Session {} was removed: {}", session.sid, quoted(&session.summary)),
            );
        }
        git.commit(fork)
    }

    /// `fork` is where this branch left its base.
    fn key_files(&mut self, model: &Model, places: &Places, fork: Option<&Commit>) -> Result<()> {
        let workspace = &self.project.workspace;
        for file in model.key_files.iter().filter(|file| !file.removed) {
            let was_at_fork =
                || fork.zip(workspace.git()).map_or(Ok(false), |(fork, git)| git.has_path(fork, &file.text));
            let fate = match paths::state(workspace, &file.text, true) {
                Some(PathState::Renamed(to)) => format!("was renamed to {to}; --fix follows it"),
                Some(PathState::Missing) if was_at_fork()? => "was deleted by this branch; --fix marks it".into(),
                Some(PathState::Missing) => "no longer exists; --fix marks it".into(),
                _ => continue,
            };
            let place = places.item(Part::KeyFiles, &file.text);
            self.warn("stale-key-file", place, format!("The key file {} {fate}", file.text));
        }
        Ok(())
    }

    /// Paths in the text of live items.
    fn named_paths(&mut self, model: &Model, places: &Places) -> Result<()> {
        let workspace = &self.project.workspace;
        let once_changed: HashSet<&str> =
            model.sessions.iter().flat_map(|session| &session.files).map(|file| file.text.as_str()).collect();
        let mut tracked = None;
        for (part, fact) in model.live() {
            for path in mentioned_paths(&fact.text) {
                let is_path = once_changed.contains(path) || is_project_path(workspace.base(), path);
                if !is_path || paths::state(workspace, path, false) != Some(PathState::Missing) {
                    continue;
                }
                // An item may name a file by the end of its path.
                let tracked = match &tracked {
                    Some(tracked) => tracked,
                    None => tracked.insert(self.tracked_paths()?),
                };
                if memchr::memmem::find(tracked.as_bytes(), format!("/{path}").as_bytes()).is_none() {
                    let message = format!("{} names {path}, which does not exist", quoted(&fact.text));
                    self.warn("missing-path", places.item(part, &fact.text), message);
                }
            }
        }
        Ok(())
    }

    /// The path of every tracked file, a line each.
    fn tracked_paths(&self) -> Result<String> {
        let Some(git) = self.project.workspace.git() else { return Ok(String::new()) };
        Ok(git.staged(|_| true)?.into_iter().map(|file| file.path + "\n").collect())
    }

    /// A revert cannot take back a pending file that has been folded.
    fn reverts(&mut self, model: &Model, places: &Places, settings: &Settings) {
        let workspace = &self.project.workspace;
        let uses_pending = settings.team_mode == Some(true) || self.brain.pending_dir().exists();
        let Some(git) = workspace.git().filter(|_| uses_pending) else { return };
        let reverted = match git.reverted_pending(workspace, self.brain) {
            Ok(reverted) => reverted,
            // History that is out of reach is no reason to stop a commit.
            Err(error) => {
                return self.warn("reverted", (&self.brain.path, 1), format!("Reverts were not looked for: {error}"));
            }
        };
        let live: HashSet<(Part, String)> = model.live().map(|(part, fact)| (part, key(&fact.text))).collect();
        for Reverted { revert, file } in reverted.iter().filter(|reverted| !reverted.file.path.exists()) {
            let Ok(change) = Change::from_pending(&file.text) else { continue };
            for part in Part::KNOWLEDGE {
                for fact in change.knowledge(part) {
                    if fact.standing != Standing::Known && live.contains(&(part, key(&fact.text))) {
                        let message = format!(
                            "{} came with work that {} reverted; retire it if it no longer holds",
                            quoted(&fact.text),
                            revert.short_id()
                        );
                        self.warn("reverted", places.item(part, &fact.text), message);
                    }
                }
            }
        }
    }
}

/// Tells `src/auth.rs` from `and/or`, `/api/v1`, `@scope/name` and `example.com/a.html`.
fn is_project_path(base: &Path, word: &str) -> bool {
    let Some((top, rest)) =
        word.split_once('/').filter(|_| word.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)))
    else {
        return false;
    };
    let extension = rest.rsplit_once('.').is_some_and(|(_, ending)| {
        (1..=5).contains(&ending.len()) && ending.starts_with(char::is_alphabetic) && !ending.contains('/')
    });
    !top.is_empty()
        && ((extension && !top.trim_start_matches('.').contains('.') && !top.starts_with(char::is_uppercase))
            || (!rest.is_empty() && base.join(top).is_dir()))
}
