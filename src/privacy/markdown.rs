//! Redaction of a brain's Markdown, which must still read as a brain afterwards.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use super::redactor::outside;
use super::secrets::{ALLOW_MARKER, REDACTED};
use super::{Hit, Redactor};
use crate::document::frame;
use crate::text::lines_at;

/// A shorter text could be part of any word, so `brain redact` refuses it.
const SHORTEST_REMOVED: usize = 3;

impl Redactor {
    /// The hits in a document. Secrets on a line with [`ALLOW_MARKER`] are left out, and so is the document's
    /// [`frame`]: a pattern for dates or a word of the brain's file name must not break its headings and links.
    pub fn find_in_document(&self, text: &str) -> Vec<Hit> {
        let mut hits = self.find(text);
        if hits.is_empty() {
            return hits;
        }
        let allowed = marked_lines(text);
        hits.retain(|hit| {
            let line = allowed.get(allowed.partition_point(|line| line.end <= hit.span.start));
            !(hit.rule.is_built_in() && line.is_some_and(|line| line.contains(&hit.span.start)))
        });
        outside(hits, &frame::spans(text))
    }

    /// A document as readers may see it, with every line where it was.
    pub fn mask_document<'a>(&self, text: &'a str) -> Cow<'a, str> {
        Hit::replace_keeping_lines(text, &self.find_in_document(text))
    }
}

fn marked_lines(text: &str) -> Vec<Range<usize>> {
    let marked = lines_at(text, 0..text.len()).filter(|(_, line)| line.contains(ALLOW_MARKER));
    marked.map(|(start, line)| start..start + line.len()).collect()
}

/// The texts that someone redacted between two versions of a document. This is how a merge on a teammate's
/// machine, which knows nothing of that `brain redact`, keeps the text from coming back.
///
/// Each new line with a mark is laid over the lines that went. Where all but the marks match, they cover the text.
pub fn texts_redacted_in(earlier: &str, later: &str) -> Vec<String> {
    /// Enough for any text to show once, and few enough that comparing them with every line stays quick.
    const MOST_LINES_COMPARED: usize = 200;
    if !later.contains(REDACTED) {
        return Vec::new();
    }
    let earlier_lines: HashSet<&str> = earlier.lines().collect();
    let later_lines: HashSet<&str> = later.lines().collect();
    let gone: Vec<&str> = earlier.lines().filter(|line| !later_lines.contains(line)).collect();
    let marked = later.lines().filter(|line| line.contains(REDACTED) && !earlier_lines.contains(line));
    let mut texts: Vec<String> = Vec::new();
    for line in marked.take(MOST_LINES_COMPARED) {
        let fitting: Vec<Vec<&str>> = gone.iter().filter_map(|old| covered_by_marks(old, line)).collect();
        // A line that fits several, as a bare `- [redacted]` does, tells nothing.
        let Some(covered) = fitting.first().filter(|first| fitting.iter().all(|other| other == *first)) else {
            continue;
        };
        // Nor does one whose text still stands elsewhere: a `brain redact` would have taken that too.
        for text in covered.iter().filter(|text| text.len() >= SHORTEST_REMOVED && !later.contains(**text)) {
            if !texts.iter().any(|known| known == text) {
                texts.push((*text).to_owned());
            }
        }
    }
    texts
}

/// What stands in `old` where `marked` has its marks, if the two are otherwise the same.
fn covered_by_marks<'a>(old: &'a str, marked: &str) -> Option<Vec<&'a str>> {
    let kept: Vec<&str> = marked.split(REDACTED).collect();
    let [first, middle @ .., last] = &kept[..] else { return None };
    let mut rest = old.strip_prefix(first)?.strip_suffix(last)?;
    let mut covered = Vec::new();
    for piece in middle {
        let (hidden, after) = rest.split_once(piece)?;
        covered.push(hidden);
        rest = after;
    }
    covered.push(rest);
    covered.retain(|text| !text.contains(REDACTED));
    Some(covered)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::privacy::Banned;

    #[test]
    fn a_marked_line_keeps_its_secret_but_not_what_the_user_removed() {
        let redactor = Redactor::new(&[], Banned::every_form_of("bluebird")).unwrap();
        let text = format!("a://u:one1Xy@bluebird {ALLOW_MARKER}\nb://u:two2Xy@h\n");
        assert_eq!(redactor.mask_document(&text), text.replace("two2Xy", REDACTED).replace("bluebird", REDACTED));
    }

    #[test]
    fn a_redaction_is_told_from_two_versions() {
        let earlier = "# Shop\n- db7.example is slow\n- Use db7.example, not db8.example\n- Dropped\n";
        let later = "# Shop\n- [redacted] is slow\n- Use [redacted], not db8.example\n- New key [redacted]\n";
        assert_eq!(texts_redacted_in(earlier, later), ["db7.example"]);
        assert_eq!(texts_redacted_in("- One\n- Two\n", "- [redacted]\n"), [""; 0]);
    }
}
