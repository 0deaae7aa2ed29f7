//! Everything that one save does to a brain, with its questions answered.
//!
//! A save applies a change at once; team mode writes it to a pending file for later.

use super::merge::parts;
use super::{Amendment, Field, FieldValue, Item, ItemKind, Listed, ListedFile, Rename, Retirement, Session, Step};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Change {
    /// The brain that a pending file is for.
    pub brain: Option<String>,
    /// Without a summary there is no entry, as when an item is only retired.
    pub session: Session,
    pub patterns: Vec<Item>,
    pub retire: Vec<Retirement>,
    pub amendments: Vec<Amendment>,
    pub dropped_steps: Vec<Step>,
    pub fields: Vec<FieldValue>,
    /// A hash of each blocker that the brain had when the change set others. It clears none that came since.
    pub seen_blockers: Option<Vec<String>>,
    /// More than one person records steps or Work In Progress in the brain, so their lines have names.
    pub is_shared: bool,
    /// Key files to add, or whose role or removal mark changes.
    pub key_files: Vec<ListedFile>,
    /// The paths of key files to take out.
    pub dropped_key_files: Vec<String>,
    pub renamed_key_files: Vec<Rename>,
}

impl Change {
    pub fn items_of(&self, kind: ItemKind) -> &[Item] {
        match kind {
            ItemKind::Decision => &self.session.decisions,
            ItemKind::Pattern => &self.patterns,
            ItemKind::Gotcha => &self.session.gotchas,
        }
    }

    pub fn items_of_mut(&mut self, kind: ItemKind) -> &mut Vec<Item> {
        match kind {
            ItemKind::Decision => &mut self.session.decisions,
            ItemKind::Pattern => &mut self.patterns,
            ItemKind::Gotcha => &mut self.session.gotchas,
        }
    }

    /// Its decisions, then its patterns, then its gotchas.
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        ItemKind::ALL.into_iter().flat_map(|kind| self.items_of(kind))
    }

    pub fn has_entry(&self) -> bool {
        !self.session.summary.is_empty()
    }

    pub fn field(&self, field: Field) -> Option<&str> {
        self.fields.iter().rfind(|set| set.field == field).map(|set| set.value.as_str())
    }

    pub fn touches_steps(&self) -> bool {
        !self.session.next_steps.is_empty() || !self.dropped_steps.is_empty()
    }

    /// Whether it changes what belongs to a person: steps or Work In Progress.
    pub fn is_personal(&self) -> bool {
        self.touches_steps() || self.field(Field::InProgress).is_some()
    }

    /// One change that does what this does and then `later`, whose entry it takes.
    pub fn revised_by(&self, later: &Change) -> Change {
        let mut both = later.clone();
        // What the later change found in the brain may be there only through this one. So an item or step that both
        // have keeps its earlier standing, and its pin and marks.
        for kind in ItemKind::ALL {
            for item in both.items_of_mut(kind) {
                if let Some(old) = self.items_of(kind).iter().find(|old| old.text == item.text) {
                    item.standing = old.standing;
                    item.take_marks_of(old);
                }
            }
        }
        for step in &mut both.session.next_steps {
            if let Some(old) = self.session.next_steps.iter().find(|old| old.text == step.text) {
                step.standing = old.standing;
                step.take_marks_of(old);
            }
        }
        both.is_shared |= self.is_shared;
        if let Some(seen_first) = &self.seen_blockers {
            let own = parts::hashes(self.field(Field::Blockers).unwrap_or_default());
            let seen = both.seen_blockers.get_or_insert_default();
            seen.retain(|hash| !own.contains(hash));
            seen.extend(seen_first.iter().cloned());
        }
        both.patterns = overlaid(&self.patterns, both.patterns, |old, new| old.text == new.text);
        both.key_files = overlaid(&self.key_files, both.key_files, |old, new| old.path == new.path);
        both.fields = overlaid(&self.fields, both.fields, |old, new| old.field == new.field);
        both.retire = [self.retire.clone(), both.retire].concat();
        both.amendments = [self.amendments.clone(), both.amendments].concat();
        both.dropped_steps = [self.dropped_steps.clone(), both.dropped_steps].concat();
        both.dropped_key_files = [self.dropped_key_files.clone(), both.dropped_key_files].concat();
        both.renamed_key_files = [self.renamed_key_files.clone(), both.renamed_key_files].concat();
        both
    }
}

/// Those of `earlier` that nothing in `later` replaces, and then `later`.
fn overlaid<T: Clone>(earlier: &[T], later: Vec<T>, is_same: impl Fn(&T, &T) -> bool) -> Vec<T> {
    let is_kept = |old: &&T| !later.iter().any(|new| is_same(old, new));
    let mut both: Vec<T> = earlier.iter().filter(is_kept).cloned().collect();
    both.extend(later);
    both
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Standing;

    #[test]
    fn a_revision_keeps_the_pin_and_standing_of_an_item_that_it_repeats() {
        let with = |pattern| Change { patterns: vec![pattern], ..Change::default() };
        let plain = Item::new(ItemKind::Pattern, "Wrap errors");
        let pinned = Item { pinned: true, ..plain.clone() };
        let revised = with(pinned.clone()).revised_by(&with(Item { standing: Standing::Known, ..plain }));
        assert_eq!(revised.patterns, [pinned]);
    }
}
