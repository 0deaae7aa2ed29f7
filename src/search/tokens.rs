//! Words as the index and queries both see them.

use std::collections::HashMap;
use std::ops::Range;

use crate::text::normalize::fold;

/// Longer runs are data, not words.
const LONGEST: usize = 80;
/// The memory of stems is emptied at this size, so that it does not grow with the corpus.
const MOST_STEMS: usize = 100_000;
/// What joins words into an identifier. A longer joint comes before one that it starts with.
const JOINTS: [&str; 6] = ["::", "__", "_", ".", "-", "/"];

#[derive(Debug, Clone, PartialEq)]
pub struct Token {
    pub term: String,
    pub span: Range<usize>,
    pub position: usize,
    /// An identifier as a whole, at the position of its first part.
    pub is_whole: bool,
}

/// Scripts written without spaces, whose characters are each a token.
pub fn is_unspaced(character: char) -> bool {
    matches!(
        character,
        '\u{0e00}'..='\u{0e7f}' // Thai
            | '\u{3040}'..='\u{30ff}' // Hiragana and katakana
            | '\u{3400}'..='\u{9fff}' // Han
            | '\u{ac00}'..='\u{d7af}' // Hangul
            | '\u{f900}'..='\u{faff}' // Han, compatibility forms
            | '\u{ff66}'..='\u{ff9f}' // Half-width katakana
            | '\u{20000}'..='\u{2ffff}' // Han, rare
    )
}

fn is_word(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_alphanumeric();
    }
    !is_unspaced(character)
        && (character.is_alphanumeric() || unicode_normalization::char::is_combining_mark(character))
}

/// Remembers stems, as most words come again and again.
#[derive(Clone, Default)]
pub struct Tokenizer {
    stems: HashMap<Box<str>, Box<str>, foldhash::fast::RandomState>,
}

pub fn stem(word: &str) -> String {
    let folded = fold(word);
    if !folded.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return folded;
    }
    frostem::Stemmer::new(frostem::Algorithm::English).stem(super::words::base_form(&folded)).into_owned()
}

impl Tokenizer {
    pub fn tokens(&mut self, text: &str) -> Vec<Token> {
        let mut tokens = Vec::new();
        self.each(text, |term, span, position, is_whole| {
            tokens.push(Token { term: term.to_owned(), span, position, is_whole })
        });
        tokens
    }

    /// Calls `emit` with each token's term, span, position and whether it is a whole identifier.
    ///
    /// An identifier comes first as a whole, unstemmed, and then part by part. Only the parts take up positions,
    /// so the phrase "refresh token" matches `refreshToken`.
    pub fn each(&mut self, text: &str, mut emit: impl FnMut(&str, Range<usize>, usize, bool)) {
        if self.stems.len() > MOST_STEMS {
            self.stems.clear();
        }
        let mut at = 0;
        let mut position = 0;
        let mut parts: Vec<Range<usize>> = Vec::new();
        while let Some(character) = text[at..].chars().next() {
            if !is_word(character) {
                let span = at..at + character.len_utf8();
                at = span.end;
                if is_unspaced(character) {
                    emit(&fold(&text[span.clone()]), span, position, false);
                    position += 1;
                }
                continue;
            }
            parts.clear();
            let whole = start_with_dashes(text, at)..read_identifier(text, at, &mut parts);
            at = whole.end;
            if whole != parts[0] && whole.len() <= LONGEST {
                emit(&fold(&text[whole.clone()]), whole.clone(), position, true);
            }
            for (index, part) in parts.iter().enumerate() {
                // `refreshToken` is also a whole inside `auth.refreshToken`.
                if let Some(run) = camel_case_run(&parts, index).filter(|run| *run != whole && run.len() <= LONGEST) {
                    emit(&fold(&text[run.clone()]), run, position, true);
                }
                let word = &text[part.clone()];
                if let Some(term) = self.stems.get(word) {
                    emit(term, part.clone(), position, false);
                } else if word.len() <= LONGEST {
                    let term = self.stems.entry(word.into()).or_insert(stem(word).into());
                    emit(term, part.clone(), position, false);
                }
                position += 1;
            }
        }
    }
}

/// Where the word at `at` starts, counting the dashes of a flag such as `--force`.
fn start_with_dashes(text: &str, at: usize) -> usize {
    match text[..at].strip_suffix("--") {
        Some(before) if !before.ends_with(|last| is_word(last) || last == '-') => before.len(),
        _ => at,
    }
}

/// The span of two or more parts with nothing between them, if the part at `index` is the first of such a run.
fn camel_case_run(parts: &[Range<usize>], index: usize) -> Option<Range<usize>> {
    if index > 0 && parts[index - 1].end == parts[index].start {
        return None;
    }
    let last_pair = parts[index..].windows(2).take_while(|pair| pair[0].end == pair[1].start).last()?;
    Some(parts[index].start..last_pair[1].end)
}

/// Reads words with [`JOINTS`] between them from `at`, and adds their parts to `parts`. Returns the end.
fn read_identifier(text: &str, mut at: usize, parts: &mut Vec<Range<usize>>) -> usize {
    loop {
        at = read_word(text, at, parts);
        let leads_to_word = |joint: &&str| text[at..].strip_prefix(joint).is_some_and(|rest| rest.starts_with(is_word));
        match JOINTS.into_iter().find(leads_to_word) {
            Some(joint) => at += joint.len(),
            None => return at,
        }
    }
}

/// Reads letters and digits from `at`, and adds them to `parts`, split at changes of case. Returns the end.
fn read_word(text: &str, mut at: usize, parts: &mut Vec<Range<usize>>) -> usize {
    let mut start = at;
    let mut previous = ' ';
    for character in text[at..].chars().take_while(|character| is_word(*character)) {
        let end = at + character.len_utf8();
        // `XMLParser` splits before its last capital, but `URLs` is one word.
        let follows_acronym = || previous.is_uppercase() && at - start > 1 && starts_with_two_small(&text[end..]);
        if character.is_uppercase() && (previous.is_lowercase() || follows_acronym()) {
            parts.push(start..at);
            start = at;
        }
        at = end;
        previous = character;
    }
    // The sign in `C++` or `F#` is a part of the name.
    if at - start <= 2 {
        let rest = &text[at..];
        let after_sign = rest.strip_prefix("++").or(rest.strip_prefix('#'));
        if let Some(after) = after_sign.filter(|after| !after.starts_with(char::is_alphabetic)) {
            at = text.len() - after.len();
        }
    }
    parts.push(start..at);
    at
}

fn starts_with_two_small(text: &str) -> bool {
    text.chars().take(2).filter(|letter| letter.is_lowercase()).count() == 2
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> Vec<String> {
        Tokenizer::default().tokens(text).into_iter().map(|token| token.term).collect()
    }

    #[test]
    fn identifiers_are_split_and_kept_whole() {
        assert_eq!(
            terms("db::pool, C++ --no-verify"),
            ["db::pool", "db", "pool", "c++", "--no-verify", "no", "verifi"]
        );
        assert_eq!(terms("auth.refreshToken"), ["auth.refreshtoken", "auth", "refreshtoken", "refresh", "token"]);
        assert_eq!(terms("Cafés身份 XMLParser URLs"), ["cafe", "身", "份", "xmlparser", "xml", "parser", "url"]);
    }
}
