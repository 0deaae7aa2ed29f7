//! Finds the statements that a new one could concern, without judging every pair.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::{Statement, Verdict, judge};

/// Statements indexed by their words, so that a new one is judged only against those it could concern.
#[derive(Default)]
pub struct Catalog {
    statements: Vec<Statement>,
    by_cue: HashMap<u64, Vec<usize>>,
}

/// A word that more statements share says little; only the newest of them are judged on its account.
const CANDIDATES_PER_CUE: usize = 64;
/// How many related statements a person takes in at a glance.
const MOST_RELATED: usize = 3;
/// How many of the statements that share most with a new one are weighed in full.
const SHORTLIST: usize = 24;
/// Below this closeness, what two statements share is mostly chance.
const NEAR: f32 = 0.2;
/// Rarity is worked out as if there were this many more statements, so that it means something in a small brain.
const IMAGINED_STATEMENTS: f32 = 50.0;

/// A statement, and how much it has in common with a new one.
struct Neighbour {
    index: usize,
    closeness: f32,
}

impl Catalog {
    pub fn push(&mut self, statement: Statement) {
        for cue in statement.cues() {
            self.by_cue.entry(cue).or_default().push(self.statements.len());
        }
        self.statements.push(statement);
    }

    /// The index of each statement that `new` contradicts.
    pub fn contradicted_by(&self, new: &Statement) -> impl Iterator<Item = usize> + use<> {
        self.concerning(new).into_iter().filter(|(_, verdict)| *verdict == Verdict::Contradicts).map(|(index, _)| index)
    }

    /// The statements that share words with `new`, those that share most first.
    pub fn nearest(&self, new: &Statement) -> Vec<usize> {
        // A statement is listed once for each cue that it shares, so once sorted, the longest run shares most.
        let mut sharing: Vec<usize> = Vec::new();
        for cue in new.cues() {
            if let Some(holders) = self.by_cue.get(&cue) {
                sharing.extend(holders.iter().rev().take(CANDIDATES_PER_CUE));
            }
        }
        sharing.sort_unstable();
        let mut runs: Vec<&[usize]> = sharing.chunk_by(PartialEq::eq).collect();
        runs.sort_by_key(|run| Reverse(run.len()));
        runs.into_iter().map(|run| run[0]).collect()
    }

    /// Up to three statements that are near `new`, the nearest first. Those with a verdict come before the rest.
    ///
    /// Closeness is the cosine of the two statements' cues, each weighed by its rarity in this catalog.
    pub fn related(&self, new: &Statement) -> Vec<usize> {
        let new_cues = new.topic_cues();
        let new_weight = self.weight_of(&new_cues);
        let mut neighbours = Vec::new();
        for index in self.nearest(new).into_iter().take(SHORTLIST) {
            let old = &self.statements[index];
            let mut cues = old.topic_cues();
            let old_weight = self.weight_of(&cues);
            cues.retain(|cue| new_cues.contains(cue));
            let mut closeness = self.weight_of(&cues) / (old_weight * new_weight).sqrt().max(f32::EPSILON);
            if judge(old, new) != Verdict::Compatible {
                closeness += 1.0;
            }
            if closeness >= NEAR {
                neighbours.push(Neighbour { index, closeness });
            }
        }
        neighbours.sort_by(|first, second| second.closeness.total_cmp(&first.closeness));
        neighbours.iter().take(MOST_RELATED).map(|neighbour| neighbour.index).collect()
    }

    /// The rarer a cue is, the more it weighs.
    fn weight_of(&self, cues: &[u64]) -> f32 {
        let statements = self.statements.len() as f32 + IMAGINED_STATEMENTS;
        let holders = |cue| self.by_cue.get(cue).map_or(0, Vec::len) as f32;
        cues.iter().map(|cue| (statements / (holders(cue) + 1.0)).ln()).sum()
    }

    /// The index and verdict of each statement that is not simply compatible with `new`.
    pub fn concerning(&self, new: &Statement) -> Vec<(usize, Verdict)> {
        let mut candidates = self.nearest(new);
        candidates.sort_unstable();
        let verdicts = candidates.into_iter().map(|index| (index, judge(&self.statements[index], new)));
        verdicts.filter(|(_, verdict)| *verdict != Verdict::Compatible).collect()
    }
}

impl<'a> FromIterator<&'a str> for Catalog {
    fn from_iter<I: IntoIterator<Item = &'a str>>(texts: I) -> Self {
        let mut catalog = Self::default();
        for text in texts {
            catalog.push(Statement::new(text));
        }
        catalog
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BRAIN: [&str; 5] = [
        "Invoices are rendered by the billing worker",
        "Use yarn",
        "The billing worker retries failed invoices",
        "Tests run against a real database",
        "The worker pool is shared",
    ];

    fn related(text: &str) -> Vec<usize> {
        Catalog::from_iter(BRAIN).related(&Statement::new(text))
    }

    #[test]
    fn the_nearest_item_comes_first() {
        assert_eq!(related("Failed invoices are retried by hand")[0], 2);
        assert_eq!(related("Use pnpm"), [1]);
    }

    #[test]
    fn nothing_is_related_to_an_item_on_another_topic() {
        assert!(related("Icons follow the brand palette").is_empty());
        assert!(related("").is_empty());
    }
}
