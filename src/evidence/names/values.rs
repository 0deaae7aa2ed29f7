//! The values that a text states, and the constants that they may belong to.

use super::units::{TIME_UNITS, TimeUnit};
use super::words::{Pause, Setting, Word};
use super::{Form, Name, after, before, descriptions, shapes};
use crate::text::word_list::is_listed;

/// A value belongs to a name no further away than this many words.
const REACH: usize = 8;
/// A number right after one of these says which one is meant, and is no value.
const NUMBERED: &str = "issue issues pr prs ticket bug rfc adr step line section chapter figure phase milestone";
/// Each starts a clause of its own, whose names do not have the values of the clause before.
const CONJUNCTIONS: &str = "before after when while if unless until";
/// Only these stand between a name and a string without quotes: "MODEL is set to small".
const LINKS: &str = "is are be to set defaults stays equals must should currently now always";
/// As in "must always be set to".
const MOST_LINKS: usize = 5;
/// With the power of 1000 or 1024 that each stands for.
const BYTES: [(&str, i32); 3] = [("k kb kib", 1), ("mb mib", 2), ("gb gib", 3)];

/// One way in which the code may write a stated value: "30 seconds" is 30, but also 30000.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Stated(String);

impl Stated {
    pub fn number(number: f64) -> Self {
        // Rounding hides the error of converting a unit.
        Self(((number * 1e6).round() / 1e6).to_string())
    }

    /// A length of time whose unit is known, which no number in another unit equals.
    pub fn seconds(seconds: f64) -> Self {
        Self(format!("{} seconds", Self::number(seconds).0))
    }

    /// A number that a text gives with no unit of time, so that it may count in whichever the code has.
    pub fn in_any_unit(number: f64) -> Self {
        Self(format!("{} units", Self::number(number).0))
    }

    pub fn text(text: &str) -> Self {
        text.parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
            .map_or_else(|| Self(text.to_lowercase()), Self::number)
    }
}

/// Adds a constant for each identifier that has a value near it in its sentence, and for the words that describe a
/// value.
pub fn add(words: &[Word], is_disowned: &[bool], names: &mut Vec<Name>) {
    let mut constants = Constants { words, is_disowned, found: Vec::new() };
    for (at, word) in words.iter().enumerate().filter(|(at, _)| !is_disowned[*at]) {
        if let Some(quoted) = word.quoted_next.filter(|_| is_disowned.get(at + 1) != Some(&true)) {
            constants.add_literal(at + 1, quoted);
        }
        if is_reference(words, at) {
            continue;
        }
        let numbers = numbers_at(words, at);
        let is_version = word.text.starts_with(|first: char| first.is_ascii_digit()) && word.text.contains('.');
        if !numbers.is_empty() {
            constants.add_number(at, &numbers);
        } else if is_version || is_listed(&word.lower, "true false") {
            constants.add_literal(at, word.text);
        } else {
            constants.add_bare_word(at);
        }
    }
    names.extend(constants.found);
}

/// Gathers the constants of one text. Each method takes the position at which a value starts.
struct Constants<'a, 'text> {
    words: &'a [Word<'text>],
    is_disowned: &'a [bool],
    found: Vec<Name>,
}

impl Constants<'_, '_> {
    /// A number may belong to a name on either side of it.
    fn add_number(&mut self, at: usize, numbers: &[Stated]) {
        let words = self.words;
        let sentence = sentence_around(words, at);
        for near in sentence.start..at {
            self.add_named(near, at, numbers);
        }
        let mut is_in_other_clause = false;
        for near in at + 1..sentence.end {
            is_in_other_clause |= words[near].is_among(CONJUNCTIONS);
            // A name that is set apart speaks of the whole sentence: "Wait 5 s before a retry (DELAY)".
            if !is_in_other_clause || before(words, near).is_none() {
                self.add_named(near, at, numbers);
            }
        }
        self.add_described(descriptions::of_number(&words[sentence.clone()], at - sentence.start), numbers);
    }

    /// A string in quotes or backticks, a version or a truth value belongs only to what comes before it.
    fn add_literal(&mut self, at: usize, text: &str) {
        let Some(previous) = at.checked_sub(1) else { return };
        // The punctuation in a string is not the sentence's.
        let is_quoted = self.words[previous].quoted_next.is_some();
        if self.words[previous].pause == Pause::Sentence && !is_quoted {
            return;
        }
        let values = [Stated::text(text)];
        let start = sentence_around(self.words, previous).start;
        for near in start..at {
            self.add_named(near, at, &values);
        }
        if self.words[previous].is_among(LINKS) {
            self.add_described(descriptions::of_string(&self.words[start..at]), &values);
        }
    }

    /// Any word may be a string without its quotes, so it counts only right after "NAME is" or "NAME =".
    fn add_bare_word(&mut self, at: usize) {
        let word = &self.words[at];
        let earlier = &self.words[sentence_around(self.words, at).start..at];
        let links = earlier.iter().rev().take(MOST_LINKS).take_while(|word| word.is_among(LINKS)).count();
        if links == earlier.len() || word.is_among(LINKS) {
            return;
        }
        let ends_clause = after(self.words, at).is_none();
        let is_plain = word.text.chars().all(char::is_alphabetic);
        let values = [Stated::text(word.text)];
        if links > 0 || word.sign_before == Some('=') {
            self.add_named(at - links - 1, at, &values);
        }
        if links > 0 && (ends_clause || !is_plain) {
            self.add_described(descriptions::of_string(earlier), &values);
        }
    }

    /// Adds the word at `near` as a constant with the values at `at`, if it looks like the name of one.
    fn add_named(&mut self, near: usize, at: usize, values: &[Stated]) {
        if self.is_disowned[near] {
            return;
        }
        let word = &self.words[near];
        let mut identifiers = Vec::new();
        shapes::add(word, &mut identifiers);
        let is_assigned = near + 1 == at && word.setting != Setting::Prose;
        let name = match identifiers.last() {
            Some(last) if matches!(last.form, Form::Identifier | Form::ProperName) => last.text.as_str(),
            _ if is_in_capitals(word.text) || is_assigned => word.text,
            _ => return,
        };
        note(Name::new(name, Form::Constant(values.to_vec())), &mut self.found);
    }

    fn add_described(&mut self, descriptions: Vec<String>, values: &[Stated]) {
        for description in descriptions {
            note(Name::new(&description, Form::DescribedConstant(values.to_vec())), &mut self.found);
        }
    }
}

/// Whether the word at `at` is a number that points to something, as in "issue 10" and "#10".
fn is_reference(words: &[Word], at: usize) -> bool {
    let word = &words[at];
    word.setting == Setting::Prose
        && word.text.starts_with(|first: char| first.is_ascii_digit())
        && (word.sign_before == Some('#') || before(words, at).is_some_and(|previous| previous.is_among(NUMBERED)))
}

/// Adds `new`, or its values to a recent name of the same text. The constant holds while it has any of them.
fn note(new: Name, constants: &mut Vec<Name>) {
    const RECENT: usize = 64;
    let known = constants.iter_mut().rev().take(RECENT).find(|known| known.text == new.text);
    match (known.map(|known| &mut known.form), &new.form) {
        (
            Some(Form::Constant(values) | Form::DescribedConstant(values)),
            Form::Constant(more) | Form::DescribedConstant(more),
        ) => {
            values.extend(more.iter().cloned());
        }
        _ => constants.push(new),
    }
}

fn is_in_capitals(word: &str) -> bool {
    word.len() > 2 && word.bytes().all(|byte| byte.is_ascii_uppercase())
}

/// The words within reach of the one at `at`, in its sentence.
fn sentence_around(words: &[Word], at: usize) -> std::ops::Range<usize> {
    let goes_on = |word: &&Word| word.pause != Pause::Sentence;
    let earlier = words[..at].iter().rev().take(REACH).take_while(goes_on).count();
    let later = words[at..words.len() - 1].iter().take(REACH).take_while(goes_on).count();
    at - earlier..at + later + 1
}

/// The number at `at`, as it is and in each other unit that code might count it in.
fn numbers_at(words: &[Word], at: usize) -> Vec<Stated> {
    let text = &words[at].lower;
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit()) {
        return Vec::new();
    }
    let end =
        text.len() - unsigned.trim_start_matches(|next: char| next.is_ascii_digit() || ".,_".contains(next)).len();
    let Ok(number) = text[..end].replace([',', '_'], "").parse::<f64>() else { return Vec::new() };
    let unit = match text[end..].trim_start_matches('-') {
        "" => after(words, at).map_or("", |next| &next.lower),
        attached => attached,
    };
    let mut numbers = vec![number];
    let mut as_duration = Stated::in_any_unit(number);
    if let Some(TimeUnit { seconds, .. }) = TimeUnit::named(unit).or_else(|| TimeUnit::abbreviated(unit)) {
        as_duration = Stated::seconds(number * seconds);
        let scaled = TIME_UNITS.iter().map(|other| number * seconds / other.seconds);
        numbers.extend(scaled.filter(|scaled| *scaled >= 1.0 || unit.starts_with("m")));
    }
    if let Some((_, power)) = BYTES.iter().find(|(names, _)| is_listed(unit, names)) {
        numbers.extend([number * 1000_f64.powi(*power), number * 1024_f64.powi(*power)]);
    }
    numbers.into_iter().map(Stated::number).chain([as_duration]).collect()
}
