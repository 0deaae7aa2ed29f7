//! Two statements that are the same but for one run of words, and what the place of that run makes of it.
//!
//! "Use pluggy for plugins" and "Use stevedore for plugins" clash whatever those two names are, since the run stands
//! where the sentence gives its value. With the run in the subject or the scope, the two are about different things.

use std::sync::LazyLock;

use foldhash::HashSet;

use super::lexicon::{self, Choice, GroupKind, Marker};
use super::quantity::Dimension;
use super::statement::{Part, Stance, Statement, Word};
use super::tokens::Shape;
use super::vocabulary::slots;
use crate::text::hash;

/// A longer run is a remark of its own rather than a value.
const LONGEST_RUN: usize = 4;

const PURPOSE_PREPOSITIONS: [&str; 4] = ["for", "as", "to", "para"];
const PLACE_PREPOSITIONS: [&str; 6] = ["in", "under", "inside", "at", "on", "to"];
const MEANS_PREPOSITIONS: [&str; 5] = ["with", "by", "via", "through", "as"];

/// The stems of the words of one list.
struct Stems(HashSet<u64>);

impl Stems {
    fn of(list: &str) -> Self {
        Stems(list.split_ascii_whitespace().map(|word| lexicon::look_up(word).stem).collect())
    }

    fn has(&self, word: &Word) -> bool {
        self.0.contains(&word.stem)
    }
}

static CHOOSING: LazyLock<Stems> = LazyLock::new(|| Stems::of(slots::CHOOSING));
static PLACING: LazyLock<Stems> = LazyLock::new(|| Stems::of(slots::PLACING));
static ADDING: LazyLock<Stems> = LazyLock::new(|| Stems::of(slots::ADDING));
static NAMED_THINGS: LazyLock<Stems> = LazyLock::new(|| Stems::of(slots::NAMED_THINGS));
static QUALITIES: LazyLock<Stems> = LazyLock::new(|| Stems::of(slots::QUALITIES));

/// The places in a sentence that hold one value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Slot {
    /// "Use X for plugins."
    Choice,
    /// "Keep exceptions in X."
    Place,
    /// "Receipts are printed with X."
    Means,
    /// "The default model is X."
    Identity,
    /// "Use pluggy X", where X is a number with a dot.
    Version,
}

/// The words of a statement up to the end of its main clause, cut around the run that the other lacks.
#[derive(Clone, Copy)]
struct Cut<'a> {
    before: &'a [Word],
    run: &'a [Word],
    after: &'a [Word],
    /// The words inside the statement's identifiers and paths.
    pieces: &'a [u64],
}

pub struct Exchange<'a> {
    old: Cut<'a>,
    new: Cut<'a>,
}

/// Whether the two are one sentence with another value.
pub fn exchange_a_value(old: &Statement, new: &Statement) -> bool {
    Exchange::between(old, new).is_some_and(|exchange| exchange.is_of_a_value())
        && [old, new].into_iter().all(is_a_rule)
}

/// Whether it sets a rule that leaves no room for another, and no later clause narrows it.
fn is_a_rule(statement: &Statement) -> bool {
    let later = &statement.words[main_words(statement).len()..];
    let narrows = |word: &Word| word.entry.is_in(GroupKind::Settings) && !word.follows_is;
    let leaves_room = statement.has(Marker::Additive) || statement.has(Marker::Permission);
    !statement.is_report && !leaves_room && !later.iter().any(narrows)
}

/// Its main clause, with the opening or label before it. A reason that follows makes no difference to a value.
fn main_words(statement: &Statement) -> &[Word] {
    let end = statement.sets.main_clause.last().places().next().map_or(0, |last| last + 1);
    &statement.words[..end]
}

impl<'a> Exchange<'a> {
    /// Takes the words that the two share off both ends. What is left of each must be one short run.
    pub fn between(old: &'a Statement, new: &'a Statement) -> Option<Self> {
        let old_words = main_words(old);
        let new_words = main_words(new);
        let agree = |(was, now): &(&Word, &Word)| was.stem == now.stem && was.stance == now.stance;
        let start = old_words.iter().zip(new_words).take_while(agree).count();
        let end = old_words[start..].iter().rev().zip(new_words[start..].iter().rev()).take_while(agree).count();
        let cut = |statement: &'a Statement| {
            let words = main_words(statement);
            let (run, after) = words[start..].split_at(words.len() - start - end);
            (1..=LONGEST_RUN).contains(&run.len()).then_some(Cut {
                before: &words[..start],
                run,
                after,
                pieces: &statement.pieces,
            })
        };
        let exchange = Exchange { old: cut(old)?, new: cut(new)? };
        (start + end > 0).then_some(exchange)
    }

    fn both(&self, holds: impl Fn(&Cut) -> bool) -> bool {
        holds(&self.old) && holds(&self.new)
    }

    /// Whether both runs stand where a sentence gives a value, whatever they hold.
    pub fn is_in_a_slot(&self) -> bool {
        self.slot().is_some()
    }

    fn slot(&self) -> Option<Slot> {
        self.old.slot().filter(|slot| self.new.slot() == Some(*slot))
    }

    fn is_of_a_value(&self) -> bool {
        let Some(slot) = self.slot() else { return false };
        // Amounts have a rule of their own, which knows their units.
        let is_amount = |cut: &Cut| cut.run[0].quantity.is_some() && slot != Slot::Version;
        let is_refinement = self.old.spells_out(&self.new) || self.new.spells_out(&self.old);
        if is_amount(&self.old) || is_amount(&self.new) || is_refinement || self.names_tools_that_agree() {
            return false;
        }
        let are_written_as_names = self.both(|cut| cut.run.iter().all(|word| word.shape != Shape::Plain));
        let may_be_names = self.both(|cut| cut.run.iter().all(may_be_name));
        match slot {
            Slot::Version => true,
            Slot::Choice => may_be_names,
            Slot::Place => self.both(|cut| !cut.run.iter().all(describes)),
            Slot::Means => are_written_as_names || (may_be_names && self.both(|cut| cut.is_one_name())),
            Slot::Identity => are_written_as_names || (may_be_names && self.old.subject_takes_a_name()),
        }
    }

    /// Whether both runs name well-known tools that are no rivals: two spellings of one, or tools for different jobs.
    fn names_tools_that_agree(&self) -> bool {
        let are_rivals = |was: Choice| self.new.tools().any(|now| now.group == was.group && now != was);
        self.both(|cut| cut.tools().next().is_some()) && !self.old.tools().any(are_rivals)
    }

    /// Whether the runs say what each statement is for, as in "Use Redis for sessions" and "Use Redis for locks".
    pub fn is_of_the_purpose(&self) -> bool {
        let is_purpose = |word: &Word| word.part == Part::Scope && follows(word, &["for"]) && word.quantity.is_none();
        self.both(|cut| cut.run.iter().all(is_purpose))
    }

    /// Whether the runs are plain words of the subject. A name there can be the value: "Quokka prints the receipts".
    pub fn is_of_the_subject(&self) -> bool {
        let is_subject = |word: &Word| word.part == Part::Subject && word.quantity.is_none();
        self.both(|cut| cut.run.iter().all(is_subject)) && !self.both(|cut| cut.run.iter().all(may_be_name))
    }
}

impl Cut<'_> {
    /// The slot that the run fills, by the verb before it and the preposition that it follows.
    fn slot(&self) -> Option<Slot> {
        let first = &self.run[0];
        let is_value = |word: &Word| {
            let is_setting = word.entry.is_in(GroupKind::Settings);
            word.stance == Stance::Affirmed && matches!(word.part, Part::Object | Part::Scope) && !is_setting
        };
        if self.before.is_empty() || !self.run.iter().all(is_value) {
            return None;
        }
        let lead = self.lead();
        let Some(verb) = lead.iter().position(|word| word.part == Part::Verb) else {
            let follows_subject = lead.last().is_some_and(|word| word.part == Part::Subject);
            let is_bare = self.run.iter().all(|word| word.preposition.is_none());
            let is_identity = follows_subject && is_bare && (first.follows_is || self.subject_takes_a_name());
            return is_identity.then_some(Slot::Identity);
        };
        let object = &lead[verb + 1..];
        let verb = &lead[verb];
        // "Commits by hour" is a title, and its first word no verb.
        if self.before[0].part == Part::Verb && verb.is_plural {
            return None;
        }
        // Only the first phrase after the object gives the value: "Store dates in UTC in the API".
        if object.iter().any(|word| word.preposition.is_some()) {
            return None;
        }
        if first.preposition.is_none() {
            if self.is_a_version() && object.is_empty() && CHOOSING.has(verb) {
                return Some(Slot::Version);
            }
            let purpose = self.after.iter().find(|word| !word.is_joined);
            let has_purpose = purpose.is_some_and(|word| follows(word, &PURPOSE_PREPOSITIONS));
            let opens_with_purpose = lead[0].part == Part::Opening && follows(&lead[0], &PURPOSE_PREPOSITIONS);
            return (object.is_empty() && (has_purpose || opens_with_purpose) && CHOOSING.has(verb))
                .then_some(Slot::Choice);
        }
        // "Keep functions short in handlers" and "Keep an eye on memory" name no place to keep anything.
        let is_idiom = follows(first, &["on"]) && !object.is_empty() && first.shape == Shape::Plain;
        let is_manner = object.iter().skip(1).any(describes);
        if follows(first, &PLACE_PREPOSITIONS) && PLACING.has(verb) && !is_idiom && !is_manner {
            return Some(Slot::Place);
        }
        let runs_on = follows(first, &["on"]) && CHOOSING.has(verb) && object.is_empty();
        ((follows(first, &MEANS_PREPOSITIONS) || runs_on) && !ADDING.has(verb)).then_some(Slot::Means)
    }

    /// The words before the phrase that the run is in. That phrase starts at "AWS" in "kept in AWS Quokka".
    fn lead(&self) -> &[Word] {
        let mut lead = self.before;
        let mut is_joined = self.run[0].is_joined;
        while let [rest @ .., last] = lead
            && is_joined
            && matches!(last.part, Part::Object | Part::Scope)
        {
            is_joined = last.is_joined;
            lead = rest;
        }
        lead
    }

    fn is_a_version(&self) -> bool {
        let is_count = |word: &Word| word.quantity.is_some_and(|number| number.dimension == Dimension::Count);
        matches!(self.run, [word] if is_count(word) && word.shape == Shape::Code && word.is_joined)
    }

    fn tools(&self) -> impl Iterator<Item = Choice> {
        self.run.iter().flat_map(|word| word.entry.choices()).filter(|choice| choice.kind == GroupKind::Tools)
    }

    /// Whether its run only says the other's more exactly: "Postgres" for "the database", `app/db.py` for `db.py`.
    fn spells_out(&self, other: &Cut) -> bool {
        let is_path = self.run.iter().any(|word| word.shape == Shape::Path);
        let has_more_pieces = (1..self.pieces.len()).contains(&other.pieces.len())
            && other.pieces.iter().all(|piece| self.pieces.contains(piece));
        let covers = |theirs: &Word| {
            self.run.iter().any(|word| word.root == theirs.root)
                || (is_path && self.pieces.contains(&theirs.root))
                || self.tools().any(|tool| tool.purposes().contains(&theirs.topic))
        };
        (is_path && has_more_pieces) || other.run.iter().all(covers)
    }

    fn subject_takes_a_name(&self) -> bool {
        let mut subject = self.before.iter().filter(|word| word.part == Part::Subject);
        subject.any(|word| NAMED_THINGS.has(word))
    }

    /// Whether the run is one word that is no plural, as "with quokka" is and "with retries" is not.
    fn is_one_name(&self) -> bool {
        matches!(self.run, [word] if word.shape != Shape::Plain || !word.is_plural)
    }
}

fn follows(word: &Word, prepositions: &[&str]) -> bool {
    word.preposition.is_some_and(|own| prepositions.iter().any(|preposition| hash(preposition) == own))
}

fn describes(word: &Word) -> bool {
    word.shape == Shape::Plain && (word.has_adjective_ending || QUALITIES.has(word))
}

/// Whether it is written as a name, is a version, or is no word that the lexicon knows as anything else.
fn may_be_name(word: &Word) -> bool {
    let is_name = word.shape != Shape::Plain || word.entry.is_in(GroupKind::Tools) || word.quantity.is_some();
    is_name || (!word.entry.is_known && !describes(word))
}

#[cfg(test)]
mod tests {
    use super::super::Catalog;
    use super::*;

    /// A brain of some everyday items, with `old` first.
    fn brain_with(old: &str) -> Catalog {
        let healthy = include_str!("../../fixtures/pairs/healthy.txt");
        [old].into_iter().chain(healthy.lines().take(20)).collect()
    }

    #[test]
    fn another_value_in_the_same_sentence_clashes_whatever_its_name() {
        for (old, new) in [
            ("Use pluggy for plugins", "Use stevedore for plugins"),
            ("We use quokka for receipts, because it is small", "We use wombat for receipts"),
            ("Run `mkbook` to build the manual", "Run `pagemill` to build the manual"),
            ("The default model is gpt-5.6-luna", "The default model is gpt-6-mini"),
            ("The default model is gpt-5.6-luna", "The default model is claude-opus"),
            ("The default model is claude-sonnet", "The default model is claude-opus"),
            ("Use gpt-4 for summaries", "Use claude-opus for summaries"),
            ("For plugins, use pluggy", "For plugins, use stevedore"),
            ("Use sqlite-utils 3.37", "Use sqlite-utils 4.0"),
            ("Default model: gpt-6-mini", "Default model: claude-opus"),
            ("The entry point is cli.py", "The entry point is main.py"),
            ("Keep exceptions in llm/errors.py", "Keep exceptions in llm/exceptions.py"),
            ("API keys are stored in plain text in keys.json", "API keys are stored in the system keychain"),
            ("Labels are printed with quokka", "Labels are printed with wombat"),
            ("The gateway runs on Quokka", "The gateway runs on Wombat"),
        ] {
            for (old, new) in [(old, new), (new, old)] {
                let catalog = brain_with(old);
                let statement = Statement::new(new);
                assert!(catalog.contradicted_by(&statement).any(|index| index == 0), "{old} / {new}");
                assert!(catalog.clashing_with(&statement).any(|index| index == 0), "{old} / {new}");
                assert_eq!(catalog.related(&statement).first(), Some(&0), "{old} / {new}");
            }
        }
    }

    #[test]
    fn another_subject_scope_or_entry_raises_no_question() {
        for (old, new) in [
            ("Use pluggy for plugins", "Use pluggy for hooks"),
            ("Use pluggy for plugins", "Use stevedore for drivers"),
            ("The default model is gpt-6-mini", "The fallback model is gpt-6-mini"),
            ("The chat model is gpt-5.6-luna", "The embedding model is gpt-6-mini"),
            ("Keep exceptions in llm/errors.py", "Keep warnings in llm/errors.py"),
            ("API keys are stored in the keychain", "Passwords are stored in the keychain"),
            ("API keys are encrypted at rest", "Raise NeedsKeyException when an API key is missing"),
            ("Step 1", "Step 2"),
            ("Added `Cart`", "Added `Order`"),
            ("Decision number 7 is about caching", "Decision number 8 is about caching"),
            ("Decision number 7 holds for module 7", "Decision number 8 holds for module 8"),
        ] {
            assert!(brain_with(old).contradicted_by(&Statement::new(new)).all(|index| index != 0), "{old} / {new}");
        }
    }

    #[test]
    fn what_can_hold_of_many_things_at_once_is_no_value() {
        for (old, new) in [
            ("Use pluggy", "Use stevedore"),
            ("Use pluggy for plugins", "Also use stevedore for plugins"),
            ("Never use pluggy for plugins", "Never use stevedore for plugins"),
            ("Use Postgres for orders", "Use PostgreSQL for orders"),
            ("Orders are stored in the database", "Orders are stored in Postgres"),
            ("Keep exceptions in errors.py", "Keep exceptions in llm/errors.py"),
            ("Keep an eye on memory", "Keep an eye on latency"),
            ("Use fixtures for tests", "Use quokka for tests"),
            ("Run `quokka` before committing", "Run `wombat` before committing"),
            ("The default model is slow", "The default model is gpt-6-mini"),
            ("The parser is thread-safe", "The parser is hand-written"),
            ("The plugin works with Quokka", "The plugin works with Wombat"),
            ("Keep functions short in handlers", "Keep functions short in models"),
            ("Store dates in UTC in the API", "Store dates in UTC in the database"),
        ] {
            assert!(!exchange_a_value(&Statement::new(old), &Statement::new(new)), "{old} / {new}");
        }
    }
}
