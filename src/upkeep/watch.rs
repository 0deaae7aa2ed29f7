//! Follows the agents' transcripts and the brain, and keeps the index current as they change.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use notify::{RecursiveMode, Watcher as _};

use crate::error::Result;
use crate::project::Project;
use crate::search::scope::inputs::transcript_roots;

/// Notifications can be missed, so the files are looked at this often anyway.
const RESCAN: Duration = Duration::from_secs(30);
/// Where a folder cannot be watched, only looking finds its changes.
const POLL: Duration = Duration::from_millis(500);
/// Lets a burst of writes end.
const SETTLE: Duration = Duration::from_millis(100);

pub struct Watcher {
    notifier: Option<notify::RecommendedWatcher>,
    changes: Receiver<()>,
    /// The folders that are not watched yet, as they do not exist.
    awaited: Vec<PathBuf>,
    polls: bool,
}

impl Watcher {
    pub fn new(project: &Project) -> Result<Self> {
        let roots = transcript_roots(project, &project.settings(None)?);
        let mut awaited = roots.watched_folders();
        awaited.extend(project.workspace.boundary().resolve(&project.workspace.folder).ok());
        let (sender, changes) = channel();
        // The index's own reading must not wake it.
        let wake = move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = sender.send(());
            }
        };
        // A link in the brain's folder may lead anywhere.
        let notifier = notify::RecommendedWatcher::new(wake, notify::Config::default().with_follow_symlinks(false));
        let mut watcher = Self { polls: notifier.is_err(), notifier: notifier.ok(), changes, awaited };
        watcher.watch_new_folders();
        Ok(watcher)
    }

    /// Returns whether any of the awaited folders has appeared.
    fn watch_new_folders(&mut self) -> bool {
        let appeared: Vec<_> = self.awaited.extract_if(.., |folder| folder.is_dir()).collect();
        self.polls |= appeared.iter().any(|folder| {
            self.notifier.as_mut().is_none_or(|notifier| notifier.watch(folder, RecursiveMode::Recursive).is_err())
        });
        !appeared.is_empty()
    }

    /// Sleeps until something may have changed.
    pub fn wait(&mut self) {
        for _ in 0..RESCAN.as_millis() / POLL.as_millis() {
            if self.polls {
                return std::thread::sleep(POLL);
            }
            if self.changes.recv_timeout(POLL).is_ok() || self.watch_new_folders() {
                break;
            }
        }
        std::thread::sleep(SETTLE);
        while self.changes.try_recv().is_ok() {}
    }
}
