//! Pairs the members of one sequence with their counterparts in another.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::piece::Piece;
use crate::document::session::text_hash;

/// For each index of one sequence, the index of its counterpart in another.
pub type Pairs = Vec<Option<usize>>;

/// From here on, two items anywhere in a list may be two wordings of one.
const ALIKE: f64 = 0.65;
/// Two decisions with different numbers have to be this alike to be one.
const ALIKE_DESPITE_NUMBERS: f64 = 0.8;
/// Past this many comparisons, as when a whole list was rewritten, only neighbours are compared.
const MAX_COMPARISONS: usize = 10_000;
/// How many new pieces in a row are tried as the edit of an old one. It keeps the time linear.
const MAX_NEIGHBOURS: usize = 50;
/// The [`edit_score`] of two decisions with one number, which beats any likeness of words.
const SAME_NUMBER: u32 = 100;
/// The [`edit_score`] that a piece needs where it is not the only one that could be the edit.
const LEAST_EDIT_SCORE: u32 = 45;

/// For each of `from`, the index in `to` that has the same key. Repeated keys pair in order.
pub fn by_key<K: Eq + Hash>(
    from: impl Iterator<Item = K>,
    to: impl DoubleEndedIterator<Item = K> + ExactSizeIterator,
) -> Pairs {
    let mut places: HashMap<K, Vec<usize>> = HashMap::new();
    for (index, key) in to.enumerate().rev() {
        places.entry(key).or_default().push(index);
    }
    from.map(|key| places.get_mut(&key).and_then(Vec::pop)).collect()
}

/// Adds to `pairs` what is unpaired on both sides and has the same key. A member of `to` without a key stays alone.
pub fn rest_by_key<K: Eq + Hash>(pairs: &mut Pairs, from: &[K], to: &[Option<K>]) {
    let left = unpaired(pairs);
    let right = unpaired(&inverted(pairs, to.len()));
    let found = by_key(left.iter().map(|at| Some(&from[*at])), right.iter().map(|at| to[*at].as_ref()));
    for (at, found) in left.into_iter().zip(found) {
        pairs[at] = found.map(|found| right[found]);
    }
}

/// Adds to `pairs` the unpaired pieces that once had the same text, as their `formerly` marks tell.
pub fn by_former_texts(pairs: &mut Pairs, from: &[Piece], to: &[Piece]) {
    let hashes = |piece: &Piece| -> Vec<String> {
        let Some(wording) = piece.wording() else { return Vec::new() };
        wording.marks.former_hashes().map(str::to_owned).chain([text_hash(&wording.text)]).collect()
    };
    let mut taken = inverted(pairs, to.len());
    let mut holders: HashMap<String, usize> = HashMap::new();
    for right in unpaired(&taken) {
        for hash in hashes(&to[right]) {
            holders.entry(hash).or_insert(right);
        }
    }
    for left in unpaired(pairs) {
        let is_reworded = |right: &usize| from[left].was_reworded() || to[*right].was_reworded();
        let mut found = hashes(&from[left]).into_iter().filter_map(|hash| holders.get(&hash).copied());
        if let Some(right) = found.find(|right| taken[*right].is_none() && is_reworded(right)) {
            pairs[left] = Some(right);
            taken[right] = Some(left);
        }
    }
}

/// The same pairs as seen from the other sequence, which has `length` members.
pub fn inverted(pairs: &[Option<usize>], length: usize) -> Pairs {
    let mut inverse = vec![None; length];
    for (from, to) in pairs.iter().enumerate() {
        if let Some(to) = to {
            inverse[*to] = Some(from);
        }
    }
    inverse
}

fn unpaired(pairs: &[Option<usize>]) -> Vec<usize> {
    (0..pairs.len()).filter(|at| pairs[*at].is_none()).collect()
}

/// How alike two keys are, from 0 to 1. Words tell items apart, and letters see through a corrected spelling.
fn likeness(one: &str, other: &str) -> f64 {
    let [left, right] = [one, other].map(|key| key.split_whitespace().collect::<HashSet<_>>());
    let by_words = 2.0 * left.intersection(&right).count() as f64 / (left.len() + right.len()).max(1) as f64;
    f64::midpoint(by_words, strsim::sorensen_dice(one, other))
}

/// Adds to `pairs` the unpaired pieces that are alike and that `may_pair` allows, the most alike first.
pub fn by_likeness(pairs: &mut Pairs, from: &[Piece], to: &[Piece], may_pair: impl Fn(usize, usize) -> bool) {
    struct Candidate {
        left: usize,
        right: usize,
        likeness: f64,
    }
    let mut taken = inverted(pairs, to.len());
    let lefts = unpaired(pairs);
    let rights = unpaired(&taken);
    if lefts.len() * rights.len() > MAX_COMPARISONS {
        return;
    }
    let mut candidates = Vec::new();
    for &left in &lefts {
        for &right in rights.iter().filter(|right| may_pair(left, **right)) {
            candidates.push(Candidate { left, right, likeness: likeness(&from[left].key, &to[right].key) });
        }
    }
    candidates.retain(|candidate| candidate.likeness >= ALIKE);
    candidates.sort_by(|one, other| other.likeness.total_cmp(&one.likeness));
    for Candidate { left, right, .. } in candidates {
        if pairs[left].is_none() && taken[right].is_none() {
            pairs[left] = Some(right);
            taken[right] = Some(left);
        }
    }
}

/// Pairs the pieces of the base with those of a side, edited ones included.
///
/// Pieces with one key pair first, and then those whose marks tell of a rewording. Then a piece that vanished and
/// one that appeared are taken for an edit, where `may_be_edit` allows it, on ever weaker evidence: they are alike;
/// they stand in the same place; they are the only two left, and the new one is in Retired.
pub fn with_edits(base: &[Piece], side: &[Piece], may_be_edit: impl Fn(&Piece, &Piece) -> bool) -> Pairs {
    let may_be_edit = |old: &Piece, new: &Piece| old.is_prose() == new.is_prose() && may_be_edit(old, new);
    let mut pairs = by_key(base.iter().map(|piece| &piece.key), side.iter().map(|piece| &piece.key));
    by_former_texts(&mut pairs, base, side);
    by_likeness(&mut pairs, base, side, |old, new| {
        may_be_edit(&base[old], &side[new]) && !are_numbered_apart(&base[old], &side[new])
    });
    by_place(&mut pairs, base, side, may_be_edit);
    last_with_retired(&mut pairs, base, side, may_be_edit);
    pairs
}

/// Walks down both lists. An unpaired old piece may pair with one of the unpaired new ones that follow the
/// counterpart of the piece before it.
fn by_place(pairs: &mut Pairs, base: &[Piece], side: &[Piece], may_be_edit: impl Fn(&Piece, &Piece) -> bool) {
    let mut taken = inverted(pairs, side.len());
    let mut gap_start = 0;
    for (index, old) in base.iter().enumerate() {
        if let Some(paired) = pairs[index] {
            if !side[paired].is_retired {
                gap_start = paired + 1;
            }
            continue;
        }
        let gap = (gap_start..side.len()).take_while(|at| taken[*at].is_none() && !side[*at].is_retired);
        let candidates: Vec<usize> = gap.take(MAX_NEIGHBOURS).filter(|at| may_be_edit(old, &side[*at])).collect();
        // Between pieces that are paired, one for one is an edit however much was reworded.
        let is_one_for_one = candidates.len() == 1 && pairs.get(index + 1).is_none_or(Option::is_some);
        // Reversed, so that the first of equals wins.
        let Some(best) = candidates.into_iter().rev().max_by_key(|at| edit_score(old, &side[*at])) else { continue };
        if is_one_for_one || edit_score(old, &side[best]) >= LEAST_EDIT_SCORE {
            pairs[index] = Some(best);
            taken[best] = Some(index);
            gap_start = best + 1;
        }
    }
}

fn edit_score(old: &Piece, new: &Piece) -> u32 {
    if old.number().is_some() && old.number() == new.number() {
        return SAME_NUMBER;
    }
    (strsim::sorensen_dice(&old.key, &new.key) * f64::from(SAME_NUMBER - 1)) as u32
}

/// Retired has no place to go by, but there too one for one is an edit.
fn last_with_retired(pairs: &mut Pairs, base: &[Piece], side: &[Piece], may_be_edit: impl Fn(&Piece, &Piece) -> bool) {
    let mut vanished = unpaired(pairs);
    vanished.retain(|at| !base[*at].is_prose());
    let [old] = vanished[..] else { return };
    let mut retired = unpaired(&inverted(pairs, side.len()));
    retired.retain(|at| side[*at].is_retired && may_be_edit(&base[old], &side[*at]));
    if let [new] = retired[..] {
        pairs[old] = Some(new);
    }
}

/// A merge may renumber a decision, so another number means another decision only where the words differ too.
fn are_numbered_apart(old: &Piece, new: &Piece) -> bool {
    let numbers_differ = old.number().zip(new.number()).is_some_and(|(old, new)| old != new);
    let only_adds_words = || old.key.split(' ').all(|word| new.key.split(' ').any(|kept| kept == word));
    numbers_differ && !only_adds_words() && likeness(&old.key, &new.key) < ALIKE_DESPITE_NUMBERS
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::merge::piece::pieces;
    use crate::document::{Document, Part};

    fn paired(base: &str, side: &str) -> Pairs {
        let texts = [base, side].map(|list| format!("<!-- brain-format: v2.0 -->\n## Gotchas\n{list}"));
        let documents = texts.each_ref().map(|text| Document::parse(text));
        let [base, side] = documents.each_ref().map(|document| pieces(document, document.list(Part::Gotchas)));
        with_edits(&base, &side, |_, _| true)
    }

    #[test]
    fn repeated_keys_pair_in_order() {
        assert_eq!(by_key(["a", "b", "a", "a"].iter(), ["a", "a"].iter()), [Some(0), None, Some(1), None]);
    }

    #[test]
    fn a_rewording_is_found_by_its_words_or_its_place() {
        let base = "- Clocks drift on the build hosts\n- Disks fill\n";
        assert_eq!(paired(base, "- Disks fill\n- Clocks drift on all build hosts\n"), [Some(1), Some(0)]);
        assert_eq!(paired(base, "- Use NTP\n- Disks fill\n"), [Some(0), Some(1)]);
        assert_eq!(paired(base, "- Disks fill\n- Use NTP\n"), [None, Some(0)]);
    }
}
