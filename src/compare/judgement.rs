//! Joins the rules and the classifier's odds into one verdict.

use super::alignment::Alignment;
use super::classifier::Net;
use super::{Statement, Verdict, rules};

/// The log-odds from which a pair contradicts. In cross-validation this flags about one in twenty of the other pairs.
const CONTRADICTS: f32 = -0.25;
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
}

impl Judgement {
    pub fn is_settled_contradiction(self) -> bool {
        self.odds == f32::INFINITY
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
        let settled = |verdict| Judgement { verdict, odds: f32::NEG_INFINITY, has_dispute: false };
        if old.key == new.key || old.unlinked_key.as_ref() == Some(&new.key) {
            return settled(Verdict::Same);
        }
        let pair = Alignment::new(old, new);
        if rules::plainly_contradict(&pair) {
            return Judgement { odds: f32::INFINITY, ..settled(Verdict::Contradicts) };
        }
        if rules::are_unconnected(&pair) {
            return settled(Verdict::Compatible);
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
        let odds = if could_contradict { odds.contradiction } else { f32::NEG_INFINITY };
        Judgement { verdict, odds, has_dispute: rules::dispute_a_rare_word(&pair) }
    }
}
