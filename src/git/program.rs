//! Running the `git` program.

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::{Git, lossy};
use crate::error::{Error, Result};

/// What git sets for its hooks, and would point a child at the hook's repository rather than at the one in its folder.
const LOCATING_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"];

/// Runs `git` in `root` as the user would, hooks and all, and returns what it printed.
pub fn run(root: &Path, args: &[&str]) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    command.arg("--no-optional-locks").args(args).current_dir(root);
    printed(args, finish(command, b"")?)
}

impl Git {
    /// A `git` command that only reads, and reaches the network only once fetching is allowed.
    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.arg("--no-optional-locks").args(args).current_dir(&self.root);
        for name in LOCATING_VARIABLES {
            command.env_remove(name);
        }
        if let Some(index) = self.index_given_by_git() {
            command.env("GIT_INDEX_FILE", index);
        }
        // libgit2 knows nothing of `git replace`, and both must see one history.
        command.env("GIT_NO_REPLACE_OBJECTS", "1");
        if !self.may_fetch.get() {
            // Older versions ignore the first variable. The second leaves them no protocol to fetch with.
            command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
        } else if !std::io::stdin().is_terminal() {
            command.env("GIT_TERMINAL_PROMPT", "0");
        }
        command
    }

    /// What `git` prints for a question.
    pub(super) fn ask(&self, args: &[&str]) -> Result<Vec<u8>> {
        self.ask_with_input(args, b"")
    }

    pub(super) fn ask_with_input(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        printed(args, finish(self.command(args), input)?)
    }

    /// The line that answers a question to which git says "no" or "none" by exiting with 1.
    pub(super) fn ask_if_any(&self, args: &[&str]) -> Result<Option<String>> {
        let output = finish(self.command(args), b"")?;
        if output.status.code() == Some(1) {
            return Ok(None);
        }
        Ok(Some(lossy(&printed(args, output)?).trim_end().to_owned()))
    }

    /// The records of an answer, each of which ends in `end`.
    pub(super) fn ask_list(&self, args: &[&str], end: char) -> Result<Vec<String>> {
        Ok(lossy(&self.ask(args)?).split_terminator(end).map(str::to_owned).collect())
    }
}

fn finish(mut command: Command, input: &[u8]) -> Result<Output> {
    let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
    let started = command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let output = started.and_then(|mut child| {
        std::thread::scope(|scope| {
            if let Some(mut stdin) = child.stdin.take() {
                // From a thread, as git may answer before it has read all. If it stops reading, its status says why.
                scope.spawn(move || stdin.write_all(input));
            }
            child.wait_with_output()
        })
    });
    output.map_err(|cause| Error::new(format!("Cannot run git: {cause}")).hint("Install git and put it on the PATH."))
}

fn printed(args: &[&str], output: Output) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = lossy(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
    let command = args.iter().find(|arg| !arg.starts_with('-') && !arg.contains('=')).unwrap_or(&"");
    Err(Error::new(format!("`git {command}` failed: {}", said.trim())).hint("Mend the cause, then try again."))
}

/// For an answer or an object that does not have git's format.
pub(super) fn malformed(what: impl std::fmt::Display) -> Error {
    Error::new(format!("Cannot make sense of git's {what}")).hint("Check the repository with `git fsck`.")
}
