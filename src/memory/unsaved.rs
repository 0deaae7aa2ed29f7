//! The one way to read the notes that wait in a project's drafts. Whoever shows one labels it [`LABEL`].

use std::collections::HashSet;

use chrono::NaiveDate;
use serde::{Serialize, Serializer};

use super::model::BrainModel;
use super::{Retired, Reworded};
use crate::document::session::Details;
use crate::document::{ItemKind, Listed, listed};
use crate::error::{Error, Result};
use crate::plan::Record;
use crate::project::Project;
use crate::store::drafts::Draft;
use crate::text::mentions::{covers, names_file};
use crate::text::normalize::key;
use crate::text::{count, excerpt, time};
use crate::workspace::{BrainFile, sparse};

pub const LABEL: &str = "unsaved";

const HEADING: &str = "\n## Unsaved Notes (not confirmed yet)\n";
/// In a briefing the notes get one part in this many, as what was confirmed counts for more.
const BRIEFING_SHARE: usize = 4;
/// Under a budget, a note is cut to this many characters.
const LONGEST_LINE: usize = 300;
/// What a session recorded is about each of its files, if it has no more than this.
pub const FILES_OF_SMALL_SESSION: usize = 8;

/// In the order in which a draft's notes are given.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoteKind {
    Item(ItemKind),
    Discovery,
    Step,
    /// An issue, progress, what is still open, or a summary.
    Remark,
    File,
}

impl NoteKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Item(kind) => kind.noun(),
            Self::Discovery => "discovery",
            Self::Step => "next step",
            Self::Remark => "note",
            Self::File => "file",
        }
    }
}

impl Serialize for NoteKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.noun())
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Note {
    #[serde(rename = "type")]
    pub kind: NoteKind,
    pub text: String,
    /// Its rationale, context or role.
    pub detail: String,
    /// The paths, globs and identifiers that it applies to.
    pub about: Vec<String>,
    /// The live items that it will retire once it is saved.
    pub replaces: Vec<String>,
    /// Its draft, as `--session` takes it.
    pub session: String,
    /// Of its draft's last note.
    pub date: Option<NaiveDate>,
    /// The same, in milliseconds.
    #[serde(skip)]
    pub time: Option<i64>,
    /// Its draft's task, agent and branch.
    #[serde(skip)]
    pub details: Details,
    /// The files that its draft names, unless they are too many to say anything of one note.
    #[serde(skip)]
    pub files: Vec<String>,
}

impl Note {
    pub fn sentence(&self) -> String {
        listed::sentence(&self.text, &self.detail)
    }

    /// With its kind and its label, in at most about `longest` characters.
    pub fn line(&self, longest: usize) -> String {
        let mut words = self.sentence();
        if !self.replaces.is_empty() {
            words += &format!(" (to replace: {})", self.replaces.join("; "));
        }
        format!("{} ({LABEL}): {}", self.kind.noun(), excerpt(&words, longest))
    }

    /// As a briefing with a budget has it.
    pub fn briefing_line(&self) -> String {
        self.line(LONGEST_LINE)
    }

    /// Whether it names the file `path`, or is an item that was noted together with it.
    pub fn is_about(&self, path: &str) -> bool {
        self.about.iter().any(|scope| covers(scope, path))
            || names_file(&self.text, path)
            || names_file(&self.detail, path)
            || (matches!(self.kind, NoteKind::Item(_)) && self.files.iter().any(|file| file == path))
    }
}

/// A project's notes that no brain has yet, redacted. The latest draft's come first, and each text comes once.
#[derive(Debug, Default)]
pub struct Unsaved {
    pub notes: Vec<Note>,
    /// Why the drafts could not be read. That is never an error, as a brain is read without the sidecar.
    pub warning: Option<String>,
}

impl Unsaved {
    /// The notes that are `wanted`. The brains are read only if there are any.
    pub fn matching(project: &Project, wanted: impl FnMut(&Note) -> bool) -> Self {
        let mut unsaved = Self::in_drafts(project, |brain| project.brains().is_ok_and(|all| all.contains(brain)));
        unsaved.notes.retain(wanted);
        if unsaved.notes.is_empty() {
            return unsaved;
        }
        unsaved.without_what_is_in(&project.brain_models(None))
    }

    /// All of the notes, for a caller that has read the brains.
    pub fn beside<'a>(project: &Project, models: impl IntoIterator<Item = &'a BrainModel> + Clone) -> Self {
        let is_read = |brain: &BrainFile| models.clone().into_iter().any(|model| model.path == brain.path);
        Self::in_drafts(project, is_read).without_what_is_in(models)
    }

    /// For a reader that got `error` in place of a brain. It stands, unless the project has only notes so far.
    pub fn in_place_of_brain(project: &Project, error: Error) -> Result<Self> {
        let workspace = &project.workspace;
        let has_none = workspace.brains.is_empty() && project.wanted.is_none() && workspace.refused_link().is_none();
        if !has_none || sparse::ensure_checked_out(workspace, None).is_err() {
            return Err(error);
        }
        Some(Self::beside(project, [])).filter(|unsaved| !unsaved.notes.is_empty()).ok_or(error)
    }

    /// Notes that were made for a package's brain count only if that one `is_read`.
    fn in_drafts(project: &Project, is_read: impl Fn(&BrainFile) -> bool) -> Self {
        let counts = |draft: &&Draft| project.brain_of(draft).is_none_or(|brain| is_read(&brain));
        match project.drafts_of_all_worktrees() {
            Ok(drafts) => {
                Self { notes: drafts.iter().rev().filter(counts).flat_map(notes_of).collect(), warning: None }
            }
            Err(error) => Self { notes: Vec::new(), warning: Some(format!("Unsaved notes are left out: {error}")) },
        }
    }

    fn without_what_is_in<'a>(mut self, models: impl IntoIterator<Item = &'a BrainModel> + Clone) -> Self {
        if self.notes.is_empty() {
            return self;
        }
        let mut seen: HashSet<String> = HashSet::new();
        for model in models.clone() {
            seen.extend(model.live.iter().map(|item| key(&item.text)));
            seen.extend(model.next_steps.iter().map(|step| key(&step.text)));
            seen.extend(model.sessions.iter().flat_map(|session| &session.discoveries).map(|text| key(text)));
        }
        let retired = Retired::of(models.clone());
        let reworded = Reworded::of(models);
        self.notes.retain(|note| {
            // What was noted after its retirement is news.
            let is_retired = retired.item(&note.text).is_some_and(|old| old.date.is_none() || note.date <= old.date);
            // One file may have several notes.
            let identity = if note.kind == NoteKind::File { key(&note.sentence()) } else { key(&note.text) };
            !is_retired && !reworded.had(&note.text) && seen.insert(identity)
        });
        self
    }

    /// The last section of a briefing, which has `budget` bytes in all. Empty if there are no notes, or no room.
    pub fn section(&self, budget: Option<usize>) -> String {
        self.within(budget.map(|budget| budget / BRIEFING_SHARE))
    }

    /// The briefing of a project that has no brain.
    pub fn alone(&self, budget: Option<usize>) -> String {
        self.within(budget).trim_start().to_owned()
    }

    fn within(&self, budget: Option<usize>) -> String {
        let room = budget.unwrap_or(usize::MAX);
        let line = |note: &Note| if budget.is_some() { note.briefing_line() } else { note.line(usize::MAX) };
        let lines: Vec<String> = self.notes.iter().map(|note| format!("- {}\n", line(note))).collect();
        let whole = HEADING.to_owned() + &lines.concat();
        if lines.is_empty() {
            return String::new();
        } else if whole.len() <= room {
            return whole;
        }

        let footer =
            |left_out| format!("Left out to fit: {}. `brain load` has all.\n", count(left_out, "unsaved note"));
        let Some(mut room) = room.checked_sub(HEADING.len() + footer(lines.len()).len()) else { return String::new() };
        let mut text = HEADING.to_owned();
        let mut left_out = 0;
        for line in &lines {
            if line.len() <= room {
                room -= line.len();
                text += line;
            } else {
                left_out += 1;
            }
        }
        text + &footer(left_out)
    }
}

/// By kind, and within a kind the latest first.
fn notes_of(draft: &Draft) -> Vec<Note> {
    let record = &draft.record;
    let files = || record.files.iter().flatten().chain(&record.references).chain(&record.key_files);
    let is_small = files().count() <= FILES_OF_SMALL_SESSION;
    let blank = Note {
        kind: NoteKind::Remark,
        text: String::new(),
        detail: String::new(),
        about: Vec::new(),
        replaces: Vec::new(),
        session: draft.session.clone(),
        date: draft.changed_millis().map(time::local_day),
        time: draft.changed_millis(),
        details: record.details.clone(),
        files: files().filter(|_| is_small).map(|file| file.path.clone()).collect(),
    };
    let note =
        |kind, text: &str, detail: &str| Note { kind, text: text.into(), detail: detail.into(), ..blank.clone() };

    let mut notes = Vec::new();
    for new in record.items() {
        let plain = note(NoteKind::Item(new.kind), new.head(), new.detail());
        notes.push(Note { about: new.about.clone(), replaces: new.replaces.clone(), ..plain });
    }
    notes.extend(record.discoveries.iter().map(|text| note(NoteKind::Discovery, text, "")));
    let is_open = |text: &str| !record.done.iter().any(|done| key(done) == key(text));
    notes.extend(
        record.steps().filter(|step| is_open(&step.text)).map(|step| note(NoteKind::Step, &step.text, &step.context)),
    );
    notes.extend(remarks_of(record).iter().map(|text| note(NoteKind::Remark, text, "")));
    // A path alone says nothing.
    let explained = files().filter(|file| !file.note.is_empty());
    notes.extend(explained.map(|file| note(NoteKind::File, &file.path, &file.note)));
    notes.retain(|note| !note.text.is_empty());
    notes.reverse();
    notes.sort_by_key(|note| note.kind);
    notes
}

fn remarks_of(record: &Record) -> Vec<String> {
    let mut remarks = vec![record.retrospective.clone(), record.summary.clone()];
    remarks.extend(record.progress.iter().map(|text| format!("Progress: {text}")));
    remarks.extend(record.still_open.iter().map(|text| format!("Still open: {text}")));
    remarks.extend(record.done.iter().map(|text| format!("Done: {text}")));
    remarks.extend(record.fields.iter().map(|set| format!("{}: {}", set.field.title(), set.value)));
    remarks.extend(record.retire.iter().map(|request| format!("To be retired: {}", request.sentence())));
    // Only an issue's last status holds.
    let mut titles = HashSet::new();
    let latest = record.issues.iter().rev().filter(|issue| titles.insert(key(&issue.title)));
    remarks.extend(latest.map(|issue| format!("Issue {}: {}", issue.status.word(), issue.title)));
    remarks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_section_keeps_to_its_share_and_accounts_for_every_note() {
        let mut random = fastrand::Rng::with_seed(16);
        for _ in 0..200 {
            let note = |length| Note {
                kind: NoteKind::Discovery,
                text: "é字 ".repeat(length),
                detail: String::new(),
                about: Vec::new(),
                replaces: Vec::new(),
                session: String::new(),
                date: None,
                time: None,
                details: Details::default(),
                files: Vec::new(),
            };
            let notes: Vec<Note> = (0..random.usize(..12)).map(|_| note(random.usize(1..150))).collect();
            let unsaved = Unsaved { notes, warning: None };
            let budget = random.usize(..9000);
            let section = unsaved.section(Some(budget));
            assert!(section.len() <= budget / BRIEFING_SHARE);
            let left_out = unsaved.notes.len() - section.matches("\n- ").count();
            assert!(section.is_empty() || left_out == 0 || section.contains(&format!("fit: {left_out} unsaved")));
            assert_eq!(unsaved.section(None).matches("\n- ").count(), unsaved.notes.len());
        }
    }
}
