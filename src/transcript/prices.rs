//! What each response cost, by a table of list prices.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Usage;
use crate::error::{Error, Result};
use crate::files;

pub const BUILT_IN: &str = include_str!("../../templates/prices.json");
const PER_WEB_SEARCH: f64 = 0.01;
const US_ONLY: f64 = 1.1;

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
        let rates = |entry: &Value, tier: &str| {
            let rate = |name: &str| entry[format!("{name}{tier}")].as_f64();
            let (cache_read, cache_write) =
                (rate("cache_read_input_token_cost"), rate("cache_creation_input_token_cost"));
            let cache_write_1h = rate("cache_creation_input_token_cost_above_1hr");
            Some(Rates {
                input: rate("input_cost_per_token")?,
                output: rate("output_cost_per_token")?,
                cache_read,
                cache_write,
                cache_write_1h,
                ..Rates::default()
            })
        };
        let model = |(id, entry): (&String, &Value)| {
            let entry = entry["alias_of"].as_str().map_or(entry, |other| &table[other]);
            let long = [100, 200, 272].into_iter().find_map(|k| {
                Some(Box::new(Rates { above: Some(k * 1000), ..rates(entry, &format!("_above_{k}k_tokens"))? }))
            });
            let fast_multiplier = known.models.get(id).and_then(|old| old.fast_multiplier);
            Some((id.clone(), Rates { long, fast_multiplier, ..rates(entry, "")? }))
                .filter(|_| !id.contains('/') && id != "sample_spec")
        };
        Self { models: table.as_object().into_iter().flatten().filter_map(model).collect() }
    }

    /// By the exact id, then the id without its date. Never by prefix: `claude-opus-4-5` is not `claude-opus-4`.
    fn rates(&self, model: &str) -> Option<&Rates> {
        let undated = |length: usize, format| {
            let (name, date) = model.split_at_checked(model.len().checked_sub(length)?)?;
            chrono::NaiveDate::parse_from_str(date, format).ok().and(self.models.get(name))
        };
        self.models.get(model).or_else(|| undated(9, "-%Y%m%d")).or_else(|| undated(11, "-%Y-%m-%d"))
    }

    /// `None` for a model without a price, which is not the same as free.
    pub fn cost(&self, usage: &Usage) -> Option<f64> {
        let (model, tokens) = (self.rates(&usage.model)?, &usage.tokens);
        let rates = model
            .long
            .as_deref()
            .filter(|long| long.above.is_some_and(|above| tokens.prompt() > above))
            .unwrap_or(model);
        let for_an_hour = usage.cache_write_1h.min(tokens.cache_write);
        let parts = [
            (tokens.input, rates.input),
            (tokens.output, rates.output),
            (tokens.cache_read, rates.cache_read.unwrap_or(rates.input)),
            (tokens.cache_write - for_an_hour, rates.cache_write.unwrap_or(rates.input)),
            (for_an_hour, rates.cache_write_1h.unwrap_or(2.0 * rates.input)),
        ];
        let factor =
            model.fast_multiplier.filter(|_| usage.fast).unwrap_or(1.0) * if usage.us_only { US_ONLY } else { 1.0 };
        Some(
            factor * parts.iter().map(|(count, rate)| *count as f64 * rate).sum::<f64>()
                + PER_WEB_SEARCH * usage.web_searches as f64,
        )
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
