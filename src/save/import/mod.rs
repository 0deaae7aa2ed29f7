//! `brain import`: other tools' memories as a record, which then goes through [`SaveFlow`] like any other.
//!
//! [`Import::read`] finds the notes that the brain has not seen, and is cheap. [`Import::examine`] holds them against
//! the code. The front end may then change what is ticked, and saves [`Import::flow`].

mod declined;
mod known;
mod sources;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use known::Known;
use serde::Serialize;
use sources::Source;

use super::flow::SaveFlow;
use crate::document::harvest::{Find, Why};
use crate::document::session::{Details, IMPORTER};
use crate::document::{Imported, Item, ItemKind, Marks};
use crate::error::{Error, Result};
use crate::evidence::{self, Claim, Lapse};
use crate::memory::doubts::{claim_of, not_checked};
use crate::plan::{Answer, NewItem, QuestionKind, Record};
use crate::privacy::Screen;
use crate::progress::{self, OnProgress};
use crate::project::Project;
use crate::text::normalize::key;
use crate::text::{count, short_hash};

/// A brain is read whole at the start of a session, and more than this is no memory but an archive.
const MOST_NOTES: usize = 20_000;
/// Enough hexadecimal digits for no two notes ever to share an id.
const ID_LENGTH: usize = 12;
/// The entry's summary names so many files at most, and else the tools.
const MOST_FILES_NAMED: usize = 3;

/// What the memory files hold that the brain lacks.
pub struct Import {
    pub files: Vec<FileReport>,
    /// In the order of the files.
    pub candidates: Vec<Candidate>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct FileReport {
    pub tool: &'static str,
    pub path: PathBuf,
    /// What its items' marks call it. It holds no folder of this machine.
    pub source: String,
    pub new: usize,
    /// Notes that the brain has, or had.
    pub known: usize,
    /// Notes that an earlier one of this import says already.
    pub repeated: usize,
    pub passed_over: Vec<Passed>,
}

/// Text that is no item.
#[derive(Debug, Clone, Serialize)]
pub struct Passed {
    pub why: Why,
    pub line: usize,
}

/// A note that can become an item.
pub struct Candidate {
    /// The item as it may be shown.
    pub item: Item,
    /// Its place in [`Import::files`].
    pub file: usize,
    pub line: usize,
    /// Why it does not start ticked.
    pub reservations: Vec<Reservation>,
    pub is_ticked: bool,
    /// It was ticked until the user chose.
    was_unticked: bool,
    id: String,
    /// With its secrets, which the save asks about.
    unredacted: Item,
    /// The live items that it supersedes.
    replaces: Vec<String>,
}

/// Why a candidate does not start ticked.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reservation {
    Personal,
    /// It may have been learned in another project.
    Shared,
    /// With what the code has lost.
    Outdated(String),
    /// The user unticked it in an earlier import.
    Declined,
}

impl Reservation {
    pub fn word(&self) -> &'static str {
        match self {
            Reservation::Personal => "personal",
            Reservation::Outdated(_) => "outdated",
            Reservation::Shared => "shared",
            Reservation::Declined => "declined",
        }
    }

    /// How to import the notes that it holds back.
    pub fn remedy(&self) -> &'static str {
        match self {
            Reservation::Personal => "--personal takes them",
            Reservation::Outdated(_) => "--on-outdated confirm takes them as still true",
            Reservation::Shared => "they may be about another project, and you can tick them in a terminal",
            Reservation::Declined => "you unticked them before, and can tick them in a terminal",
        }
    }
}

impl Candidate {
    /// What the code has lost of what it names.
    pub fn outdated(&self) -> Option<&str> {
        self.reservations.iter().find_map(|reservation| match reservation {
            Reservation::Outdated(reason) => Some(reason.as_str()),
            _ => None,
        })
    }

    /// Takes the user's choice.
    pub fn choose(&mut self, is_ticked: bool) {
        self.was_unticked = self.is_ticked && !is_ticked;
        self.is_ticked = is_ticked;
    }

    fn hold_back(&mut self, reservation: Reservation) {
        self.reservations.push(reservation);
        self.is_ticked = false;
    }
}

/// The memory files of the project's tools, each with the number of its new notes. It reads no history, writes
/// nothing, and leaves out what it cannot read.
pub fn memory_files(project: &Project) -> Result<Vec<FileReport>> {
    let mut import = Import::read(project, &[], &progress::ignore)?;
    for candidate in
        import.candidates.iter().filter(|candidate| candidate.reservations.contains(&Reservation::Declined))
    {
        import.files[candidate.file].new -= 1;
    }
    Ok(import.files)
}

impl Import {
    /// Reads the `named` files and folders, or without any, all that the tools keep for this project.
    pub fn read(project: &Project, named: &[PathBuf], on_progress: OnProgress) -> Result<Self> {
        let screen = project.screen()?;
        let (sources, warnings) = sources::read(project, named, &screen, on_progress)?;
        let total: usize = sources.iter().map(|source| source.notes.harvest.finds.len()).sum();
        if total > MOST_NOTES {
            return Err(Error::new(format!("These files hold {total} notes, and the limit is {MOST_NOTES}"))
                .hint("Name fewer files. To search large documents as they are, list them in the `sources` setting."));
        }
        let mut sifter = Sifter::new(project, &screen, &sources)?;
        sifter.import.warnings = warnings;
        for source in &sources {
            sifter.sift(source);
        }
        Ok(sifter.import)
    }

    /// Unticks the notes that name something which the repository once had and has lost.
    pub fn examine(&mut self, project: &Project, on_progress: OnProgress) {
        let file = project.workspace.relative(&project.workspace.folder.join("brain.md"));
        let claims: Vec<Claim> =
            self.candidates.iter().map(|candidate| claim_of(project, &candidate.item, &file)).collect();
        let lost = evidence::ever_lost(project, &claims, on_progress).unwrap_or_else(|error| {
            self.warnings.push(not_checked(&error));
            Vec::new()
        });
        for (candidate, lapses) in self.candidates.iter_mut().zip(lost).filter(|(_, lapses)| !lapses.is_empty()) {
            candidate.hold_back(Reservation::Outdated(Lapse::joined_reasons(&lapses)));
        }
    }

    /// Ticks the notes against which there are only reservations that `is_waived` accepts.
    pub fn waive(&mut self, is_waived: impl Fn(&Reservation) -> bool) {
        for candidate in &mut self.candidates {
            candidate.is_ticked = candidate.reservations.iter().all(&is_waived);
        }
    }

    pub fn ticked(&self) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter().filter(|candidate| candidate.is_ticked)
    }

    /// The save of the ticked notes. Its answers are `answers`, and it never revises another session's entry.
    pub fn flow(&self, project: &Project, answers: crate::plan::Answers) -> Result<SaveFlow> {
        let mut record = Record {
            summary: self.summary(),
            files: Some(Vec::new()),
            details: Details { agent: Some(IMPORTER.to_owned()), ..Details::default() },
            ended: Some(project.env.now()),
            is_past: true,
            ..Record::default()
        };
        for candidate in self.ticked() {
            let new = NewItem { replaces: candidate.replaces.clone(), ..NewItem::from(candidate.unredacted.clone()) };
            match new.kind {
                ItemKind::Decision => record.decisions.push(new),
                ItemKind::Pattern => record.patterns.push(new),
                ItemKind::Gotcha => record.gotchas.push(new),
            }
        }
        let mut flow = SaveFlow::start_from_sessions(project, &[], record)?;
        flow.answers = answers;
        flow.answers.always(QuestionKind::DuplicateSid, Answer::New);
        Ok(flow)
    }

    /// Keeps the notes that the user unticked from being ticked by the next import on this machine.
    pub fn remember_declined(&self, project: &Project) -> Result<()> {
        let unticked = self.candidates.iter().filter(|candidate| candidate.was_unticked);
        declined::add(project, unticked.map(|candidate| candidate.id.clone()))
    }

    fn summary(&self) -> String {
        let mut used: Vec<usize> = self.ticked().map(|candidate| candidate.file).collect();
        used.dedup();
        let files = used.iter().map(|index| &self.files[*index]);
        if used.len() <= MOST_FILES_NAMED {
            let sources: Vec<&str> = files.map(|file| file.source.as_str()).collect();
            return format!("Imported notes from {}.", sources.join(", "));
        }
        let mut seen = HashSet::new();
        let tools: Vec<&str> = files.map(|file| file.tool).filter(|tool| seen.insert(*tool)).collect();
        format!("Imported notes from {} ({}).", count(used.len(), "file"), tools.join(", "))
    }
}

/// Sorts what the files hold into new notes and the rest.
struct Sifter<'a> {
    screen: &'a Screen,
    known: Known,
    declined: HashSet<String>,
    /// By the id of a record that another supersedes, the ids of its notes.
    superseded: HashMap<&'a str, Vec<String>>,
    /// By the key of its text, the place of each new note.
    places: HashMap<String, usize>,
    import: Import,
}

impl<'a> Sifter<'a> {
    fn new(project: &Project, screen: &'a Screen, sources: &'a [Source]) -> Result<Self> {
        let records = sources.iter().flat_map(|source| source.notes.records.values());
        let superseded = records.filter(|record| record.is_in_force).flat_map(|record| &record.supersedes);
        let mut sifter = Self {
            screen,
            known: Known::of(project)?,
            declined: declined::read(project),
            superseded: superseded.map(|id| (id.as_str(), Vec::new())).collect(),
            places: HashMap::new(),
            import: Import { files: Vec::new(), candidates: Vec::new(), warnings: Vec::new() },
        };
        for Source { notes, .. } in sources {
            for find in &notes.harvest.finds {
                let record_id = notes.records.get(&find.line).and_then(|record| record.id.as_deref());
                if let Some(ids) = record_id.and_then(|id| sifter.superseded.get_mut(id)) {
                    ids.push(id_of(find, screen));
                }
            }
        }
        Ok(sifter)
    }

    fn sift(&mut self, Source { file, name, notes }: &Source) {
        let passed = notes.harvest.passed_over.iter().map(|passed| Passed { why: passed.why, line: passed.line });
        let mut report = FileReport {
            tool: file.tool,
            path: PathBuf::from(self.screen.redactor.redacted(&file.path.to_string_lossy()).as_ref()),
            source: name.clone(),
            new: 0,
            known: 0,
            repeated: 0,
            passed_over: passed.collect(),
        };
        for find in &notes.harvest.finds {
            let record = notes.records.get(&find.line);
            let is_superseded = |id: &String| self.superseded.contains_key(id.as_str());
            if record.is_some_and(|record| !record.is_in_force || record.id.as_ref().is_some_and(is_superseded)) {
                report.passed_over.push(Passed { why: Why::Withdrawn, line: find.line });
                continue;
            }
            let mut candidate = self.candidate_of(find, name);
            if notes.shared.contains(&find.line) {
                candidate.hold_back(Reservation::Shared);
            }
            let whole_key = key(&candidate.item.text);
            let mut keys = vec![whole_key.clone()];
            // An item without a heading holds everywhere, and so under this one too, unless that negates it.
            keys.extend((!find.is_negated).then(|| key(&public(&find.own_words, self.screen))));
            if self.known.has(&candidate.id, &candidate.item.text, &keys) {
                report.known += 1;
            } else if let Some(place) = keys.iter().find_map(|key| self.places.get(key)) {
                take_in(&mut self.import.candidates[*place], &candidate);
                report.repeated += 1;
            } else {
                let old_ids =
                    record.iter().flat_map(|record| &record.supersedes).flat_map(|id| &self.superseded[&**id]);
                candidate.replaces = old_ids.filter_map(|id| self.known.live_text(id)).collect();
                self.places.insert(whole_key, self.import.candidates.len());
                self.import.candidates.push(candidate);
                report.new += 1;
            }
        }
        report.passed_over.sort_by_key(|passed| passed.line);
        self.import.files.push(report);
    }

    fn candidate_of(&self, find: &Find, source: &str) -> Candidate {
        let id = id_of(find, self.screen);
        let mut unredacted = find.item.clone();
        unredacted.marks = unredacted.marks.iter().map(|mark| public(mark, self.screen)).collect();
        unredacted.marks.add_all(&Marks::of_import(Imported { id: &id, source }));
        let (text, reason) = (public(&unredacted.text, self.screen), public(&unredacted.reason, self.screen));
        let mut candidate = Candidate {
            item: Item { text, reason, ..unredacted.clone() },
            file: self.import.files.len(),
            line: find.line,
            reservations: Vec::new(),
            is_ticked: true,
            was_unticked: false,
            id,
            unredacted,
            replaces: Vec::new(),
        };
        if find.is_personal {
            candidate.hold_back(Reservation::Personal);
        }
        if self.declined.contains(&candidate.id) {
            candidate.hold_back(Reservation::Declined);
        }
        candidate
    }
}

/// One note stands for both. It applies wherever either did, and is held back only if both are.
fn take_in(kept: &mut Candidate, repeated: &Candidate) {
    let is_everywhere = kept.item.marks.about().is_empty() || repeated.item.marks.about().is_empty();
    for (own, other) in [(&mut kept.item, &repeated.item), (&mut kept.unredacted, &repeated.unredacted)] {
        if repeated.reservations.is_empty() || !kept.reservations.is_empty() {
            own.absorb(other);
        }
        if is_everywhere {
            own.marks = own.marks.without_scope();
        }
    }
    if repeated.reservations.is_empty() || kept.reservations.iter().any(|own| repeated.reservations.contains(own)) {
        kept.reservations.retain(|reservation| repeated.reservations.contains(reservation));
    }
    kept.is_ticked = kept.reservations.is_empty();
}

/// `text` without secrets and this machine's folders.
fn public(text: &str, screen: &Screen) -> String {
    screen.redactor.redacted(&screen.folders.shortened(text)).into_owned()
}

/// It is the same on a teammate's machine and after the note has moved, and gives no secret away.
fn id_of(find: &Find, screen: &Screen) -> String {
    short_hash(key(&public(&format!("{} {}", find.subjects, find.own_words), screen)), ID_LENGTH)
}
