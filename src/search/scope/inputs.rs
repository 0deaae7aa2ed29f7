//! The files that the index is made from: Markdown, transcripts and prices.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::collections::HashSet;
use std::path::PathBuf;

use super::Scope;
use crate::agents::discover::{self, Roots};
use crate::agents::reader::Bookmark;
use crate::error::Result;
use crate::files::stamp::FilesStamp;
use crate::memory::{Brain, Compacted};
use crate::privacy::Redactor;
use crate::project::Project;
use crate::search::from_markdown;
use crate::search::index::{Contents, Documents};
use crate::store::catalog::{ReadFile, path_key};
use crate::store::state;
use crate::text::hash;
use crate::workspace::{Settings, Snapshot, sources};

/// The prices that were downloaded, and then the user's own, which override them.
pub fn price_files(project: &Project) -> [PathBuf; 2] {
    [project.env.sidecar.state().join("prices.json"), project.env.user_settings.with_file_name("prices.json")]
}

/// Where to look for transcripts: nowhere, if the user has turned that off.
pub fn transcript_roots(project: &Project, settings: &Settings) -> Roots {
    if settings.privacy.enabled {
        Roots { generic: settings.import_from.clone(), ..project.env.agents.clone() }
    } else {
        Roots::default()
    }
}

/// A transcript file whose sessions are kept.
pub struct TranscriptFile {
    pub path: PathBuf,
    pub sessions: Vec<u64>,
    pub bookmark: Bookmark,
}

/// The transcript files that have been imported, of every project.
pub fn transcript_files(scope: &Scope) -> Result<Vec<TranscriptFile>> {
    // A path that holds something private is not stored, so such a file is looked for again.
    let on_disk = LazyCell::new(|| {
        let found = discover::scan(&transcript_roots(scope.project, &scope.settings));
        found.into_iter().map(|file| (path_key(&file.path), file.path)).collect::<HashMap<u64, PathBuf>>()
    });
    let mut files = Vec::new();
    for ReadFile { key, path, sessions, bookmark } in scope.index.catalog.read_files()? {
        if !bookmark.is_left_out
            && let Some(path) = path.or_else(|| on_disk.get(&key).cloned())
        {
            files.push(TranscriptFile { path, sessions, bookmark });
        }
    }
    Ok(files)
}

/// The Markdown of `project`, and of those `others` that can be read.
pub(super) fn markdown<'a>(
    project: &'a Project,
    settings: &Settings,
    others: &'a [Project],
    redactor: &'a Redactor,
) -> Result<Vec<Documents<'a>>> {
    let mut taken = HashSet::new();
    let mut all = vec![markdown_of(project, settings, redactor, &mut taken)?];
    for other in others {
        if let Ok(settings) = other.settings(other.workspace.brains.first())
            && let Ok(documents) = markdown_of(other, &settings, redactor, &mut taken)
        {
            all.push(documents);
        }
    }
    Ok(all)
}

/// What the index files a project's Markdown under. A brain that was named with `--brain` is indexed by itself.
pub(super) fn markdown_key(project: &Project) -> Result<u64> {
    let named_brain = if project.wanted.is_some() { project.brains()?.pop().map(|brain| brain.path) } else { None };
    Ok(hash(format!("markdown {} {named_brain:?}", project.workspace.base().display())))
}

/// A project's Markdown as the index takes it: a digest now, and passages if that has changed. A brain that the root
/// and a package both reach is `taken` once.
fn markdown_of<'a>(
    project: &'a Project,
    settings: &Settings,
    redactor: &'a Redactor,
    taken: &mut HashSet<PathBuf>,
) -> Result<Documents<'a>> {
    let workspace = &project.workspace;
    let mut brains = project.brains()?;
    brains.retain(|brain| taken.insert(brain.path.clone()));
    let source_paths = sources::paths(workspace, settings);

    let mut paths = Vec::new();
    for brain in &brains {
        paths.push(brain.path.clone());
        paths.extend(Snapshot::pending_paths(brain));
        paths.extend(Snapshot::compacted_paths(brain));
    }
    let digest = FilesStamp::of(paths.iter().chain(&source_paths));
    let key = markdown_key(project)?;
    if !brains.is_empty() {
        state::register_project(&project.env.sidecar, workspace.base());
    }

    let read = move || {
        let name = project.identity().here.name();
        let mut contents = Contents::default();
        for file in &brains {
            match Snapshot::read(file) {
                Ok(snapshot) => {
                    let brain = Brain::of(snapshot, redactor, Compacted::All);
                    contents.passages.extend(from_markdown::of_brain(&brain, &name));
                    contents.warnings.extend(brain.model.warnings);
                }
                Err(error) => contents.warnings.push(format!("Not searched: {error}")),
            }
        }
        for file in source_paths.iter().filter_map(|path| sources::read(path, redactor)) {
            contents.passages.extend(from_markdown::of_source(&file, &workspace.relative(&file.path), &name));
        }
        contents
    };
    Ok(Documents { key, digest, read: Box::new(read) })
}
