//! Gives passages their vectors, in the background.

use std::collections::HashSet;

use crate::error::Result;
use crate::search::scope::Scope;
use crate::store::vectors::Vectors;

/// Embeds what has no vector yet: brain items first, then the newest. Each batch is kept at once,
/// so it resumes where it stopped. The caller holds the background lock. Returns how many it did.
pub fn embed_missing(scope: &Scope, progress: &dyn Fn(&'static str, u64, u64)) -> Result<usize> {
    let (home, keywords) = (&scope.project.env.sidecar, scope.index.keywords()?);
    let Some(model) = scope.project.model(&scope.settings) else { return Ok(0) };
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
    let (embedder, started, mut done) = (scope.project.embedder(&scope.settings, true)?, std::time::Instant::now(), 0);
    for batch in wanted.chunks(embedder.batch_size()) {
        // Going back to the index now and then lets newer text in, and stops at what was forgotten meanwhile.
        if started.elapsed().as_secs() >= 60 || scope.rules_have_changed() {
            break;
        }
        let texts =
            batch.iter().map(|(.., address)| Ok(keywords.passage(*address)?.indexed())).collect::<Result<Vec<_>>>()?;
        vectors.append(&batch.iter().map(|(key, ..)| *key).zip(embedder.embed(&texts)?).collect::<Vec<_>>())?;
        done += batch.len();
        progress("Embedding", (live.len() - wanted.len() + done) as u64, live.len() as u64);
    }
    Ok(done)
}
