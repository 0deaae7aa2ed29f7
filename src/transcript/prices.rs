//! What each response cost, by a table of list prices.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Usage;
use crate::error::{Error, Result};
use crate::files;

pub const BUILT_IN: &str = include_str!("../../templates/prices.json");
/// In USD.
const PER_WEB_SEARCH: f64 = 0.01;
/// The factor for a request that has to be served in the United States.
const US_ONLY: f64 = 1.1;
/// A cache write that lasts an hour costs this many times the input, unless the table says otherwise.
const HOUR_CACHE_FACTOR: f64 = 2.0;
/// The lengths of prompt, in thousands of tokens, above which LiteLLM's table may have other rates.
const LONG_PROMPT_TIERS: [u64; 3] = [100, 200, 272];

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Prices {
    pub models: BTreeMap<String, Rates>,
}

/// USD per token.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Rates {
    input: f64,
    output: f64,
    cache_read: Option<f64>,
    cache_write: Option<f64>,
    cache_write_1h: Option<f64>,
    fast_multiplier: Option<f64>,
    /// The rates for every token of a request whose prompt is longer than their `above`.
    long: Option<Box<Rates>>,
    above: Option<u64>,
}

impl Rates {
    /// From the fields of an entry in LiteLLM's table whose names end in `suffix`.
    fn from_litellm(entry: &Value, suffix: &str) -> Option<Self> {
        let rate = |name: &str| entry[format!("{name}{suffix}")].as_f64();
        Some(Rates {
            input: rate("input_cost_per_token")?,
            output: rate("output_cost_per_token")?,
            cache_read: rate("cache_read_input_token_cost"),
            cache_write: rate("cache_creation_input_token_cost"),
            cache_write_1h: rate("cache_creation_input_token_cost_above_1hr"),
            ..Rates::default()
        })
    }

    fn long_from_litellm(entry: &Value) -> Option<Self> {
        LONG_PROMPT_TIERS.into_iter().find_map(|thousands| {
            let rates = Rates::from_litellm(entry, &format!("_above_{thousands}k_tokens"))?;
            Some(Rates { above: Some(thousands * 1000), ..rates })
        })
    }

    fn for_prompt_of(&self, tokens: u64) -> &Rates {
        self.long.as_deref().filter(|long| long.above.is_some_and(|above| tokens > above)).unwrap_or(self)
    }
}

impl Prices {
    /// The built-in table, with each of `overrides` that exists laid over it.
    pub fn load(overrides: &[impl AsRef<Path>]) -> Result<Self> {
        let mut prices: Prices = serde_json::from_str(BUILT_IN).expect("the built-in table is tested");
        for path in overrides.iter().map(AsRef::as_ref) {
            let Some(file) = files::Markdown::read(path)? else { continue };
            let hint = r#"Write it as {"models": {"ID": {"input": 3e-6, "output": 15e-6}}}, in USD per token."#;
            let own: Prices = serde_json::from_str(file.text.trim_start_matches(crate::text::BOM))
                .map_err(|cause| Error::new(format!("{}: {cause}", path.display())).hint(hint))?;
            prices.models.extend(own.models);
        }
        Ok(prices)
    }

    /// The models that LiteLLM's table prices under a bare id; prefixed ones are resellers' rates.
    pub fn from_litellm(table: &Value, known: &Prices) -> Self {
        let mut models = BTreeMap::new();
        for (id, entry) in table.as_object().into_iter().flatten() {
            if id.contains('/') || id == "sample_spec" {
                continue;
            }
            let entry = entry["alias_of"].as_str().map_or(entry, |other| &table[other]);
            let Some(mut rates) = Rates::from_litellm(entry, "") else { continue };
            rates.long = Rates::long_from_litellm(entry).map(Box::new);
            // That table lacks it.
            rates.fast_multiplier = known.models.get(id).and_then(|old| old.fast_multiplier);
            models.insert(id.clone(), rates);
        }
        Self { models }
    }

    /// By the exact id, then the id without its date. Never by prefix: `claude-opus-4-5` is not `claude-opus-4`.
    fn rates(&self, model: &str) -> Option<&Rates> {
        let undated = |length: usize, format| {
            let (name, date) = model.split_at_checked(model.len().checked_sub(length)?)?;
            chrono::NaiveDate::parse_from_str(date, format).ok().and(self.models.get(name))
        };
        self.models
            .get(model)
            .or_else(|| undated("-20251101".len(), "-%Y%m%d"))
            .or_else(|| undated("-2025-11-01".len(), "-%Y-%m-%d"))
    }

    /// `None` for a model without a price, which is not the same as free.
    pub fn cost(&self, usage: &Usage) -> Option<f64> {
        let model = self.rates(&usage.model)?;
        let tokens = &usage.tokens;
        let rates = model.for_prompt_of(tokens.prompt());
        let for_an_hour = usage.cache_write_1h.min(tokens.cache_write);
        let parts = [
            (tokens.input, rates.input),
            (tokens.output, rates.output),
            (tokens.cache_read, rates.cache_read.unwrap_or(rates.input)),
            (tokens.cache_write - for_an_hour, rates.cache_write.unwrap_or(rates.input)),
            (for_an_hour, rates.cache_write_1h.unwrap_or(HOUR_CACHE_FACTOR * rates.input)),
        ];
        let for_tokens: f64 = parts.iter().map(|(count, rate)| *count as f64 * rate).sum();
        let speed_factor = model.fast_multiplier.filter(|_| usage.tier == super::Tier::Fast).unwrap_or(1.0);
        let region_factor = if usage.us_only { US_ONLY } else { 1.0 };
        Some(speed_factor * region_factor * for_tokens + PER_WEB_SEARCH * usage.web_searches as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transcript::Tokens;

    fn cost(model: &str, input: u64, cache_write_1h: u64) -> Option<f64> {
        let usage = Usage {
            model: model.into(),
            tokens: Tokens { input, cache_write: cache_write_1h, ..Tokens::default() },
            cache_write_1h,
            ..Usage::default()
        };
        Prices::load(&[] as &[&Path]).unwrap().cost(&usage).map(|usd| (usd * 1e6).round() / 1e6)
    }

    #[test]
    fn a_response_is_priced_by_its_model_tier_and_cache_life() {
        assert_eq!(cost("claude-opus-4-5-20251101", 1000, 1000), Some(0.015));
        assert_eq!(
            (cost("claude-sonnet-4-5", 200_000, 0), cost("claude-sonnet-4-5", 200_001, 0)),
            (Some(0.6), Some(1.200006))
        );
        assert_eq!(cost("claude-opus-4-99", 1000, 0), None);
    }
}
