//! Plans, and the one function that commits them.

use std::sync::Arc;
use std::time::Duration;

use similar::TextDiff;

use crate::error::{Error, Result};
use crate::plan::{Answers, PlanNotes, Question};
use crate::privacy::{Redactor, Screen, Screened, Source};
use crate::project::rules::Rules;
use crate::project::{Env, Project};
use crate::workspace::write::{Lock, Write};
use crate::workspace::{BrainFile, Snapshot, journal, write};
use crate::{files, text};

/// Enough lines around a change to show which section it is in.
const PREVIEW_CONTEXT_LINES: usize = 2;
/// After this long, a diff settles for a longer result than the shortest.
const MOST_TIME_FOR_DIFF: Duration = Duration::from_millis(500);

/// What a command would write, with what it has to ask and say. `T` is the command's own report.
pub struct Plan<T> {
    pub brain: BrainFile,
    pub notes: PlanNotes,
    pub report: T,
    /// They have passed the screen, and cannot be changed afterwards.
    writes: Vec<Write>,
    basis: Box<Basis>,
}

/// What a plan was made from. If any of it has changed, the plan is made again.
struct Basis {
    fingerprint: u64,
    other: Option<OtherBrain>,
    redactor: Arc<Redactor>,
    /// Where to read the rules again.
    env: Env,
}

/// A second brain that a plan rests on.
struct OtherBrain {
    file: BrainFile,
    fingerprint: u64,
}

impl Basis {
    fn holds(&self, snapshot: &Snapshot) -> Result<bool> {
        let is_other_unchanged = match &self.other {
            Some(other) => Snapshot::read(&other.file)?.fingerprint() == other.fingerprint,
            None => true,
        };
        let rules = Rules::read(&self.env, Some(&self.redactor))?;
        let are_rules_unchanged = rules.redactor.fingerprint() == self.redactor.fingerprint();
        Ok(snapshot.fingerprint() == self.fingerprint && is_other_unchanged && are_rules_unchanged)
    }
}

/// Makes a plan from a brain's files and the answers so far.
pub type Planner<'a, T> = dyn Fn(&Snapshot, &Answers) -> Result<Plan<T>> + 'a;

/// The brains that a plan is made from, and where the text that it adds comes from.
struct Inputs<'a> {
    snapshot: &'a Snapshot,
    /// Another brain of the same folder, which the same lock covers.
    other: Option<&'a Snapshot>,
    source: Source,
}

impl<T> Plan<T> {
    pub fn new(
        project: &Project,
        snapshot: &Snapshot,
        writes: Vec<Write>,
        notes: PlanNotes,
        report: T,
    ) -> Result<Self> {
        let inputs = Inputs { snapshot, other: None, source: Source::User };
        Self::from_inputs(project, &inputs, writes, notes, report)
    }

    /// For writes that bring in another version of the brain, or all of the `other` brain of the same folder.
    pub fn of_merge(
        project: &Project,
        snapshot: &Snapshot,
        other: Option<&Snapshot>,
        writes: Vec<Write>,
        notes: PlanNotes,
        report: T,
    ) -> Result<Self> {
        let inputs = Inputs { snapshot, other, source: Source::Merge };
        Self::from_inputs(project, &inputs, writes, notes, report)
    }

    fn from_inputs(
        project: &Project,
        inputs: &Inputs,
        mut writes: Vec<Write>,
        mut notes: PlanNotes,
        report: T,
    ) -> Result<Self> {
        let snapshot = inputs.snapshot;
        let rules = project.rules()?;
        let screen = Screen { redactor: rules.redactor.clone(), folders: project.folders() };
        screen_writes(&mut writes, &screen, inputs, &mut notes);
        writes.retain(|write| write.before != write.after);

        if writes.iter().any(|write| replaces_utf16(write, snapshot)) {
            notes.warn("The brain is UTF-16; it is saved as UTF-8, so that git can diff it.");
        }
        if let Some(gap) = &rules.gap {
            notes.warn(format!("Texts that you removed with `brain redact` were not looked for: {gap}"));
        }
        notes.warnings.extend(snapshot.pending_warnings());

        let basis = Box::new(Basis {
            fingerprint: snapshot.fingerprint(),
            other: inputs.other.map(|other| OtherBrain { file: other.brain.clone(), fingerprint: other.fingerprint() }),
            redactor: rules.redactor,
            env: project.env.clone(),
        });
        Ok(Self { brain: snapshot.brain.clone(), writes, notes, report, basis })
    }

    pub fn changes_nothing(&self) -> bool {
        self.writes.is_empty()
    }

    /// The files that it writes or deletes.
    pub fn paths(&self) -> impl Iterator<Item = &std::path::Path> {
        self.writes.iter().map(|write| write.path.as_path())
    }

    /// Tells this write from any other, once it is made.
    pub fn trace(&self) -> Trace {
        Trace::of(self.writes.iter().map(|write| (write.path.as_path(), write.after.as_deref())))
    }

    pub fn open_questions(&self) -> impl Iterator<Item = &Question> {
        self.notes.questions.iter().filter(|question| !question.settled)
    }

    pub fn diff(&self, project: &Project) -> String {
        diff_of(project, &self.basis.redactor, &self.writes, PREVIEW_CONTEXT_LINES)
    }
}

/// A digest of the files that a write leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Trace(u64);

impl Trace {
    fn of<'a>(files: impl Iterator<Item = (&'a std::path::Path, Option<&'a [u8]>)>) -> Self {
        let mut digest = 0;
        for (path, content) in files {
            digest ^= text::hash(format!("{} {:?}", files::file_name(path), content.map(text::hash)));
        }
        Self(digest)
    }

    /// Of the write that an undo would reverse.
    pub(super) fn of_last_write(brain: &BrainFile) -> Result<Self> {
        Ok(Self::of(journal::undo(brain)?.iter().map(|write| (write.path.as_path(), write.before.as_deref()))))
    }
}

fn replaces_utf16(write: &Write, snapshot: &Snapshot) -> bool {
    write.after.is_some() && snapshot.files().any(|file| file.path == write.path && file.utf16.is_some())
}

/// Takes anything private out of what `writes` add, whichever command planned them.
fn screen_writes(writes: &mut [Write], screen: &Screen, inputs: &Inputs, notes: &mut PlanNotes) {
    let files = inputs.snapshot.files().chain(inputs.other.into_iter().flat_map(Snapshot::files));
    let existing: Vec<&str> = files.map(|file| file.text.as_str()).collect();
    let screened_as = |source| -> Vec<Option<Screened>> {
        writes.iter().map(|write| screened(write, screen, &existing, source)).collect()
    };
    let mut results = screened_as(inputs.source);
    // Few writes have anything to take out, and only those need to read the undo journal.
    if results.iter().any(Option::is_some) && reverse_the_last_write(writes, &inputs.snapshot.brain) {
        results = screened_as(Source::Undo);
    }
    for (write, result) in writes.iter_mut().zip(results) {
        let Some(Screened { text, reasons }) = result else { continue };
        for reason in reasons {
            notes.warn_once(format!("Taken out of {}: {reason}.", files::file_name(&write.path)));
        }
        let screened_side = if write.after.is_some() { &mut write.after } else { &mut write.before };
        *screened_side = Some(text.into_bytes());
    }
}

/// The text that `write` leaves on the disk, if something has to go from it. For a file that is deleted, that is
/// the copy in the undo journal.
fn screened(write: &Write, screen: &Screen, existing: &[&str], source: Source) -> Option<Screened> {
    if let Some(after) = &write.after {
        // Only an undo writes anything but UTF-8, when it puts back a UTF-16 file.
        return screen.document(str::from_utf8(after).ok()?, existing, source);
    }
    let deleted = str::from_utf8(write.before.as_ref()?).ok()?;
    let copy = match source {
        // What the user has just kept out of the brain must not stay behind.
        Source::User => screen.redactor.mask_document(deleted).into_owned(),
        // A whole brain must come back as it was.
        Source::Merge | Source::Undo => screen.document(deleted, &[], Source::Undo)?.text,
    };
    (copy != deleted).then(|| Screened { text: copy, reasons: Vec::new() })
}

/// Whether `writes` only put back what was there before the brain's last write.
fn reverse_the_last_write(writes: &[Write], brain: &BrainFile) -> bool {
    let Ok(reversal) = journal::undo(brain) else { return false };
    let is_same =
        |(planned, reversing): (&Write, &Write)| planned.path == reversing.path && planned.after == reversing.after;
    writes.len() == reversal.len() && writes.iter().zip(&reversal).all(is_same)
}

/// A unified diff with `context` lines around each change, and nothing private.
pub fn diff_of(project: &Project, redactor: &Redactor, writes: &[Write], context: usize) -> String {
    let mut all = String::new();
    for write in writes {
        let path = project.workspace.relative(&write.path);
        let path = path.trim_start_matches('/');
        let old_name = if write.before.is_some() { format!("a/{path}") } else { "/dev/null".to_owned() };
        let new_name = if write.after.is_some() { format!("b/{path}") } else { "/dev/null".to_owned() };
        let before = readable(write.before.as_deref(), redactor);
        let after = readable(write.after.as_deref(), redactor);
        let diff = TextDiff::configure().timeout(MOST_TIME_FOR_DIFF).diff_lines(&before, &after);
        all += &diff.unified_diff().context_radius(context).header(&old_name, &new_name).to_string();
    }
    all
}

/// A file's content as it may be shown. One that is missing or is no text shows as empty.
fn readable(content: Option<&[u8]>, redactor: &Redactor) -> String {
    match text::decode(content.unwrap_or_default()) {
        Ok(decoded) => redactor.mask_document(&decoded.text).into_owned(),
        Err(_) => String::new(),
    }
}

pub enum Outcome<T> {
    /// The plan that was carried out, which may be a newer one than was confirmed.
    Done(Plan<T>),
    /// The brain moved on and the new plan has a question that was not asked. Nothing was written.
    Asks,
}

/// Writes exactly what `plan` showed. If the brain or the privacy rules have changed since, it fails with `if_stale`.
pub fn commit_as_shown<T>(plan: Plan<T>, if_stale: &Error) -> Result<Plan<T>> {
    let refuse_to_plan_again = |_: &Snapshot, _: &Answers| Err(if_stale.clone());
    match commit(plan, &refuse_to_plan_again, &Answers::default(), true)? {
        Outcome::Done(plan) => Ok(plan),
        Outcome::Asks => Err(if_stale.clone()),
    }
}

/// Locks, re-reads, re-plans if the brain or the privacy rules have moved on, backs up and writes.
/// With `unattended`, a new question takes the answer that loses nothing.
pub fn commit<T>(mut plan: Plan<T>, planner: &Planner<T>, answers: &Answers, unattended: bool) -> Result<Outcome<T>> {
    let lock = Lock::take(&plan.brain)?;
    let snapshot = Snapshot::read(&plan.brain)?;
    if !plan.basis.holds(&snapshot)? {
        plan = planner(&snapshot, answers)?;
        if !unattended && plan.open_questions().next().is_some() {
            return Ok(Outcome::Asks);
        }
    }
    if !plan.writes.is_empty() {
        write::perform(&lock, &plan.brain, &plan.writes)?;
    }
    Ok(Outcome::Done(plan))
}
