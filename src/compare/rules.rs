//! The cases that wording settles beyond doubt, which are not left to the classifier.

use super::alignment::{Alignment, Side};
use super::exchange::{Exchange, exchange_a_value};
use super::lexicon::{self, GroupKind, Marker};
use super::quantity::Dimension;
use super::statement::{Part, Stance, Word};

pub fn plainly_contradict(pair: &Alignment) -> bool {
    differ_by_a_negator(pair)
        || pair.either_way(rejects_all_of)
        || exchange_rivals(pair)
        || exchange_a_value(pair.old.statement, pair.new.statement)
        || differ_by_order(pair)
}

/// Whether no word of weight in one has anything to do with a word in the other.
pub fn are_unconnected(pair: &Alignment) -> bool {
    pair.both(|side| ((side.shared & side.sets.weighty) | side.rivals() | side.implied | side.akin).is_empty())
}

/// Whether there is nothing to disagree about: the words are the same, one only adds to the other, or they are for
/// different settings, things or entries of a list.
pub fn plainly_agree(pair: &Alignment) -> bool {
    let is_undisputed = pair.both(|side| side.disputed().is_empty()) && !pair.reverses_order();
    let only_adds = |side: &Side, other: &Side| {
        side.sets.all.is_within(side.shared) && other.own().any() && !other.statement.has(Marker::Obstruction)
    };
    let are_for_other_settings = pair.both(|side| (side.rival_settings & side.sets.conditions()).any());
    let is_harmless = || {
        have_same_words(pair) || pair.either_way(only_adds) || are_about_other_things(pair) || are_other_entries(pair)
    };
    are_for_other_settings || (is_undisputed && is_harmless())
}

/// One sentence with another subject or purpose. "Only" would leave no room for the other.
fn are_about_other_things(pair: &Alignment) -> bool {
    let leaves_room = pair.both(|side| !side.statement.has(Marker::Exclusive) && side.clashing.is_empty());
    let exchange = Exchange::between(pair.old.statement, pair.new.statement);
    leaves_room && exchange.is_some_and(|exchange| exchange.is_of_the_subject() || exchange.is_of_the_purpose())
}

/// "Decision number 7 …" against "Decision number 8 …": the two open with a numbered entry, and differ in no word.
fn are_other_entries(pair: &Alignment) -> bool {
    const ENTRIES: [&str; 12] = [
        "step",
        "phase",
        "decision",
        "item",
        "rule",
        "note",
        "gotcha",
        "task",
        "milestone",
        "entry",
        "fact",
        "pattern",
    ];
    pair.both(|side| {
        let differing = side.sets.all - side.shared;
        let Some(place) = differing.places().next().filter(|_| differing.is_within(side.sets.numbers)) else {
            return false;
        };
        let opening = &side.statement.words[..place];
        let names_an_entry =
            |word: &Word| ENTRIES.into_iter().chain(["number"]).any(|entry| lexicon::look_up(entry).stem == word.stem);
        numbers_an_entry(side, place) && opening.iter().all(names_an_entry)
    })
}

/// Whether the thing that one rejects is a rare word that the other affirms.
pub fn dispute_a_rare_word(pair: &Alignment) -> bool {
    pair.either_way(|side, _| {
        let rejected = (side.sets.after_negator | side.sets.with(Stance::Replaced)) & side.sets.main_clause;
        let thing = (rejected & side.sets.weighty) - side.sets.of(Part::Verb);
        thing.first().is_within(side.disputed() & side.sets.rare)
    })
}

/// Whether the two open with the same two words, the second of which is a name: "Run just …", "Use Redis …".
pub fn open_with_one_name(pair: &Alignment) -> bool {
    let ([old_first, old_second, ..], [new_first, new_second, ..]) =
        (&pair.old.statement.words[..], &pair.new.statement.words[..])
    else {
        return false;
    };
    let open_alike = old_first.stem == new_first.stem && old_second.stem == new_second.stem;
    open_alike && pair.both(|side| side.sets.names.contains(1))
}

/// The new item has the stance of the old, no word of weight that it lacks, its numbers and two thirds of its words.
pub fn restates(pair: &Alignment) -> bool {
    let Alignment { old, new } = pair;
    let kept = old.sets.weighty & old.shared;
    let agrees = |side: &Side| (side.disputed() | side.rivals() | (side.sets.numbers - side.shared)).is_empty();
    new.own().is_empty() && pair.both(agrees) && kept.any() && 3 * kept.len() >= 2 * old.sets.weighty.len()
}

/// Whether the new item has a name or a number that the old one lacks, so that skipping it would lose something.
pub fn adds_a_fact(pair: &Alignment) -> bool {
    (pair.new.own() & (pair.new.sets.names | pair.new.sets.numbers)).any()
}

/// In the same order too, small words apart.
fn have_same_words(pair: &Alignment) -> bool {
    let [old, new] = [&pair.old, &pair.new].map(|side| side.statement.words.iter().map(|word| word.stem));
    old.eq(new)
}

/// "Deploy without tests" against "Never deploy without tests".
fn differ_by_a_negator(pair: &Alignment) -> bool {
    let has_one_negator = pair.old.statement.negators + pair.new.statement.negators == 1;
    has_one_negator && pair.old.sets.all.any() && have_same_words(pair) && !pair.reverses_order()
}

/// "Stopped using Redis" against "Use Redis for the cache": what `side` rejects is all that `other` claims.
fn rejects_all_of(side: &Side, other: &Side) -> bool {
    // A denial in a later clause, as in "Use A, not B", holds only for the subject of the first.
    let rejected = (side.sets.with(Stance::Denied) & side.sets.main_clause) | side.sets.with(Stance::Replaced);
    let claim = (other.sets.main_clause & other.sets.weighty) - other.sets.of(Part::Scope);
    let has_own_verb = |side: &Side| ((side.sets.of(Part::Verb) & side.sets.main_clause) - side.shared).any();
    let frame = side.sets.conditions() | side.sets.of(Part::Subject);
    let is_narrower = (side.own() & side.sets.main_clause & frame).any();
    (rejected & side.sets.weighty).is_within(side.disputed())
        && claim.is_within(other.disputed() & other.sets.with(Stance::Affirmed))
        && !(has_own_verb(side) && has_own_verb(other))
        && !is_narrower
}

/// "Use yarn" against "Use pnpm": one sentence, with a rival tool, an opposite or another amount as its value.
fn exchange_rivals(pair: &Alignment) -> bool {
    pair.both(|side| {
        let differing = side.sets.all - side.shared;
        let values = (side.sets.of(Part::Verb) | side.sets.of(Part::Object)) & side.sets.with(Stance::Affirmed);
        let is_value = differing.is_within((side.clashing & values) - side.rival_settings - side.qualifiers());
        differing.len() == 1 && is_value && !differing.places().any(|place| numbers_an_entry(side, place))
    })
}

/// As the 2 does in "Step 2", but not the 22 in "Node 22".
fn numbers_an_entry(side: &Side, place: usize) -> bool {
    let [.., before, word] = &side.statement.words[..=place] else { return side.sets.numbers.contains(place) };
    let is_count = word.quantity.is_some_and(|number| number.dimension == Dimension::Count);
    is_count && !before.entry.is_in(GroupKind::Tools) && (word.is_joined || before.part == Part::Verb)
}

/// "Lint before building" against "Build before linting".
fn differ_by_order(pair: &Alignment) -> bool {
    pair.both(|side| side.own().is_empty() && side.statement.negators == 0) && pair.reverses_order()
}
