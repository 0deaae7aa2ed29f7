//! Search by meaning, and the embedding of passages behind it.

use std::cell::Cell;
use std::collections::HashSet;

use super::search::{Hit, Request};
use super::{Filter, History};
use crate::embed::{self, Embedder};
use crate::error::{Error, Result};
use crate::ops::{Project, background};
use crate::repo::Settings;
use crate::search::passage::Kind;
use crate::search::score;
use crate::sidecar::vectors::{ByKey, Vectors};
use crate::text::redactor::Redactor;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Keyword,
    Semantic,
    Hybrid,
}

pub const HOW_TO_GET_IT: &str = "`brain model install` adds search by meaning (a 91 MB download).";

/// A query's closeness to every embedded passage.
pub struct Meaning<'a> {
    cosines: ByKey<f32>,
    /// Below this, closeness alone is chance.
    pub floor: f32,
    pub embedder: &'a Embedder,
    met_unembedded: Cell<bool>,
}

impl Meaning<'_> {
    pub fn cosine(&self, key: u64) -> Option<f32> {
        let found = self.cosines.get(&key).copied();
        self.met_unembedded.set(self.met_unembedded.get() || (found.is_none() && key != 0));
        found
    }
}

impl Project {
    /// The name of the model that is there to embed with, if any.
    pub fn model(&self, settings: &Settings) -> Option<String> {
        embed::identity(&self.env.sidecar.models(), settings.embeddings.as_ref())
    }

    pub fn embedder(&self, settings: &Settings, patient: bool) -> Result<Embedder> {
        Embedder::load(&self.env.sidecar.models(), settings.embeddings.as_ref(), patient)
    }
}

impl History<'_> {
    pub fn has_model(&self) -> bool {
        self.project.model(&self.settings).is_some()
    }

    /// Searches in `mode`; by default hybrid where there is a model and it answers, else by keyword.
    pub fn search_in(&self, mode: Option<Mode>, request: &Request) -> Result<Vec<Hit>> {
        let model = self.project.model(&self.settings);
        if mode == Some(Mode::Semantic) && model.is_none() {
            return Err(Error::new("Search by meaning needs a model").hint(HOW_TO_GET_IT));
        }
        let Some(model) =
            model.filter(|_| mode != Some(Mode::Keyword) && request.query.contains(char::is_alphanumeric))
        else {
            return self.search(request, None);
        };
        let mut query = request.query.to_owned();
        // A query may leave the machine too.
        Redactor::new(&self.settings.privacy.redact, Vec::new())?.apply(&mut query);
        let (embedder, vector) = match self
            .project
            .embedder(&self.settings, false)
            .and_then(|embedder| Ok((embedder.embed(&[query])?.remove(0), embedder)))
        {
            Ok((vector, embedder)) => (embedder, vector),
            Err(error) if mode == Some(Mode::Semantic) => return Err(error),
            Err(error) => {
                self.note(format!("Searched by keyword only: {error}"));
                return self.search(request, None);
            }
        };
        let cosines = Vectors::open(&self.project.env.sidecar, &model).cosines(&vector);
        let meaning = Meaning {
            floor: score::chance_level(cosines.values().copied()),
            cosines,
            embedder: &embedder,
            met_unembedded: Cell::new(false),
        };
        let hits = self.search(&Request { ignores_words: mode == Some(Mode::Semantic), ..*request }, Some(&meaning))?;
        if meaning.met_unembedded.get() {
            self.note(background::start(self.project).map_or_else(
                |error| format!("Some passages are found only by keyword, as embedding stopped: {error}"),
                |()| "Some passages are still being embedded, and are found by keyword meanwhile.".into(),
            ));
        }
        Ok(hits)
    }

    /// The passages of the session called `id` that answer `request`, from its transcript and its entry.
    pub fn recall(&self, id: &str, request: &Request) -> Result<Vec<Hit>> {
        let shown = self.find(id)?;
        let mut hits = Vec::new();
        if shown.entry.is_some() {
            let kinds = Kind::USUAL & !Kind::named("transcript").unwrap_or_default();
            hits = self.search_in(None, &Request { kinds, limit: 200, ..*request })?;
            hits.retain(|hit| hit.session == shown.row.sid);
        }
        if let Some(transcript) = &shown.transcript {
            hits.extend(self.search_in(None, &Request { within: Some(&transcript.id), ..*request })?);
        }
        hits.truncate(request.limit);
        Ok(hits)
    }

    /// The sessions most like the one called `id`, or like the current one.
    pub fn similar(&self, id: Option<&str>, filter: &Filter, limit: usize) -> Result<Vec<Hit>> {
        let none_yet = || {
            Error::new("This project has no session to compare with")
                .hint("Name one: `brain sessions --all` lists them.")
        };
        let latest = || {
            Ok::<_, Error>(
                self.current()?.map(|session| session.id).or(self.saved()?.first().map(crate::document::Session::name)),
            )
        };
        let shown = self.find(&id.map_or_else(|| latest()?.ok_or_else(none_yet), |id| Ok(id.to_owned()))?)?;
        let mut about = vec![shown.row.title.clone()];
        if let Some((entry, _)) = &shown.entry {
            about.extend(
                [entry.summary.clone()]
                    .into_iter()
                    .chain(entry.decisions.iter().chain(&entry.discoveries).map(|fact| fact.text.clone())),
            );
        }
        if let Some(summary) = shown.transcript.as_ref().map(|transcript| self.summary(transcript.key)).transpose()? {
            about.extend(
                summary.discussed.into_iter().chain([summary.outcome]).chain(summary.changed.into_iter().take(5)),
            );
        }
        about.dedup();
        let query = about.join("\n").replace(['"', '“', '”'], " ");
        let kinds = Kind::Conversation.bit() | Kind::Activity.bit() | Kind::Session.bit() | Kind::SessionItems.bit();
        let mut hits =
            self.search_in(None, &Request { kinds, limit: limit.saturating_add(1), ..Request::new(&query, filter) })?;
        let is_itself = |hit: &Hit| hit.session.as_ref() == Some(&shown.row.id) || hit.session == shown.row.sid;
        // Any two sessions share a few words.
        hits.retain(|hit| !is_itself(hit) && (hit.evidence.coverage >= 0.1 || hit.evidence.meaning >= Some(0.35)));
        hits.truncate(limit);
        Ok(hits)
    }

    /// Embeds what has no vector yet: brain items first, then the newest. Each batch is kept at once,
    /// so it resumes where it stopped. The caller holds the background lock. Returns how many it did.
    pub fn embed_missing(&self, progress: &dyn Fn(&'static str, u64, u64)) -> Result<usize> {
        let (home, keywords) = (&self.project.env.sidecar, self.index.keywords()?);
        let Some(model) = self.project.model(&self.settings) else { return Ok(0) };
        home.create(&home.vectors())?;
        let mut wanted: Vec<_> = keywords.meanings().collect();
        let live: HashSet<u64> = wanted.iter().map(|(key, ..)| *key).collect();
        if Vectors::open(home, &model).keys().len() > 2 * live.len() + 10_000 {
            Vectors::retain(home, &live)?;
        }
        let mut vectors = Vectors::open(home, &model);
        let mut known = vectors.keys();
        wanted.retain(|(key, ..)| known.insert(*key));
        wanted.sort_by_key(|(_, kind, time, _)| (kind.is_transcript(), std::cmp::Reverse(*time)));
        if wanted.is_empty() {
            return Ok(0);
        }
        let (embedder, started, mut done) =
            (self.project.embedder(&self.settings, true)?, std::time::Instant::now(), 0);
        let rules = self.rules_in_force();
        for batch in wanted.chunks(embedder.batch_size()) {
            // Going back to the index now and then lets newer text in, and stops at what was forgotten meanwhile.
            if started.elapsed().as_secs() >= 60 || self.rules_in_force() != rules {
                break;
            }
            let texts = batch
                .iter()
                .map(|(.., address)| Ok(keywords.passage(*address)?.indexed()))
                .collect::<Result<Vec<_>>>()?;
            vectors.append(&batch.iter().map(|(key, ..)| *key).zip(embedder.embed(&texts)?).collect::<Vec<_>>())?;
            done += batch.len();
            progress("Embedding", (live.len() - wanted.len() + done) as u64, live.len() as u64);
        }
        Ok(done)
    }

    /// Changes when something is forgotten or the settings are edited.
    pub(super) fn rules_in_force(&self) -> u64 {
        let env = &self.project.env;
        crate::repo::stamp::Digest::of([
            crate::sidecar::state::Forgotten::path(&env.sidecar),
            env.user_settings.clone(),
        ])
        .current
    }
}
