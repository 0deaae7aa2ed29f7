//! The plain words that may stand for a constant, as "pool size" does for `POOL_SIZE`.
//!
//! They must be the statement's whole subject, or nearly: "the load balancer timeout" is not the code's `TIMEOUT`.

use super::words::{Pause, Setting, Word};

/// A constant is described by at most this many words, as in "max file upload size".
const LONGEST_DESCRIPTION: usize = 4;
/// Words that join a description to its value, or that describe nothing.
const FILLERS: &str = "a an the is are be of to at by in on for and or it its we our has have set stays stay \
    must should defaults default capped limited fixed equals currently now always only exactly most least up than with \
    after every per use uses keep keeps";
/// A subject starts after one of these, as it does after a filler.
const CLAUSE_OPENERS: &str = "that because so but since when if as while";
/// At the start of a subject, these do not make it someone else's.
const GENERAL_QUALIFIERS: &str = "test global overall current standard";
/// These bound a quantity without saying which.
const BOUNDS: &str = "max maximum min minimum limit count";
const CHARACTERS: &str = "characters chars";

/// What may describe the string that follows `earlier`.
pub fn of_string(earlier: &[Word]) -> Vec<String> {
    of_subject(&subject(earlier))
}

/// What may describe the number at `at`: "pool size" in "the pool size is 10", and "retries" in "at most 3 retries".
pub fn of_number(sentence: &[Word], at: usize) -> Vec<String> {
    let subject = subject(&sentence[..at]);
    let mut descriptions = of_subject(&subject);
    if sentence[at].pause != Pause::None {
        return descriptions;
    }
    let later = sentence[at + 1..].iter().take_while(|word| is_describing(word));
    let later: Vec<&Word> = later.take(LONGEST_DESCRIPTION).collect();
    if later.first().is_some_and(|unit| unit.is_among(CHARACTERS)) {
        descriptions.extend(of_length(&sentence[..at]));
    }
    // In "the load balancer has a 30 second timeout", one word is too little of what is said.
    let shortest = if subject.len() > 1 { 2 } else { 1 };
    // The first of the later words may be a unit.
    for start in 0..later.len().min(2) {
        descriptions.extend((start + shortest..=later.len()).map(|end| joined(&later[start..end])));
    }
    descriptions
}

/// "Names are cut to 32 characters" describes `NAME_LENGTH`. `earlier` is what comes before the number.
fn of_length(earlier: &[Word]) -> Vec<String> {
    let verb = earlier.iter().rposition(|word| word.is_among("is are be")).unwrap_or(earlier.len());
    let mut descriptions = Vec::new();
    for measured in of_subject(&subject(&earlier[..verb])) {
        descriptions.extend(["length", "len", "chars"].map(|measure| format!("{measured} {measure}")));
    }
    descriptions
}

/// The last words of `earlier` that belong together, without the fillers that lead from them to the value.
fn subject<'a, 'text>(earlier: &'a [Word<'text>]) -> Vec<&'a Word<'text>> {
    let mut subject = Vec::new();
    for word in earlier.iter().rev().skip_while(|word| word.is_among(FILLERS)) {
        if word.pause != Pause::None && !subject.is_empty() {
            break;
        }
        // "Stripe default timeout" is one subject.
        if word.is_among("default") {
            continue;
        }
        if word.is_among(FILLERS) || word.is_among(CLAUSE_OPENERS) {
            break;
        }
        subject.push(word);
    }
    subject.reverse();
    subject
}

/// The whole subject, and the subject without a first word that can be spared. Each comes in the singular too.
fn of_subject(subject: &[&Word]) -> Vec<String> {
    let Some((first, rest)) = subject.split_first() else { return Vec::new() };
    let mut readings = vec![subject];
    // "The database pool size" may be `POOL_SIZE`. A word with a capital may well be another product.
    let is_rest_telling = rest.iter().filter(|word| !word.is_among(BOUNDS)).count() > 1;
    if first.is_among(GENERAL_QUALIFIERS) || (is_rest_telling && is_describing(first) && first.text == first.lower) {
        readings.push(rest);
    }
    let mut descriptions = Vec::new();
    for reading in readings {
        let is_plain = reading.iter().all(|word| is_plain(word)) && reading.iter().any(|word| is_describing(word));
        if is_plain && reading.len() <= LONGEST_DESCRIPTION {
            let description = joined(reading);
            descriptions.extend(description.strip_suffix('s').map(str::to_owned));
            descriptions.push(description);
        }
    }
    descriptions
}

fn is_plain(word: &Word) -> bool {
    word.setting == Setting::Prose && word.text.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn is_describing(word: &Word) -> bool {
    is_plain(word) && word.text.len() > 2 && !word.is_among(FILLERS)
}

fn joined(words: &[&Word]) -> String {
    words.iter().map(|word| word.lower.as_str()).collect::<Vec<_>>().join(" ")
}
