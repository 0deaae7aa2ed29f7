//! The reminder to save: one in a session, and only if the session has something worth keeping.
//!
//! No agent lets a stop hook speak to the model without making it go on. So if the session comes near a commit, the
//! tool hook tells the agent. If a turn ends first, the stop hook tells the user, and the agent hears of it with its
//! next prompt or commit.

use std::cmp::Ordering;
use std::time::SystemTime;

use super::Hook;
use crate::document::Session;
use crate::memory::unsaved::{Note, Unsaved};
use crate::store::drafts::may_be_of;
use crate::store::live::{Live, Noted};
use crate::text::count;
use crate::transcript::commits;
use crate::workspace::Snapshot;

/// Changing this many files is real work, however quickly it went.
const MANY_FILES: usize = 3;
/// So is changing any, if that took this many calls of tools.
const MANY_CALLS: usize = 15;
/// So is a conversation of this many turns.
const MANY_TURNS: usize = 8;

/// The commands of git and jj that make a commit, or come right before one.
const COMMIT_COMMANDS: [&str; 4] = ["add", "stage", "commit", "describe"];

/// For the user, at the end of a turn.
pub(super) fn at_stop(hook: &mut Hook) -> Option<String> {
    if hook.input.is_continued_by_stop_hook() {
        return None;
    }
    let live = listener(hook)?;
    live.count_up_to(Noted::Turn, MANY_TURNS);
    if live.has(Noted::UserReminded, "") {
        return None;
    }
    let unsaved = worth_keeping(hook)?;
    listener(hook)?.mark(Noted::UserReminded, "");
    Some(format!(
        "brain: this session has {unsaved}. Ask your agent to save it, or run `brain review` once it has ended."
    ))
}

/// For the agent, with the first prompt after the user was reminded.
pub(super) fn with_prompt(hook: &mut Hook) -> Option<String> {
    if listener(hook)?.has(Noted::UserReminded, "") { for_agent(hook) } else { None }
}

/// For the agent, after a call of a tool. `command` is what that ran in a shell, if anything.
pub(super) fn after_tool(hook: &mut Hook, command: Option<&str>) -> Option<String> {
    listener(hook)?.count_up_to(Noted::Call, MANY_CALLS);
    if !is_near_commit(command?) {
        return None;
    }
    listener(hook)?.mark(Noted::Committing, "");
    for_agent(hook)
}

fn for_agent(hook: &mut Hook) -> Option<String> {
    let unsaved = worth_keeping(hook)?;
    listener(hook)?.mark(Noted::AgentReminded, "");
    Some(format!(
        "This session has {unsaved} in the project's brain. The user likes to be offered a save once, before the work \
         is committed or when it is finished, so that both can go into one commit. The `preview_save` tool shows what \
         it would write, and nothing is written until the user agrees.\n"
    ))
}

/// The record of a session that may yet be reminded. Without a record, a reminder could come again and again.
fn listener<'a>(hook: &'a mut Hook) -> Option<&'a mut Live> {
    let is_wanted = hook.settings.injection.remind_to_save && !hook.is_for_subagent;
    hook.live.as_mut().filter(|live| is_wanted && !live.has(Noted::AgentReminded, ""))
}

/// What the session would lose, as words that follow "has". Once it has saved, only new notes count.
fn worth_keeping(hook: &mut Hook) -> Option<String> {
    let live = hook.live.as_ref()?;
    let began = live.began();
    let is_own = |note: &Note| {
        let is_recent = began.zip(note.time).is_some_and(|(began, time)| time >= millis(began));
        may_be_of(&note.session, hook.input.session(), is_recent)
    };
    let notes = Unsaved::matching(hook.project, is_own).notes.len();
    if notes > 0 {
        return Some(format!("{} not yet saved", count(notes, "note")));
    }
    if live.has(Noted::Saved, "") || !did_real_work(live) {
        return None;
    }
    if has_saved(hook, began) {
        hook.live.as_mut()?.mark(Noted::Saved, "");
        return None;
    }
    Some("work that is not yet saved".to_owned())
}

fn did_real_work(live: &Live) -> bool {
    let files = live.count(Noted::Changed);
    // Files that were changed through the shell show only in the commit.
    let has_changes = files > 0 || live.has(Noted::Committing, "");
    files >= MANY_FILES
        || (has_changes && live.count(Noted::Call) >= MANY_CALLS)
        || live.count(Noted::Turn) >= MANY_TURNS
}

/// Whether a brain has an entry that names this session, or one that names none and was saved while it ran.
fn has_saved(hook: &Hook, began: Option<SystemTime>) -> bool {
    let is_own = |(newer_entries, entry): (usize, &Session)| {
        if let Some(id) = &entry.stamp.transcript {
            return id == hook.input.session();
        }
        let Some((ended, began)) = entry.stamp.ended.zip(began) else { return false };
        match ended.timestamp().cmp(&(millis(began) / 1000)) {
            // An entry's time is in whole seconds, but the newest has that of its file.
            Ordering::Equal => newer_entries == 0 && was_written_since(hook, began),
            order => order.is_gt(),
        }
    };
    hook.project.brain_models(None).iter().flat_map(|model| model.sessions.iter().enumerate()).any(is_own)
}

fn was_written_since(hook: &Hook, time: SystemTime) -> bool {
    let brains = hook.project.workspace.brains.iter();
    let mut files = brains.flat_map(|brain| Snapshot::pending_paths(brain).into_iter().chain([brain.path.clone()]));
    files.any(|path| path.metadata().and_then(|file| file.modified()).is_ok_and(|modified| modified > time))
}

fn millis(time: SystemTime) -> i64 {
    chrono::DateTime::<chrono::Utc>::from(time).timestamp_millis()
}

/// Whether any part of a shell's command line stages or commits.
fn is_near_commit(command_line: &str) -> bool {
    command_line
        .split(commits::SEPARATORS)
        .filter_map(commits::action_of)
        .any(|action| COMMIT_COMMANDS.contains(&action))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_staging_and_committing_are_near_a_commit() {
        for command in [
            "git commit -m 'Fix it'",
            "cargo test && git add -A",
            "cd shop\n/usr/bin/git -C . -c user.name=A --no-pager commit",
            "GIT_EDITOR=true git commit --amend",
            "jj describe -m Fix",
        ] {
            assert!(is_near_commit(command), "{command}");
        }
        for command in ["git log --grep commit", "echo git commit", "git commit-graph write", "git worktree add a", ""]
        {
            assert!(!is_near_commit(command), "{command}");
        }
    }
}
