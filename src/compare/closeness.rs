//! Measures how much a new statement has in common with each of many, weighing what they share by its rarity.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;

use super::cues::Cue;

/// A cue that more statements share says little; only the newest of them are looked at on its account.
pub const CANDIDATES_PER_CUE: usize = 64;
/// How many of the statements that share most with a new one are weighed in full.
const SHORTLIST: usize = 16;
/// Rarity is worked out as if there were this many more statements, so that it means something in a small brain.
const IMAGINED_STATEMENTS: f32 = 50.0;
/// How much the shorter of two statements counts for, so that a reason added to the other does not move them apart.
const SHORTER_COUNTS: f32 = 0.7;

/// The cues of numbered statements, and the statements of each cue.
#[derive(Default)]
pub struct CueIndex {
    /// The place of each cue in `holders`, by its hash.
    places: HashMap<u64, u32>,
    holders: Vec<Holders>,
    /// The cues of all statements, one after the other.
    cues: Vec<PlacedCue>,
    /// Where those of each statement are.
    spans: Vec<Range<usize>>,
}

/// The statements that have one cue.
#[derive(Default)]
struct Holders {
    indexes: Vec<u32>,
    /// The logarithm of their number.
    commonness: f32,
}

#[derive(Clone, Copy)]
struct PlacedCue {
    place: u32,
    weight: f32,
}

/// A statement, and how much it has in common with a new one.
#[derive(Clone, Copy)]
pub struct Neighbour {
    pub index: usize,
    /// From 0 to 1: the share of their cues that the two have in common.
    pub closeness: f32,
    /// What those cues weigh, where a rare word that no third statement has weighs about 1.
    pub shared: f32,
}

impl CueIndex {
    /// Adds the next statement.
    pub fn push(&mut self, cues: &[Cue]) {
        let start = self.cues.len();
        for cue in cues {
            let place = *self.places.entry(cue.hash).or_insert_with(|| {
                self.holders.push(Holders::default());
                self.holders.len() as u32 - 1
            });
            let holders = &mut self.holders[place as usize];
            holders.indexes.push(self.spans.len() as u32);
            holders.commonness = (holders.indexes.len() as f32).ln();
            self.cues.push(PlacedCue { place, weight: cue.weight });
        }
        self.spans.push(start..self.cues.len());
    }

    /// The statements that share most with one that has `cues`, and those in `also`, the closest first.
    pub fn neighbours(&self, cues: &[Cue], also: impl Iterator<Item = usize>) -> Vec<Neighbour> {
        // A cue that one statement has keeps its whole weight, and one that all have keeps next to none.
        let most_common = (self.spans.len() as f32 + IMAGINED_STATEMENTS).ln();
        let by_rarity = |cue: PlacedCue| cue.weight * (1.0 - self.holders[cue.place as usize].commonness / most_common);

        let mut known = Vec::with_capacity(cues.len());
        let mut new_weight = 0.0;
        for cue in cues {
            let mut weight = cue.weight;
            if let Some(&place) = self.places.get(&cue.hash) {
                weight = by_rarity(PlacedCue { place, weight });
                known.push(PlacedCue { place, weight });
            }
            new_weight += weight;
        }

        let mut indexes = self.shortlist(&known);
        indexes.extend(also);
        indexes.sort_unstable();
        indexes.dedup();
        let mut neighbours = Vec::with_capacity(indexes.len());
        for index in indexes {
            let mut old_weight = 0.0;
            let mut shared = 0.0;
            for &cue in &self.cues[self.spans[index].clone()] {
                let weight = by_rarity(cue);
                old_weight += weight;
                shared += known.iter().find(|own| own.place == cue.place).map_or(0.0, |own| own.weight.min(weight));
            }
            neighbours.push(Neighbour { index, closeness: shared / mean_weight(old_weight, new_weight), shared });
        }
        neighbours.sort_by(|first, second| second.closeness.total_cmp(&first.closeness));
        neighbours
    }

    /// The statements for which those of `cues` that they have weigh most.
    fn shortlist(&self, cues: &[PlacedCue]) -> Vec<usize> {
        let newest = |cue: &PlacedCue| self.holders[cue.place as usize].indexes.iter().rev().take(CANDIDATES_PER_CUE);
        let mut sharing: HashMap<u32, f32> = HashMap::default();
        sharing.reserve(cues.iter().map(|cue| newest(cue).len()).sum());
        for cue in cues {
            for index in newest(cue) {
                *sharing.entry(*index).or_default() += cue.weight;
            }
        }
        let mut best: Vec<(u32, f32)> = sharing.into_iter().collect();
        if best.len() > SHORTLIST {
            // The bits of positive floats sort as the floats do. Of two that share as much, the newer wins.
            best.select_nth_unstable_by_key(SHORTLIST, |(index, weight)| Reverse((weight.to_bits(), *index)));
        }
        best.into_iter().take(SHORTLIST).map(|(index, _)| index as usize).collect()
    }
}

/// A geometric mean that leans to the lesser, and is never 0.
fn mean_weight(first: f32, second: f32) -> f32 {
    let lesser = first.min(second).max(f32::EPSILON);
    let greater = first.max(second).max(f32::EPSILON);
    greater * (lesser / greater).powf(SHORTER_COUNTS)
}
