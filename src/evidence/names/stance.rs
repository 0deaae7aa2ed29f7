//! Which words a text speaks against, or tells of as past. That such a thing is gone outdates nothing.
//!
//! The lists are English, and some end with the Spanish words for a ban.

use super::words::{Pause, Setting, Word};
use super::{after, before};

/// Each disowns what follows it.
const OPENERS: &str = "never not no don't dont doesn't cannot can't shouldn't mustn't won't avoid avoids avoiding stop \
    stopped ban banned forbid forbidden replace replaced replacing supersedes superseded removed remove \
    dropped drop deleted retired deprecated abandoned rejected renamed formerly previously former old legacy obsolete \
    unlike replaces was were nunca jamás evita evitar evite evites prohibido";
/// With "from" soon after them, these disown what follows that.
const MOVES: &str = "migrate migrated migrating move moved moving switch switched switching changed ported away \
    renamed upgraded raised lowered reduced increased down up";
const CHOICES: &str = "prefer prefers preferred chose choose chosen picked favor favour use";
/// Each ends the reach of an opener: in "never use X in Y" and "replaced X with Y", Y is meant.
const PIVOTS: &str = "with without to into in inside within outside from by for before after when while if unless \
    until because since so but as except instead then at under via now only always is are \
    en con sin sino para por porque pero cuando antes";
/// A negation of one of these takes for granted that its object is there: "don't forget X", "never edit X".
const PRESUPPOSING: &str = "forget skip bypass omit remove delete rename only just edit modify change touch raise \
    lower exceed olvides edites modifiques cambies borres toques";
/// Each turns a ban into a rule for use: "never call X without Y".
const CONDITIONS: &str = "without before unless until sin antes";
/// A pivot after one of these is part of the verb.
const VERBS_WITH_PREPOSITION: &str = "import imports read write add back refer rely depend resort reach";

const AUXILIARIES: &str = "is are was were has have had been got now being also all both since long later";
/// Each disowns what stands before it, with only auxiliaries between.
const FATES: &str = "removed deleted dropped replaced renamed deprecated retired gone obsolete banned forbidden \
    abandoned superseded rejected became";
/// "X was added" tells of the past, and X is still meant.
const ARRIVALS: &str = "added introduced chosen picked created written adopted set built designed made moved kept";

/// For each word, whether the text disowns it.
pub fn disowned(words: &[Word]) -> Vec<bool> {
    let mut is_disowned = vec![false; words.len()];
    // Words before this are dealt with, which keeps the work in proportion to the text.
    let mut reached = 0;
    for at in 0..words.len() {
        if at >= reached && opens(words, at) {
            reached = end_of_reach(words, at);
            let is_conditional = words[at].is_among("never not don't nunca jamás")
                && after(words, reached - 1).is_some_and(|next| next.is_among(CONDITIONS));
            is_disowned[at + 1..reached].fill(!is_conditional);
        }
        if is_told_as_past(words, at) {
            is_disowned[start_of_subject(words, at)..=at].fill(true);
        }
    }
    is_disowned
}

fn opens(words: &[Word], at: usize) -> bool {
    /// How many words may stand between a verb and its preposition, as in "moved the queue from".
    const NEAR: usize = 5;
    let word = &words[at];
    let follows = |list| words[at.saturating_sub(NEAR)..at].iter().any(|earlier| earlier.is_among(list));
    if word.setting != Setting::Prose {
        return false;
    }
    let next_is = |list| after(words, at).is_some_and(|next| next.is_among(list));
    match word.lower.as_str() {
        "of" => before(words, at).is_some_and(|previous| previous.is_among("instead place rid")),
        "de" => before(words, at).is_some_and(|previous| previous.is_among("vez lugar")),
        "than" => before(words, at).is_some_and(|previous| previous.is_among("rather")),
        "from" | "off" => follows(MOVES),
        "over" => follows(CHOICES),
        "to" => before(words, at).is_some_and(|previous| previous.is_among("used")) && next_is("be use live call have"),
        "was" | "were" => !next_is(ARRIVALS),
        _ => word.is_among(OPENERS) && !next_is(PRESUPPOSING),
    }
}

/// The first word after the opener at `at` that it does not disown. It reaches to the end of its clause or to a
/// pivot, and over commas while a list of names goes on.
fn end_of_reach(words: &[Word], at: usize) -> usize {
    // A label, as in "Deprecated: X".
    let is_label = words[at].pause == Pause::Clause && before(words, at).is_none();
    for next in at + 1..words.len() {
        let previous = &words[next - 1];
        let word = &words[next];
        let goes_on = match previous.pause {
            Pause::None => true,
            Pause::Comma => next - 1 > at && is_in_a_list(words, next),
            Pause::Clause => is_label && next - 1 == at,
            Pause::Sentence => false,
        };
        let is_pivot = word.is_among(PIVOTS) && !previous.is_among(VERBS_WITH_PREPOSITION);
        let starts_advice = word.is_among("use prefer call usa") && previous.is_among("and y");
        if !goes_on || is_pivot || starts_advice {
            return next;
        }
    }
    words.len()
}

/// Whether the word at `at`, which follows a comma, is one more of a list rather than the start of a clause.
fn is_in_a_list(words: &[Word], at: usize) -> bool {
    words[at].is_among("or nor and") || after(words, at).is_none_or(|next| next.is_among("or nor and"))
}

/// Whether what follows the word at `at` says that it is gone, or speaks of it in the past.
fn is_told_as_past(words: &[Word], at: usize) -> bool {
    /// As in "has since been".
    const MOST_AUXILIARIES: usize = 3;
    if words[at].is_among(AUXILIARIES) || words[at].pause == Pause::Sentence {
        return false;
    }
    let auxiliaries =
        words[at + 1..].iter().take(MOST_AUXILIARIES).take_while(|word| word.is_among(AUXILIARIES)).count();
    let verb_at = at + 1 + auxiliaries;
    let Some(verb) = words.get(verb_at) else { return false };
    let then_comes = |list| after(words, verb_at).is_some_and(|next| next.is_among(list));
    // In "X replaced Y" it is Y that is gone.
    let has_object = auxiliaries == 0 && after(words, verb_at).is_some_and(|next| !next.is_among(PIVOTS));
    (verb.is_among(FATES) && (!has_object || verb.is_among("became")))
        || (words[at + 1].is_among("was were") && words[at].pause == Pause::None && !verb.is_among(ARRIVALS))
        || (verb.is_among("no") && then_comes("longer") && words.get(verb_at + 2).is_some_and(is_about_existence))
        || (verb.is_among("used") && auxiliaries == 0 && words[at].pause == Pause::None && then_comes("to"))
}

fn is_about_existence(word: &Word) -> bool {
    word.is_among("exists exist used needed supported available works")
}

/// Where the subject that ends at `at` starts, as in "the X and Y helpers".
fn start_of_subject(words: &[Word], at: usize) -> usize {
    const LONGEST_SUBJECT: usize = 6;
    let mut start = at;
    while start > at.saturating_sub(LONGEST_SUBJECT) {
        let previous = &words[start - 1];
        let is_listed = previous.pause == Pause::Comma && previous.setting == Setting::Alone && start < at;
        if (previous.pause != Pause::None && !is_listed) || previous.is_among(PIVOTS) || previous.is_among("the that") {
            break;
        }
        start -= 1;
    }
    start
}
