//! Forms of text for comparing and naming.

use std::ops::RangeInclusive;

use pulldown_cmark::{Event, Parser, Tag};
use unicode_normalization::UnicodeNormalization;

/// The combining accents. The marks of other scripts are parts of their letters, and stay.
const LATIN_ACCENTS: RangeInclusive<char> = '\u{300}'..='\u{36f}';

/// Lower case without Latin accents.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.nfkd().filter(|character| !LATIN_ACCENTS.contains(character)).nfc().flat_map(char::to_lowercase).collect()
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
    words_of(&fold(&spaced)).join("-")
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
    fn labels_lose_decoration() {
        assert_eq!(label("**2. 🎯 Próximos Pasos** (v2)"), "proximos pasos");
        assert_eq!(kebab("My ShopApp_2"), "my-shop-app-2");
    }
}
