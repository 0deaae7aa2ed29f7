//! What the person settled: by correcting the agent, by answering its question, or by approving its plan.

use super::exchange::Answer;
use super::prose::{self, after_opening, stands_alone, without_openings};
use crate::text::capitalised;
use crate::text::word_list::is_listed;

/// In bytes. A longer prompt is a pasted brief or log, whose orders hold for one task.
const LONGEST_CORRECTION: usize = 600;
/// In bytes. Anything longer is more than one statement.
const LONGEST_CHOICE: usize = 300;
/// A shorter line of a plan is a label.
const FEWEST_WORDS: usize = 4;
/// A plan is mostly steps. A few of its sentences give a reason.
const MOST_OF_A_PLAN: usize = 4;

/// Start a prompt that turns the agent round.
const OBJECTIONS: [&str; 7] = ["no", "nope", "nah", "actually", "wait", "stop", "wrong"];
const FILLERS: [&str; 12] =
    ["ok", "okay", "oh", "hmm", "uh", "also", "and", "but", "please", "just", "remember that", "remember to"];
/// After an objection, these start an order that holds beyond the moment.
const ORDERS: [&str; 6] = ["use", "prefer", "let's use", "we use", "we should use", "stick with"];
/// These start a rule even without an objection.
const ABSOLUTES: [&str; 7] =
    ["always", "never", "we always", "we never", "you should always", "you should never", "don't ever"];
const BANS: [&str; 5] = ["don't use", "do not use", "we don't use", "we do not use", "stop using"];
/// With one of these, an order is a rule.
const PROJECT_WIDE: [&str; 3] = ["in this repo", "in this project", "in this codebase"];
/// With one of these, any sentence is.
const LASTING: [&str; 2] = ["from now on", "going forward"];
/// With one of these, an order sets one way against another.
const CONTRASTS: [&str; 3] = [" instead of ", " rather than ", ", not "];
/// With one of these, it is no rule.
const PASSING: [&str; 7] = ["never mind", "for now", "this time", "for this ", " yet", "right now", "for the moment"];
const PAST_FORMS: &str = "been did done got had happens heard knew saw said seen thought was were works";
const REASONS: [&str; 6] = [", because ", " because ", ", since ", " since ", ", as ", " — "];

/// A question with one of these is about what to do next, and its answer is of no use later.
const PROCEDURE: [&str; 16] = [
    "proceed",
    "continue",
    "go ahead",
    "like me to",
    "want me to",
    "like to do",
    "like to work",
    "want to do",
    "commit",
    "push",
    " next",
    " first",
    " start",
    " now",
    "ready",
    "look good",
];
/// Start a sentence of a plan that says what is chosen.
const PLAN_OPENINGS: [&str; 9] = ["we will", "we'll", "we use", "we keep", "use", "keep", "store", "prefer", "chose"];

/// A choice and the reason that was given for it.
#[derive(Debug, PartialEq)]
pub struct Reasoned<'a> {
    pub choice: &'a str,
    /// Empty if none was given.
    pub reason: &'a str,
}

/// Parts `text` at its "because". A question before it is left whole.
pub fn reasoned(text: &str) -> Reasoned<'_> {
    let start = text.rfind("? ").unwrap_or(0);
    let found = REASONS.iter().filter_map(|word| Some((start + text[start..].find(word)?, word.len()))).min();
    match found {
        Some((at, length)) => Reasoned { choice: &text[..at], reason: &text[at + length..] },
        None => Reasoned { choice: text, reason: "" },
    }
}

/// Whether a correction says how things are always done, and not what was picked once.
pub fn is_rule(text: &str) -> bool {
    let lower = text.to_lowercase();
    after_opening(text, &ABSOLUTES).or(after_opening(text, &BANS)).is_some()
        || LASTING.iter().any(|words| lower.contains(words))
}

/// When a prompt comes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// It sets the task, and what it forbids may hold for that task alone.
    First,
    Later,
    /// The person has just refused a call, so it objects without saying so.
    AfterRefusal,
}

/// The sentences of `prompt` that tell the agent how things are done here.
pub fn corrections(prompt: &str, moment: Moment) -> Vec<String> {
    if prompt.len() > LONGEST_CORRECTION {
        return Vec::new();
    }
    let objects =
        moment == Moment::AfterRefusal || after_opening(without_openings(prompt, &FILLERS), &OBJECTIONS).is_some();
    let mut found = Vec::new();
    for sentence in prose::sentences(prompt) {
        let sentence = prose::undecorated(sentence);
        let order = without_lead_in(&sentence);
        let lower = order.to_lowercase();
        let has_any = |phrases: &[&str]| phrases.iter().any(|words| lower.contains(words));
        let is_order = after_opening(order, &ORDERS).is_some();
        let is_for_good =
            after_opening(order, &ABSOLUTES).is_some_and(|rest| !tells_of_past(rest)) || has_any(&LASTING);
        let turns_round = after_opening(order, &BANS).is_some() || (is_order && (objects || has_any(&CONTRASTS)));
        let lasts = is_for_good || (is_order && has_any(&PROJECT_WIDE)) || (turns_round && moment != Moment::First);
        if lasts && !has_any(&PASSING) && !order.contains('?') && order.contains(' ') && can_be_kept(order) {
            found.push(capitalised(order));
        }
    }
    found
}

/// As after "always" in "Always worked before".
fn tells_of_past(rest: &str) -> bool {
    let verb = prose::words(rest).into_iter().next().unwrap_or_default();
    (verb.ends_with("ed") && !is_listed(&verb, "embed feed need proceed seed")) || is_listed(&verb, PAST_FORMS)
}

/// The sentence from where it starts to say something. The "stop" of "stop using" is part of that.
fn without_lead_in(mut sentence: &str) -> &str {
    while after_opening(sentence, &BANS).is_none()
        && let Some(rest) = after_opening(sentence, &OBJECTIONS).or_else(|| after_opening(sentence, &FILLERS))
    {
        sentence = rest;
    }
    sentence
}

/// The question with its answer, if that settles something that lasts.
pub fn answered(answer: &Answer) -> Option<String> {
    let question = prose::sentences(answer.question).find(|sentence| sentence.ends_with('?'))?;
    let words = answer.words.replace(" (Recommended)", "");
    let words = prose::lines(&words).collect::<Vec<_>>().join(" ");
    let lower = question.to_lowercase();
    if PROCEDURE.iter().any(|words| lower.contains(words)) || words.contains('?') || !stands_alone(question) {
        return None;
    }
    let has_reason = !reasoned(&words).reason.is_empty();
    let reason =
        if has_reason || answer.meaning.is_empty() { String::new() } else { format!(" — {}", answer.meaning) };
    (!words.is_empty() && words.len() <= LONGEST_CHOICE).then(|| format!("{question} {words}{reason}"))
}

/// The sentences of an approved plan that choose something: those under a heading about decisions, and those that
/// give a reason or name what was not chosen.
pub fn in_plan(plan: &str) -> Vec<String> {
    let mut found = Vec::new();
    // What comes before the first heading is a section whose heading is empty.
    for section in format!("\n{plan}").split("\n#") {
        let (heading, body) = section.split_once('\n').unwrap_or_default();
        let is_about_decisions = prose::words(heading).iter().any(|word| is_listed(word, "decision decisions"));
        for line in prose::lines(body) {
            let line = prose::undecorated(line);
            if is_about_decisions && line.split_whitespace().count() >= FEWEST_WORDS && can_be_kept(&line) {
                found.push(line);
            } else {
                found.extend(prose::sentences(&line).filter(|sentence| is_choice(sentence)).map(str::to_owned));
            }
        }
    }
    found.truncate(MOST_OF_A_PLAN);
    found
}

fn is_choice(sentence: &str) -> bool {
    let is_argued = !reasoned(sentence).reason.is_empty() || CONTRASTS.iter().any(|word| sentence.contains(word));
    after_opening(sentence, &PLAN_OPENINGS).is_some() && is_argued && can_be_kept(sentence)
}

fn can_be_kept(sentence: &str) -> bool {
    sentence.len() <= LONGEST_CHOICE && !sentence.ends_with([':', '?']) && stands_alone(reasoned(sentence).choice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_correction_is_an_order_that_holds_beyond_the_moment() {
        for (prompt, kept) in [
            ("Actually .env is loaded from now on", ".env is loaded from now on"),
            ("no, use pnpm", "Use pnpm"),
            ("Thanks. Never edit `schema.sql` by hand.", "Never edit `schema.sql` by hand."),
            ("ok but use UTC instead of local time", "Use UTC instead of local time"),
            ("Stop using mocks for the database", "Stop using mocks for the database"),
            ("From now on, run the linter before a commit", "From now on, run the linter before a commit"),
        ] {
            assert_eq!(corrections(prompt, Moment::Later), [kept]);
        }
        for prompt in [
            "Use the docs to find it",
            "no, use that one",
            "Never mind",
            "Always worked before you touched the config",
            "no, use a stub for now",
            "No, use Redis?",
        ] {
            assert_eq!(corrections(prompt, Moment::Later), [""; 0], "{prompt}");
        }
        assert_eq!(corrections("use pnpm", Moment::AfterRefusal), ["Use pnpm"]);
        assert_eq!(corrections("Draw a logo. Don't use red.", Moment::First), [""; 0]);
    }

    #[test]
    fn an_answer_is_kept_with_its_question_unless_that_is_about_the_next_move() {
        let of = |question, words, meaning| answered(&Answer { question, words, meaning });
        let text = of("Where do jobs wait?", "Postgres (Recommended)", "No new service").unwrap();
        assert_eq!(reasoned(&text), Reasoned { choice: "Where do jobs wait? Postgres", reason: "No new service" });
        assert_eq!(of("How should I proceed?", "Fix all", ""), None);
        assert_eq!(of("Where do jobs wait?", "What do you suggest?", ""), None);
    }

    #[test]
    fn a_plan_gives_its_decisions_and_not_its_steps() {
        let plan = "# Queue\n\nWe will shard by tenant, since one tenant starves the rest. Edit the worker.\n\n\
            ## Key decisions\n- **Retries** stop after five tries\n\n## Steps\n1. Use the helper in `queue.rs`";
        let expected = ["We will shard by tenant, since one tenant starves the rest.", "Retries stop after five tries"];
        assert_eq!(in_plan(plan), expected);
    }
}
