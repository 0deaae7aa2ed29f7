//! Finds and reads the files of an import.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Component, Path, PathBuf};

use crate::agents::memories::{Content, FileNotes, Located, MemoryFile, MemoryLocator, NO_TOOL};
use crate::document::harvest::{Find, PassedOver, Why};
use crate::error::{Error, Result};
use crate::files::{self, confine};
use crate::git::worktrees;
use crate::identity::{Identity, Place};
use crate::privacy::secrets::REDACTED;
use crate::privacy::{Redactor, Screen};
use crate::progress::{OnProgress, Progress};
use crate::project::Project;
use crate::text::{self, LineIndex};

const LARGEST_FILE: u64 = 8 << 20;

pub struct Source {
    pub file: MemoryFile,
    /// Its path in the repository, or else its tool and its own name.
    pub name: String,
    pub notes: FileNotes,
}

/// The files with what they hold, and warnings. A file that cannot be read is an error only if it was `named` itself.
pub fn read(
    project: &Project,
    named: &[PathBuf],
    screen: &Screen,
    on_progress: OnProgress,
) -> Result<(Vec<Source>, Vec<String>)> {
    let workspace = &project.workspace;
    let identity = Identity::as_remembered(workspace);
    let mut folders: Vec<String> = identity.folders().map(str::to_owned).collect();
    folders.extend(workspace.common_dir.iter().flat_map(|dir| worktrees::roots(dir)).map(|root| files::slashed(&root)));
    let is_committed = |path: &str| match workspace.git().map(|git| (git, git.head_commit())) {
        Some((git, Ok(Some(head)))) => git.has_path(&head, path).unwrap_or(true),
        Some((_, Ok(None))) => false,
        // Nothing says that the file is the user's own.
        Some((_, Err(_))) | None => true,
    };
    let locator = MemoryLocator {
        base: workspace.base(),
        root: &workspace.root,
        name: &project.name()?,
        folders: &folders,
        home: project.env.user_home.as_deref(),
        roots: &project.env.agents,
        is_ours: &|cwd| identity.covers(&Place::of(cwd, None)),
        is_committed: &is_committed,
    };
    let named: Vec<PathBuf> = named.iter().map(|path| workspace.absolute(path)).collect();
    let Located { files, mut warnings } =
        if named.is_empty() { locator.locate() } else { locate_named(project, &locator, &named)? };

    let mut waiting = VecDeque::from(files);
    let mut seen = HashSet::new();
    let mut sources = Vec::new();
    while let Some(file) = waiting.pop_front() {
        if !seen.insert(real(&file.path)) {
            continue;
        }
        let done = sources.len() as u64;
        on_progress(Progress { stage: "Reading memory files", done, total: done + 1 + waiting.len() as u64 });
        match text_of(&file.path) {
            Ok(text) => {
                let mut notes = locator.read(&file, &text);
                let name = name_of(project, &file, screen);
                if hide_secrets_of_the_file(&text, &mut notes.harvest.finds, &screen.redactor) {
                    warnings.push(format!("Redacted in {name}: what the text around it shows to be a secret."));
                }
                if let Some(first) = notes.harvest.passed_over.iter().find(|passed| passed.why == Why::Unreadable) {
                    warnings.push(format!("{name}:{} is no record of mulch's. Mend it, and import again.", first.line));
                }
                if let Some(first) = notes.harvest.passed_over.iter().find(|passed| passed.why == Why::Unattributed) {
                    warnings.push(format!(
                        "{name}:{} does not say which project it is about, so it was not read. \
                         To import such notes, copy them to a file and name that.",
                        first.line
                    ));
                }
                waiting.extend(indexed_by(&file, &notes.harvest.finds));
                sources.push(Source { name, file, notes });
            }
            Err(error) if named.contains(&file.path) => return Err(error),
            Err(error) => warnings.push(format!("{error}, so it was not read.")),
        }
    }
    drop_index_lines(&mut sources);
    Ok((sources, warnings))
}

/// A named file is read as its tool's, if it is one that would be found.
fn locate_named(project: &Project, locator: &MemoryLocator, named: &[PathBuf]) -> Result<Located> {
    let known: HashMap<PathBuf, MemoryFile> =
        locator.locate().files.into_iter().map(|file| (real(&file.path), file)).collect();
    let mut all = Located::default();
    for path in named {
        confine::check(path)?;
        let shown = project.workspace.shown(path);
        if !path.exists() {
            return Err(Error::new(format!("There is no file at {shown}"))
                .hint("Check the path. Without one, `brain import` looks for this project's memory files."));
        }
        let mut located = Located::at(NO_TOOL, path, Content::Notes);
        let is_brain = |file: &MemoryFile| {
            file.path.starts_with(&project.workspace.folder)
                || project.workspace.brains.iter().any(|brain| brain.path == file.path)
        };
        located.files.retain(|file| !is_brain(file));
        if located.files.is_empty() {
            return Err(Error::new(format!("{shown} is no memory file, and holds none"))
                .hint("Name Markdown files or mulch's records. To convert the brain itself, run `brain migrate`."));
        }
        all.add(located);
    }
    for file in &mut all.files {
        if let Some(same) = known.get(&real(&file.path)) {
            *file = MemoryFile { path: file.path.clone(), ..same.clone() };
        }
    }
    Ok(all)
}

fn real(path: &Path) -> PathBuf {
    confine::resolve_trusted(path).unwrap_or_else(|_| path.to_owned())
}

fn text_of(path: &Path) -> Result<String> {
    let too_large = || Error::new("it is larger than the limit of 8 MB").hint("Split it, and import the parts.");
    let bytes = files::read(path, LARGEST_FILE, too_large)?;
    let bytes = bytes.ok_or_else(|| Error::new(format!("{} leads to no file", path.display())))?;
    let text = text::decode(&bytes).map_err(|error| error.within(path.display()))?.text;
    if text.contains('\0') {
        return Err(Error::new(format!("{} is not text", path.display())).hint("Save it as UTF-8."));
    }
    // Text that was copied from a web page has no-break spaces, after which a dash opens no bullet.
    Ok(text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " "))
}

/// A table's header or a heading may be all that gives a secret away. The save would then not find it in the item, so
/// it is taken out here. Returns whether there was one.
fn hide_secrets_of_the_file(text: &str, finds: &mut [Find], redactor: &Redactor) -> bool {
    let lines = LineIndex::new(text);
    let mut has_hidden = false;
    for hit in redactor.find_in_document(text) {
        let line = lines.line(hit.span.start);
        let secret = &text[hit.span];
        let after = finds.partition_point(|find| find.line <= line);
        let Some(Find { item, own_words, .. }) = finds[..after].last_mut() else { continue };
        if [&item.text, &item.reason].iter().any(|part| redactor.redacted(part).contains(secret)) {
            for part in [&mut item.text, &mut item.reason, own_words] {
                *part = part.replace(secret, REDACTED);
            }
            has_hidden = true;
        }
    }
    has_hidden
}

/// The file that a note links to, if that lies in or below the folder of the note's own.
fn target_of(file: &MemoryFile, find: &Find) -> Option<PathBuf> {
    let link = Path::new(find.link.as_ref()?);
    let stays_below = link.components().all(|part| matches!(part, Component::Normal(_)));
    Some(file.path.parent()?.join(link)).filter(|_| stays_below)
}

/// The files that `file` lists, if it is mostly such a list.
fn indexed_by(file: &MemoryFile, finds: &[Find]) -> Vec<MemoryFile> {
    let targets = finds.iter().filter_map(|find| target_of(file, find)).filter(|path| path.is_file());
    let listed: Vec<MemoryFile> = targets.map(|path| MemoryFile { path, ..file.clone() }).collect();
    let is_index = file.content == Content::Notes && 2 * listed.len() >= finds.len();
    if is_index { listed } else { Vec::new() }
}

/// A line that points to a file which was read would only say its memory a second time.
fn drop_index_lines(sources: &mut [Source]) {
    let read: HashSet<PathBuf> = sources.iter().map(|source| real(&source.file.path)).collect();
    for Source { file, notes, .. } in sources {
        let is_index_line = |find: &mut Find| target_of(file, find).is_some_and(|path| read.contains(&real(&path)));
        let harvest = &mut notes.harvest;
        for Find { line, own_words, .. } in harvest.finds.extract_if(.., is_index_line) {
            harvest.passed_over.push(PassedOver { why: Why::Index, line, heading: String::new(), markdown: own_words });
        }
    }
}

fn name_of(project: &Project, file: &MemoryFile, screen: &Screen) -> String {
    let name = match file.path.strip_prefix(&project.workspace.root) {
        Ok(inside) => files::slashed(inside),
        Err(_) if file.tool == NO_TOOL => files::file_name(&file.path).to_owned(),
        Err(_) => format!("{}:{}", file.tool, files::file_name(&file.path)),
    };
    screen.redactor.redacted(&name).into_owned()
}
