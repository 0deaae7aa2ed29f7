//! The built-in rules, the user's patterns and the texts removed with `brain redact`, applied together.

use std::borrow::Cow;
use std::ops::Range;

use super::secrets::{self, REDACTED, Secret};
use super::{Banned, spans, stand_ins};
use crate::error::{Error, Result};
use crate::text::hash;

/// Raise it when the built-in rules find more, or more is redacted. What is stored is then cleaned again.
const RULES_VERSION: u32 = 2;

#[derive(Debug)]
pub struct Redactor {
    patterns: Vec<regex::Regex>,
    banned: Vec<Banned>,
    fingerprint: u64,
}

/// A stretch of text that has to go.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hit {
    pub span: Range<usize>,
    pub rule: Rule,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// Built in. This is the only kind that a user can overrule for one line.
    Secret { kind: &'static str, is_doubtful: bool },
    /// A pattern of the `redact` setting, counted from 1.
    Pattern(usize),
    /// A text removed with `brain redact`.
    Removed,
}

impl Rule {
    pub fn is_built_in(self) -> bool {
        matches!(self, Rule::Secret { .. })
    }

    /// Whether the hit is a credential wherever it stands, as a vendor's key is.
    pub(super) fn is_certain_secret(self) -> bool {
        matches!(self, Rule::Secret { is_doubtful: false, .. })
    }

    /// Says what was found without showing it.
    pub fn describe(self) -> String {
        match self {
            Rule::Secret { kind, .. } => kind.to_owned(),
            Rule::Pattern(number) => format!("a match of your `redact` pattern {number}"),
            Rule::Removed => "a text that you removed with `brain redact`".to_owned(),
        }
    }
}

impl Redactor {
    pub fn new(patterns: &[String], banned: Vec<Banned>) -> Result<Self> {
        let fingerprint = hash(format!("{RULES_VERSION} {patterns:?} {banned:?}"));
        let mut compiled = Vec::new();
        for (number, pattern) in (1..).zip(patterns) {
            // The pattern itself may spell out a secret, so the message gives only its place.
            let refused = |cause: &str| {
                Error::new(format!("`redact` pattern {number} in the settings {cause}"))
                    .hint("Correct it; nothing is imported or saved until then.")
            };
            let regex = regex::Regex::new(pattern).map_err(|_| refused("is not a valid regular expression"))?;
            if regex.is_match("") {
                return Err(refused("matches empty text"));
            }
            compiled.push(regex);
        }
        Ok(Self { patterns: compiled, banned, fingerprint })
    }

    /// Whether it was made from exactly these.
    pub fn has_rules(&self, patterns: &[String], banned: &[Banned]) -> bool {
        self.patterns.iter().map(regex::Regex::as_str).eq(patterns) && self.banned == banned
    }

    /// Changes whenever the rules do.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// Everything that has to go, in order. Hits of different rules may overlap.
    pub fn find(&self, text: &str) -> Vec<Hit> {
        let plain = secrets::View::without_colours(text);
        let mut hits = self.find_by_own_rules(&plain.text);
        hits.extend(secrets::find(&plain.text).into_iter().map(Hit::from));
        for hit in &mut hits {
            hit.span = plain.original(&hit.span);
        }
        hits.sort_by_key(|hit| hit.span.start);
        hits
    }

    fn find_by_own_rules(&self, text: &str) -> Vec<Hit> {
        let mut hits = Vec::new();
        for (number, pattern) in (1..).zip(&self.patterns) {
            let matches = pattern.find_iter(text).filter(|found| !found.is_empty());
            hits.extend(matches.map(|found| Hit { span: found.range(), rule: Rule::Pattern(number) }));
        }
        for banned in &self.banned {
            hits.extend(banned.find_in(text).map(|span| Hit { span, rule: Rule::Removed }));
        }
        // No rule eats into the mark that an earlier pass left, so redacting twice changes nothing.
        if hits.is_empty() { hits } else { Hit::parts_outside(hits, &stand_ins::spans(text)) }
    }

    pub fn finds_anything_in(&self, text: &str) -> bool {
        !self.find(text).is_empty()
    }

    pub fn redacted<'a>(&self, text: &'a str) -> Cow<'a, str> {
        Hit::replace_all(text, &self.find(text))
    }

    pub fn apply(&self, text: &mut String) {
        if let Cow::Owned(redacted) = self.redacted(text) {
            *text = redacted;
        }
    }

    /// Replaces each part of a path or address that has a hit by its stand-in, so that it still names one place.
    pub fn apply_to_path(&self, path: &mut String) {
        let hits = self.find(path);
        if hits.is_empty() {
            return;
        }
        let mut result = String::new();
        let mut start = 0;
        for piece in path.split_inclusive(['/', '\\']) {
            let name = piece.trim_end_matches(['/', '\\']);
            let end = start + name.len();
            if !name.is_empty() && hits.iter().any(|hit| hit.span.start < end && start < hit.span.end) {
                result += &stand_ins::stand_in_for(name);
                result += &piece[name.len()..];
            } else {
                result += piece;
            }
            start += piece.len();
        }
        *path = result;
    }
}

impl From<Secret> for Hit {
    fn from(Secret { span, kind, is_doubtful }: Secret) -> Self {
        Self { span, rule: Rule::Secret { kind, is_doubtful } }
    }
}

impl Hit {
    /// The parts of `hits` that lie outside `kept`, which is in order and has no overlaps.
    pub(super) fn parts_outside(hits: Vec<Hit>, kept: &[Range<usize>]) -> Vec<Hit> {
        let mut parts = Vec::new();
        for Hit { span, rule } in hits {
            parts.extend(spans::outside(span, kept).into_iter().map(|span| Hit { span, rule }));
        }
        parts.sort_by_key(|hit| hit.span.start);
        parts
    }

    /// `text` with the mark in place of each of `hits`, which are in order.
    pub fn replace_all<'a>(text: &'a str, hits: &[Hit]) -> Cow<'a, str> {
        replace(text, hits, |_, _| {})
    }

    /// The same, but every line stays where it was.
    pub fn replace_keeping_lines<'a>(text: &'a str, hits: &[Hit]) -> Cow<'a, str> {
        replace(text, hits, |hidden, result| result.extend(hidden.matches(['\r', '\n'])))
    }
}

/// Hits that overlap share one mark. `after_mark` is given each stretch that is hidden, and the result so far.
fn replace<'a>(text: &'a str, hits: &[Hit], after_mark: impl Fn(&str, &mut String)) -> Cow<'a, str> {
    if hits.is_empty() {
        return text.into();
    }
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for Hit { span, .. } in hits {
        if span.start >= done {
            result += &text[done..span.start];
            result += REDACTED;
        }
        if span.end > done {
            after_mark(&text[span.start.max(done)..span.end], &mut result);
            done = span.end;
        }
    }
    (result + &text[done..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redactor(patterns: &[&str], banned: &str) -> Redactor {
        let patterns: Vec<String> = patterns.iter().map(|pattern| pattern.to_string()).collect();
        Redactor::new(&patterns, Banned::every_form_of(banned)).unwrap()
    }

    #[test]
    fn all_three_kinds_of_rule_apply_and_overlaps_share_a_mark() {
        let redactor = redactor(&[r"case-\d+"], "47 at Bluebird");
        let text = "case-47 AT BLUEBIRD, postgres://app:hunter2@db";
        assert_eq!(redactor.redacted(text), "[redacted], postgres://app:[redacted]@db");
    }

    #[test]
    fn colour_codes_hide_nothing() {
        let redactor = redactor(&[r"case-\d+"], "Bluebird");
        let coloured = [
            ("\x1b[34;1m\"password\"\x1b[0m: \x1b[0;32m\"Kq7vRm2xPz9L\"\x1b[0m", "Kq7v"),
            ("\x1b[01;31m\x1b[KDB_PASSWORD\x1b[m\x1b[K=Wm4nBv8cXz21", "Wm4n"),
            (r"\u001b[1mDB_PASSWORD\u001b[0m=Wm4nBv8cXz21", "Wm4n"),
            ("\x1b[31mBlue\x1b[0mbird", "bird"),
            ("\x1b[31mcase\x1b[0m-47", "47"),
        ];
        for (text, hidden) in coloured {
            let once = redactor.redacted(text);
            assert!(!once.contains(hidden), "{once:?}");
            assert_eq!(redactor.redacted(&once), once);
        }
    }

    #[test]
    fn redacting_twice_changes_nothing() {
        for pattern in [r"[a-z]{8}", r"^\w+", r"client.*", r"\d+", r"\S+@\S+"] {
            let redactor = redactor(&[pattern], "red");
            let mut path = "/clients/bigbank7".to_owned();
            redactor.apply_to_path(&mut path);
            for once in [redactor.redacted("Our client 12 wrote to me@bigbank, tired").into_owned(), path] {
                assert_eq!(redactor.redacted(&once), once, "{pattern}");
            }
        }
    }

    #[test]
    fn a_redacted_path_still_names_one_place() {
        let redactor = redactor(&["clients/[a-z]+"], "unused");
        let [mut one, mut two] = ["/home/clients/north/src", "/home/clients/south/src"].map(String::from);
        redactor.apply_to_path(&mut one);
        redactor.apply_to_path(&mut two);
        assert!(one != two && !one.contains("north") && one.starts_with("/home/") && one.ends_with("/src"));
        assert_eq!(stand_ins::name_hash(one.split('/').nth(3).unwrap()), stand_ins::name_hash("North"));
    }
}
