//! Finds the live item that a new one repeats in other words, with the local model.

use std::collections::HashMap;

use crate::compare::{SAME_MEANING, Statement};
use crate::models::embed;
use crate::models::embed::Embedder;
use crate::plan::{Record, View};
use crate::project::Project;

/// Only the items that share most words with a new one are embedded, so the cost does not grow with the brain.
const CANDIDATES: usize = 6;

/// The text of each new item that has a twin, with the twin's. None without the model.
pub fn find(project: &Project, view: &View, record: &Record) -> HashMap<String, String> {
    let Ok(embedder) = Embedder::local(&project.env.sidecar.models()) else { return HashMap::new() };
    let live: Vec<&str> = view.document.knowledge().map(|(_, item)| item.fact.text.as_str()).collect();
    let twin = |new: &String| {
        let olds = view
            .catalog()
            .nearest(&Statement::new(new))
            .into_iter()
            .take(CANDIDATES)
            .map(|index| live[index].to_owned());
        let texts: Vec<String> = [new.clone()].into_iter().chain(olds).collect();
        let vectors = embedder.embed(&texts).ok()?;
        let cosines = vectors.iter().zip(texts).skip(1).map(|(vector, old)| (embed::cosine(&vectors[0], vector), old));
        cosines
            .filter(|(cosine, _)| *cosine >= SAME_MEANING)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, old)| (new.clone(), old))
    };
    record.decisions.iter().chain(&record.patterns).chain(&record.gotchas).filter_map(|fact| twin(&fact.text)).collect()
}
