//! Slow work that no query waits for: catching up, embedding, and the LLM's share.

pub mod embedding;
pub mod enrich;
pub mod watch;

use std::process::{Command, Stdio};
use std::time::Duration;

use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::project::Project;
use crate::search::index::Freshness;
use crate::search::scope::{Opening, Scope};

/// After a failure, such as an endpoint that is down, no child is started for this long.
const PAUSE: Duration = Duration::from_secs(300);

#[derive(Debug, Default, serde::Serialize)]
pub struct Done {
    pub embedded: usize,
    pub written_by_llm: usize,
}

fn failure_note(project: &Project) -> std::path::PathBuf {
    project.env.sidecar.index().join("background-failure")
}

fn lock_path(project: &Project) -> std::path::PathBuf {
    project.env.sidecar.state().join("background.lock")
}

/// Starts a child that does the work and exits, unless one is at it. The error is the last child's.
pub fn start(project: &Project) -> Result<()> {
    let note = failure_note(project);
    if note.metadata().and_then(|file| file.modified()).is_ok_and(|time| time.elapsed().is_ok_and(|age| age < PAUSE)) {
        return Err(Error::new(std::fs::read_to_string(&note).unwrap_or_default()));
    }
    if files::lock_file(&lock_path(project))?.try_lock().is_ok() { spawn(project) } else { Ok(()) }
}

/// Starts a child that catches up even while an earlier one is still embedding.
pub fn spawn(project: &Project) -> Result<()> {
    let mut command = Command::new(&project.env.program);
    // Agents wait for a hook's pipes to close, and signal its whole process group.
    command
        .args(["index", "--background"])
        .current_dir(&project.workspace.cwd)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0000_0008 | 0x0000_4000); // detached, below normal priority
    let mut child = command.spawn().cannot("start", &project.env.program)?;
    // A server that lives on must collect its children.
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// What the child does, for every project.
pub fn run_detached(project: &Project) -> Result<()> {
    let home = &project.env.sidecar;
    home.create(&home.state())?;
    // One child works and one waits its turn; a third would find nothing left to do.
    let queue = files::lock_file(&home.state().join("queue.lock"))?;
    if queue.try_lock().is_err() {
        return Ok(());
    }
    drop(crate::search::index::WriteLock::wait(home)?);
    drop(queue);
    crate::store::live::Live::clear_old(home);
    Scope::run(project, Opening { all: true, ..Opening::default() }, |_| Ok(()))?;
    let lock = files::lock_file(&lock_path(project))?;
    if lock.try_lock().is_err() {
        return Ok(());
    }
    #[cfg(unix)]
    let _ = rustix::process::nice(19);
    work(project, Freshness::AsItIs, &|_, _, _| {})
        .map(drop)
        .inspect_err(|error| _ = std::fs::write(failure_note(project), &error.message))
}

/// The same work in the foreground, after any child has done its part.
pub fn run(project: &Project, progress: &dyn Fn(&'static str, u64, u64)) -> Result<Done> {
    project.env.sidecar.create(&project.env.sidecar.state())?;
    let _lock = files::lock(&lock_path(project))?;
    let _ = std::fs::remove_file(failure_note(project));
    work(project, Freshness::Thorough, progress)
}

fn work(project: &Project, freshness: Freshness, progress: &dyn Fn(&'static str, u64, u64)) -> Result<Done> {
    let opening = || Opening { all: true, freshness, progress, ..Opening::default() };
    let mut done = Done::default();
    while let (embedded @ 1.., _) = Scope::run(project, opening(), |scope| embedding::embed_missing(scope, progress))? {
        done.embedded += embedded;
    }
    done.written_by_llm = Scope::run(project, opening(), enrich::enrich)?.0;
    Ok(done)
}
