//! The items that warn about a command line. This runs before every command, so it stems and indexes nothing.

use super::{Cued, best, rarity};
use crate::document::{Item, ItemKind};
use crate::text::escape::code_spans;
use crate::text::shell::{self, SimpleCommand};
use crate::text::word_list::is_listed;
use crate::transcript::looking::is_looking;

/// The best item has to score this, or what a word gives that only [`FEW_HOLDERS`] items have.
const BAR: f32 = 0.85;
const FEW_HOLDERS: usize = 3;
const PART_OF_BEST: f32 = 0.6;
const MOST: usize = 3;
const WEIGHT_OF_ARGUMENT: f32 = 0.3;
/// These bound the time that a long script takes.
const MOST_COMMANDS: usize = 20;
const MOST_WORDS: usize = 40;

/// These run the command that follows them.
const WRAPPERS: &str = "sudo env time timeout nice nohup xargs exec npx bunx uvx pipx python python3 bash sh";
/// Their options that take the next word as a value.
const OPTIONS_OF_WRAPPERS: &str = "-u -g -n -s -k -I -p -W -X --user --with --python --project --directory --package \
    --extra --group";
/// These too run another command, after `run` or `exec`.
const ENVIRONMENTS: &str = "uv poetry pipenv pdm hatch bundle";
/// Programs that do so many things, or have so common a name, that naming one is no warning about a command.
const ALL_PURPOSE: &str = "git gh go make just task cargo npm pnpm yarn bun deno node docker kubectl pip test cd echo \
    set export source sleep true touch time sort open do done if then for";
/// With one of these, a command only reports.
const ONLY_REPORTING: &str = "--version --help --list --sort show list ls status view help";
/// An item that is no gotcha is a warning if it has one of these.
const WARNING_WORDS: [&str; 8] = ["never", "don't", "do not", "avoid", "must", "instead", "before", "always"];
const ADVISING_WORDS: [&str; 4] = ["use ", "add ", "pass ", "always "];
const FORBIDDING_WORDS: [&str; 4] = ["never", "don't", "do not", "avoid"];

/// One command of a line, in lower case.
#[derive(Debug, Default, PartialEq)]
struct Command {
    program: String,
    /// As it was written, if it is one of the project's scripts.
    script: Option<String>,
    /// Its first argument, if that is a plain word.
    action: Option<String>,
    flags: Vec<String>,
    arguments: Vec<String>,
    /// Those of its words that have a digit, such as a flag's limit.
    amounts: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// A program that is enough to recognise a command by.
    Program,
    /// An all-purpose program, an action or a flag.
    Part,
    Argument,
}

/// A command line, made ready to be compared.
pub struct CommandLine(Vec<Command>);

impl CommandLine {
    /// `None` if all of it only looks at things.
    pub fn new(line: &str) -> Option<Self> {
        let parts = shell::commands(line);
        let acting = parts.iter().filter(|part| !is_looking(part)).filter_map(Command::read).filter(Command::acts);
        let commands: Vec<Command> = acting.take(MOST_COMMANDS).collect();
        (!commands.is_empty()).then_some(Self(commands))
    }

    /// The positions in `items` of those that warn about it, the best first.
    pub fn warnings(&self, items: &[&Item]) -> Vec<usize> {
        let commands = &self.0;
        let mut words: Vec<(&str, Role)> = commands.iter().flat_map(Command::words).collect();
        words.sort();
        words.dedup_by_key(|(word, _)| *word);
        let texts: Vec<String> = items.iter().map(|item| item.text.to_lowercase()).collect();
        let mut shared: Vec<Vec<(Role, f32)>> = vec![Vec::new(); items.len()];
        for (word, role) in words {
            let holders: Vec<usize> = (0..texts.len()).filter(|at| has_word(&texts[*at], word)).collect();
            let weight = if role == Role::Argument { WEIGHT_OF_ARGUMENT } else { 1.0 };
            for at in &holders {
                shared[*at].push((role, weight * rarity(holders.len(), items.len())));
            }
        }
        // In a small brain, any word that two items have is common.
        let bar = BAR.min(rarity(FEW_HOLDERS, items.len().max(FEW_HOLDERS)));
        let mut cued = Vec::new();
        for (at, shared) in shared.iter().enumerate() {
            let count = |wanted| shared.iter().filter(|(role, _)| *role == wanted).count();
            let is_recognised = count(Role::Program) > 0
                || count(Role::Part) >= 2
                || (count(Role::Part) == 1 && count(Role::Argument) >= 2);
            let score: f32 = shared.iter().map(|(_, worth)| worth).sum();
            let text = &texts[at];
            let applies = || !forbids_another(text, commands) && !is_heeded(text, commands);
            if commands.iter().any(|command| command.makes_subject_of(text)) && applies() {
                cued.push(Cued { at, score: bar + score });
            } else if is_recognised && score >= bar && warns(items[at], text, commands) && applies() {
                cued.push(Cued { at, score });
            }
        }
        best(cued, MOST, PART_OF_BEST).into_iter().map(|cued| cued.at).collect()
    }
}

impl Command {
    fn read(command: &SimpleCommand) -> Option<Self> {
        // A word with a space in it is a message or a script.
        let words = command.words.iter().take(MOST_WORDS).filter(|word| !word.contains(char::is_whitespace));
        let mut words = words.peekable();
        let mut is_python = false;
        let (program, written) = loop {
            let word = words.next()?;
            let name = word.rsplit('/').next().unwrap_or(word);
            let is_environment =
                is_listed(name, ENVIRONMENTS) && words.next_if(|next| is_listed(next, "run exec")).is_some();
            let is_setting = word.contains('=') || !name.starts_with(char::is_alphabetic);
            // Python's short options stand alone.
            if is_listed(word, OPTIONS_OF_WRAPPERS) && !(is_python && is_listed(word, "-u -s -I")) {
                words.next();
            } else if !is_environment && !is_setting && !is_listed(name, WRAPPERS) {
                break (name, word.trim_start_matches("./"));
            }
            is_python |= name.starts_with("python");
        };
        let script = (written.contains('/') && !written.contains("bin/")).then(|| written.to_lowercase());
        let mut command = Self { program: program.to_lowercase(), script, ..Self::default() };
        for word in words.filter(|word| *word != "run").map(|word| word.to_lowercase()) {
            command.amounts.extend(word.rsplit('=').next().filter(|value| is_amount(value)).map(str::to_owned));
            let is_plain = word.starts_with(char::is_alphabetic) && !word.contains(['/', '.', '=']);
            if word.starts_with('-') {
                let flag = word.split('=').next().filter(|flag| flag.contains(char::is_alphabetic));
                command.flags.extend(flag.map(str::to_owned));
            } else if is_plain && command.action.is_none() && command.arguments.is_empty() && command.flags.is_empty() {
                command.action = Some(word);
            } else {
                command.arguments.push(word);
            }
        }
        Some(command)
    }

    /// The command that an item quotes as `code`.
    fn quoted(code: &str) -> Option<Self> {
        Self::read(shell::commands(code).first()?)
    }

    fn acts(&self) -> bool {
        // `npm version patch` makes a release.
        let tells_version = self.action.as_deref() == Some("version") && self.arguments.is_empty();
        !tells_version && !self.action.iter().chain(&self.flags).any(|word| is_listed(word, ONLY_REPORTING))
    }

    /// Whether `text` is about what this makes, as "Release tags have no v" is about `git tag`.
    fn makes_subject_of(&self, text: &str) -> bool {
        let Some(action) = self.action.as_deref().filter(|_| self.program == "git") else { return false };
        let opening: Vec<&str> = text.split(' ').take(2).collect();
        match (action, &opening[..]) {
            ("commit", ["commit", "messages" | "subjects"] | ["commits", _]) => true,
            ("tag", ["tags" | "tag", _] | ["release" | "version" | "git", "tags"]) => true,
            ("branch" | "switch" | "checkout", ["branch", "names"] | ["branches", "are"]) => {
                action == "branch" || self.flags.iter().any(|flag| is_listed(flag, "-b -c --create"))
            }
            _ => false,
        }
    }

    fn words(&self) -> Vec<(&str, Role)> {
        let role = if is_listed(&self.program, ALL_PURPOSE) { Role::Part } else { Role::Program };
        let mut words = vec![(self.program.as_str(), role)];
        words.extend(self.script.as_deref().map(|path| (path, Role::Program)));
        words.extend(self.action.iter().chain(&self.flags).map(|word| (word.as_str(), Role::Part)));
        // A script is run by its path, and spoken of by the words of its name.
        let is_script = |argument: &&String| self.action.is_none() && role == Role::Part && argument.contains('.');
        let script = self.arguments.first().filter(is_script).and_then(|path| path.rsplit('/').next());
        words.extend(script.into_iter().flat_map(pieces_of).map(|piece| (piece, Role::Part)));
        words.extend(
            self.arguments.iter().flat_map(|argument| pieces_of(argument)).map(|piece| (piece, Role::Argument)),
        );
        words
    }
}

fn is_amount(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit())
}

fn pieces_of(argument: &str) -> impl Iterator<Item = &str> {
    argument.split(|next: char| !next.is_alphanumeric()).filter(|piece| piece.len() > 2)
}

/// Whether `text` has `word`, perhaps with an English ending, and not as a part of a longer name or flag.
fn has_word(text: &str, word: &str) -> bool {
    let is_in_name = |character: char| character.is_alphanumeric() || character == '_';
    text.contains(word)
        && text.match_indices(word).any(|(start, _)| {
            let after = &text[start + word.len()..];
            let ending = &after[..after.find(|next| !is_in_name(next)).unwrap_or(after.len())];
            let is_flag = word.starts_with('-');
            !text[..start].ends_with(|last| is_in_name(last) || (is_flag && last == '-'))
                && if is_flag {
                    ending.is_empty() && !after.starts_with('-')
                } else {
                    matches!(ending, "" | "s" | "es" | "ed" | "ing")
                }
        })
}

/// A decision or pattern warns if it is worded as a rule, or says which command to run in place of this one.
fn warns(item: &Item, text: &str, commands: &[Command]) -> bool {
    let has_other_tool = |quoted: Command| {
        let is_rival =
            |own: &Command| own.action.is_some() && own.action == quoted.action && own.program != quoted.program;
        commands.iter().any(is_rival)
    };
    item.kind == ItemKind::Gotcha
        || WARNING_WORDS.iter().any(|word| has_word(text, word))
        || code_spans(text).filter_map(|(_, code)| Command::quoted(code)).any(has_other_tool)
}

fn forbids(clause: &str) -> bool {
    FORBIDDING_WORDS.iter().any(|word| has_word(clause, word))
}

/// Whether `text` quotes only other uses of the programs: "Never `git push --force`" is no warning about `git push`.
fn forbids_another(text: &str, commands: &[Command]) -> bool {
    let mut is_other = Vec::new();
    for (span, code) in code_spans(text) {
        let Some(quoted) = Command::quoted(code) else { continue };
        let clause = text[..span.start].rsplit(['.', ';', ',', ':']).next().unwrap_or_default();
        let is_forbidden = forbids(clause);
        let differs = |command: &Command| {
            let has_other_action =
                quoted.action.is_some() && command.action.is_some() && quoted.action != command.action;
            let lacks_flags = !quoted.flags.is_empty() && !quoted.flags.iter().any(|flag| command.flags.contains(flag));
            is_forbidden && (has_other_action || lacks_flags)
        };
        is_other.extend(commands.iter().filter(|command| command.program == quoted.program).map(differs));
    }
    !is_other.is_empty() && is_other.into_iter().all(|is_other| is_other)
}

/// Whether `text` advises a flag that the command has already, with the same amount if it gives one.
fn is_heeded(text: &str, commands: &[Command]) -> bool {
    let is_advice = |start: usize| {
        let clause = text[..start].rsplit([';', ',']).next().unwrap_or_default();
        let clause = clause.rsplit(". ").next().unwrap_or_default().trim_start();
        ADVISING_WORDS.iter().any(|word| clause.starts_with(word)) && !forbids(clause)
    };
    let has_amount = |after_flag: &str| {
        let value = after_flag.trim_start_matches([' ', '=']).split(|next: char| !next.is_alphanumeric()).next();
        let mut given = commands.iter().flat_map(|command| &command.amounts);
        value.filter(|value| is_amount(value)).is_none_or(|advised| given.any(|own| own == advised))
    };
    let mut flags = commands.iter().flat_map(|command| &command.flags).filter(|flag| has_word(text, flag));
    flags.any(|flag| {
        text.match_indices(flag.as_str()).any(|(start, _)| is_advice(start) && has_amount(&text[start + flag.len()..]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_warned(gotcha: &str, line: &str) -> bool {
        let item = Item::new(ItemKind::Gotcha, gotcha);
        CommandLine::new(line).is_some_and(|line| !line.warnings(&[&item]).is_empty())
    }

    #[test]
    fn a_warning_is_found_behind_wrappers_and_separators() {
        for line in
            ["alembic upgrade head", "cd api && DB=x uv run alembic upgrade head", "echo 'a; b'; .venv/bin/alembic"]
        {
            assert!(is_warned("Alembic locks the orders table", line), "{line}");
        }
        for line in ["sudo -u deploy alembic upgrade", "bash -c 'alembic upgrade'", "cat > a <<E\nit's\nE\nalembic up"]
        {
            assert!(is_warned("Alembic locks the orders table", line), "{line}");
        }
    }

    #[test]
    fn a_forbidden_use_is_warned_of_however_it_is_written() {
        for (gotcha, line) in [
            ("Never run `git push --force` here", "git push --force origin main"),
            ("Never run `git commit --no-verify`", "git commit -m 'Fix it' --no-verify"),
            ("Never run `git branch -D` on a release branch", "git branch -D release/2"),
            ("`npm version` pushes a tag at once", "npm version patch"),
            ("A cold lint takes minutes; pass --timeout 10m to ruff", "ruff check --timeout=1m"),
            ("Release tags have no leading v", "git tag v2"),
            ("tools/test wipes the local database", "./tools/test"),
            ("Use pytest with xdist but never with -x", "pytest -x"),
        ] {
            assert!(is_warned(gotcha, line), "{line}");
        }
    }

    #[test]
    fn looking_quoting_and_other_uses_of_a_program_get_none() {
        for line in
            ["grep alembic notes", "alembic --help", "git commit -m 'Fix it; alembic next'", "cat <<E\nalembic\nE", ""]
        {
            assert!(!is_warned("Alembic locks the orders table", line), "{line}");
        }
        assert!(!is_warned("Bare alembic asks questions. Pass --yes.", "alembic --yes"));
        for line in ["git push", "git push --force-with-lease", "git commit"] {
            assert!(!is_warned("Never run `git push --force` here", line), "{line}");
        }
    }
}
