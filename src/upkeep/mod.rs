//! Slow work that no query waits for: catching up, embedding, and the LLM's share.

pub mod embedding;
pub mod enrich;
pub mod watch;

use crate::error::Result;
use crate::evidence::{self, Patience};
use crate::files;
use crate::memory::Doubts;
use crate::progress::OnProgress;
use crate::project::Project;
use crate::project::background::{failure_note, lock_path};
use crate::search::index::{Freshness, WriteLock};
use crate::search::scope::{Scope, ScopeOptions};
use crate::store::live::Live;

#[derive(Debug, Default, serde::Serialize)]
pub struct Done {
    pub embedded: usize,
    pub written_by_llm: usize,
}

/// What the child that [`crate::project::background`] starts does, for every project.
pub fn run_detached(project: &Project) -> Result<()> {
    let home = &project.env.sidecar;
    home.create(&home.state())?;
    // The next hook needs this sooner than it needs the index.
    examine_items(project)?;
    // One child works and one waits its turn; a third would find nothing left to do.
    let queue = files::lock_file(&home.state().join("queue.lock"))?;
    if queue.try_lock().is_err() {
        return Ok(());
    }
    drop(WriteLock::wait(home)?);
    drop(queue);
    Live::clear_old(home);
    // Opening the index brings it up to date.
    Scope::run(project, ScopeOptions { all: true, ..ScopeOptions::default() }, |_| Ok(()))?;
    // Building the index anew empties its folder, where the evidence is kept too.
    examine_items(project)?;

    let lock = files::lock_file(&lock_path(project))?;
    if lock.try_lock().is_err() {
        return Ok(());
    }
    #[cfg(unix)]
    let _ = rustix::process::nice(19);
    if let Err(error) = work(project, Freshness::AsItIs, &crate::progress::ignore) {
        let _ = std::fs::write(failure_note(project), &error.message);
        return Err(error);
    }
    Ok(())
}

fn examine_items(project: &Project) -> Result<()> {
    evidence::catch_up(project, || {
        Doubts::of(project, &project.all_brain_models(), Patience::Wait);
        Ok(())
    })
}

/// The same work in the foreground, after any child has done its part.
pub fn run(project: &Project, progress: OnProgress) -> Result<Done> {
    project.env.sidecar.create(&project.env.sidecar.state())?;
    let _lock = files::lock(&lock_path(project))?;
    let _ = std::fs::remove_file(failure_note(project));
    work(project, Freshness::Thorough, progress)
}

fn work(project: &Project, freshness: Freshness, progress: OnProgress) -> Result<Done> {
    let options = || ScopeOptions { all: true, freshness, progress, ..ScopeOptions::default() };
    let mut embedded = 0;
    loop {
        let this_round = Scope::run(project, options(), |scope| embedding::embed_missing(scope, progress))?.answer;
        if this_round == 0 {
            break;
        }
        embedded += this_round;
    }
    let written_by_llm = Scope::run(project, options(), enrich::enrich)?.answer;
    Ok(Done { embedded, written_by_llm })
}
