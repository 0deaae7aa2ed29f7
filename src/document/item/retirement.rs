//! Items that no longer hold, and their lines under Retired.
//!
//! A line is the item's text and then its notes, with a dash before each note:
//!
//! ```text
//! Use MySQL — retired 2026-01-30, replaced by: Use PostgreSQL — was decision 3 of 2025-11-02: The team knows it
//! ```

use chrono::NaiveDate;
use serde::Serialize;

use super::marks;
use crate::document::{Item, ItemKind, Marks, Wording};
use crate::text::escape::{self, DASH, encode_head};
use crate::text::time;

/// How a note can start. Any other dash belongs to the item's own text.
const NOTE_OPENINGS: [&str; 7] =
    ["retired", "replaced by:", "reason:", "was decision", "was a decision", "was a pattern", "was a gotcha"];

/// An item that no longer holds: its text, where it came from, and what replaced it or why it went.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Retirement {
    pub text: String,
    pub date: Option<NaiveDate>,
    pub replaced_by: Option<String>,
    pub reason: Option<String>,
    pub was: Origin,
    /// The marks that the item had, which it gets back if it is made live again.
    #[serde(skip)]
    pub marks: Marks,
}

/// What a retired item was while it was live.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Origin {
    /// A line that was written by hand may not say.
    pub kind: Option<ItemKind>,
    pub number: Option<u32>,
    pub date: Option<NaiveDate>,
    pub rationale: Option<String>,
}

impl Origin {
    pub fn of(item: &Item) -> Self {
        let rationale = Some(item.reason.clone()).filter(|reason| !reason.is_empty());
        Self { kind: Some(item.kind), number: item.number, date: item.date, rationale }
    }

    /// Reads what follows `was `, as in `decision 3 of 2025-11-02`.
    fn read(words: &str, rationale: Option<String>) -> Self {
        let kind = ItemKind::ALL.into_iter().find(|kind| words.contains(kind.noun()));
        let number = words.split(' ').find_map(|word| word.parse().ok());
        Self { kind, number, date: time::find_date(words), rationale }
    }

    fn note(&self) -> Option<String> {
        let kind = self.kind?.noun();
        let mut note = match self.number {
            Some(number) => format!("was {kind} {number}"),
            None => format!("was a {kind}"),
        };
        if let Some(date) = self.date {
            note += &format!(" of {date}");
        }
        if let Some(rationale) = &self.rationale {
            note += &format!(": {}", encode_head(rationale));
        }
        Some(note)
    }
}

impl Retirement {
    /// Asks for `item` to be retired. Its marks are taken when that is done, as they may change in between.
    pub fn of_item(item: &Item) -> Self {
        Self { text: item.text.clone(), was: Origin::of(item), ..Self::default() }
    }

    /// Splits a written line into the item's text and, as the detail, its notes as written.
    pub(in crate::document) fn read(raw: &str) -> Wording {
        let opens_note = |dash: &usize| {
            let rest = &raw[dash + DASH.len()..];
            NOTE_OPENINGS.iter().any(|word| rest.get(..word.len()).is_some_and(|own| own.eq_ignore_ascii_case(word)))
        };
        let (text, notes) = match escape::separators(raw, DASH).find(opens_note) {
            Some(dash) => (&raw[..dash], &raw[dash + DASH.len()..]),
            None => (raw, ""),
        };
        // People strike a retired item through. Where `brain` wrote the line, the tildes were part of the item.
        let is_by_hand = !notes.contains("was ");
        let struck = text.trim().strip_prefix("~~").and_then(|rest| rest.strip_suffix("~~"));
        let text = struck.filter(|_| is_by_hand).unwrap_or(text);
        Wording { marks: Marks::read(raw), ..Wording::new(escape::decode(text), marks::stripped(notes).trim()) }
    }

    /// Interprets the notes of a line that [`Self::read`] has split.
    pub(in crate::document) fn of(wording: &Wording) -> Self {
        let mut retirement = Self { text: wording.text.clone(), marks: wording.marks.clone(), ..Self::default() };
        for note in escape::split(&wording.detail, DASH) {
            let (head, value) = match note.split_once(": ") {
                Some((head, value)) => (head, Some(escape::decode(value))),
                None => (note, None),
            };
            let head = head.to_ascii_lowercase();
            if let Some(origin) = head.strip_prefix("was ") {
                retirement.was = Origin::read(origin, value);
                continue;
            }
            retirement.date = retirement.date.or_else(|| time::find_date(&head));
            if head.ends_with("replaced by") {
                retirement.replaced_by = value;
            } else if value.is_some() {
                retirement.reason = value;
            }
        }
        retirement
    }

    /// The line that states this retirement.
    pub(in crate::document) fn wording(&self) -> Wording {
        let mut notes = Vec::new();
        if let Some(successor) = &self.replaced_by {
            notes.push(format!("replaced by: {}", encode_head(successor)));
        }
        if let Some(reason) = &self.reason {
            notes.push(format!("reason: {}", encode_head(reason)));
        }
        if let Some(date) = self.date {
            match notes.first_mut() {
                Some(first) => *first = format!("retired {date}, {first}"),
                None => notes.push(format!("retired {date}")),
            }
        }
        notes.extend(self.was.note());
        Wording { marks: self.marks.clone(), ..Wording::new(&self.text, notes.join(DASH)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Part;

    #[test]
    fn a_line_reads_and_writes_back_the_same() {
        let line = "Use A <!-- ticket: 7 --> — retired 2026-01-30, replaced by: Use B — was decision 3: Known";
        let retirement = Retirement::of(&Retirement::read(line));
        assert_eq!(retirement.replaced_by.as_deref(), Some("Use B"));
        assert_eq!(retirement.was.number, Some(3));
        assert_eq!(retirement.wording().markdown(Part::Retired), line);
    }

    #[test]
    fn a_mark_among_the_notes_is_no_note() {
        let retirement = Retirement::of(&Retirement::read("Use A — then B — retired 2026-01-30 <!-- by: me -->"));
        assert_eq!(retirement.text, "Use A — then B");
        assert_eq!(retirement.reason, None);
        assert!(retirement.marks.contains("by: me"));
    }
}
