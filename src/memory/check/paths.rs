//! Rules about paths that the brain names and the project no longer has.

use std::collections::HashSet;

use super::report::quoted;
use super::{ProblemKind, Report, Subject};
use crate::document::Part;
use crate::error::Result;
use crate::evidence::{self, Named};
use crate::plan::PathState;
use crate::workspace::paths;

pub fn stale_key_files(subject: &Subject, report: &mut Report) -> Result<()> {
    for file in subject.brain.model.key_files.iter().filter(|file| !file.is_removed) {
        let path = &file.path;
        let fate = match paths::state(&subject.project.workspace, path, true) {
            Some(PathState::Renamed(to)) => format!("was renamed to {to}; --fix follows it"),
            Some(PathState::Missing) if was_at_fork(subject, path)? => {
                "was deleted by this branch; --fix marks it".into()
            }
            Some(PathState::Missing) => "no longer exists; --fix marks it".into(),
            _ => continue,
        };
        let location = subject.locations.item(Part::KeyFiles, path);
        report.warn(ProblemKind::StaleKeyFile, location, format!("The key file {path} {fate}"));
    }
    Ok(())
}

fn was_at_fork(subject: &Subject, path: &str) -> Result<bool> {
    let Some(base) = &subject.base else { return Ok(false) };
    let git = subject.project.git()?;
    git.has_path(&git.commit(base.branch.fork)?, path)
}

/// Without a commit there is no history to ask. A path in an item is then known to have existed only if the brain
/// lists it, as a key file or as changed by a session.
pub fn missing_without_history(subject: &Subject, report: &mut Report) -> Result<()> {
    let workspace = &subject.project.workspace;
    if workspace.git().is_some_and(|git| git.head().is_some()) {
        return Ok(());
    }
    let model = &subject.brain.model;
    let listed = model.sessions.iter().flat_map(|session| &session.files).chain(&model.key_files);
    let once_there: HashSet<&str> = listed.map(|file| file.path.as_str()).collect();
    for item in &model.live {
        // An item may speak against a path, and then does not name it.
        for Named { name, .. } in evidence::names_in(&item.text) {
            if once_there.contains(name.as_str()) && paths::state(workspace, &name, false) == Some(PathState::Missing) {
                let message = format!("{} names {name}, which no longer exists", quoted(&item.text));
                report.warn(ProblemKind::MissingPath, subject.locations.item(item.kind.part(), &item.text), message);
            }
        }
    }
    Ok(())
}
