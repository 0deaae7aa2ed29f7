//! Sets of the words of one statement, as bits.

use std::ops::{BitAnd, BitOr, Sub};

/// Some of a statement's words, by their places in it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct WordSet(u64);

impl WordSet {
    /// How many words a statement can have.
    pub const CAPACITY: usize = u64::BITS as usize;

    pub fn insert(&mut self, place: usize) {
        self.0 |= 1 << place;
    }

    pub fn contains(self, place: usize) -> bool {
        self.0 & (1 << place) != 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn any(self) -> bool {
        self.0 != 0
    }

    /// Whether it has words, and all are in `other`.
    pub fn is_within(self, other: WordSet) -> bool {
        self.any() && (self - other).is_empty()
    }

    /// The set of only its first word.
    pub fn first(self) -> WordSet {
        WordSet(self.0 & self.0.wrapping_neg())
    }

    /// The set of only its last word.
    pub fn last(self) -> WordSet {
        WordSet(self.0.checked_ilog2().map_or(0, |place| 1 << place))
    }

    /// The word before each of its words.
    pub fn preceding(self) -> WordSet {
        WordSet(self.0 >> 1)
    }

    /// The word after each of its words.
    pub fn following(self) -> WordSet {
        WordSet(self.0 << 1)
    }

    /// Every word before its first.
    pub fn all_before(self) -> WordSet {
        WordSet(self.first().0.wrapping_sub(1))
    }

    pub fn places(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let place = self.any().then(|| self.0.trailing_zeros() as usize);
            self = self - self.first();
            place
        })
    }
}

impl BitAnd for WordSet {
    type Output = WordSet;

    fn bitand(self, other: WordSet) -> WordSet {
        WordSet(self.0 & other.0)
    }
}

impl BitOr for WordSet {
    type Output = WordSet;

    fn bitor(self, other: WordSet) -> WordSet {
        WordSet(self.0 | other.0)
    }
}

impl Sub for WordSet {
    type Output = WordSet;

    fn sub(self, other: WordSet) -> WordSet {
        WordSet(self.0 & !other.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_and_neighbours_of_a_set_are_found() {
        let mut set = WordSet::default();
        assert!(set.first().is_empty() && set.last().is_empty() && !set.is_within(set));
        set.insert(2);
        set.insert(WordSet::CAPACITY - 1);
        let places = |set: WordSet| set.places().collect::<Vec<_>>();
        assert_eq!(places(set.first() | set.last()), [2, 63]);
        assert_eq!(places(set.preceding() | set.following()), [1, 3, 62]);
        assert_eq!(places(set.all_before()), [0, 1]);
    }
}
