//! Gives passages their vectors, in the background.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::progress::{OnProgress, Progress};
use crate::search::meaning::{self, Patience};
use crate::search::scope::Scope;
use crate::store::vectors::Vectors;

/// After this long the work goes back to the index, which lets newer text in first.
const ONE_ROUND: Duration = Duration::from_secs(60);
/// Vectors of deleted text are dropped once they outnumber the live ones by this many, as that rewrites the file.
const MOST_SURPLUS: usize = 10_000;

/// Embeds what has no vector yet: brain items first, then the newest. Each batch is kept at once,
/// so it resumes where it stopped. The caller holds the background lock. Returns how many it did.
pub fn embed_missing(scope: &Scope, progress: OnProgress) -> Result<usize> {
    let home = &scope.project.env.sidecar;
    let keywords = scope.index.keywords()?;
    let Some(model) = meaning::model_name(scope.project, &scope.settings) else { return Ok(0) };
    home.create(&home.vectors())?;
    let mut wanted: Vec<_> = keywords.embeddable().collect();
    let live: HashSet<u64> = wanted.iter().map(|passage| passage.key).collect();
    if Vectors::open(home, &model).keys().len() > 2 * live.len() + MOST_SURPLUS {
        Vectors::retain(home, &live)?;
    }
    let mut vectors = Vectors::open(home, &model);
    let mut known = vectors.keys();
    wanted.retain(|passage| known.insert(passage.key));
    wanted.sort_by_key(|passage| (passage.kind.is_transcript(), Reverse(passage.time)));
    if wanted.is_empty() {
        return Ok(0);
    }

    let embedder = meaning::embedder(scope.project, &scope.settings, Patience::Background)?;
    let started = Instant::now();
    let mut done = 0;
    for batch in wanted.chunks(embedder.batch_size()) {
        // What was forgotten meanwhile must not be sent.
        if started.elapsed() >= ONE_ROUND || scope.rules_have_changed() {
            break;
        }
        let mut keys = Vec::new();
        let mut texts = Vec::new();
        for passage in batch {
            keys.push(passage.key);
            texts.push(keywords.passage(passage.address)?.indexed());
        }
        let embedded: Vec<_> = keys.into_iter().zip(embedder.embed(&texts)?).collect();
        vectors.append(&embedded)?;
        done += batch.len();
        progress(Progress {
            stage: "Embedding",
            done: (live.len() - wanted.len() + done) as u64,
            total: live.len() as u64,
        });
    }
    Ok(done)
}
