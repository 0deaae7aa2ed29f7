//! The literal value that code gives a name, in whatever language.

use std::ops::Range;

use super::is_in_identifier;
use super::kinds::Role;
use crate::evidence::names::{Stated, TimeUnit};
use crate::text::word_list::is_listed;

/// A definition that goes on for longer is no plain value.
const LONGEST_DEFINITION: usize = 160;
/// Parts of a constant's name that a description of it may leave out.
const UNSPOKEN_PARTS: &str = "default max maximum min minimum num count limit k in ms millis s sec secs seconds mins \
    minutes hours days bytes kb mb";
/// Words besides units that may stand around a number without changing it.
const WRAPPERS: &str = "duration from of time std core timedelta datetime span new some as const u i f l usize size \
    int long float double to unit chrono interval";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Value {
    /// For a reader: the bare number or string, or the expression as it is written.
    pub shown: String,
    /// What it comes to. A duration has several.
    pub meanings: Vec<Stated>,
}

impl Value {
    pub fn is_among(&self, stated: &[Stated]) -> bool {
        self.meanings.iter().any(|meaning| stated.contains(meaning))
    }
}

/// The whole identifier around `found`.
pub fn identifier_around(code: &[u8], found: Range<usize>) -> Range<usize> {
    let is_part = |byte: &&u8| is_in_identifier(**byte);
    let earlier = code[..found.start].iter().rev().take(LONGEST_DEFINITION).take_while(is_part).count();
    let later = code[found.end..].iter().take(LONGEST_DEFINITION).take_while(is_part).count();
    found.start - earlier..found.end + later
}

/// Whether lower-case words such as "pool size" describe `identifier`. One word alone describes only a name in
/// capitals or a key in a file of settings, as there are too many variables called `size`.
pub fn describes(description: &str, identifier: &str, role: &Role) -> bool {
    if !description.contains(' ') && identifier.contains(char::is_lowercase) && !role.is_settings {
        return false;
    }
    let spoken = |part: &&str| !is_listed(part, UNSPOKEN_PARTS);
    let parts = parts_of(identifier);
    let described: Vec<&str> = description.split(' ').filter(spoken).collect();
    !described.is_empty() && parts.iter().map(String::as_str).filter(spoken).eq(described)
}

/// The words of `poolSize` or `POOL_SIZE`, in lower case.
pub fn parts_of(identifier: &str) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    let mut previous = '_';
    for character in identifier.chars() {
        if character.is_alphanumeric() {
            let starts_part = !previous.is_alphanumeric() || (character.is_uppercase() && previous.is_lowercase());
            match parts.last_mut() {
                Some(part) if !starts_part => part.extend(character.to_lowercase()),
                _ => parts.push(character.to_lowercase().collect()),
            }
        }
        previous = character;
    }
    parts
}

/// The value that a file gives the name at `name`. In settings, a string needs no quotes.
pub fn value_of(role: &Role, code: &[u8], name: Range<usize>) -> Option<Value> {
    literal_of(code, name.clone()).or_else(|| role.is_settings.then(|| bare_word(code, name))?)
}

/// The literal that the name at `name` is given there, as in `X = 3`, `X: u32 = 3`, `"X": 3` or `#define X 3`.
fn literal_of(code: &[u8], name: Range<usize>) -> Option<Value> {
    let rest = String::from_utf8_lossy(&code[name.end..code.len().min(name.end + LONGEST_DEFINITION)]);
    let earlier = code[..name.start].trim_ascii_end();
    // PHP's `define('X', 3)`.
    if earlier.ends_with(b"define('") || earlier.ends_with(b"define(\"") {
        return evaluate(rest.trim_start_matches(['"', '\'']).strip_prefix(',')?.trim_start());
    }
    if earlier.ends_with(b"#define") || earlier.ends_with(b"@") {
        return evaluate(rest.trim_start_matches([' ', '\t', '=']));
    }
    let rest = rest.trim_start_matches(['"', '\'']).trim_start_matches([' ', '\t']);
    let is_in_type = |next: char| next.is_alphanumeric() || " \t:_<>[]&'.?|*".contains(next);
    match rest.split_once('=') {
        Some((_, value)) if value.starts_with('=') => None,
        // A comparison or an update such as `*=` ends in its own sign.
        Some((between, value)) if between.chars().all(is_in_type) && is_type(between.trim()) => {
            evaluate(value.trim_start_matches('>').trim_start())
        }
        _ => evaluate(rest.strip_prefix(':')?.trim_start_matches([' ', '\t'])),
    }
}

/// The word that stands alone after `name:` or `name =`.
fn bare_word(code: &[u8], name: Range<usize>) -> Option<Value> {
    let rest = String::from_utf8_lossy(&code[name.end..code.len().min(name.end + LONGEST_DEFINITION)]);
    let word = rest.lines().next()?.trim_start().strip_prefix([':', '='])?.trim();
    let is_word = word.starts_with(char::is_alphanumeric)
        && word.chars().all(|next| next.is_alphanumeric() || "._-".contains(next));
    is_word.then(|| Value { shown: word.to_owned(), meanings: vec![Stated::text(word)] })
}

/// Whether `between`, which stands between a name and `=`, leaves that an assignment to the name.
fn is_type(between: &str) -> bool {
    matches!(between, "" | ":" | "?")
        || (between.starts_with(':') && !between.starts_with("::") && !between.ends_with(['*', '|', '&', '<']))
        || (between.starts_with(char::is_alphabetic)
            && between.chars().all(|next| next.is_alphanumeric() || next == '.'))
}

/// The literal that `source` starts with: a string, a truth value, or a product of numbers with at most a unit.
fn evaluate(source: &str) -> Option<Value> {
    // A pattern is often a raw string.
    let source = source.strip_prefix('r').filter(|rest| rest.starts_with(['"', '\''])).unwrap_or(source);
    if let Some(quote) = source.chars().next().filter(|first| matches!(first, '"' | '\'')) {
        let (text, _) = source[1..].split_once(quote).filter(|(text, _)| !text.contains('\n') && !text.is_empty())?;
        return Some(Value { shown: format!("\"{text}\""), meanings: vec![Stated::text(text)] });
    }
    let expression = first_expression(source);
    let is_version =
        expression.matches('.').count() > 1 && expression.chars().all(|next| next.is_numeric() || next == '.');
    if is_version || is_listed(&expression.to_lowercase(), "true false") {
        return Some(Value { shown: expression.to_owned(), meanings: vec![Stated::text(expression)] });
    }
    let mut numbers = Vec::new();
    let mut seconds = None;
    for token in expression.split([' ', '\t', '*', '(', ')', ':', '=']).filter(|token| !token.is_empty()) {
        let (number, words) = leading_number(token);
        // In `2 * 60 -1` the sign subtracts.
        if token.starts_with('-') && !numbers.is_empty() {
            return None;
        }
        numbers.extend(number);
        if !words.chars().all(|next| next.is_alphanumeric() || "._".contains(next)) {
            return None;
        }
        for word in parts_of(words) {
            let word = word.trim_end_matches(|last: char| last.is_ascii_digit());
            let is_suffix = number.is_some() && TimeUnit::abbreviated(word).is_some();
            match TimeUnit::named(word) {
                Some(unit) => seconds = Some(unit.seconds),
                None if is_listed(word, WRAPPERS) || is_suffix => {}
                None => return None,
            }
        }
    }
    if numbers.is_empty() || (numbers.len() > 1 && !expression.contains('*')) {
        return None;
    }
    let product: f64 = numbers.iter().product();
    let meanings = match seconds.map(|length| product * length) {
        Some(seconds) => vec![Stated::seconds(seconds), Stated::in_any_unit(seconds), Stated::in_any_unit(product)],
        None => vec![Stated::number(product)],
    };
    Some(Value { shown: expression.to_owned(), meanings })
}

/// Up to the end of the line, statement or argument.
fn first_expression(source: &str) -> &str {
    let mut depth = 0;
    for (at, character) in source.char_indices() {
        match character {
            '(' => depth += 1,
            ')' if depth > 0 => depth -= 1,
            '\n' | '\r' | ';' | ',' | ')' | '}' | ']' | '"' | '\'' => return source[..at].trim(),
            _ => {}
        }
    }
    source.trim()
}

/// The number that `token` starts with, and the rest, such as the `u64` of `30u64`.
fn leading_number(token: &str) -> (Option<f64>, &str) {
    let unsigned = token.strip_prefix('-').unwrap_or(token);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit()) {
        return (None, token);
    }
    let rest = unsigned.trim_start_matches(|next: char| next.is_ascii_digit() || "._".contains(next));
    let end = token.len() - rest.len();
    (token[..end].replace('_', "").trim_end_matches('.').parse().ok(), &token[end..])
}
