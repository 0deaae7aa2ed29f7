//! Reads the items of a section, whether it is a table, a list or labelled lines.

use std::ops::Range;

use super::fact::{self, Fact};
use super::outline::{self, Block, Kind};
use super::{Field, Marks, Part, Retirement, Section, marks};
use crate::text::escape::{self, DASH};
use crate::text::{lines_at, normalize, time, trim_span};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Number,
    Text,
    Date,
    Detail,
    Other,
}

/// How an item is written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Form {
    /// A list item, with its indentation and its bullet or number.
    Bullet(String),
    Row(Vec<Column>),
    /// A field: what comes before and after its name, such as `- **` and `**:`.
    Labelled(String, String),
}

/// A bullet, table row or labelled line: what it says, how it is written and where it stands.
#[derive(Debug, Clone)]
pub struct ListLine {
    pub fact: Fact,
    pub form: Form,
    /// Its whole lines.
    pub span: Range<usize>,
    pub(super) text_span: Range<usize>,
    pub(super) detail_span: Option<Range<usize>>,
    pub(super) number_span: Option<Range<usize>>,
}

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
    /// The columns of the last table, and the end of its header.
    pub(super) table: Option<(Vec<Column>, usize)>,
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
            let is_delimiter = |next: &&Block| {
                next.kind == Kind::Row
                    && text[next.span.clone()].trim().bytes().all(|b| b"|-: ".contains(&b))
                    && text[next.span.clone()].contains('-')
            };
            match block.kind {
                Kind::Row => match blocks.next_if(is_delimiter) {
                    Some(delimiter) => list.table = Some((columns(text, part, span), delimiter.span.end)),
                    None => list.read_row(text, span),
                },
                Kind::Item if part.has_fields() => list.read_field(text, span, true),
                Kind::Item => list.read_bullet(text, span),
                Kind::Paragraph if fact::is_placeholder(&text[span.clone()]) => list.placeholders.push(span),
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
        if fact::is_placeholder(&text[body.clone()]) {
            return self.placeholders.push(span);
        }
        let marker = &text[span.start..body_start];
        let digits = marker
            .find(|c: char| c.is_ascii_digit())
            .map(|at| span.start + at..span.start + marker.trim_end().len() - 1);
        let (fact, text_span, detail_span) = read_body(text, self.part, body, fact::has_detail(self.part), false);
        self.items.push(ListLine {
            fact,
            form: Form::Bullet(marker.to_owned()),
            span,
            text_span,
            detail_span,
            number_span: digits,
        });
    }

    fn read_row(&mut self, text: &str, span: Range<usize>) {
        let Some((columns, _)) = &self.table else { return self.prose.push(span) };
        let cells = cells(text, span.clone());
        let cell = |column| {
            columns
                .iter()
                .position(|c| *c == column)
                .and_then(|at| cells.get(at))
                .map(|cell| trim_span(text, cell.clone()))
        };
        let Some(text_cell) = cell(Column::Text) else { return self.prose.push(span) };
        if fact::is_placeholder(&text[text_cell.clone()]) {
            let empty = cells.iter().all(|cell| fact::is_placeholder(&text[cell.clone()]));
            return if empty { self.placeholders.push(span) } else { self.prose.push(span) };
        }
        let joined = fact::has_detail(self.part) && !columns.contains(&Column::Detail);
        let (mut fact, text_span, mut detail_span) = read_body(text, self.part, text_cell, joined, true);
        if let Some(at) = columns.iter().position(|column| *column == Column::Detail).filter(|at| *at < cells.len()) {
            let raw = escape::uncell(text[cells[at].clone()].trim());
            fact.detail = if self.part == Part::Retired { marks::stripped(&raw) } else { read_value(&raw) };
            detail_span = Some(cells[at].clone());
        }
        let number_span = cell(Column::Number).and_then(|cell| {
            let start = cell.start + text[cell].find(|c: char| c.is_ascii_digit())?;
            Some(start..start + text[start..].bytes().take_while(u8::is_ascii_digit).count())
        });
        if !self.part.has_fields() && text[span.clone()].contains("<!--") {
            // A mark may stand in any cell.
            fact.marks = Marks::read(&escape::uncell(&text[span.clone()]));
        }
        fact.number = number_span.clone().and_then(|digits| text[digits].parse().ok());
        fact.date = cell(Column::Date).and_then(|cell| time::find_date(&text[cell]));
        self.items.push(ListLine { fact, form: Form::Row(columns.clone()), span, text_span, detail_span, number_span });
    }

    /// A labelled line starts a field. Any other line that `continues` extends the value above it.
    fn read_field(&mut self, text: &str, span: Range<usize>, continues: bool) {
        let start = span.start + outline::marker_length(&text[span.clone()]).unwrap_or(0);
        let end = trim_span(text, span.clone()).end;
        let label =
            outline::label(&text[start..span.end]).filter(|label| label.bold || Field::named(label.name).is_some());
        if let Some(label) = label {
            let name = start + if label.bold { 2 } else { 0 };
            let text_span = name..name + label.name.len();
            let value = start + label.end..end.max(start + label.end);
            let form = Form::Labelled(text[span.start..name].to_owned(), text[text_span.end..value.start].to_owned());
            let fact = Fact::new(label.name.trim(), read_value(&text[value.clone()]));
            return self.items.push(ListLine {
                fact,
                form,
                span,
                text_span,
                detail_span: Some(value),
                number_span: None,
            });
        }
        match self.items.last_mut() {
            Some(ListLine { fact, form: Form::Labelled(..), span: above, detail_span: Some(value), .. })
                if continues
                    && (above.end == span.start
                        || (fact.detail.is_empty() && text[above.end..span.start].trim().is_empty())) =>
            {
                let line = escape::decode(&text[start..end.max(start)]);
                let joint = if fact.detail.is_empty() {
                    ""
                } else if start > span.start {
                    "; "
                } else {
                    " "
                };
                fact.detail.extend([joint, &line]);
                (above.end, value.end) = (span.end, end);
            }
            _ => self.prose.push(span),
        }
    }
}

fn read_value(raw: &str) -> String {
    if fact::is_blank(raw) { String::new() } else { escape::decode(raw) }
}

/// Reads `text — detail` and says where each half stands.
fn read_body(
    text: &str,
    part: Part,
    body: Range<usize>,
    joined: bool,
    in_cell: bool,
) -> (Fact, Range<usize>, Option<Range<usize>>) {
    let written = &text[body.clone()];
    let raw = if in_cell { escape::uncell(written) } else { written.to_owned() };
    let dash = escape::separators(written, DASH).next().filter(|_| joined);
    let text_span = body.start..dash.map_or(body.end, |at| body.start + at);
    let detail_span = dash.map(|at| body.start + at + DASH.len() - 1..body.end);
    match part {
        Part::Retired => (Retirement::read(&raw), body, None),
        Part::KeyFiles => {
            let (fact, path) = read_path(&raw, joined);
            let path =
                if raw.len() == written.len() { body.start + path.start..body.start + path.end } else { text_span };
            let after_colon = (joined && dash.is_none() && !fact.detail.is_empty()).then(|| path.end + 1..body.end);
            (fact, path, detail_span.or(after_colon))
        }
        Part::Identity | Part::State => (Fact::new(raw.trim_matches(['*', '_', ':']), ""), text_span, None),
        _ => (Fact::read(&raw, joined), text_span, detail_span),
    }
}

/// Reads `` `path` — note `` and its looser forms, with the place of the path and any removal mark.
pub fn read_path(raw: &str, joined: bool) -> (Fact, Range<usize>) {
    let mut fact = Fact::read(raw, joined);
    let head = &raw[..escape::separators(raw, DASH).next().filter(|_| joined).unwrap_or(raw.len())];
    let mut place = escape::code_spans(head).next().map_or(0..head.len(), |(span, _)| span);
    if head.starts_with("~~") {
        fact.removed = true;
        place = 0..head.rfind("(removed)").map_or(head.len(), |at| at + "(removed)".len());
    }
    if let Some(role) = head[place.end..].strip_prefix(':').filter(|_| joined && fact.detail.is_empty()) {
        fact.detail = escape::decode(role);
    }
    let code = escape::code_spans(&fact.text).next().map(|(_, path)| path.to_owned());
    fact.text = code.unwrap_or_else(|| {
        let plain = normalize::without_links(fact.text.trim_end_matches("(removed)").trim());
        let plain =
            plain.trim_matches('~').strip_prefix("**").and_then(|rest| rest.strip_suffix("**")).unwrap_or(&plain);
        if fact.removed { plain.trim_matches('~') } else { plain }.to_owned()
    });
    (fact, place)
}

/// The cells of a table line, between their pipes.
pub(super) fn cells(text: &str, line: Range<usize>) -> Vec<Range<usize>> {
    let line = trim_span(text, line);
    let source = &text.as_bytes()[line.clone()];
    let pipes = memchr::memchr_iter(b'|', source).filter(|&at| at == 0 || source[at - 1] != b'\\');
    let mut start = 0;
    let mut cells = Vec::new();
    for at in pipes.chain([source.len()]) {
        if at > 0 && start < source.len() {
            cells.push(line.start + start..line.start + at);
        }
        start = at + 1;
    }
    cells
}

fn columns(text: &str, part: Part, header: Range<usize>) -> Vec<Column> {
    let name = |cell: Range<usize>| match normalize::label(&text[cell.clone()]).as_str() {
        _ if part.has_fields() => Column::Other,
        "" if text[cell].contains('#') => Column::Number,
        "no" | "n" | "id" | "number" | "adr" => Column::Number,
        "date" | "fecha" | "when" | "decided" => Column::Date,
        "rationale" | "reason" | "why" | "role" | "purpose" | "razon" | "motivo" | "justificacion" => Column::Detail,
        "decision" | "file" | "path" | "pattern" | "gotcha" | "step" | "task" => Column::Text,
        _ => Column::Other,
    };
    let mut columns: Vec<Column> = cells(text, header).into_iter().map(name).collect();
    for wanted in [Column::Text, Column::Detail] {
        let free = columns.iter().position(|column| *column == Column::Other);
        // A decision table's unknown column, such as Status, is not its rationale.
        let by_position = wanted == Column::Text || part.has_fields() || part == Part::KeyFiles;
        if let Some(free) = free.filter(|_| by_position && !columns.contains(&wanted)) {
            columns[free] = wanted;
        }
    }
    columns
}
