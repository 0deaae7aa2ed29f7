//! Finds the live item that a new one repeats in other words, with the local model.

use std::collections::HashMap;

use crate::compare::{SAME_MEANING, Statement};
use crate::models::embed::{self, Embedder};
use crate::plan::{Record, View};
use crate::project::Project;

/// Only the items that share most words with a new one are embedded, so the cost does not grow with the brain.
const CANDIDATES: usize = 6;

/// The text of each new item that has a twin, with the twin's. There are none without the model.
pub fn find(project: &Project, view: &View, record: &Record) -> HashMap<String, String> {
    let mut twins = HashMap::new();
    let Ok(embedder) = Embedder::local(&project.env.sidecar.models()) else { return twins };
    let live: Vec<&str> = view.document.live_texts().collect();
    for new in record.items() {
        let nearest = view.catalog().nearest(&Statement::new(&new.text));
        let candidates: Vec<&str> = nearest.into_iter().take(CANDIDATES).map(|index| live[index]).collect();
        if let Some(twin) = same_in_meaning(&embedder, &new.text, &candidates) {
            twins.insert(new.text.clone(), twin.to_owned());
        }
    }
    twins
}

/// The candidate that is closest in meaning to `new`, if it is close enough to say the same.
fn same_in_meaning<'a>(embedder: &Embedder, new: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let mut texts = vec![new.to_owned()];
    texts.extend(candidates.iter().map(|text| text.to_string()));
    let vectors = embedder.embed(&texts).ok()?;
    let (new_vector, candidate_vectors) = vectors.split_first()?;
    let mut best = None;
    let mut to_beat = SAME_MEANING;
    for (candidate, vector) in candidates.iter().zip(candidate_vectors) {
        let closeness = embed::cosine(new_vector, vector);
        if closeness >= to_beat {
            best = Some(*candidate);
            to_beat = closeness;
        }
    }
    best
}
