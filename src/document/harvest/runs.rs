//! Which pieces in a row make one note, and their text.

use super::cues::{self, PartOfNote};
use super::pieces::{Piece, Shape};
use crate::document::outline;

pub fn part_of(piece: &Piece) -> Option<PartOfNote> {
    cues::part_named(&cues::labelled(&piece.words)?.0)
}

/// Whether it announces what follows: it ends in a colon, or is a bold line.
pub fn is_lead(piece: &Piece) -> bool {
    let words = &piece.words;
    let is_bold = cues::labelled(words).is_some_and(|(_, rest)| rest.is_empty());
    piece.shape == Shape::Paragraph && (is_bold || words.trim_end_matches(['*', '_']).ends_with([':', '：']))
}

pub fn list_length(pieces: &[Piece]) -> usize {
    pieces.iter().take_while(|piece| piece.is_bullet()).count()
}

/// How many pieces make up the note that the first one starts.
pub fn note_length(pieces: &[Piece]) -> usize {
    let first = &pieces[0];
    if matches!(first.shape, Shape::Row { .. }) {
        return 1;
    }
    let mut length = 1 + announced_length(first, &pieces[1..]);
    loop {
        length += parts_length(&pieces[length..]);
        let goes_on = pieces.get(length).is_some_and(|next| match next.shape {
            Shape::Code => !cues::is_diagram(&next.words) || is_lead(&pieces[length - 1]),
            Shape::Paragraph => !first.is_bullet() && cues::refers_back(&next.words) && !cues::is_preamble(&next.words),
            _ => false,
        });
        if !goes_on {
            return length;
        }
        length += 1 + announced_length(&pieces[length], &pieces[length + 1..]);
    }
}

/// How many of the pieces at the front are parts such as "Why:", with what each announces.
pub fn parts_length(pieces: &[Piece]) -> usize {
    let mut length = 0;
    while let Some(part) = pieces.get(length)
        && matches!(part_of(part), Some(PartOfNote::Reason | PartOfNote::Further))
    {
        length += 1 + announced_length(part, &pieces[length + 1..]);
    }
    length
}

/// How many of the pieces `after` belong to `lead`, if it announces them.
fn announced_length(lead: &Piece, after: &[Piece]) -> usize {
    match after.first() {
        Some(_) if !is_lead(lead) => 0,
        Some(next) if next.is_bullet() => list_length(after),
        Some(next) if next.shape == Shape::Code || (next.shape == Shape::Paragraph && !is_lead(next)) => 1,
        _ => 0,
    }
}

/// The pieces as one text. Bullets and code have lines of their own.
pub fn joined(pieces: &[Piece]) -> String {
    let bullets = pieces.iter().filter(|piece| piece.is_bullet() && part_of(piece).is_none()).count();
    let mut text = String::new();
    let mut ends_line = false;
    for (index, piece) in pieces.iter().enumerate().filter(|(_, piece)| !piece.words.is_empty()) {
        let is_listed = piece.is_bullet() && part_of(piece).is_none() && (index > 0 || bullets > 1);
        let has_own_line = is_listed || piece.shape != Shape::Paragraph && !piece.is_bullet();
        if !text.is_empty() {
            let ends_sentence = text.trim_end_matches(['*', '_', '"', ')']).ends_with(['.', ':', '!', '?', '。']);
            text.push(if has_own_line || ends_line || !ends_sentence { '\n' } else { ' ' });
        }
        if is_listed {
            let marker = outline::marker_length(&piece.markdown).map_or("-", |end| piece.markdown[..end].trim());
            text.extend([if marker.len() > 1 { marker } else { "-" }, " ", &piece.words.replace('\n', "\n  ")]);
        } else {
            text += &piece.words;
        }
        ends_line = has_own_line || piece.words.contains('\n');
    }
    text
}
