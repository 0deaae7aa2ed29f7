//! What each response cost, by a table of list prices.

mod litellm;
mod names;
mod rates;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use names::Name;
use rates::Timeline;
use serde::{Deserialize, Serialize};

use super::{Extent, Millis, Usage};
use crate::error::{Error, Result};
use crate::files;

pub const BUILT_IN: &str = include_str!("../../../templates/prices.json");
/// In USD.
const PER_WEB_SEARCH: f64 = 0.01;
/// The factor for a request that has to be served in the United States.
const US_ONLY: f64 = 1.1;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Prices {
    pub models: BTreeMap<String, Timeline>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Price {
    pub usd: f64,
    /// The standard rate stands in for one that is not known.
    pub is_assumed: bool,
}

impl Prices {
    /// The built-in table, brought up to date by the first of `files`. The others are the user's, and what they say
    /// of a model is all that counts for it.
    pub fn load(files: &[PathBuf]) -> Result<Self> {
        let mut prices: Prices = serde_json::from_str(BUILT_IN).expect("the built-in table is tested");
        let Some((refreshed, own)) = files.split_first() else { return Ok(prices) };
        prices.update(Self::read(refreshed)?);
        prices.drop_other_names();
        for path in own {
            prices.models.extend(Self::read(path)?.models);
        }
        Ok(prices)
    }

    /// Empty if there is no such file.
    pub fn read(path: &Path) -> Result<Self> {
        let Some(file) = files::Markdown::read(path)? else { return Ok(Self::default()) };
        let hint = r#"Write it as {"models": {"ID": {"input": 3e-6, "output": 15e-6}}}, in USD per token."#;
        serde_json::from_str(file.text.trim_start_matches(crate::text::BOM))
            .map_err(|cause| Error::new(format!("{}: {cause}", path.display())).hint(hint))
    }

    /// Takes in a newer table, and keeps every model, rate and date that it lacks.
    pub fn update(&mut self, newer: Prices) {
        for (model, timeline) in newer.models {
            match self.models.get_mut(&model) {
                Some(known) => known.update(timeline),
                None => _ = self.models.insert(model, timeline),
            }
        }
    }

    /// A download lists a model under several names. Those with its price go, so that all share its dates and tiers.
    fn drop_other_names(&mut self) {
        let is_other_name = |model: &String, timeline: &Timeline| {
            let name = Name::of(model);
            // Spellings that are as long as each other, such as `claude-4-opus`, must not drop each other.
            let is_plainer = |id: &&String| (id.len(), Reverse(*id)) < (model.len(), Reverse(model));
            let mut plainer = name.ids.iter().filter(is_plainer).filter_map(|id| self.models.get(id));
            !name.is_regional && plainer.any(|plain| plain.rates().any(|rates| rates.is_like(&timeline.first)))
        };
        let others = self.models.iter().filter(|(model, timeline)| is_other_name(model, timeline));
        for model in Vec::from_iter(others.map(|(model, _)| model.clone())) {
            self.models.remove(&model);
        }
    }

    /// At the rates of `time`. `None` for a model without a price, which is not the same as free.
    pub fn cost(&self, usage: &Usage, time: Millis) -> Option<Price> {
        let (timeline, is_regional) = match self.models.get(&usage.model) {
            Some(timeline) => (timeline, false),
            None => {
                let name = Name::of(&usage.model);
                (name.ids.iter().find_map(|id| self.models.get(id))?, name.is_regional)
            }
        };
        let standard = timeline.at(time);
        let long = standard.long_for(usage.tokens.prompt());
        // A total does not say how long each of its prompts was.
        let is_total = usage.extent == Extent::Total;
        let rates = long.filter(|_| !is_total).unwrap_or(standard);
        let tier_factor = standard.factor_for(usage.tier);
        let region_factor = match (is_regional, usage.us_only) {
            (true, _) => standard.regional_multiplier.unwrap_or(1.0),
            (false, true) => US_ONLY,
            (false, false) => 1.0,
        };
        let for_tokens = tier_factor.unwrap_or(1.0) * region_factor * rates.cost(usage);
        Some(Price {
            usd: for_tokens + PER_WEB_SEARCH * usage.web_searches as f64,
            is_assumed: tier_factor.is_none() || (is_total && long.is_some()),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::transcript::{Tier, Tokens};

    fn built_in() -> Prices {
        Prices::load(&[]).unwrap()
    }

    fn input(model: &str, input: u64) -> Usage {
        Usage { model: model.into(), tokens: Tokens { input, ..Tokens::default() }, ..Usage::default() }
    }

    /// In USD for a million tokens of the prompt, at noon on `day`.
    fn rate(prices: &Prices, usage: &Usage, day: &str) -> Option<f64> {
        let time = crate::text::time::parse(&format!("{day}T12:00:00Z")).unwrap().timestamp_millis();
        let per_token = prices.cost(usage, time)?.usd / usage.tokens.prompt() as f64;
        Some((per_token * 1e10).round() / 1e4)
    }

    #[test]
    fn a_response_is_priced_by_its_length_tier_and_cache_life() {
        let prices = built_in();
        let rate = |usage| rate(&prices, &usage, "2026-06-01");
        let tokens = Tokens { cache_write: 1000, ..Tokens::default() };
        assert_eq!(rate(Usage { tokens, cache_write_1h: 1000, ..input("claude-opus-4-5", 0) }), Some(10.0));
        assert_eq!(rate(input("claude-sonnet-4-5", 200_000)), Some(3.0));
        assert_eq!(rate(input("claude-sonnet-4-5", 200_001)), Some(6.0));
        assert_eq!(rate(Usage { tier: Tier::Fast, ..input("claude-opus-4-6", 1000) }), Some(30.0));
        assert_eq!(rate(Usage { tier: Tier::Fast, ..input("gpt-5.5", 1000) }), Some(12.5));
        assert_eq!(rate(Usage { tier: Tier::Flex, ..input("gpt-5.5", 1000) }), Some(2.5));
    }

    #[test]
    fn a_rate_that_is_not_known_is_said_to_be_assumed() {
        let is_assumed = |usage| built_in().cost(&usage, 1).unwrap().is_assumed;
        assert!(is_assumed(Usage { tier: Tier::Fast, ..input("gpt-5-codex", 1000) }));
        assert!(!is_assumed(Usage { extent: Extent::Total, ..input("gpt-5.5", 1000) }));
        let long_total = Usage { extent: Extent::Total, ..input("gpt-5.5", 900_000) };
        assert_eq!(rate(&built_in(), &long_total, "2026-06-01"), Some(5.0));
        assert!(is_assumed(long_total));
    }

    #[test]
    fn a_response_costs_the_price_of_its_day() {
        let on = |model, day| rate(&built_in(), &input(model, 1000), day).unwrap();
        assert_eq!(["2026-12-31", "2027-01-01"].map(|day| on("gemini-3.8-flash", day)), [0.75, 1.5]);
        assert_eq!(["2026-08-20", "2026-08-21", "2026-12-01"].map(|day| on("gpt-5.6-sol", day)), [5.0, 4.0, 5.0]);
    }

    #[test]
    fn a_model_is_known_by_each_name_that_is_sure_and_by_no_other() {
        let prices = built_in();
        for (name, expected) in [
            ("claude-opus-4-5-20251101", Some(5.0)),
            ("claude-opus-4-6[1m]", Some(5.0)),
            ("anthropic.claude-opus-4-6-v1", Some(5.0)),
            ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", Some(3.0)),
            ("eu.anthropic.claude-sonnet-4-5-20250929-v1:0", Some(3.3)),
            ("arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-sonnet-4-20250514-v1:0", Some(3.0)),
            ("claude-haiku-4-5@20251001", Some(1.0)),
            ("vertex_ai/claude-3-5-sonnet-v2@20241022", Some(3.0)),
            ("openrouter/anthropic/claude-3.7-sonnet", Some(3.0)),
            ("claude-sonnet-4.5", Some(3.0)),
            ("claude-4.5-opus-high-thinking", Some(5.0)),
            ("claude-4-opus", Some(15.0)),
            ("copilot/gpt-4o", Some(2.5)),
            ("openai/gpt-4o-2024-05-13", Some(5.0)),
            ("GPT-5-high", Some(1.25)),
            ("models/gemini-2.5-flash", Some(0.3)),
            ("claude-opus-4-99", None),
            ("claude-opus-4.6-fast", None),
            ("us-gov.anthropic.claude-sonnet-4-5-20250929-v1:0", None),
            ("arn:aws:bedrock:us-east-1:1:application-inference-profile/a1b2", None),
            ("custom:gpt-5", None),
            ("custom:openai/gpt-5", None),
            ("openai/gpt-5:free", None),
            ("gpt-5.3-codex-spark", None),
            ("aide-gpt-5", None),
            ("sonnet", None),
            ("copilot/auto", None),
            ("", None),
        ] {
            assert_eq!(rate(&prices, &input(name, 1000), "2026-06-01"), expected, "{name}");
        }
    }

    #[test]
    fn a_newer_table_changes_what_it_names_and_keeps_the_rest() {
        let entry = |input: f64| json!({"input_cost_per_token": input, "output_cost_per_token": 5.0 * input});
        let mut scheduled = entry(1e-6);
        scheduled["input_cost_per_token_priority"] = json!(3e-6);
        scheduled["scheduled_pricing"] =
            json!([{"effective_at": "2027-03-01T08:00:00Z", "input_cost_per_token": 2e-6}]);
        let table = json!({
            "claude-sonnet-4-5": entry(2e-6), "claude-opus-4-6": entry(4e-6), "gemini-3.8-flash": entry(7.5e-7),
            "gemini-3.7-flash": entry(2e-6), "claude-opus-4-6-20260205": entry(4e-6), "new": scheduled, "blank": entry(0.0),
        });
        let mut prices = built_in();
        prices.update(Prices::from_litellm(&table));
        prices.drop_other_names();
        let rate = |usage, day| rate(&prices, &usage, day);

        assert_eq!(rate(input("claude-sonnet-4-5", 1000), "2027-01-02"), Some(2.0));
        assert_eq!(rate(input("claude-sonnet-4-5", 300_000), "2027-01-02"), Some(6.0));
        for name in ["claude-opus-4-6", "claude-opus-4-6-20260205"] {
            assert_eq!(rate(Usage { tier: Tier::Fast, ..input(name, 1000) }, "2027-01-02"), Some(24.0));
        }
        // One entry is out of date, and the other has a price that is new.
        assert_eq!(rate(input("gemini-3.8-flash", 1000), "2027-01-02"), Some(1.5));
        assert_eq!(rate(input("gemini-3.7-flash", 1000), "2027-01-02"), Some(2.0));
        assert_eq!(rate(input("gemini-3.7-flash", 1000), "2026-12-02"), Some(0.75));
        assert_eq!(rate(Usage { tier: Tier::Fast, ..input("new", 1000) }, "2027-02-28"), Some(3.0));
        assert_eq!(rate(input("new", 1000), "2027-03-01"), Some(2.0));
        assert_eq!(rate(input("blank", 1000), "2027-01-02"), None);
    }
}
