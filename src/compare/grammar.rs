//! Guesses where a clause's subject ends and its verb stands, from small words and endings.

use super::lexicon::{GroupKind, Role};
use super::tokens::{Shape, Token, tokens};

/// What follows one of these is a clause of its own, with its own verb.
const SUBORDINATORS: [&str; 9] = ["that", "which", "who", "when", "if", "unless", "before", "after", "until"];
/// Small words that can stand right before a verb.
const BEFORE_VERBS: [&str; 12] =
    ["we", "you", "it", "they", "now", "also", "always", "only", "all", "still", "just", "each"];
const IRREGULAR_PASTS: [&str; 9] = ["chose", "went", "made", "kept", "took", "built", "wrote", "ran", "left"];
const DETERMINERS: [&str; 10] = ["a", "an", "the", "all", "every", "each", "our", "its", "their", "no"];

/// Where the predicate starts. The words before it are the subject, of which an order has none.
///
/// An auxiliary such as "is" marks the place best. Without one, it is the first verb that agrees with the word before
/// it: "the worker retries" or "workers retry".
pub fn predicate_start(tokens: &[Token]) -> usize {
    let main_end = (1..tokens.len()).find(|&at| SUBORDINATORS.contains(&tokens[at].text.as_str()));
    let main = &tokens[..main_end.unwrap_or(tokens.len())];
    if matches!(tokens[0].text.as_str(), "we" | "you" | "always" | "never" | "avoid" | "please") {
        return 0;
    }
    let ends_subject = |token: &Token| token.meaning.role == Role::Auxiliary || token.text == "never";
    if let Some(at) = main.iter().position(ends_subject) {
        return at;
    }
    if is_plainly_an_order(main) {
        return 0;
    }
    let agreeing = (1..main.len()).find(|&at| agrees(main, at) && !is_noun_before_verb(main, at));
    let guessed = || (1..main.len()).find(|&at| looks_like_verb(main, at));
    let after_subordinate = || tokens.iter().position(ends_subject).filter(|_| !may_be_verb(&tokens[0]));
    agreeing.or_else(guessed).or_else(after_subordinate).unwrap_or(0)
}

/// Whether `text` opens with the plain form of a verb, and so can follow "decided to". In doubt it does not.
pub fn is_instruction(text: &str) -> bool {
    let tokens = tokens(text);
    let [first, second, ..] = &tokens[..] else { return false };
    let is_inflected = ends_in_s(first)
        || (first.text.ends_with("ed") && !first.text.ends_with("eed") && first.text != "embed")
        || first.text.ends_with("ing")
        || IRREGULAR_PASTS.contains(&first.text.as_str());
    let opens_text = text.get(..first.text.len()).is_some_and(|start| start.eq_ignore_ascii_case(&first.text));
    // Many verbs are nouns too, as in "Cache entries expire". The real verb then follows before any small word.
    let run_on = tokens.iter().skip(1).take_while(|token| matches!(token.meaning.role, Role::Content | Role::Light));
    let may_follow_plural = |at: usize| ends_in_s(&tokens[at - 1]) && !tokens[at].text.ends_with("ly");
    let has_later_verb = (2..=run_on.count()).any(|at| agrees(&tokens, at) || may_follow_plural(at));
    let is_never_noun = matches!(first.text.as_str(), "use" | "keep" | "put" | "prefer" | "make");
    let is_subject =
        second.meaning.role == Role::Auxiliary || predicate_start(&tokens) > 0 || (has_later_verb && !is_never_noun);
    opens_text && may_be_verb(first) && !is_inflected && !is_subject
}

/// Whether the first word of a predicate is its verb, as "stored" is. "Private" and "enabled" are states.
pub fn is_verb_form(token: &Token, follows_be: bool) -> bool {
    let is_state = token.meaning.entry.is_in(GroupKind::Values);
    let is_participle = (token.text.ends_with("ed") && !is_state) || token.meaning.role == Role::Light;
    token.shape == Shape::Plain && (is_participle || !follows_be)
}

/// "Added …" and "Fixed …" tell of work. "Switched …" and "Dropped …" tell of a choice, and do not count.
pub fn opens_with_past_action(tokens: &[Token]) -> bool {
    let first = &tokens[0];
    let is_choice = matches!(first.meaning.role, Role::Switch | Role::Abandon);
    first.text.ends_with("ed") && !is_choice && predicate_start(tokens) == 0
}

pub fn may_be_verb(token: &Token) -> bool {
    let has_verbs_role = matches!(token.meaning.role, Role::Light | Role::Switch | Role::Abandon | Role::Omit);
    token.shape == Shape::Plain && (token.meaning.entry.is_verb || has_verbs_role)
}

pub fn has_adjective_ending(token: &Token) -> bool {
    ["ed", "ing", "ble", "ive", "ous", "ful", "less", "ly"].iter().any(|ending| token.text.ends_with(ending))
}

pub fn ends_in_s(token: &Token) -> bool {
    token.text.ends_with('s') && !token.text.ends_with("ss") && !token.text.ends_with("us")
}

/// "Use …", "Retry the …", "Switched …".
fn is_plainly_an_order(tokens: &[Token]) -> bool {
    let [first, second, ..] = tokens else { return true };
    let is_only_a_verb = matches!(first.text.as_str(), "use" | "keep" | "put" | "prefer" | "run" | "store" | "make");
    let tells_of_change = matches!(first.meaning.role, Role::Switch | Role::Abandon) && first.text.ends_with("ed");
    is_only_a_verb || tells_of_change || (!ends_in_s(first) && DETERMINERS[..8].contains(&second.text.as_str()))
}

fn agrees(tokens: &[Token], at: usize) -> bool {
    let before = &tokens[at - 1];
    if !may_be_verb(&tokens[at]) || tokens[at].text.ends_with("ing") {
        return false;
    }
    if matches!(before.meaning.role, Role::Filler | Role::Scope) {
        return at > 1 && BEFORE_VERBS.contains(&before.text.as_str());
    }
    ends_in_s(&tokens[at]) != ends_in_s(before) || (before.shape != Shape::Plain && ends_in_s(&tokens[at]))
}

/// As "checks" is in "Health checks run hourly".
fn is_noun_before_verb(tokens: &[Token], at: usize) -> bool {
    let Some(next) = tokens.get(at + 1) else { return true };
    let is_surely_verb = tokens[at].meaning.role == Role::Light && !tokens[at].meaning.entry.is_common;
    let next_is_noun = next.meaning.entry.is_common || next.text.ends_with("ed");
    ends_in_s(&tokens[at]) && !is_surely_verb && agrees(tokens, at + 1) && !next_is_noun
}

/// A word that the lexicon may not know, between a noun and the start of an object.
fn looks_like_verb(tokens: &[Token], at: usize) -> bool {
    let Some(next) = tokens.get(at + 1) else { return false };
    let opens_object = DETERMINERS.contains(&next.text.as_str()) || next.shape != Shape::Plain;
    let is_plain_content = tokens[at].shape == Shape::Plain && tokens[at].meaning.role == Role::Content;
    let follows_noun = tokens[at - 1].meaning.role == Role::Content && !may_be_verb(&tokens[0]);
    is_plain_content && follows_noun && (opens_object || ends_in_s(&tokens[at - 1]) || ends_in_s(&tokens[at]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_subject_ends_where_the_verb_starts() {
        for (text, subject) in [
            ("Search results are cached", "search results"),
            ("The billing worker retries failed invoices", "the billing worker"),
            ("Health checks run hourly", "health checks"),
            ("Lefthook installs the hooks", "lefthook"),
            ("Run tests before a merge", ""),
            ("Retry uploads that are cut short", ""),
        ] {
            let tokens = tokens(text);
            let words: Vec<&str> = tokens[..predicate_start(&tokens)].iter().map(|token| token.text.as_str()).collect();
            assert_eq!(words.join(" "), subject, "{text}");
        }
    }
}
