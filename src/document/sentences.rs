//! Cuts inline Markdown into sentences.

use std::ops::Range;

use crate::text::{escape, trim_span};

const ABBREVIATIONS: [&str; 5] = ["e.g", "i.e", "vs", "cf", "approx"];

/// The place of each sentence. None ends inside a code span or a comment.
pub fn spans(markdown: &str) -> Vec<Range<usize>> {
    let mut ends = vec![markdown.len()];
    for stop in [".", "!", "?"] {
        ends.extend(escape::separators(markdown, stop).filter(|&at| ends_sentence(markdown, at)).map(|at| at + 1));
    }
    ends.extend(escape::separators(markdown, "。").map(|at| at + '。'.len_utf8()));
    ends.sort_unstable();

    let mut spans = Vec::new();
    let mut start = 0;
    for end in ends {
        if !markdown[start..end].trim().is_empty() {
            spans.push(trim_span(markdown, start..end));
        }
        start = end;
    }
    spans
}

fn ends_sentence(markdown: &str, stop: usize) -> bool {
    let after = &markdown[stop + 1..];
    let last_word = || markdown[..stop].rsplit([' ', '\n', '(']).next().unwrap_or_default().to_lowercase();
    after.starts_with(char::is_whitespace) && !ABBREVIATIONS.contains(&last_word().as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stop_in_code_a_name_or_an_abbreviation_ends_nothing() {
        let text = "Run `a. b` on main.rs (e.g. Linux).\nThen stop! Done";
        let sentences: Vec<&str> = spans(text).into_iter().map(|span| &text[span]).collect();
        assert_eq!(sentences, ["Run `a. b` on main.rs (e.g. Linux).", "Then stop!", "Done"]);
    }
}
