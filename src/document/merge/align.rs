//! Pairs the pieces of a section with their counterparts on another side.

use std::collections::HashMap;
use std::ops::Range;

use crate::document::{Document, Fact, Item, List, Part, Retirement};
use crate::text::normalize;

/// An item, or a block of prose among the items.
pub struct Piece<'a> {
    pub key: String,
    /// What it says as written, without bullet, number or spacing.
    pub content: String,
    pub span: Range<usize>,
    /// The item and its index in the list.
    pub item: Option<(usize, &'a Item)>,
    pub source: &'a str,
}

impl Piece<'_> {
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
    let items = list.items.iter().enumerate().map(|(index, item)| Piece {
        key: key(&item.fact),
        content: item.content(source),
        span: item.span.clone(),
        item: Some((index, item)),
        source,
    });
    let prose = list.prose.iter().map(|span| {
        let content = source[span.clone()].split_whitespace().collect::<Vec<_>>().join(" ");
        Piece { key: format!("\n{content}"), content, span: span.clone(), item: None, source }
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

/// Pairs by key, then takes a piece that vanished and one that appeared in its place for an edit,
/// where `may_be_edit` allows it.
pub fn with_edits(base: &[Piece], side: &[Piece], may_be_edit: impl Fn(&Piece, &Piece) -> bool) -> Vec<Option<usize>> {
    let mut pairs = by_key(base.iter().map(|piece| &piece.key), side.iter().map(|piece| &piece.key));
    let mut taken = inverted(&pairs, side.len());
    let mut from = 0;
    for index in 0..base.len() {
        if let Some(paired) = pairs[index] {
            from = paired + 1;
            continue;
        }
        let old = &base[index];
        let gap = (from..side.len()).take_while(|at| taken[*at].is_none()).take(50);
        let candidates: Vec<usize> =
            gap.filter(|at| old.item.is_some() == side[*at].item.is_some() && may_be_edit(old, &side[*at])).collect();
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
    pairs
}
