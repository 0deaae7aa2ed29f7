//! The tool hook: what is recorded about a command or a file that the session turns to.

use std::path::Path;

use super::{Hook, command, file, reminder};
use crate::agents::dialect::ToolUse;
use crate::text::mentions::mentioned_paths;
use crate::text::shell;
use crate::transcript::FileUse;
use crate::workspace::Workspace;

/// This bounds the time that one call can take.
const MOST_PATHS_PER_COMMAND: usize = 50;
/// The word after one of these is the folder in which a command runs.
const ENTERING_WORDS: [&str; 5] = ["cd", "-C", "--prefix", "--cwd", "--dir"];

pub(super) fn notices(hook: &mut Hook) -> String {
    let tool_use = hook.input.tool_use();
    let command = if let Some(ToolUse::Shell(command)) = &tool_use { Some(command.as_str()) } else { None };
    let failure = command.and_then(|command| command::failure(hook, command));
    if let Some(command) = command {
        // In a monorepo its paths choose the brains, which spares a `git status` before every command. A failure is
        // worth that wait.
        let places = places_in(command, &hook.project.workspace);
        if !places.is_empty() || failure.is_none() {
            hook.project.take_in_hand(&places);
        }
    }
    if hook.input.is_before_tool() {
        return command.map(|command| command::warnings(hook, command)).unwrap_or_default();
    }
    let reminder = reminder::after_tool(hook, command).unwrap_or_default();
    let notices = match tool_use {
        Some(ToolUse::Files(files)) => file::notices(hook, files),
        Some(ToolUse::Shell(command)) => {
            let warnings =
                if hook.input.had_no_event_before() { command::warnings(hook, &command) } else { String::new() };
            match failure {
                Some(output) => command::remedies(hook, &command, &output) + &warnings,
                None => warnings + &file::notices(hook, files_named_in(&command, &hook.project.workspace)),
            }
        }
        // The MCP server follows the session by its id, which after `/clear` only the agent can give it.
        Some(ToolUse::EnteredWorktree) if !hook.is_for_subagent => hook.session_id_line(),
        Some(ToolUse::EnteredWorktree) | None => String::new(),
    };
    reminder + &notices
}

/// The files and folders that `command` names, from the root. A folder stands as a file in it would.
fn places_in(command: &str, workspace: &Workspace) -> Vec<String> {
    let commands = shell::commands(command);
    let pairs = commands.iter().flat_map(|part| part.words.array_windows());
    let entered = pairs.filter(|[word, _]| ENTERING_WORDS.contains(&word.as_str())).map(|[_, folder]| folder.as_str());
    let mut places = Vec::new();
    for word in entered.chain(mentioned_paths(command)).take(MOST_PATHS_PER_COMMAND) {
        let path = workspace.absolute(Path::new(word));
        if path.starts_with(&workspace.root) {
            let is_folder = workspace.boundary().metadata(&path).is_some_and(|found| found.is_dir());
            places.push(workspace.relative(&if is_folder { path.join("*") } else { path }));
        }
    }
    places
}

/// A command that did not fail is taken to read the files that it names.
fn files_named_in(command: &str, workspace: &Workspace) -> Vec<FileUse> {
    let mut files = Vec::new();
    for word in mentioned_paths(command).take(MOST_PATHS_PER_COMMAND) {
        if workspace.boundary().metadata(&workspace.cwd.join(word)).is_some_and(|found| found.is_file()) {
            files.push(FileUse::read(word));
        }
    }
    files
}
