//! Forms of text for comparing and naming.

use std::ops::RangeInclusive;

use pulldown_cmark::{Event, Parser, Tag};
use unicode_normalization::UnicodeNormalization;

/// The combining accents of Latin, Greek and Cyrillic.
const ACCENTS: RangeInclusive<char> = '\u{300}'..='\u{36f}';

/// Whether a word is the same without `character`, and is mostly written so. The marks of other scripts, such as
/// the vowel signs of Devanagari, are parts of their letters.
fn is_optional_mark(character: char) -> bool {
    ACCENTS.contains(&character)
        || matches!(
            character,
            '\u{0591}'..='\u{05bd}' | '\u{05bf}' | '\u{05c1}' | '\u{05c2}' | '\u{05c4}' | '\u{05c5}' | '\u{05c7}' // Hebrew
                | '\u{0610}'..='\u{061a}' | '\u{064b}'..='\u{065f}' | '\u{0670}' // Arabic vowels and hamza
                | '\u{06d6}'..='\u{06dc}' | '\u{06df}'..='\u{06e8}' | '\u{06ea}'..='\u{06ed}' // Arabic, for recitation
                | '\u{08d3}'..='\u{08ff}' // Arabic, for other languages
                | '\u{0640}' // The stroke that stretches an Arabic word
                | '\u{0711}' | '\u{0730}'..='\u{074a}' // Syriac
                | '\u{1ab0}'..='\u{1aff}' | '\u{1dc0}'..='\u{1dff}' | '\u{fe20}'..='\u{fe2f}' // Rarer accents
                | '\u{fe00}'..='\u{fe0f}' // Variation selectors
        )
}

/// Lower case without accents and optional vowel marks.
pub fn fold(text: &str) -> String {
    // An alef that joins its word to the one before is typed as a plain one.
    let folded = lower_case_without(text, is_optional_mark);
    if folded.is_ascii() { folded } else { folded.replace('\u{0671}', "\u{0627}") }
}

fn lower_case_without(text: &str, is_dropped: fn(char) -> bool) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.nfkd().filter(|character| !is_dropped(*character)).nfc().flat_map(char::to_lowercase).collect()
}

/// An item's identity: its text without case, spacing and markup.
///
/// Only decoration goes. Accents, signs and punctuation inside the text can change its meaning
/// (`año` and `ano`, `*.rs` and `.rs`, `__init__` and `init`, `-v` and `-V`), so they stay.
pub fn key(text: &str) -> String {
    let text = text.trim();
    let text = ["- ", "* ", "+ "].iter().find_map(|bullet| text.strip_prefix(bullet)).unwrap_or(text);
    let mut plain = if text.contains(['`', '*', '_']) { without_markup(text) } else { text.to_owned() };
    if !plain.is_ascii() {
        plain = plain.nfc().collect::<String>().replace(['‘', '’'], "'").replace(['“', '”'], "\"");
    }
    let mut key = String::with_capacity(plain.len());
    for word in plain.split_whitespace() {
        if !key.is_empty() {
            key.push(' ');
        }
        push_in_lower_case(word, &mut key);
    }
    if ends_in_full_stop(&key) {
        key.pop();
    }
    key
}

fn push_in_lower_case(word: &str, key: &mut String) {
    let is_short_option = matches!(word.as_bytes(), [b'-', _] | [b'-', _, b'.' | b',']);
    if is_short_option {
        key.push_str(word);
    } else if word.is_ascii() {
        let start = key.len();
        key.push_str(word);
        key[start..].make_ascii_lowercase();
    } else {
        key.extend(word.chars().flat_map(char::to_lowercase));
    }
}

/// The dot in `cd ..`, `git add .` and `src/.` is none.
fn ends_in_full_stop(text: &str) -> bool {
    text.strip_suffix(['.', '。']).is_some_and(|rest| !rest.is_empty() && !rest.ends_with(['.', ' ', '/']))
}

/// Drops the delimiters of code spans and emphasis, and keeps every other byte.
fn without_markup(text: &str) -> String {
    let mut dropped = Vec::new();
    for (event, span) in Parser::new(text).into_offset_iter() {
        let source = &text[span.clone()];
        let width = match event {
            Event::Code(_) => source.bytes().take_while(|&byte| byte == b'`').count(),
            Event::Start(Tag::Emphasis) => 1,
            // `__init__` is a name.
            Event::Start(Tag::Strong) if source.starts_with('*') || source.contains(' ') => 2,
            _ => continue,
        };
        dropped.extend([span.start..span.start + width, span.end - width..span.end]);
    }
    dropped.sort_by_key(|span| span.start);
    let mut out = String::with_capacity(text.len());
    let mut at = 0;
    for span in dropped {
        out.push_str(&text[at..span.start.max(at)]);
        at = span.end.max(at);
    }
    out + &text[at..]
}

/// `text` with each `[label](target)` reduced to its label.
pub fn without_links(text: &str) -> String {
    let mut out = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("](") {
        let (Some(open), Some(close)) = (before.rfind('['), after.find(')')) else { break };
        out.extend([&before[..open], &before[open + 1..]]);
        rest = &after[close + 1..];
    }
    out + rest
}

/// A heading or label without decoration: emoji, numbering, emphasis, a bracketed suffix.
pub fn label(text: &str) -> String {
    let folded = fold(text).replace('&', " and ");
    let folded = folded.trim_start_matches(|character: char| !character.is_alphabetic());
    let name = folded.split(['(', '[']).next().unwrap_or_default();
    words_of(name).join(" ")
}

/// A file name for a project: `My ShopApp` gives `my-shop-app`.
pub fn kebab(name: &str) -> String {
    let mut spaced = String::new();
    let mut previous = ' ';
    for character in name.chars() {
        if character.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(character);
        previous = character;
    }
    words_of(&lower_case_without(&spaced, |character| ACCENTS.contains(&character))).join("-")
}

fn words_of(text: &str) -> Vec<&str> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_ignore_case_spacing_and_markup() {
        assert_eq!(key("- _Don’t  mutate `props`_."), key("don't mutate **props**"));
    }

    #[test]
    fn keys_keep_what_can_change_the_meaning() {
        for (first, second) in [
            ("Ignore *.rs", "Ignore .rs"),
            ("Call __init__", "Call init"),
            ("x > 1", "x < 1"),
            ("Use C++", "Use C"),
            ("cd ..", "cd ."),
            ("Pass `-v`", "Pass `-V`"),
        ] {
            assert_ne!(key(first), key(second));
        }
    }

    #[test]
    fn optional_marks_are_folded_and_those_that_make_a_letter_are_not() {
        for (marked, plain) in
            [("كَتَبَ", "كتب"), ("كتـــاب", "كتاب"), ("أحمد", "احمد"), ("ٱلله", "الله"), ("שָׁלוֹם", "שלום")]
        {
            assert_eq!(fold(marked), plain);
        }
        assert_ne!(fold("कुल"), fold("कल"));
        assert_ne!(fold("が"), fold("か"));
    }

    #[test]
    fn labels_lose_decoration() {
        assert_eq!(label("**2. 🎯 Próximos Pasos** (v2)"), "proximos pasos");
        assert_eq!(kebab("My ShopApp_2"), "my-shop-app-2");
    }
}
