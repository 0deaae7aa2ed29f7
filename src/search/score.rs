//! How well a passage, and the item or session that it belongs to, answers a query.

use super::passage::Kind;

pub fn knob(name: &str, default: f32) -> f32 {
    static K: std::sync::LazyLock<std::collections::HashMap<String, f32>> = std::sync::LazyLock::new(|| {
        std::env::vars().filter_map(|(k, v)| Some((k.strip_prefix("K_")?.to_owned(), v.parse().ok()?))).collect()
    });
    K.get(name).copied().unwrap_or(default)
}

/// A fixed length in place of the corpus's average, so that a score never depends on deleted text.
const USUAL_LENGTH: f32 = 80.0;

pub fn idf(passages: u64, holding: usize) -> f32 {
    (1.0 + ((passages as f32 - holding as f32).max(0.0) + 0.5) / (holding as f32 + 0.5)).ln()
}

/// BM25's credit for a term that occurs `count` times among `length` tokens.
pub fn saturation(count: u32, length: u32) -> f32 {
    let (k1, b) = (0.9, 0.4);
    count as f32 * (k1 + 1.0) / (count as f32 + k1 * (1.0 - b + b * length as f32 / USUAL_LENGTH))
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

/// Below this cosine, a passage that shares no word with the query is noise.
pub const RELATED: f32 = 0.25;

impl Evidence {
    pub fn score(&self, hybrid: bool) -> f32 {
        let (base, sureness) = match self.meaning {
            _ if !hybrid => (self.keywords, self.coverage),
            // A passage that waits for its vector is taken to mean what its words say.
            meaning => {
                let meaning = meaning.unwrap_or(0.5 * self.coverage).max(0.0);
                (knob("SEM", 1.0) * meaning + self.keywords.powf(knob("POW", 1.5)), self.coverage.max(meaning))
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
        base * standing + if self.in_period { knob("DATE", 0.3) } else { 0.0 }
    }
}

/// A session's score from its two best passages and the share of the query that all of them cover.
pub fn of_group(best: f32, second: f32, coverage: f32) -> f32 {
    best + knob("SECOND", 0.1) * second + knob("COVER", 0.2) * coverage
}

/// The credit for the share of neighbouring query words that are neighbours in the passage too.
pub fn of_proximity(share: f32) -> f32 {
    knob("PROX", 0.3) * share
}
