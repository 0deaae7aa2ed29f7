//! Which items of a brain were reworded between two of its versions, by the rules that a merge goes by.

use super::kin::Version;
use super::{Sides, piece};
use crate::document::{Document, ItemKind};

pub struct Rewording {
    pub kind: ItemKind,
    pub old: String,
    /// The item may have been retired since, in these words.
    pub new: String,
}

/// An item is known again by a decision's number, its place in the list and the likeness of its words.
pub fn rewordings(old: &Document, new: &Document) -> Vec<Rewording> {
    let sides = Sides::of(old, new, new, &[]);
    let mut found = Vec::new();
    for kind in ItemKind::ALL {
        let part = kind.part();
        let base = piece::pieces(old, old.list(part));
        let version = Version::of(new, new.list(part), part, &sides.ours, &base);
        for (piece, index) in version.pieces.iter().zip(&version.olds) {
            let Some(earlier) = index.map(|index| &base[index]).filter(|earlier| earlier.key != piece.key) else {
                continue;
            };
            if let (Some(before), Some(after)) = (earlier.wording(), piece.wording()) {
                found.push(Rewording { kind, old: before.text.clone(), new: after.text.clone() });
            }
        }
    }
    found
}
