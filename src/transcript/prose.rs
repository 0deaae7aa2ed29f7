//! The sentences of a message, and whether one can be lifted out of it.

use std::collections::HashSet;

use crate::document::outline::marker_length;
use crate::document::sentences;
use crate::text::normalize::without_links;
use crate::text::word_list::is_listed;

/// A sentence that starts with one of these leans on the one before it.
const LEANING_STARTS: &str = "it it's its they they're that that's this these those both here here's so but and then";
/// These point at something outside the sentence, wherever they stand.
const POINTING_WORDS: &str = "these those above below following here";
/// These do so unless the sentence has named something for them to stand for.
const PRONOUNS: &str = "it them this that";
/// A pronoun among so many first words has nothing before it to stand for.
const WORDS_BEFORE_A_NOUN: usize = 3;
/// After one of these, "that" is no pronoun.
const BEFORE_A_CLAUSE: &str = "agreed decided discovered ensure found is learned means note out so sure was";
/// `this repo` points at nothing but the project, and an entry names its branch.
const PROJECT_WORDS: &str = "repo repository project codebase branch";

/// These say nothing of what a text is about.
const COMMON_WORDS: &str = "about after all also and any are because been before but can could did does doesn't don't \
    for from had has have how into isn't it's its just let let's more not now only our should still than that that's \
    the their them then there they this use used uses using was wasn't were what when which while why will with would \
    you your";
/// A term is the start of a word, which is the same in most of the word's forms.
const LONGEST_TERM: usize = 6;
const SHORTEST_TERM: usize = 3;

/// The lines of running text and of lists, without their bullets. Quotations, tables, headings and code state nothing.
pub fn lines(message: &str) -> impl Iterator<Item = &str> {
    let mut in_fence = false;
    message.lines().filter_map(move |line| {
        let start = line.trim_start();
        in_fence ^= start.starts_with("```");
        let is_prose = !in_fence && !start.starts_with(['>', '|', '#']) && !start.starts_with("```");
        is_prose.then(|| &line[marker_length(line).unwrap_or(0)..])
    })
}

pub fn sentences(message: &str) -> impl Iterator<Item = &str> {
    lines(message).flat_map(|line| sentences::spans(line).into_iter().map(|span| &line[span]))
}

/// `sentence` without bold type, the targets of links, and pictures at either end.
pub fn undecorated(sentence: &str) -> String {
    let is_picture = |character: char| character >= '\u{2190}' && !character.is_alphanumeric() && character != '。';
    let plain = without_links(sentence).replace("**", "").replace('’', "'");
    plain.trim_matches(|character: char| character.is_whitespace() || is_picture(character)).to_owned()
}

/// Its words in lower case, without the punctuation around them.
pub fn words(text: &str) -> Vec<String> {
    let bare = text.split_whitespace().map(|word| word.trim_matches(|character: char| !character.is_alphanumeric()));
    bare.filter(|word| !word.is_empty()).map(|word| word.to_lowercase().replace('’', "'")).collect()
}

/// What `text` is about, to compare with another.
pub fn terms(text: &str) -> HashSet<String> {
    let lower = text.to_lowercase().replace('’', "'");
    let words = lower.split(|character: char| !character.is_alphanumeric() && character != '\'');
    let telling = words.filter(|word| word.len() >= SHORTEST_TERM && !is_listed(word, COMMON_WORDS));
    let without_ending = |word: &'_ str| -> String {
        let stem = ["ing", "ed", "es", "s", "e"].iter().find_map(|ending| word.strip_suffix(ending));
        stem.filter(|stem| stem.len() >= SHORTEST_TERM).unwrap_or(word).chars().take(LONGEST_TERM).collect()
    };
    telling.map(without_ending).collect()
}

/// Whether `other` has two thirds of the terms of `text`, and so says what that does.
pub fn is_covered(text: &str, other: &str) -> bool {
    let wanted = terms(text);
    !wanted.is_empty() && 3 * wanted.intersection(&terms(other)).count() >= 2 * wanted.len()
}

/// Whether `text` is largely in another script than the Latin one, so that rules about English words do not apply.
pub fn is_foreign(text: &str) -> bool {
    2 * text.bytes().filter(|byte| !byte.is_ascii()).count() > text.len()
}

/// `text` with a full stop, unless it has an ending.
pub fn as_sentence(text: &str) -> String {
    if text.is_empty() || text.ends_with(['.', '!', '?', '…', '。']) {
        text.to_owned()
    } else {
        format!("{}.", text.trim_end_matches(':'))
    }
}

/// Whether a reader who has not seen the conversation can tell what the sentence is about.
pub fn stands_alone(sentence: &str) -> bool {
    let words = words(sentence);
    let points_outside = |at: usize| {
        let word = words[at].as_str();
        let means_project = words.get(at + 1).is_some_and(|next| is_listed(next, PROJECT_WORDS));
        let opens_clause = word == "that" && at > 0 && is_listed(&words[at - 1], BEFORE_A_CLAUSE);
        let lacks_noun = (at < WORDS_BEFORE_A_NOUN && !opens_clause) || word == "this";
        is_listed(word, POINTING_WORDS) || (is_listed(word, PRONOUNS) && lacks_noun && !means_project)
    };
    words.first().is_some_and(|first| !is_listed(first, LEANING_STARTS)) && !(0..words.len()).any(points_outside)
}

/// Whether the sentence ends where more must follow, as one does that leads into a list.
pub fn breaks_off(sentence: &str) -> bool {
    words(sentence).last().is_some_and(|last| is_listed(last, "a and are as by for from in is like of on the to with"))
}

/// `text` without the first of `openings` that it starts with as whole words, in any letter case.
pub fn after_opening<'a>(text: &'a str, openings: &[&str]) -> Option<&'a str> {
    openings.iter().find_map(|opening| {
        let (start, rest) = text.split_at_checked(opening.len())?;
        let is_whole = !rest.starts_with(|next: char| next.is_alphanumeric() || next == '\'');
        (start.eq_ignore_ascii_case(opening) && is_whole).then(|| without_pause(rest))
    })
}

/// `text` without any run of `openings`.
pub fn without_openings<'a>(mut text: &'a str, openings: &[&str]) -> &'a str {
    while let Some(rest) = after_opening(text, openings) {
        text = rest;
    }
    text
}

/// The dot of `.env` is no pause.
fn without_pause(text: &str) -> &str {
    text.trim_start_matches(|character| ",.!:;".contains(character))
        .trim_start()
        .trim_start_matches(['—', '–'])
        .trim_start()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_that_points_outside_itself_does_not_stand_alone() {
        for sentence in ["It was the cache.", "Fix these tests", "Don't do that", "Move the tax code to this file"] {
            assert!(!stands_alone(sentence), "{sentence}");
        }
        for sentence in [
            "We decided that jobs retry",
            "Use pnpm in this repo",
            "Load the cache lazily, as it is large",
            "`main` is protected",
        ] {
            assert!(stands_alone(sentence), "{sentence}");
        }
    }

    #[test]
    fn an_opening_is_a_whole_word() {
        assert_eq!(without_openings("OK, no. Use pnpm", &["no", "ok"]), "Use pnpm");
        assert_eq!(after_opening("Nothing works", &["no"]), None);
        assert_eq!(undecorated("✅ **Fixed** [tax.rs](src/tax.rs). 🎉"), "Fixed tax.rs.");
    }
}
