//! Finds the statements that a new one could concern, without judging every pair.

use foldhash::HashMap;

use super::classifier::Net;
use super::closeness::{CANDIDATES_PER_CUE, CueIndex, Neighbour};
use super::cues::cues_of;
use super::judgement::Judgement;
use super::{Statement, Verdict};

/// How many related statements a person takes in at a glance.
const MOST_RELATED: usize = 3;
/// Among so few statements there is little room for chance, and a verdict needs no closeness.
const HANDFUL: usize = 3;

// Of the hundreds of items in a brain, a few will read like the opposite of any new one by chance. So the less two
// statements have in common, the surer the verdict must be. These are levels of closeness, and then of log-odds.

/// Below this, what two statements share is chance.
const FAINT: f32 = 0.2;
/// From here two statements are near, if they share more than one word.
const NEAR: f32 = 0.3;
/// From here the two are on one subject.
const CLOSE: f32 = 0.4;
/// What two statements can share: a word that few others have, or more than any one word weighs.
const ONE_RARE_WORD: f32 = 0.85;
const SEVERAL_WORDS: f32 = 1.4;
/// Enough for a question about a statement that is not near.
const LIKELY: f32 = 2.0;
/// Enough to mark two close statements with nobody there to ask.
const SURE: f32 = 3.0;

/// Statements indexed by their words, so that a new one is judged only against those it could concern.
#[derive(Default)]
pub struct Catalog {
    statements: Vec<Statement>,
    by_cue: CueIndex,
    by_fingerprint: HashMap<u64, Vec<usize>>,
}

impl Neighbour {
    fn is_near(&self) -> bool {
        self.closeness >= CLOSE || (self.closeness >= NEAR && self.shared >= SEVERAL_WORDS)
    }

    /// Whether the two have enough in common for a question about this verdict.
    fn bears_out(&self, judgement: Judgement) -> bool {
        match judgement.verdict {
            Verdict::Compatible => false,
            Verdict::Same => true,
            Verdict::Similar => self.is_near(),
            Verdict::Contradicts => {
                let is_likely = self.closeness >= FAINT && judgement.odds >= LIKELY;
                self.is_near() || is_likely || judgement.is_settled_contradiction()
            }
        }
    }
}

impl Catalog {
    pub fn push(&mut self, statement: Statement) {
        self.by_cue.push(&cues_of(&statement));
        for fingerprint in statement.fingerprints() {
            self.by_fingerprint.entry(fingerprint).or_default().push(self.statements.len());
        }
        self.statements.push(statement);
    }

    /// The index and verdict of each statement that a save should ask about or skip `new` for, in their order.
    pub fn concerning(&self, new: &Statement) -> Vec<(usize, Verdict)> {
        let mut found = Vec::new();
        for neighbour in self.neighbours(new) {
            let judgement = self.judgement(neighbour, new);
            let stands_alone = judgement.verdict == Verdict::Contradicts && self.statements.len() <= HANDFUL;
            if stands_alone || neighbour.bears_out(judgement) {
                found.push((neighbour.index, judgement.verdict));
            }
        }
        found.sort_unstable_by_key(|(index, _)| *index);
        found
    }

    /// The index of each statement that `new` contradicts surely enough for a question.
    pub fn contradicted_by(&self, new: &Statement) -> impl Iterator<Item = usize> + use<> {
        self.concerning(new).into_iter().filter(|(_, verdict)| *verdict == Verdict::Contradicts).map(|(index, _)| index)
    }

    /// The index of each statement that `new` contradicts surely enough to say so unasked.
    pub fn clashing_with(&self, new: &Statement) -> impl Iterator<Item = usize> + use<> {
        let mut found = Vec::new();
        for neighbour in self.neighbours(new).into_iter().take_while(|neighbour| neighbour.closeness >= NEAR) {
            let judgement = self.judgement(neighbour, new);
            if judgement.is_settled_contradiction() || (neighbour.closeness >= CLOSE && judgement.odds >= SURE) {
                found.push(neighbour.index);
            }
        }
        found.sort_unstable();
        found.into_iter()
    }

    /// Up to three statements that are worth a look beside `new`, the nearest first, or none if none is near.
    /// A likely contradiction counts as nearer.
    pub fn related(&self, new: &Statement) -> Vec<usize> {
        /// What certainty of a contradiction adds to closeness.
        const CONTRADICTION_BONUS: f32 = 0.15;
        let mut related = Vec::new();
        let mut is_any_near = false;
        for mut neighbour in self.neighbours(new) {
            let judgement = self.judgement(neighbour, new);
            let is_suspect = judgement.verdict != Verdict::Compatible || judgement.has_dispute;
            let shares_a_word = neighbour.shared >= ONE_RARE_WORD;
            let is_near = (is_suspect && shares_a_word) || neighbour.is_near() || neighbour.bears_out(judgement);
            is_any_near |= is_near;
            neighbour.closeness += CONTRADICTION_BONUS * judgement.chance_of_contradiction();
            if is_near || neighbour.closeness >= FAINT {
                related.push(neighbour);
            }
        }
        if !is_any_near {
            return Vec::new();
        }
        related.sort_by(|first, second| second.closeness.total_cmp(&first.closeness));
        related.iter().take(MOST_RELATED).map(|neighbour| neighbour.index).collect()
    }

    /// The statements that share most with `new`, the closest first, however little that is.
    pub fn nearest(&self, new: &Statement) -> Vec<usize> {
        self.neighbours(new).iter().map(|neighbour| neighbour.index).collect()
    }

    fn judgement(&self, neighbour: Neighbour, new: &Statement) -> Judgement {
        Net::TRAINED.judgement(&self.statements[neighbour.index], new)
    }

    /// The closest first.
    fn neighbours(&self, new: &Statement) -> Vec<Neighbour> {
        let alike = new.fingerprints().filter_map(|fingerprint| self.by_fingerprint.get(&fingerprint));
        let newest_alike = alike.flat_map(|indexes| indexes.iter().rev().take(CANDIDATES_PER_CUE));
        self.by_cue.neighbours(&cues_of(new), newest_alike.copied())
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
