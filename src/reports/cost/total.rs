//! A sum of dollars, with all that it leaves out.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;

use crate::store::catalog::IndexedSession;
use crate::text::count;
use crate::transcript::spending::{Gap, Spend, in_words};

#[derive(Debug, Default, Serialize)]
pub struct Total {
    /// `None` if there were sessions, and none of their tokens was recorded.
    pub total_usd: Option<f64>,
    pub exact: bool,
    /// Models without a price, whose tokens are not in any sum of dollars.
    pub unpriced: Vec<String>,
    /// Each reason why it is not exact.
    pub gaps: BTreeMap<Gap, Affected>,
    #[serde(skip)]
    pub(super) spend: Spend,
}

/// What has one kind of gap.
#[derive(Debug, Default, Serialize)]
pub struct Affected {
    pub sessions: usize,
    pub agents: BTreeSet<String>,
    #[serde(skip)]
    keys: HashSet<u64>,
}

impl Total {
    pub(super) fn of_nothing() -> Self {
        Self { total_usd: Some(0.0), exact: true, ..Self::default() }
    }

    pub(super) fn add(&mut self, session: &IndexedSession, model: &str, spend: &Spend) {
        self.spend.add(spend);
        self.total_usd = self.spend.tokens.map(|_| self.spend.usd.unwrap_or(0.0));
        self.exact = self.spend.gaps.is_empty();
        for gap in &spend.gaps {
            let affected = self.gaps.entry(*gap).or_default();
            if affected.keys.insert(session.key) {
                affected.sessions += 1;
                affected.agents.insert(session.agent.clone());
            }
        }
        if spend.gaps.contains(&Gap::Unpriced)
            && let Err(at) = self.unpriced.binary_search_by(|known| known.as_str().cmp(model))
        {
            self.unpriced.insert(at, model.to_owned());
        }
    }

    pub fn in_words(&self) -> String {
        in_words(self.spend.usd.or(self.exact.then_some(0.0)), &self.spend.gaps)
    }

    /// A sentence for each reason why it is not exact.
    pub fn caveats(&self) -> Vec<String> {
        let sentence = |(gap, affected): (&Gap, &Affected)| {
            let agents = Vec::from_iter(affected.agents.iter().map(String::as_str)).join(", ");
            let sessions = format!("{} ({agents})", count(affected.sessions, "session"));
            match gap {
                Gap::Unrecorded => format!("Not in that sum, as no tokens were recorded: requests of {sessions}."),
                Gap::Partial => format!("Only some of the tokens were recorded for responses of {sessions}."),
                Gap::Unpriced => format!("Not in that sum, as they have no price: {}.", self.unpriced.join(", ")),
                Gap::AssumedRate => {
                    format!("Standard rates stand in for those of another tier or of long prompts in {sessions}.")
                }
                Gap::Undivided => {
                    format!("Only a running total was recorded for {sessions}; it counts at its last update.")
                }
            }
        };
        self.gaps.iter().map(sentence).collect()
    }
}
