//! `why`: the items, sessions and commits behind a file or a piece of text.

mod inquiry;
mod subject;

use std::cell::LazyCell;

use serde::{Serialize, Serializer};

use self::inquiry::Inquiry;
use self::subject::Subject;
use super::provenance::Provenance;
use super::reach::Through;
use super::unsaved::{Note, Unsaved};
use super::{Brain, Compacted, Doubt, SourceDoubts, notes};
use crate::document::{ItemKind, outline, passages, source};
use crate::error::Result;
use crate::files;
use crate::project::Project;
use crate::store::shown::Occasion;
use crate::text::LineIndex;
use crate::workspace::past::CommitInfo;
use crate::workspace::sparse;

#[derive(Debug, Default, Serialize)]
pub struct Why {
    /// For a path: its name now, then its earlier names.
    pub paths: Vec<String>,
    /// For an identifier: the files that define it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub defined_in: Vec<String>,
    pub items: Vec<Reason>,
    pub sessions: Vec<Reason>,
    /// Passages of the `sources` files.
    pub sources: Vec<Reason>,
    /// Notes that wait in drafts, and that nobody has confirmed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unsaved: Vec<Note>,
    /// How many reasons the limit left out.
    pub more: usize,
    /// What is wrong with the brains that this was read from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ReasonKind {
    /// A retirement that was written by hand may not say which kind it was.
    Item(Option<ItemKind>),
    KeyFile,
    Session,
    #[default]
    Source,
}

impl ReasonKind {
    pub fn noun(self) -> &'static str {
        match self {
            ReasonKind::Item(kind) => kind.map_or("item", ItemKind::noun),
            ReasonKind::KeyFile => "key file",
            ReasonKind::Session => "session",
            ReasonKind::Source => "source",
        }
    }
}

impl Serialize for ReasonKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(self.noun())
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Reason {
    #[serde(rename = "type")]
    pub kind: ReasonKind,
    pub text: String,
    /// The rationale or role.
    pub detail: Option<String>,
    pub date: Option<chrono::NaiveDate>,
    pub session: Option<String>,
    pub path: String,
    pub line: usize,
    pub retired: bool,
    #[serde(flatten)]
    pub doubt: Doubt,
    /// It does not name the subject, and only came from a session that changed it.
    pub indirect: bool,
    /// How an item reaches the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through: Option<Through>,
    pub replaced_by: Option<String>,
    /// What it took the place of, newest first.
    pub replaced: Vec<String>,
    /// `None` until it is committed.
    pub commit: Option<CommitInfo>,
}

/// `typed` is a path, an identifier or some words. `limit` is for each brain's items and for its sessions; 0 is none.
pub fn why(project: &Project, typed: &str, limit: usize) -> Result<Why> {
    let workspace = &project.workspace;
    sparse::ensure_checked_out(workspace, None)?;
    let files = project.brains()?;
    let brains = files.iter().map(|file| Brain::read(project, file, Compacted::All)).collect::<Result<Vec<_>>>()?;
    let provenance = workspace.git().inspect(|git| git.allow_fetching()).map(Provenance::new);
    let subject = Subject::read(workspace, typed, &brains, provenance.as_ref())?;

    let mut why = Why::default();
    let limit = if limit == 0 { usize::MAX } else { limit };
    let may_describe = |brain: &&Brain| match &subject {
        Subject::Paths(paths) => paths.iter().any(|path| workspace.may_describe(&brain.model.path, path)),
        Subject::Words { .. } => true,
    };
    for brain in brains.iter().filter(may_describe) {
        why.warnings.extend(brain.model.warnings.clone());
        Inquiry::new(project, brain, &subject, provenance.as_ref()).add_to(&mut why, limit)?;
    }
    let redactor = project.rules()?.redactor;
    for commit in why.items.iter_mut().chain(&mut why.sessions).filter_map(|reason| reason.commit.as_mut()) {
        redactor.apply(&mut commit.subject);
    }
    add_sources(project, &subject, &mut why)?;
    let Unsaved { mut notes, warning } = Unsaved::beside(project, brains.iter().map(|brain| &brain.model));
    let has_notes = !notes.is_empty();
    notes.retain(|note| subject.is_in_note(note));
    why.more += notes.len().saturating_sub(limit);
    notes.truncate(limit);
    why.unsaved = notes;
    why.warnings.extend(warning);
    if brains.is_empty() && why.sources.is_empty() && !has_notes {
        return Err(project.no_brain());
    }
    let live = why.items.iter().filter(|item| !item.retired);
    project.count_shown(Occasion::Served, live.map(|item| item.text.as_str()));
    match subject {
        Subject::Paths(paths) => why.paths = paths,
        Subject::Words { defined_in, .. } => {
            why.defined_in = defined_in.iter().map(|path| redactor.redacted(path).into_owned()).collect();
        }
    }
    Ok(why)
}

/// Passages that hold, then outdated ones, then those of withdrawn decision records.
fn add_sources(project: &Project, subject: &Subject, why: &mut Why) -> Result<()> {
    let doubts = LazyCell::new(|| SourceDoubts::of(project));
    for file in notes::source_files(project, None)? {
        let blocks = outline::blocks(&file.text);
        let withdrawal = source::withdrawal(files::file_name(&file.path), &file.text, &blocks);
        let lines = LineIndex::new(&file.text);
        for passage in passages::passages(&file.text, &blocks) {
            if !subject.is_named_in(&passage.text) {
                continue;
            }
            let line = lines.line(passage.span.start);
            why.sources.push(Reason {
                kind: ReasonKind::Source,
                path: project.workspace.relative(&file.path),
                line,
                retired: withdrawal.is_some(),
                replaced_by: withdrawal.as_ref().and_then(|withdrawal| withdrawal.replaced_by.clone()),
                doubt: doubts.about(&file.path, line, &passage.text),
                text: passage.text,
                ..Reason::default()
            });
        }
    }
    if !why.sources.is_empty() {
        why.warnings.extend(doubts.caveat.clone());
    }
    why.sources.sort_by_key(|reason| (reason.retired, reason.doubt.is_outdated()));
    Ok(())
}
