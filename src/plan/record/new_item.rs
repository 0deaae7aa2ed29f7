//! A decision, pattern or gotcha as a record gives it.

use std::ops::Deref;

use crate::document::listed::HalvesMut;
use crate::document::{Item, Listed, Marks, Part, fits_in_mark};
use crate::error::{Error, Result};
use crate::text::excerpt;

/// How much of a refused entry its error quotes.
const ENTRY_SHOWN: usize = 60;

/// An item, and what the record ties it to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NewItem {
    pub item: Item,
    /// The paths, globs and identifiers that it applies to.
    pub about: Vec<String>,
    /// The live items that it retires, each by its text or a part that no other has.
    pub replaces: Vec<String>,
    /// It waited in a draft, so what it replaces may have been reworded since.
    pub is_from_draft: bool,
}

impl NewItem {
    /// The item as the brain is to hold it.
    pub fn marked(&self) -> Item {
        let mut item = self.item.clone();
        item.marks.add_all(&Marks::of_about(&self.about));
        item
    }

    /// Whether it has a key that the first format of drafts lacks.
    pub fn has_ties(&self) -> bool {
        !self.about.is_empty() || !self.replaces.is_empty()
    }
}

/// The entries of `about` in these texts, each once. A text may list several, as the mark does, and an entry may
/// stand in backticks.
pub fn about_entries(typed: &[String]) -> Result<Vec<String>> {
    let mut entries: Vec<String> = Vec::new();
    for entry in typed.iter().flat_map(|text| text.split(", ")) {
        let entry = entry.trim().trim_matches('`').trim();
        if entry.is_empty() {
            continue;
        }
        if !fits_in_mark(entry) || entry.contains(char::is_control) {
            let shown = excerpt(entry, ENTRY_SHOWN);
            return Err(Error::new(format!("\"{shown}\" cannot stand in the item's comment"))
                .hint("Give a path, glob or identifier, without line breaks, backticks, `<!--` or `-->`."));
        }
        entries.push(entry.to_owned());
    }
    let mut seen = std::collections::HashSet::new();
    entries.retain(|entry| seen.insert(entry.clone()));
    Ok(entries)
}

impl From<Item> for NewItem {
    fn from(item: Item) -> Self {
        Self { item, about: Vec::new(), replaces: Vec::new(), is_from_draft: false }
    }
}

impl Deref for NewItem {
    type Target = Item;

    fn deref(&self) -> &Item {
        &self.item
    }
}

impl Listed for NewItem {
    fn part(&self) -> Part {
        self.item.part()
    }

    fn head(&self) -> &str {
        self.item.head()
    }

    fn detail(&self) -> &str {
        self.item.detail()
    }

    fn halves_mut(&mut self) -> HalvesMut<'_> {
        self.item.halves_mut()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_taken_as_people_type_them() {
        let typed = ["`parse_row`, src/*.{ts,tsx}".to_owned(), "parse_row".to_owned(), " ".to_owned()];
        assert_eq!(about_entries(&typed).unwrap(), ["parse_row", "src/*.{ts,tsx}"]);
        for unfit in ["a --> b", "a\nb", "a`b", "<!-- a"] {
            assert!(about_entries(&[unfit.to_owned()]).is_err(), "{unfit}");
        }
    }
}
