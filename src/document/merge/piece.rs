//! A list as the pieces that a merge pairs: its lines, and the prose among them.

use std::ops::Range;

use crate::document::{Document, List, ListLine, Part, Retirement, Wording};
use crate::text::normalize;

pub struct Piece<'a> {
    /// Pieces with one key are the same piece.
    pub key: String,
    /// What it says as written, without bullet, number or spacing.
    pub content: String,
    pub span: Range<usize>,
    /// `None` for prose.
    pub listed: Option<Listed<'a>>,
    /// The text of its document.
    pub source: &'a str,
    /// It has left the list for Retired, and only stands here to be paired.
    pub is_retired: bool,
}

#[derive(Clone, Copy)]
pub struct Listed<'a> {
    /// Among the lines of its list.
    pub index: usize,
    pub line: &'a ListLine,
}

impl<'a> Piece<'a> {
    pub fn of_line(key: String, listed: Listed<'a>, source: &'a str) -> Self {
        let content = listed.line.content(source);
        Self { key, content, span: listed.line.span.clone(), listed: Some(listed), source, is_retired: false }
    }

    fn of_prose(span: Range<usize>, source: &'a str) -> Self {
        let content = source[span.clone()].split_whitespace().collect::<Vec<_>>().join(" ");
        // The line break keeps it from pairing with a line that has the same words.
        Self { key: format!("\n{content}"), content, span, listed: None, source, is_retired: false }
    }

    pub fn is_prose(&self) -> bool {
        self.listed.is_none()
    }

    pub fn wording(&self) -> Option<&'a Wording> {
        self.listed.map(|listed| &listed.line.wording)
    }

    /// Whether an amendment has reworded it, at any time.
    pub fn was_reworded(&self) -> bool {
        self.wording().is_some_and(|wording| wording.marks.former_hashes().next().is_some())
    }

    /// Its number, if it is a numbered decision.
    pub fn number(&self) -> Option<u32> {
        self.wording()?.number
    }

    pub fn lines(&self) -> String {
        super::lines::ended(&self.source[self.span.clone()])
    }
}

/// The pieces of `list`, in the order of the text.
pub fn pieces<'a>(document: &Document<'a>, list: Option<&'a List>) -> Vec<Piece<'a>> {
    let Some(list) = list else { return Vec::new() };
    let mut pieces = Vec::new();
    for (index, line) in list.items.iter().enumerate() {
        pieces.push(Piece::of_line(key(list.part, &line.wording), Listed { index, line }, document.text));
    }
    pieces.extend(list.prose.iter().map(|span| Piece::of_prose(span.clone(), document.text)));
    pieces.sort_by_key(|piece| piece.span.start);
    pieces
}

fn key(part: Part, wording: &Wording) -> String {
    if part != Part::Retired {
        return wording.key(part);
    }
    // Two retirements of one item for different reasons are both kept.
    let Retirement { text, replaced_by, reason, .. } = Retirement::of(wording);
    format!("{}\n{replaced_by:?}{reason:?}", normalize::key(&text))
}
