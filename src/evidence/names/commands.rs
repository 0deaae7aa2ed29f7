//! Scripts, commands, make targets and dependencies, which are known by the words around them.

use super::shapes::SHORTEST_IDENTIFIER;
use super::words::{Setting, Word};
use super::{Form, Name, after, before};
use crate::text::word_list::is_listed;

/// Programs that take a script's name at once, or after `run`.
const RUNNERS: &str = "npm pnpm yarn bun just task composer mise deno pdm poe hatch rake rails turbo uv poetry pipenv";
/// Those whose names are also everyday words.
const EVERYDAY_RUNNERS: &str = "make just task";
/// A runner's options that take the next word.
const OPTIONS_WITH_VALUE: &str = "-c -f -w --filter --prefix --dir --cwd --workspace";
/// A runner is looked for no further back than this many words.
const LONGEST_OPTIONS: usize = 6;
const RUN: &str = "run run-script task";
/// What may stand before such a runner in running text, where it is meant as a command.
const BEFORE_A_COMMAND: &str = "run runs running use uses using with via by then and or call execute before after";

/// Programs that many commands start with, and that are no project's own.
const COMMON_PROGRAMS: &str = "git cargo node npx python python3 pip docker bundle mix curl cat echo export sudo bash";
/// No command has more words than this before its last subcommand.
const DEEPEST_SUBCOMMAND: usize = 3;

const BEFORE_A_DEPENDENCY: &str = "use uses using via prefer chose choose adopt adopted";
const AFTER_A_DEPENDENCY: &str = "crate library package gem dependency";
/// Words that are packages' names too. Such a word is a dependency only where the text treats it as one.
const EVERYDAY_WORDS: &str = "ai alias api app archive args assert async auth backoff base bindings blob bootstrap \
    browser buffer build bundle bytes cache canvas check clean cli click client clone code color colors commander \
    common compression config console constants context cookie copy core coverage cron crypto csv data database date \
    db debug decimal delay deploy diff directories docs either email engine entities env error errors events express \
    extend fetch file files filter flags form format fs future futures git glob global globals graph hash helpers hex \
    history hooks html http https ignore image immutable index init install inventory json keys library limit link \
    lint list local lock log logger logging main markdown memory merge meta metrics mock model models module moment \
    monitoring motion net next node notify num once open options os output package parse parser path pattern platform \
    plugin plugins pool process progress prompt prompts proxy query queue random range raw read release request \
    requests resolve response responses rest retry rich router run runtime safety schema sdk search security send \
    serve server service session settings setup shared shell should signal similar source spec split sql state storage \
    store stream string style support sync sys system table template term test testing tests text time timeout token \
    tool tools trace tracing type types typing ui url user util utils uuid validate validation validator version wait \
    watch web which when worker workspace wrap xml yaml zip all and any are for from has its new not one only the that \
    then this use was with you";

/// Adds the script or make target that the word at `at` may be, and returns whether it may be one.
pub fn add_script(words: &[Word], at: usize, names: &mut Vec<Name>) -> bool {
    let word = &words[at];
    let is_possible = word.text.starts_with(char::is_alphanumeric) && !word.text.contains(['/', '*']);
    if !is_possible || is_listed(&word.lower, RUN) && runner_of(words, at + 1).is_some() {
        return false;
    }
    let form = match runner_of(words, at) {
        Some("make") => Form::MakeTarget,
        Some(_) => Form::Script,
        None => match after(words, at).filter(|_| word.setting == Setting::Alone || word.text.contains([':', '-'])) {
            Some(next) if next.is_among("target") => Form::MakeTarget,
            Some(next) if next.is_among("script recipe task") => Form::Script,
            // Only scripts have names such as `test:unit`.
            _ if word.setting == Setting::Alone && word.text.contains(':') && !word.text.contains("::") => Form::Script,
            // A command that the project installs. It may be any other kind of name too.
            _ if word.setting != Setting::Prose && word.text.contains('-') && starts_code(words, at) => {
                names.push(Name::new(word.text, Form::Script));
                return false;
            }
            _ => return false,
        },
    };
    names.push(Name::new(word.text, form));
    !word.text.contains('.')
}

/// Adds the word at `at` if it stands where a command has its program, or is hyphenated and stands where it has a
/// subcommand: `shop-admin orders mark-paid`.
pub fn add_own_command(words: &[Word], at: usize, names: &mut Vec<Name>) {
    let is_plain = |word: &Word| {
        word.setting == Setting::Code
            && !word.is_called
            && word.text.starts_with(char::is_lowercase)
            && word.text.chars().all(|next| next.is_lowercase() || next.is_numeric() || next == '-')
    };
    for start in (at.saturating_sub(DEEPEST_SUBCOMMAND)..=at).rev() {
        let word = &words[start];
        if !is_plain(word) {
            return;
        }
        if !word.opens_code {
            continue;
        }
        if start < at && words[at].text.contains('-') {
            names.push(Name::new(words[at].text, Form::Subcommand));
        }
        let is_outside = || is_runner(word) || is_listed(word.text, COMMON_PROGRAMS);
        if start == at && word.text.len() >= SHORTEST_IDENTIFIER && !is_outside() {
            names.push(Name::new(word.text, Form::Program));
        }
        return;
    }
}

/// The program that is told to run the word at `at`, as in `make lint` and `npm run lint`.
fn runner_of<'a>(words: &'a [Word], at: usize) -> Option<&'a str> {
    let word = words.get(at)?;
    let previous_at = before_options(words, at)?;
    let is_told_to_run = is_listed(&words[previous_at].lower, RUN);
    let earlier = before_options(words, previous_at).filter(|&earlier| is_told_to_run && is_runner(&words[earlier]));
    let runner_at = earlier.unwrap_or(previous_at);
    let runner = &words[runner_at];
    if !is_runner(runner) || runner.setting == Setting::Alone || runner.setting != word.setting {
        return None;
    }
    let is_everyday = runner.is_among(EVERYDAY_RUNNERS)
        && before(words, runner_at).is_some_and(|earlier| !earlier.is_among(BEFORE_A_COMMAND))
        && !word.text.contains(['-', '_', ':']);
    (!is_everyday).then_some(&runner.lower)
}

/// The position of the word before the one at `at`, apart from options such as `-s` and `--filter web`.
/// `None` if the word at `at` is itself an option's value.
fn before_options(words: &[Word], mut at: usize) -> Option<usize> {
    let takes_value = |word: &Word| is_listed(&word.lower, OPTIONS_WITH_VALUE);
    if takes_value(before(words, at)?) {
        return None;
    }
    for _ in 0..LONGEST_OPTIONS {
        let is_option = before(words, at)?.text.starts_with('-') || before(words, at - 1).is_some_and(takes_value);
        if !is_option {
            return Some(at - 1);
        }
        at -= 1;
    }
    None
}

/// Whether the word at `at`, which is in backticks, is the first there.
fn starts_code(words: &[Word], at: usize) -> bool {
    words[at].setting == Setting::Alone || before(words, at).is_none_or(|previous| previous.setting != Setting::Code)
}

fn is_runner(word: &Word) -> bool {
    word.lower == "make" || is_listed(&word.lower, RUNNERS)
}

/// Adds the word at `at` if it could be a dependency, which nearly any word could.
pub fn add_dependency(words: &[Word], at: usize, names: &mut Vec<Name>) {
    let word = &words[at];
    // `serde::Serialize` names `serde`, and `react@18` names `react`.
    let name = word.text.split("::").next().unwrap_or_default();
    let name = name.rfind('@').filter(|&at| at > 0).map_or(name, |at| &name[..at]);
    if name.len() < 2 || !name.starts_with(|first: char| first.is_alphabetic() || first == '@') {
        return;
    }
    let is_treated_as_one = || {
        let previous = before(words, at);
        let is_marked = word.setting == Setting::Alone || word.text.starts_with(char::is_uppercase);
        let is_followed_by_purpose = after(words, at).is_none_or(|next| next.is_among("for to in as"));
        let is_beside_a_cue = after(words, at).is_some_and(|next| next.is_among(AFTER_A_DEPENDENCY))
            || previous.is_some_and(|previous| previous.is_among("with through"));
        (is_beside_a_cue && is_marked)
            || previous.is_some_and(|previous| previous.is_among(BEFORE_A_DEPENDENCY))
                && (is_marked || is_followed_by_purpose)
    };
    if !is_listed(&word.lower, EVERYDAY_WORDS) || is_treated_as_one() {
        names.push(Name::new(name, Form::Dependency));
    }
}
