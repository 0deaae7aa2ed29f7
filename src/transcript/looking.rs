//! Tells the commands that only look at things, and so neither fix nor break any.

use crate::text::shell::{self, SimpleCommand};
use crate::text::word_list::is_listed;

const LOOKING_PROGRAMS: &str = "ls cat rg grep sed find head tail pwd nl echo printf which wc tree cd sort uniq cut \
    awk tr jq stat file du diff true";
const LOOKING_IN_GIT: &str = "status diff log show blame grep ls-files rev-parse";
/// With any other argument, `git branch` and `git tag` may make or delete one.
const LISTING_FLAGS: &str = "-a -r -v -vv -l --all --list --show-current --merged --no-merged --contains";
const ACTIONS_OF_FIND: &str = "-delete -exec -execdir";

/// Whether every command of `line` only looks.
pub fn only_looks(line: &str) -> bool {
    let commands = shell::commands(line);
    !commands.is_empty() && commands.iter().all(is_looking)
}

pub fn is_looking(command: &SimpleCommand) -> bool {
    let arguments = command.call().get(1..).unwrap_or_default();
    let looks = match command.program() {
        "git" => match arguments.iter().position(|word| !word.starts_with('-')).map(|at| &arguments[at..]) {
            Some([action, rest @ ..]) if is_listed(action, "branch tag") => {
                rest.first().is_none_or(|flag| is_listed(flag, LISTING_FLAGS))
            }
            Some([action, ..]) => is_listed(action, LOOKING_IN_GIT),
            _ => false,
        },
        "sed" => !arguments.iter().any(|flag| flag.starts_with("-i") || flag.starts_with("--in-place")),
        "find" => !arguments.iter().any(|flag| is_listed(flag, ACTIONS_OF_FIND)),
        program => is_listed(program, LOOKING_PROGRAMS),
    };
    looks && !command.writes_file
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_writes_does_more_than_look() {
        for line in ["cd api && git --no-pager log | head -3", "sed -n 1,5p a 2>/dev/null", "git branch -a", "ls 2>&1"]
        {
            assert!(only_looks(line), "{line}");
        }
        for line in ["git branch -D old", "sed -i s/a/b/ a", "echo x >> .env", "find . -delete", "make && ls", ""] {
            assert!(!only_looks(line), "{line}");
        }
    }
}
