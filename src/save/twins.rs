//! Finds the live items that a new one repeats or touches on in other words, with the local model.

use std::collections::HashMap;

use crate::compare::{SAME_MEANING, Statement};
use crate::models::embed::{self, Embedder};
use crate::plan::save::Twins;
use crate::plan::{Record, View};
use crate::project::Project;

/// Only the items that share most words with a new one are embedded, so the cost does not grow with the brain.
const CANDIDATES: usize = 6;
/// The cosine from which two items are on one subject.
const NEAR_MEANING: f32 = 0.6;

/// The twins of each new item, by its text. There are none without the model.
pub fn find(project: &Project, view: &View, record: &Record) -> HashMap<String, Twins> {
    let mut twins = HashMap::new();
    let Ok(embedder) = Embedder::local(&project.env.sidecar.models()) else { return twins };
    let live: Vec<&str> = view.document.live_texts().collect();
    for new in record.items() {
        let nearest = view.catalog().nearest(&Statement::new(&new.text));
        let candidates: Vec<&str> = nearest.into_iter().take(CANDIDATES).map(|index| live[index]).collect();
        if let Some(found) = by_meaning(&embedder, &new.text, &candidates) {
            twins.insert(new.text.clone(), found);
        }
    }
    twins
}

/// The candidates that are near `new` in meaning, and the closest if it is close enough to say the same.
fn by_meaning(embedder: &Embedder, new: &str, candidates: &[&str]) -> Option<Twins> {
    let mut texts = vec![new.to_owned()];
    texts.extend(candidates.iter().map(|text| text.to_string()));
    let vectors = embedder.embed(&texts).ok()?;
    let (new_vector, candidate_vectors) = vectors.split_first()?;
    let mut twins = Twins::default();
    let mut to_beat = SAME_MEANING;
    for (candidate, vector) in candidates.iter().zip(candidate_vectors) {
        let closeness = embed::cosine(new_vector, vector);
        if closeness >= NEAR_MEANING {
            twins.near.push(candidate.to_string());
        }
        if closeness >= to_beat {
            twins.same = Some(candidate.to_string());
            to_beat = closeness;
        }
    }
    Some(twins)
}
