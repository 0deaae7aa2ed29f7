//! Adds a block of lines to the end of a text, and takes it out again to the byte.

use std::ops::Range;

use crate::document::splice::{line_ending, with_line_ending};

/// `text`, a line break, and `block` in the text's line endings.
pub fn append(text: &str, block: &str) -> String {
    if text.is_empty() {
        return block.to_owned();
    }
    format!("{text}{}", with_line_ending(&format!("\n{block}"), line_ending(text)))
}

/// `text` without the block at `span`, and without the line break that was put before it. That stays if it alone
/// keeps the lines before and after the block apart.
pub fn cut(text: &str, span: Range<usize>) -> String {
    let before = &text[..span.start];
    let after = &text[span.end..];
    let shorter = before.strip_suffix(line_ending(text)).filter(|shorter| after.is_empty() || shorter.ends_with('\n'));
    format!("{}{after}", shorter.unwrap_or(before))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cutting_undoes_appending() {
        for text in ["", "a", "a\n", "a\r\nb\r\n"] {
            let grown = append(text, "block\n");
            assert_eq!(cut(&grown, grown.find("block").unwrap()..grown.len()), text);
        }
    }
}
