//! Pairs the pieces of a section with their counterparts on another side.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::document::{Document, Fact, List, ListLine, Part, Retirement};
use crate::text::normalize;

/// An item, or a block of prose among the items.
pub struct Piece<'a> {
    pub key: String,
    /// What it says as written, without bullet, number or spacing.
    pub content: String,
    pub span: Range<usize>,
    /// The item and its index in the list.
    pub item: Option<(usize, &'a ListLine)>,
    pub source: &'a str,
    /// It has left the list for Retired, and only stands here to be paired.
    pub is_retired: bool,
}

impl<'a> Piece<'a> {
    pub fn of(key: String, index: usize, item: &'a ListLine, source: &'a str) -> Self {
        let (content, span) = (item.content(source), item.span.clone());
        Self { key, content, span, item: Some((index, item)), source, is_retired: false }
    }

    pub fn fact(&self) -> Option<&Fact> {
        self.item.map(|(_, item)| &item.fact)
    }

    pub fn lines(&self) -> String {
        super::lines::ended(&self.source[self.span.clone()])
    }
}

pub fn pieces<'a>(document: &Document<'a>, list: Option<&'a List>) -> Vec<Piece<'a>> {
    let (source, Some(list)) = (document.text, list) else { return Vec::new() };
    let key = |fact: &Fact| match list.part {
        Part::Retired => {
            let Retirement { text, replaced_by, reason, .. } = Retirement::of(fact);
            format!("{}\n{replaced_by:?}{reason:?}", normalize::key(&text))
        }
        part => fact.key(part),
    };
    let items = list.items.iter().enumerate().map(|(index, item)| Piece::of(key(&item.fact), index, item, source));
    let prose = list.prose.iter().map(|span| {
        let content = source[span.clone()].split_whitespace().collect::<Vec<_>>().join(" ");
        Piece { key: format!("\n{content}"), content, span: span.clone(), item: None, source, is_retired: false }
    });
    let mut pieces: Vec<Piece> = items.chain(prose).collect();
    pieces.sort_by_key(|piece| piece.span.start);
    pieces
}

/// For each of `from`, the index in `to` that has the same key. Repeated keys pair in order.
pub fn by_key<K: Eq + std::hash::Hash>(
    from: impl Iterator<Item = K>,
    to: impl DoubleEndedIterator<Item = K> + ExactSizeIterator,
) -> Vec<Option<usize>> {
    let mut places: HashMap<K, Vec<usize>> = HashMap::new();
    for (index, key) in to.enumerate().rev() {
        places.entry(key).or_default().push(index);
    }
    from.map(|key| places.get_mut(&key).and_then(Vec::pop)).collect()
}

/// For each index of the other list, the index that `pairs` maps to it.
pub fn inverted(pairs: &[Option<usize>], length: usize) -> Vec<Option<usize>> {
    let mut inverse = vec![None; length];
    for (from, to) in pairs.iter().enumerate().filter_map(|(from, to)| Some((from, (*to)?))) {
        inverse[to] = Some(from);
    }
    inverse
}

/// How alike two keys are, from 0 to 1. Words tell items apart, and letters see through a corrected spelling.
fn likeness(a: &str, b: &str) -> f64 {
    let [left, right] = [a, b].map(|key| key.split_whitespace().collect::<HashSet<_>>());
    let words = 2.0 * left.intersection(&right).count() as f64 / (left.len() + right.len()).max(1) as f64;
    f64::midpoint(words, strsim::sorensen_dice(a, b))
}

/// From here on, two items anywhere in a list may be two wordings of one.
const ALIKE: f64 = 0.65;
/// Past this many comparisons, as when a whole list was rewritten, only neighbours are compared.
const MAX_COMPARISONS: usize = 10_000;

/// Adds to `pairs` the unpaired pieces that are alike and that `may_pair` allows, the most alike first.
pub fn by_likeness(pairs: &mut [Option<usize>], from: &[Piece], to: &[Piece], may_pair: impl Fn(usize, usize) -> bool) {
    let unpaired = |pairs: &[Option<usize>]| (0..pairs.len()).filter(|at| pairs[*at].is_none()).collect::<Vec<_>>();
    let mut taken = inverted(pairs, to.len());
    let (left, right) = (unpaired(pairs), unpaired(&taken));
    if left.len() * right.len() > MAX_COMPARISONS {
        return;
    }
    let candidates = left.iter().flat_map(|a| right.iter().map(move |b| (*a, *b))).filter(|(a, b)| may_pair(*a, *b));
    let mut scored: Vec<_> = candidates.map(|(a, b)| (likeness(&from[a].key, &to[b].key), a, b)).collect();
    scored.sort_by(|x, y| y.0.total_cmp(&x.0));
    for (_, a, b) in scored.into_iter().take_while(|(likeness, ..)| *likeness >= ALIKE) {
        if pairs[a].is_none() && taken[b].is_none() {
            (pairs[a], taken[b]) = (Some(b), Some(a));
        }
    }
}

/// Pairs by key. Then it takes a piece that vanished and one that appeared for an edit, where `may_be_edit`
/// allows it and they are alike or stand in the same place.
pub fn with_edits(base: &[Piece], side: &[Piece], may_be_edit: impl Fn(&Piece, &Piece) -> bool) -> Vec<Option<usize>> {
    let may_be_edit = |old: &Piece, new: &Piece| old.item.is_some() == new.item.is_some() && may_be_edit(old, new);
    let mut pairs = by_key(base.iter().map(|piece| &piece.key), side.iter().map(|piece| &piece.key));
    by_likeness(&mut pairs, base, side, |old, new| {
        may_be_edit(&base[old], &side[new]) && !numbered_apart(&base[old], &side[new])
    });
    let mut taken = inverted(&pairs, side.len());
    let mut from = 0;
    for index in 0..base.len() {
        if let Some(paired) = pairs[index] {
            from = if side[paired].is_retired { from } else { paired + 1 };
            continue;
        }
        let old = &base[index];
        let gap = (from..side.len()).take_while(|at| taken[*at].is_none() && !side[*at].is_retired).take(50);
        let candidates: Vec<usize> = gap.filter(|at| may_be_edit(old, &side[*at])).collect();
        let likeness =
            |at: &usize| match (old.fact().and_then(|fact| fact.number), side[*at].fact().and_then(|fact| fact.number))
            {
                (Some(ours), Some(theirs)) if ours == theirs => 100,
                _ => (strsim::sorensen_dice(&old.key, &side[*at].key) * 99.0) as u32,
            };
        // In the middle of a list, one for one is an edit however much was reworded.
        let alone = candidates.len() == 1 && pairs.get(index + 1).is_none_or(Option::is_some);
        if let Some(best) =
            candidates.into_iter().rev().max_by_key(likeness).filter(|best| alone || likeness(best) >= 45)
        {
            (pairs[index], taken[best], from) = (Some(best), Some(index), best + 1);
        }
    }
    // Retired has no place to go by, but there too one for one is an edit.
    let vanished: Vec<usize> = (0..base.len()).filter(|at| pairs[*at].is_none() && base[*at].item.is_some()).collect();
    if let [old] = vanished[..] {
        let mut retired = (0..side.len())
            .filter(|at| side[*at].is_retired && taken[*at].is_none() && may_be_edit(&base[old], &side[*at]));
        pairs[old] = retired.next().filter(|_| retired.next().is_none());
    }
    pairs
}

/// A merge may renumber a decision, so another number means another decision only where the words differ too.
fn numbered_apart(old: &Piece, new: &Piece) -> bool {
    let number = |piece: &Piece| piece.fact()?.number;
    let only_adds = || old.key.split(' ').all(|word| new.key.split(' ').any(|kept| kept == word));
    number(old).zip(number(new)).is_some_and(|(old, new)| old != new)
        && !only_adds()
        && likeness(&old.key, &new.key) < 0.8
}
