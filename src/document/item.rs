//! An item: one decision, pattern or gotcha.

use chrono::NaiveDate;

use super::{Fact, Marks, Part};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ItemKind {
    Decision,
    Pattern,
    Gotcha,
}

impl ItemKind {
    /// In the order of their sections.
    pub const ALL: [ItemKind; 3] = [ItemKind::Decision, ItemKind::Pattern, ItemKind::Gotcha];

    /// The kind of item that `part` lists, if it lists items.
    pub fn of(part: Part) -> Option<ItemKind> {
        Self::ALL.into_iter().find(|kind| kind.part() == part)
    }

    /// The section that lists the live items of this kind.
    pub fn part(self) -> Part {
        match self {
            ItemKind::Decision => Part::Decisions,
            ItemKind::Pattern => Part::Patterns,
            ItemKind::Gotcha => Part::Gotchas,
        }
    }

    /// Its name in the document, in messages and in JSON.
    pub fn noun(self) -> &'static str {
        self.part().noun()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Item {
    pub kind: ItemKind,
    pub text: String,
    /// Why a decision was taken. Empty if none was given.
    pub reason: String,
    /// A decision's number and date, where its table has columns for them.
    pub number: Option<u32>,
    pub date: Option<NaiveDate>,
    /// It stays in every briefing. Unlike the other marks, a pin ends when the item is retired.
    pub pinned: bool,
    pub marks: Marks,
}

impl Item {
    /// The item that a line in the section of `kind` states.
    pub fn of(kind: ItemKind, fact: &Fact) -> Self {
        Self {
            kind,
            text: fact.text.clone(),
            reason: fact.detail.clone(),
            number: fact.number,
            date: fact.date,
            pinned: fact.pinned,
            marks: fact.marks.clone(),
        }
    }

    /// The item as a line of its section states it.
    pub fn into_fact(self) -> Fact {
        let Item { kind: _, text, reason, number, date, pinned, marks } = self;
        Fact { number, date, pinned, marks, ..Fact::new(text, reason) }
    }

    /// Takes from a repetition of this item what it adds: a pin, marks, and a reason where there was none.
    pub fn absorb(&mut self, repeated: Item) {
        self.pinned |= repeated.pinned;
        self.marks.add_all(&repeated.marks);
        if self.reason.is_empty() {
            self.reason = repeated.reason;
        }
    }
}
