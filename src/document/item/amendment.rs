//! A change to an item or step that the brain already has, and its line in a pending file.
//!
//! The line is the present text with the marks to add, and then a note for each other change:
//!
//! ```text
//! Call parse_row <!-- confirmed 2026-01-30 --> — now: Call read_row — reason: It checks the header — unpin
//! Ship it — step — now: Ship it on Monday
//! ```

use super::marks;
use crate::document::{Marks, Wording};
use crate::text::escape::{self, DASH, decode, encode_head};

/// Which sort of line is meant, as an item and a step may have the same text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Amended {
    #[default]
    Item,
    Step,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Amendment {
    pub amended: Amended,
    /// The text of the item or step as it stands.
    pub text: String,
    pub new_text: Option<String>,
    /// A decision's reason or a step's context.
    pub new_reason: Option<String>,
    /// The one that `new_reason` is meant to replace. If the item has another by then, it keeps both.
    pub old_reason: Option<String>,
    pub pinned: Option<bool>,
    pub added_marks: Marks,
}

impl Amendment {
    /// One of an item, which changes nothing yet.
    pub fn of(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Whether it replaces something, rather than only adding marks.
    pub(in crate::document) fn overwrites(&self) -> bool {
        self.new_text.is_some() || self.new_reason.is_some() || self.pinned.is_some()
    }

    pub(in crate::document) fn read(raw: &str) -> Self {
        let without_marks = marks::stripped(raw);
        let mut parts = escape::split(&without_marks, DASH).into_iter();
        let mut amendment =
            Self { added_marks: Marks::read(raw), ..Self::of(decode(parts.next().unwrap_or_default())) };
        for note in parts {
            let (name, value) = note.split_once(':').unwrap_or((note, ""));
            match name.trim().to_ascii_lowercase().as_str() {
                "step" if value.is_empty() => amendment.amended = Amended::Step,
                "now" => amendment.new_text = Some(decode(value)).filter(|text| !text.is_empty()),
                "reason" => amendment.new_reason = Some(decode(value)),
                "was" => amendment.old_reason = Some(decode(value)),
                "pin" => amendment.pinned = Some(true),
                "unpin" => amendment.pinned = Some(false),
                // A line that was written by hand may have a dash in the item's own text.
                _ => amendment.text = format!("{}{DASH}{}", amendment.text, decode(note)),
            }
        }
        amendment
    }

    pub(in crate::document) fn markdown(&self) -> String {
        let head = Wording { marks: self.added_marks.clone(), ..Wording::new(&self.text, "") };
        let mut parts = vec![head.markdown_text(crate::document::Part::Patterns, true)];
        parts.extend((self.amended == Amended::Step).then(|| "step".to_owned()));
        parts.extend(self.new_text.as_ref().map(|text| format!("now: {}", encode_head(text))));
        parts.extend(self.new_reason.as_ref().map(|reason| format!("reason: {}", encode_head(reason))));
        parts.extend(self.old_reason.as_ref().map(|reason| format!("was: {}", encode_head(reason))));
        parts.extend(self.pinned.map(|pinned| if pinned { "pin" } else { "unpin" }.to_owned()));
        parts.join(DASH)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_reads_back_the_same() {
        let amendment = Amendment {
            amended: Amended::Step,
            new_text: Some("Call `read_row` — pin".into()),
            new_reason: Some(String::new()),
            old_reason: Some("It is fast".into()),
            pinned: Some(false),
            added_marks: Marks::read("<!-- confirmed 2026-01-30 -->"),
            ..Amendment::of("Call `parse_row` — now: twice")
        };
        assert_eq!(Amendment::read(&amendment.markdown()), amendment);
    }
}
