//! A brain's files as they are at one moment.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::BrainFile;
use crate::document::change::Change;
use crate::document::{Session, compact, conflict, log};
use crate::error::{Error, Result};
use crate::files;
use crate::files::Markdown;
use crate::plan::view;
use crate::privacy::Redactor;
use crate::text::{hash, line_of};

pub struct Snapshot {
    pub brain: BrainFile,
    /// `None` before the first save.
    pub file: Option<Markdown>,
    pub pending: Vec<Pending>,
    /// Pending files that could not be read, and why.
    pub unreadable: Vec<(PathBuf, Error)>,
    pub compacted: Vec<Markdown>,
}

pub struct Pending {
    pub file: Markdown,
    pub change: Change,
}

impl Pending {
    /// Reads a pending file for the brain called `own_name`. `None` if it is for one of the folder's other brains.
    fn if_meant_for(own_name: &str, other_names: &[String], file: Markdown) -> Result<Option<Self>> {
        let change = Change::from_pending(&file.text)?;
        match change.brain.as_deref().map(|name| name.trim_end_matches(".md")) {
            Some(name) if name.eq_ignore_ascii_case(own_name) => Ok(Some(Self { file, change })),
            None if other_names.is_empty() => Ok(Some(Self { file, change })),
            Some(name) if other_names.iter().any(|other| other.eq_ignore_ascii_case(name)) => Ok(None),
            _ => Err(Error::new("it does not name a brain of this folder")
                .hint(format!("Give it the line `**Brain**: {own_name}`."))),
        }
    }
}

impl Snapshot {
    /// The brain's text as it will be once the pending sessions are folded.
    pub fn with_pending(&self) -> Cow<'_, str> {
        self.overlaid(self.text(), &self.compacted_sessions(|_| !self.pending.is_empty()))
    }

    pub fn read(brain: &BrainFile) -> Result<Self> {
        // Sessions move from `pending/` to the brain to `archive/`. Reading in that order, none is missed
        // when a fold or a compaction runs meanwhile.
        let mut pending = Vec::new();
        for path in Self::list_pending(brain)? {
            if let Some(file) = Markdown::read(&path).transpose() {
                pending.push((path, file));
            }
        }
        let file = Markdown::read(&brain.target()?)?;
        let mut compacted = Vec::new();
        for path in Self::list_compacted(brain)? {
            compacted.extend(Markdown::read(&path)?);
        }
        let neighbours = if pending.is_empty() { Vec::new() } else { files::list_with_links(brain.dir())? };
        Ok(Self::of(brain.clone(), file, pending, compacted, &neighbours))
    }

    /// `neighbours` are the files of the brain's folder. Where it is the only brain, a pending file need not name it.
    pub fn of(
        brain: BrainFile,
        file: Option<Markdown>,
        pending: Vec<(PathBuf, Result<Markdown>)>,
        mut compacted: Vec<Markdown>,
        neighbours: &[PathBuf],
    ) -> Self {
        let is_other_brain = |path: &&PathBuf| {
            **path != brain.path && super::brain_file::is_brain_path(Path::new(files::file_name(path)))
        };
        let others: Vec<String> =
            neighbours.iter().filter(is_other_brain).map(|path| BrainFile::at(path.clone()).name).collect();
        sort_by_last_link(&mut compacted, file.as_ref().map_or("", |file| &file.text));
        let mut snapshot = Self { brain, file, pending: Vec::new(), unreadable: Vec::new(), compacted };
        for (path, file) in pending {
            match file.and_then(|file| Pending::if_meant_for(&snapshot.brain.name, &others, file)) {
                Ok(pending) => snapshot.pending.extend(pending),
                Err(error) => snapshot.unreadable.push((path, error)),
            }
        }
        snapshot
    }

    /// None if the folder may not be read, which [`Self::read`] reports.
    pub fn pending_paths(brain: &BrainFile) -> Vec<PathBuf> {
        Self::list_pending(brain).unwrap_or_default()
    }

    /// None if the folder may not be read, which [`Self::read`] reports.
    pub fn compacted_paths(brain: &BrainFile) -> Vec<PathBuf> {
        Self::list_compacted(brain).unwrap_or_default()
    }

    fn list_pending(brain: &BrainFile) -> Result<Vec<PathBuf>> {
        let mut paths = files::list_with_links(&brain.pending_dir())?;
        paths.retain(|path| is_pending_name(files::file_name(path)));
        Ok(paths)
    }

    fn list_compacted(brain: &BrainFile) -> Result<Vec<PathBuf>> {
        let mut paths = files::list_with_links(&brain.compacted_dir())?;
        let text = LazyCell::new(|| Some(Markdown::read(&brain.path).ok()??.text));
        paths.retain(|path| {
            let name = files::file_name(path);
            compact::belongs_to(&brain.name, name) || text.as_ref().is_some_and(|text| compact::is_linked(text, name))
        });
        Ok(paths)
    }

    pub fn text(&self) -> &str {
        self.file.as_ref().map_or("", |file| &file.text)
    }

    pub fn files(&self) -> impl Iterator<Item = &Markdown> {
        self.file.iter().chain(self.pending.iter().map(|pending| &pending.file)).chain(&self.compacted)
    }

    /// Changes whenever any of its files does.
    pub fn fingerprint(&self) -> u64 {
        self.files().fold(0, |sum, file| sum.rotate_left(7) ^ hash(file.bytes()) ^ hash(files::file_name(&file.path)))
    }

    /// The sessions of the compacted files whose text `wanted` accepts.
    pub fn compacted_sessions(&self, wanted: impl Fn(&str) -> bool) -> Vec<Session> {
        let entries =
            self.compacted.iter().filter(|file| wanted(&file.text)).flat_map(|file| log::compacted_entries(&file.text));
        entries.filter_map(|entry| entry.into_session()).collect()
    }

    /// `text`, the brain's own or its migration, with the pending sessions applied.
    pub fn overlaid<'a>(&self, text: &'a str, compacted: &[Session]) -> Cow<'a, str> {
        view::overlay(text, &self.pending.iter().map(|pending| &pending.change).collect::<Vec<_>>(), compacted)
    }

    /// The snapshot as it may be shown: redacted, and both sides of any conflict.
    pub fn for_reading(mut self, redactor: &Redactor) -> Self {
        for file in self.file.iter_mut().chain(&mut self.compacted) {
            keep_both_sides(file);
            mask_secrets(file, redactor);
        }
        for pending in &mut self.pending {
            keep_both_sides(&mut pending.file);
            if mask_secrets(&mut pending.file, redactor) {
                pending.change = Change::from_pending(&pending.file.text).unwrap_or_default();
            }
        }
        self
    }

    /// What a reader should be told about these files.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.pending_warnings();
        if let Some(line) = self.conflict_line() {
            let name = files::file_name(&self.brain.path);
            warnings.push(format!("{name}:{line} has conflict markers. Run `brain resolve`."));
        }
        warnings
    }

    /// One for each pending file that cannot be read.
    pub fn pending_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (path, error) in &self.unreadable {
            let hint = error.hint.as_deref().unwrap_or_default();
            warnings.push(format!("pending/{} is left out: {error}. {hint}", files::file_name(path)));
        }
        warnings
    }

    /// The line of the first conflict marker.
    fn conflict_line(&self) -> Option<usize> {
        let text = self.text();
        if !text.contains("<<<<<<<") {
            return None;
        }
        conflict::marker_lines(text).into_iter().min().map(|at| line_of(text, at))
    }

    /// The brain's text, if it exists and is fit to be edited.
    pub fn writable_text(&self) -> Result<&str> {
        let path = self.brain.path.display();
        match (&self.file, self.conflict_line()) {
            (None, _) => Err(Error::new(format!("There is no brain at {path}")).hint("Run `brain save` to create it.")),
            (_, Some(line)) => Err(Error::new(format!("{path}:{line} has conflict markers, so nothing was written"))
                .hint("Run `brain resolve`, then try again.")),
            (Some(file), None) => Ok(&file.text),
        }
    }
}

/// Where two compacted files hold one entry, the one that the brain links last has its latest text, so that file
/// comes first.
fn sort_by_last_link(compacted: &mut [Markdown], brain_text: &str) {
    let links = brain_text.find(compact::OLDER).map_or("", |at| &brain_text[at..]);
    let names = links.split(['/', ')']).filter(|part| part.ends_with(".md"));
    let places: HashMap<&str, usize> = names.zip(1..).collect();
    compacted.sort_by_cached_key(|file| Reverse(places.get(files::file_name(&file.path)).copied()));
}

fn keep_both_sides(file: &mut Markdown) {
    if let Cow::Owned(text) = conflict::both_sides(&file.text) {
        file.text = text;
    }
}

/// Returns whether there were any.
fn mask_secrets(file: &mut Markdown, redactor: &Redactor) -> bool {
    let Cow::Owned(masked) = redactor.mask_document(&file.text) else { return false };
    file.text = masked;
    true
}

pub fn is_pending_name(name: &str) -> bool {
    super::brain_file::is_brain_path(Path::new(name))
}
