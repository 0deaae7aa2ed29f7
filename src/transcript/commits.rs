//! The commits that a shell command makes.

/// In bytes. A longer first line is no subject.
const LONGEST_SUBJECT: usize = 160;
/// Part the simple commands of a command line.
pub const SEPARATORS: [char; 5] = ['|', ';', '&', '\n', '('];
/// The options of git and jj that take the next word as their value.
const OPTIONS_WITH_VALUE: [&str; 5] = ["-C", "-c", "-R", "--git-dir", "--work-tree"];
const MESSAGE_FLAGS: [&str; 5] = [" -m", " -am", " -qm", " -sm", " --message"];
/// The kinds that a conventional commit's subject starts with.
const KINDS: [&str; 11] =
    ["feat", "fix", "chore", "docs", "refactor", "test", "perf", "build", "ci", "style", "revert"];

/// The subject of each `git commit` in `command` that gives its message.
pub fn subjects(command: &str) -> Vec<String> {
    let mut subjects = Vec::new();
    for (at, found) in command.match_indices(" commit") {
        let simple_command = command[..at + found.len()].rsplit(SEPARATORS).next().unwrap_or_default();
        if action_of(simple_command) == Some("commit") && simple_command.matches(" commit").count() == 1 {
            subjects.extend(subject_in(&command[at..]));
        }
    }
    subjects
}

/// The action that one simple command gives to git or jj, such as `commit`.
pub fn action_of(command: &str) -> Option<&str> {
    // Variables may be set before the program.
    let mut words = command.split_whitespace().skip_while(|word| word.contains('='));
    words.next().filter(|program| matches!(program.rsplit('/').next(), Some("git" | "jj")))?;
    while let Some(word) = words.next() {
        if OPTIONS_WITH_VALUE.contains(&word) {
            words.next();
        } else if !word.starts_with('-') {
            return Some(word);
        }
    }
    None
}

/// The message is the first line of a here-document, or else of the text after `-m`.
fn subject_in(arguments: &str) -> Option<String> {
    let (first_line, later_lines) = arguments.split_once('\n').unwrap_or((arguments, ""));
    let own_part = first_line.split("&&").next().unwrap_or_default();
    // PowerShell's here-document opens with `@'` or `@"`.
    let subject = if own_part.contains("<<") || own_part.ends_with("@'") || own_part.ends_with("@\"") {
        later_lines.lines().find(|line| !line.trim().is_empty())?
    } else {
        let after_flag = MESSAGE_FLAGS.iter().filter_map(|flag| Some(own_part.find(flag)? + flag.len())).min()?;
        quoted_text(first_line[after_flag..].trim_start_matches([' ', '=']))
    };
    let subject = subject.split("\\n").next().unwrap_or_default().trim().replace("\\\"", "\"").replace("\\`", "`");
    let is_unknown = subject.is_empty() || subject.starts_with('$') || subject.len() > LONGEST_SUBJECT;
    (!is_unknown).then_some(subject)
}

/// What the quotes at the start of `text` hold, up to the end of the line. Without quotes, the first word.
fn quoted_text(text: &str) -> &str {
    let Some(quote) = text.chars().next().filter(|first| ['"', '\''].contains(first)) else {
        return text.split([' ', ';']).next().unwrap_or_default();
    };
    let inside = &text[1..];
    let closing = inside.match_indices(quote).find(|(at, _)| !inside[..*at].ends_with('\\'));
    closing.map_or(inside, |(at, _)| &inside[..at])
}

/// `fix(cart): round the tax` gives `round the tax`.
pub fn without_kind(subject: &str) -> &str {
    let Some((label, rest)) = subject.split_once(": ") else { return subject };
    let kind = label.split(['(', '!']).next().unwrap_or_default();
    if KINDS.contains(&kind) { rest } else { subject }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_is_found_in_each_way_of_giving_a_message() {
        for command in [
            "git commit -m 'Round the tax'",
            "git add . && git commit --no-verify -am \"Round the tax\n\nWhy: cents\" && git push",
            "cd shop; git -C cart commit -m \"$(cat <<'EOF'\nRound the tax\n\nBody\nEOF\n)\"",
            "GIT_EDITOR=true git commit -q -F - <<EOF\nRound the tax\nEOF",
            "git commit -m @'\nRound the tax\n'@",
            "git commit --message=\"Round the tax\" -m Body",
        ] {
            assert_eq!(subjects(command), ["Round the tax"], "{command}");
        }
        for command in ["git commit --amend --no-edit", "echo 'git commit -m x'", "git log --grep commit -m x"] {
            assert_eq!(subjects(command), [""; 0], "{command}");
        }
        assert_eq!(without_kind("fix(cart)!: round the tax"), "round the tax");
    }
}
