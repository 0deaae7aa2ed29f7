//! One line of a list: how it is written, and how it is changed with the fewest bytes.

use std::ops::Range;

use super::table::Column;
use super::wording;
use crate::document::item::marks;
use crate::document::splice::Splice;
use crate::document::{Marks, Part, Wording, outline};
use crate::text::escape::{self, DASH};

/// A bullet, table row or labelled line: what it says, how it is written and where it stands.
#[derive(Debug, Clone)]
pub struct ListLine {
    pub wording: Wording,
    pub form: Form,
    /// Its whole lines, as a bullet may be wrapped.
    pub span: Range<usize>,
    pub(in crate::document) text_span: Range<usize>,
    pub(in crate::document) detail_span: Option<Range<usize>>,
    pub(in crate::document) number_span: Option<Range<usize>>,
}

/// How a line is written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Form {
    /// A list item, with its indentation and its bullet or number.
    Bullet(String),
    Row(Vec<Column>),
    /// A field, with what comes before and after its name, such as `- **` and `**:`.
    Labelled {
        before: String,
        after: String,
    },
}

impl Form {
    /// `wording` as one line in this form. `position` is its number, where the form has one and the wording has none.
    pub(in crate::document) fn write(&self, part: Part, wording: &Wording, position: u32) -> String {
        match self {
            Form::Labelled { before, after } => {
                format!("{}{}{after} {}\n", renumbered(before, position), wording.text, wording.markdown_detail(part))
            }
            Form::Bullet(marker) => format!("{}{}\n", renumbered(marker, position), wording.markdown(part)),
            Form::Row(columns) => row(columns, part, wording, position),
        }
    }
}

fn row(columns: &[Column], part: Part, wording: &Wording, position: u32) -> String {
    let mut row = String::from("|");
    for column in columns {
        let cell = match column {
            Column::Number => wording.number.unwrap_or(position).to_string(),
            Column::Text if columns.contains(&Column::Detail) => wording.markdown_text(part, false),
            Column::Text => wording.markdown(part),
            Column::Date => wording.date.map(|date| date.to_string()).unwrap_or_default(),
            Column::Detail => wording.markdown_detail(part),
            Column::Other => String::new(),
        };
        if !cell.is_empty() {
            row += " ";
            row += &escape::cell(&cell);
        }
        row += " |";
    }
    row + "\n"
}

/// `lines` with the number of a numbered item set to `number`.
pub(in crate::document) fn renumbered(lines: &str, number: u32) -> String {
    let body = lines.trim_start_matches(' ');
    let rest = body.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() == body.len() {
        lines.to_owned()
    } else {
        format!("{}{number}{rest}", &lines[..lines.len() - body.len()])
    }
}

impl ListLine {
    /// The splices that make this line say `new`.
    ///
    /// The text and the detail are each replaced only if they change. A mark outside what is replaced stays where
    /// it is. One in a replaced detail follows the new detail, and any other follows the text.
    pub(in crate::document) fn amended(&self, source: &str, part: Part, new: &Wording) -> Vec<Splice> {
        let old = &self.wording;
        let has_detail_column = matches!(&self.form, Form::Row(columns) if columns.contains(&Column::Detail));
        let text_changes = old.text != new.text || old.removed != new.removed || (old.pinned && !new.pinned);
        let detail_changes = old.detail != new.detail;
        if detail_changes && has_detail_column && self.detail_span.is_none() {
            // The row is too short to have the cell.
            return vec![Splice::replace(self.span.clone(), self.form.write(part, new, 0))];
        }
        if part == Part::Retired && !has_detail_column && (text_changes || detail_changes) {
            // A retired item's text and notes share one span.
            return vec![Splice::replace(self.text_span.clone(), self.fitted(new.markdown(part)))];
        }

        let mut splices = Vec::new();
        let mut staying = Vec::new();
        let mut displaced = Vec::new();
        let written = if part.has_fields() { Vec::new() } else { marks::find(&source[self.span.clone()]) };
        for found in written {
            let span = self.span.start + found.span.start..self.span.start + found.span.end;
            let lies_in = |outer: &Range<usize>| outer.contains(&(span.end - 1));
            let mark = if self.is_row() { escape::uncell(&found.mark) } else { found.mark };
            let is_wanted = new.marks.contains(&mark);
            if text_changes && lies_in(&self.text_span) {
                continue;
            }
            if detail_changes && self.detail_span.as_ref().is_some_and(lies_in) {
                displaced.extend(is_wanted.then_some(mark));
            } else if is_wanted {
                staying.push(mark);
            } else {
                splices.push(Splice::delete(span));
            }
        }
        let after_detail = Marks::from_iter(displaced);
        let after_text = new.marks.without(&Marks::from_iter(staying)).without(&after_detail);

        if text_changes {
            let detail_follows = wording::has_detail(part) && !has_detail_column;
            let text = Wording { marks: after_text, ..new.clone() }.markdown_text(part, detail_follows);
            splices.push(Splice::replace(self.text_span.clone(), self.fitted(text)));
        } else {
            let pin = if new.pinned && !old.pinned { marks::comment(marks::PINNED) } else { String::new() };
            let comments = pin + &after_text.markdown();
            if !comments.is_empty() {
                splices.push(Splice::insert(self.comments_place(source, part), self.fitted(comments)));
            }
        }
        if detail_changes {
            let detail = self.fitted(new.markdown_detail(part) + &after_detail.markdown());
            splices.push(match self.detail_span.clone() {
                Some(cell) if has_detail_column => Splice::replace(cell, format!(" {detail} ")),
                Some(span) => Splice::replace(span, format!(" {detail}")),
                None => Splice::insert(self.text_span.end, format!("{DASH}{detail}")),
            });
        }
        splices
    }

    /// Where a comment can be added: after the text, unless that would part a path from the colon before its role.
    fn comments_place(&self, source: &str, part: Part) -> usize {
        match &self.detail_span {
            Some(role) if part == Part::KeyFiles && source[self.text_span.end..].starts_with(':') && !self.is_row() => {
                role.end
            }
            _ => self.text_span.end,
        }
    }

    fn is_row(&self) -> bool {
        matches!(self.form, Form::Row(_))
    }

    /// `markdown` made safe for this line's form.
    fn fitted(&self, markdown: String) -> String {
        if self.is_row() { escape::cell(&markdown) } else { markdown }
    }

    /// Its lines as written, ending in a line break, with `number` in a table's number column.
    pub fn lines(&self, text: &str, number: Option<u32>) -> String {
        let span = self.span.clone();
        let lines = match (&self.form, self.number_span.clone(), number) {
            (Form::Row(_), Some(digits), Some(number)) => {
                format!("{}{number}{}", &text[span.start..digits.start], &text[digits.end..span.end])
            }
            _ => text[span].to_owned(),
        };
        format!("{}\n", lines.trim_end_matches(['\r', '\n']))
    }

    /// What it says as written, whatever its bullet, number or spacing.
    pub fn content(&self, text: &str) -> String {
        let lines = self.lines(text, Some(0));
        let body = &lines[outline::marker_length(&lines).unwrap_or(0)..];
        body.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
