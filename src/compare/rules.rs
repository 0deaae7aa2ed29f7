//! The ways in which two statements can clash: a denial, a replacement, another value, an opposite.
//!
//! Each rule also asks whether the two are about the same thing. They are not when each names a
//! subject or scope that the other lacks.

use super::lexicon::Group;
use super::statement::{Stance, Statement, Word};
use crate::text::hash;

/// With this many words of a denial in common, one more plain word that is missing does not change its subject.
const SHARED_TO_OUTWEIGH_ONE: usize = 3;
/// A number that is one of these does not clash with a number that is another.
const KINDS_OF_LIMIT: [&str; 3] = ["maximum", "minimum", "default"];

pub fn contradict(old: &Statement, new: &Statement) -> bool {
    denies(new, old)
        || denies(old, new)
        || replaces(new, old)
        || brings_back(new, old)
        || other_number(old, new)
        || other_choice(old, new)
        || other_name(old, new)
        || other_form(old, new)
        || other_order(old, new)
}

/// `new` has the same stance and numbers as `old`, no word of weight that `old` lacks, and two thirds of its words.
pub fn restates(old: &Statement, new: &Statement) -> bool {
    let is_rejected = |word: &Word| matches!(word.stance, Stance::Denied | Stance::Replaced);
    let has_twin = |word: &Word, other: &Statement| {
        other.words.iter().any(|twin| twin.stem == word.stem && is_rejected(twin) == is_rejected(word))
    };
    if old.quantities != new.quantities || !new.weighty().all(|word| has_twin(word, old)) {
        return false;
    }
    let kept = old.weighty().filter(|word| has_twin(word, new)).count();
    kept > 0 && 3 * kept >= 2 * old.weighty().count()
}

impl Statement {
    fn with(&self, stance: Stance) -> impl Iterator<Item = &Word> + Clone {
        self.words.iter().filter(move |word| word.stance == stance)
    }

    /// Its affirmed words that are not light.
    fn affirmed(&self) -> impl Iterator<Item = &Word> + Clone {
        self.with(Stance::Affirmed).filter(|word| !word.is_light())
    }

    fn affirms(&self, word: &Word) -> bool {
        self.with(Stance::Affirmed).any(|own| own.means(word))
    }

    fn mentions(&self, word: &Word) -> bool {
        self.words.iter().any(|own| own.means(word))
    }

    fn tells_of_replacement(&self) -> bool {
        self.with(Stance::Replaced).next().is_some()
    }

    /// Its affirmed words that `other` lacks.
    fn beyond<'a>(&'a self, other: &'a Statement) -> impl Iterator<Item = &'a Word> + Clone {
        self.affirmed().filter(move |word| !other.mentions(word))
    }

    /// Whether it puts a word that `other` lacks right before `word`, as "GET" stands in "GET requests".
    fn qualifies(&self, word: &Word, other: &Statement) -> bool {
        let Some([before, own]) = self.words.array_windows().find(|[_, own]| own.means(word)) else { return false };
        let is_one_phrase =
            before.clause == own.clause && before.in_scope == own.in_scope && before.is_value == own.is_value;
        is_one_phrase && !before.is_light() && !other.mentions(before)
    }

    /// Whether its scope has a word that `other` lacks.
    fn has_own_scope(&self, other: &Statement) -> bool {
        self.beyond(other).any(|word| word.in_scope)
    }

    /// Whether it opens with a word that `other` lacks.
    fn has_own_opening(&self, other: &Statement) -> bool {
        self.affirmed().next().is_some_and(|word| !other.mentions(word))
    }
}

/// Whether `holds` is true of each statement against the other.
fn both_ways(first: &Statement, second: &Statement, holds: impl Fn(&Statement, &Statement) -> bool) -> bool {
    holds(first, second) && holds(second, first)
}

/// Each puts its own qualifier before a word that they share: "upload timeout" and "download timeout".
fn qualified_apart(first: &Statement, second: &Statement) -> bool {
    first.weighty().any(|word| !word.is_name && both_ways(first, second, |side, other| side.qualifies(word, other)))
}

/// "Do not retry uploads" against "Retry uploads".
fn denies(denier: &Statement, other: &Statement) -> bool {
    let denied: Vec<&Word> = denier.with(Stance::Denied).collect();
    denied.chunk_by(|word, next| word.clause == next.clause).any(|clause| clause_denies(clause, denier, other))
}

/// Whether `other` affirms what one denied `clause` of `denier` says. It must affirm nearly all of the clause outside
/// its scope, and where it lacks the scope, have no words that could be another.
fn clause_denies(clause: &[&Word], denier: &Statement, other: &Statement) -> bool {
    let weighty = clause.iter().copied().filter(|word| !word.is_light());
    let (shared, missing): (Vec<&Word>, Vec<&Word>) = weighty.partition(|word| other.affirms(word));
    let missing_from_core = missing.iter().filter(|word| !word.in_scope).count();
    let is_first_clause = clause[0].clause == 0;
    let other_says_more = || other.beyond(denier).next().is_some();

    let is_about_it = match shared[..] {
        [] => false,
        // One word in common is chance where it is a plain one, alone in a later clause, and the other says more.
        [word] => {
            let is_telling = word.is_name || word.is_value || is_first_clause || clause.len() > 1;
            missing_from_core == 0 && !word.in_scope && (is_telling || !other_says_more())
        }
        _ if missing_from_core == 1 => {
            shared.len() >= SHARED_TO_OUTWEIGH_ONE && !missing.iter().any(|word| word.is_name)
        }
        _ => missing_from_core == 0,
    };
    if !is_about_it {
        return false;
    }
    // "Use A, not B" agrees with whatever affirms A.
    let is_contrast = !is_first_clause
        && shared.len() + missing.len() == 1
        && denier.affirmed().next().is_some()
        && denier.affirmed().all(|word| other.affirms(word));
    let is_other_scope = missing.iter().any(|word| word.in_scope) && other_says_more();
    let is_other_subject = !missing.is_empty() && qualified_apart(denier, other);
    !is_contrast && !is_other_scope && !is_other_subject
}

/// "Switched from moment to date-fns" against "Use moment".
fn replaces(new: &Statement, old: &Statement) -> bool {
    if !new.tells_of_replacement() || !affirms_what_went(old, new) {
        return false;
    }
    let new_names = || new.affirmed().filter(|word| word.is_name);
    let has_successor_already = new_names().any(|name| !name.in_scope) && new_names().all(|name| old.affirms(name));
    let has_foreign_scope = |side: &Statement, other: &Statement| {
        let mut scope = side.affirmed().filter(|word| word.in_scope && !word.is_name).peekable();
        scope.peek().is_some() && scope.all(|word| !other.mentions(word))
    };
    !has_successor_already && !both_ways(new, old, has_foreign_scope)
}

/// Whether `old` affirms the thing that `new` replaced: one of its names, or if it has none, all of its words.
fn affirms_what_went(old: &Statement, new: &Statement) -> bool {
    let replaced = || new.with(Stance::Replaced).filter(|word| !word.is_light());
    let gone = || replaced().filter(|word| !new.affirms(word));
    if !gone().any(|word| word.is_name) {
        return gone().next().is_some() && replaced().all(|word| old.affirms(word));
    }
    let is_name_in_old = |name: &Word| old.affirmed().any(|word| word.is_name && word.means(name));
    gone().filter(|word| word.is_name).any(is_name_in_old)
        || replaced().filter(|word| word.is_name).all(|name| old.affirms(name))
}

/// `new` affirms what `old` replaced, and adds a word at most.
fn brings_back(new: &Statement, old: &Statement) -> bool {
    replaces(old, new) && !new.tells_of_replacement() && new.beyond(old).count() <= 1
}

/// The two words in which two statements differ.
#[derive(Clone, Copy)]
struct Rivals<'a> {
    old: &'a Word,
    new: &'a Word,
    /// The group of alternatives that both belong to. `None` for a word and its negation.
    group: Option<Group>,
}

/// Whether what surrounds two differing values names one subject. The values are `rivals`, or else numbers.
///
/// It weighs the words that both affirm against those that only one has.
fn same_subject(old: &Statement, new: &Statement, rivals: Option<Rivals>) -> bool {
    let group = rivals.and_then(|rivals| rivals.group);
    let only_old = count_own_words(old, new, rivals.map(|rivals| rivals.old), group);
    let only_new = count_own_words(new, old, rivals.map(|rivals| rivals.new), group);
    let shared = old.affirmed().filter(|word| new.affirms(word)).count();
    let fewer = only_old.min(only_new);
    let more = only_old.max(only_new);

    // One is the other with some detail added. With no word in common, only rival tools imply a subject.
    if fewer == 0 {
        return more <= shared + 1 && (shared > 0 || group.is_some_and(Group::is_of_tools));
    }
    let shares_most = shared > fewer + more || (fewer == 1 && shared >= more);
    shares_most
        && !qualified_apart(old, new)
        && !both_ways(old, new, Statement::has_own_scope)
        && !both_ways(old, new, Statement::has_own_opening)
}

/// How many words could give `side` another subject than `other` has. Its `value` does not count, nor the clauses
/// after it, nor words that only name the `group`, as "database" does beside "PostgreSQL".
fn count_own_words(side: &Statement, other: &Statement, value: Option<&Word>, group: Option<Group>) -> usize {
    let is_context = |word: &Word| value.is_none_or(|value| word.clause <= value.clause && !word.means(value));
    let is_implied = |word: &Word| group.is_some_and(|group| word.entry.concerns(group));
    side.beyond(other).filter(|word| is_context(word) && !is_implied(word)).count()
}

/// "Timeout is 30s" against "Timeout is 300s".
fn other_number(old: &Statement, new: &Statement) -> bool {
    let is_comparable =
        old.quantities.iter().any(|was| new.quantities.iter().any(|now| was.dimension == now.dimension));
    let has_own_number = |side: &Statement, other: &Statement| {
        side.quantities.iter().any(|quantity| !other.quantities.contains(quantity))
    };
    if !is_comparable || !both_ways(old, new, has_own_number) {
        return false;
    }
    let limits = KINDS_OF_LIMIT.map(hash);
    let limit_of = |side: &Statement| side.words.iter().map(|word| word.stem).find(|stem| limits.contains(stem));
    let are_other_limits = limit_of(old).zip(limit_of(new)).is_some_and(|(was, now)| was != now);
    !are_other_limits && same_subject(old, new, None)
}

/// "Use yarn" against "Use pnpm", and "signed" against "unsigned".
fn other_choice(old: &Statement, new: &Statement) -> bool {
    let may_have_rival = |word: &Word| word.entry.choice.is_some() || word.opposes.is_some();
    if !old.words.iter().chain(&new.words).any(may_have_rival) {
        return false;
    }
    for was in old.affirmed() {
        for now in new.affirmed() {
            let group = match (was.entry.choice, now.entry.choice) {
                (Some(first), Some(second)) if first.group == second.group => Some(first.group),
                (Some(_), Some(_)) => continue,
                _ if was.opposes == Some(now.stem) || now.opposes == Some(was.stem) => None,
                _ => continue,
            };
            let rivals = Rivals { old: was, new: now, group };
            if !new.mentions(was) && !old.mentions(now) && same_subject(old, new, Some(rivals)) {
                return true;
            }
        }
    }
    false
}

/// The same words around two different names, each where the sentence states its value:
/// "Fixtures live in `tests/data`" against "Fixtures live in `samples`".
fn other_name(old: &Statement, new: &Statement) -> bool {
    let is_named_value = |word: &&Word| word.is_name && word.is_value;
    // Apart from the names, they may differ in one plain word.
    let mut differing = old.beyond(new).chain(new.beyond(old)).filter(|word| !is_named_value(word));
    let extra = differing.next();
    if extra.is_some_and(|word| word.is_name || word.in_scope || word.is_value) || differing.next().is_some() {
        return false;
    }
    let Some(was) = old.beyond(new).find(is_named_value) else { return false };
    let Some(now) = new.beyond(old).find(is_named_value) else { return false };

    // Known tools are judged by their groups, unless both are named for one purpose.
    let serve_one_purpose =
        extra.is_none() && !was.in_scope && !now.in_scope && old.affirmed().any(|word| word.in_scope);
    if was.entry.choice.is_some() && now.entry.choice.is_some() && !serve_one_purpose {
        return false;
    }
    // In "Use A in X", X is a scope, as the value is stated elsewhere.
    let names_a_scope = |side: &Statement, other: &Statement| {
        side.has_own_scope(other) && side.affirmed().any(|word| word.is_value && !word.in_scope)
    };
    let share_a_subject = old.affirmed().any(|word| new.affirms(word));
    share_a_subject && !names_a_scope(old, new) && !names_a_scope(new, old)
}

/// The same thing, stored in two forms that have no word in common.
fn other_form(old: &Statement, new: &Statement) -> bool {
    both_ways(old, new, |side, other| {
        side.affirmed().any(|word| word.is_form)
            && side.affirmed().any(|word| !word.is_form)
            && side.affirmed().all(|word| if word.is_form { !other.mentions(word) } else { other.mentions(word) })
    })
}

/// "Lint before building" against "Build before linting".
fn other_order(old: &Statement, new: &Statement) -> bool {
    let (Some(was), Some(now)) = (&old.order, &new.order) else { return false };
    let overlap = |these: &[u64], those: &[u64]| these.iter().any(|stem| those.contains(stem));
    overlap(&was.first, &now.then) && overlap(&was.then, &now.first) && !overlap(&was.first, &now.first)
}
