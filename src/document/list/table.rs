//! The cells and columns of a Markdown table.

use std::ops::Range;

use crate::document::Part;
use crate::text::{normalize, trim_span};

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Number,
    Text,
    Date,
    Detail,
    /// A column of the author's own.
    Other,
}

#[derive(Debug)]
pub(in crate::document) struct Table {
    pub columns: Vec<Column>,
    /// Past the `|---|` line.
    pub header_end: usize,
}

/// Whether `line` is the `|---|` under a header.
pub(in crate::document) fn is_delimiter(line: &str) -> bool {
    line.contains('-') && line.trim().bytes().all(|byte| b"|-: ".contains(&byte))
}

/// The cells of a table line, between their pipes.
pub(in crate::document) fn cells(text: &str, line: Range<usize>) -> Vec<Range<usize>> {
    let line = trim_span(text, line);
    let source = &text.as_bytes()[line.clone()];
    let pipes = memchr::memchr_iter(b'|', source).filter(|&at| at == 0 || source[at - 1] != b'\\');
    let mut start = 0;
    let mut cells = Vec::new();
    for at in pipes.chain([source.len()]) {
        // There is no cell before a leading pipe, nor after a trailing one.
        if at > 0 && start < source.len() {
            cells.push(line.start + start..line.start + at);
        }
        start = at + 1;
    }
    cells
}

/// Tells the columns by their names, and where that finds no text or detail, by their places.
pub(in crate::document) fn columns(text: &str, part: Part, header: Range<usize>) -> Vec<Column> {
    let by_name = |cell: Range<usize>| if part.has_fields() { Column::Other } else { named(&text[cell]) };
    let mut columns: Vec<Column> = cells(text, header).into_iter().map(by_name).collect();
    claim_first_unknown(&mut columns, Column::Text);
    // A decision table's unknown column, such as Status, is not its rationale.
    if part.has_fields() || part == Part::KeyFiles {
        claim_first_unknown(&mut columns, Column::Detail);
    }
    columns
}

pub(in crate::document) fn named(name: &str) -> Column {
    match normalize::label(name).as_str() {
        "" if name.contains('#') => Column::Number,
        "no" | "n" | "id" | "number" | "adr" => Column::Number,
        "date" | "fecha" | "when" | "decided" => Column::Date,
        "rationale" | "reason" | "why" | "role" | "purpose" | "razon" | "motivo" | "justificacion" => Column::Detail,
        "decision" | "file" | "path" | "pattern" | "gotcha" | "step" | "task" => Column::Text,
        _ => Column::Other,
    }
}

fn claim_first_unknown(columns: &mut [Column], wanted: Column) {
    if !columns.contains(&wanted)
        && let Some(unknown) = columns.iter_mut().find(|column| **column == Column::Other)
    {
        *unknown = wanted;
    }
}

/// The header of a new table for `part`.
pub(in crate::document) fn header(part: Part) -> &'static str {
    match part {
        Part::Decisions => "| # | Decision | Date | Rationale |\n|---|----------|------|-----------|\n",
        Part::KeyFiles => "| File | Role |\n|------|------|\n",
        _ => "| Field | Value |\n|-------|-------|\n",
    }
}

#[cfg(test)]
mod tests {
    use super::Column::{Detail, Number, Other, Text};
    use super::*;

    #[test]
    fn an_unknown_column_is_a_role_but_no_rationale() {
        let header = "| # | What \\| which | Status |";
        assert_eq!(columns(header, Part::Decisions, 0..header.len()), [Number, Text, Other]);
        assert_eq!(columns(header, Part::KeyFiles, 0..header.len()), [Number, Text, Detail]);
    }
}
