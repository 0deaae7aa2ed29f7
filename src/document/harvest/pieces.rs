//! Cuts Markdown into sections, and each section into the pieces that items are made of.

use crate::document::list::table;
use crate::document::outline::{self, Kind};
use crate::document::{Marks, Wording};
use crate::text::{BOM, LineIndex, escape};

/// Quotations and tags that are nested deeper than this are read as paragraphs.
const DEEPEST: usize = 4;
/// Each costs another reading of the text.
const MOST_STRAY_FENCES: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub enum Shape {
    Heading(u8),
    Paragraph,
    Bullet {
        is_numbered: bool,
    },
    Row {
        header: Vec<String>,
        cells: Vec<String>,
    },
    Code,
    /// A table's first line, or the dashes under it.
    Header,
    /// A comment, or a link's definition.
    Markup,
}

#[derive(Debug, Clone)]
pub struct Piece {
    pub shape: Shape,
    pub line: usize,
    pub markdown: String,
    /// What it says: without its bullet and comments, and with wrapped lines joined.
    pub words: String,
    pub pinned: bool,
    pub marks: Marks,
}

/// A heading, and the pieces up to the next.
#[derive(Debug, Default)]
pub struct Section {
    /// 0 for what stands above the first heading.
    pub level: u8,
    pub title: String,
    pub line: usize,
    pub pieces: Vec<Piece>,
    /// Its pieces include its sub-sections, which are the parts of one note.
    pub is_one_note: bool,
}

/// `text` with plain line endings, and without the fence that a model may have put around all of it.
pub fn unwrapped(text: &str) -> String {
    let text = text.trim_start_matches(BOM).replace("\r\n", "\n");
    let (opening, rest) = text.trim().split_once('\n').unwrap_or_default();
    let (inside, closing) = rest.rsplit_once('\n').unwrap_or_default();
    let is_fenced = opening.starts_with("```") && matches!(opening.trim_matches('`').trim(), "markdown" | "md");
    without_stray_fences(if is_fenced && closing.starts_with("```") { format!("\n{inside}\n") } else { text })
}

/// A fence that was typed once too often or never closed would make code of the sections after it.
fn without_stray_fences(mut text: String) -> String {
    for _ in 0..MOST_STRAY_FENCES {
        let blocks = outline::blocks(&text);
        let is_stray = |block: &&outline::Block| {
            let code = &text[block.span.clone()];
            let is_open = outline::closer(&text, std::slice::from_ref(block)).is_some();
            // What looks like a block inside it opens with a fence that names its language.
            let has_inner =
                || code.lines().skip(1).any(|line| line.starts_with("```") && !line.trim_end().ends_with('`'));
            block.kind == Kind::Code
                && code.contains("\n## ")
                && (is_open || (first_line(code) == "```" && has_inner()))
        };
        let Some(start) = blocks.iter().find(is_stray).map(|block| block.span.start) else { break };
        text.replace_range(start..start + first_line(&text[start..]).len(), "");
    }
    text
}

pub fn sections(text: &str) -> Vec<Section> {
    let body = super::front_matter::at_top(text);
    let first_line = 1 + text[..text.len() - body.len()].matches('\n').count();
    let mut sections = vec![Section::default()];
    for piece in pieces(body, first_line, 0) {
        match piece.shape {
            Shape::Heading(level) => {
                sections.push(Section { level, title: piece.words, line: piece.line, ..Section::default() });
            }
            _ => sections.last_mut().expect("there is a first section").pieces.push(piece),
        }
    }
    sections
}

/// The pieces of `text`, which starts at `first_line` of its file.
fn pieces(text: &str, first_line: usize, depth: usize) -> Vec<Piece> {
    let lines = LineIndex::new(text);
    let blocks = outline::blocks(text);
    let mut found = Vec::new();
    let mut header = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        let markdown = text[block.span.clone()].trim_end();
        let line = first_line + lines.line(block.span.start) - 1;
        let piece = |shape, body: &str| Piece::new(shape, line, markdown, body);
        match block.kind {
            Kind::Rule => {}
            Kind::Heading(level) => found.push(piece(Shape::Heading(level), outline::title(text, block))),
            Kind::Paragraph => found.extend(paragraphs(markdown, line)),
            Kind::Item => {
                let is_numbered = markdown.trim_start().starts_with(|first: char| first.is_ascii_digit());
                found.push(piece(Shape::Bullet { is_numbered }, &bullet_body(markdown)));
            }
            Kind::Code => found.push(Piece { words: fenced(markdown), ..piece(Shape::Code, "") }),
            Kind::Row => {
                let cell = |span| escape::decode(&escape::uncell(&text[span]));
                let cells: Vec<String> = table::cells(text, block.span.clone()).into_iter().map(cell).collect();
                let next = blocks.get(index + 1).filter(|next| next.kind == Kind::Row);
                let is_header = next.is_some_and(|next| table::is_delimiter(&text[next.span.clone()]));
                if is_header {
                    header = cells;
                    found.push(piece(Shape::Header, markdown));
                } else if table::is_delimiter(markdown) {
                    found.push(piece(Shape::Header, markdown));
                } else {
                    found.push(piece(Shape::Row { header: header.clone(), cells }, markdown));
                }
            }
            Kind::Other => match inside_of(markdown).filter(|_| depth < DEEPEST) {
                Some(inside) => found.extend(pieces(&inside, line, depth + 1)),
                None if is_link_definition(markdown) => found.push(piece(Shape::Markup, "")),
                None => found.push(piece(Shape::Paragraph, markdown)),
            },
        }
    }
    found
}

impl Piece {
    fn new(shape: Shape, line: usize, markdown: &str, body: &str) -> Self {
        let words = words_of(body);
        let is_comment = shape == Shape::Paragraph && words.is_empty();
        // A comment in an example is part of the example.
        let Wording { pinned, marks, .. } = Wording::read(body.split("```").next().unwrap_or_default(), false);
        let shape = if is_comment { Shape::Markup } else { shape };
        Self { shape, line, markdown: markdown.to_owned(), words, pinned, marks }
    }

    pub fn paragraph(words: &str, line: usize) -> Self {
        Self::new(Shape::Paragraph, line, words, words)
    }

    pub fn label(name: &str, line: usize) -> Self {
        Self::paragraph(&format!("**{name}:**"), line)
    }

    pub fn is_bullet(&self) -> bool {
        matches!(self.shape, Shape::Bullet { .. })
    }

    /// What a bullet holds, as pieces of its own.
    pub fn inner(&self) -> Vec<Piece> {
        pieces(&bullet_body(&self.markdown), self.line, DEEPEST)
    }
}

/// A paragraph, cut before each line that opens with a bold label or with a bullet that Markdown does not know.
fn paragraphs(markdown: &str, first_line: usize) -> Vec<Piece> {
    const BULLETS: [char; 4] = ['•', '◦', '▪', '‣'];
    let mut runs: Vec<(usize, String)> = Vec::new();
    for (line, text) in (first_line..).zip(markdown.lines()) {
        let start = text.trim_start();
        let opens = start.starts_with(BULLETS) || outline::label(start).is_some_and(|label| label.bold);
        match runs.last_mut() {
            Some((_, run)) if !opens => run.extend(["\n", text]),
            _ => runs.push((line, text.to_owned())),
        }
    }
    let piece = |(line, run): &(usize, String)| match run.trim_start().strip_prefix(BULLETS) {
        Some(body) => Piece::new(Shape::Bullet { is_numbered: false }, *line, run, body),
        None => Piece::new(Shape::Paragraph, *line, run, run),
    };
    runs.iter().map(piece).collect()
}

/// The Markdown in a quotation, or between lines such as `<rules>` and `</rules>`, with every line where it was.
fn inside_of(markdown: &str) -> Option<String> {
    let is_tag = |line: &str| {
        let name = line.trim().strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
        name.is_some_and(|name| !name.contains(['<', '>']) && !name.starts_with('!'))
    };
    let lines: Vec<&str> = if markdown.trim_start().starts_with('>') {
        let unquoted = markdown.lines().map(|line| line.trim_start().strip_prefix('>').unwrap_or(line));
        unquoted.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect()
    } else if markdown.lines().any(is_tag) {
        let indent = markdown.lines().filter(|line| !is_tag(line)).map(indent_of).min().unwrap_or(0);
        markdown.lines().map(|line| if is_tag(line) { "" } else { dedented(line, indent) }).collect()
    } else {
        return None;
    };
    Some(lines.join("\n"))
}

fn is_link_definition(markdown: &str) -> bool {
    markdown.starts_with('[') && markdown.contains("]:")
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

fn dedented(line: &str, most: usize) -> &str {
    &line[indent_of(line).min(most)..]
}

/// A bullet without its marker, and its further lines without the indentation that they share.
fn bullet_body(markdown: &str) -> String {
    let (first, rest) = markdown.split_once('\n').unwrap_or((markdown, ""));
    let indent = rest.lines().map(indent_of).filter(|indent| *indent > 0).min().unwrap_or(0);
    let mut body = first[outline::marker_length(first).unwrap_or(0)..].to_owned();
    for line in rest.lines() {
        body.extend(["\n", dedented(line, indent)]);
    }
    body
}

/// A block of code between fences, even if it was only indented.
fn fenced(markdown: &str) -> String {
    let indent = markdown.lines().filter(|line| !line.trim().is_empty()).map(indent_of).min().unwrap_or(0);
    let code = markdown.lines().map(|line| dedented(line, indent).trim_end()).collect::<Vec<_>>().join("\n");
    if is_fence(&code) { code } else { format!("```\n{code}\n```") }
}

fn is_fence(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("~~~") || (line.starts_with("```") && !first_line(line).trim_start_matches('`').contains('`'))
}

pub fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

/// Joins wrapped lines. Nested bullets, rows and paragraphs each keep a line, and code stays as it is.
fn words_of(body: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    let mut wrapped = String::new();
    let mut in_code = false;
    let mut in_comment = false;
    for line in body.lines() {
        let is_code = in_code || is_fence(line);
        let stands_alone = outline::marker_length(line).is_some() || line.trim_start().starts_with('|');
        if !in_comment && (is_code || stands_alone || line.trim().is_empty()) {
            lines.extend(joined(&std::mem::take(&mut wrapped)));
        }
        if is_code && !in_comment {
            in_code ^= is_fence(line);
            lines.push(line.trim_end().to_owned());
        } else {
            wrapped.extend([line, "\n"]);
            in_comment = (in_comment || line.trim_start().starts_with("<!--")) && !line.contains("-->");
        }
    }
    lines.extend(joined(&wrapped));
    lines.join("\n").trim().to_owned()
}

/// Wrapped lines as one, with the indentation of a nested bullet.
fn joined(wrapped: &str) -> Option<String> {
    let words = escape::decode(wrapped);
    let indent = if outline::marker_length(wrapped).is_some() { &wrapped[..indent_of(wrapped)] } else { "" };
    (!words.is_empty()).then(|| indent.replace('\t', "  ") + &words)
}
