//! The brain document: parsed to byte positions, edited by splices.
//!
//! Invariants: nothing here performs I/O, parsing never fails, and an edit changes only the bytes it names.

pub mod change;
pub mod compact;
pub mod conflict;
pub mod conflict_jj;
pub mod entry;
pub mod fact;
mod field;
pub mod frame;
mod item;
pub mod key_file;
pub mod lint;
pub mod list;
mod list_edit;
pub mod log;
mod marks;
pub mod merge;
pub mod migrate;
pub mod outline;
pub mod passages;
mod pending;
pub mod retirement;
pub mod scaffold;
pub mod section;
pub mod session;
pub mod splice;
pub mod update;

use std::ops::Range;

use chrono::NaiveDate;
pub use fact::Fact;
pub use field::Field;
pub use item::{Item, ItemKind};
pub use key_file::{KeyFile, Rename};
pub use list::{List, ListLine};
pub use list_edit::ListEdit;
pub use log::LogEntry;
pub use marks::Marks;
use outline::Block;
pub use retirement::Retirement;
pub use section::{Format, Part, Section};
pub use session::Session;
use splice::Splice;

use crate::text::{lines_at, time};

/// The largest brain that is read.
pub const MAX_BYTES: u64 = 64 << 20;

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

/// The date and session count under the title.
#[derive(Debug, Default)]
pub struct Meta {
    pub updated: Option<(Range<usize>, NaiveDate)>,
    pub count: Option<(Range<usize>, u32)>,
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

    /// The list that takes new items. A heading that is repeated has more, which [`Self::items`] reads too.
    pub fn list(&self, part: Part) -> Option<&List> {
        self.lists.iter().find(|list| list.part == part)
    }

    pub fn items(&self, part: Part) -> impl Iterator<Item = &ListLine> {
        self.lists.iter().filter(move |list| list.part == part).flat_map(|list| &list.items)
    }

    pub fn facts(&self, part: Part) -> impl Iterator<Item = &Fact> {
        self.items(part).map(|item| &item.fact)
    }

    /// Live decisions, patterns and gotchas, in the order of [`Self::knowledge`].
    pub fn live_items(&self) -> impl Iterator<Item = Item> {
        ItemKind::ALL.into_iter().flat_map(|kind| self.facts(kind.part()).map(move |fact| Item::of(kind, fact)))
    }

    pub fn key_files(&self) -> impl Iterator<Item = KeyFile<'_>> {
        self.facts(Part::KeyFiles).map(KeyFile::of)
    }

    /// The lines that state live decisions, patterns and gotchas.
    pub fn knowledge(&self) -> impl Iterator<Item = (Part, &ListLine)> {
        Part::KNOWLEDGE.into_iter().flat_map(|part| self.items(part).map(move |item| (part, item)))
    }

    pub fn retirements(&self) -> impl Iterator<Item = Retirement> {
        self.facts(Part::Retired).map(Retirement::of)
    }

    pub fn field(&self, field: Field) -> Option<&str> {
        let fact = self.facts(field.part()).find(|fact| Field::named(&fact.text) == Some(field))?;
        Some(fact.detail.as_str()).filter(|value| !value.is_empty())
    }

    pub fn sessions(&self) -> impl Iterator<Item = &Session> {
        self.entries.iter().filter_map(LogEntry::session)
    }

    /// The highest number among the entries that were compacted away.
    pub fn older_through(&self) -> u32 {
        self.entries.iter().filter_map(LogEntry::older_through).max().unwrap_or(0)
    }

    /// The stated count, unless the log shows that it is too low.
    pub fn session_count(&self) -> u32 {
        let listed = self.sessions().filter(|session| session.number != Some(0)).count() as u32;
        self.meta
            .count
            .as_ref()
            .map_or_else(|| listed.saturating_add(self.older_through()), |(_, stated)| listed.max(*stated))
    }

    pub fn next_number(&self) -> u32 {
        let numbers = self.sessions().filter_map(|session| session.number);
        numbers.chain([self.older_through(), self.session_count()]).max().unwrap_or(0).saturating_add(1)
    }

    pub fn last_updated(&self) -> Option<NaiveDate> {
        self.sessions()
            .filter_map(|session| session.date)
            .chain(self.meta.updated.as_ref().map(|(_, date)| *date))
            .max()
    }

    /// Decision numbers are never reused, even after a retirement.
    pub fn next_decision_number(&self) -> u32 {
        let retired = self.retirements().filter_map(|retirement| retirement.was.number);
        self.facts(Part::Decisions).filter_map(|fact| fact.number).chain(retired).max().unwrap_or(0).saturating_add(1)
    }
}

impl Meta {
    fn parse(text: &str, head: Range<usize>) -> Self {
        let mut meta = Self::default();
        for (at, line) in lines_at(text, head).take(40) {
            let lower = line.to_ascii_lowercase();
            let value_after = |label: &str| {
                let rest = lower.split_once(label)?.1;
                let value = rest.trim_start_matches([':', '*', '_', ' ']);
                rest[..rest.len() - value.len()].contains(':').then_some(at + line.len() - value.len())
            };
            if meta.updated.is_none()
                && let Some(start) = value_after("last updated")
                && let Some((date, rest)) = time::leading_date(&text[start..at + line.len()])
            {
                meta.updated = Some((start..at + line.len() - rest.len(), date));
            }
            if let (None, Some(start)) = (&meta.count, value_after("sessions")) {
                let span = start..start + text[start..].bytes().take_while(u8::is_ascii_digit).count();
                meta.count = text[span.clone()].parse().ok().map(|count| (span, count));
            }
        }
        meta
    }

    /// Splices that state `count` and move the date forward to `date`.
    pub fn update(&self, date: Option<NaiveDate>, count: u32) -> Vec<Splice> {
        let date = self.updated.as_ref().zip(date).filter(|((_, old), new)| new > old);
        let date = date.map(|((span, _), new)| Splice::replace(span.clone(), new.to_string()));
        let count = self.count.as_ref().map(|(span, _)| Splice::replace(span.clone(), count.to_string()));
        date.into_iter().chain(count).collect()
    }
}
