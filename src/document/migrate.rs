//! Turns a v1.0 or free-form document into v2.0, keeping the whole original as Session 0.

use std::collections::HashSet;

use chrono::NaiveDate;

use super::change::Change;
use super::outline::{self, Kind};
use super::section::Topic;
use super::splice::{self, Splice};
use super::update::{self, Mode};
use super::{Document, Field, FieldValue, Format, Listed, LogEntry, Part, Session, Step, entry, scaffold};
use crate::text::escape::decode;
use crate::text::{BOM, excerpt};

/// The longest value that is copied into a field; Session 0 has the rest.
const FIELD_LIMIT: usize = 300;

/// The identity and state that an older document gives in its own sections.
pub fn fields(document: &Document) -> Vec<FieldValue> {
    let mut found: Vec<FieldValue> = Vec::new();
    for (index, section) in document.sections.iter().enumerate() {
        let main = match Topic::named(&section.label) {
            Some(Topic::Overview) => Field::Purpose,
            Some(Topic::State) => Field::Phase,
            Some(Topic::Blockers) => Field::Blockers,
            _ => continue,
        };
        found.extend(fields_in_section(document, index, main));
    }
    found.retain(|given| !given.value.is_empty());
    // The first value of each field counts.
    found.sort_by_key(|given| given.field);
    found.dedup_by_key(|given| given.field);
    found.into_iter().map(|given| FieldValue::new(given.field, excerpt(&given.value, FIELD_LIMIT))).collect()
}

/// The labelled lines of a section and its sub-sections, and then all their other words as the value of `main`.
fn fields_in_section(document: &Document, index: usize, main: Field) -> Vec<FieldValue> {
    let section = &document.sections[index];
    let inner = document.sections[index + 1..].iter().take_while(|inner| inner.level > section.level);
    let blocks = std::iter::once(section).chain(inner).flat_map(|section| &document.blocks[section.blocks.clone()]);
    let mut found = Vec::new();
    let mut words = Vec::new();
    for block in blocks.filter(|block| matches!(block.kind, Kind::Paragraph | Kind::Item)) {
        for line in document.text[block.span.clone()].lines() {
            let line = &line[outline::marker_length(line).unwrap_or(0)..];
            if let Some(label) = outline::label(line)
                && let Some(field) = Field::named(label.name)
            {
                found.push(FieldValue::new(field, decode(&line[label.end..])));
            } else {
                words.push(decode(line));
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

/// Steps that are not ticked off.
pub fn open_steps(document: &Document) -> Vec<Step> {
    let is_done = |step: &Step| ["[x]", "[X]", "✅", "~~"].iter().any(|tick| step.text.starts_with(tick));
    let open = document.steps().filter(|step| !is_done(step));
    open.map(|step| Step::new(step.text.trim_start_matches("[ ] "), step.context)).collect()
}

/// Fills an empty brain from the document, and puts it under the document's own front matter and line endings.
pub fn migrate(document: &Document, name: &str, date: NaiveDate) -> String {
    let saved = |text: &str, change: &Change| update::apply(&Document::parse(text), change, &[], Mode::Save);
    let mut text = saved(&scaffold::empty_brain(name, date), &carried_over(document));

    // Sessions that were saved while migration was declined become entries, and their items join the sections.
    let oldest_first = document.entries.iter().rev().filter_map(LogEntry::change);
    for change in oldest_first.filter(|change| change.session.stamp.id.is_some()) {
        text = saved(&text, change);
    }

    let (front_matter, original) = document.text.split_at(outline::body_start(document.text));
    let foot = Document::parse(&text).section(Part::Log).map_or(text.len(), |log| log.end);
    let text = splice::apply(&text, vec![Splice::block(&text, foot, &session_zero(original, document.format, date))]);

    let ending = splice::line_ending(document.text);
    let is_unfinished = !front_matter.trim_start_matches(BOM).is_empty() && !front_matter.ends_with('\n');
    format!("{front_matter}{}{}", if is_unfinished { ending } else { "" }, splice::with_line_ending(&text, ending))
}

/// The fields and open steps, as a change without an entry.
fn carried_over(document: &Document) -> Change {
    let mut next_steps = open_steps(document);
    let mut seen = HashSet::new();
    next_steps.retain(|step| seen.insert(step.key()));
    Change { fields: fields(document), session: Session { next_steps, ..Session::default() }, ..Change::default() }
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
