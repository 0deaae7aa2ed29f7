//! Finds which pieces of a list's three versions are the same item, through rewordings and retirements.

use std::collections::HashSet;

use super::align::{self, Piece};
use super::{Side, Sides, Trio};
use crate::document::session::pattern_mark;
use crate::document::{Document, List, Part, Retirement};
use crate::text::normalize;

pub struct Kin<'a> {
    base: Vec<Piece<'a>>,
    pub ours: Version<'a>,
    pub theirs: Version<'a>,
    sides: &'a Sides<'a>,
}

/// One side's pieces: those in the list, then those that it retired since the base.
pub struct Version<'a> {
    pieces: Vec<Piece<'a>>,
    /// For each, its index in the base.
    olds: Vec<Option<usize>>,
    /// For each, its index on the other side.
    pub twins: Vec<Option<usize>>,
}

/// What a piece was, and what it is on the other side.
pub struct Lineage<'a> {
    pub old: Option<&'a Piece<'a>>,
    pub twin: Option<&'a Piece<'a>>,
    /// The base lacks it, so `old` is the side's piece that still has the words in which it was saved.
    pub is_inferred: bool,
}

impl<'a> Kin<'a> {
    pub fn of(trio: &Trio<'a>, part: Part, [base, ours, theirs]: [Option<&'a List>; 3]) -> Self {
        let (base, sides) = (align::pieces(trio.base, base), trio.sides);
        let version = |document, list, side| {
            let mut pieces = align::pieces(document, list);
            pieces.extend(retired_pieces(document, part, side));
            let pairs = align::with_edits(&base, &pieces, |old, new| may_be_edit(part, side, old, new));
            (Version { olds: align::inverted(&pairs, pieces.len()), twins: Vec::new(), pieces }, pairs)
        };
        let (mut ours, to_ours) = version(trio.ours, ours, &sides.ours);
        let (mut theirs, _) = version(trio.theirs, theirs, &sides.theirs);

        // Each of their pieces meets ours through the base, or by its key when the base lacks it.
        let mut twins: Vec<Option<usize>> = theirs.olds.iter().map(|old| to_ours[(*old)?]).collect();
        let paired = align::inverted(&twins, ours.pieces.len());
        let added = align::by_key(
            theirs.pieces.iter().zip(&twins).map(|(piece, twin)| twin.is_none().then_some(&piece.key).ok_or(1)),
            ours.pieces.iter().zip(&paired).map(|(piece, twin)| twin.is_none().then_some(&piece.key).ok_or(0)),
        );
        twins.iter_mut().zip(added).for_each(|(twin, added)| *twin = twin.or(added));
        if Part::KNOWLEDGE.contains(&part) && !sides.shared.is_empty() {
            pair_shared_saves(trio, &mut twins, &ours, &theirs);
        }
        (ours.twins, theirs.twins) = (align::inverted(&twins, ours.pieces.len()), twins);
        Self { base, ours, theirs, sides }
    }

    pub fn of_ours(&self, index: usize) -> Lineage<'_> {
        self.lineage(&self.ours, index, &self.theirs)
    }

    pub fn of_theirs(&self, index: usize) -> Lineage<'_> {
        self.lineage(&self.theirs, index, &self.ours)
    }

    fn lineage<'k>(&'k self, own: &'k Version, index: usize, other: &'k Version) -> Lineage<'k> {
        let (piece, twin) = (&own.pieces[index], own.twins[index].map(|twin| &other.pieces[twin]));
        let old = own.olds[index].map(|old| &self.base[old]);
        let reworded = twin.filter(|twin| old.is_none() && !twin.is_retired && twin.key != piece.key);
        let first = reworded.and_then(|twin| [piece, twin].into_iter().find(|piece| is_shared(self.sides, piece)));
        Lineage { old: old.or(first), twin, is_inferred: first.is_some() }
    }
}

impl<'a> Version<'a> {
    pub fn live(&self) -> &[Piece<'a>] {
        &self.pieces[..self.pieces.partition_point(|piece| !piece.is_retired)]
    }
}

fn retired_pieces<'a>(document: &'a Document, part: Part, side: &Side) -> Vec<Piece<'a>> {
    if !Part::KNOWLEDGE.contains(&part) || side.retired.is_empty() {
        return Vec::new();
    }
    let items = document.items(Part::Retired).map(|item| (normalize::key(&item.fact.text), item));
    items
        .filter(|(key, _)| side.retired.contains(key))
        .filter(|(_, item)| Retirement::of(&item.fact).was.kind.is_none_or(|kind| kind == part.noun()))
        .map(|(key, item)| Piece { is_retired: true, ..Piece::of(key, 0, item, document.text) })
        .collect()
}

fn may_be_edit(part: Part, side: &Side, old: &Piece, new: &Piece) -> bool {
    let (Some(before), Some(after)) = (old.fact(), new.fact()) else { return true };
    match part {
        Part::Identity | Part::State => false,
        Part::KeyFiles => before.detail == after.detail && !before.detail.is_empty(),
        Part::Retired => normalize::key(&before.text) == normalize::key(&after.text) || before.detail == after.detail,
        Part::Steps => !side.hides_saves && !side.recorded(&after.text),
        _ => !side.retired.contains(&old.key) && !side.recorded(&after.text),
    }
}

fn is_shared(sides: &Sides, piece: &Piece) -> bool {
    piece.fact().is_some_and(|fact| sides.shared.contains(&pattern_mark(&fact.text)))
}

/// A save that reached both sides past the base gave both its items. One that is now missing in its first
/// words, on a side that has a like one in words that no save wrote, was reworded there.
fn pair_shared_saves(trio: &Trio, twins: &mut [Option<usize>], ours: &Version, theirs: &Version) {
    let sides = trio.sides;
    let marks = |document: &Document| {
        let facts = document.knowledge().map(|(_, item)| &item.fact).chain(document.facts(Part::Retired));
        facts.map(|fact| pattern_mark(&fact.text)).collect::<HashSet<_>>()
    };
    let (our_marks, their_marks) = (marks(trio.ours), marks(trio.theirs));
    let missing_on_both = sides.shared.iter().any(|mark| !our_marks.contains(mark) && !their_marks.contains(mark));
    let wordings = |version: &Version, side: &Side, others: &HashSet<String>| {
        let wording = |(piece, old): (&Piece, &Option<usize>)| match piece.fact().filter(|_| old.is_none())? {
            fact if !side.recorded(&fact.text) => Some(Wording::ByHand),
            fact => (is_shared(sides, piece) && !others.contains(&pattern_mark(&fact.text))).then_some(Wording::First),
        };
        version.pieces.iter().zip(&version.olds).map(wording).collect::<Vec<_>>()
    };
    let (own, other) = (wordings(ours, &sides.ours, &their_marks), wordings(theirs, &sides.theirs, &our_marks));
    align::by_likeness(twins, &theirs.pieces, &ours.pieces, |from, to| match (other[from], own[to]) {
        (Some(Wording::ByHand), Some(Wording::ByHand)) => missing_on_both,
        (Some(from), Some(to)) => from != to,
        _ => false,
    });
}

#[derive(Clone, Copy, PartialEq)]
enum Wording {
    /// As a save that both sides have wrote it.
    First,
    ByHand,
}
