//! Search by meaning: which model there is, and how close a query is to each passage.

use std::cell::Cell;

use super::scope::Scope;
use super::score;
use crate::error::Result;
use crate::models::embed::{self, Embedder};
use crate::models::endpoint::Client;
use crate::project::Project;
use crate::store::vectors::{ByKey, Vectors};
use crate::workspace::Settings;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Keyword,
    Semantic,
    Hybrid,
}

impl Mode {
    pub const ALL: [Mode; 3] = [Mode::Keyword, Mode::Semantic, Mode::Hybrid];

    pub fn name(self) -> &'static str {
        match self {
            Mode::Keyword => "keyword",
            Mode::Semantic => "semantic",
            Mode::Hybrid => "hybrid",
        }
    }
}

/// How long an endpoint is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// Someone waits for the answer, so there is one quick try.
    Query,
    /// There are retries, and time for the endpoint to load its model.
    Background,
}

pub const HOW_TO_GET_IT: &str = "`brain model install` adds search by meaning (a 91 MB download).";

/// The name of the model that is there to embed with, if any.
pub fn model_name(project: &Project, settings: &Settings) -> Option<String> {
    embed::identity(&project.env.sidecar.models(), settings.embeddings.as_ref())
}

pub fn has_model(scope: &Scope) -> bool {
    model_name(scope.project, &scope.settings).is_some()
}

pub fn embedder(project: &Project, settings: &Settings, patience: Patience) -> Result<Embedder> {
    let Some(endpoint) = &settings.embeddings else { return Embedder::local(&project.env.sidecar.models()) };
    let client = Client::new(endpoint, project.redactor()?, patience == Patience::Background)?;
    Ok(Embedder::Remote(client.into()))
}

/// A query's closeness to every embedded passage.
pub(super) struct Meaning {
    /// The query's own.
    pub vector: Vec<f32>,
    cosines: ByKey<f32>,
    /// Below this cosine, closeness alone is chance.
    pub chance_level: f32,
    pub embedder: Embedder,
    met_unembedded: Cell<bool>,
}

impl Meaning {
    pub fn of(scope: &Scope, model: &str, query: &str) -> Result<Self> {
        let embedder = embedder(scope.project, &scope.settings, Patience::Query)?;
        let vector = embedder.embed(&[query.to_owned()])?.remove(0);
        let cosines = Vectors::open(&scope.project.env.sidecar, model).cosines(&vector);
        let chance_level = score::chance_level(cosines.values().copied());
        Ok(Self { vector, cosines, chance_level, embedder, met_unembedded: Cell::new(false) })
    }

    /// Whether [`Self::cosine`] was asked about a passage that has no vector yet.
    pub fn met_unembedded(&self) -> bool {
        self.met_unembedded.get()
    }

    /// For the passage with this meaning key. One with the key 0 is never embedded.
    pub fn cosine(&self, key: u64) -> Option<f32> {
        let cosine = self.cosines.get(&key).copied();
        if cosine.is_none() && key != 0 {
            self.met_unembedded.set(true);
        }
        cosine
    }
}
