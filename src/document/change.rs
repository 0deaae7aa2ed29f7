//! Everything that one save does to a brain, with its questions answered.
//!
//! A save applies a change at once; team mode writes it to a pending file for later.

use super::{Fact, Field, Part, Retirement, Session};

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
    pub dropped_key_files: Vec<Fact>,
    /// The old path as text, the new one as detail.
    pub renamed_key_files: Vec<Fact>,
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
        let earlier = [&self.session.decisions, &self.session.gotchas, &self.session.next_steps, &self.patterns];
        let lists =
            [&mut both.session.decisions, &mut both.session.gotchas, &mut both.session.next_steps, &mut both.patterns];
        // What the later change found in the brain may be there only through this one.
        for (facts, earlier) in lists.into_iter().zip(earlier) {
            for fact in facts {
                fact.standing =
                    earlier.iter().find(|old| old.text == fact.text).map_or(fact.standing, |old| old.standing);
            }
        }
        both.patterns.splice(
            ..0,
            self.patterns.iter().filter(|old| !later.patterns.iter().any(|new| new.text == old.text)).cloned(),
        );
        both.retire.splice(..0, self.retire.iter().cloned());
        both.dropped_steps.splice(..0, self.dropped_steps.iter().cloned());
        both.fields.splice(
            ..0,
            self.fields.iter().filter(|(field, _)| !later.fields.iter().any(|(other, _)| other == field)).cloned(),
        );
        both.key_files.splice(
            ..0,
            self.key_files.iter().filter(|old| !later.key_files.iter().any(|new| new.text == old.text)).cloned(),
        );
        both.dropped_key_files.splice(..0, self.dropped_key_files.iter().cloned());
        both.renamed_key_files.splice(..0, self.renamed_key_files.iter().cloned());
        both
    }
}
