//! How well a passage, and the item or session that it belongs to, answers a query.

use super::passage::Kind;

/// BM25's parameters.
const K1: f32 = 0.9;
const B: f32 = 0.4;
/// A fixed length in place of the corpus's average, so that a score never depends on deleted text.
const USUAL_LENGTH: f32 = 80.0;

pub fn idf(passages: u64, holding: usize) -> f32 {
    (1.0 + ((passages as f32 - holding as f32).max(0.0) + 0.5) / (holding as f32 + 0.5)).ln()
}

/// BM25's credit for a term that occurs `count` times among `length` tokens.
pub fn saturation(count: u32, length: u32) -> f32 {
    count as f32 * (K1 + 1.0) / (count as f32 + K1 * (1.0 - B + B * length as f32 / USUAL_LENGTH))
}

/// What is known of one passage.
#[derive(Debug, Clone, Copy, Default)]
pub struct Evidence {
    /// BM25 over the sum of the query's weights: about 1 when every word occurs once.
    pub keywords: f32,
    /// The share of that sum which it matches at all.
    pub coverage: f32,
    /// Its cosine with the query, if both have a vector.
    pub meaning: Option<f32>,
    pub kind: Kind,
    pub is_alias: bool,
    pub in_period: bool,
}

/// The cosine below which a passage that shares no word with the query is noise, given all of the query's cosines.
/// The best of many unrelated passages is closer than the best of a few, and some models call everything close.
pub fn chance_level(cosines: impl ExactSizeIterator<Item = f32> + Clone) -> f32 {
    let count = cosines.len().max(1) as f32;
    let mean = cosines.clone().sum::<f32>() / count;
    let spread = (cosines.map(|cosine| (cosine - mean).powi(2)).sum::<f32>() / count).sqrt();
    let by_size = 0.2 + 0.035 * count.log10().min(4.5);
    if mean > 0.5 && count >= 10.0 { mean + spread } else { by_size }
}

impl Evidence {
    pub fn score(&self, hybrid: bool) -> f32 {
        let (base, sureness) = match self.meaning {
            _ if !hybrid => (self.keywords, self.coverage),
            // A passage that waits for its vector is taken to mean what its words say.
            meaning => {
                let meaning = meaning.unwrap_or(0.5 * self.coverage).max(0.0);
                (meaning + self.keywords, self.coverage.max(meaning))
            }
        };
        // Confirmed knowledge outranks chatter that answers no better.
        let standing = match self.kind {
            _ if self.is_alias => 1.0,
            Kind::Conversation => 1.0,
            Kind::Activity | Kind::Raw => 0.85,
            Kind::Decision | Kind::Pattern | Kind::Gotcha => 1.0 + 1.5 * sureness * sureness,
            _ => 1.0 + 1.2 * sureness * sureness,
        };
        base * standing + if self.in_period { 0.3 } else { 0.0 }
    }
}

/// A session's score from its two best passages and the share of the query that all of them cover.
pub fn of_group(best: f32, second: f32, coverage: f32) -> f32 {
    best + 0.1 * second + 0.2 * coverage
}

/// The credit for the share of neighbouring query words that are neighbours in the passage too.
pub fn of_proximity(share: f32) -> f32 {
    0.3 * share
}
