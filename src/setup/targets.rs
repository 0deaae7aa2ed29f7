//! Finds the files on this machine that an agent's wiring goes into.

use std::path::{Path, PathBuf};

use crate::agents::wiring::{Piece, Placement, SettingsLevel, Site};
use crate::agents::{self, AGENTS, Agent};
use crate::error::Result;
use crate::files::{confine, slashed};
use crate::project::Project;

/// A piece, and the file that `setup` edits for it. If that is a link, the file behind it is edited.
#[derive(Debug, Clone)]
pub struct Target {
    pub path: PathBuf,
    /// Where the file really is, or why the link is not followed.
    pub real: Result<PathBuf>,
    pub piece: Piece,
}

impl Target {
    fn new(project: &Project, level: SettingsLevel, Placement { path, piece }: Placement) -> Self {
        let real = match level {
            // The user's own links, as to a dotfiles repository, may lead anywhere.
            SettingsLevel::User => confine::resolve_trusted(&path),
            SettingsLevel::Project => project.workspace.boundary().resolve(&path),
        };
        Self { path, real, piece }
    }

    /// The block for agents without `brain`. It goes in the file of instructions that the project has, else in
    /// `AGENTS.md`.
    pub fn instructions(project: &Project) -> Self {
        let root = &project.workspace.root;
        let common = root.join("AGENTS.md");
        let exists = |path: &Path| path.symlink_metadata().is_ok();
        let of_an_agent = || {
            let names = AGENTS.iter().filter_map(|agent| agent.instructions_file());
            names.map(|name| root.join(name)).find(|path| exists(path))
        };
        let path = if exists(&common) { common } else { of_an_agent().unwrap_or(common) };
        Self::new(project, SettingsLevel::Project, Placement { path, piece: Piece::Instructions })
    }
}

/// The folder in which the agent keeps this user's settings.
fn user_folder(project: &Project, agent: &dyn Agent) -> Option<PathBuf> {
    project.env.agents.of(agent.name()).first().cloned()
}

fn project_folder(project: &Project, agent: &dyn Agent) -> Option<PathBuf> {
    Some(project.workspace.root.join(agent.project_folder()?))
}

/// The agents that have a folder for this user or in this project.
pub fn detected(project: &Project) -> Vec<&'static dyn Agent> {
    let is_here = |agent: &dyn Agent| {
        // In a project, a link is not followed just to look.
        let in_project = project_folder(project, agent).and_then(|folder| folder.symlink_metadata().ok());
        user_folder(project, agent).is_some_and(|folder| folder.is_dir())
            || in_project.is_some_and(|found| !found.is_file())
    };
    agents::with_setup().filter(|agent| is_here(*agent)).collect()
}

/// What `agent` needs. There is nothing for a user without a home folder.
pub fn of(project: &Project, agent: &dyn Agent, level: SettingsLevel) -> Vec<Target> {
    let Some(home) = &project.env.user_home else { return Vec::new() };
    let wiring = |base: &Path, folder: Option<PathBuf>, program: &str| match folder {
        Some(folder) => agent.wiring(&Site { level, base, folder: &folder, program }),
        None => Vec::new(),
    };
    let parts = match level {
        SettingsLevel::User => wiring(home, user_folder(project, agent), &slashed(&project.env.program)),
        // A project's files are committed, so they name the program without this machine's path.
        SettingsLevel::Project => wiring(&project.workspace.root, project_folder(project, agent), "brain"),
    };
    parts.into_iter().map(|part| Target::new(project, level, part)).collect()
}

/// For when [`detected`] finds none.
pub fn hint_to_name_an_agent() -> String {
    let names: Vec<&str> = agents::with_setup().map(|agent| agent.name()).collect();
    match &names[..] {
        [first, between @ .., last] => format!("Name one: `brain setup {first}`, {} or {last}.", between.join(", ")),
        _ => "Name one after `brain setup`.".to_owned(),
    }
}
