//! Turns a v1.0 or free-form document into v2.0, keeping the whole original as Session 0.

use chrono::NaiveDate;

use super::change::Change;
use super::outline::{self, Kind};
use super::section::Topic;
use super::splice::{self, Splice};
use super::update::{self, Mode};
use super::{Document, Fact, Field, Part, Session, entry, scaffold};
use crate::text::escape::decode;
use crate::text::excerpt;

/// The longest value that is copied into a field; Session 0 has the rest.
const FIELD_LIMIT: usize = 300;

/// The identity and state that an older document gives in its own sections.
pub fn fields(document: &Document) -> Vec<(Field, String)> {
    let mut found: Vec<(Field, String)> = Vec::new();
    for (index, section) in document.sections.iter().enumerate() {
        let main = match Topic::named(&section.label) {
            Some(Topic::Overview) => Field::Purpose,
            Some(Topic::State) => Field::Phase,
            Some(Topic::Blockers) => Field::Blockers,
            _ => continue,
        };
        let inner = document.sections[index + 1..].iter().take_while(|inner| inner.level > section.level);
        let blocks = std::iter::once(section).chain(inner).flat_map(|section| &document.blocks[section.blocks.clone()]);
        let mut words = Vec::new();
        for block in blocks.filter(|block| matches!(block.kind, Kind::Paragraph | Kind::Item)) {
            for line in document.text[block.span.clone()].lines() {
                let line = &line[outline::marker_length(line).unwrap_or(0)..];
                match outline::label(line).and_then(|label| Some((Field::named(label.name)?, label.end))) {
                    Some((field, end)) => found.push((field, decode(&line[end..]))),
                    None => words.push(decode(line)),
                }
            }
            if let Some(last) = words.last_mut().filter(|last| last.ends_with(char::is_alphanumeric)) {
                last.push(';');
            }
        }
        found.push((main, words.join(" ").trim_end_matches(';').to_owned()));
    }
    found.retain(|(_, value)| !value.is_empty());
    found.sort_by_key(|(field, _)| *field);
    found.dedup_by_key(|(field, _)| *field);
    found.into_iter().map(|(field, value)| (field, excerpt(&value, FIELD_LIMIT))).collect()
}

/// Steps that are not ticked off.
pub fn open_steps(document: &Document) -> Vec<Fact> {
    let open = document
        .facts(Part::Steps)
        .filter(|fact| !["[x]", "[X]", "✅", "~~"].iter().any(|done| fact.text.starts_with(done)));
    open.map(|fact| Fact::new(fact.text.trim_start_matches("[ ] "), &fact.detail)).collect()
}

pub fn migrate(document: &Document, name: &str, date: NaiveDate) -> String {
    let (front, original) = document.text.split_at(outline::body_start(document.text));
    let mut next_steps = open_steps(document);
    let mut seen = std::collections::HashSet::new();
    next_steps.retain(|fact| seen.insert(fact.key(Part::Steps)));
    let carried =
        Change { fields: fields(document), session: Session { next_steps, ..Session::default() }, ..Change::default() };
    let mut text = update::apply(&Document::parse(&scaffold::empty_brain(name, date)), &carried, &[], Mode::Save);

    // Sessions that were saved while migration was declined become entries, and their items join the sections.
    let own = document
        .entries
        .iter()
        .rev()
        .filter_map(|entry| entry.change())
        .filter(|change| change.session.stamp.id.is_some());
    for change in own {
        text = update::apply(&Document::parse(&text), change, &[], Mode::Save);
    }

    let quoted: String = original
        .lines()
        .flat_map(|line| line.split('\r'))
        .map(|line| if line.is_empty() { ">\n".into() } else { format!("> {line}\n") })
        .collect();
    let heading = entry::heading(&Session { number: Some(0), date: Some(date), ..Session::default() });
    let zero = format!(
        "{heading}\n**Summary**: Migrated from a {} document, which is quoted here in full.\n\n{quoted}",
        document.format.name()
    );
    let foot = Document::parse(&text).section(Part::Log).map_or(text.len(), |log| log.end);
    let text = splice::apply(&text, vec![Splice::block(&text, foot, &zero)]);
    let ending = splice::line_ending(document.text);
    let unfinished = !front.trim_start_matches(crate::text::BOM).is_empty() && !front.ends_with('\n');
    format!("{front}{}{}", if unfinished { ending } else { "" }, splice::with_line_ending(&text, ending))
}
