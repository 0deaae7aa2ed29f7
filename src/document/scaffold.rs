//! New documents, and sections that a document lacks.

use chrono::NaiveDate;

use super::section::APPENDED_LOG;
use super::splice::{self, Splice};
use super::{Document, Format, Part, outline};
use crate::text::escape;

const TEMPLATE: &str = include_str!("../../templates/BRAIN-DOCUMENT.md");

/// A v2.0 brain with no sessions.
pub fn empty_brain(name: &str, date: NaiveDate) -> String {
    TEMPLATE.replace("{date}", &date.to_string()).replace("{name}", &escape::cell(&escape::encode(name)))
}

/// The text with each of `parts` added where the template has it, or `None` if it has them all.
pub fn with_sections(document: &Document, parts: &[Part]) -> Option<String> {
    let missing = parts.iter().copied().find(|part| document.section(*part).is_none())?;
    let part = if missing.is_nested() && document.section(Part::Context).is_none() { Part::Context } else { missing };
    let text = splice::apply(document.text, new_section(document, part));
    let grown = Document::parse(&text);
    // A construct that swallows the rest of the file would hide every heading that is added.
    let more = grown.section(part).and_then(|_| with_sections(&grown, parts));
    Some(more.unwrap_or(text))
}

fn new_section(document: &Document, part: Part) -> Vec<Splice> {
    let (text, sections) = (document.text, &document.sections);
    let heading = format!("{} {}\n", if part.is_nested() { "###" } else { "##" }, part.title());
    let ruled =
        sections.iter().any(|section| section.part.is_some() && text[section.end..section.span.end].contains("---"));
    let rule = if ruled { "---\n\n" } else { "" };
    let (at, lines) = if document.format != Format::V2 {
        (text.len(), format!("{heading}\n{APPENDED_LOG}\n"))
    } else if part.is_nested() {
        let context = sections.iter().position(|section| section.part == Some(Part::Context)).unwrap_or(0);
        let inside = sections[context + 1..]
            .iter()
            .take_while(|section| section.level > 2 && section.part.is_none_or(|other| other < part));
        (inside.last().unwrap_or(&sections[context]).end, heading)
    } else {
        match sections.iter().find(|section| section.level == 2 && section.part > Some(part)) {
            Some(next) => (next.span.start, format!("{heading}\n{rule}")),
            None if text.trim_end().ends_with("\n---") => (text.len(), heading),
            None => (text.len(), format!("{rule}{heading}")),
        }
    };
    let at_end = text[at..].trim().is_empty();
    let closer = outline::closer(text, &document.blocks).filter(|_| at_end);
    let lines = if lines.ends_with("\n\n") { &lines[..lines.len() - 1] } else { &lines };
    closer.map(|closer| Splice::insert(at, closer)).into_iter().chain([Splice::block(text, at, lines)]).collect()
}
