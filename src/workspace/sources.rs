//! Other Markdown in the repository that holds decisions. It is only ever read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use super::{Settings, Workspace, paths};
use crate::error::Result;
use crate::files;
use crate::files::Markdown;
use crate::files::confine::Boundary;
use crate::git::{EntryKind, Git, ObjectId};
use crate::privacy::Redactor;
use crate::text::mentions::is_glob;

/// The files that the `sources` setting names. Whatever it says, they are Markdown inside the repository.
pub fn paths(workspace: &Workspace, settings: &Settings) -> Vec<PathBuf> {
    let boundary = workspace.boundary();
    let mut found = Vec::new();
    for pattern in &settings.sources {
        for path in named_by(pattern.trim_start_matches("./"), &workspace.root, &boundary) {
            let Ok(real) = boundary.resolve(&path) else { continue };
            if files::is_markdown(&real) && real.is_file() && !is_of_a_brain(workspace, &real) {
                found.push(real);
            }
        }
    }
    found.sort();
    found.dedup();
    found
}

fn is_of_a_brain(workspace: &Workspace, path: &Path) -> bool {
    path.ancestors().any(|folder| folder.ends_with(files::BRAIN_FOLDER))
        || workspace.brains.iter().any(|brain| brain.owns(path))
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
    Some(masked(Markdown::read(path).ok()??, redactor))
}

fn masked(file: Markdown, redactor: &Redactor) -> Markdown {
    Markdown { text: redactor.mask_document(&file.text).into_owned(), ..file }
}

/// The sources as `commit` has them, with their secrets hidden.
pub fn read_at(
    git: &Git,
    workspace: &Workspace,
    settings: &Settings,
    commit: ObjectId,
    redactor: &Redactor,
) -> Result<Vec<Markdown>> {
    // A link in a commit is not followed, so the files that today's links lead to are named as well.
    let today = paths(workspace, settings).into_iter().map(|path| workspace.relative(&path));
    let mut listing = BTreeMap::new();
    for pattern in settings.sources.iter().cloned().chain(today) {
        listing.extend(named_in_commit(git, commit, pattern.trim_start_matches("./").trim_end_matches('/'))?);
    }
    let mut found = Vec::new();
    for (name, id) in listing {
        let path = workspace.root.join(&name);
        if files::is_markdown(&path) && !is_of_a_brain(workspace, &path) {
            found.extend(Markdown::decode(&path, git.file_content(id, &name)?).ok().map(|file| masked(file, redactor)));
        }
    }
    Ok(found)
}

/// As [`named_by`], by path. Only the folders that the pattern can reach are read.
fn named_in_commit(git: &Git, commit: ObjectId, pattern: &str) -> Result<BTreeMap<String, ObjectId>> {
    let fixed = pattern.split('/').take_while(|part| !is_glob(part)).collect::<Vec<_>>().join("/");
    let is_glob = is_glob(pattern);
    let glob = is_glob.then(|| GlobBuilder::new(pattern).literal_separator(true).build().ok()).flatten();
    let matcher = glob.map(|glob| glob.compile_matcher());
    let depth = |path: &str| path.split('/').filter(|part| !part.is_empty()).count();
    let deepest = if is_glob && !pattern.contains("**") { depth(pattern) } else { usize::MAX };

    let mut found = BTreeMap::new();
    let mut unread = Vec::from_iter(git.entry(&git.commit(commit)?, &fixed)?.map(|entry| (fixed, entry)));
    while let Some((path, entry)) = unread.pop() {
        if entry.kind == EntryKind::Folder && depth(&path) < deepest {
            for (name, child) in git.children(entry)? {
                unread.push((if path.is_empty() { name } else { format!("{path}/{name}") }, child));
            }
        } else if entry.kind.is_file() && matcher.as_ref().map_or(!is_glob, |matcher| matcher.is_match(&path)) {
            found.insert(path, entry.id);
        }
    }
    Ok(found)
}
