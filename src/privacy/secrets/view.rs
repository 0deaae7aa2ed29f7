//! A text with some stretches replaced, which remembers where everything stood.

use std::borrow::Cow;
use std::ops::Range;

use super::REDACTED;

pub struct View<'a> {
    pub text: Cow<'a, str>,
    /// The end of each replacement, in order.
    ends: Vec<ReplacementEnd>,
}

struct ReplacementEnd {
    in_view: usize,
    in_original: usize,
}

struct Replacement<T> {
    span: Range<usize>,
    with: T,
}

impl<'a> View<'a> {
    /// `original` without the escapes of JSON, shells, XML and a brain's Markdown, so that the matchers need not know
    /// them, and a text has the same hits however often it was escaped.
    pub fn unescaped(original: &'a str) -> Self {
        let mut at = 0;
        let escapes = std::iter::from_fn(|| {
            loop {
                let start = at + memchr::memchr3(b'\\', b'<', b'&', &original.as_bytes()[at..])?;
                let after = original[start..].trim_start_matches('\\');
                let after_backslashes = original.len() - after.len();
                at = after_backslashes.max(start + 1);
                if let Some(Escape { length, meaning }) = escape(after, after_backslashes > start) {
                    at = after_backslashes + length;
                    return Some(Replacement { span: start..at, with: meaning });
                }
                // A run of backslashes is one that was escaped.
                if after_backslashes > start + 1 {
                    return Some(Replacement { span: start..at, with: '\\' });
                }
            }
        });
        Self::new(original, escapes)
    }

    /// `original` without a terminal's colour codes, which tools such as `jq` and `grep` put between a name and its
    /// value, or inside a word.
    pub fn without_colours(original: &'a str) -> Self {
        let codes = memchr::memchr_iter(b'[', original.as_bytes()).filter_map(|at| colour_code(original, at));
        Self::new(original, codes.map(|span| Replacement { span, with: "" }))
    }

    /// `original` with [`REDACTED`] in place of each of `spans`, which are in order.
    pub fn redacted(original: &'a str, spans: impl Iterator<Item = Range<usize>>) -> Self {
        Self::new(original, spans.map(|span| Replacement { span, with: REDACTED }))
    }

    fn new<T>(original: &'a str, replacements: impl Iterator<Item = Replacement<T>>) -> Self
    where
        String: Extend<T>,
    {
        let mut text = String::new();
        let mut ends = Vec::new();
        let mut copied = 0;
        for Replacement { span, with } in replacements {
            text.reserve(original.len() - copied);
            text.push_str(&original[copied..span.start]);
            text.extend([with]);
            copied = span.end;
            ends.push(ReplacementEnd { in_view: text.len(), in_original: copied });
        }
        let text = if ends.is_empty() { original.into() } else { (text + &original[copied..]).into() };
        Self { text, ends }
    }

    /// Where `span`, which starts and ends outside any replacement, stands in the original.
    pub fn original(&self, span: &Range<usize>) -> Range<usize> {
        let place = |at: usize| match self.ends[..self.ends.partition_point(|end| end.in_view <= at)].last() {
            Some(end) => end.in_original + (at - end.in_view),
            None => at,
        };
        place(span.start)..place(span.end)
    }
}

/// The colour code whose `[` is at `bracket`: an escape character, as itself or as JSON has it, numbers, and a letter.
fn colour_code(text: &str, bracket: usize) -> Option<Range<usize>> {
    let before = &text[..bracket];
    let start = ["\x1b", r"\u001b", r"\u001B"].iter().find_map(|escape| before.strip_suffix(escape))?.len();
    let after_numbers = text[bracket + 1..].trim_start_matches(|sign: char| sign.is_ascii_digit() || sign == ';');
    let rest = after_numbers.strip_prefix(['m', 'K'])?;
    Some(start..text.len() - rest.len())
}

const SPELLED_OUT: &[(&str, char)] = &[
    ("<br>", '\n'),
    ("<br/>", '\n'),
    ("<br />", '\n'),
    ("&quot;", '"'),
    ("&apos;", '\''),
    ("&amp;", '&'),
    ("&lt;", '<'),
    ("&gt;", '>'),
    ("&mdash;", '—'),
];

struct Escape {
    /// In bytes, without the backslashes before it.
    length: usize,
    meaning: char,
}

/// The number of the last character of Unicode has this many.
const MOST_DIGITS: usize = 7;

/// The escape at the start of `text`. Any number of backslashes before it count as one.
fn escape(text: &str, follows_backslash: bool) -> Option<Escape> {
    for &(spelling, meaning) in SPELLED_OUT {
        if text.as_bytes().first_chunk::<2>() == spelling.as_bytes().first_chunk() && text.starts_with(spelling) {
            return Some(Escape { length: spelling.len(), meaning });
        }
    }
    if let Some(number) = text.strip_prefix("&#") {
        let digits = number.bytes().take(MOST_DIGITS).take_while(u8::is_ascii_digit).count();
        if digits > 0 && number[digits..].starts_with(';') {
            let meaning = char::from_u32(number[..digits].parse().ok()?)?;
            return Some(Escape { length: digits + "&#;".len(), meaning });
        }
    }
    if !follows_backslash {
        return None;
    }
    let sign = text.chars().next()?;
    let meaning = match sign {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'u' if text.starts_with("u00") => {
            let length = "u0022".len();
            let code = u8::from_str_radix(text.get("u00".len()..length)?, 16).ok()?;
            return Some(Escape { length, meaning: char::from(code) });
        }
        _ if sign.is_ascii_punctuation() || sign.is_control() || sign == '—' => sign,
        _ => return None,
    };
    Some(Escape { length: sign.len_utf8(), meaning })
}
