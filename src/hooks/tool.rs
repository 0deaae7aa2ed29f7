//! The tool hook: what is recorded about a command or a file that the session turns to.

use std::path::Path;

use super::{Hook, command, file, reminder};
use crate::agents::dialect::ToolUse;
use crate::text::mentions::mentioned_paths;
use crate::transcript::FileUse;
use crate::workspace::Workspace;

/// This bounds the time that one call can take.
const MOST_PATHS_PER_COMMAND: usize = 50;

pub(super) fn notices(hook: &mut Hook) -> String {
    let tool_use = hook.input.tool_use();
    let command = if let Some(ToolUse::Shell(command)) = &tool_use { Some(command.as_str()) } else { None };
    if let Some(command) = command {
        // In a monorepo its paths choose the brains, which spares a `git status` before every command.
        let workspace = &hook.project.workspace;
        let from_root = |word| workspace.relative(&workspace.absolute(Path::new(word)));
        let paths: Vec<String> = mentioned_paths(command).take(MOST_PATHS_PER_COMMAND).map(from_root).collect();
        let is_inside = |path: &&String| Path::new(path).is_relative() && !path.starts_with("..");
        hook.project.take_in_hand(paths.iter().filter(is_inside));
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
            match command::failure(hook, &command) {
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
