//! Where a search starts: chooses between keywords and meaning, and embeds the query.

use std::cell::Cell;

use super::hit::Hit;
use super::request::Request;
use super::scope::Scope;
use super::{find, score};
use crate::error::{Error, Result};
use crate::models::embed::{self, Embedder};
use crate::models::endpoint::Client;
use crate::project::{Project, background};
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
    cosines: ByKey<f32>,
    /// Below this cosine, closeness alone is chance.
    pub chance_level: f32,
    pub embedder: Embedder,
    met_unembedded: Cell<bool>,
}

impl Meaning {
    fn of(scope: &Scope, model: &str, query: &str) -> Result<Self> {
        let embedder = embedder(scope.project, &scope.settings, Patience::Query)?;
        let vector = embedder.embed(&[query.to_owned()])?.remove(0);
        let cosines = Vectors::open(&scope.project.env.sidecar, model).cosines(&vector);
        let chance_level = score::chance_level(cosines.values().copied());
        Ok(Self { cosines, chance_level, embedder, met_unembedded: Cell::new(false) })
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

/// Searches in `mode`; by default hybrid where there is a model and it answers, else by keyword.
pub fn search_in(scope: &Scope, mode: Option<Mode>, request: &Request) -> Result<Vec<Hit>> {
    let only_meaning = mode == Some(Mode::Semantic);
    let by_keyword = || find::search(scope, request, None);
    let model = match model_name(scope.project, &scope.settings) {
        Some(model) => model,
        None if only_meaning => return Err(Error::new("Search by meaning needs a model").hint(HOW_TO_GET_IT)),
        None => return by_keyword(),
    };
    if mode == Some(Mode::Keyword) || !request.query.contains(char::is_alphanumeric) {
        return by_keyword();
    }
    let meaning = match Meaning::of(scope, &model, request.query) {
        Ok(meaning) => meaning,
        Err(error) if only_meaning => return Err(error),
        Err(error) => {
            scope.note(format!("Searched by keyword only: {error}"));
            return by_keyword();
        }
    };
    let hits = find::search(scope, &Request { ignores_words: only_meaning, ..*request }, Some(&meaning))?;
    if meaning.met_unembedded.get() {
        match background::start(scope.project) {
            Ok(()) => scope.note("Some passages are still being embedded, and are found by keyword meanwhile."),
            Err(error) => scope.note(format!("Some passages are found only by keyword, as embedding stopped: {error}")),
        }
    }
    Ok(hits)
}
