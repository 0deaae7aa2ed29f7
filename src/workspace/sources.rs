//! Other Markdown in the repository that holds decisions. It is only ever read.

use std::path::{Path, PathBuf};

use super::{Settings, Workspace, paths};
use crate::files;
use crate::files::Markdown;
use crate::files::confine::Boundary;
use crate::privacy::Redactor;
use crate::text::mentions::is_glob;

/// The files that the `sources` setting names. Whatever it says, they are Markdown inside the repository.
pub fn paths(workspace: &Workspace, settings: &Settings) -> Vec<PathBuf> {
    let boundary = workspace.boundary();
    let is_of_a_brain =
        |path: &Path| path.starts_with(&workspace.folder) || workspace.brains.iter().any(|brain| brain.owns(path));
    let mut found = Vec::new();
    for pattern in &settings.sources {
        for path in named_by(pattern.trim_start_matches("./"), &workspace.root, &boundary) {
            let Ok(real) = boundary.resolve(&path) else { continue };
            if files::is_markdown(&real) && real.is_file() && !is_of_a_brain(&real) {
                found.push(real);
            }
        }
    }
    found.sort();
    found.dedup();
    found
}

/// `pattern` is a glob, a file, or a folder that stands for all the Markdown below it.
fn named_by(pattern: &str, root: &Path, boundary: &Boundary) -> Vec<PathBuf> {
    if pattern.starts_with('/') || pattern.contains("..") {
        return Vec::new();
    }
    let fixed: PathBuf = pattern.split('/').take_while(|part| !is_glob(part)).collect();
    match boundary.metadata(&root.join(fixed)) {
        None => Vec::new(),
        Some(_) if is_glob(pattern) => paths::matching(boundary, root, pattern).collect(),
        Some(found) if found.is_dir() => {
            paths::matching(boundary, root, &format!("{}/**/*.md", pattern.trim_end_matches('/'))).collect()
        }
        Some(_) => vec![root.join(pattern)],
    }
}

/// A source with its secrets hidden. One that cannot be decoded is no reason to fail a query.
pub fn read(path: &Path, redactor: &Redactor) -> Option<Markdown> {
    let file = Markdown::read(path).ok()??;
    Some(Markdown { text: redactor.mask_document(&file.text).into_owned(), ..file })
}
