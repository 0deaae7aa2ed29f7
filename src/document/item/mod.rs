//! An item: one decision, pattern or gotcha.

pub mod amendment;
pub mod extras;
pub mod known_marks;
pub mod marks;
pub mod retirement;

use chrono::NaiveDate;
use serde::Serialize;

use super::listed::{HalvesMut, Listed};
use super::{Marks, Part, Standing, Wording};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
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
    pub standing: Standing,
}

impl Item {
    pub fn new(kind: ItemKind, text: impl Into<String>) -> Self {
        Self {
            kind,
            text: text.into(),
            reason: String::new(),
            number: None,
            date: None,
            pinned: false,
            marks: Marks::default(),
            standing: Standing::New,
        }
    }

    pub fn decision(text: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), ..Self::new(ItemKind::Decision, text) }
    }

    /// The item that a line in the section of `kind` states.
    pub(in crate::document) fn of(kind: ItemKind, wording: &Wording) -> Self {
        Self {
            kind,
            text: wording.text.clone(),
            reason: wording.detail.clone(),
            number: wording.number,
            date: wording.date,
            pinned: wording.pinned,
            marks: wording.marks.clone(),
            standing: wording.standing,
        }
    }

    /// The item as a line of its section states it. A standing is no part of that.
    pub(in crate::document) fn into_wording(self) -> Wording {
        let Item { kind: _, standing: _, text, reason, number, date, pinned, marks } = self;
        Wording { number, date, pinned, marks, ..Wording::new(text, reason) }
    }

    /// Whether someone has said that the two neither clash nor repeat each other.
    pub fn goes_with(&self, other: &Item) -> bool {
        self.marks.agrees_with(&self.text, &other.text) || other.marks.agrees_with(&other.text, &self.text)
    }

    /// Takes from a repetition of this item what it adds: a pin, marks, and a reason where there was none.
    ///
    /// This is no merge of two items (see [`extras::Extras::take_in`]), but the same item saved again. So its marks
    /// are about these very words and all apply, and reasons are not joined, or every save would lengthen the line.
    pub fn absorb(&mut self, repeated: &Item) {
        self.take_marks_of(repeated);
        if self.reason.is_empty() {
            self.reason = repeated.reason.clone();
        }
    }
}

impl Listed for Item {
    fn part(&self) -> Part {
        self.kind.part()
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

    fn line(&self) -> Wording {
        Wording { standing: self.standing, ..self.clone().into_wording() }
    }

    fn take_marks_of(&mut self, repeated: &Self) {
        self.pinned |= repeated.pinned;
        self.marks.add_all(&repeated.marks);
    }

    fn set_known(&mut self) {
        self.standing = Standing::Known;
    }
}
