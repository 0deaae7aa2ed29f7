//! One model's rates, and how they changed.

use chrono::{DateTime, NaiveDate, NaiveTime, Utc};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::transcript::{Millis, Tier, Usage};

/// A cache write that lasts an hour costs this many times the input, unless the table says otherwise.
const HOUR_CACHE_FACTOR: f64 = 2.0;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Timeline {
    /// Until the first change.
    #[serde(flatten)]
    pub(super) first: Rates,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) changes: Vec<Change>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Change {
    #[serde(deserialize_with = "day_or_time")]
    pub from: DateTime<Utc>,
    #[serde(flatten)]
    pub rates: Rates,
}

/// USD per token.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Rates {
    pub input: f64,
    pub output: f64,
    pub cache_read: Option<f64>,
    pub cache_write: Option<f64>,
    pub cache_write_1h: Option<f64>,
    pub fast_multiplier: Option<f64>,
    pub ultrafast_multiplier: Option<f64>,
    pub flex_multiplier: Option<f64>,
    /// For a cloud's endpoint that keeps to one region.
    pub regional_multiplier: Option<f64>,
    /// The rates for every token of a request whose prompt is longer than their `above`.
    pub long: Option<Box<Rates>>,
    pub above: Option<u64>,
}

/// A day starts at midnight, UTC.
fn day_or_time<'de, D: Deserializer<'de>>(source: D) -> Result<DateTime<Utc>, D::Error> {
    let text = String::deserialize(source)?;
    let day = text.parse::<NaiveDate>().map(|day| day.and_time(NaiveTime::MIN).and_utc());
    day.or_else(|_| text.parse()).map_err(|_| D::Error::custom(format!("`{text}` is no date such as 2027-01-01")))
}

impl Timeline {
    /// A record without a time gets the first rates.
    pub(super) fn at(&self, time: Millis) -> &Rates {
        let past = self.changes.iter().filter(|change| change.from.timestamp_millis() <= time);
        past.max_by_key(|change| change.from).map_or(&self.first, |change| &change.rates)
    }

    pub(super) fn rates(&self) -> impl Iterator<Item = &Rates> {
        std::iter::once(&self.first).chain(self.changes.iter().map(|change| &change.rates))
    }

    /// Takes in what a newer table says of the model.
    ///
    /// That table's first rates have no date. They are those of the last period before its first change, unless
    /// they are the very rates of an earlier period: then the table is behind, and only adds to that period.
    pub(super) fn update(&mut self, newer: Timeline) {
        let first_change = newer.changes.iter().map(|change| change.from).min();
        self.changes.sort_by_key(|change| change.from);
        let earlier = self.changes.iter_mut().filter(|change| first_change.is_none_or(|first| change.from < first));
        let mut periods: Vec<&mut Rates> = earlier.map(|change| &mut change.rates).collect();
        periods.insert(0, &mut self.first);
        let at = periods.iter().rposition(|rates| rates.is_like(&newer.first)).unwrap_or(periods.len() - 1);
        *periods[at] = newer.first.completed_by(periods[at]);

        for Change { from, rates } in newer.changes {
            let rates = rates.completed_by(self.at(from.timestamp_millis()));
            self.changes.retain(|change| change.from != from);
            self.changes.push(Change { from, rates });
        }
    }
}

impl Rates {
    pub fn is_like(&self, other: &Rates) -> bool {
        self.input == other.input && self.output == other.output
    }

    /// With the rates of `known` in place of those that it lacks.
    pub fn completed_by(self, known: &Rates) -> Rates {
        Rates {
            input: self.input,
            output: self.output,
            cache_read: self.cache_read.or(known.cache_read),
            cache_write: self.cache_write.or(known.cache_write),
            cache_write_1h: self.cache_write_1h.or(known.cache_write_1h),
            fast_multiplier: self.fast_multiplier.or(known.fast_multiplier),
            ultrafast_multiplier: self.ultrafast_multiplier.or(known.ultrafast_multiplier),
            flex_multiplier: self.flex_multiplier.or(known.flex_multiplier),
            regional_multiplier: self.regional_multiplier.or(known.regional_multiplier),
            long: match (self.long, &known.long) {
                (Some(long), Some(known)) => Some(Box::new(long.completed_by(known))),
                (long, known) => long.or_else(|| known.clone()),
            },
            above: self.above.or(known.above),
        }
    }

    /// The rates for long prompts, if one of this size is long.
    pub fn long_for(&self, prompt: u64) -> Option<&Rates> {
        self.long.as_deref().filter(|long| long.above.is_some_and(|above| prompt > above))
    }

    pub fn factor_for(&self, tier: Tier) -> Option<f64> {
        match tier {
            Tier::Standard => Some(1.0),
            Tier::Fast => self.fast_multiplier,
            Tier::Ultrafast => self.ultrafast_multiplier,
            Tier::Flex => self.flex_multiplier,
        }
    }

    /// Of the tokens alone, in the standard tier.
    pub fn cost(&self, usage: &Usage) -> f64 {
        let tokens = &usage.tokens;
        let for_an_hour = usage.cache_write_1h.min(tokens.cache_write);
        let parts = [
            (tokens.input, self.input),
            (tokens.output, self.output),
            (tokens.cache_read, self.cache_read.unwrap_or(self.input)),
            (tokens.cache_write - for_an_hour, self.cache_write.unwrap_or(self.input)),
            (for_an_hour, self.cache_write_1h.unwrap_or(HOUR_CACHE_FACTOR * self.input)),
        ];
        parts.iter().map(|(count, rate)| *count as f64 * rate).sum()
    }
}
