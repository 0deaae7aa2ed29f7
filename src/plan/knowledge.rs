//! Holds new decisions, patterns and gotchas against the live ones.

use std::collections::HashMap;

use super::save::Surroundings;
use super::{Answer, Answers, PlanNotes, Question, QuestionKind, View};
use crate::compare::{Catalog, Statement, Verdict};
use crate::document::change::Change;
use crate::document::{Format, Item, ItemKind, Listed, Marks, Retirement, Standing};
use crate::text::normalize::key;

/// Past this many, more questions about one new item only tire the user.
const QUESTIONS_PER_ITEM: usize = 5;

/// Marks the duplicates among the new items, and asks about those that resemble or contradict a live one.
pub fn reconcile(view: &View, around: &Surroundings, change: &mut Change, answers: &Answers, notes: &mut PlanNotes) {
    let document = view.document;
    if document.format != Format::V2 || change.items().next().is_none() {
        return;
    }
    let comparison = Comparison {
        view,
        around,
        answers,
        live: view.live(),
        retired: document.retirements().map(|old| (key(&old.text), old.marks)).collect(),
    };
    for kind in ItemKind::ALL {
        let mut new_items = std::mem::take(change.items_of_mut(kind));
        for new in &mut new_items {
            new.standing = comparison.standing_of(new, &mut change.retire, notes);
        }
        *change.items_of_mut(kind) = new_items;
    }
    if change.session.is_import() {
        comparison.reconcile_among_new(change, notes);
    }
}

struct Comparison<'a> {
    view: &'a View<'a>,
    around: &'a Surroundings,
    answers: &'a Answers,
    /// In the order of the view's catalog.
    live: &'a [Item],
    /// The marks of the retired items, by key.
    retired: HashMap<String, Marks>,
}

/// A live item that a new one repeats, resembles or contradicts.
struct Related<'a> {
    old: &'a Item,
    verdict: Verdict,
}

impl Comparison<'_> {
    /// Asks what there is to ask about one new item. The answers may add to its marks, and to `retiring` the live
    /// items that it replaces.
    fn standing_of(&self, new: &mut Item, retiring: &mut Vec<Retirement>, notes: &mut PlanNotes) -> Standing {
        let text = new.text.clone();
        let mut related = self.related_to(&text);
        let stays = |old: &Item| !retiring.iter().any(|retirement| retirement.text == old.text);
        let is_copy =
            |Related { old, verdict }: &&Related| *verdict == Verdict::Same && old.kind == new.kind && stays(old);
        if let Some(copy) = related.iter().find(is_copy) {
            keep_only_new_scope(new, copy.old);
            notes.skipped.push(text);
            return Standing::Known;
        }
        let earlier_marks = self.retired.get(&new.key());
        if earlier_marks.is_some() {
            notes.warn(format!("\"{text}\" was retired earlier; this save makes it live again."));
        }
        let was_dismissed = |old: &Item| {
            old.marks.agrees_with(&old.text, &text)
                || earlier_marks.is_some_and(|marks| marks.agrees_with(&text, &old.text))
        };
        related.retain(|related| !was_dismissed(related.old));
        // Repetitions come first: an item that the user then skips must not have retired another.
        related.sort_by_key(|related| related.verdict == Verdict::Contradicts);
        for Related { old, verdict } in related.into_iter().take(QUESTIONS_PER_ITEM) {
            if let Some(retirement) = retiring.iter_mut().find(|retirement| retirement.text == old.text) {
                name_successor(retirement, &text, verdict);
                continue;
            }
            let is_clash = verdict == Verdict::Contradicts;
            let question =
                if is_clash { self.contradiction(new.kind, &text, old) } else { self.repetition(new.kind, &text, old) };
            match notes.decide(self.answers, question) {
                Answer::Dismiss => new.marks.add_all(&Marks::of_agreement(&text, &old.text)),
                Answer::Retire => {
                    retiring.push(Retirement { replaced_by: Some(text.clone()), ..Retirement::of_item(old) });
                }
                Answer::Skip => {
                    // What it was to replace is then replaced by the item that says the same.
                    for retirement in retiring.iter_mut().filter(|own| own.replaced_by.as_ref() == Some(&text)) {
                        retirement.replaced_by = Some(old.text.clone());
                    }
                    notes.skipped.push(text);
                    return Standing::Known;
                }
                _ => {}
            }
        }
        if earlier_marks.is_some() { Standing::Revived } else { Standing::New }
    }

    /// Holds each new item against those before it. Notes from several tools and years were never read side by side.
    fn reconcile_among_new(&self, change: &mut Change, notes: &mut PlanNotes) {
        let mut items: Vec<Item> = change.items().cloned().collect();
        let mut catalog = Catalog::default();
        // For each statement of the catalog, its place in `items`.
        let mut places: Vec<usize> = Vec::new();
        for place in 0..items.len() {
            let (earlier, [new, ..]) = items.split_at_mut(place) else { break };
            let statement = Statement::new(&new.text);
            let mut related = catalog.concerning(&statement);
            related.sort_by_key(|(_, verdict)| *verdict == Verdict::Contradicts);
            for (index, verdict) in related.into_iter().take(QUESTIONS_PER_ITEM) {
                let old = &mut earlier[places[index]];
                if new.standing != Standing::Known && old.standing != Standing::Known {
                    self.settle_pair(old, new, verdict, &mut change.retire, notes);
                }
            }
            if new.standing != Standing::Known {
                catalog.push(statement);
                places.push(place);
            }
        }
        for kind in ItemKind::ALL {
            *change.items_of_mut(kind) = items.extract_if(.., |item| item.kind == kind).collect();
        }
    }

    /// Asks about two new items. One that is not to be added becomes known.
    fn settle_pair(
        &self,
        old: &mut Item,
        new: &mut Item,
        verdict: Verdict,
        retiring: &mut Vec<Retirement>,
        notes: &mut PlanNotes,
    ) {
        let question = match verdict {
            Verdict::Contradicts => self.contradiction(new.kind, &new.text, old),
            _ => self.repetition(new.kind, &new.text, old),
        };
        match notes.decide(self.answers, question) {
            Answer::Dismiss => new.marks.add_all(&Marks::of_agreement(&new.text, &old.text)),
            Answer::Retire => {
                let replaced_by = Some(new.text.clone());
                retiring.push(Retirement { replaced_by, marks: old.marks.clone(), ..Retirement::of_item(old) });
                old.standing = Standing::Known;
            }
            Answer::Skip => {
                notes.skipped.push(new.text.clone());
                new.standing = Standing::Known;
            }
            _ => {}
        }
    }

    /// What the rules find, and then the item that the model takes to mean the same.
    fn related_to(&self, text: &str) -> Vec<Related<'_>> {
        let mut found = self.view.catalog().concerning(&Statement::new(text));
        if let Some(twin_text) = self.around.twins.get(text).and_then(|twins| twins.same.as_ref())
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
        Question::new(QuestionKind::Contradiction, prompt).about(Some(&shown), Some(text))
    }

    fn repetition(&self, kind: ItemKind, text: &str, old: &Item) -> Question {
        let noun = capitalised(kind.noun());
        let shown = self.around.redactor.redacted(&old.text);
        let prompt = format!("{noun} '{text}' seems to repeat the {} '{shown}'. Keep both?", old.kind.noun());
        Question::new(QuestionKind::Similar, prompt).about(Some(&shown), Some(text))
    }
}

/// Leaves on `new`, which the brain has as `old`, only the entries of `about` that `old` lacks.
fn keep_only_new_scope(new: &mut Item, old: &Item) {
    let known = old.marks.about();
    let mut lacking = new.marks.about();
    lacking.retain(|entry| !known.contains(entry));
    new.marks = new.marks.without_scope();
    new.marks.add_all(&Marks::of_about(&lacking));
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
