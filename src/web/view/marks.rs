//! Marks the words that a search found, on the page that its hit opens.

use std::cell::RefCell;
use std::ops::Range;

use maud::{Markup, html};

use crate::search::query::Query;
use crate::search::snippet;
use crate::search::tokens::Tokenizer;
use crate::text::escape::code_spans;
use crate::web::address::Params;

/// The parameter with the words to mark.
pub const MARK: &str = "mark";

/// Marks nothing by default.
#[derive(Default)]
pub struct Marks(Option<Box<Finder>>);

struct Finder {
    query: Query,
    tokenizer: RefCell<Tokenizer>,
}

impl Marks {
    pub fn of(params: &Params) -> Self {
        Self(
            params
                .get(MARK)
                .map(|words| Box::new(Finder { query: Query::parse(words), tokenizer: RefCell::default() })),
        )
    }

    fn spans(&self, text: &str) -> Vec<Range<usize>> {
        let Some(finder) = &self.0 else { return Vec::new() };
        finder.query.matches(text, &mut finder.tokenizer.borrow_mut()).into_iter().map(|found| found.span).collect()
    }

    pub fn are_in(&self, text: &str) -> bool {
        !self.spans(text).is_empty()
    }

    pub fn text(&self, text: &str) -> Markup {
        highlighted(text, &self.spans(text))
    }

    /// For an item or a message of ours, whose only markup is code in backticks.
    pub fn with_code(&self, text: &str) -> Markup {
        let mut shown_until = 0;
        html! {
            @for (span, code) in code_spans(text) {
                (self.text(&text[std::mem::replace(&mut shown_until, span.end)..span.start]))
                code { (self.text(code)) }
            }
            (self.text(&text[shown_until..]))
        }
    }
}

/// `text` with a mark on each of `spans`, which are in order and may overlap.
pub fn highlighted(text: &str, spans: &[Range<usize>]) -> Markup {
    let mut shown_until = 0;
    html! {
        @for span in snippet::joined(spans.iter().cloned()) {
            (text[std::mem::replace(&mut shown_until, span.end)..span.start])
            mark { (text[span]) }
        }
        (text[shown_until..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_marked_in_any_form_and_the_rest_stays_text() {
        let marks = Marks::of(&Params::parse(b"mark=round_cents+caching"));
        let shown = marks.with_code("<b> Cached `round_cents()`").into_string();
        assert_eq!(shown, "&lt;b&gt; <mark>Cached</mark> <code><mark>round_cents</mark>()</code>");
    }
}
