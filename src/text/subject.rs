//! The heading that an item may open with, as in "Staging › The database is wiped every night".

pub const AFTER_SUBJECT: &str = " › ";

/// In bytes. Further into a text, the sign is the author's own.
const LONGEST: usize = 300;

/// The heading that `text` opens with, and its own words.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let opening = text[..text.floor_char_boundary(LONGEST)].lines().next()?;
    let end = opening.find(AFTER_SUBJECT.trim_end())?;
    let words = text[end + AFTER_SUBJECT.trim_end().len()..].trim_start();
    (!words.is_empty()).then_some((&text[..end], words))
}
