//! The marks that `brain` itself gives a meaning to.
//!
//! Each only adds to what an item says, so that the marks of two branches can simply be united:
//!
//! ```text
//! <!-- about: src/billing/**, round_cents -->
//! <!-- confirmed 2026-01-30: parse_row, LEEWAY -->
//! <!-- agrees with 3fa9c1 -->
//! <!-- formerly 77ab01 -->
//! <!-- folded 8d02e4c5 -->
//! <!-- imported 5be0c1d2a47f from .cursor/rules/api.mdc -->
//! ```

use std::collections::BTreeSet;

use chrono::NaiveDate;

use crate::document::Marks;
use crate::document::session::text_hash;
use crate::text::time;

const ABOUT: &str = "about";
const CONFIRMED: &str = "confirmed";
const AGREES_WITH: &str = "agrees with";
const FORMERLY: &str = "formerly";
const FOLDED: &str = "folded";
const IMPORTED: &str = "imported";
const FROM: &str = " from ";
/// Between the entries of a list. A glob such as `*.{ts,tsx}` has commas of its own, but no space after them.
const BETWEEN: &str = ", ";

/// Someone looked at an item and found that it still holds.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Confirmed {
    /// The latest day on which they did.
    pub date: Option<NaiveDate>,
    /// The names in the item that they knew to be gone or changed.
    pub accepted: BTreeSet<String>,
}

/// A note of another tool that an item was made from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Imported<'a> {
    /// A hash of the note's words, by which a later import knows it, whatever has become of the item.
    pub id: &'a str,
    pub source: &'a str,
}

/// Whether `entry` can stand in the list of a mark and be read back.
pub fn fits_in_mark(entry: &str) -> bool {
    let breakers = ["\n", "\r", "`", "<!--", "-->", BETWEEN];
    !entry.is_empty() && entry == entry.trim() && !breakers.iter().any(|breaker| entry.contains(breaker))
}

impl Marks {
    /// The paths, globs and identifiers that the item applies to.
    pub fn about(&self) -> Vec<String> {
        let entries = self.after(ABOUT).filter_map(|rest| rest.strip_prefix(':')).flat_map(entries);
        let mut distinct = BTreeSet::new();
        entries.filter(|entry| distinct.insert(entry.clone())).collect()
    }

    /// The mark for those of `entries` that [fit](fits_in_mark).
    pub fn of_about(entries: &[String]) -> Marks {
        let list = joined(entries);
        Marks::from_iter((!list.is_empty()).then(|| format!("{ABOUT}: {list}")))
    }

    pub fn without_scope(&self) -> Marks {
        let is_scope = |mark: &str| after(mark, ABOUT).is_some_and(|rest| rest.starts_with(':'));
        self.iter().filter(|mark| !is_scope(mark)).map(str::to_owned).collect()
    }

    /// All its confirmations as one.
    pub fn confirmed(&self) -> Option<Confirmed> {
        let mut all: Option<Confirmed> = None;
        for one in self.iter().filter_map(read_confirmed) {
            let all = all.get_or_insert_default();
            all.date = all.date.max(one.date);
            all.accepted.extend(one.accepted);
        }
        all
    }

    pub fn of_confirmed(confirmed: &Confirmed) -> Marks {
        let date = confirmed.date.map(|date| format!(" {date}")).unwrap_or_default();
        let names = joined(&confirmed.accepted);
        let colon = if names.is_empty() { "" } else { ": " };
        Marks::from_iter([format!("{CONFIRMED}{date}{colon}{names}")])
    }

    /// Whether someone has said that `own_text`, which has these marks, neither clashes with `other_text` nor
    /// repeats it.
    pub fn agrees_with(&self, own_text: &str, other_text: &str) -> bool {
        self.after(AGREES_WITH).any(|hash| hash == pair_hash(own_text, other_text))
    }

    /// It holds one hash of both texts, so it lapses when either is reworded, even by hand.
    pub fn of_agreement(own_text: &str, other_text: &str) -> Marks {
        Marks::from_iter([format!("{AGREES_WITH} {}", pair_hash(own_text, other_text))])
    }

    /// The [`text_hash`] of each text that the item had before it was reworded.
    pub fn former_hashes(&self) -> impl Iterator<Item = &str> {
        self.after(FORMERLY).filter(|rest| is_hash(rest))
    }

    pub fn had_text(&self, text: &str) -> bool {
        self.former_hashes().any(|hash| hash == text_hash(text))
    }

    pub fn of_former_text(text: &str) -> Marks {
        Marks::from_iter([format!("{FORMERLY} {}", text_hash(text))])
    }

    /// What another item takes over when this one is merged into it. Former texts say which item this is, and a
    /// confirmation says that someone checked these words, so neither is true of the other.
    pub fn for_successor(&self) -> Marks {
        self.without_former_texts().without_confirmations()
    }

    /// The marks for new words. Names were accepted in the old ones, so only the day of a confirmation is kept.
    pub(in crate::document) fn without_accepted_names(&self) -> Marks {
        let mut marks = self.without_confirmations();
        if let Some(Confirmed { date, .. }) = self.confirmed() {
            marks.add_all(&Marks::of_confirmed(&Confirmed { date, accepted: BTreeSet::new() }));
        }
        marks
    }

    pub fn without_confirmations(&self) -> Marks {
        self.iter().filter(|mark| read_confirmed(mark).is_none()).map(str::to_owned).collect()
    }

    pub fn without_former_texts(&self) -> Marks {
        self.iter().filter(|mark| !after(mark, FORMERLY).is_some_and(is_hash)).map(str::to_owned).collect()
    }

    /// Whether the pending amendment with this id has been made.
    pub(in crate::document) fn has_folded(&self, id: &str) -> bool {
        self.after(FOLDED).any(|own| own == id)
    }

    pub(in crate::document) fn of_folded(id: &str) -> Marks {
        Marks::from_iter([format!("{FOLDED} {id}")])
    }

    pub fn imports(&self) -> impl Iterator<Item = Imported<'_>> {
        let halves = self.after(IMPORTED).filter_map(|rest| rest.split_once(FROM));
        halves.filter(|(id, _)| is_hash(id)).map(|(id, source)| Imported { id, source })
    }

    /// A file may have any name, so what could end the comment or a table's cell is replaced.
    pub fn of_import(Imported { id, source }: Imported) -> Marks {
        let source = source.replace(|own: char| own.is_control() || "<>`|\\".contains(own), "_");
        Marks::from_iter([format!("{IMPORTED} {id}{FROM}{}", source.trim())])
    }

    /// Adds `newer`. A new confirmation takes in the earlier ones, so that they do not pile up on the line.
    pub fn update_with(&mut self, newer: &Marks) {
        self.add_all(newer);
        if let Some(all) = newer.confirmed().and(self.confirmed()) {
            *self = self.without_confirmations();
            self.add_all(&Marks::of_confirmed(&all));
        }
    }

    fn after(&self, name: &'static str) -> impl Iterator<Item = &str> {
        self.iter().filter_map(move |mark| after(mark, name))
    }
}

/// The same in either order, so that the mark may stand on either line.
fn pair_hash(first: &str, second: &str) -> String {
    let mut hashes = [text_hash(first), text_hash(second)];
    hashes.sort();
    text_hash(&hashes.concat())
}

/// The rest of `mark`, if it opens with `name` in any letter case.
fn after<'a>(mark: &'a str, name: &str) -> Option<&'a str> {
    let (opening, rest) = mark.split_at_checked(name.len())?;
    opening.eq_ignore_ascii_case(name).then(|| rest.trim())
}

/// Tells a mark from a person's "formerly in the wiki".
fn is_hash(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// `None` for any other comment, such as a person's "confirmed 2026-01-30 by the vendor".
fn read_confirmed(mark: &str) -> Option<Confirmed> {
    let rest = after(mark, CONFIRMED)?;
    let (day, names) = rest.split_once(':').unwrap_or((rest, ""));
    let (date, after_date) = time::leading_date(day.trim())?;
    after_date.trim().is_empty().then(|| Confirmed { date: Some(date), accepted: entries(names).collect() })
}

fn entries(list: &str) -> impl Iterator<Item = String> {
    let bare = list.split(BETWEEN).map(|entry| entry.trim().trim_matches('`'));
    bare.filter(|entry| !entry.is_empty()).map(str::to_owned)
}

fn joined<'a>(entries: impl IntoIterator<Item = &'a String>) -> String {
    let fitting: Vec<&str> = entries.into_iter().map(String::as_str).filter(|entry| fits_in_mark(entry)).collect();
    fitting.join(BETWEEN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_is_read_as_people_type_it() {
        let marks = Marks::read("<!-- About: `src/*.{ts,tsx}`,  parse_row --><!-- about the vendor -->");
        assert_eq!(marks.about(), ["src/*.{ts,tsx}", "parse_row"]);
        assert_eq!(Marks::of_about(&marks.about()).about(), marks.about());
        assert!(Marks::of_about(&["a --> b".into()]).is_empty());
    }

    #[test]
    fn a_new_confirmation_takes_in_the_earlier_ones_and_leaves_other_comments() {
        let mut marks = Marks::read("<!-- confirmed 2026-01-30: b::c --> <!-- confirmed 2026-01-02 by the vendor -->");
        marks.update_with(&Marks::read("<!-- confirmed 2026-02-01: a -->"));
        assert_eq!(
            marks.markdown(),
            " <!-- confirmed 2026-01-02 by the vendor --> <!-- confirmed 2026-02-01: a, b::c -->"
        );
    }

    #[test]
    fn an_agreement_lapses_when_either_item_is_reworded() {
        let marks = Marks::of_agreement("Use bun", "Use yarn");
        assert!(marks.agrees_with("Use bun", "use `yarn`.") && marks.agrees_with("Use yarn", "Use bun"));
        assert!(!marks.agrees_with("Use bun", "Use npm") && !marks.agrees_with("Use npm", "Use yarn"));
    }
}
