//! Holds new decisions, patterns and gotchas against the live ones.

use std::collections::HashSet;

use super::save::Surroundings;
use super::{Answer, Answers, Kind, Notes, Question, View};
use crate::compare::{Statement, Verdict};
use crate::document::change::Change;
use crate::document::{Format, Item, ItemKind, Retirement, Standing};
use crate::text::normalize::key;

/// Past this many, more questions about one new item only tire the user.
const QUESTIONS_PER_ITEM: usize = 5;

/// Marks the duplicates among the new items, and asks about those that resemble or contradict a live one.
pub fn reconcile(view: &View, around: &Surroundings, change: &mut Change, answers: &Answers, notes: &mut Notes) {
    let document = view.document;
    if document.format != Format::V2 || change.items().next().is_none() {
        return;
    }
    let comparison = Comparison {
        view,
        around,
        answers,
        live: document.live_items().collect(),
        retired: document.retired_texts().map(key).collect(),
    };
    for kind in ItemKind::ALL {
        let mut new_items = std::mem::take(change.items_of_mut(kind));
        for new in &mut new_items {
            if let Some(standing) = comparison.standing_of(kind, &new.text, &mut change.retire, notes) {
                new.standing = standing;
            }
        }
        *change.items_of_mut(kind) = new_items;
    }
}

struct Comparison<'a> {
    view: &'a View<'a>,
    around: &'a Surroundings,
    answers: &'a Answers,
    /// In the order of the view's catalog.
    live: Vec<Item>,
    /// The keys of the retired items.
    retired: HashSet<String>,
}

/// A live item that a new one repeats, resembles or contradicts.
struct Related<'a> {
    old: &'a Item,
    verdict: Verdict,
}

impl Comparison<'_> {
    /// Asks what there is to ask about one new item, and adds to `retiring` the live ones that it replaces.
    /// `None` if it is simply new.
    fn standing_of(
        &self,
        kind: ItemKind,
        text: &str,
        retiring: &mut Vec<Retirement>,
        notes: &mut Notes,
    ) -> Option<Standing> {
        let mut related = self.related_to(text);
        let stays = |old: &Item| !retiring.iter().any(|retirement| retirement.text == old.text);
        if related.iter().any(|Related { old, verdict }| *verdict == Verdict::Same && old.kind == kind && stays(old)) {
            notes.skipped.push(text.to_owned());
            return Some(Standing::Known);
        }
        let is_revived = self.retired.contains(&key(text));
        if is_revived {
            notes.warn(format!("\"{text}\" was retired earlier; this save makes it live again."));
        }
        // Repetitions come first: an item that the user then skips must not have retired another.
        related.sort_by_key(|related| related.verdict == Verdict::Contradicts);
        for Related { old, verdict } in related.into_iter().take(QUESTIONS_PER_ITEM) {
            if let Some(retirement) = retiring.iter_mut().find(|retirement| retirement.text == old.text) {
                name_successor(retirement, text, verdict);
            } else if verdict == Verdict::Contradicts {
                if notes.decide(self.answers, self.contradiction(kind, text, old)) == Answer::Retire {
                    retiring.push(Retirement { replaced_by: Some(text.to_owned()), ..Retirement::of_item(old) });
                }
            } else if notes.decide(self.answers, self.repetition(kind, text, old)) == Answer::Skip {
                notes.skipped.push(text.to_owned());
                return Some(Standing::Known);
            }
        }
        is_revived.then_some(Standing::Revived)
    }

    /// What the rules find, and then the item that the model takes to mean the same.
    fn related_to(&self, text: &str) -> Vec<Related<'_>> {
        let mut found = self.view.catalog().concerning(&Statement::new(text));
        if let Some(twin_text) = self.around.twins.get(text)
            && let Some(twin) = self.live.iter().position(|old| old.text == *twin_text)
            && found.iter().all(|(index, _)| *index != twin)
        {
            found.push((twin, Verdict::Similar));
        }
        found.into_iter().map(|(index, verdict)| Related { old: &self.live[index], verdict }).collect()
    }

    fn contradiction(&self, kind: ItemKind, text: &str, old: &Item) -> Question {
        let noun = capitalised(kind.noun());
        let shown = self.around.redactor.redacted(&old.text);
        let prompt = format!("{noun} '{text}' seems to contradict existing '{shown}'. Retire the old one?");
        Question::new(Kind::Contradiction, prompt).about(Some(&shown), Some(text))
    }

    fn repetition(&self, kind: ItemKind, text: &str, old: &Item) -> Question {
        let noun = capitalised(kind.noun());
        let shown = self.around.redactor.redacted(&old.text);
        let prompt = format!("{noun} '{text}' seems to repeat the {} '{shown}'. Keep both?", old.kind.noun());
        Question::new(Kind::Similar, prompt).about(Some(&shown), Some(text))
    }
}

/// An item that retires anyway was replaced by the first new one that contradicts it, unless it is saved again.
fn name_successor(retirement: &mut Retirement, new_text: &str, verdict: Verdict) {
    if verdict == Verdict::Same {
        retirement.replaced_by = None;
    } else if verdict == Verdict::Contradicts && retirement.replaced_by.is_none() {
        retirement.replaced_by = Some(new_text.to_owned());
    }
}

fn capitalised(noun: &str) -> String {
    noun[..1].to_uppercase() + &noun[1..]
}
