//! Plans, and the one function that commits them.

use std::borrow::Cow;
use std::sync::Arc;

use similar::TextDiff;

use crate::error::Result;
use crate::plan::{Answers, Notes, Question};
use crate::privacy::{Redactor, Screen};
use crate::project::rules::Rules;
use crate::project::{Env, Project};
use crate::workspace::write::{Lock, Write};
use crate::workspace::{BrainFile, Snapshot, write};
use crate::{files, text};

/// What a command would write, with what it has to ask and say. `T` is the command's own report.
pub struct Plan<T> {
    pub brain: BrainFile,
    pub notes: Notes,
    pub report: T,
    /// They have passed the screen, and cannot be changed afterwards.
    writes: Vec<Write>,
    basis: Box<Basis>,
}

/// What a plan was made from. If any of it has changed, the plan is made again.
struct Basis {
    fingerprint: u64,
    /// A second brain, with its fingerprint.
    other: Option<(BrainFile, u64)>,
    redactor: Arc<Redactor>,
    /// Where to read the rules again.
    env: Env,
}

impl Basis {
    fn holds(&self, snapshot: &Snapshot) -> Result<bool> {
        let is_other_unchanged = match &self.other {
            Some((brain, fingerprint)) => Snapshot::read(brain)?.fingerprint() == *fingerprint,
            None => true,
        };
        let rules = Rules::read(&self.env, Some(&self.redactor))?;
        let are_rules_unchanged = rules.redactor.fingerprint() == self.redactor.fingerprint();
        Ok(snapshot.fingerprint() == self.fingerprint && is_other_unchanged && are_rules_unchanged)
    }
}

/// Makes a plan from a brain's files and the answers so far.
pub type Planner<'a, T> = dyn Fn(&Snapshot, &Answers) -> Result<Plan<T>> + 'a;

impl<T> Plan<T> {
    pub fn new(
        project: &Project,
        snapshot: &Snapshot,
        mut writes: Vec<Write>,
        mut notes: Notes,
        report: T,
    ) -> Result<Self> {
        let rules = project.rules()?;
        let screen = Screen { redactor: rules.redactor.clone(), folders: project.folders() };
        for write in &mut writes {
            screen_write(write, &screen, snapshot, &mut notes);
        }
        writes.retain(|write| write.before != write.after);
        let is_utf16 = |write: &Write| snapshot.files().any(|file| file.path == write.path && file.utf16.is_some());
        if writes.iter().any(|write| write.after.is_some() && is_utf16(write)) {
            notes.warn("The brain is UTF-16; it is saved as UTF-8, so that git can diff it.");
        }
        if let Some(gap) = &rules.gap {
            notes.warn(format!("Texts that you removed with `brain redact` were not looked for: {gap}"));
        }
        notes.warnings.extend(snapshot.warnings().into_iter().filter(|warning| warning.starts_with("pending/")));
        let basis = Box::new(Basis {
            fingerprint: snapshot.fingerprint(),
            other: None,
            redactor: rules.redactor,
            env: project.env.clone(),
        });
        Ok(Self { brain: snapshot.brain.clone(), writes, notes, report, basis })
    }

    /// For a plan that also rests on another brain of the same folder, which the same lock covers.
    pub fn also_made_from(mut self, other: &Snapshot) -> Self {
        self.basis.other = Some((other.brain.clone(), other.fingerprint()));
        self
    }

    pub fn changes_nothing(&self) -> bool {
        self.writes.is_empty()
    }

    pub fn open_questions(&self) -> impl Iterator<Item = &Question> {
        self.notes.questions.iter().filter(|question| !question.settled)
    }

    pub fn diff(&self, project: &Project) -> String {
        diff_of(project, &self.basis.redactor, &self.writes, 2)
    }
}

/// Takes anything private out of what `write` adds, whichever command planned it.
fn screen_write(write: &mut Write, screen: &Screen, snapshot: &Snapshot, notes: &mut Notes) {
    let Some(after) = write.after.take() else {
        // The undo journal keeps a copy of a file that is deleted.
        if let Some(Ok(before)) = write.before.as_deref().map(str::from_utf8) {
            write.before = Some(screen.redactor.mask_document(before).into_owned().into_bytes());
        }
        return;
    };
    let existing: Vec<&str> = snapshot.files().map(|file| file.text.as_str()).collect();
    write.after = Some(match String::from_utf8(after) {
        Ok(text) => {
            let screened = screen.document(text, &existing);
            for reason in screened.reasons {
                notes.warn_once(format!("Taken out of {}: {reason}.", files::file_name(&write.path)));
            }
            screened.text.into_bytes()
        }
        // An undo puts back a UTF-16 file as it was.
        Err(not_text) => not_text.into_bytes(),
    });
}

/// A unified diff with `context` lines around each change, and nothing private.
pub fn diff_of(project: &Project, redactor: &Redactor, writes: &[Write], context: usize) -> String {
    let readable = |bytes: &Option<Vec<u8>>| -> String {
        let text =
            bytes.as_deref().and_then(|bytes| text::decode(bytes).ok()).map_or(Cow::Borrowed(""), |(text, _)| text);
        redactor.mask_document(&text).into_owned()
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
