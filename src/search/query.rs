//! What a user typed, as things to look for. Every input is a valid query.

use std::ops::Range;

use chrono::{Datelike, Months, NaiveDate};

use super::tokens::{Token, Tokenizer, is_unspaced};
use super::words::is_stop_word;
use crate::text::time;

/// The rest of a longer query, such as a pasted log, is passed over.
const MOST_CLAUSES: usize = 64;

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

#[derive(Debug, Clone, Default)]
pub struct Query {
    pub text: String,
    pub clauses: Vec<Clause>,
    /// A day or month that the query names, in milliseconds.
    pub period: Option<Range<i64>>,
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let mut query = Query { text: text.to_owned(), clauses: Vec::new(), period: period(text) };
        let pieces: Vec<&str> = text.split(['"', '“', '”']).collect();
        let mut tokenizer = Tokenizer::default();
        for keep_stop_words in [false, true] {
            if !query.clauses.is_empty() {
                break;
            }
            for (index, piece) in pieces.iter().enumerate() {
                let tokens = tokenizer.tokens(piece);
                // A quotation mark with no partner is just punctuation.
                if index % 2 == 1 && index + 1 < pieces.len() {
                    query.add(piece, &tokens, 1.5, true, true);
                } else {
                    query.add_words(piece, &tokens, keep_stop_words);
                }
            }
        }
        query.clauses.truncate(MOST_CLAUSES);
        query
    }

    fn add(&mut self, source: &str, tokens: &[Token], weight: f32, required: bool, primary: bool) {
        let parts: Vec<&Token> = tokens.iter().filter(|token| !token.is_whole || tokens.len() == 1).collect();
        let terms: Vec<String> = parts.iter().map(|token| token.term.clone()).collect();
        if let (Some(first), Some(last), None) = (
            parts.first(),
            parts.last(),
            self.clauses.iter().take(MOST_CLAUSES).find(|clause| clause.terms == terms && clause.required >= required),
        ) {
            self.clauses.push(Clause {
                terms,
                text: source[first.span.start..last.span.end].to_owned(),
                weight,
                required,
                primary,
            });
        }
    }

    fn add_words(&mut self, source: &str, tokens: &[Token], keep_stop_words: bool) {
        let unspaced = |token: &Token| source[token.span.clone()].starts_with(is_unspaced);
        let is_stop = |token: &Token| !keep_stop_words && is_stop_word(&source[token.span.clone()]);
        let mut rest = tokens;
        while let [first, ..] = rest {
            let length = match first.is_whole {
                true => rest.iter().take_while(|token| token.span.end <= first.span.end).count(),
                false => {
                    1 + rest
                        .windows(2)
                        .take_while(|pair| {
                            unspaced(&pair[0]) && unspaced(&pair[1]) && pair[0].span.end == pair[1].span.start
                        })
                        .count()
                }
            };
            let (word, after) = rest.split_at(length);
            rest = after;
            match word {
                [token] if is_stop(token) => {}
                [_] => self.add(source, word, 1.0, false, true),
                // An identifier counts most as a whole, then as its parts in order, then as any of them.
                [whole, parts @ ..] if whole.is_whole => {
                    self.add(source, parts, 0.5, false, true);
                    self.add(source, std::slice::from_ref(whole), 1.0, false, false);
                    parts
                        .iter()
                        .filter(|part| !part.is_whole && !is_stop(part))
                        .for_each(|part| self.add(source, std::slice::from_ref(part), 0.4, false, false));
                }
                characters => characters.windows(2).for_each(|pair| self.add(source, pair, 0.7, false, true)),
            }
        }
    }

    pub fn primary(&self) -> impl Iterator<Item = &Clause> {
        self.clauses.iter().filter(|clause| clause.primary)
    }

    /// The places in `text` that match a clause, in order, each with the index of its clause.
    pub fn matches(&self, text: &str, tokenizer: &mut Tokenizer) -> Vec<(Range<usize>, usize)> {
        let mut tokens = Vec::new();
        tokenizer.each(text, |term, span, position, is_whole| {
            if self.clauses.iter().any(|clause| clause.terms.iter().any(|own| own == term)) {
                tokens.push(Token { term: term.to_owned(), span, position, is_whole });
            }
        });
        let mut found = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            for (index, clause) in self.clauses.iter().enumerate().filter(|(_, clause)| clause.terms[0] == token.term) {
                let mut later =
                    tokens[at..].iter().take_while(|next| next.position < token.position + clause.terms.len());
                let ends = clause.terms.iter().zip(token.position..).map(|(term, position)| {
                    later.find(|next| next.position == position && next.term == *term).map(|next| next.span.end)
                });
                found.extend(
                    ends.collect::<Option<Vec<_>>>().and_then(|ends| Some((token.span.start..*ends.last()?, index))),
                );
            }
        }
        found
    }
}

/// "3 May 2026" with the days around it, or "May 2026".
fn period(text: &str) -> Option<Range<i64>> {
    let millis = |date: NaiveDate| date.and_time(Default::default()).and_utc().timestamp_millis();
    let words: Vec<&str> = text.split([' ', ',', '?']).filter(|word| !word.is_empty()).take(200).collect();
    if !words.iter().any(|word| word.contains("20")) {
        return None;
    }
    let plain: Vec<&str> = words
        .iter()
        .map(|word| {
            if word.starts_with(|c: char| c.is_ascii_digit()) {
                word.trim_end_matches(char::is_alphabetic)
            } else {
                word
            }
        })
        .collect();
    if let Some(day) = time::find_date(&plain.join(" ")).filter(|day| day.year() >= 2000) {
        // What happened on a day is often talked about in the days after.
        return Some(millis(day.pred_opt()?)..millis(day + chrono::Days::new(4)));
    }
    let month = plain.windows(2).find_map(|pair| {
        NaiveDate::parse_from_str(&format!("1 {} {}", pair[0], pair[1].trim_end_matches('.')), "%d %B %Y").ok()
    })?;
    Some(millis(month)..millis(month.checked_add_months(Months::new(1))?))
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
}
