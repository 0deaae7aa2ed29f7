//! Finds the statements that a new one could concern, without judging every pair.

use foldhash::HashMap;

use super::classifier::Net;
use super::closeness::{CANDIDATES_PER_CUE, CueIndex, Neighbour};
use super::cues::cues_of;
use super::exchange::exchange_a_value;
use super::judgement::Judgement;
use super::{Statement, Verdict};

/// How many related statements a person takes in at a glance.
const MOST_RELATED: usize = 3;
/// Among so few statements there is little room for chance, and a faint closeness will do.
const HANDFUL: usize = 3;

// Of the hundreds of items in a brain, a few will read like the opposite of any new one by chance. So the less two
// statements have in common, the surer the verdict must be.

/// Below this closeness, what two statements share is chance.
const FAINT: f32 = 0.2;
/// From this closeness two statements are near, if they share more than one word.
const NEAR: f32 = 0.3;
/// From this closeness the two are on one subject.
const CLOSE: f32 = 0.4;
/// More than any one shared word weighs.
const SEVERAL_WORDS: f32 = 1.4;
/// The log-odds that are enough for a question about a statement that is not near.
const LIKELY: f32 = 1.0;
/// The log-odds that are enough to mark two close statements with nobody there to ask.
const SURE: f32 = 3.0;

// Levels of relevance, chosen by cross-validation.

/// Enough for a question about a contradiction. About one in fifty items on another topic gets there.
const WORTH_A_QUESTION: f32 = 5.5;
/// Enough to be shown as related. Three in four items on another topic have nothing that gets there.
const WORTH_A_LOOK: f32 = 3.0;
/// Enough to be shown after a statement that is worth a look.
const WORTH_A_GLANCE: f32 = 2.5;

/// Statements indexed by their words, so that a new one is judged only against those it could concern.
#[derive(Default)]
pub struct Catalog {
    net: Net<'static>,
    statements: Vec<Statement>,
    by_cue: CueIndex,
    by_fingerprint: HashMap<u64, Vec<usize>>,
}

impl Neighbour {
    fn is_near(&self) -> bool {
        self.closeness >= CLOSE || (self.closeness >= NEAR && self.shared >= SEVERAL_WORDS)
    }

    /// How likely the new statement is to bear on this one: by the words that they share, by what the net makes of
    /// their subjects, and by the chance that they clash. The weights come from a logistic fit to the training pairs.
    fn relevance(&self, judgement: Judgement) -> f32 {
        const BY_CLOSENESS: f32 = 9.0;
        const BY_SUBJECT: f32 = 0.6;
        const BY_CONTRADICTION: f32 = 4.0;
        const FOR_FEW_WORDS: f32 = 0.8;
        /// Log-odds beyond these say no more.
        const CERTAIN: f32 = 6.0;
        let one_subject = -judgement.unrelated.clamp(-CERTAIN, CERTAIN);
        let penalty = if judgement.shared_words.is_some_and(|count| count <= 1) { FOR_FEW_WORDS } else { 0.0 };
        BY_CLOSENESS * self.closeness
            + BY_SUBJECT * one_subject
            + BY_CONTRADICTION * judgement.chance_of_contradiction()
            - penalty
    }

    /// Whether the two have enough in common for a question about this verdict.
    fn bears_out(&self, judgement: Judgement) -> bool {
        match judgement.verdict {
            Verdict::Compatible => false,
            Verdict::Same => true,
            Verdict::Similar => self.is_near(),
            Verdict::Contradicts => {
                let is_likely = self.closeness >= FAINT && judgement.odds >= LIKELY;
                let is_close_enough = self.closeness >= NEAR || is_likely;
                let is_relevant = self.relevance(judgement) >= WORTH_A_QUESTION;
                judgement.is_settled_contradiction() || (is_close_enough && is_relevant)
            }
        }
    }
}

impl Catalog {
    /// With other weights than those that are built in, for cross-validation.
    pub fn judged_by(self, net: Net<'static>) -> Self {
        Catalog { net, ..self }
    }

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
            let has_few_rivals = self.statements.len() <= HANDFUL && neighbour.closeness >= FAINT;
            let stands_alone = judgement.verdict == Verdict::Contradicts && has_few_rivals;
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
        for neighbour in self.neighbours(new) {
            // Two rare values can outweigh all the rest of a short sentence, so an exchange needs no closeness.
            if neighbour.closeness < NEAR && !exchange_a_value(&self.statements[neighbour.index], new) {
                continue;
            }
            let judgement = self.judgement(neighbour, new);
            if judgement.is_settled_contradiction() || (neighbour.closeness >= CLOSE && judgement.odds >= SURE) {
                found.push(neighbour.index);
            }
        }
        found.sort_unstable();
        found.into_iter()
    }

    /// Up to three statements that are worth a look beside `new`, the most relevant first, or none if none is.
    pub fn related(&self, new: &Statement) -> Vec<usize> {
        /// What it adds to relevance that two statements give one command, or use one tool.
        const FOR_ONE_OPENING: f32 = 1.5;
        struct Candidate {
            index: usize,
            relevance: f32,
        }
        let mut candidates = Vec::new();
        for neighbour in self.neighbours(new) {
            let judgement = self.judgement(neighbour, new);
            let relevance = neighbour.relevance(judgement) + if judgement.opens_alike { FOR_ONE_OPENING } else { 0.0 };
            if relevance >= WORTH_A_GLANCE && !judgement.rests_on_one_word() {
                candidates.push(Candidate { index: neighbour.index, relevance });
            }
        }
        if candidates.iter().all(|candidate| candidate.relevance < WORTH_A_LOOK) {
            return Vec::new();
        }
        candidates.sort_by(|first, second| second.relevance.total_cmp(&first.relevance));
        candidates.iter().take(MOST_RELATED).map(|candidate| candidate.index).collect()
    }

    /// The statements that share most with `new`, the closest first, however little that is.
    pub fn nearest(&self, new: &Statement) -> Vec<usize> {
        self.neighbours(new).iter().map(|neighbour| neighbour.index).collect()
    }

    fn judgement(&self, neighbour: Neighbour, new: &Statement) -> Judgement {
        self.net.judgement(&self.statements[neighbour.index], new)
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
    fn one_shared_word_relates_nothing_and_a_shared_command_does() {
        let others = ["We use python-ulid rather than uuid for ids", "Run just cog after changing any CLI help"];
        let catalog: Catalog = others.into_iter().chain(BRAIN).collect();
        assert_eq!(catalog.related(&Statement::new("Run just lint after changing any Python file")), [1]);
        assert!(related("The pool party is in June").is_empty());
    }

    #[test]
    fn nothing_is_related_to_an_item_on_another_topic() {
        assert!(related("Icons follow the brand palette").is_empty());
        assert!(related("").is_empty());
    }
}
