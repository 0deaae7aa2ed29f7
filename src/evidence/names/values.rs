//! The values that a text states, and the constants that they may belong to.

use super::words::{Pause, Setting, Word};
use super::{Form, Name, after, shapes};

/// A value belongs to a name no further away than this many words.
const REACH: usize = 8;
/// A constant is described by at most this many words, as in "max upload size".
const LONGEST_DESCRIPTION: usize = 3;
/// Words that join a description to its value, or that describe nothing.
const FILLERS: &str = "a an the is are be of to at by in on for and or it its we our has have set stays stay \
    must should defaults default capped limited fixed equals currently now always only exactly most least up than with \
    after every per use uses keep keeps";

const SECONDS: [(&str, f64); 5] = [
    ("ms millisecond milliseconds", 0.001),
    ("s sec secs second seconds", 1.0),
    ("m min mins minute minutes", 60.0),
    ("h hr hrs hour hours", 3600.0),
    ("d day days", 86_400.0),
];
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

/// Adds a constant for each identifier that has a value near it in its sentence, and for the words around a number.
pub fn add(words: &[Word], is_disowned: &[bool], names: &mut Vec<Name>) {
    let mut constants: Vec<Name> = Vec::new();
    for at in (0..words.len()).filter(|&at| !is_disowned[at]) {
        let numbers = numbers_at(words, at);
        let word = &words[at];
        let is_literal = word.is_quoted || word.setting == Setting::Alone || matches!(&*word.lower, "true" | "false");
        let is_version = word.text.starts_with(|first: char| first.is_ascii_digit()) && word.text.contains('.');
        let values = match &numbers[..] {
            [] if is_literal || is_version => vec![Stated::text(word.text)],
            [] => continue,
            _ => numbers.clone(),
        };
        for near in sentence_around(words, at).filter(|&near| near != at && !is_disowned[near]) {
            let mut identifiers = Vec::new();
            shapes::add(&words[near], &mut identifiers);
            let last = identifiers.pop().filter(|name| matches!(name.form, Form::Identifier | Form::ProperName));
            let capitals = || is_in_capitals(words[near].text).then(|| words[near].text.to_owned());
            let assigned =
                || (near + 1 == at && words[near].setting != Setting::Prose).then(|| words[near].text.to_owned());
            // A word in backticks is a value only of what comes before it.
            if let Some(name) = last.map(|name| name.text).or_else(capitals).or_else(assigned)
                && (!numbers.is_empty() || near < at)
            {
                note(Name::new(&name, Form::Constant(values.clone())), &mut constants);
            }
        }
        if !numbers.is_empty() {
            for description in descriptions(words, at) {
                note(Name::new(&description, Form::DescribedConstant(numbers.clone())), &mut constants);
            }
        }
    }
    names.extend(constants);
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
    if !text.starts_with(|first: char| first.is_ascii_digit()) {
        return Vec::new();
    }
    let end = text.find(|next: char| !next.is_ascii_digit() && !".,_".contains(next)).unwrap_or(text.len());
    let Ok(number) = text[..end].replace([',', '_'], "").parse::<f64>() else { return Vec::new() };
    let unit = match text[end..].trim_start_matches('-') {
        "" => after(words, at).map_or("", |next| &next.lower),
        attached => attached,
    };
    let mut numbers = vec![number];
    let mut as_duration = Stated::in_any_unit(number);
    if let Some((_, seconds)) = SECONDS.iter().find(|(names, _)| super::words::is_listed(unit, names)) {
        as_duration = Stated::seconds(number * seconds);
        let scaled = SECONDS.iter().map(|(_, other)| number * seconds / other);
        numbers.extend(scaled.filter(|scaled| *scaled >= 1.0 || unit.starts_with("m")));
    }
    if let Some((_, power)) = BYTES.iter().find(|(names, _)| super::words::is_listed(unit, names)) {
        numbers.extend([number * 1000_f64.powi(*power), number * 1024_f64.powi(*power)]);
    }
    numbers.into_iter().map(Stated::number).chain([as_duration]).collect()
}

/// The runs of plain words that may describe the number at `at`: "pool size" in "the pool size is 10", and "retries"
/// in "at most 3 retries".
fn descriptions(words: &[Word], at: usize) -> Vec<String> {
    let is_describing = |word: &&Word| {
        word.setting == Setting::Prose
            && word.text.len() > 2
            && word.text.bytes().all(|byte| byte.is_ascii_alphabetic())
            && !word.is_among(FILLERS)
    };
    let sentence = sentence_around(words, at);
    let earlier = words[sentence.start..at].iter().rev().skip_while(|word| word.is_among(FILLERS));
    let earlier: Vec<&str> =
        earlier.take_while(is_describing).take(LONGEST_DESCRIPTION).map(|word| &*word.lower).collect();
    let later = words[at + 1..sentence.end].iter().filter(|_| words[at].pause == Pause::None);
    let later: Vec<&str> = later.take_while(is_describing).take(LONGEST_DESCRIPTION).map(|word| &*word.lower).collect();
    let mut descriptions = Vec::new();
    for length in 1..=earlier.len() {
        descriptions.push(earlier[..length].iter().rev().copied().collect::<Vec<_>>().join(" "));
    }
    // "Timeouts are 3 seconds" describes `timeout`.
    let singulars: Vec<String> =
        descriptions.iter().filter_map(|plural| plural.strip_suffix('s')).map(str::to_owned).collect();
    descriptions.extend(singulars);
    // The first of the later words may be a unit, as in "a 30 second timeout".
    for start in 0..later.len().min(2) {
        descriptions.extend((start + 1..=later.len()).map(|end| later[start..end].join(" ")));
    }
    descriptions
}
