//! Starts the child process that does slow work, such as embedding, while no query waits for it.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::Project;
use crate::error::{Error, IoContext, Result};
use crate::files;

/// After a failure, such as an endpoint that is down, no child is started for this long.
const PAUSE: Duration = Duration::from_secs(300);

/// Where a child that failed leaves the reason.
pub fn failure_note(project: &Project) -> PathBuf {
    project.env.sidecar.index().join("background-failure")
}

/// Locked by whichever process is doing the slow work.
pub fn lock_path(project: &Project) -> PathBuf {
    project.env.sidecar.state().join("background.lock")
}

/// Starts a child that does the work and exits, unless one is at it. The error is the last child's.
pub fn start(project: &Project) -> Result<()> {
    let note = failure_note(project);
    let failed_at = note.metadata().and_then(|file| file.modified());
    if failed_at.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < PAUSE)) {
        return Err(Error::new(std::fs::read_to_string(&note).unwrap_or_default()));
    }
    let is_idle = files::lock_file(&lock_path(project))?.try_lock().is_ok();
    if is_idle { spawn(project) } else { Ok(()) }
}

/// Starts a child that catches up even while an earlier one is still embedding.
pub fn spawn(project: &Project) -> Result<()> {
    let mut command = Command::new(&project.env.program);
    command.args(["index", "--background"]).current_dir(project.workspace.base());
    // Agents wait for a hook's pipes to close, and signal its whole process group.
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const DETACHED_PROCESS: u32 = 0x0000_0008;
        const BELOW_NORMAL_PRIORITY_CLASS: u32 = 0x0000_4000;
        let flags = DETACHED_PROCESS | BELOW_NORMAL_PRIORITY_CLASS;
        std::os::windows::process::CommandExt::creation_flags(&mut command, flags);
    }
    let mut child = command.spawn().cannot("start", &project.env.program)?;
    // A server that lives on must collect its children.
    std::thread::spawn(move || child.wait());
    Ok(())
}
