//! Our tokenizer in the shape that tantivy asks for.

use std::ops::Range;

use tantivy::tokenizer::{self, Token, TokenStream};

use crate::search::tokens::Tokenizer;

/// Our tokenizer calls back with each term, while tantivy asks for one at a time.
/// So each text's terms are gathered first, in buffers that are reused.
#[derive(Clone, Default)]
pub struct Analyzer {
    tokenizer: Tokenizer,
    /// The current text's terms, end to end.
    letters: String,
    terms: Vec<Term>,
    token: Token,
}

#[derive(Clone)]
struct Term {
    letters: Range<usize>,
    position: usize,
}

pub struct Tokens<'a> {
    analyzer: &'a mut Analyzer,
    next: usize,
}

impl tokenizer::Tokenizer for Analyzer {
    type TokenStream<'a> = Tokens<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Tokens<'a> {
        self.letters.clear();
        self.terms.clear();
        self.tokenizer.each(text, |term, _, position, _| {
            let start = self.letters.len();
            self.letters.push_str(term);
            self.terms.push(Term { letters: start..self.letters.len(), position });
        });
        Tokens { analyzer: self, next: 0 }
    }
}

impl TokenStream for Tokens<'_> {
    fn advance(&mut self) -> bool {
        let Analyzer { letters, terms, token, tokenizer: _ } = self.analyzer;
        let Some(term) = terms.get(self.next) else { return false };
        letters[term.letters.clone()].clone_into(&mut token.text);
        token.position = term.position;
        self.next += 1;
        true
    }

    fn token(&self) -> &Token {
        &self.analyzer.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.analyzer.token
    }
}
