//! A brain's files as they are at one moment.

use std::borrow::Cow;
use std::cell::LazyCell;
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

impl Snapshot {
    /// The brain's text as it will be once the pending sessions are folded.
    pub fn with_pending(&self) -> std::borrow::Cow<'_, str> {
        self.overlaid(self.text(), &self.compacted_sessions(|_| !self.pending.is_empty()))
    }

    pub fn read(brain: &BrainFile) -> Result<Self> {
        // A fold or compaction moves sessions along this order, so one that runs meanwhile hides none.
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
        let is_other_brain =
            |path: &&PathBuf| **path != brain.path && super::find::is_brain_path(Path::new(files::file_name(path)));
        let others: Vec<String> =
            neighbours.iter().filter(is_other_brain).map(|path| BrainFile::at(path.clone()).name).collect();
        // Where two files hold one entry, the one that the brain links last has its latest text.
        let text = file.as_ref().map_or("", |file| &file.text);
        let older = text.find(compact::OLDER).map_or("", |at| &text[at..]);
        let linked: std::collections::HashMap<&str, usize> =
            older.split(['/', ')']).filter(|part| part.ends_with(".md")).zip(1..).collect();
        compacted.sort_by_cached_key(|file| std::cmp::Reverse(linked.get(files::file_name(&file.path)).copied()));
        let mut snapshot = Self { brain, file, pending: Vec::new(), unreadable: Vec::new(), compacted };
        for (path, file) in pending {
            let read = file.and_then(|file| Ok(Pending { change: Change::from_pending(&file.text)?, file }));
            match read {
                Ok(pending) => match pending.change.brain.as_deref().map(|name| name.trim_end_matches(".md")) {
                    Some(name) if name.eq_ignore_ascii_case(&snapshot.brain.name) => snapshot.pending.push(pending),
                    None if others.is_empty() => snapshot.pending.push(pending),
                    Some(name) if others.iter().any(|other| other.eq_ignore_ascii_case(name)) => {}
                    _ => {
                        let error = Error::new("it does not name a brain of this folder")
                            .hint(format!("Give it the line `**Brain**: {}`.", snapshot.brain.name));
                        snapshot.unreadable.push((path, error));
                    }
                },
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
        let clean = |file: &mut Markdown| {
            if let Cow::Owned(text) = conflict::both_sides(&file.text) {
                file.text = text;
            }
            let masked = redactor.mask_document(&file.text);
            matches!(masked, Cow::Owned(_)).then(|| masked.into_owned()).map(|text| file.text = text).is_some()
        };
        self.file.iter_mut().chain(&mut self.compacted).for_each(|file| _ = clean(file));
        for pending in &mut self.pending {
            if clean(&mut pending.file) {
                pending.change = Change::from_pending(&pending.file.text).unwrap_or_default();
            }
        }
        self
    }

    /// What a reader should be told about these files.
    pub fn warnings(&self) -> Vec<String> {
        let name = files::file_name;
        let unreadable = self.unreadable.iter().map(|(path, error)| {
            format!("pending/{} is left out: {error}. {}", name(path), error.hint.as_deref().unwrap_or_default())
        });
        let conflicted = self
            .conflict_line()
            .map(|line| format!("{}:{line} has conflict markers. Run `brain resolve`.", name(&self.brain.path)));
        unreadable.chain(conflicted).collect()
    }

    fn conflict_line(&self) -> Option<usize> {
        self.text()
            .contains("<<<<<<<")
            .then(|| conflict::marker_lines(self.text()).into_iter().min())?
            .map(|at| line_of(self.text(), at))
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

pub fn is_pending_name(name: &str) -> bool {
    super::find::is_brain_path(Path::new(name))
}
