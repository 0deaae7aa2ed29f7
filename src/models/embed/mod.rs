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

pub enum Embedder {
    Local(Box<(bert::Bert, wordpiece::Vocabulary)>),
    Remote(Box<Client>),
}

/// Names the space that the vectors live in, without loading anything. `None` when there is no model.
pub fn identity(models: &Path, endpoint: Option<&Endpoint>) -> Option<String> {
    match endpoint {
        Some(endpoint) => Some(format!("{} at {}", endpoint.model, endpoint.url)),
        None => model::is_installed(models).then(|| model::NAME.to_owned()),
    }
}

/// Of two unit vectors.
pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Embedder {
    pub fn local(models: &Path) -> Result<Self> {
        let folder = model::folder(models);
        let bert = bert::Bert::open(&folder.join(model::WEIGHTS))?;
        let vocabulary = wordpiece::Vocabulary::open(&folder.join(model::VOCABULARY))?;
        Ok(Self::Local(Box::new((bert, vocabulary))))
    }

    pub fn batch_size(&self) -> usize {
        match self {
            Self::Local(_) => 16 * crate::parallel::cores(),
            Self::Remote(client) => client.endpoint.batch_size,
        }
    }

    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let mut vectors = match self {
            Self::Local(model) => {
                let encoded: Vec<Vec<u32>> = texts.iter().map(|text| model.1.encode(text)).collect();
                encoded
                    .par_chunks(SIDE_BY_SIDE)
                    .with_max_len(1)
                    .flat_map_iter(|texts| model.0.mean_states(texts))
                    .collect()
            }
            Self::Remote(client) => client.embeddings(texts)?,
        };
        for vector in &mut vectors {
            let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
            vector.iter_mut().for_each(|x| *x /= length);
        }
        Ok(vectors)
    }

    /// Whether `word` is surely no typing slip: the model has it as one piece between its two markers.
    pub fn knows_word(&self, word: &str) -> bool {
        matches!(self, Self::Local(model) if model.1.encode(word).len() == 3)
    }
}
