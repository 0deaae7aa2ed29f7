//! Finds the live items that a user asks to retire, or that a new item replaces.

use std::collections::HashSet;

use super::record::lists::REPLACES;
use super::{NewItem, PlanNotes, Record};
use crate::document::change::Change;
use crate::document::listed::HalvesMut;
use crate::document::{Document, Format, Item, Listed, Part, Retirement};
use crate::error::{Error, Result};
use crate::privacy::Redactor;
use crate::text::excerpt;
use crate::text::normalize::key;

/// How much of the request, and of an item, an error quotes.
pub(super) const REQUEST_SHOWN: usize = 80;
pub(super) const ITEM_SHOWN: usize = 120;
/// The most matches that an error lists.
const MATCHES_SHOWN: usize = 8;
/// In thousandths. An item that is less like the request than this is no help as a suggestion.
const LEAST_CLOSENESS: u32 = 300;

/// The user's wish to retire an item.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RetireRequest {
    /// The item's text, or a part that no other has.
    pub text: String,
    /// Empty if none was given.
    pub reason: String,
}

impl RetireRequest {
    pub fn new(text: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { text: text.into(), reason: reason.into() }
    }
}

impl Listed for RetireRequest {
    fn part(&self) -> Part {
        Part::Retired
    }

    fn head(&self) -> &str {
        &self.text
    }

    fn detail(&self) -> &str {
        &self.reason
    }

    fn halves_mut(&mut self) -> HalvesMut<'_> {
        HalvesMut { head: &mut self.text, detail: Some(&mut self.reason) }
    }
}

/// Adds the retirements in `wanted`. An item that is already retired is passed over.
pub fn retire(
    document: &Document,
    wanted: &[RetireRequest],
    redactor: &Redactor,
    change: &mut Change,
    notes: &mut PlanNotes,
) -> Result<()> {
    for request in wanted {
        if is_already_retired(document, &request.text) {
            notes.warn(format!("\"{}\" is already retired.", request.text));
            continue;
        }
        let item = find_live(document, &request.text, redactor)?;
        if !change.retire.iter().any(|other| other.text == item.text) {
            let reason = Some(request.reason.clone()).filter(|reason| !reason.is_empty());
            change.retire.push(Retirement { reason, ..Retirement::of_item(&item) });
        }
    }
    Ok(())
}

/// Adds a retirement for each item that one of the record's `replaces`.
pub fn replace(
    document: &Document,
    record: &Record,
    redactor: &Redactor,
    change: &mut Change,
    notes: &mut PlanNotes,
) -> Result<()> {
    for new in record.items() {
        for text in &new.replaces {
            match find_replaced(document, new, text, redactor, notes) {
                Ok(Some(old)) => add_replacement(&old, new, change),
                Ok(None) => {}
                // A note cannot be corrected, so it must not hold up every save from its draft.
                Err(error) if new.is_from_draft => notes.warn(format!("\"{}\" replaces nothing: {error}", new.text)),
                Err(error) => return Err(error.within(REPLACES)),
            }
        }
    }
    Ok(())
}

/// The live item that `new` replaces by naming `text`. `None` if there is nothing left to do.
fn find_replaced(
    document: &Document,
    new: &NewItem,
    text: &str,
    redactor: &Redactor,
    notes: &mut PlanNotes,
) -> Result<Option<Item>> {
    // After a first run of this save, `text` may match the new item itself, or no live item at all.
    if was_replaced_by(document, new, text, redactor) {
        return Ok(None);
    }
    if is_already_retired(document, text) {
        notes.warn(format!("\"{text}\" is already retired."));
        return Ok(None);
    }
    let old = find_live(document, text, redactor)?;
    let is_itself =
        old.kind == new.kind && old.key() == new.key() && (new.reason.is_empty() || old.reason == new.reason);
    Ok((!is_itself).then_some(old))
}

/// Whether an item that `text` names is retired already, as replaced by `new`.
fn was_replaced_by(document: &Document, new: &NewItem, text: &str, redactor: &Redactor) -> bool {
    let wanted = key(text);
    let new_key = new.key();
    let is_named = |old: &Retirement| {
        has_words(&key(&old.text), &wanted) || has_words(&key(&redactor.redacted(&old.text)), &wanted)
    };
    let is_live_again = |old: &Retirement| document.live_texts().any(|live| key(live) == key(&old.text));
    let mut replaced =
        document.retirements().filter(|old| old.replaced_by.as_deref().map(key).as_ref() == Some(&new_key));
    replaced.any(|old| is_named(&old) && !is_live_again(&old))
}

fn add_replacement(old: &Item, new: &NewItem, change: &mut Change) {
    let successor = Some(new.text.clone());
    match change.retire.iter_mut().find(|retirement| retirement.text == old.text) {
        Some(retirement) => retirement.replaced_by = retirement.replaced_by.take().or(successor),
        None => change.retire.push(Retirement { replaced_by: successor, ..Retirement::of_item(old) }),
    }
}

/// Whether `text` is, or is part of, a retired item and no live one.
fn is_already_retired(document: &Document, text: &str) -> bool {
    let wanted = key(text);
    let live: Vec<String> = document.live_texts().map(key).collect();
    let retired: Vec<String> = document.retired_texts().map(key).collect();
    let mentions = |keys: &[String]| keys.iter().any(|key| key.contains(&wanted));
    (retired.contains(&wanted) && !live.contains(&wanted)) || (mentions(&retired) && !mentions(&live))
}

struct Candidate {
    item: Item,
    /// The key of its text as the user sees it, with secrets masked.
    shown_key: String,
}

impl Candidate {
    fn is_exactly(&self, wanted: &str) -> bool {
        self.shown_key == wanted || key(&self.item.text) == wanted || key(&self.item.sentence()) == wanted
    }

    fn shown(&self, redactor: &Redactor) -> String {
        excerpt(&redactor.redacted(&self.item.text), ITEM_SHOWN)
    }
}

/// The one live item that `text` names: by its whole text, else by a part of it.
fn find_live(document: &Document, text: &str, redactor: &Redactor) -> Result<Item> {
    if document.format != Format::V2 {
        return Err(Error::new(format!("Items cannot be retired from a {} brain", document.format.name()))
            .hint("Run `brain migrate` first."));
    }
    let wanted = key(text);
    let candidate = |item: Item| Candidate { shown_key: key(&redactor.redacted(&item.text)), item };
    let live: Vec<Candidate> = document.live_items().map(candidate).collect();
    if let Some(exact) = live.iter().find(|candidate| candidate.is_exactly(&wanted)) {
        return Ok(exact.item.clone());
    }

    let mut partial: Vec<&Candidate> = live.iter().filter(|own| has_words(&own.shown_key, &wanted)).collect();
    let mut seen = HashSet::new();
    partial.retain(|&candidate| seen.insert(&candidate.shown_key));
    let request = excerpt(text, REQUEST_SHOWN);
    match partial[..] {
        [only] => Ok(only.item.clone()),
        [] => {
            let hint = match nearest(&live, |own| &own.shown_key, &wanted) {
                Some(nearest) => format!("The nearest is: {}", nearest.shown(redactor)),
                None => "`brain load` lists the live items.".to_owned(),
            };
            Err(Error::new(format!("No live decision, pattern or gotcha matches \"{request}\"")).hint(hint))
        }
        _ => Err(ambiguous(text, "live items", partial.iter().map(|own| own.shown(redactor)).collect())),
    }
}

/// Says that `text` names all of `matches`, which are `what`.
pub(super) fn ambiguous(text: &str, what: &str, matches: Vec<String>) -> Error {
    let mut message = format!("\"{}\" matches {} {what}:", excerpt(text, REQUEST_SHOWN), matches.len());
    for shown in matches.iter().take(MATCHES_SHOWN) {
        message += &format!("\n  - {}", excerpt(shown, ITEM_SHOWN));
    }
    Error::new(message).hint("Give more of the text.")
}

/// Whether `words` stand in `text` without cutting a word of it in two.
pub(super) fn has_words(text: &str, words: &str) -> bool {
    let in_word = |letter: char| letter.is_ascii_alphanumeric();
    let stands_apart = |at: usize| !text[..at].ends_with(in_word) && !text[at + words.len()..].starts_with(in_word);
    !words.is_empty() && text.match_indices(words).any(|(at, _)| stands_apart(at))
}

pub(super) fn nearest<'a, T>(all: &'a [T], key_of: fn(&T) -> &String, wanted: &str) -> Option<&'a T> {
    let closeness = |candidate: &&T| (strsim::sorensen_dice(key_of(candidate), wanted) * 1000.0) as u32;
    all.iter().max_by_key(closeness).filter(|nearest| closeness(nearest) > LEAST_CLOSENESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_of_a_word_names_no_item() {
        assert!(has_words("use the cache, always", "the cache"));
        assert!(!has_words("use the caches", "the cache"));
        assert!(!has_words("use the cache", ""));
    }
}
