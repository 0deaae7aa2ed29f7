//! A change to a text as a set of disjoint replacements.

use std::ops::Range;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Splice {
    pub at: Range<usize>,
    pub with: String,
}

impl Splice {
    pub fn replace(at: Range<usize>, with: impl Into<String>) -> Self {
        Self { at, with: with.into() }
    }

    pub fn insert(at: usize, with: impl Into<String>) -> Self {
        Self::replace(at..at, with)
    }

    pub fn delete(at: Range<usize>) -> Self {
        Self::replace(at, "")
    }

    /// Puts `lines` at `at`, the start of a line, with a blank line on each side that lacks one.
    pub fn block(text: &str, at: usize, lines: &str) -> Self {
        let before = if follows_blank(text, at) { "" } else { "\n" };
        let after = if starts_blank(&text[at..]) { "" } else { "\n" };
        Self::insert(at, format!("{before}{lines}{after}"))
    }
}

/// Whether the first line of `text` is blank, or there is none.
pub fn starts_blank(text: &str) -> bool {
    text.lines().next().is_none_or(|line| line.trim().is_empty())
}

/// Whether the line that ends at `at` is blank, or there is none.
pub fn follows_blank(text: &str, at: usize) -> bool {
    text[..at].lines().next_back().is_none_or(|line| line.trim().is_empty())
}

/// Past the ending of the line that `at` is in.
pub fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |length| at + length + 1)
}

/// The end of the blank lines that start at `at`.
pub fn after_blanks(text: &str, at: usize) -> usize {
    let blank_lines = text[at..].split_inclusive('\n').take_while(|line| line.trim().is_empty());
    at + blank_lines.map(str::len).sum::<usize>()
}

/// The line ending of most lines of `text`.
pub fn line_ending(text: &str) -> &'static str {
    let count = |byte| memchr::memchr_iter(byte, text.as_bytes()).count();
    let most_have_return = 2 * count(b'\r') > count(b'\n');
    if most_have_return { "\r\n" } else { "\n" }
}

pub fn with_line_ending(text: &str, ending: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', ending)
}

/// Applies `splices`; those at one place apply in the order given. New text takes the line
/// ending of the old, and lines added after an unfinished last line start on their own.
pub fn apply(text: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|splice| (splice.at.start, splice.at.end));
    let ending = line_ending(text);
    let added: usize = splices.iter().map(|splice| splice.with.len()).sum();
    let mut result = String::with_capacity(text.len() + added);
    let mut copied_up_to = 0;
    for splice in splices {
        // Two deletions may both claim the blank line between them.
        result.push_str(&text[copied_up_to..splice.at.start.max(copied_up_to)]);
        copied_up_to = splice.at.end.max(copied_up_to);
        let appends_lines = splice.at.start == text.len() && splice.with.ends_with('\n');
        if appends_lines && has_unfinished_line(&result) {
            result.push_str(ending);
        }
        result.push_str(&with_line_ending(&splice.with, ending));
    }
    result + &text[copied_up_to..]
}

fn has_unfinished_line(text: &str) -> bool {
    !text.ends_with('\n') && !text.trim_start_matches(crate::text::BOM).is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_lines_take_the_old_ending_and_start_on_their_own() {
        assert_eq!(apply("a\r\nb", vec![Splice::insert(4, "c\n")]), "a\r\nb\r\nc\r\n");
    }

    #[test]
    fn deletions_may_overlap_and_insertions_keep_their_order() {
        let splices = vec![Splice::delete(2..4), Splice::delete(1..3), Splice::insert(0, "x"), Splice::insert(0, "y")];
        assert_eq!(apply("abcde", splices), "xyae");
    }
}
