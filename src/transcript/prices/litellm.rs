//! Reads LiteLLM's table of prices.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Prices;
use super::rates::{Change, Rates, Timeline};
use crate::text::word_list::is_listed;

/// The lengths of prompt, in thousands of tokens, above which the table may have other rates.
const LONG_PROMPT_TIERS: [u64; 3] = [100, 200, 272];
/// The table has these makers' own rates under their names. Any other prefix is a reseller's.
const MAKERS: &str = "moonshot xai zai";

impl Prices {
    pub fn from_litellm(table: &Value) -> Self {
        let mut models = BTreeMap::new();
        for (id, entry) in table.as_object().into_iter().flatten() {
            let id = match id.split_once('/') {
                Some((maker, id)) if is_listed(maker, MAKERS) && !id.contains('/') => id,
                None if id != "sample_spec" => id,
                _ => continue,
            };
            let entry = entry["alias_of"].as_str().map_or(entry, |other| &table[other]);
            models.extend(timeline_of(entry).map(|timeline| (id.to_owned(), timeline)));
        }
        Self { models }
    }
}

/// The table writes 0 where it knows no price. A scheduled change names only the fields that change.
fn timeline_of(entry: &Value) -> Option<Timeline> {
    let first = all_rates_of(entry).filter(|rates| rates.input > 0.0 || rates.output > 0.0)?;
    let mut current = entry.clone();
    let mut changes = Vec::new();
    for change in entry["scheduled_pricing"].as_array().into_iter().flatten() {
        let Some(from) = change["effective_at"].as_str().and_then(|time| time.parse().ok()) else { continue };
        current.as_object_mut()?.extend(change.as_object()?.clone());
        changes.extend(all_rates_of(&current).map(|rates| Change { from, rates }));
    }
    Some(Timeline { first, changes })
}

fn all_rates_of(entry: &Value) -> Option<Rates> {
    let rates = rates_of(entry, "")?;
    let factor = |tier: &str| {
        let in_tier = entry[format!("input_cost_per_token_{tier}")].as_f64()?;
        (rates.input > 0.0).then(|| in_tier / rates.input)
    };
    let long = LONG_PROMPT_TIERS.into_iter().find_map(|thousands| {
        let rates = rates_of(entry, &format!("_above_{thousands}k_tokens"))?;
        Some(Box::new(Rates { above: Some(thousands * 1000), ..rates }))
    });
    Some(Rates {
        fast_multiplier: entry["provider_specific_entry"]["fast"].as_f64().or(factor("priority")),
        ultrafast_multiplier: factor("ultrafast"),
        flex_multiplier: factor("flex"),
        long,
        ..rates
    })
}

/// From the fields whose names end in `suffix`.
fn rates_of(entry: &Value, suffix: &str) -> Option<Rates> {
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
