//! Quoting an item or a step in a message.

use super::excerpt;

/// Enough to recognise a text by.
const QUOTED_CHARACTERS: usize = 80;

/// The start of `text`, in quotation marks.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", excerpt(text, QUOTED_CHARACTERS))
}
