//! Rules about paths that the brain names and the project no longer has.

use std::collections::HashSet;
use std::path::Path;

use super::report::quoted;
use super::{ProblemKind, Report, Subject};
use crate::document::Part;
use crate::error::Result;
use crate::plan::PathState;
use crate::text::mentions::mentioned_paths;
use crate::workspace::{Workspace, paths};

/// As long as `swift` or `xhtml`.
const LONGEST_EXTENSION: usize = 5;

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
    subject.project.git()?.has_path(&base.fork, path)
}

/// Paths in the text of live items.
pub fn missing_named_paths(subject: &Subject, report: &mut Report) -> Result<()> {
    let workspace = &subject.project.workspace;
    let model = &subject.brain.model;
    let once_changed: HashSet<&str> =
        model.sessions.iter().flat_map(|session| &session.files).map(|file| file.path.as_str()).collect();
    // Listing these is slow in a large repository, so it waits until a path is missing.
    let mut tracked = None;
    for item in &model.live {
        for path in mentioned_paths(&item.text) {
            let is_path = once_changed.contains(path) || is_project_path(workspace.base(), path);
            if !is_path || paths::state(workspace, path, false) != Some(PathState::Missing) {
                continue;
            }
            let tracked = match &tracked {
                Some(tracked) => tracked,
                None => tracked.insert(tracked_paths(workspace)?),
            };
            // An item may name a file by the end of its path.
            if memchr::memmem::find(tracked.as_bytes(), format!("/{path}").as_bytes()).is_none() {
                let message = format!("{} names {path}, which does not exist", quoted(&item.text));
                report.warn(ProblemKind::MissingPath, subject.locations.item(item.kind.part(), &item.text), message);
            }
        }
    }
    Ok(())
}

/// The path of every tracked file, a line each.
fn tracked_paths(workspace: &Workspace) -> Result<String> {
    let Some(git) = workspace.git() else { return Ok(String::new()) };
    Ok(git.staged(|_| true)?.into_iter().map(|file| file.path + "\n").collect())
}

/// Whether `word` looks like a file's path, or starts with a folder that `base` has.
fn is_project_path(base: &Path, word: &str) -> bool {
    let is_plain = word.chars().all(|character| character.is_alphanumeric() || "/._-".contains(character));
    let Some((top, rest)) = word.split_once('/') else { return false };
    if !is_plain || top.is_empty() || rest.is_empty() {
        return false;
    }
    let has_extension = rest.rsplit_once('.').is_some_and(|(_, ending)| {
        ending.len() <= LONGEST_EXTENSION && ending.starts_with(char::is_alphabetic) && !ending.contains('/')
    });
    let is_host_or_name = top.trim_start_matches('.').contains('.') || top.starts_with(char::is_uppercase);
    (has_extension && !is_host_or_name) || base.join(top).is_dir()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_told_from_other_words_with_a_slash() {
        let empty = tempfile::tempdir().unwrap();
        for path in ["src/auth.rs", ".github/ci.yml"] {
            assert!(is_project_path(empty.path(), path), "{path}");
        }
        for word in ["and/or", "/api/v1", "@scope/name", "example.com/a.html", "React/Next.js"] {
            assert!(!is_project_path(empty.path(), word), "{word}");
        }
    }
}
