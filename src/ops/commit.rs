//! Plans, and the one function that commits them.

use std::borrow::Cow;

use similar::TextDiff;

use super::Project;
use crate::error::Result;
use crate::plan::{Answers, Notes, Question};
use crate::privacy::secrets;
use crate::repo::write::{self, Lock, Write};
use crate::repo::{BrainFile, Snapshot};
use crate::text;

/// What a command would write, with what it has to ask and say. `T` is the command's own report.
pub struct Plan<T> {
    pub brain: BrainFile,
    pub writes: Vec<Write>,
    pub notes: Notes,
    pub report: T,
    /// The fingerprint of the files that it was made from.
    basis: u64,
}

/// Makes a plan from a brain's files and the answers so far.
pub type Planner<'a, T> = dyn Fn(&Snapshot, &Answers) -> Result<Plan<T>> + 'a;

impl<T> Plan<T> {
    pub fn new(snapshot: &Snapshot, mut writes: Vec<Write>, mut notes: Notes, report: T) -> Self {
        let is_utf16 = |write: &Write| snapshot.files().any(|file| file.path == write.path && file.utf16.is_some());
        writes.retain(|write| write.before != write.after);
        if writes.iter().any(|write| write.after.is_some() && is_utf16(write)) {
            notes.warn("The brain is UTF-16; it is saved as UTF-8, so that git can diff it.");
        }
        notes.warnings.extend(snapshot.warnings().into_iter().filter(|warning| warning.starts_with("pending/")));
        Self { brain: snapshot.brain.clone(), writes, notes, report, basis: snapshot.fingerprint() }
    }

    pub fn open_questions(&self) -> impl Iterator<Item = &Question> {
        self.notes.questions.iter().filter(|question| !question.settled)
    }

    pub fn diff(&self, project: &Project) -> String {
        diff_of(project, &self.writes, 2)
    }
}

/// A unified diff with `context` lines around each change, and secrets hidden.
pub fn diff_of(project: &Project, writes: &[Write], context: usize) -> String {
    let readable = |bytes: &Option<Vec<u8>>| -> String {
        let text =
            bytes.as_deref().and_then(|bytes| text::decode(bytes).ok()).map_or(Cow::Borrowed(""), |(text, _)| text);
        secrets::mask_document(&text).into_owned()
    };
    let file_diff = |write: &Write| {
        let path = project.workspace.relative(&write.path);
        let name = |side: &str, bytes: &Option<Vec<u8>>| {
            if bytes.is_some() { format!("{side}/{}", path.trim_start_matches('/')) } else { "/dev/null".into() }
        };
        let (before, after) = (readable(&write.before), readable(&write.after));
        let diff = TextDiff::configure().timeout(std::time::Duration::from_millis(500)).diff_lines(&before, &after);
        diff.unified_diff()
            .context_radius(context)
            .header(&name("a", &write.before), &name("b", &write.after))
            .to_string()
    };
    writes.iter().map(file_diff).collect()
}

pub enum Outcome<T> {
    /// The plan that was carried out, which may be a newer one than was confirmed.
    Done(Plan<T>),
    /// The brain moved on and the new plan has a question that was not asked. Nothing was written.
    Asks,
}

/// Locks, re-reads, re-plans if the brain has moved on, backs up and writes.
/// With `unattended`, a new question takes the answer that loses nothing.
pub fn commit<T>(mut plan: Plan<T>, planner: &Planner<T>, answers: &Answers, unattended: bool) -> Result<Outcome<T>> {
    let lock = Lock::take(&plan.brain)?;
    let snapshot = Snapshot::read(&plan.brain)?;
    if snapshot.fingerprint() != plan.basis {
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
