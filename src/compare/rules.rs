//! The ways in which two statements can clash: a denial, a replacement, another value, an opposite.
//!
//! Each rule also asks whether the two are about the same thing. They are not when each names a
//! subject or scope that the other lacks.

use super::lexicon::FIRST_OPPOSITE;
use super::statement::{Stance, Statement, Word};

pub fn contradict(old: &Statement, new: &Statement) -> bool {
    denies(new, old)
        || denies(old, new)
        || replaces(new, old)
        || replaces(old, new) && new.with(Stance::Replaced).next().is_none() && new.lacking_in(old, None).count() <= 1
        || other_number(old, new)
        || other_choice(old, new)
        || other_name(old, new)
        || other_form(old, new)
        || other_order(old, new)
}

/// `new` has the same stance and numbers as `old`, and no word of weight that `old` lacks.
pub fn restates(old: &Statement, new: &Statement) -> bool {
    let rejected = |word: &Word| matches!(word.stance, Stance::Denied | Stance::Replaced);
    let matched = |word: &Word, other: &Statement| {
        other.words.iter().any(|twin| twin.stem == word.stem && rejected(twin) == rejected(word))
    };
    let keeps_most = || {
        let kept = old.weighty().filter(|word| matched(word, new)).count();
        kept > 0 && 3 * kept >= 2 * old.weighty().count()
    };
    old.quantities == new.quantities && new.weighty().all(|word| matched(word, old)) && keeps_most()
}

impl Statement {
    fn with(&self, stance: Stance) -> impl Iterator<Item = &Word> + Clone {
        self.words.iter().filter(move |word| word.stance == stance)
    }

    fn weighty(&self) -> impl Iterator<Item = &Word> {
        self.words.iter().filter(|word| !word.is_light())
    }

    fn affirmed(&self) -> impl Iterator<Item = &Word> + Clone {
        self.with(Stance::Affirmed).filter(|word| !word.is_light())
    }

    fn affirms(&self, word: &Word) -> bool {
        self.with(Stance::Affirmed).any(|own| same(own, word))
    }

    fn mentions(&self, word: &Word) -> bool {
        self.words.iter().any(|own| same(own, word))
    }

    /// Its affirmed words that `other` lacks, up to the end of the clause that holds `focus`.
    fn lacking_in<'a>(
        &'a self,
        other: &'a Statement,
        focus: Option<&'a Word>,
    ) -> impl Iterator<Item = &'a Word> + Clone {
        self.affirmed().filter(move |word| {
            !other.mentions(word) && focus.is_none_or(|focus| word.clause <= focus.clause && !same(word, focus))
        })
    }

    /// The word that qualifies `word`, as "GET" does in "GET requests".
    fn qualifier(&self, word: &Word) -> Option<&Word> {
        let pair = self.words.windows(2).find(|pair| same(&pair[1], word))?;
        Some(&pair[0]).filter(|before| {
            !before.is_light()
                && (before.clause, before.in_scope, before.is_value)
                    == (pair[1].clause, pair[1].in_scope, pair[1].is_value)
        })
    }
}

fn same(a: &Word, b: &Word) -> bool {
    a.stem == b.stem || (a.entry.choice.is_some() && a.entry.choice == b.entry.choice)
}

/// Each puts its own qualifier before a word that they share.
fn qualified_apart(a: &Statement, b: &Statement) -> bool {
    let own = |side: &Statement, other: &Statement, word: &Word| {
        side.qualifier(word).is_some_and(|qualifier| !other.mentions(qualifier))
    };
    a.weighty().any(|word| !word.is_name && own(a, b, word) && own(b, a, word))
}

fn denies(denier: &Statement, other: &Statement) -> bool {
    let denied: Vec<&Word> = denier.with(Stance::Denied).collect();
    denied.chunk_by(|a, b| a.clause == b.clause).any(|clause| {
        let weighty = || clause.iter().filter(|word| !word.is_light());
        let (shared, missing): (Vec<&Word>, Vec<&Word>) = weighty().partition(|word| other.affirms(word));
        let leftover = other.lacking_in(denier, None);
        let named = shared.iter().any(|word| word.is_name);
        let missing_core = missing.iter().filter(|word| !word.in_scope).count();
        let missing_scope = missing.len() - missing_core;
        let about_it = match shared.len() {
            0 => false,
            // One plain word in common is chance, unless it is all that either says or the thing in use.
            1 => {
                missing_core == 0
                    && !shared[0].in_scope
                    && (named
                        || shared[0].is_value
                        || leftover.clone().count() == 0
                        || clause.len() > 1
                        || clause[0].clause == 0)
            }
            _ => {
                missing_core == 0 || (missing_core == 1 && shared.len() > 2 && !missing.iter().any(|word| word.is_name))
            }
        };
        // "Use A, not B" agrees with whatever affirms A.
        let contrast = clause[0].clause > 0
            && weighty().count() == 1
            && denier.affirmed().all(|word| other.affirms(word))
            && denier.affirmed().count() > 0;
        about_it
            && !contrast
            && (missing_scope == 0 || leftover.count() == 0)
            && (missing.is_empty() || !qualified_apart(denier, other))
    })
}

fn replaces(new: &Statement, old: &Statement) -> bool {
    if new.with(Stance::Replaced).next().is_none() {
        return false;
    }
    let gone: Vec<&Word> = new.with(Stance::Replaced).filter(|word| !word.is_light() && !new.affirms(word)).collect();
    let names: Vec<&Word> = gone.iter().copied().filter(|word| word.is_name).collect();
    let all_of = |words: &[&Word]| !words.is_empty() && words.iter().all(|word| old.affirms(word));
    let phrase: Vec<&Word> =
        new.with(Stance::Replaced).filter(|word| word.is_name || names.is_empty() && !word.is_light()).collect();
    let hit = !gone.is_empty() && all_of(&phrase)
        || names.iter().any(|name| old.affirmed().any(|word| word.is_name && same(word, name)));
    let has_successor = new.affirmed().any(|word| word.is_name && !word.in_scope && old.affirms(word))
        && new.affirmed().filter(|word| word.is_name).all(|word| old.affirms(word));
    let scoped = |side: &Statement, other: &Statement| {
        let mut scope = side.affirmed().filter(|word| word.in_scope && !word.is_name).peekable();
        scope.peek().is_some() && scope.all(|word| !other.mentions(word))
    };
    hit && !has_successor && !(scoped(new, old) && scoped(old, new))
}

/// Whether what surrounds two differing values names one subject.
fn same_subject(old: &Statement, new: &Statement, values: Option<(&Word, &Word)>, group: Option<u8>) -> bool {
    let describes = |word: &&Word| {
        group.is_some_and(|group| {
            word.entry.describes & (1 << group) != 0 || word.entry.choice.is_some_and(|(own, _)| own == group)
        })
    };
    let only_old = old.lacking_in(new, values.map(|values| values.0)).filter(|word| !describes(word)).count();
    let only_new = new.lacking_in(old, values.map(|values| values.1)).filter(|word| !describes(word)).count();
    let shared = old.affirmed().filter(|word| new.affirms(word)).count();
    let (fewer, more) = (only_old.min(only_new), only_old.max(only_new));
    let tools = group.is_some_and(|group| group < *FIRST_OPPOSITE);
    match fewer {
        0 if shared == 0 => tools && more <= 1,
        0 => more <= shared + 1,
        _ => {
            (shared > fewer + more || (shared >= more && fewer == 1))
                && !qualified_apart(old, new)
                && !scoped_apart(old, new)
                && !led_apart(old, new)
        }
    }
}

fn scoped_apart(a: &Statement, b: &Statement) -> bool {
    let own_scope = |side: &Statement, other: &Statement| side.lacking_in(other, None).any(|word| word.in_scope);
    own_scope(a, b) && own_scope(b, a)
}

/// Each opens with a word that the other lacks.
fn led_apart(a: &Statement, b: &Statement) -> bool {
    let own_lead =
        |side: &Statement, other: &Statement| side.affirmed().next().is_some_and(|word| !other.mentions(word));
    own_lead(a, b) && own_lead(b, a)
}

fn other_number(old: &Statement, new: &Statement) -> bool {
    let comparable = old.quantities.iter().any(|a| new.quantities.iter().any(|b| a.dimension == b.dimension));
    let within = |a: &Statement, b: &Statement| a.quantities.iter().all(|quantity| b.quantities.contains(quantity));
    let bound = |side: &Statement| {
        let bounds = ["maximum", "minimum", "default"].map(crate::text::hash);
        side.words.iter().find_map(|word| bounds.iter().position(|bound| *bound == word.stem))
    };
    let opposite_bounds = || bound(old).zip(bound(new)).is_some_and(|(a, b)| a != b);
    comparable && !within(old, new) && !within(new, old) && !opposite_bounds() && same_subject(old, new, None, None)
}

fn other_choice(old: &Statement, new: &Statement) -> bool {
    let clash =
        |a: &Word, b: &Word, group| !new.mentions(a) && !old.mentions(b) && same_subject(old, new, Some((a, b)), group);
    let has_rivals = |word: &Word| word.entry.choice.is_some() || word.opposes.is_some();
    old.words.iter().chain(&new.words).any(has_rivals)
        && old.affirmed().any(|a| {
            new.affirmed().any(|b| match (a.entry.choice, b.entry.choice) {
                (Some((group, _)), Some((other, _))) => group == other && clash(a, b, Some(group)),
                _ => (a.opposes == Some(b.stem) || b.opposes == Some(a.stem)) && clash(a, b, None),
            })
        })
}

/// The same words around two different names, each where the sentence states its value.
fn other_name(old: &Statement, new: &Statement) -> bool {
    let is_value = |word: &&Word| word.is_name && word.is_value;
    let others = old.lacking_in(new, None).chain(new.lacking_in(old, None)).filter(|word| !is_value(word));
    if others.clone().nth(1).is_some() {
        return false;
    }
    let (Some(was), Some(now)) = (old.lacking_in(new, None).find(is_value), new.lacking_in(old, None).find(is_value))
    else {
        return false;
    };
    // Known tools are judged by their groups unless both serve one purpose, and "in X" beside "in Y" may be two scopes.
    let for_one_purpose = || {
        others.clone().next().is_none() && !was.in_scope && !now.in_scope && old.affirmed().any(|word| word.in_scope)
    };
    let known = was.entry.choice.is_some() && now.entry.choice.is_some() && !for_one_purpose();
    let named_scope = |side: &Statement, other: &Statement| {
        side.lacking_in(other, None).any(|word| word.in_scope)
            && side.affirmed().any(|word| word.is_value && !word.in_scope)
    };
    let shares_subject = old.affirmed().any(|word| new.affirms(word));
    shares_subject
        && !known
        && others.clone().all(|word| !word.is_name && !word.in_scope && !word.is_value)
        && !named_scope(old, new)
        && !named_scope(new, old)
}

/// The same thing, stored in two forms that have no word in common.
fn other_form(old: &Statement, new: &Statement) -> bool {
    let differs = |side: &Statement, other: &Statement| {
        side.affirmed().any(|word| word.is_form)
            && side.affirmed().any(|word| !word.is_form)
            && side.affirmed().all(|word| word.is_form != other.mentions(word))
    };
    differs(old, new) && differs(new, old)
}

fn other_order(old: &Statement, new: &Statement) -> bool {
    let (Some((old_first, old_then)), Some((new_first, new_then))) = (&old.order, &new.order) else { return false };
    let overlap = |a: &[u64], b: &[u64]| a.iter().any(|stem| b.contains(stem));
    overlap(old_first, new_then) && overlap(old_then, new_first) && !overlap(old_first, new_first)
}
