//! Finds the files on this machine that an agent's wiring goes into.

use std::path::{Path, PathBuf};

use crate::agents::wiring::{Piece, Placement, SettingsLevel, Site};
use crate::agents::{self, AGENTS, Agent, COMMON_INSTRUCTIONS, Machine};
use crate::error::Result;
use crate::files::{Markdown, confine, slashed};
use crate::project::Project;

/// A project has these for other reasons too, so they are no sign of an agent.
const COMMON_FOLDERS: [&str; 3] = [".agents", ".github", ".vscode"];

/// A piece, and the file that `setup` edits for it. If that is a link, the file behind it is edited.
#[derive(Debug, Clone)]
pub struct Target {
    pub path: PathBuf,
    /// Where the file really is, or why the link is not followed.
    pub real: Result<PathBuf>,
    pub piece: Piece,
}

impl Target {
    fn new(project: &Project, level: SettingsLevel, Placement { path, piece, .. }: Placement) -> Self {
        let real = match level {
            // The user's own links, as to a dotfiles repository, may lead anywhere.
            SettingsLevel::User => confine::resolve_trusted(&path),
            SettingsLevel::Project => project.workspace.boundary().resolve(&path),
        };
        Self { path, real, piece }
    }
}

/// Every file that may have the block for agents without `brain`.
pub fn possible_instructions(project: &Project) -> Vec<Target> {
    let mut names: Vec<&str> = AGENTS.iter().flat_map(|agent| agent.instructions_files()).copied().collect();
    names.sort_unstable();
    names.dedup();
    names.into_iter().map(|name| instructions_in(project, name)).collect()
}

/// The files that are to have that block: those that the project has, and those that `agents` need besides. A file
/// that imports `AGENTS.md` has it through that one.
pub fn instructions(project: &Project, agents: &[&dyn Agent]) -> Vec<Target> {
    let workspace = &project.workspace;
    let exists = |name: &str| {
        let path = workspace.root.join(name);
        // A link that is refused is reported later. One on the way to the file is not followed just to look.
        workspace.boundary().metadata(&path).is_some() || (!name.contains('/') && path.is_symlink())
    };
    let found_by = |agent: &&dyn Agent| agent.instructions_files().iter().copied().find(|name| exists(name));
    let mut names: Vec<&str> = AGENTS.iter().filter_map(found_by).collect();
    let without_file = agents.iter().filter(|agent| found_by(agent).is_none());
    names.extend(without_file.filter_map(|agent| agent.instructions_files().last()));
    let imports_common = |name: &str| {
        let file = instructions_in(project, name).real.and_then(|path| Markdown::read(&path)).ok().flatten();
        let is_import = |word: &str| word.strip_prefix('@').is_some_and(|path| path.ends_with(COMMON_INSTRUCTIONS));
        name != COMMON_INSTRUCTIONS && file.is_some_and(|file| file.text.split_whitespace().any(is_import))
    };
    names.sort_unstable();
    names.dedup();
    if exists(COMMON_INSTRUCTIONS) {
        names.retain(|name| !imports_common(name));
    }
    if names.is_empty() {
        names.push(COMMON_INSTRUCTIONS);
    }
    names.into_iter().map(|name| instructions_in(project, name)).collect()
}

fn instructions_in(project: &Project, name: &str) -> Target {
    Target::new(project, SettingsLevel::Project, Piece::Instructions.at(project.workspace.root.join(name)))
}

fn machine(project: &Project) -> Machine<'_> {
    Machine { home: project.env.user_home.as_deref(), variables: &project.env.variables }
}

/// The agents that this user has, or that have a folder in this project.
pub fn detected(project: &Project) -> Vec<&'static dyn Agent> {
    let is_in_project = |agent: &dyn Agent| {
        let folder = agent.project_folder().filter(|folder| !COMMON_FOLDERS.contains(folder));
        // In a project, a link is not followed just to look.
        let found = folder.and_then(|folder| project.workspace.root.join(folder).symlink_metadata().ok());
        found.is_some_and(|found| !found.is_file())
    };
    agents::with_setup().filter(|agent| agent.is_installed(&machine(project)) || is_in_project(*agent)).collect()
}

/// The variables that the settings name as holding keys. Settings that do not parse are reported elsewhere.
fn key_variables(project: &Project) -> Vec<String> {
    let Ok(settings) = project.settings(None) else { return Vec::new() };
    let endpoints = [settings.embeddings, settings.chat].into_iter().flatten();
    let mut names: Vec<String> = endpoints.filter_map(|endpoint| endpoint.api_key_env).collect();
    names.dedup();
    names
}

/// What `agent` needs. There is nothing for a user without a home folder.
pub fn of(project: &Project, agent: &dyn Agent, level: SettingsLevel) -> Vec<Target> {
    let Some(home) = &project.env.user_home else { return Vec::new() };
    let machine = machine(project);
    let key_variables = key_variables(project);
    let wiring = |base: &Path, folder: Option<PathBuf>, program: &str| {
        let Some(folder) = folder.and_then(|folder| std::path::absolute(folder).ok()) else { return Vec::new() };
        agent.wiring(&Site { level, base, folder: &folder, program, machine: &machine, key_variables: &key_variables })
    };
    let root = &project.workspace.root;
    let placements = match level {
        SettingsLevel::User => wiring(home, agent.settings_folder(&machine), &slashed(&project.env.program)),
        // A project's files are committed, so they name the program without this machine's path.
        SettingsLevel::Project => wiring(root, agent.project_folder().map(|folder| root.join(folder)), "brain"),
    };
    let mut targets = Vec::new();
    for placement in placements {
        let needs_the_file = placement.needs_the_file;
        let target = Target::new(project, level, placement);
        let is_there = || match target.piece {
            // A script of that name may be the user's own.
            Piece::HookFile(_) => super::is_present(&target),
            _ => target.real.as_ref().is_ok_and(|path| path.is_file()),
        };
        if !needs_the_file || is_there() {
            targets.push(target);
        }
    }
    targets
}

/// For when [`detected`] finds none.
pub fn hint_to_name_an_agent() -> String {
    let names: Vec<&str> = agents::with_setup().map(|agent| agent.name()).collect();
    match &names[..] {
        [first, between @ .., last] => format!("Name one: `brain setup {first}`, {} or {last}.", between.join(", ")),
        _ => "Name one after `brain setup`.".to_owned(),
    }
}
