//! What one query can see: an up-to-date index, and the brains and transcripts of the projects that it is about.

pub mod damage;
mod doubts;
mod entries;
pub mod filter;
pub mod inputs;
mod open;
mod transcripts;
mod warnings;

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use filter::{FileFilter, Filter};
pub use open::{Answered, ScopeOptions};

use super::index::Index;
use crate::error::{Error, Result};
use crate::evidence::Patience;
use crate::identity::{self, Identity, Place, Tie, Visited};
use crate::memory::{Brain, Compacted, Doubts, SourceDoubts};
use crate::privacy::Redactor;
use crate::project::Project;
use crate::workspace::{BrainFile, Settings, Snapshot, sparse};

pub struct Scope<'a> {
    pub project: &'a Project,
    pub settings: Settings,
    pub redactor: Arc<Redactor>,
    /// A digest of the list of what was forgotten, to tell whether that has changed.
    forgotten_at_opening: u64,
    pub index: Index,
    /// The places whose transcripts are in scope.
    pub places: HashMap<u64, Place>,
    /// Every place that the index knows.
    visited: HashMap<u64, Visited>,
    hidden_brain: OnceCell<Option<Error>>,
    project_names: OnceCell<HashMap<u64, String>>,
    /// The index's keys for the Markdown in scope.
    pub(crate) markdown: Vec<u64>,
    /// With `--all`, the other known projects.
    others: Vec<Project>,
    brains: OnceCell<Vec<Brain>>,
    /// Whether it covers every project.
    is_all: bool,
    /// By an entry's hash, the position of its brain.
    brains_of_entries: OnceCell<HashMap<u64, usize>>,
    /// These three have a cell for the project and then for each of the others.
    own_places: Vec<OnceCell<HashSet<u64>>>,
    doubts: Vec<OnceCell<Doubts>>,
    source_doubts: Vec<OnceCell<SourceDoubts>>,
    patience: Patience,
    /// What the user should be told beside the answer.
    notes: RefCell<Vec<String>>,
}

impl Scope<'_> {
    /// What to tell the user if a sparse checkout leaves the brain, or a part of it, out of the working tree.
    pub fn hidden_brain(&self) -> Option<Error> {
        self.hidden_brain.get_or_init(|| sparse::ensure_checked_out(&self.project.workspace, None).err()).clone()
    }

    /// Passes `found` on, unless it is empty while the brain is hidden: "there is nothing" may then be untrue.
    pub fn unless_hidden<T>(&self, found: Vec<T>) -> Result<Vec<T>> {
        if found.is_empty()
            && let Some(hidden) = self.hidden_brain()
        {
            return Err(hidden);
        }
        Ok(found)
    }

    /// The project, and with `--all` the others.
    pub fn projects(&self) -> impl Iterator<Item = &Project> {
        std::iter::once(self.project).chain(&self.others)
    }

    /// The keys of a project's places.
    pub fn places_of(&self, identity: &Identity) -> HashSet<u64> {
        identity.select(&self.visited)
    }

    /// What to call the project that a place in scope belongs to: the same for all of its folders and origins.
    pub fn project_name(&self, place: u64) -> Option<&str> {
        let names = self.project_names.get_or_init(|| self.name_projects());
        names.get(&place).map(String::as_str).filter(|_| self.places.contains_key(&place))
    }

    pub fn name_of(&self, project: &Project) -> String {
        self.redactor.clean(project.identity().here.clone()).name()
    }

    /// A project that is open goes by its present name, and any other by the last place where it was seen.
    fn name_projects(&self) -> HashMap<u64, String> {
        let latest: HashMap<Tie, &Place> = identity::latest_places(&self.visited);
        let mut names = HashMap::new();
        for (key, place) in &self.places {
            names.insert(*key, latest.get(&place.tie).unwrap_or(&place).name());
        }
        for project in self.others.iter().chain([self.project]) {
            let identity = project.identity();
            // A folder outside git, such as a home, may hold what were other projects.
            if identity.here.worktree.is_empty() {
                continue;
            }
            let name = self.name_of(project);
            for key in self.places_of(identity) {
                names.insert(key, name.clone());
            }
        }
        names
    }

    pub fn note(&self, note: impl Into<String>) {
        let note = note.into();
        let mut notes = self.notes.borrow_mut();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// Each brain in scope.
    pub fn brains(&self) -> Result<&[Brain]> {
        if let Some(brains) = self.brains.get() {
            return Ok(brains);
        }
        let mut brains = self.project.brains()?;
        for brain in self.others.iter().flat_map(|other| &other.workspace.brains) {
            // A package is a project of its own to the sidecar.
            if !brains.contains(brain) {
                brains.push(brain.clone());
            }
        }
        let read = |brain: &BrainFile| {
            let files = Snapshot::read(brain).inspect_err(|error| self.note(format!("Left out: {error}"))).ok()?;
            Some(Brain::of(files, &self.redactor, Compacted::All))
        };
        Ok(self.brains.get_or_init(|| brains.iter().filter_map(read).collect()))
    }

    /// Whether something was forgotten or redacted, or the privacy settings were edited, since this was opened.
    /// What it has read may then hold text that must be neither sent nor stored.
    pub(crate) fn rules_have_changed(&self) -> bool {
        open::rules_have_changed(self.project, &self.settings, self.forgotten_at_opening)
    }
}
