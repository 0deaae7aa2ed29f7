//! Describes how two statements differ, in numbers for the classifier.
//!
//! No feature is a particular word. They say what is shared, where the differences lie and of what kind they are, so
//! that what is learned on one topic holds on another. The weights depend on them: train again after a change.

use super::alignment::{Alignment, Side, are_one_word};
use super::exchange::Exchange;
use super::lexicon::Marker;
use super::statement::{Part, Stance, Word};
use super::word_set::WordSet;

/// Few one-line rules have more words of meaning than this.
const USUAL_LENGTH: usize = 10;

/// Takes each feature's name and value. The values lie between 0 and 1, and come in one fixed order.
pub trait Sink: FnMut(&'static str, f32) {}
impl<F: FnMut(&'static str, f32)> Sink for F {}

pub fn describe(pair: &Alignment, sink: &mut impl Sink) {
    overlap(pair, sink);
    rivalry(pair, sink);
    apartness(pair, sink);
    substitution(pair, sink);
    // What is learned of one order then holds for the other: the side that denies comes first, or else the shorter.
    let rank = |side: &Side| (side.sets.rejected().is_empty(), side.own().len());
    let is_old_first = rank(&pair.old) <= rank(&pair.new);
    let sides = if is_old_first { [&pair.old, &pair.new] } else { [&pair.new, &pair.old] };
    for side in sides {
        differences(side, sink);
        markers(side, sink);
    }
    denial(sides[0], sides[1], sink);
}

fn flag(holds: bool) -> f32 {
    f32::from(u8::from(holds))
}

/// 0 for no word, and closer to 1 with each. The first counts most.
fn amount(words: WordSet) -> f32 {
    let count = words.len() as f32;
    count / (count + 1.5)
}

/// How much of `whole`, by weight, is in `part`.
fn share(side: &Side, part: WordSet, whole: WordSet) -> f32 {
    if (part & whole).is_empty() {
        return 0.0;
    }
    side.statement.weight_of(part & whole) / side.statement.weight_of(whole)
}

/// The lesser of a measure of the two sides.
fn least(pair: &Alignment, measure: impl Fn(&Side) -> f32) -> f32 {
    measure(&pair.old).min(measure(&pair.new))
}

fn most(pair: &Alignment, measure: impl Fn(&Side) -> f32) -> f32 {
    measure(&pair.old).max(measure(&pair.new))
}

fn subject(side: &Side) -> WordSet {
    side.sets.of(Part::Subject) & side.sets.main_clause
}

fn predicate(side: &Side) -> WordSet {
    (side.sets.of(Part::Verb) | side.sets.of(Part::Object)) & side.sets.main_clause
}

/// The words that say what a statement applies to.
fn frame(side: &Side) -> WordSet {
    subject(side) | side.sets.conditions()
}

/// What the two have in common.
fn overlap(pair: &Alignment, sink: &mut impl Sink) {
    let shared = |side: &Side| side.shared & side.sets.weighty;
    sink("shared words", least(pair, |side| amount(shared(side))));
    sink("shared rare words", least(pair, |side| amount(side.shared & side.sets.rare)));
    sink("shared names", least(pair, |side| amount(side.shared & side.sets.names)));
    sink("shared numbers", least(pair, |side| amount(shared(side) & side.sets.numbers)));
    sink("shared phrases", least(pair, |side| amount(side.shared & side.sets.joined & side.shared.following())));
    sink("words of one field", least(pair, |side| amount(side.akin)));
    sink("at most one shared word", flag(pair.both(|side| shared(side).len() <= 1)));
    let explained = |side: &Side| share(side, side.shared | side.rivals() | side.implied, side.sets.main_clause);
    sink("least explained", least(pair, explained));
    sink("most explained", most(pair, explained));
    sink("one only adds", flag(pair.either_way(|side, _| side.own().is_empty())));
    sink("same words", flag(pair.both(|side| side.own().is_empty())));
    sink("same subject", flag(pair.both(|side| (subject(side) & side.sets.weighty).is_within(side.shared))));
    sink("same verb", flag(pair.both(|side| (side.sets.of(Part::Verb) & side.shared).any())));
    sink("predicates overlap", least(pair, |side| share(side, side.shared, predicate(side))));
    let turns_around = |side: &Side| (subject(side) & (side.object_there - side.subject_there)).any();
    sink("subject is the other's object", flag(pair.either_way(|side, _| turns_around(side))));
    sink("subject and object swapped", flag(pair.both(turns_around)));
    sink("order reversed", flag(pair.reverses_order()));
    sink("both give an order", flag(pair.both(|side| side.statement.order.is_some())));
    sink("disputed words", least(pair, |side| amount(side.disputed() & side.sets.weighty)));
    sink("both deny", flag(pair.both(|side| (side.sets.with(Stance::Denied) & side.sets.main_clause).any())));
}

/// Values that exclude one another, and whether they stand where a value does.
fn rivalry(pair: &Alignment, sink: &mut impl Sink) {
    let in_both = |words: &dyn Fn(&Side) -> WordSet| flag(pair.both(|side| words(side).any()));
    sink("rival tools", in_both(&|side| side.rival_tools & side.clashing));
    sink("opposites", in_both(&|side| side.opposites & side.clashing));
    sink("weighty opposites", in_both(&|side| (side.opposites & side.clashing & side.sets.rare) - frame(side)));
    sink("rival numbers", in_both(&|side| side.rival_numbers & side.clashing & side.sets.weighty));
    sink("rival of what is rejected", in_both(&|side| side.rivals() - side.clashing));
    sink("rivals as values", in_both(&|side| side.clashing - frame(side)));
    sink("rivals as frames", in_both(&|side| side.clashing & frame(side)));
    sink("two kinds of rival", flag(pair.both(|side| (side.clashing | side.rival_settings).len() > 1)));
    sink("numbers in other units", in_both(&|side| (side.own() & side.sets.numbers) - side.rival_numbers));
    let counted = |side: &Side| side.rival_numbers.following() & side.sets.joined;
    sink("numbers count the same", in_both(&|side| counted(side) & side.shared));
    sink("numbers count other things", in_both(&|side| counted(side) & side.own()));
    sink("numbers of the same", in_both(&|side| side.rival_numbers.preceding() & side.shared));
    let preposition = |side: &Side| side.statement.words_in(side.rival_numbers).next().map(|word| word.preposition);
    let prepositions = preposition(&pair.old).zip(preposition(&pair.new));
    sink("numbers after one preposition", flag(prepositions.is_some_and(|(was, now)| was == now)));
    let has_rival_numbers = pair.both(|side| side.rival_numbers.any());
    let does_its_own = |side: &Side| (side.unanswered() & side.sets.of(Part::Verb)).any();
    sink("numbers of other verbs", flag(has_rival_numbers && pair.both(does_its_own)));
    sink("numbers of one size", likeness_of_numbers(pair));

    let has_rivals = pair.both(|side| side.clashing.any());
    let rest = |side: &Side| flag(has_rivals) * (1.0 - amount(side.unanswered()));
    sink("rivals and little else in one", most(pair, rest));
    sink("rivals and little else in both", least(pair, rest));

    let own_names = |side: &Side| side.own() & side.sets.names & side.sets.with(Stance::Affirmed);
    sink("own names", in_both(&own_names));
    sink("own names as values", in_both(&|side| own_names(side) - frame(side)));
    sink("own unknown names", in_both(&|side| own_names(side) & side.sets.unknown));
    // A name, a number or an alternative is a value. Other words of its own make a statement say another thing.
    let values =
        |side: &Side| side.own() & (side.sets.names | side.sets.numbers | side.clashing) & side.sets.main_clause;
    let has_values = pair.both(|side| values(side).any());
    let prose = |side: &Side| (side.unanswered() & side.sets.main_clause) - values(side);
    sink("own values", flag(has_values));
    sink("values and no prose in one", flag(has_values) * most(pair, |side| 1.0 - amount(prose(side))));
    sink("values and no prose in both", flag(has_values) * least(pair, |side| 1.0 - amount(prose(side))));
    let topic = |side: &Side| {
        share(side, side.shared | side.implied, (side.sets.main_clause & side.sets.weighty) - values(side))
    };
    sink("one topic in one", most(pair, topic));
    sink("one topic in both", least(pair, topic));
    sink("one topic with values", flag(has_values) * most(pair, topic) * least(pair, topic).sqrt());
    let is_announced =
        pair.either_way(|side, _| side.statement.has(Marker::Change) || side.statement.has(Marker::Exclusive));
    sink("values, of which one is announced", flag(has_values && is_announced));
    let meet = |words: &dyn Fn(&Side) -> WordSet, alike: fn(&Word, &Word) -> bool| {
        let has_match = |was| pair.new.statement.words_in(words(&pair.new)).any(|now| alike(was, now));
        flag(pair.old.statement.words_in(words(&pair.old)).any(has_match))
    };
    sink("own names written alike", meet(&own_names, |was, now| was.shape == now.shape));
    let own_values = |side: &Side| side.own() - frame(side);
    sink(
        "one preposition",
        meet(&own_values, |was, now| was.preposition.is_some() && was.preposition == now.preposition),
    );
    let names_an_agent = |side: &Side| subject(side).is_within(side.own() & (side.sets.names | side.sets.unknown));
    let has_named_value = |side: &Side| (own_names(side) - subject(side)).any();
    sink(
        "named agent against named value",
        flag(pair.either_way(|side, other| names_an_agent(side) && has_named_value(other))),
    );
    let share_pieces = pair.old.statement.pieces.iter().any(|piece| pair.new.statement.pieces.contains(piece));
    sink("identifiers overlap", flag(share_pieces));
    sink("own names of one field", in_both(&|side| own_names(side) & side.akin));
    sink(
        "own names of other fields",
        in_both(&|side| (own_names(side) & side.sets.choices) - side.akin - side.rivals()),
    );
}

/// Near 1 for two rival numbers of about one size. Another value for one thing is seldom a thousand times the first.
fn likeness_of_numbers(pair: &Alignment) -> f32 {
    let first = |side: &Side| side.statement.words_in(side.rival_numbers).find_map(|word| word.quantity);
    let Some((was, now)) = first(&pair.old).zip(first(&pair.new)) else { return 0.0 };
    let ratio = (was.value.min(now.value) + f64::EPSILON) / (was.value.max(now.value) + f64::EPSILON);
    (ratio as f32).min(1.0).sqrt().max(0.0)
}

/// Signs that the two are about different things.
fn apartness(pair: &Alignment, sink: &mut impl Sink) {
    let in_both = |words: &dyn Fn(&Side) -> WordSet| flag(pair.both(|side| words(side).any()));
    sink("rival settings", in_both(&|side| side.rival_settings));
    sink("rival settings as frames", in_both(&|side| side.rival_settings & frame(side)));
    sink("own subjects", in_both(&|side| subject(side) - side.shared));
    sink("own frames", in_both(&|side| side.own() & frame(side)));
    sink("own openings", in_both(&|side| side.own() & side.sets.of(Part::Opening)));
    sink("own scopes", in_both(&|side| side.own() & side.sets.of(Part::Scope)));
    sink("own qualifiers", in_both(&|side| side.qualifiers()));
    sink("own qualifiers in frames", in_both(&|side| side.qualifiers() & frame(side)));
    sink("own first words", in_both(&|side| side.sets.all.first() - side.shared));
    let verbs = |side: &Side| side.sets.of(Part::Verb) & side.sets.main_clause;
    let acts_otherwise =
        |side: &Side| (side.unanswered() & verbs(side)).any() && (side.unanswered() & side.sets.of(Part::Object)).any();
    sink("one has another verb and object", flag(pair.either_way(|side, _| acts_otherwise(side))));
    sink("own verbs", in_both(&|side| side.unanswered() & side.sets.of(Part::Verb)));
    sink(
        "own frames and values",
        flag(pair.both(|side| (side.own() & frame(side)).any() && (side.own() - frame(side)).any())),
    );
}

/// Whether one is the other with a stretch of words exchanged, and what stands in that stretch.
fn substitution(pair: &Alignment, sink: &mut impl Sink) {
    let old = &pair.old.statement.words;
    let new = &pair.new.statement.words;
    let agree = |(was, now): &(&Word, &Word)| are_one_word(was, now);
    let shorter = old.len().min(new.len()).max(1);
    let same_start = old.iter().zip(new).take_while(agree).count();
    let same_end = old.iter().rev().zip(new.iter().rev()).take_while(agree).count().min(shorter - same_start);
    sink("same start", same_start as f32 / shorter as f32);
    sink("same end", same_end as f32 / shorter as f32);
    sink("same length", flag(old.len() == new.len()));

    let differing = |side: &Side| side.sets.all - side.shared;
    let stretches = |side: &Side| differing(side) - differing(side).following();
    let is_one_exchange = pair.both(|side| stretches(side).len() == 1);
    sink("one stretch each", flag(is_one_exchange));
    sink("several stretches each", flag(pair.both(|side| stretches(side).len() > 1)));
    let exchanged = |holds: &dyn Fn(&Side) -> bool| flag(is_one_exchange && pair.both(holds));
    sink("one word exchanged", exchanged(&|side| differing(side).len() == 1));
    sink("value exchanged", exchanged(&|side| differing(side).is_within(side.sets.of(Part::Object))));
    sink("name exchanged", exchanged(&|side| differing(side).is_within(side.sets.names | side.sets.numbers)));
    sink("frame exchanged", exchanged(&|side| differing(side).is_within(frame(side))));
    let starts_with_verb = |side: &Side| (differing(side).first() & side.sets.of(Part::Verb)).any();
    sink("predicate exchanged", exchanged(&starts_with_verb));
    let exchange = Exchange::between(pair.old.statement, pair.new.statement);
    sink("exchange in a slot", flag(exchange.is_some_and(|exchange| exchange.is_in_a_slot())));
}

/// Where one side's own words lie.
fn differences(side: &Side, sink: &mut impl Sink) {
    let sets = side.sets;
    let own = side.own();
    sink("length", amount(sets.weighty).powi(3));
    sink("length of prose", (sets.all.len().saturating_sub(USUAL_LENGTH) as f32 / USUAL_LENGTH as f32).min(1.0));
    sink("reports work", flag(side.statement.is_report));
    sink("own words", amount(own));
    sink("many own words", (own.len() as f32 / USUAL_LENGTH as f32).min(1.0));
    sink("unanswered words", amount(side.unanswered() & sets.main_clause));
    sink("share that is shared", share(side, side.shared, sets.all));
    sink("has a subject", flag(subject(side).any()));
    sink("subject shared", share(side, side.shared, subject(side)));
    sink("subject's head shared", flag((subject(side).last() & side.shared).any()));
    sink("own in subject", amount(own & subject(side)));
    sink("own name in subject", flag((own & subject(side) & sets.names).any()));
    sink("own qualifier in subject", flag((side.qualifiers() & subject(side)).any()));
    sink("own head in subject", flag((own & subject(side) & sets.joined & side.shared.following()).any()));
    sink("own before any shared", amount(own & (side.shared & sets.weighty).all_before()));
    sink("own verb", flag((side.unanswered() & sets.of(Part::Verb) & sets.main_clause).any()));
    sink("light verb", flag(((sets.of(Part::Verb) & sets.main_clause) - sets.weighty).any()));
    sink("own in object", amount(own & sets.of(Part::Object) & sets.main_clause));
    sink("object shared", share(side, side.shared, sets.of(Part::Object)));
    sink("own name as value", flag(((own & sets.names) - frame(side)).any()));
    sink("own in scope", amount(own & sets.conditions()));
    sink("scope shared", share(side, side.shared, sets.conditions()));
    sink("own setting", flag(((sets.settings - side.shared) & frame(side)).any()));
    sink("own number", flag((own & sets.numbers).any()));
    sink("own alternative", flag(((own & sets.choices & sets.rare) - frame(side) - sets.names).any()));
    sink("implied words", amount(side.implied));
    sink("last word shared", flag(((sets.main_clause & sets.weighty).last() & side.shared).any()));
    sink("later clauses", amount(sets.all - sets.main_clause));
}

fn markers(side: &Side, sink: &mut impl Sink) {
    for (name, marker) in [
        ("says only", Marker::Exclusive),
        ("says all", Marker::Universal),
        ("says also", Marker::Additive),
        ("tells of a change", Marker::Change),
        ("permits", Marker::Permission),
        ("obliges", Marker::Obligation),
        ("says without", Marker::Absence),
        ("has a condition", Marker::Condition),
        ("obstructs", Marker::Obstruction),
        ("names", Marker::Naming),
    ] {
        sink(name, flag(side.statement.has(marker)));
    }
}

/// What `side` rejects, and how much of that `other` affirms.
fn denial(side: &Side, other: &Side, sink: &mut impl Sink) {
    let sets = side.sets;
    let denied = sets.with(Stance::Denied);
    let target = denied & sets.after_negator;
    let affirmed = side.affirmed_there | side.implied;
    sink("denies in the main clause", flag((denied & sets.main_clause).any()));
    sink("denies in a later clause", flag((denied - sets.main_clause).any()));
    sink("denied is affirmed", share(side, affirmed, denied));
    sink("all denied is affirmed", flag((denied & sets.weighty).is_within(affirmed)));
    sink("target is affirmed", share(side, affirmed, target));
    sink("all of the target is affirmed", flag(((target & sets.weighty) - frame(side)).is_within(affirmed)));
    sink("target's start is affirmed", flag(((target & sets.weighty).first() & affirmed).any()));
    sink("target's end is affirmed", flag((((target & sets.weighty) - frame(side)).last() & affirmed).any()));
    sink("denied but absent", amount(denied & side.own()));
    sink("denied name is absent", flag((denied & side.own() & sets.names).any()));
    sink("denied name is affirmed", flag((denied & affirmed & sets.names).any()));
    let is_only_verb_absent = (denied & side.own()).is_within(sets.of(Part::Verb));
    sink("only the denied verb is absent", flag(is_only_verb_absent && (target & affirmed).any()));
    sink("denied object is absent", flag((target & side.unanswered() & sets.of(Part::Object)).any()));
    sink(
        "denied under its own condition",
        flag((denied & side.own() & frame(side)).any() && (other.own() & frame(other)).any()),
    );
    sink("denied in both", share(side, side.rejected_there, denied));
    sink("other's predicate is rejected", share(other, other.rejected_there, predicate(other)));
    sink("other is rejected", share(other, other.rejected_there, other.sets.with(Stance::Affirmed)));
    sink("other rejects too", flag(other.sets.rejected().any()));
    let rest_agrees = share(side, side.affirmed_there, sets.with(Stance::Affirmed));
    sink("the rest agrees", flag(sets.rejected().any()) * rest_agrees);

    let replaced = sets.with(Stance::Replaced);
    sink("replaces", flag(replaced.any()));
    sink("replaced is affirmed", share(side, side.disputed(), replaced));
    sink("replaced name is affirmed", flag((replaced & sets.names & side.disputed()).any()));
}

#[cfg(test)]
mod tests {
    use super::super::Statement;
    use super::super::classifier::{Feature, features_of};

    fn features(old: &str, new: &str) -> Vec<Feature> {
        features_of(&Statement::new(old), &Statement::new(new))
    }

    fn has(name: &str, old: &str, new: &str) -> bool {
        features(old, new).iter().find(|feature| feature.name == name).unwrap().value > 0.0
    }

    #[test]
    fn each_kind_of_difference_has_its_feature() {
        let old = "The billing worker stores invoices in Postgres for audits";
        for (name, new) in [
            ("rival tools", "The billing worker stores invoices in MySQL for audits"),
            ("name exchanged", "The billing worker stores invoices in Quokka for audits"),
            ("own qualifiers in frames", "The payroll worker stores invoices in Postgres for audits"),
            ("own scopes", "The billing worker stores invoices in Postgres for refunds"),
            ("all denied is affirmed", "The billing worker never stores invoices"),
            ("replaced name is affirmed", "Moved from Postgres to Quokka"),
        ] {
            assert!(has(name, old, new), "{name}");
            assert!(!has(name, old, &format!("{old}, as agreed")), "{name}");
        }
    }

    #[test]
    fn numbers_are_told_apart_by_what_they_count() {
        assert!(has("numbers count the same", "Run 4 workers", "Run 8 workers"));
        assert!(has("numbers count other things", "Run 4 workers", "Run 8 threads"));
        assert!(has("numbers in other units", "Uploads take 5 MB", "Uploads take 30 seconds"));
    }

    #[test]
    fn any_text_gives_values_in_range() {
        let long = "never 1e9 `a` ".repeat(200);
        let huge = format!("Wait {} seconds", "9".repeat(400));
        let texts = ["", "—", "not", "0", "Wait 0 seconds", "é: ñ, 日本語-です", "-- → --", &long, &huge];
        for old in texts {
            for new in texts {
                for feature in features(old, new) {
                    assert!((0.0..=1.0).contains(&feature.value), "{feature:?} for {old} / {new}");
                }
            }
        }
    }
}
