//! What a session spent, minute by minute, and why that may not be exact.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::exchange::{APPROVAL, Answer};
use super::prices::Prices;
use super::{Body, Event, Extent, Millis, Tokens, Usage};
use crate::text::dollars;

const MINUTE: Millis = 60_000;
/// Stands for the model of a turn whose tokens were not recorded.
pub const NO_MODEL: &str = "";

/// Why a cost is not exact.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    /// The agent recorded no tokens for some turn or request.
    Unrecorded,
    /// It recorded only some of a response's tokens.
    Partial,
    /// A model has no price.
    Unpriced,
    /// The standard rate stands in for one that is not known.
    AssumedRate,
    /// A running total was counted whole, on one day and one branch, where the session spans several.
    Undivided,
}

pub type Gaps = BTreeSet<Gap>;

/// "$1.50" if it is exact, "$1.50+" if it is not, and a word where no dollar of it is known.
pub fn in_words(usd: Option<f64>, gaps: &Gaps) -> String {
    match usd {
        Some(usd) if gaps.is_empty() => dollars(usd),
        Some(usd) => format!("{}+", dollars(usd)),
        None if gaps.contains(&Gap::Unpriced) => "unpriced".into(),
        None => "unknown".into(),
    }
}

/// What spending is summed by. They sort by time.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ModelMinute {
    /// The start of the minute, or that of the session or the switch of branch within it.
    pub start: Millis,
    pub model: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    /// `None` if none were recorded.
    pub tokens: Option<Tokens>,
    /// `None` if none of them has a price.
    pub usd: Option<f64>,
    pub gaps: Gaps,
    /// Some of it is known only as a running total.
    pub has_total: bool,
}

impl Spend {
    fn of(usage: &Usage, time: Millis, prices: &Prices) -> Self {
        let price = prices.cost(usage, time);
        let mut gaps = Gaps::new();
        gaps.extend((usage.extent == Extent::Part).then_some(Gap::Partial));
        gaps.extend(price.is_none().then_some(Gap::Unpriced));
        gaps.extend(price.is_some_and(|price| price.is_assumed).then_some(Gap::AssumedRate));
        let usd = price.map(|price| price.usd);
        Self { tokens: Some(usage.tokens), usd, gaps, has_total: usage.extent == Extent::Total }
    }

    pub fn add(&mut self, other: &Spend) {
        if let Some(tokens) = &other.tokens {
            self.tokens.get_or_insert_default().add(tokens);
        }
        if let Some(usd) = other.usd {
            *self.usd.get_or_insert_default() += usd;
        }
        self.gaps.extend(&other.gaps);
        self.has_total |= other.has_total;
    }
}

/// Collects a session's counts, and the turns that they are expected for.
#[derive(Debug, Default)]
pub struct Ledger {
    counts: Vec<Count>,
    turns: Vec<Turn>,
    /// When requests were made of which nothing else is known.
    unrecorded: Vec<Millis>,
}

#[derive(Debug)]
struct Count {
    time: Millis,
    model: String,
    extent: Extent,
    /// It is a subagent's total, which says nothing of what the session itself was billed.
    only_adds: bool,
    spend: Spend,
}

/// A prompt, and all that follows until the next.
#[derive(Debug, Default)]
struct Turn {
    started: Millis,
    /// When the agent first replied or called a tool.
    answered: Option<Millis>,
    has_count: bool,
    /// The person ran a command with `!`, which is a call that no model made.
    is_own_command: bool,
}

impl Ledger {
    pub fn add(&mut self, event: &Event, prices: &Prices) {
        let time = event.time;
        match &event.body {
            // These come in the middle of a response, which may be counted only after them.
            Body::Prompt(text) if text == APPROVAL || Answer::in_prompt(text).is_some() => {}
            Body::Prompt(text) => {
                self.turns.push(Turn { started: time, is_own_command: text.starts_with("! "), ..Turn::default() });
            }
            Body::Call(_) if self.turns.last().is_some_and(|turn| turn.is_own_command) => {}
            Body::Reply(_) | Body::Call(_) if !event.by_subagent || self.turns.is_empty() => {
                self.current_turn(time).answered.get_or_insert(time);
            }
            Body::Usage(usage) if *usage == Usage::unrecorded() => self.unrecorded.push(time),
            // A server that counts nothing answers with zeros.
            Body::Usage(usage) if usage.tokens.all() > 0 || usage.web_searches > 0 => {
                let extent = usage.extent;
                let only_adds = event.by_subagent && extent == Extent::Total;
                self.current_turn(time).has_count |= !only_adds;
                let spend = Spend::of(usage, time, prices);
                self.counts.push(Count { time, model: usage.model.clone(), extent, only_adds, spend });
            }
            _ => {}
        }
    }

    fn current_turn(&mut self, time: Millis) -> &mut Turn {
        if self.turns.is_empty() {
            self.turns.push(Turn { started: time, ..Turn::default() });
        }
        let last = self.turns.len() - 1;
        &mut self.turns[last]
    }

    /// Sums it all up. A minute is cut at each of `cuts`, and what has no time counts at `ended`.
    pub fn by_minute(self, cuts: &BTreeSet<Millis>, ended: Millis) -> BTreeMap<ModelMinute, Spend> {
        let timed = |time: Millis| if time > 0 { time } else { ended };
        let mut totalled_until: HashMap<&str, Millis> = HashMap::new();
        for total in self.counts.iter().filter(|count| count.extent == Extent::Total && !count.only_adds) {
            let until = totalled_until.entry(&total.model).or_default();
            *until = timed(total.time).max(*until);
        }

        let mut minutes: BTreeMap<ModelMinute, Spend> = BTreeMap::new();
        let mut enter = |time: Millis, model: &str, spend: &Spend| {
            let time = timed(time);
            let minute = time - time.rem_euclid(MINUTE);
            let start = cuts.range(minute..=time).next_back().copied().unwrap_or(minute);
            minutes.entry(ModelMinute { start, model: model.to_owned() }).or_default().add(spend);
        };
        for count in &self.counts {
            let is_in_total = totalled_until.get(count.model.as_str()).is_some_and(|until| count.time <= *until);
            if count.extent != Extent::Part || !is_in_total {
                enter(count.time, &count.model, &count.spend);
            }
        }
        let unknown = Spend { gaps: Gaps::from([Gap::Unrecorded]), ..Spend::default() };
        let last_total = totalled_until.values().max().copied();
        let requests = self.unrecorded.iter().copied().filter(|time| last_total.is_none_or(|until| *time > until));
        for time in requests.chain(self.uncounted_turns(last_total)) {
            enter(time, NO_MODEL, &unknown);
        }
        minutes
    }

    /// When each turn was answered that no count is of. A count may be archived long after its turn, so its time
    /// places it as well as its position does. A prompt without an answer is uncounted only if all turns are.
    fn uncounted_turns(&self, totalled_until: Option<Millis>) -> Vec<Millis> {
        if self.counts.is_empty() {
            return self.turns.iter().map(|turn| turn.answered.unwrap_or(turn.started)).collect();
        }
        let counted: BTreeSet<Millis> =
            self.counts.iter().filter(|count| !count.only_adds).map(|count| count.time).collect();
        let mut times = Vec::new();
        for (at, turn) in self.turns.iter().enumerate() {
            let next_started = self.turns.get(at + 1).map_or(Millis::MAX, |next| next.started);
            let is_counted = turn.has_count
                || counted.range(turn.started..).next().is_some_and(|time| *time < next_started)
                || totalled_until.is_some_and(|until| turn.started <= until);
            times.extend(turn.answered.filter(|_| !is_counted));
        }
        times
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(extent: Extent, input: u64, output: u64) -> Body {
        let tokens = Tokens { input, output, ..Tokens::default() };
        Body::Usage(Usage { model: "claude-haiku-4-5".into(), tokens, extent, ..Usage::default() })
    }

    /// The cost of turns that each have a prompt, a reply and these counts.
    fn cost_of(turns: &[&[Body]]) -> String {
        let prices = Prices::load(&[]).unwrap();
        let talk = [Body::Prompt("Why?".into()), Body::Reply("Because.".into())];
        let mut ledger = Ledger::default();
        for (time, body) in (1..).zip(turns.iter().flat_map(|counts| talk.iter().chain(*counts))) {
            ledger.add(&Event { key: 0, time, by_subagent: false, body: body.clone() }, &prices);
        }
        sum_of(ledger)
    }

    fn sum_of(ledger: Ledger) -> String {
        let mut whole = Spend::default();
        for spend in ledger.by_minute(&BTreeSet::new(), 0).values() {
            whole.add(spend);
        }
        in_words(whole.usd, &whole.gaps)
    }

    #[test]
    fn a_turn_without_tokens_is_unknown_and_never_free() {
        let response = [count(Extent::Response, 1_000_000, 0)];
        assert_eq!(cost_of(&[&response, &response]), "$2.00");
        assert_eq!(cost_of(&[&response, &[]]), "$1.00+");
        assert_eq!(cost_of(&[&[], &[count(Extent::Response, 0, 0)]]), "unknown");
    }

    #[test]
    fn a_subagents_total_adds_to_the_sessions_counts_and_covers_none() {
        let prices = Prices::load(&[]).unwrap();
        for (own, cost) in [(count(Extent::Part, 0, 100_000), "$1.50+"), (Body::Reply("Done.".into()), "$1.00+")] {
            let mut ledger = Ledger::default();
            let bodies = [Body::Prompt("Why?".into()), own, count(Extent::Total, 1_000_000, 0)];
            for (time, body) in (1..).zip(bodies) {
                ledger.add(&Event { key: 0, time, by_subagent: time == 3, body }, &prices);
            }
            assert_eq!(sum_of(ledger), cost);
        }
    }

    #[test]
    fn a_total_covers_the_turns_and_parts_before_it() {
        let part = count(Extent::Part, 0, 100_000);
        let total = count(Extent::Total, 1_000_000, 200_000);
        assert_eq!(cost_of(&[std::slice::from_ref(&part)]), "$0.50+");
        assert_eq!(cost_of(&[&[], &[part.clone(), total.clone()]]), "$2.00");
        assert_eq!(cost_of(&[&[total], &[part]]), "$2.50+");
    }
}
