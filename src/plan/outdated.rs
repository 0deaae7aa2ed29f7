//! Asks about the live items that the session's work has outdated.

use std::collections::{HashMap, HashSet};

use super::save::Surroundings;
use super::{Answer, Answers, PlanNotes, Question, QuestionKind};
use crate::document::change::Change;
use crate::document::{Amendment, Confirmed, Item, ItemKind, Listed, Marks, Retirement, Standing};
use crate::text::normalize::key;

/// What the code says about the items of a save.
#[derive(Debug, Clone, Default)]
pub struct CodeFacts {
    /// The live items that this branch or the working tree outdated.
    pub outdated: Vec<Outdated>,
    /// By the text of a new item, the code that it names.
    pub names: HashMap<String, Vec<String>>,
    /// By the text of a new item, what it names that the working tree has lost.
    pub already_lost: HashMap<String, Vec<String>>,
}

#[derive(Debug, Clone)]
pub struct Outdated {
    pub item: Item,
    /// What changed, in words.
    pub reason: String,
    /// The names that a confirmation accepts.
    pub names: Vec<String>,
}

/// Asks about each outdated item that `change` does not retire already, and confirms or retires it as answered.
pub fn ask(around: &Surroundings, change: &mut Change, answers: &Answers, notes: &mut PlanNotes) {
    let mut dealt_with: HashSet<String> = change.retire.iter().map(|old| key(&old.text)).collect();
    for Outdated { item, reason, names } in &around.code.outdated {
        if !dealt_with.insert(item.key()) {
            continue;
        }
        let shown = around.redactor.redacted(&item.text);
        let prompt = format!("The {} '{shown}' may be outdated: {reason}. Does it still hold?", item.kind.noun());
        let question = Question::new(QuestionKind::Outdated, prompt).about(Some(&shown), None).because(reason);
        match notes.decide(answers, question) {
            Answer::Confirm => {
                let added_marks = confirmation(around, names);
                change.amendments.push(Amendment { added_marks, ..Amendment::of(&item.text) });
            }
            Answer::Retire => {
                change.retire.push(Retirement { reason: Some(reason.clone()), ..Retirement::of_item(item) });
            }
            _ => {}
        }
    }
}

/// The author of a new item knew what the working tree had lost by then, so that never outdates it.
pub fn accept_known_losses(around: &Surroundings, change: &mut Change) {
    for kind in ItemKind::ALL {
        for new in change.items_of_mut(kind).iter_mut().filter(|new| new.standing != Standing::Known) {
            if let Some(names) = around.code.already_lost.get(&new.text) {
                new.marks.update_with(&confirmation(around, names));
            }
        }
    }
}

fn confirmation(around: &Surroundings, names: &[String]) -> Marks {
    Marks::of_confirmed(&Confirmed { date: Some(around.now.date_naive()), accepted: names.iter().cloned().collect() })
}
