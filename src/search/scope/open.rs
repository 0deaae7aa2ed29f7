//! Opens a [`Scope`], and runs a query on it until the index holds still.

use std::cell::{OnceCell, RefCell};
use std::collections::HashSet;

use super::Scope;
use super::inputs::{self, price_files, transcript_roots};
use crate::agents::discover::{Found, Roots};
use crate::error::Result;
use crate::evidence::Patience;
use crate::files::stamp::FilesStamp;
use crate::progress::OnProgress;
use crate::project::Project;
use crate::search::index::{self, Freshness, Index, Inputs, Listing};
use crate::store::state;
use crate::workspace::Settings;

/// A query that meets this many rebuilds in a row gives up.
const MOST_TRIES: usize = 20;

/// What a scope covers, and how current its index has to be.
pub struct ScopeOptions<'a> {
    /// Every project, not only this one.
    pub all: bool,
    /// With `all`: only the transcripts of the project of this name, and no brain. It is for one whose folder is gone.
    pub only_transcripts_of: Option<&'a str>,
    pub freshness: Freshness,
    /// Whether the query searches. The Markdown and the keywords are indexed only for one that does.
    pub searches: bool,
    /// Transcripts to import that lie outside the agents' folders.
    pub extra: &'a [Found],
    pub progress: OnProgress<'a>,
}

impl ScopeOptions<'_> {
    /// For a query that searches nothing.
    pub fn for_listing() -> Self {
        Self { searches: false, ..Self::default() }
    }
}

impl Default for ScopeOptions<'_> {
    fn default() -> Self {
        Self {
            all: false,
            only_transcripts_of: None,
            freshness: Freshness::Current,
            searches: true,
            extra: &[],
            progress: &crate::progress::ignore,
        }
    }
}

/// The answer to a query, with what the user should be told beside it.
pub struct Answered<T> {
    pub answer: T,
    /// On how the answer came about, such as a mended spelling or a rebuilt index.
    pub notes: Vec<String>,
    /// What is wrong with the brains that it comes from.
    pub warnings: Vec<String>,
}

impl<'a> Scope<'a> {
    /// Runs `query` on a current index. It starts again if the privacy rules change while the index is opened, if
    /// another process replaces the index under it, and, after a rebuild, if the index proves damaged.
    pub fn run<T>(
        project: &'a Project,
        mut options: ScopeOptions,
        mut query: impl FnMut(&Scope) -> Result<T>,
    ) -> Result<Answered<T>> {
        // Commands that look after the index do not answer from the brain.
        let is_upkeep = matches!(options.freshness, Freshness::Thorough | Freshness::Rebuilt);
        let mut notes = Vec::new();
        let mut tries = 0;
        loop {
            tries += 1;
            let Some(scope) = Self::try_open(project, &options)? else {
                if options.freshness == Freshness::AsItIs {
                    // No index exists yet, so build one.
                    options.freshness = Freshness::Current;
                }
                continue;
            };
            if !is_upkeep {
                scope.note_hidden_brain();
            }
            let may_rebuild = !matches!(options.freshness, Freshness::AsItIs | Freshness::Rebuilt);
            let outcome = query(&scope).and_then(|answer| {
                let warnings = if is_upkeep { Vec::new() } else { scope.brain_warnings()? };
                Ok(Answered { answer, notes: scope.notes.take(), warnings })
            });
            match outcome {
                Ok(mut answered) => {
                    answered.notes.splice(..0, notes);
                    return Ok(answered);
                }
                Err(_) if scope.index.was_replaced() && tries < MOST_TRIES => {}
                Err(error) if error.is_damage && may_rebuild => {
                    notes.push(index::DAMAGED.to_owned());
                    options.freshness = Freshness::Rebuilt;
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// `None` when the index is taken as it is and there is none, or the privacy rules changed on the way.
    /// Each call reads the settings and the rules afresh, so the caller has only to call again.
    pub fn try_open(project: &'a Project, options: &ScopeOptions) -> Result<Option<Self>> {
        let settings = project.settings(project.brains()?.first())?;
        let roots = transcript_roots(project, &settings);
        let listing = start_listing(&roots, options.freshness);
        // This is read before the rules are, so that a change between the two is noticed.
        let forgotten_at_opening = forgotten_digest(project);
        let redactor = project.redactor_for(&settings.privacy)?;
        let identity = project.identity();
        let others = if options.all { other_projects(project) } else { Vec::new() };
        let notes = RefCell::new(settings.warnings.clone());

        let documents =
            if options.searches { inputs::markdown(project, &settings, &others, &redactor)? } else { Vec::new() };
        let inputs = Inputs {
            home: &project.env.sidecar,
            roots: &roots,
            settings: &settings,
            redactor: &redactor,
            price_files: &price_files(project),
            now: project.env.now().timestamp_millis(),
            documents: &documents,
            extra: options.extra,
            rules_have_changed: &|| rules_have_changed(project, &settings, forgotten_at_opening),
            progress: options.progress,
        };
        let Some(mut index) = Index::open(&inputs, options.freshness, listing)? else { return Ok(None) };
        let markdown = documents.into_iter().map(|documents| documents.key).collect();
        notes.borrow_mut().append(&mut index.notes);

        let visited = index.catalog.places()?;
        let in_scope = if options.all { visited.keys().copied().collect() } else { identity.select(&visited) };
        let places = in_scope.into_iter().map(|key| (key, visited[&key].place.clone())).collect();
        let mut scope = Self {
            project,
            settings,
            index,
            places,
            visited,
            redactor,
            forgotten_at_opening,
            hidden_brain: OnceCell::new(),
            project_names: OnceCell::new(),
            markdown,
            is_all: options.all,
            brains_of_entries: OnceCell::new(),
            own_places: (0..=others.len()).map(|_| OnceCell::new()).collect(),
            doubts: (0..=others.len()).map(|_| OnceCell::new()).collect(),
            source_doubts: (0..=others.len()).map(|_| OnceCell::new()).collect(),
            patience: if options.freshness == Freshness::AsItIs { Patience::Hook } else { Patience::Wait },
            others,
            brains: OnceCell::new(),
            notes,
        };
        if let Some(name) = options.only_transcripts_of {
            scope.keep_only_transcripts_of(name);
        }
        Ok(Some(scope))
    }

    fn keep_only_transcripts_of(&mut self, name: &str) {
        let is_its = |place: &u64| self.project_name(*place) == Some(name);
        let kept: HashSet<u64> = self.places.keys().copied().filter(is_its).collect();
        self.places.retain(|place, _| kept.contains(place));
        self.markdown.clear();
        self.brains = OnceCell::from(Vec::new());
    }

    fn note_hidden_brain(&self) {
        if let Some(hidden) = self.hidden_brain() {
            let advice = hidden.hint.as_deref().unwrap_or_default();
            self.note(format!("{hidden}, so this answer lacks what it says. {advice}"));
        }
    }
}

/// Looking at every transcript is the slowest part of a query, so it starts first, on another thread.
/// The function that is returned waits for it.
fn start_listing(roots: &Roots, freshness: Freshness) -> impl FnOnce() -> Listing {
    let lister = (freshness == Freshness::Current).then(|| {
        let roots = roots.clone();
        crate::parallel::beside(move || Listing::of(&roots, &[]))
    });
    move || lister.and_then(|lister| lister.join().ok()).unwrap_or_else(|| Listing::of(roots, &[]))
}

/// The other projects that the sidecar knows of, and that are still where they were.
fn other_projects(project: &Project) -> Vec<Project> {
    let mut others = Vec::new();
    for folder in state::known_projects(&project.env.sidecar) {
        if folder != project.workspace.base()
            && let Ok(other) = Project::open(project.env.clone(), &folder, None)
            && other.workspace.base() == folder
        {
            others.push(other);
        }
    }
    others
}

pub(super) fn rules_have_changed(project: &Project, settings_before: &Settings, forgotten_before: u64) -> bool {
    let Ok(settings) = project.settings(None) else { return true };
    forgotten_digest(project) != forgotten_before || settings.privacy != settings_before.privacy
}

fn forgotten_digest(project: &Project) -> u64 {
    FilesStamp::of([state::Forgotten::path(&project.env.sidecar)]).current
}
