//! Pairs the sections of the three versions and merges each by its kind.

use super::lists::{self, ListMerge};
use super::{Report, Trio, align, lines, log};
use crate::document::splice::{self, Splice};
use crate::document::{Document, List, Part, Section, scaffold};
use crate::text::normalize;

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Known(Part),
    /// The text before any heading, and the title, whatever it says.
    Head(u8),
    Own(&'a str),
}

fn keys<'a>(document: &'a Document) -> impl DoubleEndedIterator<Item = Key<'a>> + ExactSizeIterator {
    document.sections.iter().enumerate().map(|(index, section)| match section.part {
        Some(part) => Key::Known(part),
        None if index == usize::from(section.level) && index <= 1 => Key::Head(section.level),
        None => Key::Own(&section.label),
    })
}

/// A section from its heading to its last block, with `\n` for line endings.
fn content(document: &Document, section: &Section) -> String {
    lines::ended(&document.text[section.heading.start..section.end].replace("\r\n", "\n"))
}

/// Our text with the standard sections that we lack and they filled, or `None` if there are none.
pub fn with_their_parts(base: &Document, ours: &Document, theirs: &Document) -> Option<String> {
    let changed = |section: &&Section| {
        let old = section.part.and_then(|part| base.section(part));
        old.is_none_or(|old| content(base, old) != content(theirs, section))
    };
    let parts: Vec<Part> = theirs.sections.iter().filter(changed).filter_map(|section| section.part).collect();
    scaffold::with_sections(ours, &parts).filter(|_| ours.format == crate::document::Format::V2)
}

pub fn merge(trio: &Trio, count: u32, report: &mut Report) -> Vec<Splice> {
    let Trio { base, ours, theirs, .. } = trio;
    let (olds, twins) = (align::by_key(keys(ours), keys(base)), align::by_key(keys(ours), keys(theirs)));
    let date = ours.last_updated().max(theirs.last_updated());
    let count = count.max(
        ours.sessions().filter(|session| session.number != Some(0)).count() as u32
            * u32::from(theirs.session_count() >= base.session_count()),
    );
    // With one date and count written into all three, the lines that hold them merge like any others.
    let version = |document: &Document, section: &Section| {
        let span = if section.level == 0 { 0 } else { section.heading.start }..section.end;
        let inside = document.meta.update(date, count).into_iter().filter(|splice| span.contains(&splice.at.start));
        let splices = inside
            .map(|splice| Splice::replace(splice.at.start - span.start..splice.at.end - span.start, splice.with))
            .collect();
        lines::ended(
            &splice::apply(&document.text[span.clone()], splices)
                .trim_start_matches(crate::text::BOM)
                .replace("\r\n", "\n"),
        )
    };

    let mut splices = Vec::new();
    let mut late = Vec::new();
    let mut order: Vec<usize> = (0..ours.sections.len()).collect();
    order.sort_by_key(|index| ours.sections[*index].part == Some(Part::Retired));
    for index in order {
        let section = &ours.sections[index];
        let (old, twin) = (olds[index].map(|at| &base.sections[at]), twins[index].map(|at| &theirs.sections[at]));
        let (before, own, other) =
            (old.map(|old| version(base, old)), version(ours, section), twin.map(|twin| version(theirs, twin)));
        let start = if section.level == 0 {
            ours.text.len() - ours.text.trim_start_matches(crate::text::BOM).len()
        } else {
            section.heading.start
        };
        let span = start..section.end;
        let (own_list, their_list) = (list_of(ours, Some(index)), list_of(theirs, twins[index]));
        let untouched = before.as_ref() == Some(&own) && (section.part != Some(Part::Retired) || late.is_empty());
        let revives = their_list.is_some_and(|list| {
            list.items.iter().any(|item| trio.sides.ours.retired.contains(&normalize::key(&item.fact.text)))
        });

        if untouched && other.is_none() {
            let end = if section.level <= 2 { section.span.end } else { splice::after_blanks(ours.text, section.end) };
            splices.push(Splice::delete(start..end));
        } else if section.part == Some(Part::Log) {
            splices.extend(log_opening(trio, [old, Some(section), twin], report));
            splices.extend(log::merge(trio, report));
        } else if let Some(list) = own_list.filter(|list| {
            let takes_theirs = untouched && !revives && keeps_numbers(trio, list);
            !takes_theirs && !their_list.is_some_and(|theirs| lists::would_lose_cells(list, theirs, ours.text))
        }) {
            let title = |text: &Option<String>| text.as_ref().and_then(|text| text.lines().next().map(str::to_owned));
            if let Some(renamed) = title(&other)
                .filter(|_| title(&before).as_deref() == own.lines().next() && title(&before) != title(&other))
            {
                splices.push(Splice::replace(section.heading.clone(), renamed + "\n"));
            }
            splices.extend(ListMerge::new(trio, list, report, &mut late).merge(list_of(base, olds[index]), their_list));
        } else {
            let merged = match (&before, other) {
                (None, None) => own,
                // Two first saves may have given the title different names; ours stands.
                (None, Some(other)) => lines::prose(
                    other.split_inclusive('\n').next().filter(|_| section.level > 0).unwrap_or_default(),
                    &own,
                    &other,
                    report,
                ),
                (Some(before), other) => lines::prose(before, &own, &other.unwrap_or_default(), report),
            };
            if merged != lines::ended(&ours.text[span.clone()].replace("\r\n", "\n")) {
                splices.push(Splice::replace(span, merged));
            }
        }
    }
    splices.extend(their_own_sections(trio, &align::inverted(&twins, theirs.sections.len()), report));
    splices
}

fn list_of<'a>(document: &'a Document, section: Option<usize>) -> Option<&'a List> {
    document.lists.iter().find(|list| Some(list.section) == section)
}

/// Whether their version of a section that we left alone can be taken whole without reusing a decision's number.
fn keeps_numbers(trio: &Trio, ours: &List) -> bool {
    ours.part != Part::Decisions || trio.ours.next_decision_number() == trio.base.next_decision_number()
}

/// Merges what stands between the log's heading and its first entry.
fn log_opening(trio: &Trio, sections: [Option<&Section>; 3], report: &mut Report) -> Option<Splice> {
    let span = |document: &Document, section: &Section| {
        let first = document.entries.iter().map(|entry| entry.span.start).find(|start| section.span.contains(start));
        let end =
            section.heading.start + document.text[section.heading.start..first.unwrap_or(section.end)].trim_end().len();
        section.heading.start..document.text[end..].find('\n').map_or(document.text.len(), |at| end + at + 1)
    };
    let documents = [trio.base, trio.ours, trio.theirs];
    let [before, own, other] =
        [0, 1, 2].map(|at| sections[at].map(|section| &documents[at].text[span(documents[at], section)]));
    let merged = lines::prose(before.unwrap_or_default(), own?, other?, report);
    merged
        .lines()
        .ne(own?.lines())
        .then(|| Splice::replace(span(trio.ours, sections[1].expect("we have the log")), merged))
}

/// Adds the sections of their own that we lack, each after the section that it follows there.
fn their_own_sections(trio: &Trio, twins: &[Option<usize>], report: &mut Report) -> Vec<Splice> {
    let Trio { base, ours, theirs, .. } = trio;
    let olds = align::by_key(keys(theirs), keys(base));
    let mut blocks: Vec<(usize, String)> = Vec::new();
    let (mut anchor, mut continues) = (0, false);
    for (index, section) in theirs.sections.iter().enumerate() {
        if let Some(twin) = twins[index] {
            (anchor, continues) = (twin, false);
            continue;
        }
        let own = content(theirs, section);
        let text = match olds[index].map(|old| content(base, &base.sections[old])) {
            Some(old) if old == own => continue,
            Some(_) => report.conflict("", &own),
            None => own,
        };
        let ruled = section.level <= 2 && theirs.text[section.end..section.span.end].contains("---");
        let text = if ruled { text + "\n---\n" } else { text };
        let next_peer = ours.sections[anchor + 1..]
            .iter()
            .find(|next| next.level <= section.level)
            .map_or(ours.text.len(), |next| next.span.start);
        match blocks.last_mut().filter(|_| continues && section.level > 2) {
            Some((_, block)) => *block += &format!("\n{text}"),
            None if section.level <= 2 => blocks.push((next_peer, text)),
            None => blocks.push((ours.sections[anchor].end, text)),
        }
        continues = true;
    }
    let joined = blocks
        .chunk_by(|a, b| a.0 == b.0)
        .map(|same| (same[0].0, same.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n")));
    joined.map(|(at, text)| Splice::block(ours.text, at, &text)).collect()
}
