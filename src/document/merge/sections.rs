//! Pairs the sections of the three versions and merges each by its kind.

use std::ops::Range;

use chrono::NaiveDate;

use super::lists::{self, ListMerge};
use super::{Report, Trio, align, lines, log};
use crate::document::splice::{self, Splice};
use crate::document::{Document, Format, List, Part, Section, scaffold};
use crate::text::{BOM, normalize};

/// What makes two sections the same section.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Known(Part),
    /// The text before any heading.
    Opening,
    /// The first heading, if it is a `#`, whatever it says.
    Title,
    Own(&'a str),
}

fn keys<'a>(document: &'a Document) -> impl DoubleEndedIterator<Item = Key<'a>> + ExactSizeIterator {
    document.sections.iter().enumerate().map(|(index, section)| match section.part {
        Some(part) => Key::Known(part),
        None if index == 0 => Key::Opening,
        None if index == 1 && section.level == 1 => Key::Title,
        None => Key::Own(&section.label),
    })
}

/// A section from its heading to its last block, with `\n` for line endings.
fn content(document: &Document, section: &Section) -> String {
    lines::normalised(&document.text[section.heading.start..section.end])
}

/// Our text with the standard sections that we lack and they filled, or `None` if there are none.
pub fn with_their_parts(base: &Document, ours: &Document, theirs: &Document) -> Option<String> {
    if ours.format != Format::V2 {
        return None;
    }
    let mut changed = Vec::new();
    for section in &theirs.sections {
        if let Some(part) = section.part
            && base.section(part).is_none_or(|old| content(base, old) != content(theirs, section))
        {
            changed.push(part);
        }
    }
    scaffold::with_sections(ours, &changed)
}

/// The date and session count that the merged brain states.
#[derive(Clone, Copy)]
struct Totals {
    date: Option<NaiveDate>,
    count: u32,
}

/// A section in one of the three versions.
struct Version<'a> {
    section: &'a Section,
    list: Option<&'a List>,
    /// With the merged totals written into all three versions, the lines that hold them merge like any others.
    text: String,
}

impl<'a> Version<'a> {
    fn of(document: &'a Document, index: usize, totals: Totals) -> Self {
        let section = &document.sections[index];
        let span = own_span(document, section);
        let mut splices = document.meta.update(totals.date, totals.count);
        splices.retain(|splice| span.contains(&splice.at.start));
        for splice in &mut splices {
            splice.at = splice.at.start - span.start..splice.at.end - span.start;
        }
        let text = lines::normalised(splice::apply(&document.text[span], splices).trim_start_matches(BOM));
        Self { section, list: document.lists.iter().find(|list| list.section == index), text }
    }

    fn first_line(&self) -> Option<&str> {
        self.text.lines().next()
    }
}

/// From a section's heading to its last block. The opening section has any front matter, but no byte-order mark.
fn own_span(document: &Document, section: &Section) -> Range<usize> {
    if section.level > 0 {
        return section.heading.start..section.end;
    }
    let after_bom = document.text.len() - document.text.trim_start_matches(BOM).len();
    after_bom.min(section.end)..section.end
}

/// One of our sections, with its versions in the base and on their side.
struct SectionMerge<'a> {
    trio: &'a Trio<'a>,
    old: Option<Version<'a>>,
    ours: Version<'a>,
    theirs: Option<Version<'a>>,
}

/// `count` is the number of sessions that the two sides' counts add up to.
pub fn merge(trio: &Trio, count: u32, report: &mut Report) -> Vec<Splice> {
    let Trio { base, ours, theirs, .. } = *trio;
    let in_base = align::by_key(keys(ours), keys(base));
    let in_theirs = align::by_key(keys(ours), keys(theirs));
    // Our log has their entries by now. It bounds the count, unless they took sessions out, which it still has.
    let they_removed_sessions = theirs.session_count() < base.session_count();
    let count = if they_removed_sessions { count } else { count.max(ours.listed_sessions()) };
    let totals = Totals { date: ours.last_updated().max(theirs.last_updated()), count };

    // Retired comes last, as merging the other lists can add to it.
    let mut order: Vec<usize> = (0..ours.sections.len()).collect();
    order.sort_by_key(|index| ours.sections[*index].part == Some(Part::Retired));
    let mut splices = Vec::new();
    for index in order {
        let section = SectionMerge {
            trio,
            old: in_base[index].map(|at| Version::of(base, at, totals)),
            ours: Version::of(ours, index, totals),
            theirs: in_theirs[index].map(|at| Version::of(theirs, at, totals)),
        };
        splices.extend(section.merge(report));
    }
    splices.extend(their_own_sections(trio, &align::inverted(&in_theirs, theirs.sections.len()), report));
    splices
}

impl SectionMerge<'_> {
    fn merge(&self, report: &mut Report) -> Vec<Splice> {
        let part = self.ours.section.part;
        let gains_retirements = part == Some(Part::Retired) && !report.late_retirements.is_empty();
        let we_left_it = self.old.as_ref().is_some_and(|old| old.text == self.ours.text) && !gains_retirements;
        if we_left_it && self.theirs.is_none() {
            return vec![self.removal()];
        }
        let mut splices = Vec::new();
        if part == Some(Part::Log) {
            splices.extend(self.merge_log_opening(report));
            splices.extend(log::merge(self.trio, report));
        } else if let Some(list) = self.ours.list.filter(|list| self.merges_by_item(list, we_left_it)) {
            splices.extend(self.their_new_heading());
            let old_list = self.old.as_ref().and_then(|old| old.list);
            splices.extend(ListMerge::new(self.trio, list, report).merge(old_list, self.their_list()));
        } else {
            splices.extend(self.merge_by_line(report));
        }
        splices
    }

    fn their_list(&self) -> Option<&List> {
        self.theirs.as_ref()?.list
    }

    fn removal(&self) -> Splice {
        let section = self.ours.section;
        // The rule that closes a main section goes with it. One after a sub-section belongs to its parent.
        let end =
            if section.is_main() { section.span.end } else { splice::after_blanks(self.trio.ours.text, section.end) };
        Splice::delete(own_span(self.trio.ours, section).start..end)
    }

    /// A list that we left alone is merged by line, which takes theirs whole. That is not safe if theirs has an item
    /// that we retired, or may reuse the number of a decision that we made and retired.
    fn merges_by_item(&self, list: &List, we_left_it: bool) -> bool {
        let Trio { base, ours, sides, .. } = *self.trio;
        if self.their_list().is_some_and(|theirs| lists::would_lose_cells(list, theirs, ours.text)) {
            return false;
        }
        let has_what_we_retired = |theirs: &List| {
            theirs.items.iter().any(|line| sides.ours.retired.contains(&normalize::key(&line.wording.text)))
        };
        let we_used_numbers =
            || list.part == Part::Decisions && ours.next_decision_number() != base.next_decision_number();
        !we_left_it || self.their_list().is_some_and(has_what_we_retired) || we_used_numbers()
    }

    /// Their heading, if only they changed it.
    fn their_new_heading(&self) -> Option<Splice> {
        let before = self.old.as_ref()?.first_line()?;
        let theirs = self.theirs.as_ref()?.first_line()?;
        let takes_theirs = self.ours.first_line() == Some(before) && theirs != before;
        takes_theirs.then(|| Splice::replace(self.ours.section.heading.clone(), format!("{theirs}\n")))
    }

    fn merge_by_line(&self, report: &mut Report) -> Option<Splice> {
        let own = &self.ours.text;
        let other = self.theirs.as_ref().map_or("", |theirs| &theirs.text);
        let merged = match &self.old {
            Some(old) => lines::prose(&old.text, own, other, report),
            None if self.theirs.is_none() => own.clone(),
            None => {
                // Two first saves may have given the title different names. With theirs as the base, ours stands.
                let their_heading = other.split_inclusive('\n').next().filter(|_| self.ours.section.level > 0);
                lines::prose(their_heading.unwrap_or_default(), own, other, report)
            }
        };
        let span = own_span(self.trio.ours, self.ours.section);
        (merged != lines::normalised(&self.trio.ours.text[span.clone()])).then(|| Splice::replace(span, merged))
    }

    /// Merges what stands between the log's heading and its first entry.
    fn merge_log_opening(&self, report: &mut Report) -> Option<Splice> {
        let Trio { base, ours, theirs, .. } = *self.trio;
        let span = log_opening(ours, self.ours.section);
        let own = &ours.text[span.clone()];
        let other = &theirs.text[log_opening(theirs, self.theirs.as_ref()?.section)];
        let before = self.old.as_ref().map_or("", |old| &base.text[log_opening(base, old.section)]);
        let merged = lines::prose(before, own, other, report);
        merged.lines().ne(own.lines()).then(|| Splice::replace(span, merged))
    }
}

/// From the log's heading to the end of the last line before its first entry that is not blank.
fn log_opening(document: &Document, log: &Section) -> Range<usize> {
    let start = log.heading.start;
    let first_entry = document.entries.iter().map(|entry| entry.span.start).find(|at| log.span.contains(at));
    let words_end = start + document.text[start..first_entry.unwrap_or(log.end)].trim_end().len();
    start..splice::line_end(document.text, words_end)
}

/// Sections of theirs that go to one place in our text.
struct Insertion {
    at: usize,
    text: String,
}

/// Adds the sections of their own that we lack, each after the section that it follows there.
fn their_own_sections(trio: &Trio, in_ours: &[Option<usize>], report: &mut Report) -> Vec<Splice> {
    let Trio { base, ours, theirs, .. } = *trio;
    let in_base = align::by_key(keys(theirs), keys(base));
    let mut insertions: Vec<Insertion> = Vec::new();
    // Our copy of their last section that we have, and whether one was added since.
    let mut anchor = 0;
    let mut follows_added = false;
    for (index, section) in theirs.sections.iter().enumerate() {
        if let Some(twin) = in_ours[index] {
            anchor = twin;
            follows_added = false;
            continue;
        }
        let mut text = content(theirs, section);
        if let Some(old) = in_base[index] {
            // We deleted it. That stands, unless they edited it.
            if content(base, &base.sections[old]) == text {
                continue;
            }
            text = report.conflict("", &text);
        }
        if section.is_main() && section.ends_with_rule(theirs.text) {
            text += "\n---\n";
        }
        let at = match insertions.last() {
            _ if section.is_main() => next_peer(ours, anchor, section.level),
            Some(parent) if follows_added => parent.at,
            _ => ours.sections[anchor].end,
        };
        match insertions.last_mut() {
            Some(last) if last.at == at => last.text += &format!("\n{text}"),
            _ => insertions.push(Insertion { at, text }),
        }
        follows_added = true;
    }
    insertions.iter().map(|insertion| Splice::block(ours.text, insertion.at, &insertion.text)).collect()
}

/// Where the first section after the one at `index` starts whose heading is of `level` or above.
fn next_peer(document: &Document, index: usize, level: u8) -> usize {
    let peer = document.sections[index + 1..].iter().find(|next| next.level <= level);
    peer.map_or(document.text.len(), |peer| peer.span.start)
}
