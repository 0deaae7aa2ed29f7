//! Redaction of a brain's Markdown, which must still read as a brain afterwards.

use std::borrow::Cow;
use std::ops::Range;

use super::secrets::ALLOW_MARKER;
use super::{Hit, Redactor, spans};
use crate::document::frame;
use crate::text::lines_at;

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
        let shielded = shielded_spans(text, &hits);
        Hit::parts_outside(hits, &shielded)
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

/// The document's frame, without the certain secrets among `hits`, which are in order.
///
/// A SID, a link or a comment's value can be any word, and so can be a key. A hit without a letter is one of the
/// frame's dates or numbers. One that reaches out of the frame loses the part outside, and the headings stay whole.
pub(super) fn shielded_spans(text: &str, hits: &[Hit]) -> Vec<Range<usize>> {
    let frame = frame::spans(text);
    let mut exposed = Vec::new();
    for hit in hits.iter().filter(|hit| hit.rule.is_certain_secret()) {
        let is_within_frame = spans::outside(hit.span.clone(), &frame).is_empty();
        if is_within_frame && text[hit.span.clone()].contains(char::is_alphabetic) {
            exposed.push(hit.span.clone());
        }
    }
    frame.into_iter().flat_map(|span| spans::outside(span, &exposed)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::privacy::secrets::REDACTED;
    use crate::privacy::{Banned, Removal};

    #[test]
    fn a_marked_line_keeps_its_secret_but_not_what_the_user_removed() {
        let redactor = Redactor::new(&[], Banned::every_form_of("bluebird")).unwrap();
        let text = format!("a://u:one1Xy@bluebird {ALLOW_MARKER}\nb://u:two2Xy@h\n");
        assert_eq!(redactor.mask_document(&text), text.replace("two2Xy", REDACTED).replace("bluebird", REDACTED));
    }

    #[test]
    fn no_part_of_the_frame_shields_a_vendors_key() {
        let key = format!("ghp_{}", "Xk29dkQ7pLm4".repeat(3));
        let redactor = Redactor::new(&[], Vec::new()).unwrap();
        for line in [
            "<!-- brain: id=KEY -->",
            "### Session 1 — 2026-01-30 [SID: KEY]",
            "**Brain**: KEY",
            "- [Sessions 1-2](archive/KEY.md), 2026-01-01 to 2026-01-02: Work",
        ] {
            let text = line.replace("KEY", &key);
            assert_eq!(redactor.mask_document(&text), line.replace("KEY", REDACTED));
            assert_eq!(Removal::of([key.as_str()]).applied_to_document(&text), line.replace("KEY", REDACTED));
        }
    }
}
