//! The brain document: parsed to byte positions, edited by splices.
//!
//! Invariants: nothing here performs I/O, parsing never fails, and an edit changes only the bytes it names.

pub mod change;
pub mod compact;
pub mod conflict;
pub mod decision_record;
pub mod entry;
mod example;
mod field;
pub mod frame;
pub mod harvest;
mod issue;
pub mod item;
pub mod lint;
pub mod list;
pub mod listed;
pub mod listed_file;
pub mod log;
pub mod merge;
mod meta;
pub mod migrate;
mod mood;
pub mod outline;
pub mod ownership;
pub mod passages;
mod pending;
mod person;
pub mod scaffold;
pub mod section;
pub mod sentences;
pub mod session;
pub mod source;
pub mod splice;
mod step;
pub mod update;

use chrono::NaiveDate;
pub use field::{Field, FieldValue, WrittenField};
pub use issue::{Issue, IssueStatus};
pub use item::amendment::{Amended, Amendment};
pub use item::extras::Extras;
pub use item::known_marks::{Confirmed, Imported, fits_in_mark};
pub use item::marks::Marks;
pub use item::retirement::Retirement;
pub use item::{Item, ItemKind};
pub use list::List;
pub use list::edit::ListEdit;
pub use list::line::ListLine;
use list::wording::Wording;
pub use list::wording::{NO_STEPS, Standing, is_placeholder};
pub use listed::Listed;
pub use listed_file::{ListedFile, Rename};
pub use log::LogEntry;
pub use meta::Meta;
pub use mood::Mood;
use outline::Block;
pub use person::{Person, name_in_stamp};
pub use section::{APPENDED_LOG, Format, Part, Section};
pub use session::Session;
pub use step::Step;

pub struct Document<'a> {
    pub text: &'a str,
    pub format: Format,
    pub blocks: Vec<Block>,
    /// They tile the text: the first starts at byte 0 and has no heading.
    pub sections: Vec<Section>,
    pub lists: Vec<List>,
    /// In the order of the file.
    pub entries: Vec<LogEntry>,
    pub meta: Meta,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Self {
        let blocks = outline::blocks(text);
        let format = section::format(text, &blocks);
        let sections = section::sections(text, &blocks, format);
        let mut lists = Vec::new();
        let mut entries = Vec::new();
        for (index, section) in sections.iter().enumerate() {
            let body = &blocks[section.blocks.clone()];
            match section.part {
                Some(Part::Log) => entries.extend(log::entries(text, body, section.level)),
                Some(Part::Context) | None => {}
                Some(part) => lists.push(List::parse(text, part, index, section, body)),
            }
        }
        let head_end =
            sections.iter().find(|section| section.level > 1).map_or(text.len(), |section| section.span.start);
        let meta = Meta::parse(text, outline::body_start(text)..head_end);
        Self { text, format, blocks, sections, lists, entries, meta }
    }

    pub fn section(&self, part: Part) -> Option<&Section> {
        self.sections.iter().find(|section| section.part == Some(part))
    }

    /// The list that takes new lines. A heading that is repeated has more, which [`Self::lines`] reads too.
    pub fn list(&self, part: Part) -> Option<&List> {
        self.lists.iter().find(|list| list.part == part)
    }

    pub fn lines(&self, part: Part) -> impl Iterator<Item = &ListLine> {
        self.lists.iter().filter(move |list| list.part == part).flat_map(|list| &list.items)
    }

    fn wordings(&self, part: Part) -> impl Iterator<Item = &Wording> {
        self.lines(part).map(|line| &line.wording)
    }

    /// The live decisions, then the patterns, then the gotchas.
    pub fn live_items(&self) -> impl Iterator<Item = Item> {
        ItemKind::ALL
            .into_iter()
            .flat_map(|kind| self.wordings(kind.part()).map(move |wording| Item::of(kind, wording)))
    }

    /// The texts of [`Self::live_items`], without copying them.
    pub fn live_texts(&self) -> impl Iterator<Item = &str> {
        ItemKind::ALL.into_iter().flat_map(|kind| self.wordings(kind.part())).map(|wording| wording.text.as_str())
    }

    pub fn retired_texts(&self) -> impl Iterator<Item = &str> {
        self.wordings(Part::Retired).map(|wording| wording.text.as_str())
    }

    pub fn steps(&self) -> impl Iterator<Item = Step> {
        self.wordings(Part::Steps).map(Step::of)
    }

    pub fn key_files(&self) -> impl Iterator<Item = ListedFile> {
        self.wordings(Part::KeyFiles).map(ListedFile::of)
    }

    /// The fields of Project Identity or Active State, the author's own included.
    pub fn written_fields(&self, part: Part) -> impl Iterator<Item = WrittenField> {
        self.wordings(part).map(move |wording| WrittenField {
            part,
            name: wording.text.clone(),
            value: wording.detail.clone(),
        })
    }

    pub fn retirements(&self) -> impl Iterator<Item = Retirement> {
        self.wordings(Part::Retired).map(Retirement::of)
    }

    pub fn field(&self, field: Field) -> Option<&str> {
        let wording = self.wordings(field.part()).find(|wording| Field::named(&wording.text) == Some(field))?;
        Some(wording.detail.as_str()).filter(|value| !value.is_empty())
    }

    pub fn sessions(&self) -> impl Iterator<Item = &Session> {
        self.entries.iter().filter_map(LogEntry::session)
    }

    /// The highest number among the entries that were compacted away.
    pub fn older_through(&self) -> u32 {
        self.entries.iter().filter_map(LogEntry::older_through).max().unwrap_or(0)
    }

    /// The `Older Sessions` block, which links to the compacted files.
    pub fn older_block(&self) -> Option<&LogEntry> {
        self.entries.iter().find(|entry| entry.older_through().is_some())
    }

    /// The lines of that block that are not blank.
    pub fn older_lines(&self) -> impl Iterator<Item = &str> {
        let blocks = self.entries.iter().filter(|entry| entry.older_through().is_some());
        let lines = blocks.flat_map(|older| self.text[older.heading.end..older.span.end].lines());
        lines.filter(|line| !line.trim().is_empty())
    }

    /// How many sessions the log itself holds.
    pub fn listed_sessions(&self) -> u32 {
        self.sessions().filter(|session| !session.is_migration()).count() as u32
    }

    /// The stated count, unless the log shows that it is too low.
    pub fn session_count(&self) -> u32 {
        match &self.meta.count {
            Some(stated) => self.listed_sessions().max(stated.value),
            None => self.listed_sessions().saturating_add(self.older_through()),
        }
    }

    pub fn next_number(&self) -> u32 {
        let numbers = self.sessions().filter_map(|session| session.number);
        numbers.chain([self.older_through(), self.session_count()]).max().unwrap_or(0).saturating_add(1)
    }

    pub fn last_updated(&self) -> Option<NaiveDate> {
        let stated = self.meta.updated.as_ref().map(|stated| stated.value);
        self.sessions().filter_map(|session| session.date).chain(stated).max()
    }

    /// Decision numbers are never reused, even after a retirement.
    pub fn next_decision_number(&self) -> u32 {
        let retired = self.retirements().filter_map(|retirement| retirement.was.number);
        self.wordings(Part::Decisions)
            .filter_map(|wording| wording.number)
            .chain(retired)
            .max()
            .unwrap_or(0)
            .saturating_add(1)
    }
}
