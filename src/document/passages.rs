//! Any Markdown as short passages under their headings.

use std::ops::Range;

use super::outline::{self, Block, Kind};
use crate::text::escape;
use crate::text::normalize::label;

/// A paragraph, list item or table row.
pub struct Passage {
    pub heading: String,
    pub span: Range<usize>,
    pub text: String,
    /// It states a rule or decision of the document, rather than background or a rejected option.
    pub is_claim: bool,
}

pub fn passages(text: &str, blocks: &[Block]) -> Vec<Passage> {
    let labels = || {
        blocks
            .iter()
            .filter(|block| matches!(block.kind, Kind::Heading(_)))
            .map(|block| label(outline::title(text, block)))
    };
    // A decision record also lists what it decided against, and may itself have been superseded.
    let is_record = labels().any(|label| label == "decision" || label == "decision outcome");
    let status = text.to_lowercase();
    let status =
        status.split_once("status").map_or("", |(_, rest)| rest.trim_start_matches(|c: char| !c.is_alphabetic()));
    let withdrawn = is_record && ["superseded", "deprecated", "rejected"].iter().any(|word| status.starts_with(word));
    let mut heading = "";
    let mut passages = Vec::new();
    for block in blocks {
        let source = &text[block.span.clone()];
        match block.kind {
            Kind::Heading(_) => heading = outline::title(text, block),
            Kind::Rule => {}
            kind => {
                let words = if kind == Kind::Code {
                    source.trim().to_owned()
                } else {
                    escape::decode(&source[outline::marker_length(source).unwrap_or(0)..])
                };
                let decides = !is_record || matches!(label(heading).as_str(), "decision" | "decision outcome");
                let is_claim = decides && !withdrawn && matches!(kind, Kind::Item | Kind::Paragraph);
                if words.contains(char::is_alphanumeric) {
                    passages.push(Passage {
                        heading: heading.to_owned(),
                        span: block.span.clone(),
                        text: words,
                        is_claim,
                    });
                }
            }
        }
    }
    passages
}
