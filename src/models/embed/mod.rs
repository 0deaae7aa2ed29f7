//! Turns text into unit vectors, with the local model or an endpoint.

mod bert;
pub mod model;
mod wordpiece;

use std::path::Path;

use rayon::prelude::*;

use super::endpoint::Client;
use crate::error::Result;
use crate::workspace::settings::Endpoint;

/// With more texts in one pass, their states outgrow a core's cache.
const SIDE_BY_SIDE: usize = 4;
/// Enough passes in a batch that a core with long texts does not keep the others waiting.
const PASSES_PER_CORE: usize = 4;

pub enum Embedder {
    Local(Box<LocalModel>),
    Remote(Box<Client>),
}

pub struct LocalModel {
    bert: bert::Bert,
    vocabulary: wordpiece::Vocabulary,
}

impl LocalModel {
    fn embed(&self, texts: &[String]) -> Vec<Vec<f32>> {
        let token_ids: Vec<Vec<u32>> = texts.iter().map(|text| self.vocabulary.encode(text)).collect();
        let passes = token_ids.par_chunks(SIDE_BY_SIDE).with_max_len(1);
        passes.flat_map_iter(|texts| self.bert.mean_states(texts)).collect()
    }
}

/// Names the space that the vectors live in, without loading anything. `None` when there is no model.
pub fn identity(models: &Path, endpoint: Option<&Endpoint>) -> Option<String> {
    match endpoint {
        Some(endpoint) => Some(format!("{} at {}", endpoint.model, endpoint.url)),
        None => model::is_installed(models).then(|| model::NAME.to_owned()),
    }
}

/// Of two unit vectors.
pub fn cosine(first: &[f32], second: &[f32]) -> f32 {
    first.iter().zip(second).map(|(left, right)| left * right).sum()
}

fn scale_to_unit_length(vector: &mut [f32]) {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    for value in vector {
        *value /= length;
    }
}

impl Embedder {
    pub fn local(models: &Path) -> Result<Self> {
        let folder = model::folder(models);
        let bert = bert::Bert::open(&folder.join(model::WEIGHTS))?;
        let vocabulary = wordpiece::Vocabulary::open(&folder.join(model::VOCABULARY))?;
        Ok(Self::Local(Box::new(LocalModel { bert, vocabulary })))
    }

    pub fn batch_size(&self) -> usize {
        match self {
            Self::Local(_) => SIDE_BY_SIDE * PASSES_PER_CORE * crate::parallel::cores(),
            Self::Remote(client) => client.endpoint.batch_size,
        }
    }

    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let mut vectors = match self {
            Self::Local(model) => model.embed(texts),
            Self::Remote(client) => client.embeddings(texts)?,
        };
        for vector in &mut vectors {
            scale_to_unit_length(vector);
        }
        Ok(vectors)
    }

    /// Whether `word` is surely no typing slip: the model has it as one piece.
    pub fn knows_word(&self, word: &str) -> bool {
        matches!(self, Self::Local(model) if model.vocabulary.is_one_piece(word))
    }
}
