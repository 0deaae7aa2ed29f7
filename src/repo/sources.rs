//! Other Markdown in the repository that holds decisions. It is only ever read.

use std::path::PathBuf;

use super::files::{self, Markdown};
use super::{Settings, Workspace, paths};
use crate::privacy::secrets;

/// The files that the `sources` setting names. Whatever it says, they are Markdown inside the repository.
pub fn paths(workspace: &Workspace, settings: &Settings) -> Vec<PathBuf> {
    let root = &workspace.root;
    let patterns = settings
        .sources
        .iter()
        .map(|pattern| pattern.trim_start_matches("./"))
        .filter(|pattern| !pattern.starts_with('/') && !pattern.contains(".."));
    let matches = patterns.flat_map(|pattern| {
        let fixed: PathBuf = pattern.split('/').take_while(|part| !paths::is_glob(part)).collect();
        match root.join(fixed).metadata() {
            Err(_) => Vec::new(),
            Ok(_) if paths::is_glob(pattern) => paths::matching(root, pattern).collect(),
            Ok(found) if found.is_dir() => {
                paths::matching(root, &format!("{}/**/*.md", pattern.trim_end_matches('/'))).collect()
            }
            Ok(_) => vec![root.join(pattern)],
        }
    });
    let real = matches.filter_map(|path| dunce::canonicalize(path).ok());
    let is_brains =
        |path: &PathBuf| path.starts_with(&workspace.folder) || workspace.brains.iter().any(|brain| brain.owns(path));
    let mut found: Vec<PathBuf> = real
        .filter(|path| path.starts_with(root) && files::is_markdown(path) && path.is_file() && !is_brains(path))
        .collect();
    found.sort();
    found.dedup();
    found
}

/// A source with its secrets hidden. One that cannot be decoded is no reason to fail a query.
pub fn read(path: &std::path::Path) -> Option<Markdown> {
    let file = Markdown::read(path).ok()??;
    Some(Markdown { text: secrets::mask_document(&file.text).into_owned(), ..file })
}
