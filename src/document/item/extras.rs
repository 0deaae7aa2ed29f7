//! What an item or step has beside its text, and what becomes of that when two are merged.

use crate::document::list::wording::has_detail;
use crate::document::merge::parts;
use crate::document::{Marks, Part, Wording};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Extras {
    /// A decision's reason or a step's context.
    pub reason: String,
    pub pinned: bool,
    pub marks: Marks,
}

impl Extras {
    pub(in crate::document) fn of(wording: &Wording) -> Self {
        Self { reason: wording.detail.clone(), pinned: wording.pinned, marks: wording.marks.clone() }
    }

    pub(in crate::document) fn put_on(self, wording: &mut Wording) {
        wording.detail = self.reason;
        wording.pinned = self.pinned;
        wording.marks = self.marks;
    }

    /// Adds the extras of a line that is merged into this one, which stands in `part`.
    pub fn take_in(&mut self, leaving: &Extras, part: Part) {
        self.pinned |= leaving.pinned;
        self.marks.add_all(&leaving.marks.for_successor());
        if has_detail(part) && !leaving.reason.is_empty() {
            self.reason = parts::united(&self.reason, &leaving.reason);
        }
    }
}
