//! Reads the items of a section, whether it is a table, a list or labelled lines.

pub(super) mod edit;
pub(super) mod line;
pub(super) mod table;
pub(super) mod wording;

use std::ops::Range;

use line::{Form, ListLine};
use table::{Column, Table};
use wording::Wording;

use super::item::marks;
use super::outline::{self, Block, Kind};
use super::{Field, Marks, Part, Person, Retirement, Section};
use crate::text::escape::{self, DASH};
use crate::text::{lines_at, normalize, time, trim_span};

#[derive(Debug)]
pub struct List {
    pub part: Part,
    /// Its index among the document's sections.
    pub section: usize,
    pub items: Vec<ListLine>,
    /// Lines that say only that the section is empty.
    pub placeholders: Vec<Range<usize>>,
    /// Paragraphs, comments and sub-headings among the items.
    pub prose: Vec<Range<usize>>,
    /// Its last table.
    pub(super) table: Option<Table>,
    /// The end of its section's last block.
    pub(super) end: usize,
}

impl List {
    pub fn parse(text: &str, part: Part, index: usize, section: &Section, blocks: &[Block]) -> Self {
        let mut list = List {
            part,
            section: index,
            items: Vec::new(),
            placeholders: Vec::new(),
            prose: Vec::new(),
            table: None,
            end: section.end,
        };
        let mut blocks = blocks.iter().peekable();
        while let Some(block) = blocks.next() {
            let span = block.span.clone();
            let is_delimiter = |next: &&Block| next.kind == Kind::Row && table::is_delimiter(&text[next.span.clone()]);
            match block.kind {
                Kind::Row => match blocks.next_if(is_delimiter) {
                    Some(delimiter) => {
                        list.table =
                            Some(Table { columns: table::columns(text, part, span), header_end: delimiter.span.end })
                    }
                    None => list.read_row(text, span),
                },
                Kind::Item if part.has_fields() => list.read_field(text, span, true),
                Kind::Item => list.read_bullet(text, span),
                Kind::Paragraph if wording::is_placeholder(&text[span.clone()]) => list.placeholders.push(span),
                Kind::Paragraph if part.has_fields() => {
                    for (at, line) in lines_at(text, span.clone()) {
                        list.read_field(text, at..at + line.len(), at > span.start);
                    }
                }
                _ => list.prose.push(span),
            }
        }
        list
    }

    fn read_bullet(&mut self, text: &str, span: Range<usize>) {
        let body_start = span.start + outline::marker_length(&text[span.clone()]).unwrap_or(0);
        let body = trim_span(text, body_start..span.end);
        if wording::is_placeholder(&text[body.clone()]) {
            return self.placeholders.push(span);
        }
        let marker = &text[span.start..body_start];
        let first_digit = marker.find(|c: char| c.is_ascii_digit());
        let number_span = first_digit.map(|at| span.start + at..span.start + marker.trim_end().len() - ".".len());
        let written = &text[body.clone()];
        let Body { wording, text_span, detail_span } =
            read_body(self.part, written, written, body, wording::has_detail(self.part));
        self.items.push(ListLine {
            wording,
            form: Form::Bullet(marker.to_owned()),
            span,
            text_span,
            detail_span,
            number_span,
        });
    }

    fn read_row(&mut self, text: &str, span: Range<usize>) {
        let Some(Table { columns, .. }) = &self.table else { return self.prose.push(span) };
        let cells = table::cells(text, span.clone());
        let cell = |wanted: Column| cells.get(columns.iter().position(|column| *column == wanted)?).cloned();
        let trimmed = |wanted: Column| cell(wanted).map(|cell| trim_span(text, cell));
        let Some(text_cell) = trimmed(Column::Text) else { return self.prose.push(span) };
        let written = &text[text_cell.clone()];
        if wording::is_placeholder(written) {
            let is_empty = cells.iter().all(|cell| wording::is_placeholder(&text[cell.clone()]));
            return if is_empty { self.placeholders.push(span) } else { self.prose.push(span) };
        }

        let has_detail_inside = wording::has_detail(self.part) && !columns.contains(&Column::Detail);
        let Body { mut wording, text_span, mut detail_span } =
            read_body(self.part, written, &escape::uncell(written), text_cell, has_detail_inside);
        if let Some(cell) = cell(Column::Detail) {
            let raw = escape::uncell(text[cell.clone()].trim());
            wording.detail = if self.part == Part::Retired { marks::stripped(&raw) } else { wording::read_value(&raw) };
            detail_span = Some(cell);
        }
        if !self.part.has_fields() && text[span.clone()].contains("<!--") {
            // A mark may stand in any cell.
            wording.marks = Marks::read(&escape::uncell(&text[span.clone()]));
        }
        let number_span = trimmed(Column::Number).and_then(|cell| first_number(text, cell));
        wording.number = number_span.clone().and_then(|digits| text[digits].parse().ok());
        wording.date = trimmed(Column::Date).and_then(|cell| time::find_date(&text[cell]));
        self.items.push(ListLine {
            wording,
            form: Form::Row(columns.clone()),
            span,
            text_span,
            detail_span,
            number_span,
        });
    }

    /// A labelled line starts a field. Any other line that `may_continue` extends the value above it.
    fn read_field(&mut self, text: &str, span: Range<usize>, may_continue: bool) {
        let start = span.start + outline::marker_length(&text[span.clone()]).unwrap_or(0);
        let end = trim_span(text, span.clone()).end;
        let label = outline::label(&text[start..span.end]);
        let Some(label) = label.filter(|label| label.bold || is_known_field(label.name)) else {
            if !(may_continue && self.continue_field(text, &span, start..end)) {
                self.prose.push(span);
            }
            return;
        };
        let name_start = if label.bold { start + "**".len() } else { start };
        let text_span = name_start..name_start + label.name.len();
        let value = start + label.end..end.max(start + label.end);
        let form = Form::Labelled {
            before: text[span.start..name_start].to_owned(),
            after: text[text_span.end..value.start].to_owned(),
        };
        let wording = Wording::new(label.name.trim(), wording::read_value(&text[value.clone()]));
        self.items.push(ListLine { wording, form, span, text_span, detail_span: Some(value), number_span: None });
    }

    /// Adds the `words` of `line` to the field straight above it, or to one without a value past blank lines.
    /// Returns whether there is such a field.
    fn continue_field(&mut self, text: &str, line: &Range<usize>, words: Range<usize>) -> bool {
        let Some(ListLine { wording, form: Form::Labelled { .. }, span, detail_span: Some(value), .. }) =
            self.items.last_mut()
        else {
            return false;
        };
        let between = &text[span.end..line.start];
        if !(between.is_empty() || (wording.detail.is_empty() && between.trim().is_empty())) {
            return false;
        }
        if !wording.detail.is_empty() {
            let is_bullet = words.start > line.start;
            wording.detail += if is_bullet { "; " } else { " " };
        }
        wording.detail += &escape::decode(&text[words.start..words.end.max(words.start)]);
        span.end = line.end;
        value.end = words.end;
        true
    }
}

fn is_known_field(name: &str) -> bool {
    Field::named(name).is_some() || Person::of_field(name).is_some()
}

fn first_number(text: &str, cell: Range<usize>) -> Option<Range<usize>> {
    let start = cell.start + text[cell].find(|c: char| c.is_ascii_digit())?;
    Some(start..start + text[start..].bytes().take_while(u8::is_ascii_digit).count())
}

/// What a bullet or a row's text cell says, and where its two halves stand.
struct Body {
    wording: Wording,
    text_span: Range<usize>,
    /// With the space that follows the dash.
    detail_span: Option<Range<usize>>,
}

/// Reads the text `written` at `span`. `raw` is the same without the escapes of a table cell.
fn read_body(part: Part, written: &str, raw: &str, span: Range<usize>, with_detail: bool) -> Body {
    let dash = escape::separators(written, DASH).next().filter(|_| with_detail).map(|at| span.start + at);
    let text_span = span.start..dash.unwrap_or(span.end);
    let detail_span = dash.map(|at| at + DASH.trim_end().len()..span.end);
    match part {
        Part::Retired => Body { wording: Retirement::read(raw), text_span: span, detail_span: None },
        Part::KeyFiles => {
            let PathLine { wording, path_span } = read_path(raw, with_detail);
            // Places in `raw` hold for the text only if no escape was taken out.
            let text_span = if raw.len() == written.len() {
                span.start + path_span.start..span.start + path_span.end
            } else {
                text_span
            };
            let after_colon = (with_detail && !wording.detail.is_empty()).then(|| text_span.end + 1..span.end);
            Body { wording, text_span, detail_span: detail_span.or(after_colon) }
        }
        Part::Identity | Part::State => {
            Body { wording: Wording::new(raw.trim_matches(['*', '_', ':']), ""), text_span, detail_span: None }
        }
        _ => Body { wording: Wording::read(raw, with_detail), text_span, detail_span },
    }
}

pub struct PathLine {
    pub wording: Wording,
    /// The path, with any strike-through and `(removed)`.
    path_span: Range<usize>,
}

/// Reads `` `path` — note `` and its looser forms: a colon for the dash, and a path that is bare, bold or a link.
pub fn read_path(raw: &str, with_detail: bool) -> PathLine {
    const REMOVED: &str = "(removed)";
    let mut wording = Wording::read(raw, with_detail);
    let dash = escape::separators(raw, DASH).next().filter(|_| with_detail);
    let head = &raw[..dash.unwrap_or(raw.len())];
    wording.removed = head.starts_with("~~");
    let path_span = if wording.removed {
        0..head.rfind(REMOVED).map_or(head.len(), |at| at + REMOVED.len())
    } else {
        escape::code_spans(head).next().map_or(0..head.len(), |(span, _)| span)
    };
    if with_detail
        && wording.detail.is_empty()
        && let Some(role) = head[path_span.end..].strip_prefix(':')
    {
        wording.detail = escape::decode(role);
    }
    let in_code = escape::code_spans(&wording.text).next().map(|(_, path)| path.to_owned());
    wording.text = in_code.unwrap_or_else(|| {
        let plain = normalize::without_links(wording.text.trim_end_matches(REMOVED).trim());
        let in_bold = plain.trim_matches('~').strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
        let path = in_bold.unwrap_or(&plain);
        if wording.removed { path.trim_matches('~') } else { path }.to_owned()
    });
    PathLine { wording, path_span }
}
