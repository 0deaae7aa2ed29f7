//! Merges what one line of a list says, when both sides changed it.

use super::{Report, Side, Sides, parts};
use crate::document::{Field, Marks, Part, Person, Wording};

/// One line as the base and the two sides have it.
pub struct Contested<'a> {
    pub part: Part,
    /// `None` if both sides added it.
    pub old: Option<&'a Wording>,
    pub ours: &'a Wording,
    pub theirs: &'a Wording,
}

impl Contested<'_> {
    /// Text, detail, pin and marks are each merged on their own. `None` is a conflict.
    pub fn merge(&self, sides: &Sides, report: &mut Report) -> Option<Wording> {
        let Self { ours, theirs, .. } = *self;
        // With their text as the base, a line that both sides added keeps our spelling.
        let blank = Wording::new(&theirs.text, "");
        let base = self.old.unwrap_or(&blank);
        let detail = match three_way(&base.detail, &ours.detail, &theirs.detail) {
            Some(detail) => detail.clone(),
            None => self.settle_detail(sides, report)?,
        };
        // A field's text is only its label.
        let text = if self.part.has_fields() {
            &ours.text
        } else {
            self.later_text().or_else(|| three_way(&base.text, &ours.text, &theirs.text))?
        };
        Some(Wording {
            text: text.clone(),
            detail,
            pinned: *three_way(&base.pinned, &ours.pinned, &theirs.pinned)?,
            marks: Marks::merged(&base.marks, &ours.marks, &theirs.marks),
            removed: *three_way(&base.removed, &ours.removed, &theirs.removed)?,
            ..ours.clone()
        })
    }

    /// The text of the side that has reworded the other's, as its marks tell.
    pub fn later_text(&self) -> Option<&String> {
        let Self { ours, theirs, .. } = *self;
        let kept_the_base = |side: &Wording| self.old.is_some_and(|old| old.text == side.text);
        match (ours.marks.had_text(&theirs.text), theirs.marks.had_text(&ours.text)) {
            // The other side may have gone back to that text by hand.
            (true, false) if !kept_the_base(ours) => Some(&ours.text),
            (false, true) if !kept_the_base(theirs) => Some(&theirs.text),
            _ => None,
        }
    }

    /// Whether each side only added to the reason, and retired an item whose reason that may have been.
    fn are_both_merges(&self, sides: &Sides) -> bool {
        let adds_to_old =
            |side: &Wording| self.old.is_some_and(|old| parts::united(&side.detail, &old.detail) == side.detail);
        let both_retired = !sides.ours.retired.is_empty() && !sides.theirs.retired.is_empty();
        both_retired && adds_to_old(self.ours) && adds_to_old(self.theirs)
    }

    /// The two sides gave different details. Those that saves wrote are united, and hand edits clash.
    fn settle_detail(&self, sides: &Sides, report: &mut Report) -> Option<String> {
        if self.part.has_fields() {
            return self.settle_field(sides, report);
        }
        let is_new = self.old.is_none();
        if self.part == Part::Retired {
            // Both retired it for one reason, so either's notes will do.
            return is_new.then(|| self.ours.detail.clone());
        }
        let may_have_saved_it = |side: &Side| side.hides_saves || side.recorded(&self.ours.text);
        // An entry does not list the key files that its save set.
        let is_by_save = sides.either_saved()
            && (self.part == Part::KeyFiles || may_have_saved_it(&sides.ours) || may_have_saved_it(&sides.theirs));
        (is_new || is_by_save || self.are_both_merges(sides))
            .then(|| parts::united(&self.ours.detail, &self.theirs.detail))
    }

    /// The value of a field that both sides replaced: the later save's. `None` when their hand edits clash.
    fn settle_field(&self, sides: &Sides, report: &mut Report) -> Option<String> {
        let author = Person::of_field(&self.ours.text);
        let field = if author.is_some() { Field::InProgress } else { Field::named(&self.ours.text)? };
        let ours = &self.ours.detail;
        let theirs = &self.theirs.detail;
        let set_at = |side: &Side| {
            // A field that the base lacks came with the save that created the brain.
            side.last_save_setting(field.key(), author.as_ref())
                .or_else(|| side.first_save().filter(|_| self.old.is_none()))
        };
        let our_time = set_at(&sides.ours);
        let their_time = set_at(&sides.theirs);
        if our_time.is_none() && their_time.is_none() {
            // Merges unite blockers, so two sides can differ in them though neither saved nor edited.
            let old = self.old.filter(|_| field == Field::Blockers)?;
            return parts::merged(&old.detail, ours, theirs);
        }
        if field == Field::Blockers {
            report.notes.push("Both sides changed Blockers; they are united.".into());
            // As if the later save came after the earlier, which is what team mode does.
            let (earlier, later) = if their_time < our_time { (theirs, ours) } else { (ours, theirs) };
            let seen = parts::hashes(self.old.map_or("", |old| &old.detail));
            return Some(parts::replayed(&seen, later, earlier));
        }
        // The values themselves break a tie, so that both directions of a merge agree.
        let (kept, dropped) = if (their_time, theirs) > (our_time, ours) { (theirs, ours) } else { (ours, theirs) };
        let title = field.title();
        report
            .notes
            .push(format!("Both sides changed {title}; the later save wins with \"{kept}\", over \"{dropped}\"."));
        Some(kept.clone())
    }
}

/// The side that changed. `None` if both did, in different ways.
fn three_way<'a, T: PartialEq>(base: &T, ours: &'a T, theirs: &'a T) -> Option<&'a T> {
    if theirs == base || theirs == ours { Some(ours) } else { (ours == base).then_some(theirs) }
}
