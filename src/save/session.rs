//! `save`: where the session goes, what git knows of it, and the files that result.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use super::edit;
use super::transaction::Plan;
use crate::agents::discover;
use crate::document::change::Change;
use crate::document::session::base_sid;
use crate::document::update::{self, Mode};
use crate::document::{Document, Fact, Field, Format, Part, Session, compact, migrate, scaffold};
use crate::error::{Error, Result};
use crate::git;
use crate::plan::save::{self, Disposition, Surroundings};
use crate::plan::{Answers, Kind, Notes, Question, Record, View, scrub};
use crate::privacy::Screen;
use crate::project::Project;
use crate::store::state;
use crate::text::{count, line_of};
use crate::workspace::write::Write;
use crate::workspace::{BrainFile, Snapshot, changes, manifests, paths, sparse};

pub struct Report {
    pub init: bool,
    pub disposition: Disposition,
    pub change: Change,
    /// The pending file that takes the session in team mode.
    pub pending: Option<PathBuf>,
    pub migrated: bool,
    /// False for a brain that was not migrated, where only the log changes.
    pub has_sections: bool,
    pub compacted: usize,
    pub registers_driver: bool,
}

/// The brain that a save goes to, and for a new one the question of where to put it.
pub fn target(
    project: &Project,
    new: bool,
    record: &Record,
    answers: &Answers,
) -> Result<(BrainFile, Option<Question>)> {
    let (brain, question) = choose_target(project, new, record, answers)?;
    sparse::ensure_checked_out(&project.workspace, Some(&brain))?;
    Ok((brain, question))
}

fn choose_target(
    project: &Project,
    new: bool,
    record: &Record,
    answers: &Answers,
) -> Result<(BrainFile, Option<Question>)> {
    let workspace = &project.workspace;
    let named = project.wanted.as_deref().map(|wanted| workspace.named(wanted)).transpose()?.flatten();
    match named {
        Some(brain) if new && brain.path.exists() => {
            return Err(Error::new(format!("{} exists already", workspace.shown(&brain.path)))
                .hint("Give the new brain another name with --brain."));
        }
        Some(brain) if new || brain.path.exists() || workspace.brains.is_empty() => return Ok((brain, None)),
        _ => {}
    }
    let folder_given = answers.settle(Question::new(Kind::Path, "")).settled;
    if !new && !workspace.brains.is_empty() && !folder_given {
        return Ok((project.brain()?, None));
    }
    let given = project.wanted.as_deref().or(record.field(Field::Name).filter(|_| new));
    let given = given.map(|name| project.file_name_for(name.trim_end_matches(".md"))).transpose()?.flatten();
    let name = given.map_or_else(|| project.name(), Ok)?;
    let name: String = name.chars().take(60).collect();
    let local = workspace.shown(&workspace.folder.join(format!("{name}.md")));
    let question = answers.settle(
        Question::new(Kind::Path, format!("Where should I save the brain document for {name}?"))
            .about(None, Some(&local)),
    );
    let folder = match (question.answer.strip_prefix("~/"), &project.env.user_home) {
        _ if question.answer == "local" => workspace.folder.clone(),
        (Some(rest), Some(home)) => home.join(rest),
        _ => workspace.absolute(Path::new(&question.answer)),
    };
    let names = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}-{number}")));
    let path = names
        .map(|name| folder.join(format!("{name}.md")))
        .find(|path| !new || !path.exists())
        .expect("the numbers never run out");
    if !new && !path.exists() && !workspace.brains.is_empty() {
        return Err(Error::new(format!(
            "This project has a brain already, at {}",
            workspace.shown(&workspace.brains[0].path)
        ))
        .hint("Leave out --path to update it, or add --new for a second one."));
    }
    let question = Some(question).filter(|_| !path.exists());
    Ok((BrainFile::at(path), question))
}

/// A save of one record, which can be planned again as the brain or the answers change.
pub struct Save<'a> {
    project: &'a Project,
    record: &'a Record,
    /// A person answers the questions, so the model may add some.
    pub is_attended: bool,
    id: String,
    now: crate::text::time::Time,
    /// Git is asked once, however often the save is planned.
    files: OnceCell<Result<Vec<Fact>>>,
    /// Its look at the working tree takes longest, so that runs on another core while the brain is read.
    uncommitted: Cell<Option<JoinHandle<Result<BTreeSet<String>>>>>,
    /// The agent and start time of the session's transcript.
    opening: OnceCell<Option<(String, i64)>>,
}

impl<'a> Save<'a> {
    pub fn new(project: &'a Project, record: &'a Record) -> Self {
        let id = std::iter::repeat_with(|| fastrand::digit(36)).take(8).collect();
        let root = project.workspace.root.clone();
        let look = || crate::parallel::beside(move || changes::uncommitted(&root));
        Self {
            uncommitted: Cell::new((record.files.is_none() && project.workspace.common_dir.is_some()).then(look)),
            project,
            record,
            is_attended: false,
            id,
            now: project.env.now(),
            files: OnceCell::new(),
            opening: OnceCell::new(),
        }
    }

    pub fn plan(&self, snapshot: &Snapshot, answers: &Answers) -> Result<Plan<Report>> {
        let (project, brain) = (self.project, &snapshot.brain);
        let settings = project.settings(Some(brain))?;
        let mut notes = Notes { warnings: settings.warnings, ..Notes::default() };
        let init = snapshot.text().trim_matches(|c: char| c.is_whitespace() || c == crate::text::BOM).is_empty();
        let team = settings.team_mode == Some(true) && !init;
        let mut record = self.completed_record(init);
        let screen = project.screen()?;
        scrub::shorten_paths(&mut record, &screen.folders, &mut notes);
        let mut allowed = scrub::scrub(&mut record, &screen.redactor, answers, &mut notes);
        let ended = record.ended.unwrap_or(self.now);

        let text = match init {
            true => Cow::Owned(scaffold::empty_brain(
                record.field(Field::Name).filter(|name| !name.is_empty()).unwrap_or(&brain.name),
                ended.date_naive(),
            )),
            false => Cow::Borrowed(snapshot.writable_text()?),
        };
        warn_of_secrets(snapshot, &screen, &mut notes);
        let document = Document::parse(&text);
        let migrated = migration(&document, brain, ended.date_naive(), answers, &mut notes);
        let (was_migrated, document) = (migrated.is_some(), migrated.as_deref().map_or(document, Document::parse));
        let text = document.text;

        let sid = record.sid.clone().unwrap_or_else(|| ended.format("%Y%m%d-%H%M").to_string());
        let compacted =
            snapshot.compacted_sessions(|file| !snapshot.pending.is_empty() || file.contains(base_sid(&sid)));
        let overlaid = snapshot.overlaid(text, &compacted);
        let with_pending = matches!(overlaid, Cow::Owned(_)).then(|| Document::parse(&overlaid));
        let view = View::new(with_pending.as_ref().unwrap_or(&document), &compacted);
        let around = self.surroundings(brain, &view, &screen, &mut notes);
        let (mut change, disposition) = save::resolve(&view, &record, &around, answers, &mut notes)?;
        change.brain = Some(brain.name.clone());

        let mut writes = Vec::new();
        let (mut pending, mut moved) = (None, 0);
        let in_pending = snapshot.pending.iter().find(|pending| {
            pending.change.session.is(&change.session) || pending.change.session.sid == change.session.sid
        });
        let in_log = document.sessions().any(|session| session.sid == change.session.sid);
        let mut after = was_migrated.then(|| text.to_string());
        match (disposition, in_pending) {
            (Disposition::Unchanged, _) => after = None,
            (Disposition::Revise, Some(old)) if !in_log => {
                allowed.extend(edit::allowed_secrets(&old.file.text));
                writes.push(Write::change(
                    &old.file,
                    edit::marked(old.change.revised_by(&change).to_pending(), &allowed),
                ));
                pending = Some(old.file.path.clone());
            }
            (Disposition::Revise, _) if team || !in_log => {
                let place = if in_log {
                    "in the brain, which team mode leaves alone"
                } else {
                    "compacted, and compacted files never change"
                };
                return Err(Error::new(format!("Session {sid} cannot be updated: it is {place}"))
                    .hint("Save it as a new entry with --on-duplicate new."));
            }
            (Disposition::Add, _) if team => {
                let write = edit::pending_file(brain, &change, &allowed);
                pending = Some(write.path.clone());
                writes.push(write);
            }
            _ => {
                let mode = match disposition {
                    Disposition::Revise => Mode::Revise,
                    _ if record.is_past && !init => Mode::Replay,
                    _ => Mode::Save,
                };
                let elsewhere: Vec<&Session> = compacted.iter().collect();
                let mut updated = edit::marked(update::apply(&document, &change, &elsewhere, mode), &allowed);
                if let Some(compaction) = self.compaction(&updated, brain, &change, answers, &mut notes)? {
                    moved = compaction.moved;
                    updated = edit::add_compacted(brain, compaction, &mut writes);
                }
                after = Some(updated);
            }
        }
        writes.extend(after.map(|after| edit::brain_write(snapshot, after)));
        let in_repository = brain.path.starts_with(&project.workspace.root);
        let registers_driver =
            in_repository && project.workspace.git().is_some_and(|git| git.lacks_driver(&project.env.program));
        // These two quote the brain, and the report is shown.
        let quoted = change.retire.iter_mut().map(|old| &mut old.text);
        for text in quoted.chain(change.dropped_steps.iter_mut().flat_map(|step| [&mut step.text, &mut step.detail])) {
            screen.redactor.apply(text);
        }
        let report = Report {
            init,
            disposition,
            change,
            pending,
            migrated: was_migrated,
            has_sections: document.format == Format::V2,
            compacted: moved,
            registers_driver,
        };
        Plan::new(project, snapshot, writes, notes, report)
    }

    /// The record with all that was gathered for it, for the user to adjust.
    pub fn editable_record(&self, report: &Report) -> Record {
        let mut record = self.completed_record(report.init);
        (record.files, record.references) = (Some(report.change.session.files.clone()), Vec::new());
        if std::mem::take(&mut record.adds_steps) {
            record.next_steps = Some(report.change.session.next_steps.clone());
        }
        record.is_completed = true;
        record
    }

    /// The record with what git and, for a first brain, the project's files can add.
    fn completed_record(&self, init: bool) -> Record {
        let mut record = self.record.clone();
        if !record.is_past {
            record.details.branch = self.project.workspace.git().and_then(git::Git::branch);
        }
        record.details.task = record.details.task.or_else(|| git::task_of(record.details.branch.as_ref()?));
        let env = &self.project.env;
        // A record that gives its own end is about some other session than the one that saves it.
        if record.transcript.is_none() && record.ended.is_none() {
            record.transcript =
                env.agent_session.as_ref().map(|(_, id)| id.clone()).filter(|id| crate::plan::record::is_plain_id(id));
            record.details.agent =
                record.details.agent.or(env.agent_session.as_ref().map(|(agent, _)| (*agent).to_owned()));
        }
        if let Some((agent, started)) = record
            .transcript
            .as_ref()
            .and_then(|id| self.opening.get_or_init(|| discover::opening(&env.agents, id)).clone())
        {
            record.details.agent.get_or_insert(agent);
            record.started =
                record.started.or(crate::text::time::from_millis(started)
                    .filter(|started| *started <= record.ended.unwrap_or(self.now)));
        }
        if init && !record.is_completed {
            let (fields, suggested) = manifests::infer(&self.project.workspace);
            let inferred: Vec<_> = fields.into_iter().filter(|(field, _)| record.field(*field).is_none()).collect();
            record.fields.splice(..0, inferred);
            if record.key_files.is_empty() {
                record.key_files = suggested;
            }
        }
        record
    }

    fn surroundings(&self, brain: &BrainFile, view: &View, screen: &Screen, notes: &mut Notes) -> Surroundings {
        let workspace = &self.project.workspace;
        if let Some(look) = self.uncommitted.take() {
            // This is needed later, and git is still at work.
            if [&self.record.decisions, &self.record.patterns, &self.record.gotchas].iter().any(|new| !new.is_empty()) {
                view.catalog();
            }
            let listed =
                |paths| changes::since_last_save(workspace, brain, paths, &view.sessions(), self.record.started);
            let _ = self.files.set(look.join().expect("asking git does not panic").and_then(listed));
        }
        let files = match self.files.get() {
            Some(Ok(files)) => {
                files.iter().map(|file| Fact::new(screen.redactor.redacted(&file.text), &file.detail)).collect()
            }
            Some(Err(error)) => {
                notes.warn(format!("Files Changed is empty, because {error}. Name them with --file."));
                Vec::new()
            }
            None => Vec::new(),
        };
        Surroundings {
            now: self.now,
            redactor: screen.redactor.clone(),
            id: self.id.clone(),
            head: workspace.git().and_then(git::Git::head).map(|id| id.to_string()[..10].to_owned()),
            files,
            twins: if self.is_attended {
                super::twins::find(self.project, view, self.record)
            } else {
                Default::default()
            },
            key_files: paths::states(workspace, view.document.facts(Part::KeyFiles)),
        }
    }

    /// Checks that the new entry reads back, and offers compaction when the log is long.
    fn compaction(
        &self,
        text: &str,
        brain: &BrainFile,
        change: &Change,
        answers: &Answers,
        notes: &mut Notes,
    ) -> Result<Option<compact::Compaction>> {
        let document = edit::verified(text, brain, [change])?;
        let entries = document.sessions().count();
        if entries <= compact::THRESHOLD {
            return Ok(None);
        }
        // Branches that compact in parallel archive the same entries twice.
        let safe = self.project.workspace.git().is_none_or(git::Git::on_default_branch);
        let prompt = format!(
            "The log has {entries} entries. Move the oldest {} to {}/?",
            entries - compact::KEPT,
            compact::FOLDER
        );
        let question = Question::new(Kind::Compaction, prompt).defaulting_to(if safe { "compact" } else { "keep" });
        Ok((notes.ask(answers, question) == "compact").then(|| compact::compact(&document, &brain.name)).flatten())
    }
}

/// What follows the writing of the files: remembering a custom root, and registering the merge driver.
pub fn finish(project: &Project, plan: &mut Plan<Report>) {
    let workspace = &project.workspace;
    let remember = || {
        if workspace.common_dir.is_none() && !plan.brain.path.starts_with(&workspace.folder) {
            project.env.sidecar.create(&project.env.sidecar.state())?;
        }
        workspace.remember(&plan.brain)
    };
    if let Some(Err(error)) = (plan.report.init || project.wanted.is_none()).then(remember) {
        plan.notes.warn(format!("The brain's place was not remembered, so name it with --brain: {error}"));
    }
    if plan.report.init
        && let Some(warning) = sparse::warning_for_new(workspace, &plan.brain)
    {
        plan.notes.warn(warning);
    }
    // The clone remembers its folder, so that the sessions which ran there follow it if it is renamed.
    project.identity();
    state::register_project(&project.env.sidecar, workspace.base());
    if let Some(Err(error)) = plan.report.registers_driver.then(|| project.register_driver()) {
        plan.notes.warn(format!("The merge driver was not registered; the next save tries again: {error}"));
    }
}

fn migration(
    document: &Document,
    brain: &BrainFile,
    date: chrono::NaiveDate,
    answers: &Answers,
    notes: &mut Notes,
) -> Option<String> {
    let format = (document.format != Format::V2).then(|| document.format.name())?;
    let question =
        Question::new(Kind::Migration, format!("{}.md is a {format} document. Migrate it to v2.0?", brain.name));
    if notes.ask(answers, question.about(Some(format), Some("v2.0"))) == "migrate" {
        return Some(migrate::migrate(document, &brain.name, date));
    }
    notes.warn(format!("The brain stays {format}: the session goes under `## Session Log` at the end, and no other section is updated. `brain migrate` converts it."));
    None
}

fn warn_of_secrets(snapshot: &Snapshot, screen: &Screen, notes: &mut Notes) {
    let found = screen.redactor.find_in_document(snapshot.text());
    if let Some(first) = found.first() {
        let line = line_of(snapshot.text(), first.span.start);
        notes.warn(format!(
            "The brain already holds {} ({}, line {line}). Remove it with `brain redact`.",
            count(found.len(), "possible secret"),
            first.rule.describe()
        ));
    }
}
