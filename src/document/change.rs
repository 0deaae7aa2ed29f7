//! Everything that one save does to a brain, with its questions answered.
//!
//! A save applies a change at once; team mode writes it to a pending file for later.

use super::{Fact, Field, Part, Rename, Retirement, Session};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Change {
    /// The brain that a pending file is for.
    pub brain: Option<String>,
    /// Without a summary there is no entry, as when an item is only retired.
    pub session: Session,
    pub patterns: Vec<Fact>,
    pub retire: Vec<Retirement>,
    pub dropped_steps: Vec<Fact>,
    pub fields: Vec<(Field, String)>,
    /// Key files to add, or whose role or removal mark changes.
    pub key_files: Vec<Fact>,
    /// The paths of key files to take out.
    pub dropped_key_files: Vec<String>,
    pub renamed_key_files: Vec<Rename>,
}

impl Change {
    pub fn knowledge(&self, part: Part) -> &[Fact] {
        match part {
            Part::Decisions => &self.session.decisions,
            Part::Patterns => &self.patterns,
            _ => &self.session.gotchas,
        }
    }

    pub fn knowledge_mut(&mut self, part: Part) -> &mut Vec<Fact> {
        match part {
            Part::Decisions => &mut self.session.decisions,
            Part::Patterns => &mut self.patterns,
            _ => &mut self.session.gotchas,
        }
    }

    pub fn has_entry(&self) -> bool {
        !self.session.summary.is_empty()
    }

    /// One change that does what this does and then `later`, whose entry it takes.
    pub fn revised_by(&self, later: &Change) -> Change {
        let mut both = later.clone();
        inherit(&mut both.session.decisions, &self.session.decisions);
        inherit(&mut both.session.gotchas, &self.session.gotchas);
        inherit(&mut both.session.next_steps, &self.session.next_steps);
        inherit(&mut both.patterns, &self.patterns);

        let same_text = |old: &Fact, new: &Fact| old.text == new.text;
        both.patterns = overlaid(&self.patterns, both.patterns, same_text);
        both.key_files = overlaid(&self.key_files, both.key_files, same_text);
        both.fields = overlaid(&self.fields, both.fields, |(old, _), (new, _)| old == new);
        both.retire = [self.retire.clone(), both.retire].concat();
        both.dropped_steps = [self.dropped_steps.clone(), both.dropped_steps].concat();
        both.dropped_key_files = [self.dropped_key_files.clone(), both.dropped_key_files].concat();
        both.renamed_key_files = [self.renamed_key_files.clone(), both.renamed_key_files].concat();
        both
    }
}

/// What a later change found in the brain may be there only through the earlier one. So a fact that both have
/// keeps its earlier standing, and its marks.
fn inherit(later: &mut [Fact], earlier: &[Fact]) {
    for fact in later {
        if let Some(old) = earlier.iter().find(|old| old.text == fact.text) {
            fact.standing = old.standing;
            fact.marks.add_all(&old.marks);
        }
    }
}

/// Those of `earlier` that nothing in `later` replaces, and then `later`.
fn overlaid<T: Clone>(earlier: &[T], later: Vec<T>, is_same: impl Fn(&T, &T) -> bool) -> Vec<T> {
    let is_kept = |old: &&T| !later.iter().any(|new| is_same(old, new));
    let mut both: Vec<T> = earlier.iter().filter(is_kept).cloned().collect();
    both.extend(later);
    both
}
