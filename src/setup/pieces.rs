//! Adds each kind of piece to the text of a file, and takes it out. Nothing here reads or writes a file.
//!
//! Adding leaves a piece alone that does its work already, and otherwise replaces whatever `brain` put there before.

use std::ops::Range;

use serde_json::{Value, json};

use super::jsonc::{Empties, JsonFile};
use super::{blocks, toml_server};
use crate::agents::wiring::{HookGroup, Piece};
use crate::error::{Error, Result};

const SKILL: &str = include_str!("../../templates/SKILL.md");
const SKILL_MARK: &str = "<!-- Written by `brain setup`";
const INSTRUCTIONS: &str = include_str!("../../templates/INSTRUCTIONS.md");
const SERVERS: &[&str] = &["mcpServers"];
pub const SERVER_NAME: &str = "brain";

/// `text` with `piece`. `empties` learns which empty containers were filled.
pub fn add(text: &str, piece: &Piece, empties: &mut Empties) -> Result<String> {
    match piece {
        Piece::Skill if text.is_empty() || text.contains(SKILL_MARK) => Ok(SKILL.to_owned()),
        Piece::Skill => Err(Error::new("it is not the skill that brain wrote")),
        Piece::Instructions if text.replace("\r\n", "\n").contains(INSTRUCTIONS) => Ok(text.to_owned()),
        Piece::Instructions => Ok(blocks::append(&remove_instructions(text), INSTRUCTIONS)),
        Piece::TomlServer(server) => toml_server::add(text, server),
        Piece::JsonServer(server) => add_server(text, server, empties),
        Piece::Hooks(groups) => add_hooks(text, groups, empties),
    }
}

/// `text` without `piece`, whichever installation of `brain` put it there.
pub fn remove(text: &str, piece: &Piece, empties: &Empties) -> Result<String> {
    match piece {
        Piece::Skill if text.contains(SKILL_MARK) => Ok(String::new()),
        Piece::Skill => Ok(text.to_owned()),
        Piece::Instructions => Ok(remove_instructions(text)),
        Piece::TomlServer(_) => toml_server::remove(text),
        Piece::JsonServer(_) => remove_server(text, empties),
        Piece::Hooks(groups) => remove_hooks(text, groups, empties),
    }
}

fn remove_instructions(text: &str) -> String {
    instructions_span(text).map_or_else(|| text.to_owned(), |span| blocks::cut(text, span))
}

/// The block is known by its first and last lines, so that one of an earlier version is found too.
fn instructions_span(text: &str) -> Option<Range<usize>> {
    let start = text.find(INSTRUCTIONS.lines().next()?)?;
    let last_line = start + text[start..].find(INSTRUCTIONS.lines().next_back()?)?;
    let end = text[last_line..].find('\n').map_or(text.len(), |at| last_line + at + 1);
    Some(start..end)
}

pub fn name_is_taken() -> Error {
    Error::new("it has another `brain` already")
}

fn add_server(text: &str, server: &Value, empties: &mut Empties) -> Result<String> {
    let servers = JsonFile::parse(text)?.members(SERVERS)?;
    if let Some((_, installed)) = servers.iter().find(|(name, _)| name.as_deref() == Some(SERVER_NAME)) {
        if installed["command"] == server["command"] {
            return Ok(text.to_owned());
        }
        if !runs_brain(installed) {
            return Err(name_is_taken());
        }
    }
    let mut settings = JsonFile::parse(&remove_server(text, empties)?)?;
    settings.add(SERVERS, Some(SERVER_NAME), server.clone(), empties)?;
    Ok(settings.text())
}

fn remove_server(text: &str, empties: &Empties) -> Result<String> {
    let mut settings = JsonFile::parse(text)?;
    let servers = settings.members(SERVERS)?;
    let ours = servers.iter().position(|(name, server)| name.as_deref() == Some(SERVER_NAME) && runs_brain(server));
    if let Some(at) = ours {
        settings.remove(SERVERS, at, empties)?;
    }
    Ok(settings.text())
}

fn add_hooks(text: &str, groups: &[HookGroup], empties: &mut Empties) -> Result<String> {
    let settings = JsonFile::parse(text)?;
    let is_installed = |wanted: &HookGroup| {
        let installed = settings.members(&["hooks", wanted.event]).unwrap_or_default();
        installed.iter().any(|(_, entry)| does_the_work_of(entry, &wanted.entry))
    };
    if groups.iter().all(is_installed) {
        return Ok(text.to_owned());
    }
    let mut settings = JsonFile::parse(&remove_hooks(text, groups, empties)?)?;
    for group in groups {
        settings.add(&["hooks", group.event], None, group.entry.clone(), empties)?;
    }
    Ok(settings.text())
}

/// A group that also has someone else's hook stays.
fn remove_hooks(text: &str, groups: &[HookGroup], empties: &Empties) -> Result<String> {
    let mut settings = JsonFile::parse(text)?;
    let is_ours = |entry: &Value| {
        entry["hooks"].as_array().is_some_and(|hooks| !hooks.is_empty() && hooks.iter().all(runs_brain))
    };
    for group in groups.iter().rev() {
        let path = ["hooks", group.event];
        while let Some(at) = settings.members(&path)?.iter().position(|(_, entry)| is_ours(entry)) {
            settings.remove(&path, at, empties)?;
        }
    }
    Ok(settings.text())
}

/// Whether the installed group of hooks runs the command of `wanted`, for all of its tools.
fn does_the_work_of(installed: &Value, wanted: &Value) -> bool {
    let command = &wanted["hooks"][0]["command"];
    let runs_command = installed["hooks"].as_array().into_iter().flatten().any(|hook| hook["command"] == *command);
    let has_tools = match (installed["matcher"].as_str(), wanted["matcher"].as_str()) {
        (None | Some("" | "*" | ".*"), _) | (_, None) => true,
        (Some(installed), Some(wanted)) => wanted.split('|').all(|tool| installed.split('|').any(|own| own == tool)),
    };
    runs_command && has_tools
}

/// Whether the entry of a hook or server runs `brain` as one.
fn runs_brain(entry: &Value) -> bool {
    let command = entry["command"].as_str().unwrap_or_default();
    match command.split_once(" hook ") {
        Some((program, _)) => is_brain(program),
        None => is_brain(command) && entry["args"].as_array().is_some_and(|args| args.contains(&json!("mcp"))),
    }
}

/// Whether `program` is `brain`, in whichever folder.
pub fn is_brain(program: &str) -> bool {
    program.trim_matches('\'').trim_end_matches(".exe").rsplit(['/', '\\']).next() == Some("brain")
}
