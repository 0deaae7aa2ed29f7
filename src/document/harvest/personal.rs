//! Tells notes on people from notes on the project.

use super::cues::{has_phrase, is_one_of, labelled, opens_with, plain, subject_words};
use super::pieces::first_line;
use crate::text::word_list::is_listed;

const PREFERRING: &str = "prefers likes dislikes wants hates is has works speaks s name";
/// A heading on people has one of these words, and otherwise only [`AROUND_PERSONS`].
const PERSONS: &str = "user usuario me you myself owner developer human team people contacts colleagues teammates \
    who personal preferences preference prefs preferencias";
const AROUND_PERSONS: &str = "profile identity background bio role members i am is with work working workflow \
    communication collaboration interaction response tool tools tooling editor";
/// With one of these, the preferences are the project's.
const OF_PROJECT: &str = "project patterns decisions conventions technical architecture implementation design";
const PRIVATE_LABELS: &str = "name|full name|user|email|e mail|phone|pronouns|birthday|timezone|time zone";
const PRIVATE_LIFE: &str = "on leave|parental leave|maternity leave|paternity leave|sick leave|on vacation|on holiday";

/// Whether a file's name, without its ending, is one that Claude Code gives to notes on the user.
pub fn is_personal_file(stem: &str) -> bool {
    let is_on_user = |rest: &str| is_listed(rest, "role profile preferences prefs background info identity style");
    let name = plain(stem);
    stem.ends_with(".local") || name == "user" || name.strip_prefix("user ").is_some_and(is_on_user)
}

pub fn is_about_the_user(words: &str) -> bool {
    let opening = plain(first_line(words));
    let opening = opening.strip_prefix("the ").unwrap_or(&opening);
    let mut each = opening.split(' ');
    // "User is redirected to the login page" is about the product's users.
    let is_passive = opening.split(' ').nth(2).is_some_and(|word| word.ends_with("ed"));
    (each.next() == Some("user") && each.next().is_some_and(|verb| is_listed(verb, PREFERRING)) && !is_passive)
        || opens_with(opening, "i prefer|i like|i am|i m|my name|call me")
}

/// Whether a heading in a user's own file is about people. In a project's file, "User" may be a table.
pub fn heads_private_notes(heading: &str, project: &str) -> bool {
    // A name may follow, as in "User: Sam".
    let opening = heading.split([':', '(', '—', '–']).next().unwrap_or(heading);
    let opening = plain(opening.split(" - ").next().unwrap_or(opening));
    // So may one go before, as in "Sam's preferences".
    let opening = opening.split_once(" s ").map_or(&*opening, |(_, owned)| owned);
    let is_on_persons = |word: &String| is_listed(word, PERSONS) || is_listed(word, AROUND_PERSONS);
    let has_any = |list: &str| opening.split(' ').any(|word| is_listed(word, list));
    has_any(PERSONS) && !has_any(OF_PROJECT) && subject_words(opening, project).iter().all(is_on_persons)
}

/// Whether a note in a user's own file tells who someone is, or of their life.
pub fn is_private_note(words: &str) -> bool {
    labelled(words).is_some_and(|(name, _)| is_one_of(&name, PRIVATE_LABELS)) || has_phrase(&plain(words), PRIVATE_LIFE)
}
