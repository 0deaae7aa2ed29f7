//! Finds which pieces of a list's three versions are the same item, through rewordings and retirements.

use std::collections::HashSet;

use super::align::{self, Pairs};
use super::piece::{self, Listed, Piece};
use super::{Side, Sides, Trio};
use crate::document::session::text_hash;
use crate::document::{Document, ItemKind, List, Part, Retirement};
use crate::text::normalize;

pub struct Kin<'a> {
    base: Vec<Piece<'a>>,
    pub ours: Version<'a>,
    pub theirs: Version<'a>,
    sides: &'a Sides<'a>,
}

/// One side's pieces: those in the list, then those that it retired since the base.
pub struct Version<'a> {
    pub pieces: Vec<Piece<'a>>,
    /// For each, its index in the base.
    pub olds: Pairs,
    /// For each, its index on the other side.
    pub twins: Pairs,
}

/// What a piece was, and what it is on the other side.
pub struct Lineage<'a> {
    pub old: Option<&'a Piece<'a>>,
    pub twin: Option<&'a Piece<'a>>,
    /// The base lacks it, so `old` is the side's piece that still has the words in which it was saved.
    pub is_inferred: bool,
}

impl<'a> Kin<'a> {
    /// Each side is paired with the base. Then one of their pieces meets ours through the base; failing that by its
    /// key or a former text; and failing that as a rewording of what a save gave to both.
    pub fn of(trio: &Trio<'a>, base: Option<&'a List>, ours: &'a List, theirs: Option<&'a List>) -> Self {
        let part = ours.part;
        let sides = trio.sides;
        let base = piece::pieces(trio.base, base);
        let mut ours = Version::of(trio.ours, Some(ours), part, &sides.ours, &base);
        let mut theirs = Version::of(trio.theirs, theirs, part, &sides.theirs, &base);

        let base_to_ours = align::inverted(&ours.olds, base.len());
        let mut twins: Pairs = theirs.olds.iter().map(|old| base_to_ours[(*old)?]).collect();
        let their_keys: Vec<&String> = theirs.pieces.iter().map(|piece| &piece.key).collect();
        let our_keys: Vec<Option<&String>> = ours.pieces.iter().map(|piece| Some(&piece.key)).collect();
        align::rest_by_key(&mut twins, &their_keys, &our_keys);
        if part != Part::Retired {
            align::by_former_texts(&mut twins, &theirs.pieces, &ours.pieces);
        }
        if ItemKind::of(part).is_some() && !sides.shared.is_empty() {
            pair_shared_saves(trio, &mut twins, &ours, &theirs);
        }
        ours.twins = align::inverted(&twins, ours.pieces.len());
        theirs.twins = twins;
        Self { base, ours, theirs, sides }
    }

    pub fn of_ours(&self, index: usize) -> Lineage<'_> {
        self.lineage(&self.ours, index, &self.theirs)
    }

    pub fn of_theirs(&self, index: usize) -> Lineage<'_> {
        self.lineage(&self.theirs, index, &self.ours)
    }

    fn lineage<'k>(&'k self, own: &'k Version, index: usize, other: &'k Version) -> Lineage<'k> {
        let piece = &own.pieces[index];
        let twin = own.twins[index].map(|twin| &other.pieces[twin]);
        if let Some(old) = own.olds[index] {
            return Lineage { old: Some(&self.base[old]), twin, is_inferred: false };
        }
        let reworded = twin.filter(|twin| !twin.is_retired && twin.key != piece.key);
        let as_saved = reworded.and_then(|twin| [piece, twin].into_iter().find(|piece| is_shared(self.sides, piece)));
        Lineage { old: as_saved, twin, is_inferred: as_saved.is_some() }
    }
}

impl<'a> Version<'a> {
    pub fn of(document: &'a Document, list: Option<&'a List>, part: Part, side: &Side, base: &[Piece]) -> Self {
        let mut pieces = piece::pieces(document, list);
        pieces.extend(retired_pieces(document, part, side));
        let from_base = align::with_edits(base, &pieces, |old, new| may_be_edit(part, side, old, new));
        Self { olds: align::inverted(&from_base, pieces.len()), twins: Vec::new(), pieces }
    }

    pub fn live(&self) -> &[Piece<'a>] {
        &self.pieces[..self.pieces.partition_point(|piece| !piece.is_retired)]
    }
}

/// The items that `side` retired from the list `part` since the base.
fn retired_pieces<'a>(document: &'a Document, part: Part, side: &Side) -> Vec<Piece<'a>> {
    let mut pieces = Vec::new();
    if ItemKind::of(part).is_none() || side.retired.is_empty() {
        return pieces;
    }
    for line in document.lines(Part::Retired) {
        let key = normalize::key(&line.wording.text);
        if side.retired.contains(&key) && Retirement::of(&line.wording).was.kind.is_none_or(|kind| kind.part() == part)
        {
            // It is in no list that is being edited, so its index is never used.
            let piece = Piece::of_line(key, Listed { index: 0, line }, document.text);
            pieces.push(Piece { is_retired: true, ..piece });
        }
    }
    pieces
}

/// Whether `new` can be `old` after a hand edit. What a save wrote is never an edit of something else.
fn may_be_edit(part: Part, side: &Side, old: &Piece, new: &Piece) -> bool {
    let (Some(before), Some(after)) = (old.wording(), new.wording()) else { return true };
    match part {
        Part::Identity | Part::State => false,
        // Another path with the same role is a rename.
        Part::KeyFiles => before.detail == after.detail && !before.detail.is_empty(),
        Part::Retired => normalize::key(&before.text) == normalize::key(&after.text) || before.detail == after.detail,
        Part::Steps => !side.hides_saves && !side.recorded(&after.text),
        _ => !side.retired.contains(&old.key) && !side.recorded(&after.text),
    }
}

/// Whether a save that both sides have wrote the piece, in these words.
fn is_shared(sides: &Sides, piece: &Piece) -> bool {
    piece.wording().is_some_and(|wording| sides.shared.contains(&text_hash(&wording.text)))
}

/// How an item that the base lacks came by its words.
#[derive(Clone, Copy, PartialEq)]
enum Wording {
    /// A save that both sides have wrote them, and the other side no longer has them.
    AsSaved,
    /// No save wrote them.
    ByHand,
}

/// A save that reached both sides past the base gave both its items. One that is now missing in its first
/// words, on a side that has a like one in words that no save wrote, was reworded there.
fn pair_shared_saves(trio: &Trio, twins: &mut Pairs, ours: &Version, theirs: &Version) {
    let sides = trio.sides;
    let we_have = item_hashes(trio.ours);
    let they_have = item_hashes(trio.theirs);
    let is_missing_on_both = sides.shared.iter().any(|hash| !we_have.contains(hash) && !they_have.contains(hash));
    let our_wordings = wordings(ours, &sides.ours, sides, &they_have);
    let their_wordings = wordings(theirs, &sides.theirs, sides, &we_have);
    let may_pair = |theirs: usize, ours: usize| match (their_wordings[theirs], our_wordings[ours]) {
        (Some(Wording::ByHand), Some(Wording::ByHand)) => is_missing_on_both,
        (Some(theirs), Some(ours)) => theirs != ours,
        _ => false,
    };
    align::by_likeness(twins, &theirs.pieces, &ours.pieces, may_pair);
}

/// The [`text_hash`] of each item, live or retired.
fn item_hashes(document: &Document) -> HashSet<String> {
    let wordings =
        ItemKind::ALL.map(ItemKind::part).into_iter().chain([Part::Retired]).flat_map(|part| document.wordings(part));
    wordings.map(|wording| text_hash(&wording.text)).collect()
}

fn wordings(version: &Version, side: &Side, sides: &Sides, other_has: &HashSet<String>) -> Vec<Option<Wording>> {
    let wording = |piece: &Piece| {
        let text = &piece.wording()?.text;
        if !side.recorded(text) {
            return Some(Wording::ByHand);
        }
        (is_shared(sides, piece) && !other_has.contains(&text_hash(text))).then_some(Wording::AsSaved)
    };
    let pieces = version.pieces.iter().zip(&version.olds);
    pieces.map(|(piece, old)| if old.is_none() { wording(piece) } else { None }).collect()
}
