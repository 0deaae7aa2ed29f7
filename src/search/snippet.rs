//! The part of a passage that a hit shows.

use std::ops::Range;

use super::query::{ClauseSet, Match};

/// In bytes: about three lines of a terminal.
const LENGTH: usize = 260;
/// How much comes before the first match.
const LEAD_IN: usize = LENGTH / 4;
/// Matches that end within this many bytes of the first are sure to be shown with it.
const REACH: usize = LENGTH * 2 / 3;
/// A snippet runs on by less than this to finish a word.
const LONGEST_WORD: usize = 40;
/// Tool output may match without end, so only this many matches are tried as the first.
const MOST_STARTS: usize = 2000;
/// Two words stand together with up to this many bytes between them, which leaves room for "of the".
const LONGEST_GAP: usize = 8;

#[derive(Debug, Default)]
pub struct Snippet {
    pub text: String,
    pub highlights: Vec<Range<usize>>,
    /// Where its first match is in the passage.
    pub at: usize,
}

/// The stretch of `text` with the most different clauses among `matches`, or all of it if `whole`.
pub fn around(text: &str, matches: &[Match], whole: bool) -> Snippet {
    let at = richest_start(matches);
    let window = if whole || text.len() <= LENGTH { 0..text.len() } else { window_around(text, at) };
    let opening = if window.start > 0 && !text[..window.start].ends_with('\n') { "…" } else { "" };
    let ending = if window.end < text.len() { "…" } else { "" };

    let in_snippet = |offset: usize| offset - window.start + opening.len();
    let shown = matches.iter().filter(|found| window.start <= found.span.start && found.span.end <= window.end);
    let highlights = joined(shown.map(|found| in_snippet(found.span.start)..in_snippet(found.span.end)));
    Snippet { text: format!("{opening}{}{ending}", &text[window]), highlights, at }
}

/// `spans`, which are in order, with those that overlap or touch made one.
pub fn joined(spans: impl IntoIterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut joined: Vec<Range<usize>> = Vec::new();
    for span in spans {
        match joined.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => joined.push(span),
        }
    }
    joined
}

/// The offset of the earliest match that has the most different clauses within reach.
fn richest_start(matches: &[Match]) -> usize {
    let variety = |first: &usize| {
        let limit = matches[*first].span.start + REACH;
        let mut clauses: ClauseSet = 0;
        for near in matches[*first..].iter().take_while(|near| near.span.end <= limit) {
            clauses |= 1 << near.clause;
        }
        clauses.count_ones()
    };
    // Of equals, `max_by_key` takes the last.
    let richest = (0..matches.len().min(MOST_STARTS)).rev().max_by_key(variety);
    richest.map_or(0, |first| matches[first].span.start)
}

/// About [`LENGTH`] bytes of a longer text, from the start of a line or word shortly before `at` to the end of a word.
fn window_around(text: &str, at: usize) -> Range<usize> {
    let mut start = text.floor_char_boundary(at.saturating_sub(LEAD_IN).min(text.len() - LENGTH));
    let lead_in = &text[start..at.max(start)];
    if start > 0
        && let Some(gap) = lead_in.find('\n').or(lead_in.find(' '))
    {
        start += gap + 1;
    }
    let end = text.ceil_char_boundary(start + LENGTH);
    let rest_of_word = text[end..].find(char::is_whitespace).filter(|length| *length < LONGEST_WORD);
    start..end + rest_of_word.unwrap_or(0)
}

/// The share of the query's neighbouring words, given as clause indexes, that also stand together in `matches`.
pub fn proximity(words: &[usize], matches: &[Match]) -> f32 {
    let together = words.windows(2).filter(|pair| stand_together(pair[0], pair[1], matches)).count();
    together as f32 / words.len().saturating_sub(1).max(1) as f32
}

fn stand_together(first_clause: usize, second_clause: usize, matches: &[Match]) -> bool {
    matches.iter().enumerate().filter(|(_, first)| first.clause == first_clause).any(|(at, first)| {
        let mut near = matches[at + 1..].iter().take_while(|next| next.span.start <= first.span.end + LONGEST_GAP);
        near.any(|next| next.clause == second_clause)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::query::Query;
    use crate::search::tokens::Tokenizer;

    fn matches(query: &str, text: &str) -> Vec<Match> {
        Query::parse(query).matches(text, &mut Tokenizer::default())
    }

    #[test]
    fn the_stretch_with_most_of_the_query_is_shown() {
        let filler = "blé ".repeat(100);
        let text = format!("cookie {filler}Safari drops the cookie {filler}");
        let snippet = around(&text, &matches("safari cookie", &text), false);
        let highlighted: Vec<&str> = snippet.highlights.iter().map(|span| &snippet.text[span.clone()]).collect();
        assert_eq!(highlighted, ["Safari", "cookie"]);
        assert!(snippet.text.starts_with("…blé ") && snippet.text.ends_with(" blé…"), "{}", snippet.text);
    }

    #[test]
    fn only_words_in_the_order_of_the_query_stand_together() {
        assert_eq!(proximity(&[0, 1, 2], &matches("pool size limit", "the limit on pool size")), 0.5);
    }
}
