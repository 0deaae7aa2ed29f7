//! Joins the sections that are the parts of one note.

use std::collections::HashSet;

use super::cues::{self, PartOfNote};
use super::pieces::{Piece, Section};
use crate::text::normalize::label;

/// Makes one section of a note whose parts have headings, such as Context, Decision and Consequences.
pub fn with_parts_joined(sections: Vec<Section>) -> Vec<Section> {
    let is_part = |section: &Section| {
        let name = label(&section.title);
        cues::part_named(&name).is_some() || name == "status"
    };
    let mut has_parts = Vec::new();
    for (index, section) in sections.iter().enumerate() {
        let inner: Vec<&Section> = sections[index + 1..].iter().take_while(|own| own.level > section.level).collect();
        let names: HashSet<String> = inner.iter().map(|part| label(&part.title)).collect();
        // A part that comes twice belongs to two notes.
        has_parts
            .push(section.level > 0 && inner.len() > 1 && names.len() == inner.len() && inner.into_iter().all(is_part));
    }
    let mut joined: Vec<Section> = Vec::new();
    let mut note_level = None;
    for (mut section, has_parts) in sections.into_iter().zip(has_parts) {
        let is_inside = note_level.is_some_and(|level| section.level > level);
        let part = |section: &Section| cues::part_named(&label(&section.title));
        let follows = |last: &Section| {
            last.level == section.level
                && part(last) == Some(PartOfNote::Opening)
                && part(&section).is_some_and(|part| part != PartOfNote::Opening)
                && section.pieces.iter().any(|piece| !piece.words.is_empty())
        };
        match joined.last_mut().filter(|last| is_inside || follows(last)) {
            Some(note) => {
                note.is_one_note = true;
                note.pieces.push(Piece::label(&cues::tidied(&section.title), section.line));
                note.pieces.append(&mut section.pieces);
            }
            None => {
                note_level = has_parts.then_some(section.level);
                section.is_one_note = has_parts;
                joined.push(section);
            }
        }
    }
    joined
}
