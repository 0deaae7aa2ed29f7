//! Turns a v1.0 or free-form document into v2.0, keeping the whole original as Session 0.
//!
//! Nothing leaves the briefing: what is no field, step or item goes to a section of its own, [`CARRIED_OVER`].

use std::collections::HashSet;
use std::ops::Range;

use chrono::NaiveDate;

use super::change::Change;
use super::harvest::{self, FileContext, Harvest, PassedOver, Why};
use super::outline::{self, Block, Kind};
use super::section::Topic;
use super::splice::{self, Splice};
use super::update::{self, Mode};
use super::{
    Document, Field, FieldValue, Format, Listed, LogEntry, Part, Section, Session, Step, entry, is_placeholder,
    scaffold,
};
use crate::text::escape::{decode, encode};
use crate::text::{BOM, excerpt};

/// The longest value that is copied into a field; Session 0 has the rest.
const FIELD_LIMIT: usize = 300;
const CARRIED_OVER: &str = "Carried Over";

/// The identity and state that an older document gives in its own sections.
pub fn fields(document: &Document) -> Vec<FieldValue> {
    let mut found: Vec<FieldValue> = Vec::new();
    for (index, section) in document.sections.iter().enumerate() {
        if let Some(main) = main_field(section) {
            found.extend(fields_in_section(document, index, main));
        }
    }
    found.retain(|given| !given.value.is_empty());
    // The first value of each field counts.
    found.sort_by_key(|given| given.field);
    found.dedup_by_key(|given| given.field);
    found.into_iter().map(|given| FieldValue::new(given.field, excerpt(&given.value, FIELD_LIMIT))).collect()
}

/// The field that takes a section's unlabelled words.
fn main_field(section: &Section) -> Option<Field> {
    match Topic::named(&section.label)? {
        Topic::Overview => Some(Field::Purpose),
        Topic::State => Some(Field::Phase),
        Topic::Blockers => Some(Field::Blockers),
        _ => None,
    }
}

/// The paragraphs and bullets of a section and its sub-sections.
fn prose_under<'a>(document: &'a Document, index: usize) -> impl Iterator<Item = &'a Block> {
    let section = &document.sections[index];
    let inner = document.sections[index + 1..].iter().take_while(|inner| inner.level > section.level);
    let blocks = std::iter::once(section).chain(inner).flat_map(|section| &document.blocks[section.blocks.clone()]);
    blocks.filter(|block| matches!(block.kind, Kind::Paragraph | Kind::Item))
}

/// The labelled lines of a section and its sub-sections, and then all their other words as the value of `main`.
fn fields_in_section(document: &Document, index: usize, main: Field) -> Vec<FieldValue> {
    let mut found = Vec::new();
    let mut words = Vec::new();
    for block in prose_under(document, index) {
        for statement in statements(&document.text[block.span.clone()]) {
            match statement.field {
                Some(field) => found.push(FieldValue::new(field, statement.words)),
                None => words.push(statement.words),
            }
        }
        // On one line, bullets need something between them.
        if let Some(last) = words.last_mut().filter(|last| last.ends_with(char::is_alphanumeric)) {
            last.push(';');
        }
    }
    found.push(FieldValue::new(main, words.join(" ").trim_end_matches(';')));
    found
}

/// A bullet or a labelled line, with the lines that it wraps onto.
struct Statement {
    /// The field that its label names. That label is no part of `words`.
    field: Option<Field>,
    words: String,
}

fn statements(block: &str) -> Vec<Statement> {
    let mut found: Vec<Statement> = Vec::new();
    for line in block.lines() {
        let marker = outline::marker_length(line);
        let line = line[marker.unwrap_or(0)..].trim_start();
        let label = outline::label(line).filter(|label| label.bold || Field::named(label.name).is_some());
        match found.last_mut() {
            Some(last) if marker.is_none() && label.is_none() => {
                last.words = format!("{} {}", last.words, decode(line)).trim().to_owned();
            }
            _ => found.push(match label.and_then(|label| Some((Field::named(label.name)?, label.end))) {
                Some((field, end)) => Statement { field: Some(field), words: decode(&line[end..]) },
                None => Statement { field: None, words: decode(line) },
            }),
        }
    }
    found
}

/// Steps that are not ticked off.
pub fn open_steps(document: &Document) -> Vec<Step> {
    let open = document.steps().filter(|step| !is_done(&step.text));
    open.map(|step| Step::new(step.text.trim_start_matches("[ ] "), step.context)).collect()
}

fn is_done(step: &str) -> bool {
    ["[x]", "[X]", "✅", "~~"].iter().any(|tick| step.starts_with(tick))
}

/// Fills an empty brain from the document, and puts it under the document's own front matter and line endings.
pub fn migrate(document: &Document, name: &str, date: NaiveDate) -> String {
    let saved = |text: &str, change: &Change| update::apply(&Document::parse(text), change, &[], Mode::Save);
    let mut change = fields_and_steps(document);
    let Harvest { finds, passed_over } = rest_of(document, name, &change.fields);
    let unstamped =
        document.entries.iter().rev().filter_map(LogEntry::change).filter(|own| own.session.stamp.id.is_none());
    let mut seen = HashSet::new();
    for item in finds.into_iter().map(|find| find.item).chain(unstamped.flat_map(Change::items).cloned()) {
        if seen.insert(item.key()) {
            change.items_of_mut(item.kind).push(item);
        }
    }
    let mut text = saved(&scaffold::empty_brain(name, date), &change);

    // Sessions that were saved while migration was declined become entries, and their items join the sections.
    let oldest_first = document.entries.iter().rev().filter_map(LogEntry::change);
    for change in oldest_first.filter(|change| change.session.stamp.id.is_some()) {
        text = saved(&text, change);
    }

    let (front_matter, original) = document.text.split_at(outline::body_start(document.text));
    let foot = Document::parse(&text).section(Part::Log).map_or(text.len(), |log| log.end);
    let text = splice::apply(&text, vec![Splice::block(&text, foot, &session_zero(original, document.format, date))]);
    let text = text + &carried_over(&passed_over);

    let ending = splice::line_ending(document.text);
    let is_unfinished = !front_matter.trim_start_matches(BOM).is_empty() && !front_matter.ends_with('\n');
    format!("{front_matter}{}{}", if is_unfinished { ending } else { "" }, splice::with_line_ending(&text, ending))
}

/// The fields and open steps, as a change without an entry.
fn fields_and_steps(document: &Document) -> Change {
    let mut next_steps = open_steps(document);
    let mut seen = HashSet::new();
    next_steps.retain(|step| seen.insert(step.key()));
    Change { fields: fields(document), session: Session { next_steps, ..Session::default() }, ..Change::default() }
}

/// What the document says beside its log, its open steps and these `fields`.
fn rest_of(document: &Document, name: &str, fields: &[FieldValue]) -> Harvest {
    let logs = document.sections.iter().filter(|section| section.part == Some(Part::Log));
    let steps = document.lines(Part::Steps).filter(|line| !is_done(&line.wording.text));
    let mut taken: Vec<Range<usize>> =
        logs.map(|log| log.span.clone()).chain(steps.map(|step| step.span.clone())).collect();
    let is_in_a_field =
        |own: &Statement| fields.iter().any(|field| field.value.contains(own.words.trim_end_matches(';')));
    for (index, section) in document.sections.iter().enumerate() {
        if main_field(section).is_some() {
            let is_whole = |block: &&Block| statements(&document.text[block.span.clone()]).iter().all(is_in_a_field);
            taken.extend(prose_under(document, index).filter(is_whole).map(|block| block.span.clone()));
        }
    }
    taken.sort_by_key(|span| span.start);
    let mut rest = String::new();
    let mut at = 0;
    for span in taken {
        rest.extend([&document.text[at..span.start.max(at)], "\n"]);
        at = at.max(span.end);
    }
    rest += &document.text[at..];
    harvest::read(&rest, FileContext { project: name, is_brain: true, ..FileContext::default() })
}

/// The section for what is no item, each piece as it was written and under its heading's words. Empty if there is none.
fn carried_over(passed_over: &[PassedOver]) -> String {
    let said: Vec<&PassedOver> = passed_over.iter().filter(|passed| !is_empty(&passed.markdown)).collect();
    let mut text = String::new();
    for group in said.chunk_by(|first, second| first.heading == second.heading) {
        let heading = group[0].heading.replace("**", "");
        if !heading.is_empty() {
            text += &format!("\n**{}**\n", encode(&heading));
        }
        let mut next_line = None;
        let mut was_row = false;
        for passed in group {
            let piece = passed.markdown.replace('\r', "\n") + "\n";
            // A row stays in its table, though the one above it may have become an item.
            let goes_on =
                next_line == Some(passed.line) || (was_row && piece.starts_with('|') && passed.why != Why::Filler);
            text.extend([if goes_on { "" } else { "\n" }, &piece]);
            was_row = piece.starts_with('|');
            text.extend(outline::closer(&piece, &outline::blocks(&piece)));
            next_line = Some(passed.line + piece.lines().count());
        }
    }
    if text.is_empty() { text } else { format!("\n---\n\n## {CARRIED_OVER}\n{text}") }
}

/// Whether it is only a comment, a bare bullet or a word such as "None".
fn is_empty(markdown: &str) -> bool {
    let words = decode(&markdown[outline::marker_length(markdown).unwrap_or(0)..]);
    words.is_empty() || is_placeholder(&words)
}

fn session_zero(original: &str, format: Format, date: NaiveDate) -> String {
    let mut entry = entry::heading(&Session { number: Some(0), date: Some(date), ..Session::default() });
    entry += &format!("\n**Summary**: Migrated from a {} document, which is quoted here in full.\n\n", format.name());
    // Markdown takes a lone carriage return for a line ending too.
    for line in original.lines().flat_map(|line| line.split('\r')) {
        entry += if line.is_empty() { ">" } else { "> " };
        entry += line;
        entry += "\n";
    }
    entry
}
