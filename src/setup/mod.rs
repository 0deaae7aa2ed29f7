//! `setup`: installs hooks, the MCP server and the skill, and removes them without a trace.

pub mod agents;
pub mod doctor;
mod jsonc;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use agents::{AGENTS, Piece, Target, does_the_work_of, is_ours};
use jsonc::{Empties, Settings};
use serde::{Deserialize, Serialize};

use crate::document::splice::{line_ending, with_line_ending};
use crate::error::{Error, Result};
use crate::files::{Durability, Markdown, confine};
use crate::project::Project;
use crate::store::state;
use crate::workspace::write;
use crate::workspace::write::Write;

const SKILL: &str = include_str!("../../templates/SKILL.md");
const SKILL_MARK: &str = "<!-- Written by `brain setup`";
const INSTRUCTIONS: &str = include_str!("../../templates/INSTRUCTIONS.md");

/// What removal needs beyond the files themselves. It holds none of their content, which may have keys in it.
#[derive(Default, Serialize, Deserialize)]
struct Memory {
    /// The files that were there before, with their empty containers.
    existed: BTreeMap<PathBuf, Empties>,
    /// Those of them that held only this white space.
    blank: BTreeMap<PathBuf, String>,
    created: BTreeSet<PathBuf>,
    instructions: BTreeSet<PathBuf>,
}

pub struct Request<'a> {
    pub agents: &'a [&'a str],
    pub for_project: bool,
    pub remove: bool,
    pub instructions: bool,
}

pub struct Setup {
    pub writes: Vec<Write>,
    /// Files that were left alone, and why.
    pub problems: Vec<String>,
    memory: Memory,
}

fn memory_path(project: &Project) -> PathBuf {
    project.env.sidecar.state().join("setup.json")
}

/// The file that agents without `brain` read: the one that the project has, else `AGENTS.md`.
pub fn instructions_path(project: &Project) -> PathBuf {
    let [agents, claude] = ["AGENTS.md", "CLAUDE.md"].map(|name| project.workspace.root.join(name));
    if agents.symlink_metadata().is_err() && claude.symlink_metadata().is_ok() { claude } else { agents }
}

pub fn plan(project: &Project, request: &Request) -> Result<Setup> {
    let mut memory: Memory = state::read(&memory_path(project))?;
    let mut pieces = agents_pieces(project, request);
    let instructions = instructions_path(project);
    let removes_everything = request.remove && request.agents.len() == AGENTS.len();
    if request.instructions || (removes_everything && memory.instructions.contains(&instructions)) {
        if request.remove {
            memory.instructions.remove(&instructions);
        } else {
            memory.instructions.insert(instructions.clone());
        }
        pieces.push((Target::in_project(project, instructions), Piece::Instructions));
    }

    let left_alone = |path: &Path, error: Error| {
        format!("{} was left alone: {error}. Mend it, then run this again.", path.display())
    };
    let mut problems = Vec::new();
    let mut by_file: BTreeMap<PathBuf, Vec<Piece>> = BTreeMap::new();
    for (target, piece) in pieces {
        match target.real {
            Ok(path) => by_file.entry(path).or_default().push(piece),
            Err(error) => problems.push(left_alone(&target.path, error)),
        }
    }
    let mut writes = Vec::new();
    for (path, pieces) in by_file {
        match edit_file(&path, &pieces, request.remove, &mut memory) {
            Ok(write) => writes.extend(write),
            Err(error) => problems.push(left_alone(&path, error)),
        }
    }
    problems.sort();
    problems.dedup();
    Ok(Setup { writes, problems, memory })
}

/// The pieces to add or remove for the agents that `request` names.
fn agents_pieces(project: &Project, request: &Request) -> Vec<(Target, Piece)> {
    let pieces_of = |agent: &&str| agents::pieces(project, agent, request.for_project);
    let mut pieces: Vec<(Target, Piece)> = request.agents.iter().flat_map(pieces_of).collect();
    if !request.remove {
        return pieces;
    }
    // Several agents read one skill, which stays while another of them has the server.
    for staying in AGENTS.iter().filter(|agent| !request.agents.contains(agent)).map(pieces_of) {
        let is_installed_server = |(target, piece): &(Target, Piece)| {
            piece.name() == "MCP server" && target.real.as_ref().is_ok_and(|path| is_present(path, piece))
        };
        if staying.iter().any(is_installed_server) {
            pieces.retain(|(target, _)| staying.iter().all(|(needed, _)| needed.path != target.path));
        }
    }
    pieces
}

fn edit_file(path: &Path, pieces: &[Piece], remove: bool, memory: &mut Memory) -> Result<Option<Write>> {
    let file = Markdown::read(path)?;
    if file.as_ref().is_some_and(|file| file.utf16.is_some()) {
        return Err(Error::new("it is UTF-16"));
    }
    let before = file.as_ref().map_or("", |file| &file.text);
    let mut empties = memory.existed.get(path).cloned().unwrap_or_default();
    let mut text = before.to_owned();
    for piece in pieces.iter().filter(|_| file.is_some() || !remove) {
        text = if remove { without(&text, piece, &empties)? } else { with(&text, piece, &mut empties)? };
    }
    if text == before || (remove && before.trim().is_empty()) {
        return Ok(None);
    }
    let is_empty = ["", "{}"].contains(&text.trim());
    let after = match (remove, file.is_some() && !memory.created.contains(path)) {
        (true, _) if is_empty => memory.blank.remove(path).or(memory.existed.remove(path).map(|_| text)),
        (true, _) => {
            memory.existed.remove(path);
            Some(text)
        }
        (false, true) => {
            memory.existed.insert(path.to_owned(), empties);
            memory.blank.extend(before.trim().is_empty().then(|| (path.to_owned(), before.to_owned())));
            Some(text)
        }
        (false, false) => {
            memory.created.extend(path.ancestors().take_while(|place| !place.exists()).map(Path::to_owned));
            Some(text)
        }
    };
    Ok(Some(Write {
        path: path.to_owned(),
        before: file.map(|file| file.text.into_bytes()),
        after: after.map(String::into_bytes),
    }))
}

fn text_of(path: &Path) -> Option<String> {
    Some(Markdown::read(path).ok()??.text)
}

/// Whether the file has `piece` from any installation of `brain`.
pub fn is_present(path: &Path, piece: &Piece) -> bool {
    let Some(text) = text_of(path).filter(|text| !text.trim().is_empty()) else { return false };
    without(&text, piece, &Empties::new()).is_ok_and(|rest| rest != text)
}

/// Whether the file has `piece` just as this program would write it.
pub fn is_current(target: &Target, piece: &Piece) -> bool {
    let Some(text) = target.real.as_deref().ok().and_then(text_of) else { return false };
    with(&text, piece, &mut Empties::new()).is_ok_and(|wanted| wanted == text)
}

fn appended(text: &str, block: &str) -> String {
    if text.is_empty() {
        block.to_owned()
    } else {
        format!("{text}{}", with_line_ending(&format!("\n{block}"), line_ending(text)))
    }
}

/// `text` without the block at `span`, and without the line break that was put before it.
fn cut(text: &str, span: std::ops::Range<usize>) -> String {
    let (head, tail) = (&text[..span.start], &text[span.end..]);
    let shorter = head.strip_suffix(line_ending(text)).filter(|shorter| tail.is_empty() || shorter.ends_with('\n'));
    format!("{}{tail}", shorter.unwrap_or(head))
}

fn toml_of(text: &str) -> Result<toml_edit::DocumentMut> {
    text.parse()
        .map_err(|cause: toml_edit::TomlError| Error::new(format!("it does not parse: {}", cause.message().trim())))
}

fn with(text: &str, piece: &Piece, empties: &mut Empties) -> Result<String> {
    let taken = || Error::new("it has another `brain` already");
    match piece {
        Piece::Skill if text.is_empty() || text.contains(SKILL_MARK) => Ok(SKILL.to_owned()),
        Piece::Skill => Err(Error::new("it is not the skill that brain wrote")),
        Piece::Instructions if text.replace("\r\n", "\n").contains(INSTRUCTIONS) => Ok(text.to_owned()),
        Piece::Instructions => Ok(appended(&without(text, piece, empties)?, INSTRUCTIONS)),
        Piece::ServerTable(table) => {
            let command = |text: &str| {
                Ok::<_, Error>(
                    toml_of(text)?
                        .get("mcp_servers")
                        .and_then(|servers| servers.get("brain"))
                        .map(|own| own.get("command").and_then(|command| command.as_str()).map(str::to_owned)),
                )
            };
            if command(text)? == command(table)? {
                return Ok(text.to_owned());
            }
            let rest = without(text, piece, empties)?;
            let grown = command(&rest)?.map_or_else(|| Ok(appended(&rest, table)), |_| Err(taken()))?;
            toml_of(&grown)
                .map(|_| grown)
                .map_err(|_| Error::new("its `mcp_servers` is written inline; run `codex mcp add brain -- brain mcp`"))
        }
        Piece::Server(server) => {
            let own = Settings::parse(text)?
                .members(&["mcpServers"])?
                .into_iter()
                .find(|(name, _)| name.as_deref() == Some("brain"));
            match own {
                Some((_, own)) if own["command"] == server["command"] => Ok(text.to_owned()),
                Some((_, own)) if !is_ours(&own) => Err(taken()),
                _ => {
                    let mut settings = Settings::parse(&without(text, piece, empties)?)?;
                    settings.add(&["mcpServers"], Some("brain"), server.clone(), empties).map(|()| settings.text())
                }
            }
        }
        Piece::Hooks(groups) => {
            let settings = Settings::parse(text)?;
            let has = |(event, wanted): &(&str, serde_json::Value)| {
                settings
                    .members(&["hooks", event])
                    .is_ok_and(|own| own.iter().any(|(_, group)| does_the_work_of(group, wanted)))
            };
            if groups.iter().all(has) {
                return Ok(text.to_owned());
            }
            let mut settings = Settings::parse(&without(text, piece, empties)?)?;
            groups
                .iter()
                .try_for_each(|(event, group)| settings.add(&["hooks", event], None, group.clone(), empties))
                .map(|()| settings.text())
        }
    }
}

fn without(text: &str, piece: &Piece, empties: &Empties) -> Result<String> {
    match piece {
        Piece::Skill => Ok(if text.contains(SKILL_MARK) { String::new() } else { text.to_owned() }),
        Piece::Instructions => {
            let (open, close) =
                (INSTRUCTIONS.lines().next().unwrap_or_default(), INSTRUCTIONS.lines().next_back().unwrap_or_default());
            let span = text.find(open).and_then(|start| Some(start..start + text[start..].find(close)? + close.len()));
            Ok(span.map_or_else(
                || text.to_owned(),
                |span| cut(text, span.start..text[span.end..].find('\n').map_or(text.len(), |at| span.end + at + 1)),
            ))
        }
        Piece::ServerTable(_) => {
            let mut document = toml_of(text)?;
            let Some(own) = document.get("mcp_servers").and_then(|servers| servers.get("brain")) else {
                return Ok(text.to_owned());
            };
            if !is_ours(
                &serde_json::json!({"command": own.get("command").and_then(|command| command.as_str()), "args": ["mcp"]}),
            ) {
                return Ok(text.to_owned());
            }
            // As it was written it is four lines. Once edited it is left to the library, which may tidy line endings.
            let start =
                text.find("[mcp_servers.brain]").filter(|_| own.as_table().is_some_and(|table| table.len() == 3));
            let span = start
                .map(|start| start..start + text[start..].split_inclusive('\n').take(4).map(str::len).sum::<usize>());
            let as_written = span.filter(|span| {
                text[span.clone()]
                    .lines()
                    .nth(3)
                    .is_some_and(|line| line.starts_with("env_vars") && line.ends_with(']'))
            });
            Ok(as_written.map(|span| cut(text, span)).unwrap_or_else(|| {
                document["mcp_servers"].as_table_like_mut().map(|servers| servers.remove("brain"));
                document.to_string()
            }))
        }
        Piece::Server(_) => {
            let mut settings = Settings::parse(text)?;
            let own = settings
                .members(&["mcpServers"])?
                .iter()
                .position(|(name, own)| name.as_deref() == Some("brain") && is_ours(own));
            own.into_iter().try_for_each(|at| settings.remove(&["mcpServers"], at, empties)).map(|()| settings.text())
        }
        Piece::Hooks(groups) => {
            let mut settings = Settings::parse(text)?;
            let is_own = |(_, group): &(Option<String>, serde_json::Value)| {
                group["hooks"].as_array().is_some_and(|hooks| !hooks.is_empty() && hooks.iter().all(is_ours))
            };
            for (event, _) in groups.iter().rev() {
                while let Some(at) = settings.members(&["hooks", event])?.iter().position(is_own) {
                    settings.remove(&["hooks", event], at, empties)?;
                }
            }
            Ok(settings.text())
        }
    }
}

impl Setup {
    pub fn perform(mut self, project: &Project) -> Result<()> {
        write::perform_together(&self.writes, None)?;
        if self.writes.iter().any(|write| write.after.is_none()) {
            // Deepest first. A folder that holds anything else refuses to go.
            for place in self.memory.created.clone().iter().rev() {
                if confine::check(place).is_ok() && (fs::remove_dir(place).is_ok() || !place.exists()) {
                    self.memory.created.remove(place);
                }
            }
        }
        state::write(&project.env.sidecar, &memory_path(project), &self.memory, Durability::Synced)
    }
}
