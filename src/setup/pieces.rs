//! Adds each kind of piece to the text of a file, and takes it out. Nothing here reads or writes a file.
//!
//! Adding leaves a piece alone that does its work already, and otherwise replaces whatever `brain` put there before.

use std::ops::Range;

use serde_json::{Value, json};

use super::jsonc::{Empties, JsonFile};
use super::{blocks, toml_hooks, toml_server};
use crate::agents::wiring::{FILE_MARK, HookEntry, JsonPlace, Piece};
use crate::error::{Error, Result};

const INSTRUCTIONS: &str = include_str!("../../templates/INSTRUCTIONS.md");
pub const SERVER_NAME: &str = "brain";

/// `text` with `piece`. `empties` learns which empty containers were filled.
pub fn add(text: &str, piece: &Piece, empties: &mut Empties) -> Result<String> {
    match piece {
        Piece::Skill(whole) => replace_whole(text, whole, "skill"),
        Piece::HookFile(whole) => replace_whole(text, whole, "hook"),
        Piece::Instructions if text.replace("\r\n", "\n").contains(INSTRUCTIONS) => Ok(text.to_owned()),
        Piece::Instructions => Ok(blocks::append(&remove_instructions(text), INSTRUCTIONS)),
        Piece::TomlServer(server) => toml_server::add(text, server),
        Piece::TomlHooks(hooks) => toml_hooks::add(text, hooks),
        Piece::JsonServer(place, server) => add_server(text, place, server, empties),
        Piece::Hooks(place, entries) => add_hooks(text, place, entries, empties),
    }
}

/// `text` without `piece`, whichever installation of `brain` put it there.
pub fn remove(text: &str, piece: &Piece, empties: &Empties) -> Result<String> {
    match piece {
        Piece::Skill(_) | Piece::HookFile(_) if text.contains(FILE_MARK) => Ok(String::new()),
        Piece::Skill(_) | Piece::HookFile(_) => Ok(text.to_owned()),
        Piece::Instructions => Ok(remove_instructions(text)),
        Piece::TomlServer(_) => toml_server::remove(text),
        Piece::TomlHooks(_) => toml_hooks::remove(text),
        Piece::JsonServer(place, _) => remove_server(text, place, empties),
        Piece::Hooks(place, entries) => remove_hooks(text, place, entries, empties),
    }
}

fn replace_whole(text: &str, whole: &str, kind: &str) -> Result<String> {
    if !text.is_empty() && !text.contains(FILE_MARK) {
        return Err(Error::new(format!("it is not the {kind} that brain wrote")));
    }
    // Git may have changed the line endings, which only a shell minds.
    let is_current = !whole.starts_with("#!") && text.replace("\r\n", "\n") == whole;
    Ok(if is_current { text } else { whole }.to_owned())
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

/// The settings in `text`. If they are empty, they are given the member that has to come first.
fn opened(text: &str, place: &JsonPlace, empties: &mut Empties) -> Result<JsonFile> {
    let mut settings = JsonFile::parse(text)?;
    if let Some((name, value)) = &place.opening {
        let members = settings.members(&[])?;
        if members.is_empty() {
            settings.add(&[], Some(name), value.clone(), empties)?;
        } else if members.len() == 1 && members[0].0.as_deref() == Some(name) {
            // It is noted as the user's, like a container that was there before.
            empties.insert((*name).to_owned(), String::new());
        }
    }
    Ok(settings)
}

/// The text of `settings`, from which something was taken, without what [`opened`] added if nothing else is left.
fn closed(mut settings: JsonFile, place: &JsonPlace, empties: &Empties) -> Result<String> {
    if let Some((name, value)) = &place.opening
        && !empties.contains_key(*name)
        && settings.members(&[])? == [(Some((*name).to_owned()), value.clone())]
    {
        settings.remove(&[], 0, empties)?;
    }
    Ok(settings.text())
}

fn add_server(text: &str, place: &JsonPlace, server: &Value, empties: &mut Empties) -> Result<String> {
    let mut settings = JsonFile::parse(text)?;
    let servers = settings.members(place.path)?;
    if let Some((_, installed)) = servers.iter().find(|(name, _)| name.as_deref() == Some(SERVER_NAME)) {
        if program_of(installed) == program_of(server) {
            // What the user has added to the entry stays.
            let variables = [place.path, &[SERVER_NAME, "env"]].concat();
            for (name, value) in server["env"].as_object().into_iter().flatten() {
                if installed["env"].get(name).is_none() {
                    settings.add(&variables, Some(name), value.clone(), empties)?;
                }
            }
            return Ok(settings.text());
        }
        if !is_own_server(installed) {
            return Err(name_is_taken());
        }
    }
    let mut settings = opened(&remove_server(text, place, empties)?, place, empties)?;
    settings.add(place.path, Some(SERVER_NAME), server.clone(), empties)?;
    Ok(settings.text())
}

fn remove_server(text: &str, place: &JsonPlace, empties: &Empties) -> Result<String> {
    let mut settings = JsonFile::parse(text)?;
    let servers = settings.members(place.path)?;
    let ours = servers.iter().position(|(name, server)| name.as_deref() == Some(SERVER_NAME) && is_own_server(server));
    let Some(at) = ours else { return Ok(text.to_owned()) };
    settings.remove(place.path, at, empties)?;
    closed(settings, place, empties)
}

fn add_hooks(text: &str, place: &JsonPlace, entries: &[HookEntry], empties: &mut Empties) -> Result<String> {
    let settings = JsonFile::parse(text)?;
    let is_installed = |wanted: &HookEntry| {
        let installed = settings.members(&list_of(wanted, place)).unwrap_or_default();
        installed.iter().any(|(_, entry)| does_the_work_of(entry, &wanted.entry))
    };
    if entries.iter().all(is_installed) {
        return Ok(text.to_owned());
    }
    let mut settings = opened(&remove_hooks(text, place, entries, empties)?, place, empties)?;
    for hook in entries {
        settings.add(&list_of(hook, place), None, hook.entry.clone(), empties)?;
    }
    Ok(settings.text())
}

/// A group that also has someone else's hook stays, without ours.
fn remove_hooks(text: &str, place: &JsonPlace, entries: &[HookEntry], empties: &Empties) -> Result<String> {
    let mut settings = JsonFile::parse(text)?;
    let is_ours = |entry: &Value| {
        let commands = commands_of(entry);
        !commands.is_empty() && commands.into_iter().all(is_hook_command)
    };
    let mut has_removed = false;
    for hook in entries.iter().rev() {
        let path = list_of(hook, place);
        while let Some(at) = settings.members(&path)?.iter().position(|(_, entry)| is_ours(entry)) {
            settings.remove(&path, at, empties)?;
            has_removed = true;
        }
        for (position, (_, group)) in settings.members(&path)?.iter().enumerate() {
            let position = position.to_string();
            let in_group = [&path[..], &[&position, "hooks"]].concat();
            for (at, _) in commands_of(group).into_iter().enumerate().rev().filter(|(_, own)| is_hook_command(own)) {
                settings.remove(&in_group, at, empties)?;
                has_removed = true;
            }
        }
    }
    if has_removed { closed(settings, place, empties) } else { Ok(text.to_owned()) }
}

/// The path of the list that `hook` belongs in.
fn list_of(hook: &HookEntry, place: &JsonPlace) -> Vec<&'static str> {
    [place.path, &[hook.event]].concat()
}

/// The commands of a group of hooks, or that of a single hook.
fn commands_of(entry: &Value) -> Vec<&str> {
    let hooks = entry["hooks"].as_array().map_or(std::slice::from_ref(entry), Vec::as_slice);
    hooks.iter().map(|hook| hook["command"].as_str().unwrap_or_default()).collect()
}

/// Whether the installed entry runs the command of `wanted`, for all of its tools.
fn does_the_work_of(installed: &Value, wanted: &Value) -> bool {
    let runs_command = commands_of(wanted).iter().all(|command| commands_of(installed).contains(command));
    let has_tools = match (installed["matcher"].as_str(), wanted["matcher"].as_str()) {
        (None | Some("" | "*" | ".*"), _) | (_, None) => true,
        (Some(installed), Some(wanted)) => wanted.split('|').all(|tool| installed.split('|').any(|own| own == tool)),
    };
    runs_command && has_tools
}

/// The folder of the program may itself have the word `hook` in its name.
pub fn is_hook_command(command: &str) -> bool {
    command.rsplit_once(" hook ").is_some_and(|(program, _)| is_brain(program))
}

/// A server's `command` is its program, or a list that starts with that.
fn program_of(server: &Value) -> &str {
    server["command"].as_str().or(server["command"][0].as_str()).unwrap_or_default()
}

fn is_own_server(server: &Value) -> bool {
    let has_mcp = |words: &Value| words.as_array().is_some_and(|words| words.contains(&json!("mcp")));
    is_brain(program_of(server)) && (has_mcp(&server["args"]) || has_mcp(&server["command"]))
}

/// Whether `program` is `brain`, in whichever folder.
pub fn is_brain(program: &str) -> bool {
    program.trim_matches('\'').trim_end_matches(".exe").rsplit(['/', '\\']).next() == Some("brain")
}
