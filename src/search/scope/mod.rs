//! Queries over saved sessions and transcripts together, through the sidecar.

pub mod filter;
mod transcripts;

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

pub use filter::{FileFilter, Filter};

use super::index::{Documents, Freshness, Index, Inputs, Listing};
use super::{index, passages};
use crate::agents::discover::{Found, Roots};
use crate::error::{Error, Result};
use crate::files::stamp::Digest;
use crate::identity::{self, Identity, Place, Tie, Visited};
use crate::memory::load::Model;
use crate::privacy::Redactor;
use crate::project::Project;
use crate::store::state;
use crate::text::hash;
use crate::workspace::{BrainFile, Settings, Snapshot, sources, sparse};

/// How to open the index.
pub struct Opening<'a> {
    /// Every project, not only this one.
    pub all: bool,
    pub freshness: Freshness,
    /// Whether the query searches. The Markdown and the keywords are indexed only for one that does.
    pub searches: bool,
    pub extra: &'a [Found],
    pub progress: &'a dyn Fn(&'static str, u64, u64),
}

impl Default for Opening<'_> {
    fn default() -> Self {
        Self { all: false, freshness: Freshness::Current, searches: true, extra: &[], progress: &|_, _, _| {} }
    }
}

pub struct Scope<'a> {
    pub project: &'a Project,
    pub settings: Settings,
    pub redactor: Arc<Redactor>,
    forgotten_at_opening: u64,
    pub index: Index,
    /// The places whose transcripts are in scope.
    pub places: HashMap<u64, Place>,
    /// Every place that the index knows, and what to call the project of those in scope.
    visited: HashMap<u64, Visited>,
    project_names: OnceCell<HashMap<u64, String>>,
    /// The index's keys for the Markdown in scope.
    pub(crate) markdown: Vec<u64>,
    /// With `--all`, the other known projects.
    others: Vec<Project>,
    brains: OnceCell<Vec<(Snapshot, Model)>>,
    pub notes: RefCell<Vec<String>>,
}

impl Project {
    pub fn price_files(&self) -> [PathBuf; 2] {
        [self.env.sidecar.state().join("prices.json"), self.env.user_settings.with_file_name("prices.json")]
    }

    pub fn transcript_roots(&self, settings: &Settings) -> Roots {
        if settings.privacy.enabled {
            Roots { generic: settings.import_from.clone(), ..self.env.agents.clone() }
        } else {
            Roots::default()
        }
    }

    /// Its Markdown as the index takes it: a digest now, and passages if that has changed.
    fn documents<'a>(
        &'a self,
        settings: &Settings,
        redactor: &'a Redactor,
        notes: &'a RefCell<Vec<String>>,
    ) -> Result<Documents<'a>> {
        let (brains, sources) = (self.brains()?, sources::paths(&self.workspace, settings));
        let own = |brain: &BrainFile| {
            [vec![brain.path.clone()], Snapshot::pending_paths(brain), Snapshot::compacted_paths(brain)].concat()
        };
        let digest = Digest::of(brains.iter().flat_map(own).chain(sources.iter().cloned()));
        let key = hash(format!(
            "markdown {} {:?}",
            self.workspace.base().display(),
            self.wanted.as_ref().map(|_| &brains[0].path)
        ));
        if !brains.is_empty() {
            state::register_project(&self.env.sidecar, self.workspace.base());
        }
        let read = move || {
            let name = self.identity().here.name();
            let snapshots = brains.iter().filter_map(|brain| {
                Snapshot::read(brain)
                    .inspect_err(|error| notes.borrow_mut().push(format!("Not searched: {error}")))
                    .ok()
            });
            let from_brains = snapshots.flat_map(|snapshot| passages::of_brain(&snapshot.for_reading(redactor), &name));
            from_brains
                .chain(
                    sources
                        .iter()
                        .filter_map(|path| sources::read(path, redactor))
                        .flat_map(|file| passages::of_source(&file, &self.workspace.relative(&file.path), &name)),
                )
                .collect()
        };
        Ok(Documents { key, digest, read: Box::new(read) })
    }
}

impl<'a> Scope<'a> {
    /// `None` when the index is taken as it is and there is none, or the privacy rules changed on the way.
    pub fn try_open(project: &'a Project, opening: &Opening) -> Result<Option<Self>> {
        let settings = project.settings(project.brains()?.first())?;
        let roots = project.transcript_roots(&settings);
        // Looking at every transcript is the slowest part of a query, so it starts first, on another core.
        let lister = (opening.freshness == Freshness::Current)
            .then(|| roots.clone())
            .map(|roots| crate::parallel::beside(move || Listing::of(&roots, &[])));
        let forgotten_at_opening = forgotten_digest(project);
        let redactor = project.redactor()?;
        let identity = project.identity();
        let mut folders = if opening.all { state::known_projects(&project.env.sidecar) } else { Vec::new() };
        folders.retain(|folder| folder != project.workspace.base());
        let open = |folder: &PathBuf| {
            Project::open(project.env.clone(), folder, None).ok().filter(|other| other.workspace.base() == folder)
        };
        let others: Vec<Project> = folders.iter().filter_map(open).collect();
        let notes = RefCell::new(settings.warnings.clone());

        let mut documents = Vec::new();
        if opening.searches {
            documents.push(project.documents(&settings, &redactor, &notes)?);
            documents.extend(others.iter().filter_map(|other| {
                other.documents(&other.settings(other.workspace.brains.first()).ok()?, &redactor, &notes).ok()
            }));
        }
        let inputs = Inputs {
            home: &project.env.sidecar,
            roots: &roots,
            settings: &settings,
            redactor: &redactor,
            price_files: &project.price_files(),
            now: project.env.now().timestamp_millis(),
            documents: &documents,
            extra: opening.extra,
            rules_have_changed: &|| rules_have_changed(project, &settings, forgotten_at_opening),
            progress: opening.progress,
        };
        let listing = || lister.and_then(|lister| lister.join().ok()).unwrap_or_else(|| Listing::of(&roots, &[]));
        let Some(mut index) = Index::open(&inputs, opening.freshness, listing)? else { return Ok(None) };
        let markdown = documents.into_iter().map(|documents| documents.key).collect();
        notes.borrow_mut().append(&mut index.notes);
        let visited = index.catalog.places()?;
        let in_scope = if opening.all { visited.keys().copied().collect() } else { identity.select(&visited) };
        let places = in_scope.into_iter().map(|key| (key, visited[&key].place.clone())).collect();
        Ok(Some(Self {
            project,
            settings,
            index,
            places,
            visited,
            redactor,
            forgotten_at_opening,
            project_names: OnceCell::new(),
            markdown,
            others,
            brains: OnceCell::new(),
            notes,
        }))
    }

    /// Runs `query` on a current index, and again on a rebuilt one if the first proves damaged.
    /// Returns its answer with what the user should be told.
    pub fn run<T>(
        project: &'a Project,
        opening: Opening,
        mut query: impl FnMut(&Scope) -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        /// A query that meets this many rebuilds in a row gives up.
        const MOST_TRIES: usize = 20;
        let mut opening = opening;
        let mut notes = Vec::new();
        for tries in 1.. {
            let Some(scope) = Self::try_open(project, &opening)? else {
                if opening.freshness == Freshness::AsItIs {
                    // There is none to take as it is.
                    opening.freshness = Freshness::Current;
                }
                continue;
            };
            let answer = query(&scope);
            match answer {
                Ok(answer) => {
                    // Commands that look after the index do not answer from the brain.
                    if opening.freshness != Freshness::Thorough
                        && let Some(hidden) = scope.hidden_brain()
                    {
                        let advice = hidden.hint.as_deref().unwrap_or_default();
                        scope.note(format!("{hidden}, so this answer lacks what it says. {advice}"));
                    }
                    notes.extend(scope.notes.into_inner());
                    return Ok((answer, notes));
                }
                Err(_) if scope.index.was_replaced() && tries < MOST_TRIES => {}
                Err(error)
                    if error.is_damage && !matches!(opening.freshness, Freshness::AsItIs | Freshness::Rebuilt) =>
                {
                    notes.push(index::DAMAGED.to_owned());
                    opening.freshness = Freshness::Rebuilt;
                }
                Err(error) => return Err(error),
            }
        }
        unreachable!("the numbers never run out")
    }

    /// What to tell the user if a sparse checkout leaves the brain, or a part of it, out of the working tree.
    pub fn hidden_brain(&self) -> Option<Error> {
        sparse::ensure_checked_out(&self.project.workspace, None).err()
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

    /// The keys of a project's places.
    pub fn places_of(&self, identity: &Identity) -> HashSet<u64> {
        identity.select(&self.visited)
    }

    /// What to call the project that a place in scope belongs to: the same for all of its folders and origins.
    pub fn project_name(&self, place: u64) -> Option<&str> {
        let names = self.project_names.get_or_init(|| {
            let latest: HashMap<Tie, &Place> = identity::latest_places(&self.visited);
            let mut names = HashMap::new();
            for (key, place) in &self.places {
                names.insert(*key, latest.get(&place.tie).unwrap_or(&place).name());
            }
            for project in self.others.iter().chain([self.project]) {
                let identity = project.identity();
                // A folder outside git, such as a home, may hold what were other projects.
                if !identity.here.worktree.is_empty() {
                    let name = self.redactor.clean(identity.here.clone()).name();
                    let own = self.places_of(identity).into_iter();
                    names.extend(own.map(|key| (key, name.clone())));
                }
            }
            names
        });
        names.get(&place).map(String::as_str).filter(|_| self.places.contains_key(&place))
    }

    pub fn note(&self, note: impl Into<String>) {
        let (note, mut notes) = (note.into(), self.notes.borrow_mut());
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// Each brain in scope with its files.
    pub fn brains(&self) -> Result<&[(Snapshot, Model)]> {
        if let Some(brains) = self.brains.get() {
            return Ok(brains);
        }
        let mut brains = self.project.brains()?;
        brains.extend(self.others.iter().flat_map(|other| other.workspace.brains.clone()));
        let read = |brain: &BrainFile| {
            let snapshot = Snapshot::read(brain)
                .inspect_err(|error| self.note(format!("Left out: {error}")))
                .ok()?
                .for_reading(&self.redactor);
            let model = Model::of(&snapshot, |_| true);
            Some((snapshot, model))
        };
        Ok(self.brains.get_or_init(|| brains.iter().filter_map(read).collect()))
    }

    /// Whether something was forgotten or redacted, or the privacy settings were edited, since this was opened.
    /// What it has read may then hold text that must be neither sent nor stored.
    pub(crate) fn rules_have_changed(&self) -> bool {
        rules_have_changed(self.project, &self.settings, self.forgotten_at_opening)
    }
}

fn rules_have_changed(project: &Project, settings_before: &Settings, forgotten_before: u64) -> bool {
    let Ok(settings) = project.settings(None) else { return true };
    forgotten_digest(project) != forgotten_before || settings.privacy != settings_before.privacy
}

fn forgotten_digest(project: &Project) -> u64 {
    Digest::of([state::Forgotten::path(&project.env.sidecar)]).current
}
