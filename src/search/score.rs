//! How well a passage, and the item or session that it belongs to, answers a query.
//!
//! Every ranking signal is weighed here. To add one, give [`Evidence`] a field and use it in [`Evidence::score`].
//! The compiler then points to the places in `rank.rs` that must fill it in.

use super::passage::Kind;

/// BM25's parameters: how soon repeats of a term stop counting, and how much a passage's length counts against it.
const K1: f32 = 0.9;
const B: f32 = 0.4;
/// A fixed length in place of the corpus's average, so that a score never depends on deleted text.
const USUAL_LENGTH: f32 = 80.0;

/// A passage that waits for its vector is taken to have this cosine if it has every word of the query.
const ASSUMED_COSINE: f32 = 0.5;
/// Commands and tool output name things without saying anything about them.
const ACTIVITY_STANDING: f32 = 0.85;
/// What a sure match gains, as a share of its score, for being a decision, pattern or gotcha.
const ITEM_BONUS: f32 = 1.5;
/// The same for other text that someone confirmed.
const CONFIRMED_BONUS: f32 = 1.2;
/// A passage seldom states its own date, so the words of a date in the query would not find it.
const NAMED_PERIOD_CREDIT: f32 = 0.3;

/// A session that returns to the subject is more likely about it than one that mentions it once.
const SECOND_PASSAGE_WEIGHT: f32 = 0.1;
/// The words of a query may be spread over several passages of the session that answers it.
const GROUP_COVERAGE_WEIGHT: f32 = 0.2;
/// Words that stand together as they do in the query are probably the phrase that was meant.
const PROXIMITY_WEIGHT: f32 = 0.3;
/// Tool output scores this much more than the best passage that lacks a word of the query.
const RAW_LEAD: f32 = 0.01;
/// What such a passage is taken to score when there is none.
const USUAL_PARTIAL_SCORE: f32 = 0.5;

/// Nobody has confirmed a note, so it goes behind what is saved and answers as well.
const UNSAVED_STANDING: f32 = 0.9;

/// What is known of one passage: the ranking signals.
#[derive(Debug, Clone, Copy, Default)]
pub struct Evidence {
    /// BM25 over the sum of the query's weights: about 1 when every word occurs once.
    pub keywords: f32,
    /// The share of that sum which it matches at all.
    pub coverage: f32,
    /// Its cosine with the query, if both have a vector.
    pub meaning: Option<f32>,
    pub kind: Kind,
    /// It matched by the words of the item that it replaced.
    pub is_alias: bool,
    /// It is from the day or month that the query names.
    pub in_named_period: bool,
}

impl Evidence {
    /// The passage's score. This runs for every passage that matches, so it must stay cheap.
    pub fn score(&self, uses_meaning: bool) -> f32 {
        let meaning = if uses_meaning { self.meaning.unwrap_or(ASSUMED_COSINE * self.coverage).max(0.0) } else { 0.0 };
        let relevance = meaning + self.keywords;
        let sureness = self.coverage.max(meaning);
        let timeliness = if self.in_named_period { NAMED_PERIOD_CREDIT } else { 0.0 };
        relevance * self.standing(sureness) + timeliness
    }

    /// Confirmed knowledge outranks a conversation that answers no better. The bonus grows with the square of
    /// `sureness`, so that an item which shares a single word with the query gains next to nothing.
    fn standing(&self, sureness: f32) -> f32 {
        match self.kind {
            _ if self.is_alias => 1.0,
            Kind::Conversation => 1.0,
            Kind::Activity | Kind::Raw => ACTIVITY_STANDING,
            Kind::Decision | Kind::Pattern | Kind::Gotcha => 1.0 + ITEM_BONUS * sureness * sureness,
            _ => 1.0 + CONFIRMED_BONUS * sureness * sureness,
        }
    }

    /// Whether it matches every word of the query, allowing for rounding.
    pub fn has_every_word(&self) -> bool {
        self.coverage >= 0.99
    }
}

/// A session's score from its two best passages and the share of the query that all of them cover.
pub fn of_group(best: f32, second: f32, coverage: f32) -> f32 {
    best + SECOND_PASSAGE_WEIGHT * second + GROUP_COVERAGE_WEIGHT * coverage
}

/// The credit for the share of neighbouring query words that are neighbours in the passage too.
/// It needs the passage's text, so only the best few candidates get it.
pub fn of_proximity(share: f32) -> f32 {
    PROXIMITY_WEIGHT * share
}

/// The score of what a raw scan found, given that of the best passage that lacks a word of the query.
pub fn of_tool_output(best_partial: Option<f32>) -> f32 {
    best_partial.unwrap_or(USUAL_PARTIAL_SCORE) + RAW_LEAD
}

/// The score of an unsaved note, given the one that it would have in the brain.
pub fn of_unsaved(as_if_saved: f32) -> f32 {
    UNSAVED_STANDING * as_if_saved
}

/// As a hit shows it.
pub fn rounded(score: f32) -> f32 {
    (score * 1e4).round() / 1e4
}

/// BM25's weight for a term that occurs in `holding` of `passages`: the rarer, the higher.
pub fn idf(passages: u64, holding: usize) -> f32 {
    (1.0 + ((passages as f32 - holding as f32).max(0.0) + 0.5) / (holding as f32 + 0.5)).ln()
}

/// BM25's credit for a term that occurs `count` times among `length` tokens.
pub fn saturation(count: u32, length: u32) -> f32 {
    count as f32 * (K1 + 1.0) / (count as f32 + K1 * (1.0 - B + B * length as f32 / USUAL_LENGTH))
}

/// The cosine below which a passage that shares no word with the query is noise, given all of the query's cosines.
pub fn chance_level(cosines: impl ExactSizeIterator<Item = f32> + Clone) -> f32 {
    /// Some models call everything close, which shows in a mean above this.
    const HIGH_MEAN: f32 = 0.5;
    const ENOUGH_FOR_A_MEAN: f32 = 10.0;
    /// The best of many unrelated passages is closer than the best of a few, so the level rises with their number.
    const LEVEL_FOR_ONE: f32 = 0.2;
    const RISE_PER_TENFOLD: f32 = 0.035;
    const MOST_TENFOLDS: f32 = 4.5;

    let count = cosines.len().max(1) as f32;
    let mean = cosines.clone().sum::<f32>() / count;
    if mean > HIGH_MEAN && count >= ENOUGH_FOR_A_MEAN {
        let variance = cosines.map(|cosine| (cosine - mean).powi(2)).sum::<f32>() / count;
        return mean + variance.sqrt();
    }
    LEVEL_FOR_ONE + RISE_PER_TENFOLD * count.log10().min(MOST_TENFOLDS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score_of(kind: Kind, coverage: f32) -> f32 {
        Evidence { keywords: coverage, coverage, kind, ..Evidence::default() }.score(false)
    }

    #[test]
    fn confirmed_text_wins_only_where_it_matches_about_as_well() {
        let kinds = [Kind::Decision, Kind::Session, Kind::Conversation, Kind::Activity];
        assert!(kinds.map(|kind| score_of(kind, 1.0)).is_sorted_by(|higher, lower| higher > lower));
        assert!(score_of(Kind::Decision, 0.3) < score_of(Kind::Conversation, 0.5));
    }

    #[test]
    fn chance_rises_with_the_corpus_and_with_a_model_that_calls_everything_close() {
        let level = |cosine: f32, count: usize| chance_level(std::iter::repeat_n(cosine, count));
        assert!(level(0.1, 10) < level(0.1, 10_000));
        assert!(level(0.8, 100) > 0.79);
    }
}
