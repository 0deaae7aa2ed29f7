//! Lays two statements side by side: which words they share, and which of the rest are rivals.

use super::lexicon::GroupKind;
use super::statement::{Part, Sets, Stance, Statement, Weight, Word};
use super::word_set::WordSet;

/// One statement's words, by what the other makes of them.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub statement: &'a Statement,
    pub sets: &'a Sets,
    /// The other has them too.
    pub shared: WordSet,
    pub affirmed_there: WordSet,
    pub rejected_there: WordSet,
    pub subject_there: WordSet,
    pub object_there: WordSet,
    /// The other names a rival tool.
    pub rival_tools: WordSet,
    /// The other has the opposite word.
    pub opposites: WordSet,
    /// The other names another setting, as staging is to production.
    pub rival_settings: WordSet,
    /// The other has another number in the same kind of unit.
    pub rival_numbers: WordSet,
    /// They have a rival or an opposite there, and the two statements affirm both or reject both.
    pub clashing: WordSet,
    /// The other has them in another way: inside an identifier, as the purpose of a tool, or with another ending.
    pub implied: WordSet,
    /// The other has a word of its own from the same field.
    pub akin: WordSet,
}

pub struct Alignment<'a> {
    pub old: Side<'a>,
    pub new: Side<'a>,
}

impl<'a> Alignment<'a> {
    pub fn new(old: &'a Statement, new: &'a Statement) -> Self {
        let mut alignment = Alignment { old: Side::new(old), new: Side::new(new) };
        alignment.link(old.sets.all, new.sets.all, are_one_word);
        // Only for the words that are left, or "newest first" would have all that "oldest first" has.
        alignment.link(
            old.sets.choices - alignment.old.shared,
            new.sets.choices - alignment.new.shared,
            are_one_choice,
        );
        alignment.old.find_rivals(&alignment.new);
        alignment.new.find_rivals(&alignment.old);
        alignment
    }

    fn link(&mut self, old_words: WordSet, new_words: WordSet, are_alike: impl Fn(&Word, &Word) -> bool) {
        for old_place in old_words.places() {
            let was = &self.old.statement.words[old_place];
            for new_place in new_words.places() {
                let now = &self.new.statement.words[new_place];
                if are_alike(was, now) {
                    self.old.share(old_place, now);
                    self.new.share(new_place, was);
                }
            }
        }
    }

    /// Whether `holds` is true of either side against the other.
    pub fn either_way(&self, holds: impl Fn(&Side, &Side) -> bool) -> bool {
        holds(&self.old, &self.new) || holds(&self.new, &self.old)
    }

    pub fn both(&self, holds: impl Fn(&Side) -> bool) -> bool {
        holds(&self.old) && holds(&self.new)
    }

    /// Whether one has "A before B" and the other "B before A".
    pub fn reverses_order(&self) -> bool {
        let (Some(was), Some(now)) = (self.old.statement.order, self.new.statement.order) else { return false };
        let overlap = |old_words: WordSet, new_words: WordSet| {
            let meets = |was| self.new.statement.words_in(new_words).any(|now| are_one_word(was, now));
            self.old.statement.words_in(self.old.sets.most_telling(old_words)).any(meets)
        };
        overlap(was.first, now.then) && overlap(was.then, now.first) && !overlap(was.first, now.first)
    }
}

impl<'a> Side<'a> {
    fn new(statement: &'a Statement) -> Self {
        let none = WordSet::default();
        Side {
            statement,
            sets: &statement.sets,
            shared: none,
            affirmed_there: none,
            rejected_there: none,
            subject_there: none,
            object_there: none,
            rival_tools: none,
            opposites: none,
            rival_settings: none,
            rival_numbers: none,
            clashing: none,
            implied: none,
            akin: none,
        }
    }

    /// The words of weight that the other lacks.
    pub fn own(&self) -> WordSet {
        self.sets.weighty - self.shared
    }

    /// Its own words that nothing in the other answers to, explanations apart.
    pub fn unanswered(&self) -> WordSet {
        self.own() - self.rivals() - self.implied - self.sets.with(Stance::Aside)
    }

    /// The words that the other has another value for.
    pub fn rivals(&self) -> WordSet {
        self.rival_tools | self.opposites | self.rival_numbers
    }

    /// The shared words that one statement affirms and the other rejects.
    pub fn disputed(&self) -> WordSet {
        let affirmed = self.sets.with(Stance::Affirmed);
        let only_rejected_there = self.rejected_there - self.affirmed_there;
        let only_affirmed_there = self.affirmed_there - self.rejected_there;
        (affirmed & only_rejected_there) | (self.sets.rejected() & only_affirmed_there)
    }

    /// Its own words that narrow a shared one, as "upload" does in "upload timeout".
    pub fn qualifiers(&self) -> WordSet {
        self.own() & (self.shared & self.sets.joined).preceding()
    }

    fn share(&mut self, place: usize, twin: &Word) {
        self.shared.insert(place);
        match twin.stance {
            Stance::Affirmed => self.affirmed_there.insert(place),
            Stance::Denied | Stance::Replaced => self.rejected_there.insert(place),
            Stance::Aside => {}
        }
        match twin.part {
            Part::Subject => self.subject_there.insert(place),
            Part::Object => self.object_there.insert(place),
            Part::Opening | Part::Verb | Part::Scope => {}
        }
    }

    /// Compares the words that each side has alone.
    fn find_rivals(&mut self, other: &Side) {
        let candidates = |side: &Side| side.sets.all - side.shared - side.sets.with(Stance::Aside);
        for place in candidates(self).places() {
            let word = &self.statement.words[place];
            if other.statement.pieces.contains(&word.root) {
                self.implied.insert(place);
            }
            for theirs in other.statement.words_in(candidates(other)) {
                self.compare(place, theirs);
            }
        }
    }

    fn compare(&mut self, place: usize, theirs: &Word) {
        let word = &self.statement.words[place];
        let mut is_rival = false;
        if let (Some(ours), Some(other)) = (word.quantity, theirs.quantity) {
            is_rival = ours.dimension == other.dimension;
            if is_rival {
                self.rival_numbers.insert(place);
            }
        } else if word.opposes == Some(theirs.root) || theirs.opposes == Some(word.root) {
            is_rival = true;
            self.opposites.insert(place);
        }
        if word.start.is_some() && word.start == theirs.start {
            self.implied.insert(place);
        }
        if word.entry.field.is_some() && word.entry.field == theirs.entry.field {
            self.akin.insert(place);
        }
        for choice in theirs.entry.choices() {
            if choice.purposes().contains(&word.topic) {
                self.implied.insert(place);
            }
            if word.entry.choices().any(|own| own.group == choice.group) {
                is_rival |= choice.kind != GroupKind::Settings;
                match choice.kind {
                    GroupKind::Tools => self.rival_tools.insert(place),
                    GroupKind::Values => self.opposites.insert(place),
                    GroupKind::Settings => self.rival_settings.insert(place),
                }
            }
        }
        if is_rival && (word.stance == Stance::Affirmed) == (theirs.stance == Stance::Affirmed) {
            self.clashing.insert(place);
        }
    }
}

/// Whether the two are forms or synonyms of one word.
pub fn are_one_word(first: &Word, second: &Word) -> bool {
    let are_as_light = (first.weight == Weight::Light) == (second.weight == Weight::Light);
    first.stem == second.stem || (first.root == second.root && are_as_light)
}

/// Whether the two name one alternative, as "mandatory" and "required" do.
fn are_one_choice(first: &Word, second: &Word) -> bool {
    let mut choices = first.entry.choices().filter(|choice| choice.kind != GroupKind::Settings);
    choices.any(|choice| second.entry.choices().any(|other| other == choice))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The places of the new item's words in the set that `pick` takes.
    fn places(old: &str, new: &str, pick: impl Fn(&Side) -> WordSet) -> Vec<usize> {
        pick(&Alignment::new(&Statement::new(old), &Statement::new(new)).new).places().collect()
    }

    #[test]
    fn forms_synonyms_and_spellings_of_a_choice_are_shared() {
        let shared =
            places("Validation of PRs is mandatory", "Validating pull requests is required", |side| side.shared);
        assert_eq!(shared, [0, 1, 2]);
    }

    #[test]
    fn each_kind_of_rival_is_told_apart() {
        let old = "Staging jobs use Kafka, signed, for 5 minutes";
        let new = "Production jobs use RabbitMQ, unsigned, for an hour";
        assert_eq!(places(old, new, |side| side.rival_settings), [0]);
        assert_eq!(places(old, new, |side| side.rival_tools), [3]);
        assert_eq!(places(old, new, |side| side.opposites), [4]);
        assert_eq!(places(old, new, |side| side.rival_numbers), [5]);
    }

    #[test]
    fn a_rival_that_is_rejected_does_not_clash() {
        assert_eq!(places("Use pnpm", "Use yarn", |side| side.clashing), [1]);
        assert!(places("Use pnpm", "Never use yarn", |side| side.clashing).is_empty());
    }

    #[test]
    fn only_words_with_opposite_stances_are_disputed() {
        assert_eq!(places("Retry uploads", "Never retry uploads", |side| side.disputed()), [0, 1]);
        assert!(places("Do not retry uploads", "Never retry uploads", |side| side.disputed()).is_empty());
    }

    #[test]
    fn a_word_is_not_shared_through_a_neighbour_of_like_meaning() {
        assert_eq!(places("Sort oldest first", "Sort newest first", |side| side.opposites), [1]);
    }
}
