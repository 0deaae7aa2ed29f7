//! Reads what a link in a document leads to. That is a brain's own file, one of its `sources`, a committed file, or
//! Markdown that git does not ignore. So an ignored file of secrets is never shown.

use std::path::{Path, PathBuf};

use crate::error::{Error, IoContext, Result};
use crate::files::{self, Markdown};
use crate::web::visit::Visit;
use crate::workspace::sources;

/// A browser is no place for more. A brain's own files have no such limit.
const MOST_BYTES: u64 = 2 << 20;

/// With its secrets hidden.
pub enum Linked {
    Markdown(String),
    Text(String),
    Folder(Vec<PathBuf>),
}

impl Linked {
    pub fn read(visit: &Visit, path: &Path) -> Result<Self> {
        if let Some(own) = visit.brain_of_file(path).and_then(|brain| brain.files.files().find(|own| own.path == path))
        {
            return Ok(Self::Markdown(own.text.clone()));
        }
        let workspace = &visit.project().workspace;
        let real = workspace.boundary().resolve(path)?;
        let name = workspace.relative(path);
        if real.is_dir() {
            let entries = std::fs::read_dir(&real).cannot("read", &real)?.flatten().map(|entry| entry.path());
            let mut entries: Vec<PathBuf> = entries.filter(|entry| may_show(visit, entry)).collect();
            entries.sort();
            return Ok(Self::Folder(entries));
        }
        let too_large = || Error::new(format!("{name} is over 2 MB")).hint("Open it in your editor.");
        let Some(bytes) = files::read(&real, MOST_BYTES, too_large)? else {
            return Err(Error::new(format!("{name} does not exist"))
                .hint("It may have been moved or deleted since the link was written."));
        };
        if !may_show(visit, &real) {
            return Err(Error::new(format!("{name} is not committed")).hint("Open it in your editor."));
        }
        let text = visit.scope.redactor.mask_document(&Markdown::decode(&real, bytes)?.text).into_owned();
        Ok(if files::is_markdown(&real) { Self::Markdown(text) } else { Self::Text(text) })
    }
}

fn may_show(visit: &Visit, path: &Path) -> bool {
    let workspace = &visit.project().workspace;
    let is_committed = || {
        let git = workspace.git()?;
        git.has_path(&git.head_commit().ok()??, &workspace.relative(path)).ok()
    };
    let is_ignored = || workspace.git().is_some_and(|git| git.is_ignored(&workspace.relative(path)));
    let is_source = || sources::paths(workspace, &visit.scope.settings).iter().any(|source| source == path);
    is_committed() == Some(true) || (files::is_markdown(path) && (!is_ignored() || is_source()))
}
