//! New documents, and sections that a document lacks.

use chrono::NaiveDate;

use super::section::APPENDED_LOG;
use super::splice::{self, Splice};
use super::{Document, Format, Part, Section, outline};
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
    let text = document.text;
    let Splice { at, with: lines } = placed_heading(document, part);
    let mut splices = Vec::new();
    if text[at.start..].trim().is_empty()
        && let Some(closer) = outline::closer(text, &document.blocks)
    {
        splices.push(Splice::insert(at.start, closer));
    }
    splices.push(Splice::block(text, at.start, &lines));
    splices
}

/// The heading of `part` at its place, with a rule where the document has rules between its sections.
fn placed_heading(document: &Document, part: Part) -> Splice {
    let text = document.text;
    let sections = &document.sections;
    let heading = format!("{} {}\n", if part.is_nested() { "###" } else { "##" }, part.title());
    if document.format != Format::V2 {
        return Splice::insert(text.len(), format!("{heading}\n{APPENDED_LOG}\n"));
    }
    if part.is_nested() {
        let context = sections.iter().position(|section| section.part == Some(Part::Context)).unwrap_or(0);
        let comes_earlier = |section: &&Section| !section.is_main() && section.part.is_none_or(|other| other < part);
        let above = sections[context + 1..].iter().take_while(comes_earlier).last().unwrap_or(&sections[context]);
        return Splice::insert(above.end, heading);
    }
    let has_rules = sections.iter().any(|section| section.part.is_some() && section.ends_with_rule(text));
    match sections.iter().find(|section| section.is_main() && section.part > Some(part)) {
        Some(next) if has_rules => Splice::insert(next.span.start, format!("{heading}\n---\n")),
        Some(next) => Splice::insert(next.span.start, heading),
        None if has_rules && !text.trim_end().ends_with("\n---") => {
            Splice::insert(text.len(), format!("---\n\n{heading}"))
        }
        None => Splice::insert(text.len(), heading),
    }
}
