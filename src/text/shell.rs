//! Takes a command line apart as a POSIX shell would, far enough to tell which programs it runs. Nothing is expanded.

use std::iter::Peekable;
use std::str::Chars;

use super::word_list::is_listed;

const SHELLS: &str = "sh bash zsh dash";
/// A script within a script within a script is left as a word.
const DEEPEST_SCRIPT: usize = 2;
/// These only shape the line, and the command starts after them.
const KEYWORDS: &str = "{ } ! if then elif else fi do done while until";

/// One program with its arguments.
#[derive(Debug, Default, PartialEq)]
pub struct SimpleCommand {
    /// Without their quotes, and without the redirections.
    pub words: Vec<String>,
    /// It sends its output to a file.
    pub writes_file: bool,
    /// Another command runs after it even if it fails, so the line's exit status is not its own.
    pub is_status_hidden: bool,
}

impl SimpleCommand {
    /// The words from the program's name on, without the variables that are set before it.
    pub fn call(&self) -> &[String] {
        let settings = self.words.iter().take_while(|word| word.contains('=')).count();
        &self.words[settings..]
    }

    /// Without its folder.
    pub fn program(&self) -> &str {
        self.call().first().and_then(|path| path.rsplit('/').next()).unwrap_or_default()
    }

    /// The script that it gives to another shell, as in `bash -lc 'make test'`.
    fn script(&self) -> Option<&str> {
        let takes_script = |flag: &str| flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with('c');
        let arguments = self.call().get(1..).filter(|_| is_listed(self.program(), SHELLS))?;
        arguments.array_windows().find(|[flag, _]| takes_script(flag)).map(|[_, script]| script.as_str())
    }
}

/// The commands of `line` in order. Comments and here-documents are no commands.
pub fn commands(line: &str) -> Vec<SimpleCommand> {
    commands_within(line, DEEPEST_SCRIPT)
}

fn commands_within(line: &str, levels_left: usize) -> Vec<SimpleCommand> {
    let mut commands = Vec::new();
    for command in Splitter::new(line).split() {
        let Some(script) = command.script().filter(|_| levels_left > 0) else {
            commands.push(command);
            continue;
        };
        for mut inner in commands_within(script, levels_left - 1) {
            inner.is_status_hidden |= command.is_status_hidden;
            commands.push(inner);
        }
    }
    commands
}

struct Splitter<'a> {
    rest: Peekable<Chars<'a>>,
    finished: Vec<SimpleCommand>,
    current: SimpleCommand,
    /// The words that end the here-documents which begin on the next line.
    end_marks: Vec<String>,
}

impl<'a> Splitter<'a> {
    fn new(line: &'a str) -> Self {
        let rest = line.chars().peekable();
        Self { rest, finished: Vec::new(), current: SimpleCommand::default(), end_marks: Vec::new() }
    }

    fn split(mut self) -> Vec<SimpleCommand> {
        while let Some(&next) = self.rest.peek() {
            match next {
                '#' => while self.rest.next_if(|next| *next != '\n').is_some() {},
                '<' | '>' => self.read_redirection(),
                '\n' | ';' | '|' | '&' | '(' | ')' | '`' => self.read_separator(),
                blank if blank.is_whitespace() => _ = self.rest.next(),
                _ => self.read_argument(),
            }
        }
        self.finish_command(false);
        if let Some(last) = self.finished.last_mut() {
            last.is_status_hidden = false;
        }
        self.finished
    }

    fn takes(&mut self, wanted: char) -> bool {
        self.rest.next_if_eq(&wanted).is_some()
    }

    fn read_separator(&mut self) {
        match self.rest.next() {
            Some('&') if self.rest.peek() == Some(&'>') => {}
            Some('&') if self.takes('&') => self.finish_command(false),
            Some('(' | ')' | '`') => self.finish_command(false),
            Some('\n') => {
                self.finish_command(true);
                self.skip_here_documents();
            }
            _ => self.finish_command(true),
        }
    }

    fn finish_command(&mut self, is_status_hidden: bool) {
        let command = std::mem::take(&mut self.current);
        if !command.words.is_empty() {
            self.finished.push(SimpleCommand { is_status_hidden, ..command });
        }
    }

    fn read_argument(&mut self) {
        let word = self.read_word();
        let is_descriptor = matches!(&*word, "1" | "2") && self.rest.peek() == Some(&'>');
        let is_keyword = self.current.words.is_empty() && is_listed(&word, KEYWORDS);
        if !word.is_empty() && !is_descriptor && !is_keyword {
            self.current.words.push(word);
        }
    }

    fn read_redirection(&mut self) {
        let mut operator = String::new();
        while let Some(sign) = self.rest.next_if(|next| matches!(next, '<' | '>' | '&' | '-')) {
            operator.push(sign);
        }
        while self.takes(' ') {}
        let target = self.read_word();
        match &*operator {
            "<<" | "<<-" => self.end_marks.push(target),
            ">" | ">>" => self.current.writes_file |= !target.starts_with("/dev/"),
            _ => {}
        }
    }

    fn read_word(&mut self) -> String {
        let ends_word = |next: &char| next.is_whitespace() || ";|&()`<>".contains(*next);
        let mut word = String::new();
        while let Some(next) = self.rest.next_if(|next| !ends_word(next)) {
            match next {
                '\'' => word.extend(self.rest.by_ref().take_while(|inside| *inside != '\'')),
                '"' => self.read_double_quoted(&mut word),
                '\\' => word.extend(self.rest.next().filter(|escaped| *escaped != '\n')),
                plain => word.push(plain),
            }
        }
        word
    }

    fn read_double_quoted(&mut self, word: &mut String) {
        while let Some(next) = self.rest.next().filter(|next| *next != '"') {
            match next {
                '\\' => word.push(self.rest.next_if(|next| "\"\\$`".contains(*next)).unwrap_or('\\')),
                // A commit's message is often `"$(cat <<'EOF' … EOF)"`, in which quotes end nothing.
                '<' if word.contains("$(") && self.takes('<') => {
                    while self.takes(' ') || self.takes('-') {}
                    let end_mark = self.read_word();
                    self.skip_to_line(&end_mark);
                }
                plain => word.push(plain),
            }
        }
    }

    fn skip_here_documents(&mut self) {
        for end_mark in std::mem::take(&mut self.end_marks) {
            self.skip_to_line(&end_mark);
        }
    }

    fn skip_to_line(&mut self, end_mark: &str) {
        while self.rest.peek().is_some() {
            let line: String = self.rest.by_ref().take_while(|next| *next != '\n').collect();
            if line.trim() == end_mark {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(line: &str) -> Vec<String> {
        commands(line).iter().map(|command| command.words.join(",")).collect()
    }

    #[test]
    fn a_line_is_parted_as_a_shell_parts_it() {
        for (line, expected) in [
            ("git commit -m 'a; b' --no-verify && ls", &["git,commit,-m,a; b,--no-verify", "ls"][..]),
            ("(cd api; make \\\n  deploy) 2>&1 | tail", &["cd,api", "make,deploy", "tail"]),
            ("# don't\ncat > a.py <<'E'\nrm -rf \"x\nE\npytest a#b", &["cat", "pytest,a#b"]),
            ("bash -lc \"make test || echo \\\"no\\\"\"", &["make,test", "echo,no"]),
            ("if true; then make &> log; fi", &["true", "make"]),
            ("git commit -m \"$(cat <<'E'\nSay \"a; b\nE\n)\" && git push", &["git,commit,-m,$(cat )", "git,push"]),
            ("echo 'open", &["echo,open"]),
        ] {
            assert_eq!(parts(line), expected, "{line}");
        }
    }

    #[test]
    fn only_a_later_command_that_runs_in_any_case_hides_a_status() {
        for (line, is_hidden) in [("a && b\n", false), ("a;", false), ("a\nb", true), ("a || b", true), ("a | b", true)]
        {
            assert_eq!(commands(line)[0].is_status_hidden, is_hidden, "{line}");
        }
    }
}
