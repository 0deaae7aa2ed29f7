//! What operations know of the machine and the project. Front ends supply it.

pub mod background;
mod brains;
pub mod destination;
mod drafts;
mod person;
pub mod rules;
mod shown;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::agents::discover::Roots;
use crate::agents::{AGENTS, RunningSession};
use crate::error::{Error, Result};
use crate::files::slashed;
use crate::git::Git;
use crate::identity::{Identity, Place};
use crate::privacy::Redactor;
use crate::privacy::secrets::REDACTED;
use crate::store::{Home, sightings};
use crate::text::normalize;
use crate::text::time::Time;
use crate::workspace::settings::Privacy;
use crate::workspace::{BrainFile, Settings, Workspace};

#[derive(Debug, Clone)]
pub struct Env {
    /// Fixes the clock, for tests and scripts.
    pub fixed_time: Option<Time>,
    pub user_home: Option<PathBuf>,
    pub user_settings: PathBuf,
    pub sidecar: Home,
    pub agents: Roots,
    /// The agent and session that this process runs in, if the agent says so.
    pub agent_session: Option<RunningSession>,
    /// This program, for git and agents to call.
    pub program: PathBuf,
    /// Looks up the environment variables that move agents' settings.
    pub variables: fn(&str) -> Option<std::ffi::OsString>,
}

impl Env {
    pub fn now(&self) -> Time {
        self.fixed_time.unwrap_or_else(|| chrono::SubsecRound::trunc_subsecs(chrono::Local::now().fixed_offset(), 0))
    }

    /// The user's settings, under those of the file `project` if there is one.
    fn settings(&self, project: Option<&Path>) -> Result<Settings> {
        let defaults = Settings::with_sources(AGENTS.iter().flat_map(|agent| agent.default_sources()).copied());
        defaults.load(&self.user_settings, project, self.user_home.as_deref())
    }

    /// No project can set these, so no project's file is read.
    fn user_privacy(&self) -> Result<Privacy> {
        Ok(self.settings(None)?.privacy)
    }
}

/// A working directory, and the brain that the user named there, if any.
pub struct Project {
    pub env: Env,
    pub workspace: Workspace,
    /// The value of `--brain`.
    pub wanted: Option<String>,
    /// Whether `wanted` was set by a [`destination`], and not by the user.
    is_chosen_for_user: bool,
    /// The files that the caller is dealing with, from the root, if it has said.
    in_hand: RefCell<Option<BTreeSet<String>>>,
    changed: OnceCell<BTreeSet<String>>,
    packages: OnceCell<BTreeSet<PathBuf>>,
    identity: OnceCell<Identity>,
    pub(super) last_redactor: RefCell<Option<Arc<Redactor>>>,
}

impl Project {
    pub fn open(env: Env, dir: &Path, wanted: Option<String>) -> Result<Self> {
        let workspace = Workspace::find(dir, env.user_home.as_deref(), &env.sidecar.state().join("roots"))?;
        let mut project = Self {
            env,
            workspace,
            wanted: None,
            is_chosen_for_user: false,
            in_hand: RefCell::default(),
            changed: OnceCell::new(),
            packages: OnceCell::new(),
            identity: OnceCell::new(),
            last_redactor: RefCell::default(),
        };
        if let Some(name) = wanted {
            project.want(name)?;
        }
        Ok(project)
    }

    pub fn identity(&self) -> &Identity {
        self.identity.get_or_init(|| {
            let identity = Identity::of_workspace(&self.workspace);
            if sightings::is_new(&self.env.sidecar, &identity.here) {
                // A save works without the sidecar.
                let _ = self.record_sighting(&identity.here);
            }
            identity
        })
    }

    fn record_sighting(&self, here: &Place) -> Result<()> {
        let privacy = self.env.user_privacy()?;
        if !privacy.enabled {
            return Ok(());
        }
        // An excluded clone must still be recognised, so that a session of it is not imported after a rename.
        let is_excluded = here.is_named_by_any(&privacy.exclude_projects);
        let place = if is_excluded { sightings::without_names(here) } else { here.clone() };
        sightings::record(&self.env.sidecar, Path::new(&here.worktree), &place, &*self.redactor_for(&privacy)?)
    }

    /// What to call a first brain, in kebab case. It is the origin's name, so that every clone gives the same.
    /// A package of a monorepo, or a project without an origin, is called after its folder.
    pub fn name(&self) -> Result<String> {
        let base = slashed(self.workspace.base());
        // Asking for the identity would write to the clone, which a preview must not.
        let place = self.identity.get().map_or_else(|| Place::of_workspace(&self.workspace), |own| own.here.clone());
        let is_package = self.workspace.base() != self.workspace.root;
        let source = if is_package {
            base.as_str()
        } else if place.origin.is_empty() {
            place.root()
        } else {
            place.origin.as_str()
        };
        // A bare repository may be `shop.git`, or `shop/.bare` beside its worktrees.
        let last = source.rsplit('/').find(|part| !part.is_empty() && *part != ".bare").unwrap_or_default();
        Ok(self.file_name_for(last.trim_end_matches(".git"))?.unwrap_or_else(|| "project".into()))
    }

    /// `name` as a brain's file has it, without what is private in it. `None` if that leaves no usable name.
    pub fn file_name_for(&self, name: &str) -> Result<Option<String>> {
        let name = normalize::kebab(&self.rules()?.redactor.redacted(name).replace(REDACTED, " "));
        Ok(Some(name).filter(|name| !name.is_empty() && name != "readme"))
    }

    pub fn git(&self) -> Result<&Git> {
        self.workspace.git().ok_or_else(|| {
            Error::new("This is not a git repository")
                .hint("Run it inside one, or pass -C DIR. With jj, run `jj git colocation enable`.")
        })
    }

    /// Registers the merge driver in this clone, and returns whether it was missing.
    pub fn register_driver(&self) -> Result<bool> {
        let Some(git) = self.workspace.git().filter(|git| git.lacks_driver(&self.env.program)) else {
            return Ok(false);
        };
        git.register_driver(&self.env.program)?;
        Ok(true)
    }

    /// The user's settings under those of `brain`, or else under those of the project.
    pub fn settings(&self, brain: Option<&BrainFile>) -> Result<Settings> {
        let project = brain.map_or_else(|| self.workspace.folder.join("config.yaml"), BrainFile::settings);
        self.env.settings(Some(&project))
    }
}
