//! Runs the rules over a text and puts their hits in order.

use std::ops::Range;

use super::anchors::{self, Anchor};
use super::cursor::{Cursor, MAY_BE_CUT_SHORT, REACH};
use super::names::Name;
use super::rules::Matcher;
use super::values::{is_distinctive, is_unlike_words};
use super::view::View;
use super::{Secret, calls, commands, keys, logins, nearby, syntax};
use crate::privacy::{spans, stand_ins};

/// Removing a secret can bring a value within reach of a name, so the redacted text is scanned again. Real text
/// is clean at the second pass; the limit keeps the time linear for any other.
const MOST_PASSES: usize = 8;
/// A shorter password of a URL may well turn up elsewhere by chance.
const SHORTEST_SURE_IN_URL: usize = 6;

/// Every secret in `text`, in order and without overlaps.
pub fn find(text: &str) -> Vec<Secret> {
    let first_pass = pass(text);
    if first_pass.is_empty() {
        return first_pass;
    }
    // Few texts come this far. Stand-ins are read as plain marks, which takes a new first pass if there are any.
    let plain = View::redacted(text, stand_ins::spans(text).into_iter());
    let first_pass = if plain.text == text { first_pass } else { pass(&plain.text) };
    in_original(&plain, all_passes(&plain.text, first_pass))
}

/// Scans `text` again, with marks in place of what was found so far, until nothing more turns up.
fn all_passes(text: &str, first_pass: Vec<Secret>) -> Vec<Secret> {
    let mut found = merged(outside_marks(text, first_pass));
    for _ in 1..MOST_PASSES {
        let redacted = View::redacted(text, found.iter().map(|secret| secret.span.clone()));
        let more = outside_marks(&redacted.text, pass(&redacted.text));
        if more.is_empty() {
            break;
        }
        found.extend(in_original(&redacted, more));
        found = merged(found);
    }
    found
}

/// The parts of `secrets` that no earlier redaction of `text` has covered.
fn outside_marks(text: &str, secrets: Vec<Secret>) -> Vec<Secret> {
    let marks = stand_ins::spans(text);
    let mut parts = Vec::new();
    for secret in secrets {
        parts.extend(spans::outside(secret.span.clone(), &marks).into_iter().map(|span| Secret { span, ..secret }));
    }
    parts
}

/// One scan: undoes the escapes, runs the rule of each anchor, and gives the hits as places in `original`.
fn pass(original: &str) -> Vec<Secret> {
    let view = View::unescaped(original);
    let text: &str = &view.text;
    let mut found = Vec::new();
    let mut from = 0;
    while let Some(at) = anchors::next_candidate(text, from) {
        for anchor in anchors::at(text, at) {
            apply(text, &anchor, &mut found);
        }
        // A long hit was read to its end, which must not happen again for each anchor in it.
        from = match found.last() {
            Some(Secret { span, .. }) if span.end > at && span.len() > REACH => span.end,
            _ => at + 1,
        };
    }
    // An anchor needs three bytes, so the `@` of a login without a scheme is looked for by itself.
    for at in memchr::memchr_iter(b'@', text.as_bytes()) {
        found.extend(logins::without_scheme(text, at).map(|span| judged(text, span, "password in a URL")));
    }

    in_original(&view, merged(found))
}

fn in_original(view: &View, mut secrets: Vec<Secret>) -> Vec<Secret> {
    for secret in &mut secrets {
        secret.span = view.original(&secret.span);
    }
    secrets
}

/// Adds what the rule of `anchor` finds there.
fn apply(text: &str, anchor: &Anchor, found: &mut Vec<Secret>) {
    let kind = anchor.rule.kind;
    let certain = |span| Secret { span, kind, is_doubtful: false };
    let judged = |span| judged(text, span, kind);
    let doubtful = |span| Secret { is_doubtful: true, ..judged(span) };
    let span = anchor.span.clone();
    match anchor.rule.matcher {
        Matcher::Prefix { least } => found.extend(keys::prefixed(text, anchor, least).map(certain)),
        Matcher::Infix { before, after } => found.extend(keys::infixed(text, anchor, before, after).map(certain)),
        Matcher::Key(matcher) => found.extend(matcher(text, span).map(certain)),
        Matcher::Url => found.extend(logins::in_url(text, span).map(|span| {
            // Nothing but a password stands there, so it is enough that it is no plain word.
            let password = &text[span.clone()];
            let is_doubtful = password.len() < SHORTEST_SURE_IN_URL || !is_unlike_words(password);
            Secret { span, kind, is_doubtful }
        })),
        Matcher::Context(matcher) => found.extend(matcher(text, span).map(judged)),
        Matcher::Name => {
            let Some(name) = Name::around(text, span) else { return };
            match syntax::secret(text, &name) {
                Some(span) => found.push(judged(span)),
                None => found.extend(nearby::around_name(text, &name).into_iter().map(doubtful)),
            }
        }
        Matcher::Nearby(matcher) => found.extend(matcher(text, span).into_iter().map(doubtful)),
        Matcher::Several(matcher) => found.extend(matcher(text, span).into_iter().map(judged)),
        Matcher::Command(ref command) => found.extend(commands::secrets(text, span, command).into_iter().map(judged)),
        Matcher::Call { argument } => found.extend(calls::secret(text, span, argument).map(judged)),
    }
}

/// A hit that rests on its surroundings. Matchers read only the start of a long value, so this takes in the rest.
fn judged(text: &str, mut span: Range<usize>, kind: &'static str) -> Secret {
    let is_doubtful = !is_distinctive(&text[span.clone()]);
    if span.len() >= MAY_BE_CUT_SHORT {
        let mut cursor = Cursor::new(text, span.end);
        cursor.take_all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-.%~".contains(&byte));
        span.end = cursor.at;
    }
    Secret { span, kind, is_doubtful }
}

/// `secrets` in order, with those that overlap joined. Where two rules found the same value, the surer one names it.
fn merged(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| secret.span.start);
    let mut joined: Vec<Secret> = Vec::new();
    for secret in secrets {
        match joined.last_mut() {
            Some(last) if last.span == secret.span && !secret.is_doubtful => *last = secret,
            Some(last) if secret.span.start < last.span.end => last.span.end = last.span.end.max(secret.span.end),
            _ => joined.push(secret),
        }
    }
    joined
}
