//! Tending a brain: what deserves a look, what the user chooses to do about it, and the one write that follows.
//!
//! A front end starts a [`Tidy`], shows its findings, passes on each [`Request`], and takes [`Tidy::plan`] through
//! the gate. `survey`, `steps` and `unused` make the findings, `lookup` finds what a request lookup, and `request`
//! turns it into choices. `lines` makes one change of those, and `change` plans its write.

mod change;
mod choice;
mod finding;
mod lines;
mod lookup;
mod request;
mod steps;
mod suggestion;
mod survey;
mod unused;

use choice::Choice;
pub use finding::{Action, Finding, FindingKind, Subject};
use lookup::Lookup;
pub use request::Request;

use super::edit::Edit;
use crate::error::Result;
use crate::memory::{Brain, Compacted};
use crate::project::Project;
use crate::workspace::{BrainFile, Snapshot};

pub struct Tidy {
    /// The most pressing first.
    pub findings: Vec<Finding>,
    /// Why there may be more than these.
    pub warnings: Vec<String>,
    lookup: Lookup,
    /// For each request so far, what it chose.
    choices: Vec<Vec<Choice>>,
}

impl Tidy {
    pub fn start(project: &Project, brain: &BrainFile) -> Result<Self> {
        let Brain { files, model } = Brain::read(project, brain, Compacted::All)?;
        let mut warnings = model.warnings.clone();
        let mut findings = survey::outdated(project, &model, &mut warnings);
        findings.extend(survey::clashing(&model));
        findings.extend(survey::clashing_with_sources(project, brain, &model)?);
        findings.extend(survey::repeated(&model));
        findings.extend(steps::finished(project, &model)?);
        findings.extend(unused::long_unused(project, &model, &findings, &mut warnings));
        let lookup = Lookup { text: files.with_pending().into_owned(), redactor: project.rules()?.redactor };
        Ok(Self { findings, warnings, lookup, choices: Vec::new() })
    }

    /// Fails if no choice could be written, so that nobody makes twenty in vain.
    pub fn ensure_writable(brain: &BrainFile) -> Result<()> {
        change::writable_text(&Snapshot::read(brain)?).map(drop)
    }

    pub fn choose(&mut self, request: &Request) -> Result<()> {
        let choices = request.choices(&self.findings, &self.lookup)?;
        self.choices.push(choices);
        Ok(())
    }

    /// How many requests have been taken.
    pub fn chosen(&self) -> usize {
        self.choices.len()
    }

    /// Takes back all but the first `kept` requests.
    pub fn take_back(&mut self, kept: usize) {
        self.choices.truncate(kept);
    }

    /// Whether an item of `finding` has been reworded or taken out, so that the finding may no longer apply.
    pub fn has_overtaken(&self, finding: &Finding) -> bool {
        let mut replaced = self.choices.iter().flatten().filter_map(Choice::replaced);
        replaced.any(|subject| finding.is_about(subject))
    }

    /// The write that carries out every choice, in the brain as `snapshot` has it.
    pub fn plan(&self, project: &Project, snapshot: &Snapshot) -> Result<Edit> {
        change::plan(project, snapshot, &self.choices.concat())
    }
}
