//! Cuts an item into words, noting which are names and where its clauses start.

use super::lexicon::{self, GroupKind, Meaning, Role};
use crate::text::normalize;

/// Longer items are prose, and only their opening is compared.
const MOST_WORDS: usize = 120;
/// Room for this many saves growing the list for most items.
const USUAL_WORDS: usize = 20;
/// Words that start a clause with no punctuation before them.
const CONJUNCTIONS: [&str; 6] = ["but", "so", "because", "since", "porque", "pero"];
/// The text of the token for any kind of arrow.
pub const ARROW: &str = "→";

/// The punctuation between two clauses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Break {
    OpeningBracket,
    Colon,
    Dash,
    /// A full stop or a semicolon.
    Stop,
    /// A comma, a closing bracket or an exclamation mark.
    Pause,
}

impl Break {
    fn may_end_sentence(self) -> bool {
        self != Break::Pause
    }
}

/// How a word is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Plain,
    /// With a capital that the start of a sentence does not explain.
    Capitalised,
    /// In backticks, or like an identifier.
    Code,
    Path,
}

/// A word as typed, before its clause is understood.
pub struct Token {
    /// In lower case, without accents.
    pub text: String,
    pub shape: Shape,
    pub meaning: Meaning,
    pub break_before: Option<Break>,
}

impl Token {
    pub fn starts_clause(&self) -> bool {
        self.break_before.is_some() || CONJUNCTIONS.contains(&self.text.as_str())
    }
}

#[derive(Default)]
struct Cutter {
    tokens: Vec<Token>,
    pending_break: Option<Break>,
}

pub fn tokens(text: &str) -> Vec<Token> {
    let is_shouted = !text.contains(char::is_lowercase);
    let mut cutter = Cutter { tokens: Vec::with_capacity(USUAL_WORDS), pending_break: None };
    let mut in_code = false;
    for chunk in text.split_whitespace().take(MOST_WORDS) {
        let backticks = chunk.bytes().filter(|byte| *byte == b'`').count();
        let is_code = in_code || backticks > 0;
        in_code ^= backticks % 2 == 1;
        if (chunk.starts_with('(') && !is_code) || chunk.starts_with("(`") {
            cutter.pending_break = Some(Break::OpeningBracket);
        }

        let word = without_punctuation(chunk);
        if matches!(chunk, "→" | "->" | "=>") {
            cutter.push(ARROW.into(), Shape::Plain);
        } else if !word.is_empty() {
            let mut folded = normalize::fold(word);
            if chunk.starts_with(['$', '€', '£']) && word.ends_with(|last: char| last.is_ascii_digit()) {
                folded.push_str("usd");
            }
            let opens_sentence = cutter.tokens.is_empty() || cutter.pending_break.is_some_and(Break::may_end_sentence);
            let has_capital = word.chars().skip(usize::from(opens_sentence)).any(char::is_uppercase);
            let is_capitalised = has_capital && !is_shouted && !is_emphasis(word, &folded);
            let is_opening_name = opens_sentence && word.starts_with(char::is_uppercase) && is_only_a_name(&folded);
            cutter.push_word(folded, shape_of(word, is_code, is_capitalised || is_opening_name));
        } else if matches!(chunk, "—" | "–" | "-" | "--") && !cutter.tokens.is_empty() {
            cutter.pending_break = Some(Break::Dash);
        }

        if !in_code {
            cutter.pending_break = break_after(chunk).or(cutter.pending_break);
        }
    }
    cutter.tokens
}

impl Cutter {
    /// Adds "don't" as "do not", and "deny-by-default" as three words.
    fn push_word(&mut self, word: String, shape: Shape) {
        let contracted = word.strip_suffix("n't").or(word.strip_suffix("n’t"));
        if contracted.is_some() || matches!(word.as_str(), "dont" | "cant" | "doesnt" | "cannot") {
            self.push("do".into(), Shape::Plain);
            self.push("not".into(), Shape::Plain);
        } else if matches!(shape, Shape::Plain | Shape::Capitalised) && is_loose_compound(&word) {
            for part in word.split('-').filter(|part| !part.is_empty()) {
                self.push(part.into(), shape);
            }
        } else {
            self.push(word, shape);
        }
    }

    /// Adds a word, or joins it to the one before where the two are a known phrase.
    fn push(&mut self, text: String, shape: Shape) {
        let plain = lexicon::look_up(&text);
        if self.pending_break.is_none()
            && let Some(last) = self.tokens.last_mut()
            && let Some(phrase) = lexicon::look_up_phrase(&last.meaning, &plain)
        {
            last.text = format!("{}-{text}", last.text);
            last.meaning = phrase;
            return;
        }
        // "Moved to X and removed Y" has two clauses.
        if plain.role == Role::Abandon
            && text.ends_with("ed")
            && self.tokens.last().is_some_and(|last| last.text == "and")
        {
            self.pending_break = Some(Break::Stop);
        }
        self.note_command_before(&plain);
        let meaning = if shape == Shape::Plain { plain } else { plain.as_name() };
        self.tokens.push(Token { text, shape, meaning, break_before: self.pending_break.take() });
    }

    /// Takes the last word for a program's name if it stands between "run" and a plain word: "run just lint".
    fn note_command_before(&mut self, next: &Meaning) {
        if let [.., verb, last] = &mut self.tokens[..]
            && verb.text == "run"
            && self.pending_break.is_none()
            && last.meaning.role != Role::Content
            && next.role == Role::Content
            && last.meaning.as_name().entry.is_in(GroupKind::Tools)
        {
            last.shape = Shape::Code;
            last.meaning = last.meaning.as_name();
        }
    }
}

/// Whether it has hyphens, and its parts say more than the whole. "No-op" denies nothing, so it stays whole.
fn is_loose_compound(word: &str) -> bool {
    let is_negator = |part| matches!(part, "no" | "non" | "not" | "never");
    word.contains('-')
        && !word.split('-').any(is_negator)
        && word.ends_with(char::is_alphabetic)
        && !lexicon::look_up(word).entry.is_known
}

fn shape_of(word: &str, is_code: bool, is_capitalised: bool) -> Shape {
    let is_digit = |character: char| character.is_ascii_digit();
    // As in "sha-256" and "gpt-6-mini", but not in "30-second".
    let has_version = || !word.starts_with(is_digit) && word.split('-').any(|part| part.starts_with(is_digit));
    let is_numbered = word.contains('-') && (word.ends_with(is_digit) || has_version());
    if word.contains('/') {
        Shape::Path
    } else if is_code || is_numbered || (word.contains(['_', '.']) && !matches!(word, "e.g" | "i.e")) {
        Shape::Code
    } else if is_capitalised {
        Shape::Capitalised
    } else {
        Shape::Plain
    }
}

fn without_punctuation(chunk: &str) -> &str {
    // As in `C++` and `C#`.
    if chunk.contains("++") || chunk.ends_with('#') {
        return chunk.trim_matches(['`', ',', '.']);
    }
    let word = chunk.trim_matches(|character: char| !character.is_alphanumeric() && character != '%');
    word.trim_end_matches("'s").trim_end_matches("’s")
}

/// Whether the lexicon knows the word as a name and as nothing else, as it does "Renovate".
fn is_only_a_name(word: &str) -> bool {
    let plain = lexicon::look_up(word);
    plain.role == Role::Content && !plain.entry.is_known && plain.as_name().entry.is_known
}

/// A small word in capitals, such as NEVER.
fn is_emphasis(word: &str, folded: &str) -> bool {
    if word.contains(char::is_lowercase) {
        return false;
    }
    let plain = lexicon::look_up(folded);
    plain.role != Role::Content && plain.as_name().stem == plain.stem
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
        let names: Vec<&str> =
            found.iter().filter(|token| token.shape != Shape::Plain).map(|token| token.text.as_str()).collect();
        assert_eq!(names, ["foo", "bar", "baz", "src/db"]);
    }

    #[test]
    fn clauses_start_at_punctuation_and_conjunctions_but_not_inside_code() {
        let found = tokens("Call `a, b` and run() twice, don't wait — ever but once");
        let starts = found.iter().filter(|token| token.starts_clause()).map(|token| token.text.as_str());
        assert_eq!(starts.collect::<Vec<_>>(), ["do", "ever", "but"]);
    }
}
