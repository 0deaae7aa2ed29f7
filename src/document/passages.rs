//! Any Markdown as short passages under their headings.

use std::ops::Range;

use super::outline::{self, Block, Kind};
use crate::text::escape;

/// A paragraph, list item or table row.
pub struct Paragraph {
    pub heading: String,
    pub span: Range<usize>,
    pub text: String,
}

pub fn passages(text: &str, blocks: &[Block]) -> Vec<Paragraph> {
    let mut heading = "";
    let mut passages = Vec::new();
    for block in blocks {
        let source = &text[block.span.clone()];
        let words = match block.kind {
            Kind::Heading(_) => {
                heading = outline::title(text, block);
                continue;
            }
            Kind::Rule => continue,
            Kind::Code => source.trim().to_owned(),
            _ => escape::decode(&source[outline::marker_length(source).unwrap_or(0)..]),
        };
        if words.contains(char::is_alphanumeric) {
            passages.push(Paragraph { heading: heading.to_owned(), span: block.span.clone(), text: words });
        }
    }
    passages
}
