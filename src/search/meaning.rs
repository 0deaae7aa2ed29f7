//! Chooses between keywords and meaning, and embeds the query.

use std::cell::Cell;

use super::find::{Hit, Meaning};
use super::request::Request;
use super::scope::Scope;
use super::score;
use crate::error::{Error, Result};
use crate::models::embed;
use crate::models::embed::Embedder;
use crate::models::endpoint::Client;
use crate::project::Project;
use crate::search::find;
use crate::store::vectors::Vectors;
use crate::upkeep;
use crate::workspace::Settings;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Keyword,
    Semantic,
    Hybrid,
}

pub const HOW_TO_GET_IT: &str = "`brain model install` adds search by meaning (a 91 MB download).";

impl Project {
    /// The name of the model that is there to embed with, if any.
    pub fn model(&self, settings: &Settings) -> Option<String> {
        embed::identity(&self.env.sidecar.models(), settings.embeddings.as_ref())
    }

    /// A `patient` one retries and waits for an endpoint to load its model; a query's does neither.
    pub fn embedder(&self, settings: &Settings, patient: bool) -> Result<Embedder> {
        match &settings.embeddings {
            Some(endpoint) => {
                Client::new(endpoint, self.redactor()?, patient).map(|client| Embedder::Remote(client.into()))
            }
            None => Embedder::local(&self.env.sidecar.models()),
        }
    }
}

pub fn has_model(scope: &Scope) -> bool {
    scope.project.model(&scope.settings).is_some()
}

/// Searches in `mode`; by default hybrid where there is a model and it answers, else by keyword.
pub fn search_in(scope: &Scope, mode: Option<Mode>, request: &Request) -> Result<Vec<Hit>> {
    let model = scope.project.model(&scope.settings);
    if mode == Some(Mode::Semantic) && model.is_none() {
        return Err(Error::new("Search by meaning needs a model").hint(HOW_TO_GET_IT));
    }
    let Some(model) = model.filter(|_| mode != Some(Mode::Keyword) && request.query.contains(char::is_alphanumeric))
    else {
        return find::search(scope, request, None);
    };
    let query = request.query.to_owned();
    let (embedder, vector) = match scope
        .project
        .embedder(&scope.settings, false)
        .and_then(|embedder| Ok((embedder.embed(&[query])?.remove(0), embedder)))
    {
        Ok((vector, embedder)) => (embedder, vector),
        Err(error) if mode == Some(Mode::Semantic) => return Err(error),
        Err(error) => {
            scope.note(format!("Searched by keyword only: {error}"));
            return find::search(scope, request, None);
        }
    };
    let cosines = Vectors::open(&scope.project.env.sidecar, &model).cosines(&vector);
    let meaning = Meaning {
        floor: score::chance_level(cosines.values().copied()),
        cosines,
        embedder: &embedder,
        met_unembedded: Cell::new(false),
    };
    let hits =
        find::search(scope, &Request { ignores_words: mode == Some(Mode::Semantic), ..*request }, Some(&meaning))?;
    if meaning.met_unembedded.get() {
        scope.note(upkeep::start(scope.project).map_or_else(
            |error| format!("Some passages are found only by keyword, as embedding stopped: {error}"),
            |()| "Some passages are still being embedded, and are found by keyword meanwhile.".into(),
        ));
    }
    Ok(hits)
}
