//! Planning the save of one session: what git and the transcript add to its record, and the files that result.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::thread::JoinHandle;

use chrono::NaiveDate;

use super::code::{Examiner, Subject};
use super::transaction::Plan;
use super::{manifests, twins, writes};
use crate::agents::{RunningSession, discover};
use crate::document::change::Change;
use crate::document::session::{SID_FORMAT, base_sid};
use crate::document::update::{self, Mode};
use crate::document::{Document, Field, Format, ListedFile, Session, Step, compact, migrate, scaffold};
use crate::error::{Error, Result};
use crate::git::{self, Git};
use crate::plan::outdated::CodeFacts;
use crate::plan::record::is_plain_id;
use crate::plan::save::{self, Disposition, Resolved, Surroundings};
use crate::plan::{Answer, Answers, PlanNotes, Question, QuestionKind, Record, View, scrub};
use crate::privacy::Screen;
use crate::project::Project;
use crate::store::state;
use crate::text::time::{self, Time};
use crate::text::{BOM, count, line_of};
use crate::workspace::write::Write;
use crate::workspace::{BrainFile, Snapshot, changes, paths, sparse};

/// In base 36, enough for two sessions of one brain never to meet.
const ID_LENGTH: usize = 8;
/// How much of a commit's id an entry keeps: as git abbreviates in a large repository.
const HEAD_LENGTH: usize = 10;

/// What a save does.
pub struct SaveReport {
    pub creates_brain: bool,
    pub disposition: Disposition,
    pub change: Change,
    /// The pending file that takes the session in team mode.
    pub pending: Option<PathBuf>,
    pub migrated: bool,
    /// False for a brain that was not migrated, where only the log changes.
    pub has_sections: bool,
    /// How many older sessions move to the archive folder.
    pub compacted: usize,
    pub registers_driver: bool,
    /// The brain's steps that the user chose to carry over, where the session gives no list of its own.
    pub carried_steps: Vec<Step>,
}

/// A save of one record, which can be planned again as the brain or the answers change.
pub(super) struct Save<'a> {
    project: &'a Project,
    record: &'a Record,
    examiner: &'a Examiner,
    /// Whether the local model may raise questions about repeated items. That is of use only if a person answers.
    pub looks_for_twins: bool,
    id: String,
    now: Time,
    /// Git is asked once, however often the save is planned.
    changed_files: OnceCell<Result<Vec<ListedFile>>>,
    /// Git's look at the working tree takes longest, so it runs on another thread while the brain is read.
    git_at_work: RefCell<Option<JoinHandle<Result<BTreeSet<String>>>>>,
    uncommitted: OnceCell<Result<BTreeSet<String>>>,
    transcript_start: OnceCell<Option<TranscriptStart>>,
}

struct TranscriptStart {
    agent: String,
    time: Option<Time>,
}

/// A change that is decided, with what is needed to turn it into files.
struct Decided<'a> {
    snapshot: &'a Snapshot,
    /// The brain's own file, after any migration and without the pending sessions.
    document: &'a Document<'a>,
    compacted: &'a [Session],
    change: &'a Change,
    /// The secrets that the user let in.
    allowed: &'a [String],
}

/// The files that a save changes.
#[derive(Default)]
struct Files {
    /// The new text of the brain's own file.
    brain: Option<String>,
    others: Vec<Write>,
    pending: Option<PathBuf>,
    compacted_sessions: usize,
}

impl<'a> Save<'a> {
    pub fn new(project: &'a Project, record: &'a Record, examiner: &'a Examiner) -> Self {
        let asks_git = record.files.is_none() && project.workspace.common_dir.is_some();
        let root = project.workspace.root.clone();
        let git_at_work = asks_git.then(|| crate::parallel::beside(move || changes::uncommitted(&root)));
        Self {
            project,
            record,
            examiner,
            looks_for_twins: false,
            id: std::iter::repeat_with(|| fastrand::digit(36)).take(ID_LENGTH).collect(),
            now: project.env.now(),
            changed_files: OnceCell::new(),
            git_at_work: RefCell::new(git_at_work),
            uncommitted: OnceCell::new(),
            transcript_start: OnceCell::new(),
        }
    }

    /// Plans the save in four steps: complete the record and take out what is private, bring the brain into shape,
    /// compare the two to get a change, and turn that change into files.
    pub fn plan(&self, snapshot: &Snapshot, answers: &Answers) -> Result<Plan<SaveReport>> {
        let project = self.project;
        let brain = &snapshot.brain;
        let settings = project.settings(Some(brain))?;
        let mut notes = PlanNotes { warnings: settings.warnings, ..PlanNotes::default() };
        let creates_brain = snapshot.text().chars().all(|letter| letter.is_whitespace() || letter == BOM);
        let is_team_mode = settings.team_mode == Some(true) && !creates_brain;

        let mut record = self.completed_record(creates_brain);
        let screen = project.screen()?;
        scrub::shorten_paths(&mut record, &screen.folders, &mut notes);
        let allowed = scrub::scrub(&mut record, &screen.redactor, answers, &mut notes);
        let ended = record.ended.unwrap_or(self.now);

        let text = if creates_brain {
            let name = record.field(Field::Name).filter(|name| !name.is_empty()).unwrap_or(&brain.name);
            Cow::Owned(scaffold::empty_brain(name, ended.date_naive()))
        } else {
            Cow::Borrowed(snapshot.writable_text()?)
        };
        warn_of_secrets(snapshot, &screen, &mut notes);
        let document = Document::parse(&text);
        let migrated = offer_migration(&document, brain, ended.date_naive(), answers, &mut notes);
        let document = migrated.as_deref().map_or(document, Document::parse);

        let sid = record.sid.clone().unwrap_or_else(|| ended.format(SID_FORMAT).to_string());
        // Compacted files are parsed only if they may hold this session or a pending one, or say whose a step is.
        let needs_all = !snapshot.pending.is_empty() || record.is_personal();
        let compacted = snapshot.compacted_sessions(|file| needs_all || file.contains(base_sid(&sid)));
        let overlaid = snapshot.overlaid(document.text, &compacted);
        let with_pending = matches!(overlaid, Cow::Owned(_)).then(|| Document::parse(&overlaid));
        let view = View::new(with_pending.as_ref().unwrap_or(&document), &compacted);
        let mut surroundings = self.surroundings(brain, &view, &record, &screen, &mut notes);
        surroundings.id = id_after_pending(&self.id, ended, snapshot);
        let Resolved { mut change, disposition } = save::resolve(&view, &record, &surroundings, answers, &mut notes)?;
        change.brain = Some(brain.name.clone());

        let decided =
            Decided { snapshot, document: &document, compacted: &compacted, change: &change, allowed: &allowed };
        let mut files = match disposition {
            Disposition::Unchanged => Files::default(),
            Disposition::Revise if !decided.is_in_log() => decided.revise_pending_file(&sid)?,
            Disposition::Revise if is_team_mode => {
                return Err(cannot_update(&sid, "in the brain, which team mode leaves alone"));
            }
            Disposition::Revise => self.write_to_log(&decided, Mode::Revise, answers, &mut notes)?,
            Disposition::Add if is_team_mode => decided.add_pending_file(),
            Disposition::Add => {
                let mode = if record.is_past && !creates_brain { Mode::Replay } else { Mode::Save };
                self.write_to_log(&decided, mode, answers, &mut notes)?
            }
        };
        // A migration changes the brain's own file even if the session goes to a pending one.
        if files.brain.is_none() && disposition != Disposition::Unchanged {
            files.brain = migrated.clone();
        }

        redact_quotes(&mut change, &screen);
        let report = SaveReport {
            creates_brain,
            disposition,
            change,
            pending: files.pending,
            migrated: migrated.is_some(),
            has_sections: document.format == Format::V2,
            compacted: files.compacted_sessions,
            registers_driver: self.needs_driver(brain),
            carried_steps: if record.next_steps.is_none() { record.carried_steps.clone() } else { Vec::new() },
        };
        let mut all_writes = files.others;
        all_writes.extend(files.brain.map(|text| writes::brain_write(snapshot, text)));
        Plan::new(project, snapshot, all_writes, notes, report)
    }

    /// The record with all that was gathered for it, for the user to adjust.
    pub fn editable_record(&self, report: &SaveReport) -> Record {
        let session = &report.change.session;
        let mut record = self.completed_record(report.creates_brain);
        record.files = Some(session.files.clone());
        record.references.clear();
        if record.adds_steps {
            record.adds_steps = false;
            record.next_steps = Some(session.next_steps.clone());
            record.add_steps.clear();
        }
        record.is_completed = true;
        record
    }

    /// The record with what git, the transcript and, for a first brain, the project's files can add.
    fn completed_record(&self, creates_brain: bool) -> Record {
        let mut record = self.record.clone();
        if !record.is_past {
            record.details.branch = self.project.workspace.git().and_then(Git::branch);
        }
        if record.details.task.is_none() {
            record.details.task = record.details.branch.as_deref().and_then(git::task_of);
        }
        self.link_transcript(&mut record);
        if creates_brain && !record.is_completed {
            self.infer_identity(&mut record);
        }
        record
    }

    /// Ties the record to the running session's transcript, and takes the agent and the start from there.
    fn link_transcript(&self, record: &mut Record) {
        let env = &self.project.env;
        // A record that gives its own end is about some other session than the one that saves it.
        if record.transcript.is_none()
            && record.ended.is_none()
            && let Some(RunningSession { agent, id }) = &env.agent_session
        {
            record.transcript = is_plain_id(id).then(|| id.clone());
            record.details.agent.get_or_insert_with(|| agent.to_string());
        }
        let Some(id) = &record.transcript else { return };
        let read_start = || {
            let (agent, millis) = discover::opening(&env.agents, id)?;
            Some(TranscriptStart { agent, time: time::from_millis(millis) })
        };
        let Some(start) = self.transcript_start.get_or_init(read_start) else { return };
        record.details.agent.get_or_insert_with(|| start.agent.clone());
        let ended = record.ended.unwrap_or(self.now);
        record.started = record.started.or(start.time.filter(|started| *started <= ended));
    }

    /// Fills in what the project's manifests say and the record does not.
    fn infer_identity(&self, record: &mut Record) {
        let mut inferred = manifests::infer(&self.project.workspace);
        inferred.identity.retain(|guess| record.field(guess.field).is_none());
        record.fields.splice(..0, inferred.identity);
        if record.key_files.is_empty() {
            record.key_files = inferred.key_files;
        }
    }

    /// All that the pure planning needs to know of the world. `record` is the one without what is private.
    fn surroundings(
        &self,
        brain: &BrainFile,
        view: &View,
        record: &Record,
        screen: &Screen,
        notes: &mut PlanNotes,
    ) -> Surroundings {
        let workspace = &self.project.workspace;
        // What does not need git's list of files is done before waiting for that.
        if record.items().next().is_some() {
            view.catalog();
        }
        let uncommitted = self.uncommitted().and_then(|paths| paths.as_ref().ok());
        let subject = Subject { project: self.project, brain, view, record, redactor: &screen.redactor, uncommitted };
        // An import has held its notes against the code already, and answers for no work.
        let is_work = !record.is_import();
        let code = if is_work { self.examiner.facts(&subject, notes) } else { CodeFacts::default() };
        let files = match self.changed_files(brain, view) {
            Some(Ok(files)) => {
                files.iter().map(|file| ListedFile::new(screen.redactor.redacted(&file.path), &file.note)).collect()
            }
            Some(Err(error)) => {
                notes.warn(format!("Files Changed is empty, because {error}. Name them with --file."));
                Vec::new()
            }
            None => Vec::new(),
        };
        // Finding the person may take a run of git, so it is left out where nothing has an author.
        let needs_person = record.is_personal() || view.sessions().iter().any(|old| old.stamp.by.is_some());
        Surroundings {
            now: self.now,
            redactor: screen.redactor.clone(),
            id: self.id.clone(),
            head: workspace.git().and_then(Git::head).map(|id| id.to_string()[..HEAD_LENGTH].to_owned()),
            person: needs_person.then(|| self.project.person()).flatten(),
            files,
            twins: if self.looks_for_twins && is_work {
                twins::find(self.project, view, record)
            } else {
                HashMap::new()
            },
            key_files: paths::states(workspace, view.document.key_files().filter(|_| is_work)),
            code,
        }
    }

    /// Waits for git's list of the uncommitted files. `None` if git was not asked.
    fn uncommitted(&self) -> Option<&Result<BTreeSet<String>>> {
        match self.git_at_work.take() {
            Some(git) => Some(self.uncommitted.get_or_init(|| git.join().expect("asking git does not panic"))),
            None => self.uncommitted.get(),
        }
    }

    /// The files that changed since the last save. `None` if git was not asked.
    fn changed_files(&self, brain: &BrainFile, view: &View) -> Option<&Result<Vec<ListedFile>>> {
        let uncommitted = self.uncommitted()?;
        let workspace = &self.project.workspace;
        let list =
            || changes::since_last_save(workspace, brain, uncommitted.clone()?, &view.sessions(), self.record.started);
        Some(self.changed_files.get_or_init(list))
    }

    /// Applies the change to the brain's own file, checks that it reads back, and compacts a long log.
    fn write_to_log(&self, decided: &Decided, mode: Mode, answers: &Answers, notes: &mut PlanNotes) -> Result<Files> {
        let brain = &decided.snapshot.brain;
        let compacted: Vec<&Session> = decided.compacted.iter().collect();
        let text = writes::marked(update::apply(decided.document, decided.change, &compacted, mode), decided.allowed);
        let compaction = {
            let updated = writes::verified(&text, brain, [decided.change])?;
            self.offer_compaction(&updated, brain, answers, notes)
        };
        let Some(compaction) = compaction else { return Ok(Files { brain: Some(text), ..Files::default() }) };
        Ok(Files {
            others: vec![writes::compacted_file(brain, &compaction)],
            compacted_sessions: compaction.moved,
            brain: Some(compaction.brain),
            pending: None,
        })
    }

    fn offer_compaction(
        &self,
        document: &Document,
        brain: &BrainFile,
        answers: &Answers,
        notes: &mut PlanNotes,
    ) -> Option<compact::Compaction> {
        let entries = document.sessions().count();
        if entries <= compact::THRESHOLD {
            return None;
        }
        // Branches that compact in parallel archive the same entries twice.
        let is_safe = self.project.workspace.git().is_none_or(Git::on_default_branch);
        let oldest = entries - compact::KEPT;
        let prompt = format!("The log has {entries} entries. Move the oldest {oldest} to {}/?", compact::FOLDER);
        let question = Question::new(QuestionKind::Compaction, prompt).defaulting_to(if is_safe {
            Answer::Compact
        } else {
            Answer::Keep
        });
        if notes.decide(answers, question) == Answer::Compact { compact::compact(document, &brain.name) } else { None }
    }

    /// Whether the brain is in a clone that lacks the merge driver.
    fn needs_driver(&self, brain: &BrainFile) -> bool {
        let workspace = &self.project.workspace;
        brain.path.starts_with(&workspace.root)
            && workspace.git().is_some_and(|git| git.lacks_driver(&self.project.env.program))
    }
}

impl Decided<'_> {
    fn is_in_log(&self) -> bool {
        self.document.sessions().any(|session| session.sid == self.change.session.sid)
    }

    fn add_pending_file(&self) -> Files {
        Files::of_pending(writes::pending_file(&self.snapshot.brain, self.change, self.allowed))
    }

    /// Revises a session that is not in the log. Unless a pending file holds it, it was compacted.
    fn revise_pending_file(&self, sid: &str) -> Result<Files> {
        let session = &self.change.session;
        let mut pending = self.snapshot.pending.iter();
        let old = pending
            .find(|old| old.change.session.is(session) || old.change.session.sid == session.sid)
            .ok_or_else(|| cannot_update(sid, "compacted, and compacted files never change"))?;
        let allowed = [self.allowed, &writes::allowed_secrets(&old.file.text)].concat();
        let text = writes::marked(old.change.revised_by(self.change).to_pending(), &allowed);
        Ok(Files::of_pending(Write::change(&old.file, text)))
    }
}

impl Files {
    fn of_pending(write: Write) -> Self {
        Self { pending: Some(write.path.clone()), others: vec![write], ..Self::default() }
    }
}

/// `id`, or one just above that of each pending session which ended in the same second. Such sessions are applied in
/// the order of their ids, and this one builds on them.
fn id_after_pending(id: &str, ended: Time, snapshot: &Snapshot) -> String {
    /// The rise is still random, so that two branches which build on one session get different ids.
    const MOST_RISE: u64 = 36 * 36 * 36 * 36;
    const BASE: u32 = 36;
    let number = |id: &str| u64::from_str_radix(id, BASE).ok().filter(|_| id.len() == ID_LENGTH);
    let stamps = snapshot.pending.iter().map(|pending| &pending.change.session.stamp);
    let highest =
        stamps.filter(|stamp| stamp.ended == Some(ended)).filter_map(|stamp| number(stamp.id.as_ref()?)).max();
    let Some((highest, own)) = highest.zip(number(id)) else { return id.to_owned() };
    let raised = highest + 1 + own % MOST_RISE;
    let digit = |place: u32| char::from_digit((raised / u64::from(BASE).pow(place) % u64::from(BASE)) as u32, BASE);
    (0..ID_LENGTH as u32).rev().filter_map(digit).collect()
}

fn cannot_update(sid: &str, place: &str) -> Error {
    Error::new(format!("Session {sid} cannot be updated: it is {place}"))
        .hint("Save it as a new entry with --on-duplicate new.")
}

/// Retired and amended items and dropped steps quote the brain, which may hold a secret, and the report is shown.
fn redact_quotes(change: &mut Change, screen: &Screen) {
    for retired in &mut change.retire {
        screen.redactor.apply(&mut retired.text);
        if let Some(successor) = &mut retired.replaced_by {
            screen.redactor.apply(successor);
        }
    }
    for amendment in &mut change.amendments {
        screen.redactor.apply(&mut amendment.text);
    }
    for step in &mut change.dropped_steps {
        screen.redactor.apply(&mut step.text);
        screen.redactor.apply(&mut step.context);
    }
}

/// The brain's text in the current format, if it is in an older one and the answer is to migrate.
fn offer_migration(
    document: &Document,
    brain: &BrainFile,
    date: NaiveDate,
    answers: &Answers,
    notes: &mut PlanNotes,
) -> Option<String> {
    if document.format == Format::V2 {
        return None;
    }
    let format = document.format.name();
    let prompt = format!("{}.md is a {format} document. Migrate it to v2.0?", brain.name);
    if notes.decide(answers, Question::new(QuestionKind::Migration, prompt).about(Some(format), Some("v2.0")))
        == Answer::Migrate
    {
        return Some(migrate::migrate(document, &brain.name, date));
    }
    notes.warn(format!(
        "The brain stays {format}: the session goes under `## Session Log` at the end, \
         and no other section is updated. `brain migrate` converts it."
    ));
    None
}

fn warn_of_secrets(snapshot: &Snapshot, screen: &Screen, notes: &mut PlanNotes) {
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

/// What follows the writing of the files: remembering where the brain and the project are, and registering the merge
/// driver. Returns warnings, as the save stands whatever fails here.
pub(super) fn finish(project: &Project, plan: &Plan<SaveReport>) -> Vec<String> {
    let mut warnings = Vec::new();
    if (plan.report.creates_brain || project.wanted.is_none())
        && let Err(error) = remember_place(project, &plan.brain)
    {
        warnings.push(format!("The brain's place was not remembered, so name it with --brain: {error}"));
    }
    if plan.report.creates_brain {
        warnings.extend(sparse::warning_for_new(&project.workspace, &plan.brain));
    }
    // This makes the clone remember its folder, so that the sessions which ran there follow it if it is renamed.
    project.identity();
    state::register_project(&project.env.sidecar, project.workspace.base());
    if plan.report.registers_driver
        && let Err(error) = project.register_driver()
    {
        warnings.push(format!("The merge driver was not registered; the next save tries again: {error}"));
    }
    warnings
}

fn remember_place(project: &Project, brain: &BrainFile) -> Result<()> {
    let workspace = &project.workspace;
    // Outside git, an unusual place is kept in the sidecar.
    if workspace.common_dir.is_none() && !brain.path.starts_with(&workspace.folder) {
        project.env.sidecar.create(&project.env.sidecar.state())?;
    }
    workspace.remember(brain)
}
