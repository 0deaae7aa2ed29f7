//! Words as the index and queries both see them.

use std::collections::HashMap;
use std::ops::Range;

use crate::text::normalize::fold;

/// Longer runs are data, not words.
const LONGEST: usize = 80;

#[derive(Debug, Clone, PartialEq)]
pub struct Token {
    pub term: String,
    pub span: Range<usize>,
    pub position: usize,
    /// An identifier as a whole, at the position of its first part.
    pub is_whole: bool,
}

/// Scripts written without spaces, whose characters are each a token.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0e00}'..='\u{0e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{2ffff}')
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || (!c.is_ascii()
            && !is_unspaced(c)
            && (c.is_alphanumeric() || unicode_normalization::char::is_combining_mark(c)))
}

/// Remembers stems, as most words come again and again.
#[derive(Clone, Default)]
pub struct Tokenizer {
    stems: HashMap<Box<str>, Box<str>, foldhash::fast::RandomState>,
}

pub fn stem(word: &str) -> String {
    let folded = fold(word);
    match folded.bytes().all(|byte| byte.is_ascii_lowercase()) {
        true => frostem::Stemmer::new(frostem::Algorithm::English).stem(super::words::base_form(&folded)).into_owned(),
        false => folded,
    }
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
    pub fn each(&mut self, text: &str, mut emit: impl FnMut(&str, Range<usize>, usize, bool)) {
        if self.stems.len() > 100_000 {
            self.stems.clear();
        }
        let (mut at, mut position) = (0, 0);
        let mut parts: Vec<Range<usize>> = Vec::new();
        while let Some(c) = text[at..].chars().next() {
            if !is_word(c) {
                if is_unspaced(c) {
                    emit(&fold(&text[at..at + c.len_utf8()]), at..at + c.len_utf8(), position, false);
                    position += 1;
                }
                at += c.len_utf8();
                continue;
            }
            let start = if text[..at].ends_with("--") && !text[..at - 2].ends_with(|c| is_word(c) || c == '-') {
                at - 2
            } else {
                at
            };
            parts.clear();
            at = read_identifier(text, at, &mut parts);
            if (parts.len() > 1 || start < parts[0].start) && at - start <= LONGEST {
                emit(&fold(&text[start..at]), start..at, position, true);
            }
            for (index, part) in parts.iter().enumerate() {
                // `refreshToken` is also a whole inside `auth.refreshToken`.
                let opens_run = index == 0 || parts[index - 1].end < part.start;
                let run_end = || {
                    parts[index..]
                        .windows(2)
                        .take_while(|pair| pair[0].end == pair[1].start)
                        .last()
                        .map(|pair| pair[1].end)
                };
                if let Some(end) = opens_run
                    .then(run_end)
                    .flatten()
                    .filter(|end| (part.start, *end) != (start, at) && end - part.start <= LONGEST)
                {
                    emit(&fold(&text[part.start..end]), part.start..end, position, true);
                }
                let word = &text[part.clone()];
                match self.stems.get(word) {
                    Some(term) => emit(term, part.clone(), position, false),
                    None if word.len() <= LONGEST => {
                        emit(self.stems.entry(word.into()).or_insert(stem(word).into()), part.clone(), position, false)
                    }
                    None => {}
                }
                position += 1;
            }
        }
    }
}

/// Reads words joined by `_`, `::`, `.`, `-` or `/` from `at`, splitting at changes of case too. Returns the end.
fn read_identifier(text: &str, mut at: usize, parts: &mut Vec<Range<usize>>) -> usize {
    loop {
        let (mut start, mut previous) = (at, ' ');
        let mut chars = text[at..].chars().peekable();
        while let Some(c) = chars.next().filter(|c| is_word(*c)) {
            // `XMLParser` splits before its last capital, but `URLs` is one word.
            let mut ends_acronym = || {
                previous.is_uppercase()
                    && chars.peek().is_some_and(|next| next.is_lowercase())
                    && text[at + c.len_utf8()..].chars().nth(1).is_some_and(char::is_lowercase)
            };
            if c.is_uppercase() && (previous.is_lowercase() || (ends_acronym() && at - start > 1)) {
                parts.push(start..at);
                start = at;
            }
            (at, previous) = (at + c.len_utf8(), c);
        }
        let rest = &text[at..];
        let sign = ["++", "#"].into_iter().find(|sign| {
            rest.strip_prefix(sign).is_some_and(|after| at - start <= 2 && !after.starts_with(char::is_alphabetic))
        });
        at += sign.map_or(0, str::len);
        parts.push(start..at);
        match ["::", "__", "_", ".", "-", "/"]
            .into_iter()
            .find(|joint| text[at..].strip_prefix(joint).is_some_and(|after| after.starts_with(is_word)))
        {
            Some(joint) => at += joint.len(),
            None => return at,
        }
    }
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
