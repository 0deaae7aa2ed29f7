//! What a user typed, as things to look for. Every input is a valid query.

use std::ops::Range;

use super::dates;
use super::tokens::{Token, Tokenizer, is_unspaced};
use super::words::is_stop_word;
use crate::transcript::Millis;

/// Some of a query's clauses, with a bit for each index.
pub type ClauseSet = u64;

/// The rest of a longer query, such as a pasted log, is passed over.
const MOST_CLAUSES: usize = ClauseSet::BITS as usize;

pub const QUOTATION_MARKS: [char; 3] = ['"', '“', '”'];

/// One term, or terms that must follow one another.
#[derive(Debug, Clone, PartialEq)]
pub struct Clause {
    pub terms: Vec<String>,
    /// As it was typed.
    pub text: String,
    pub weight: f32,
    /// It was in quotes.
    pub required: bool,
    /// It stands for a word of the query, rather than adding to another clause.
    pub primary: bool,
}

/// What a clause was made from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Phrase,
    Word,
    /// An identifier counts most as a whole, then as its parts in order, then as any of them.
    WholeIdentifier,
    PartsInOrder,
    OnePart,
    /// Two neighbouring characters of a script without spaces, which may or may not be a word.
    CharacterPair,
}

impl Origin {
    fn weight(self) -> f32 {
        match self {
            Self::Phrase => 1.5,
            Self::Word | Self::WholeIdentifier => 1.0,
            Self::CharacterPair => 0.7,
            Self::PartsInOrder => 0.5,
            Self::OnePart => 0.4,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum StopWords {
    Dropped,
    Kept,
}

/// A place in a text that matches a clause.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Match {
    pub span: Range<usize>,
    /// The clause's index.
    pub clause: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Query {
    pub text: String,
    pub clauses: Vec<Clause>,
    /// A day or month that it names.
    pub period: Option<Range<Millis>>,
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let query = Self::read(text, StopWords::Dropped);
        if query.clauses.is_empty() { Self::read(text, StopWords::Kept) } else { query }
    }

    fn read(text: &str, stop_words: StopWords) -> Self {
        let mut query = Query { text: text.to_owned(), clauses: Vec::new(), period: dates::period_named_in(text) };
        let pieces: Vec<&str> = text.split(QUOTATION_MARKS).collect();
        let mut tokenizer = Tokenizer::default();
        for (index, piece) in pieces.iter().enumerate() {
            let tokens = tokenizer.tokens(piece);
            // A quotation mark with no partner is just punctuation.
            let is_quoted = index % 2 == 1 && index + 1 < pieces.len();
            if is_quoted {
                query.add(piece, &tokens, Origin::Phrase);
            } else {
                query.add_words(piece, &tokens, stop_words);
            }
        }
        query
    }

    /// Adds a clause for `tokens` of `source`, unless the query has it already or is full.
    fn add(&mut self, source: &str, tokens: &[Token], origin: Origin) {
        let parts: Vec<&Token> = tokens.iter().filter(|token| !token.is_whole || tokens.len() == 1).collect();
        let (Some(first), Some(last)) = (parts.first(), parts.last()) else { return };
        let terms: Vec<String> = parts.iter().map(|token| token.term.clone()).collect();
        let required = origin == Origin::Phrase;
        let is_repeat = self.clauses.iter().any(|clause| clause.terms == terms && (clause.required || !required));
        if is_repeat || self.clauses.len() == MOST_CLAUSES {
            return;
        }
        self.clauses.push(Clause {
            terms,
            text: source[first.span.start..last.span.end].to_owned(),
            weight: origin.weight(),
            required,
            primary: !matches!(origin, Origin::WholeIdentifier | Origin::OnePart),
        });
    }

    fn add_words(&mut self, source: &str, tokens: &[Token], stop_words: StopWords) {
        let is_dropped = |token: &Token| stop_words == StopWords::Dropped && is_stop_word(&source[token.span.clone()]);
        let mut rest = tokens;
        while !rest.is_empty() {
            let (word, after) = rest.split_at(tokens_of_first_word(source, rest));
            rest = after;
            match word {
                [token] if is_dropped(token) => {}
                [_] => self.add(source, word, Origin::Word),
                [whole, parts @ ..] if whole.is_whole => {
                    self.add(source, parts, Origin::PartsInOrder);
                    self.add(source, std::slice::from_ref(whole), Origin::WholeIdentifier);
                    for part in parts.iter().filter(|part| !part.is_whole && !is_dropped(part)) {
                        self.add(source, std::slice::from_ref(part), Origin::OnePart);
                    }
                }
                characters => {
                    for pair in characters.windows(2) {
                        self.add(source, pair, Origin::CharacterPair);
                    }
                }
            }
        }
    }

    pub fn primary(&self) -> impl Iterator<Item = &Clause> {
        self.clauses.iter().filter(|clause| clause.primary)
    }

    pub fn primary_indexes(&self) -> impl Iterator<Item = usize> {
        (0..self.clauses.len()).filter(|at| self.clauses[*at].primary)
    }

    /// The places in `text` that match a clause, in order.
    pub fn matches(&self, text: &str, tokenizer: &mut Tokenizer) -> Vec<Match> {
        let mut tokens = Vec::new();
        tokenizer.each(text, |term, span, position, is_whole| {
            if self.clauses.iter().any(|clause| clause.terms.iter().any(|own| own == term)) {
                tokens.push(Token { term: term.to_owned(), span, position, is_whole });
            }
        });
        let mut matches = Vec::new();
        for at in 0..tokens.len() {
            for (index, clause) in self.clauses.iter().enumerate() {
                if let Some(span) = clause.span_at_start_of(&tokens[at..]) {
                    matches.push(Match { span, clause: index });
                }
            }
        }
        matches
    }
}

impl Clause {
    /// Where its terms stand, if they start at the first of `tokens` and take the positions that follow.
    /// Several tokens may share a position, as an identifier does with its first part.
    fn span_at_start_of(&self, tokens: &[Token]) -> Option<Range<usize>> {
        let first = tokens.first().filter(|first| first.term == self.terms[0])?;
        let mut within_reach = tokens.iter().take_while(|token| token.position < first.position + self.terms.len());
        let mut span = first.span.clone();
        for (term, position) in self.terms.iter().zip(first.position..) {
            span.end = within_reach.find(|token| token.position == position && token.term == *term)?.span.end;
        }
        Some(span)
    }
}

/// How many of `tokens` make up an identifier with its parts, a run of characters without spaces, or a plain word.
fn tokens_of_first_word(source: &str, tokens: &[Token]) -> usize {
    let first = &tokens[0];
    if first.is_whole {
        return tokens.iter().take_while(|token| token.span.end <= first.span.end).count();
    }
    let is_character = |token: &Token| source[token.span.clone()].starts_with(is_unspaced);
    let runs_on =
        |pair: &&[Token]| is_character(&pair[0]) && is_character(&pair[1]) && pair[0].span.end == pair[1].span.start;
    1 + tokens.windows(2).take_while(runs_on).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn primary(text: &str) -> Vec<String> {
        Query::parse(text).primary().map(|clause| clause.terms.join(" ")).collect()
    }

    #[test]
    fn quotes_make_phrases_and_all_else_is_text() {
        assert_eq!(
            primary(r#"how "the same domain" db::pool 身份验"#),
            ["the same domain", "db pool", "身 份", "份 验"]
        );
        assert_eq!(primary(r#"a "lone quote* NOT"#), ["lone", "quot", "not"]);
        assert_eq!((primary("AND"), primary("* - : /")), (vec!["and".to_owned()], vec![]));
    }

    #[test]
    fn a_phrase_matches_only_where_its_words_follow_one_another() {
        let text = "a pool for the db, then the db pool";
        let matches = Query::parse(r#""db pool""#).matches(text, &mut Tokenizer::default());
        assert_eq!(matches, [Match { span: 28..35, clause: 0 }]);
    }
}
