//! Cuts an item into words, noting which are names and where its clauses start.

use super::lexicon::{self, Role};
use crate::text::normalize;

/// Longer items are prose, and only their opening is compared.
const MOST_WORDS: usize = 120;
/// Words that start a clause with no punctuation before them.
const CONJUNCTIONS: [&str; 6] = ["but", "so", "because", "since", "porque", "pero"];
/// The text of the token for any kind of arrow.
pub const ARROW: &str = "→";

/// The punctuation between two clauses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Break {
    OpeningBracket,
    /// A colon or a dash.
    Colon,
    /// A full stop or a semicolon.
    Stop,
    /// A comma, a closing bracket or an exclamation mark.
    Pause,
}

/// A word as typed, before its clause is understood.
pub struct Token {
    /// In lower case, without accents.
    pub text: String,
    pub is_name: bool,
    pub break_before: Option<Break>,
}

impl Token {
    pub fn starts_clause(&self) -> bool {
        self.break_before.is_some() || CONJUNCTIONS.contains(&self.text.as_str())
    }
}

pub fn tokens(text: &str) -> Vec<Token> {
    let is_shouted = !text.contains(char::is_lowercase);
    let mut tokens: Vec<Token> = Vec::new();
    let mut in_code = false;
    let mut pending_break = None;
    for chunk in text.split_whitespace().take(MOST_WORDS) {
        let is_code = in_code || chunk.contains('`');
        in_code ^= chunk.matches('`').count() % 2 == 1;
        if (chunk.starts_with('(') && !is_code) || chunk.starts_with("(`") {
            pending_break = Some(Break::OpeningBracket);
        }

        let word = without_punctuation(chunk);
        let folded = normalize::fold(word).replace('’', "'");
        if matches!(chunk, "→" | "->" | "=>") {
            tokens.push(Token { text: ARROW.into(), is_name: false, break_before: None });
        } else if folded.ends_with("n't") || matches!(folded.as_str(), "dont" | "cant" | "doesnt") {
            tokens.push(Token { text: "not".into(), is_name: false, break_before: pending_break.take() });
        } else if !folded.is_empty() {
            let opens_sentence = tokens.is_empty() || pending_break.is_some();
            let has_capital = word.chars().skip(usize::from(opens_sentence)).any(char::is_uppercase);
            let is_capitalised = has_capital && !is_shouted && word != "I" && !is_emphasis(word, &folded);
            let is_name = is_code || is_capitalised || looks_like_identifier(word);
            let text = folded.strip_prefix("per-").map(str::to_owned).unwrap_or(folded);
            tokens.push(Token { text, is_name, break_before: pending_break.take() });
        } else if matches!(chunk, "—" | "–" | "-" | "--") && !tokens.is_empty() {
            pending_break = Some(Break::Colon);
        }

        if !in_code {
            pending_break = break_after(chunk).or(pending_break);
        }
    }
    tokens
}

fn without_punctuation(chunk: &str) -> &str {
    // As in `C++` and `C#`.
    if chunk.contains("++") || chunk.ends_with('#') {
        return chunk.trim_matches(['`', ',', '.']);
    }
    let word = chunk.trim_matches(|character: char| !character.is_alphanumeric() && character != '%');
    word.trim_end_matches("'s").trim_end_matches("’s")
}

/// A small word in capitals, such as NEVER.
fn is_emphasis(word: &str, folded: &str) -> bool {
    word.len() > 1 && !word.contains(char::is_lowercase) && lexicon::look_up(folded).entry.role != Role::Content
}

/// Such as `src/db`, `max_age` and `utf-8`.
fn looks_like_identifier(word: &str) -> bool {
    word.contains(['/', '_', '.']) || (word.contains('-') && word.bytes().any(|byte| byte.is_ascii_digit()))
}

fn break_after(chunk: &str) -> Option<Break> {
    if chunk.ends_with("()") {
        return None;
    }
    match chunk.trim_end_matches(['*', '_', '"']).chars().next_back()? {
        '.' | ';' => Some(Break::Stop),
        ':' => Some(Break::Colon),
        ',' | ')' | '!' => Some(Break::Pause),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_told_from_emphasis_and_from_the_start_of_a_sentence() {
        let found = tokens("Please NEVER call Foo or `bar baz` from src/db. Then stop");
        let names: Vec<&str> = found.iter().filter(|token| token.is_name).map(|token| token.text.as_str()).collect();
        assert_eq!(names, ["foo", "bar", "baz", "src/db"]);
    }

    #[test]
    fn clauses_start_at_punctuation_and_conjunctions_but_not_inside_code() {
        let found = tokens("Call `a, b` and run() twice, don't wait — ever but once");
        let starts = found.iter().filter(|token| token.starts_clause()).map(|token| token.text.as_str());
        assert_eq!(starts.collect::<Vec<_>>(), ["not", "ever", "but"]);
    }
}
