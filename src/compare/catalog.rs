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
