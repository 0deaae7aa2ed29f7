//! Keys that are known by their own shape, wherever they stand.

use std::ops::Range;

use super::anchors::Anchor;
use super::cursor::{Cursor, is_name_byte};
use super::innocents::is_placeholder;
use super::words::{is_shouted, looks_random, words_of};

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)
}

/// A vendor's prefix and at least `least` more characters.
pub fn prefixed(text: &str, anchor: &Anchor, least: usize) -> Option<Range<usize>> {
    let prefix = anchor.spelling;
    let at_start = Cursor::new(text, anchor.span.start);
    if &text[anchor.span.clone()] != prefix || !at_start.starts_word() {
        return None;
    }
    let mut cursor = Cursor::new(text, anchor.span.end);
    // A key may hold the signs that its prefix has.
    let in_key = |byte| is_name_byte(byte) || (b"./".contains(&byte) && prefix.as_bytes().contains(&byte));
    let body = cursor.take(in_key).trim_end_matches('.');
    if body.len() < least || is_placeholder(body) || is_worded(body) {
        return None;
    }
    // Without a separator, a prefix may be a chance run of letters in base64.
    let has_separator = !prefix.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_in_data = at_start.behind().ends_with(['+', '/']) && matches!(cursor.peek(), Some(b'+' | b'/'));
    let has_wrong_case = ONLY_CAPITALS.contains(&prefix) && !is_shouted(body);
    if (is_in_data && !has_separator) || has_wrong_case {
        return None;
    }
    cursor.take_all(in_key);
    // Some keys go on in base64, or with a checksum after a dot.
    let in_tail = |byte| is_base64(byte) || is_name_byte(byte) || byte == b'.';
    let mut tail = cursor;
    if looks_random(tail.take(in_tail)) {
        cursor.take_all(in_tail);
    }
    Some(anchor.span.start..text[..cursor.at].trim_end_matches('.').len())
}

/// The prefixes of AWS's key ids, which have no small letters.
const ONLY_CAPITALS: &[&str] = &["AKIA", "ASIA", "ABIA", "ACCA"];

/// A prefix also starts ordinary names, such as `sk-spinner-double-bounce`.
fn is_worded(body: &str) -> bool {
    const LONGER_THAN_WORDS: usize = 16;
    const MANY_DIGITS: usize = 8;
    let is_long_run =
        |part: &str| part.len() >= LONGER_THAN_WORDS && (words_of(part).count() == 1 || looks_random(part));
    let digits = body.bytes().filter(u8::is_ascii_digit).count();
    !body.split(['-', '_', '.', '/']).any(is_long_run) && !looks_random(body) && digits < MANY_DIGITS
}

/// A key whose mark comes after at least `before` characters, and before at least `after` more.
pub fn infixed(text: &str, anchor: &Anchor, before: usize, after: usize) -> Option<Range<usize>> {
    /// What comes before the mark is an id, whose length varies a little.
    const MOST_EXTRA_BEFORE: usize = 4;
    let in_key = |byte| is_name_byte(byte) || b".~".contains(&byte);
    let head = Cursor::new(text, anchor.span.start).run_behind(in_key).trim_start_matches("bot");
    let tail = Cursor::new(text, anchor.span.end).take(in_key).trim_end_matches('.');
    let has_head = (before..=before + MOST_EXTRA_BEFORE).contains(&head.len());
    let fits = &text[anchor.span.clone()] == anchor.spelling && has_head && tail.len() >= after;
    (fits && looks_random(tail) && !is_placeholder(tail))
        .then(|| anchor.span.start - head.len()..anchor.span.end + tail.len())
}

/// A JSON web token: three parts with dots between them, of which the first is a JSON object in base64.
pub fn web_token(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    const PARTS: usize = 3;
    const SHORTEST_PART: usize = 8;
    let mut cursor = Cursor::new(text, anchor.start);
    if &text[anchor.clone()] != "eyJ" || !cursor.starts_word() {
        return None;
    }
    // A `-` or `_` before it may be the middle of a long run, which must not be read once for each `eyJ` in it.
    if cursor.run_behind(|byte| is_name_byte(byte) || byte == b'.').contains("eyJ") {
        return None;
    }
    let token = cursor.take_up_to(LONGEST_WEB_TOKEN, |byte| is_name_byte(byte) || byte == b'.').trim_end_matches('.');
    let parts = token.split('.').filter(|part| part.len() >= SHORTEST_PART).count();
    (parts >= PARTS).then(|| anchor.start..anchor.start + token.len())
}

/// Servers refuse a header that is longer.
const LONGEST_WEB_TOKEN: usize = 16 * 1024;

/// Lines of key material are longer than this, but for the last.
const FULL_LINE: usize = 16;

/// Whether a sentence about such keys goes on at `cursor`.
fn goes_on_with_word(mut cursor: Cursor) -> bool {
    cursor.skip_spaces()
        && (1..FULL_LINE).contains(&cursor.take(|byte| byte.is_ascii_alphabetic()).len())
        && cursor.peek().is_none_or(|byte| !is_base64(byte))
}

/// Whether a run of base64 is a line of a key, and neither a mask nor a path.
fn is_key_material(run: &str) -> bool {
    let may_be_path = || run.len() <= 2 * FULL_LINE && run.contains('/') && !looks_random(run);
    run.len() > FULL_LINE && !run.to_ascii_lowercase().starts_with("xxxx") && !may_be_path()
}

/// A private key from its `-----BEGIN` line to its `-----END` line, or to its last line if it was cut short.
///
/// It reads runs of base64 until the end line, or until too long a gap since the last run that was key material.
pub fn key_block(text: &str, begin: Range<usize>) -> Option<Range<usize>> {
    /// Between two lines of material there may be headers, quotes and the signs that join strings.
    const LONGEST_GAP: usize = 160;

    let in_label = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ';
    let mut cursor = Cursor::new(text, begin.end);
    if !cursor.take(in_label).contains("PRIVATE KEY") {
        return None;
    }
    cursor.take(|byte| byte == b'-');
    if goes_on_with_word(cursor) {
        return None;
    }
    let mut last_material = None;
    let mut gap_start = cursor.at;
    let mut has_short_material = false;
    while cursor.at - gap_start < LONGEST_GAP && cursor.at < text.len() && !cursor.eat("-----BEGIN") {
        if cursor.eat("-----END ") {
            cursor.take(in_label);
            cursor.take(|byte| byte == b'-');
            return (last_material.is_some() || has_short_material).then_some(begin.start..cursor.at);
        }
        let word = cursor.take_all(is_base64);
        if word.is_empty() {
            cursor.at = text.ceil_char_boundary(cursor.at + 1);
        } else if is_key_material(word) {
            last_material = Some(cursor.at);
            gap_start = cursor.at;
        } else {
            has_short_material |= looks_random(word) && !cursor.ahead().starts_with("...");
        }
    }
    last_material.map(|end| begin.start..end)
}
