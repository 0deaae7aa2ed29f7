//! `setup`: installs hooks, the MCP server and the skill, and removes them without a trace.
//!
//! Each agent says in `agents` what it needs. `targets` finds the files, and `pieces` edits their text.

mod blocks;
pub mod doctor;
mod jsonc;
mod pieces;
pub mod program;
pub mod targets;
mod toml_hooks;
mod toml_server;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use jsonc::{Empties, JsonFile};
use serde::{Deserialize, Serialize};
use targets::Target;

use crate::agents::wiring::{Piece, SettingsLevel};
use crate::agents::{self, Agent};
use crate::error::{Error, IoContext, Result};
use crate::files::{Durability, Markdown, confine};
use crate::project::Project;
use crate::store::state;
use crate::workspace::write;
use crate::workspace::write::Write;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Install,
    Remove,
}

pub struct Request<'a> {
    pub agents: &'a [&'static dyn Agent],
    pub level: SettingsLevel,
    pub action: Action,
    /// Whether the block of instructions is meant too.
    pub instructions: bool,
}

impl Request<'_> {
    fn other_agents(&self) -> impl Iterator<Item = &'static dyn Agent> {
        agents::with_setup().filter(|agent| self.agents.iter().all(|named| named.name() != agent.name()))
    }
}

/// What a request would change.
pub struct Setup {
    pub writes: Vec<Write>,
    /// Files that were left alone, and why.
    pub problems: Vec<String>,
    memory: Memory,
}

/// What removal needs beyond the files themselves. It holds none of their content, which may have keys in it.
#[derive(Default, Serialize, Deserialize)]
struct Memory {
    /// The files that were there before, with their empty containers.
    existed: BTreeMap<PathBuf, Empties>,
    /// Those of them that held only this white space.
    blank: BTreeMap<PathBuf, String>,
    /// Files and folders.
    created: BTreeSet<PathBuf>,
    /// The files that got the block of instructions.
    instructions: BTreeSet<PathBuf>,
}

fn memory_path(project: &Project) -> PathBuf {
    project.env.sidecar.state().join("setup.json")
}

pub fn plan(project: &Project, request: &Request) -> Result<Setup> {
    let mut memory: Memory = state::read(&memory_path(project))?;
    let mut targets = agents_targets(project, request);
    targets.extend(instructions_targets(project, request, &mut memory));

    let left_alone = |path: &Path, error: Error| {
        format!("{} was left alone: {error}. Mend it, then run this again.", path.display())
    };
    let mut problems = Vec::new();
    let mut by_file: BTreeMap<PathBuf, Vec<Piece>> = BTreeMap::new();
    for target in targets {
        match target.real {
            Ok(path) => by_file.entry(path).or_default().push(target.piece),
            Err(error) => problems.push(left_alone(&target.path, error)),
        }
    }
    let mut writes = Vec::new();
    for (path, pieces) in by_file {
        let edited = match request.action {
            Action::Install => install_in(&path, &pieces, &mut memory),
            Action::Remove => remove_from(&path, &pieces, &mut memory),
        };
        match edited {
            Ok(write) => writes.extend(write),
            Err(error) => problems.push(left_alone(&path, error)),
        }
    }
    problems.sort();
    problems.dedup();
    Ok(Setup { writes, problems, memory })
}

/// The pieces to add or remove for the agents that `request` names.
fn agents_targets(project: &Project, request: &Request) -> Vec<Target> {
    let mut targets: Vec<Target> =
        request.agents.iter().flat_map(|agent| targets::of(project, *agent, request.level)).collect();
    if request.action == Action::Remove {
        // Agents share the skill, and some their hooks. Those stay while another agent has a piece of its own.
        let going: BTreeSet<PathBuf> = targets.iter().map(|target| target.path.clone()).collect();
        let shared = shared_paths(project, request.level);
        for other in request.other_agents() {
            let needed = targets::of(project, other, request.level);
            let is_own = |target: &&Target| !going.contains(&target.path) && !shared.contains(&target.path);
            if needed.iter().any(|target| going.contains(&target.path)) && needed.iter().filter(is_own).any(is_present)
            {
                targets.retain(|target| needed.iter().all(|needed| needed.path != target.path));
            }
        }
    }
    targets
}

/// The files that more than one agent has, so that they do not show which of them is set up.
fn shared_paths(project: &Project, level: SettingsLevel) -> BTreeSet<PathBuf> {
    let mut seen = BTreeSet::new();
    let mut shared = BTreeSet::new();
    for agent in agents::with_setup() {
        let own: BTreeSet<PathBuf> = targets::of(project, agent, level).into_iter().map(|target| target.path).collect();
        shared.extend(own.intersection(&seen).cloned());
        seen.extend(own);
    }
    shared
}

/// The block of instructions, if it is asked for or everything that `setup` added is to go.
fn instructions_targets(project: &Project, request: &Request, memory: &mut Memory) -> Vec<Target> {
    if request.action == Action::Install {
        let targets = if request.instructions { targets::instructions(project, request.agents) } else { Vec::new() };
        memory.instructions.extend(targets.iter().map(|target| target.path.clone()));
        return targets;
    }
    let removes_everything = request.other_agents().next().is_none();
    let mut targets = targets::possible_instructions(project);
    targets.retain(|target| {
        let is_meant = request.instructions || (removes_everything && memory.instructions.contains(&target.path));
        is_meant && (memory.instructions.remove(&target.path) || is_present(target))
    });
    targets
}

/// `None` if the file does not exist.
fn text_to_edit(path: &Path) -> Result<Option<String>> {
    match Markdown::read(path)? {
        Some(file) if file.utf16.is_some() => Err(Error::new("it is UTF-16")),
        file => Ok(file.map(|file| file.text)),
    }
}

fn install_in(path: &Path, pieces: &[Piece], memory: &mut Memory) -> Result<Option<Write>> {
    let existing = text_to_edit(path)?;
    let before = existing.as_deref().unwrap_or_default();
    let mut empties = memory.existed.get(path).cloned().unwrap_or_default();
    let mut text = before.to_owned();
    for piece in pieces {
        text = pieces::add(&text, piece, &mut empties)?;
    }
    if text == before {
        return Ok(None);
    }
    if existing.is_some() && !memory.created.contains(path) {
        memory.existed.insert(path.to_owned(), empties);
        if before.trim().is_empty() {
            memory.blank.insert(path.to_owned(), before.to_owned());
        }
    } else {
        memory.created.extend(path.ancestors().take_while(|place| !place.exists()).map(Path::to_owned));
    }
    Ok(Some(Write { path: path.to_owned(), before: existing.map(String::into_bytes), after: Some(text.into_bytes()) }))
}

/// A file that is left empty is deleted, unless it was there before `setup`.
fn remove_from(path: &Path, pieces: &[Piece], memory: &mut Memory) -> Result<Option<Write>> {
    let Some(before) = text_to_edit(path)?.filter(|text| !text.trim().is_empty()) else { return Ok(None) };
    let empties = memory.existed.get(path).cloned().unwrap_or_default();
    let mut text = before.clone();
    for piece in pieces {
        text = pieces::remove(&text, piece, &empties)?;
    }
    if text == before {
        return Ok(None);
    }
    // A file that was there and held nothing but an earlier piece was not the user's.
    let existed = memory.existed.remove(path).is_some() && !text.is_empty();
    let is_empty = ["", "{}"].contains(&text.trim());
    let after = if is_empty { memory.blank.remove(path).or(existed.then_some(text)) } else { Some(text) };
    Ok(Some(Write { path: path.to_owned(), before: Some(before.into_bytes()), after: after.map(String::into_bytes) }))
}

fn text_of(target: &Target) -> Option<String> {
    Some(Markdown::read(target.real.as_deref().ok()?).ok()??.text)
}

/// Whether the file has the piece from any installation of `brain`.
pub fn is_present(target: &Target) -> bool {
    let Some(text) = text_of(target).filter(|text| !text.trim().is_empty()) else { return false };
    pieces::remove(&text, &target.piece, &Empties::new()).is_ok_and(|rest| rest != text)
}

/// Whether the file has the piece just as this program would write it.
pub fn is_current(target: &Target) -> bool {
    let Some(text) = text_of(target) else { return false };
    pieces::add(&text, &target.piece, &mut Empties::new()).is_ok_and(|wanted| wanted == text)
}

/// Whoever may read the script may run it.
#[cfg(unix)]
fn make_executable(path: &Path) -> std::io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode = path.metadata()?.permissions().mode();
    fs::set_permissions(path, fs::Permissions::from_mode(mode | (mode & 0o444) >> 2))
}

#[cfg(not(unix))]
fn make_executable(_path: &Path) -> std::io::Result<()> {
    Ok(())
}

/// Whether the file is Claude Code's settings, with `brain`'s plugin turned on.
pub fn enables_plugin(target: &Target) -> bool {
    let plugins = text_of(target).and_then(|text| JsonFile::parse(&text).ok()?.members(&["enabledPlugins"]).ok());
    let is_own = |name: &str| name.split('@').next() == Some(pieces::SERVER_NAME);
    plugins.into_iter().flatten().any(|(name, is_on)| name.as_deref().is_some_and(is_own) && is_on == true)
}

impl Setup {
    pub fn perform(mut self, project: &Project) -> Result<()> {
        write::perform_together(&self.writes, None)?;
        for write in &self.writes {
            if write.after.as_ref().is_some_and(|bytes| bytes.starts_with(b"#!")) {
                make_executable(&write.path).cannot("make executable", &write.path)?;
            }
        }
        if self.writes.iter().any(|write| write.after.is_none()) {
            self.remove_created_folders();
        }
        state::write(&project.env.sidecar, &memory_path(project), &self.memory, Durability::Synced)
    }

    /// Deepest first. A folder that holds anything else refuses to go.
    fn remove_created_folders(&mut self) {
        for place in self.memory.created.clone().iter().rev() {
            if confine::check(place).is_ok() && (fs::remove_dir(place).is_ok() || !place.exists()) {
                self.memory.created.remove(place);
            }
        }
    }
}
