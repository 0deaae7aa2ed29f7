//! Commands that failed for want of something in the environment, and what made them work.
//!
//! A failure that an edit mended is the ordinary course of work, and teaches the next session nothing.

use super::dialogue::{Dialogue, Run};
use super::errors;
use crate::text::excerpt;

/// A fix takes at most this many commands. Of more, nobody can tell which one helped.
const MOST_STEPS: usize = 2;
/// In bytes. A longer command was made for the moment.
const LONGEST_COMMAND: usize = 100;
const LONGEST_ERROR: usize = 120;
/// An error with one of these is about the machine or the set-up, and not about the code that was being written.
const OF_ENVIRONMENT: [&str; 19] = [
    "not found",
    "no module named",
    "cannot find module",
    "not recognized",
    "not installed",
    "is not set",
    "must be set",
    "missing",
    "no such table",
    "no such file",
    "does not exist",
    "denied",
    "not permitted",
    "refused",
    "in use",
    "unsupported",
    "requires ",
    "out of memory",
    "eresolve",
];
/// The agent's own guards say these, and git's errors are about the moment.
const OF_THE_MOMENT: [&str; 3] = ["approval", "permission to use", "was blocked"];
/// These change files as an edit does, or only pass time.
const NO_FIXES: [&str; 9] = ["git", "sleep", "mv", "cp", "rm", "touch", "mkdir", "perl", "cd"];

/// A sentence for each failure that was worked around, each command once.
pub fn workarounds(dialogue: &Dialogue) -> Vec<String> {
    let matters = |run: &&Run| run.has_changed_files() || run.command_may_change_things();
    let runs: Vec<&Run> = dialogue.runs().filter(matters).collect();
    let mut told: Vec<&str> = Vec::new();
    let mut sentences = Vec::new();
    for (at, failed) in runs.iter().enumerate() {
        let Some(error) = environment_error(failed).filter(|_| !told.contains(&failed.attempt.as_str())) else {
            continue;
        };
        let Some(remedy) = remedy(failed, &runs[at + 1..]) else { continue };
        sentences.push(format!("`{}` can fail with \"{error}\"; {remedy}", bare(failed)));
        told.push(&failed.attempt);
    }
    sentences
}

fn environment_error(run: &Run) -> Option<String> {
    let line = errors::error_line(run.error().filter(|_| can_be_quoted(run))?);
    is_of_environment(&line).then(|| excerpt(&line, LONGEST_ERROR))
}

pub(super) fn is_of_environment(error_line: &str) -> bool {
    let lower = error_line.to_lowercase();
    let has_any = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
    has_any(&OF_ENVIRONMENT) && !has_any(&OF_THE_MOMENT)
}

/// What worked among the runs that came `after`: the same command once others had run, or another form of it.
fn remedy(failed: &Run, after: &[&Run]) -> Option<String> {
    let mut steps = Vec::new();
    for run in after.iter().take(MOST_STEPS + 1) {
        // A pipe hides whether the command before it failed.
        let hides_failure = run.command.contains('|') && !failed.command.contains('|');
        if run.has_changed_files() || run.failure.is_some() || hides_failure || !can_be_quoted(run) {
            return None;
        }
        if bare(run) == bare(failed) {
            return (!steps.is_empty()).then(|| format!("run {} first", steps.join(" and ")));
        }
        if steps.is_empty() && is_other_form(bare(failed), bare(run)) {
            return Some(format!("`{}` works", bare(run)));
        }
        steps.push(format!("`{}`", bare(run)));
    }
    None
}

/// The command without a `cd` before it, and without where its output goes.
fn bare(run: &Run) -> &str {
    let command = run.command.trim();
    let after_cd = command.strip_prefix("cd ").and_then(|rest| rest.split_once("&& ")).map(|(_, rest)| rest);
    let unpiped = after_cd.unwrap_or(command).split(" | ").next().unwrap_or_default();
    unpiped.trim_end_matches(" 2>&1").trim()
}

fn can_be_quoted(run: &Run) -> bool {
    let command = bare(run);
    let program = command.split(' ').next().unwrap_or_default();
    command.len() <= LONGEST_COMMAND && !command.contains(['\n', '`']) && !NO_FIXES.contains(&program)
}

/// Whether `other` has the arguments of `command` after another program, or is `command` with something before it or
/// with options added.
fn is_other_form(command: &str, other: &str) -> bool {
    let has_same_arguments = command.find(' ').is_some_and(|space| other.ends_with(&command[space..]));
    let is_wrapped = other.strip_suffix(command).is_some_and(|before| before.ends_with([' ', '/']));
    let has_more_options = other.strip_prefix(command).is_some_and(|added| added.starts_with(" --"));
    has_same_arguments || is_wrapped || has_more_options
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(script: &[&str]) -> Vec<String> {
        workarounds(&Dialogue::of_script(script))
    }

    #[test]
    fn a_missing_step_and_another_form_are_told() {
        let script = ["run: make test", "fail: no such table: jobs", "run: ls", "run: make migrate", "run: make test"];
        assert_eq!(of(&script), ["`make test` can fail with \"no such table: jobs\"; run `make migrate` first"]);
        let script = ["run: cd api && pytest 2>&1", "fail: pytest: command not found", "run: uv run pytest"];
        assert_eq!(of(&script), ["`pytest` can fail with \"pytest: command not found\"; `uv run pytest` works"]);
    }

    #[test]
    fn an_edit_a_plain_retry_and_a_fix_that_fails_are_not() {
        let failing = ["run: make test", "fail: module not found"];
        for rest in [
            &["edit: a.rs", "run: make test"][..],
            &["run: make test"],
            &["run: make deps", "run: make test", "fail: module not found"],
            &["run: make deps", "run: make test | tail"],
        ] {
            assert_eq!(of(&[&failing, rest].concat()), [""; 0], "{rest:?}");
        }
        assert_eq!(of(&["run: make test", "fail: expected 3", "run: make fmt", "run: make test"]), [""; 0]);
    }
}
