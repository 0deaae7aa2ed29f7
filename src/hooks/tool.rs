//! The tool hook: what is recorded about a file that the session touches, and who else is changing it.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::Path;

use super::item::{LiveItem, first_warning};
use super::{Hook, LONGEST_ITEM, reminder};
use crate::agents::dialect::ToolUse;
use crate::evidence::Patience;
use crate::memory::Doubts;
use crate::memory::model::BrainModel;
use crate::memory::unsaved::{FILES_OF_SMALL_SESSION, Note, Unsaved};
use crate::store::live::{Live, Noted};
use crate::store::shown::Occasion;
use crate::text::mentions::{mentioned_paths, names_file};
use crate::transcript::{Access, FileUse};
use crate::workspace::{Workspace, changes};

const MOST_ITEMS_PER_FILE: usize = 6;
const MOST_NOTES_PER_FILE: usize = 3;
/// These two bound the time that one call can take.
const MOST_FILES_PER_CALL: usize = 20;
const MOST_PATHS_PER_COMMAND: usize = 50;

pub(super) fn notices(hook: &mut Hook) -> String {
    let project = hook.project;
    let workspace = &project.workspace;
    let tool_use = hook.input.tool_use();
    let command = if let Some(ToolUse::Shell(command)) = &tool_use { Some(command.as_str()) } else { None };
    let mut text = reminder::after_tool(hook, command).unwrap_or_default();
    let files = match tool_use {
        Some(ToolUse::Files(files)) => files,
        Some(ToolUse::Shell(command)) => files_named_in(&command, workspace),
        // The MCP server follows the session by its id, which after `/clear` only the agent can give it.
        Some(ToolUse::EnteredWorktree) if !hook.input.is_from_subagent() => return hook.session_id_line(),
        Some(ToolUse::EnteredWorktree) | None => return String::new(),
    };
    let models = LazyCell::new(|| project.brain_models(None));
    let doubts = LazyCell::new(|| Doubts::of(project, &*models, Patience::Hook));
    let in_project = |file: FileUse| Some(FileUse { path: path_in_project(workspace, &file.path)?, ..file });
    let files: Vec<FileUse> = files.into_iter().take(MOST_FILES_PER_CALL).filter_map(in_project).collect();
    project.take_in_hand(files.iter().map(|file| &file.path));
    let unsaved =
        LazyCell::new(|| Unsaved::matching(project, |note| files.iter().any(|file| note.is_about(&file.path))));
    for FileUse { path, access } in files.iter().cloned() {
        let Some(live) = &mut hook.live else { break };
        let is_first_touch = live.mark(Noted::Touched, &path);
        let is_first_change = access == Access::Changed && live.mark(Noted::Changed, &path);
        if is_first_touch || is_first_change {
            text.extend(warning_of_other_changes(live, workspace, &path));
        }
        if is_first_touch {
            let items = items_about(&models, &path);
            if !items.is_empty() {
                text += &untold_items(hook, items, &doubts, &first_warning(&models, &doubts), &path);
            }
            text += &untold_notes(hook, &unsaved, &path);
        }
    }
    text
}

/// A command is taken to read the files that it names.
fn files_named_in(command: &str, workspace: &Workspace) -> Vec<FileUse> {
    let mut files = Vec::new();
    for word in mentioned_paths(command).take(MOST_PATHS_PER_COMMAND) {
        if workspace.boundary().metadata(&workspace.cwd.join(word)).is_some_and(|found| found.is_file()) {
            files.push(FileUse::read(word));
        }
    }
    files
}

/// `path` from the project's root; `None` if it lies outside.
fn path_in_project(workspace: &Workspace, path: &str) -> Option<String> {
    let path = workspace.absolute(Path::new(path));
    let path = dunce::canonicalize(&path).unwrap_or(path);
    path.starts_with(&workspace.root).then(|| workspace.relative(&path))
}

/// It is given once for each file.
fn warning_of_other_changes(live: &mut Live, workspace: &Workspace, path: &str) -> Option<String> {
    if live.has(Noted::Warned, path) {
        return None;
    }
    let warning = if live.others_with(Noted::Changed, path) > 0 {
        format!("Another running session of this repository is changing {path}.\n")
    } else {
        let worktrees = changes::in_other_worktrees(workspace, path);
        format!("{path} has uncommitted changes in the worktree {}.\n", worktrees.first()?.display())
    };
    live.mark(Noted::Warned, path);
    Some(warning)
}

fn untold_items(hook: &mut Hook, mut items: Vec<LiveItem>, doubts: &Doubts, warning: &str, path: &str) -> String {
    items.sort_by_cached_key(|live| live.is_outdated(doubts));
    items.truncate(MOST_ITEMS_PER_FILE);
    hook.project.count_shown(Occasion::Served, items.iter().map(|live| live.item.text.as_str()));
    let mut lines = String::new();
    for live in items {
        if hook.tell(&live.subject(doubts)) {
            lines += &format!("- {}\n", live.line(doubts));
        }
    }
    if lines.is_empty() {
        return lines;
    }
    format!("{warning}Recorded about {path}:\n{lines}")
}

/// What other sessions noted about the file, and did not save.
fn untold_notes(hook: &mut Hook, unsaved: &Unsaved, path: &str) -> String {
    let about_it = unsaved.notes.iter().filter(|note| !hook.has_made(note) && note.is_about(path));
    let notes: Vec<&Note> = about_it.take(MOST_NOTES_PER_FILE).collect();
    let mut lines = String::new();
    for note in notes {
        if hook.tell(&note.sentence()) {
            lines += &format!("- {}\n", note.line(LONGEST_ITEM));
        }
    }
    if lines.is_empty() { lines } else { format!("Noted about {path}, and not confirmed yet:\n{lines}") }
}

struct ItemAboutFile<'a> {
    names_it: bool,
    live: LiveItem<'a>,
}

/// The items that name the file, then those of small sessions that changed it. Among each, gotchas come first, and
/// the newer before the older.
fn items_about<'a>(models: &'a [BrainModel], path: &str) -> Vec<LiveItem<'a>> {
    let mut recorded_with_it: HashSet<&String> = HashSet::new();
    for session in models.iter().flat_map(|model| &model.sessions) {
        if session.files.len() <= FILES_OF_SMALL_SESSION && session.files.iter().any(|file| file.path == path) {
            recorded_with_it.extend(session.gotchas.iter().chain(&session.decisions).map(|item| &item.text));
        }
    }
    let mut items = Vec::new();
    for live in LiveItem::all(models) {
        let item = live.item;
        let names_it = item.is_about(path) || names_file(&item.text, path) || names_file(&item.reason, path);
        if names_it || recorded_with_it.contains(&item.text) {
            items.push(ItemAboutFile { names_it, live });
        }
    }
    items.sort_by_key(|about| (about.names_it, about.live.item.kind));
    items.into_iter().rev().map(|about| about.live).collect()
}
