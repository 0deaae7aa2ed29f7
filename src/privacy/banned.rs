//! Texts that were removed with `brain redact`, and must not come back.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::text::{escape, hash};

/// From this length, a text is no less itself in another letter case. A shorter one could be part of any word.
const ANY_CASE: usize = 8;

/// Recognises a text without holding it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Banned {
    first_byte: u8,
    length: usize,
    hash: u64,
}

impl Banned {
    /// One for each way in which `text` may be written.
    pub fn every_form_of(text: &str) -> Vec<Self> {
        let mut spellings = vec![text.to_owned()];
        if text.len() >= ANY_CASE && !text.is_ascii() {
            // Outside ASCII, a letter's other case may have another first byte or length.
            let lower = text.to_lowercase();
            spellings.extend([text.to_uppercase(), capitalised(&lower), lower]);
        }
        let mut all = Vec::new();
        for form in spellings.iter().flat_map(|spelling| written_forms(spelling)) {
            let banned = Self::of(&form).filter(|banned| !all.contains(banned));
            all.extend(banned);
        }
        all
    }

    fn of(text: &str) -> Option<Self> {
        let first_byte = *text.as_bytes().first()?;
        let length = text.len();
        if length < ANY_CASE {
            return Some(Self { first_byte, length, hash: hash(text) });
        }
        Some(Self { first_byte: first_byte.to_ascii_lowercase(), length, hash: hash(text.to_lowercase()) })
    }

    /// Each place where the text stands in `text`.
    pub(super) fn find_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let starts = memchr::memchr2_iter(self.first_byte, self.first_byte.to_ascii_uppercase(), text.as_bytes());
        starts
            .map(|start| start..start + self.length)
            .filter(|span| text.get(span.clone()).is_some_and(|window| self.is(window)))
    }

    /// Whether `window` is the text, also where a line was wrapped at one of its spaces.
    fn is(&self, window: &str) -> bool {
        self.is_in_any_case(window) || (window.contains('\n') && self.is_in_any_case(&window.replace('\n', " ")))
    }

    fn is_in_any_case(&self, window: &str) -> bool {
        if self.length < ANY_CASE || !window.chars().any(char::is_uppercase) {
            return hash(window) == self.hash;
        }
        // A stored hash may be of a text whose letters outside ASCII kept their case.
        hash(window.to_ascii_lowercase()) == self.hash
            || (!window.is_ascii() && hash(window.to_lowercase()) == self.hash)
    }
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `text` as it was typed and in each way that Markdown or JSON may have escaped it, longest first.
pub fn written_forms(text: &str) -> Vec<String> {
    let mut forms = vec![text.to_owned(), escape::cell(text)];
    for encode in [escape::encode, escape::encode_head] {
        // A character that opens a block is escaped only at the start of a line.
        let at_line_start = encode(text);
        let within_line = encode(&format!("x{text}")).split_off(1);
        forms.extend([escape::cell(&at_line_start), escape::cell(&within_line), at_line_start, within_line]);
    }
    // Whether an underscore at either end is escaped depends on what stands beside it.
    for (before, after) in [("", ""), ("x", ""), ("", "x"), ("x", "x")] {
        let beside = escape::encode_without_emphasis(&format!("{before}{text}{after}"));
        let form = &beside[before.len()..beside.len() - after.len()];
        forms.extend([escape::cell(form), form.to_owned()]);
    }
    let quoted = serde_json::Value::from(text).to_string();
    forms.push(quoted[1..quoted.len() - 1].to_owned());
    forms.push(text.replace('\n', "\r\n"));
    forms.push(text.replace('\n', "\n> "));
    forms.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
    forms.dedup();
    forms
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_found(banned: &str, text: &str) -> bool {
        Banned::every_form_of(banned).iter().any(|form| form.find_in(text).next().is_some())
    }

    #[test]
    fn a_text_is_found_in_any_letter_case_of_any_script() {
        for text in ["at MÜLLER GMBH.", "müller gmbh", "MÜller GmbH"] {
            assert!(is_found("Müller GmbH", text), "{text}");
        }
        assert!(is_found("ромашка плюс", "Ромашка Плюс") && is_found("Ромашка Плюс", "ромашка плюс"));
        assert!(is_found("Straße Nord", "STRASSE NORD"));
        assert!(!is_found("Müller GmbH", "Möller GmbH"));
    }

    #[test]
    fn a_text_is_found_where_its_stars_were_escaped() {
        assert!(is_found("heron*blue_", &escape::encode("Use heron*blue_ in a*b")));
    }

    #[test]
    fn a_text_is_found_where_a_line_was_wrapped() {
        assert!(is_found("Blue Heron Corp", "for Blue\nHeron Corp"));
    }
}
