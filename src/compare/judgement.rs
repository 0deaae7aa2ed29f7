//! Joins the rules and the classifier's odds into one verdict.

use super::alignment::{Alignment, Side};
use super::classifier::Net;
use super::{Statement, Verdict, rules};

/// The log-odds from which a pair contradicts. In cross-validation this flags about one in eighteen of the other pairs.
const CONTRADICTS: f32 = -0.3;
/// The log-odds from which a pair repeats. About one in a hundred of the other pairs gets there.
const REPEATS: f32 = -0.5;

/// A verdict, and how sure it is.
#[derive(Debug, Clone, Copy)]
pub struct Judgement {
    pub verdict: Verdict,
    /// The log-odds of a contradiction, which are infinite where a rule settles it.
    pub odds: f32,
    /// One rejects a rare word that the other affirms.
    pub has_dispute: bool,
    /// The two open with the same words, which name something.
    pub opens_alike: bool,
    /// The log-odds that the two are on different subjects.
    pub unrelated: f32,
    /// How many words of weight the two share. They are not counted where a rule has found the two to be tied.
    pub shared_words: Option<usize>,
}

impl Judgement {
    pub fn is_settled_contradiction(self) -> bool {
        self.odds == f32::INFINITY
    }

    /// Whether the two share a single word, and show no sign of clashing or repeating.
    pub fn rests_on_one_word(self) -> bool {
        /// A chance of a contradiction that is too small to tie two statements.
        const REMOTE: f32 = 0.1;
        let is_suspect =
            self.verdict != Verdict::Compatible || self.has_dispute || self.chance_of_contradiction() > REMOTE;
        self.shared_words == Some(1) && !is_suspect && !self.opens_alike
    }

    pub fn chance_of_contradiction(self) -> f32 {
        1.0 / (1.0 + (-self.odds).exp())
    }
}

impl Net<'_> {
    /// As [`judge`](super::judge), with these weights.
    pub fn judge(&self, old: &Statement, new: &Statement) -> Verdict {
        self.judgement(old, new).verdict
    }

    pub(super) fn judgement(&self, old: &Statement, new: &Statement) -> Judgement {
        // The same words may hold under one heading and not under another.
        if let (Some(ours), Some(theirs)) = (&old.headed, &new.headed)
            && ours.subject != theirs.subject
        {
            return self.judgement(&ours.whole, &theirs.whole);
        }
        let settled = |verdict| Judgement {
            verdict,
            odds: f32::NEG_INFINITY,
            has_dispute: false,
            opens_alike: false,
            unrelated: f32::NEG_INFINITY,
            shared_words: None,
        };
        if old.key == new.key || old.unlinked_key.as_ref() == Some(&new.key) {
            return settled(Verdict::Same);
        }
        let pair = Alignment::new(old, new);
        if rules::plainly_contradict(&pair) {
            return Judgement { odds: f32::INFINITY, ..settled(Verdict::Contradicts) };
        }
        if rules::are_unconnected(&pair) {
            return Judgement { unrelated: f32::INFINITY, shared_words: Some(0), ..settled(Verdict::Compatible) };
        }
        let odds = self.odds(&pair);
        let could_contradict = !rules::plainly_agree(&pair) && odds.contradiction > odds.repetition;
        let verdict = if could_contradict && odds.contradiction >= CONTRADICTS {
            Verdict::Contradicts
        } else if rules::restates(&pair) || (odds.repetition >= REPEATS && !rules::adds_a_fact(&pair)) {
            Verdict::Similar
        } else {
            Verdict::Compatible
        };
        let unrelated = odds.unrelated;
        let count_shared = |side: &Side| (side.shared & side.sets.weighty).len();
        let shared_words = Some(count_shared(&pair.old).min(count_shared(&pair.new)));
        let odds = if could_contradict { odds.contradiction } else { f32::NEG_INFINITY };
        Judgement {
            verdict,
            odds,
            has_dispute: rules::dispute_a_rare_word(&pair),
            opens_alike: rules::open_with_one_name(&pair),
            unrelated,
            shared_words,
        }
    }
}
