//! Markdown as a flat run of top-level blocks, each covering whole lines.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::splice;
use crate::text::{BOM, lines_at};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Heading(u8),
    /// One item of a top-level list, with all that is nested in it.
    Item,
    /// One line of a table.
    Row,
    Rule,
    Paragraph,
    Code,
    /// HTML, comments, quotations and link definitions.
    Other,
}

#[derive(Debug, Clone)]
pub struct Block {
    pub kind: Kind,
    /// From the start of the first line to past the ending of the last that is not blank.
    pub span: Range<usize>,
}

/// Where the Markdown starts: after any byte-order mark and front matter.
pub fn body_start(text: &str) -> usize {
    let start = if text.starts_with(BOM) { BOM.len_utf8() } else { 0 };
    let mut lines = lines_at(text, start..text.len());
    let Some(fence @ ("---" | "+++")) = lines.next().map(|(_, line)| line.trim_end()) else { return start };
    // Without a line such as `key: value`, the two fences are only horizontal rules.
    let mut has_setting = false;
    for (at, line) in lines {
        if line.trim_end() == fence {
            return if has_setting { at + line.len() } else { start };
        }
        has_setting |=
            line.starts_with(|c: char| c.is_alphanumeric() || "_\"'".contains(c)) && line.contains([':', '=']);
    }
    start
}

/// Takes the outermost blocks that the Markdown parser reports. A list is no block, so its items are outermost.
pub fn blocks(text: &str) -> Vec<Block> {
    let start = body_start(text);
    let mut outline = Outline { text, blocks: Vec::new(), end: start };
    let mut depth = 0;
    for (event, span) in Parser::new_ext(&text[start..], Options::ENABLE_TABLES).into_offset_iter() {
        let span = span.start + start..span.end + start;
        match event {
            Event::Start(Tag::List(_)) | Event::End(pulldown_cmark::TagEnd::List(_)) => {}
            Event::Start(tag) => {
                if depth == 0 {
                    outline.open(&tag, span);
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            Event::Rule if depth == 0 => outline.push(Kind::Rule, span),
            _ => {}
        }
    }
    outline.fill_to(text.len());
    outline.blocks
}

struct Outline<'a> {
    text: &'a str,
    blocks: Vec<Block>,
    /// Where the last block ends.
    end: usize,
}

impl Outline<'_> {
    fn open(&mut self, tag: &Tag, span: Range<usize>) {
        let source = &self.text[span.clone()];
        match tag {
            // `---` straight under a sentence was meant as a rule, though Markdown makes a heading of the two.
            Tag::Heading { .. } if !source.starts_with('#') && reads_as_prose(source) => {
                let rule = span.start + source.trim_end().rfind('\n').map_or(0, |at| at + 1);
                self.push(Kind::Paragraph, span.start..rule);
                self.push(Kind::Rule, rule..span.end);
            }
            Tag::Heading { level, .. } => self.push(Kind::Heading(*level as u8), span),
            Tag::Item => self.push(Kind::Item, span),
            // Rows that a blank line cut off from their table are still rows.
            Tag::Paragraph if !source.lines().all(|line| line.trim_start().starts_with('|')) => {
                self.push(Kind::Paragraph, span)
            }
            Tag::Table(_) | Tag::Paragraph => {
                for (at, line) in lines_at(self.text, span) {
                    self.push(if line.contains('|') { Kind::Row } else { Kind::Paragraph }, at..at + line.len());
                }
            }
            Tag::CodeBlock(_) => self.push(Kind::Code, span),
            _ => self.push(Kind::Other, span),
        }
    }

    fn push(&mut self, kind: Kind, span: Range<usize>) {
        if let Some(span) = self.whole_lines(span) {
            self.fill_to(span.start);
            self.end = span.end;
            self.blocks.push(Block { kind, span });
        }
    }

    /// Covers text for which the parser reports nothing, such as link definitions.
    fn fill_to(&mut self, end: usize) {
        if let Some(span) = self.whole_lines(self.end..end) {
            self.blocks.push(Block { kind: Kind::Other, span });
        }
    }

    /// The lines that hold the words in `span`, as far as no earlier block has them. `None` if there are no words.
    fn whole_lines(&self, span: Range<usize>) -> Option<Range<usize>> {
        let source = self.text.get(span.start.max(self.end)..span.end)?;
        let blank = [' ', '\t', '\r', '\n'];
        let words_start = span.end - source.trim_start_matches(blank).len();
        let words_end = span.end - source.len() + source.trim_end_matches(blank).len();
        let start = self.text[self.end..words_start].rfind('\n').map_or(self.end, |at| self.end + at + 1);
        (words_start < words_end).then(|| start..splice::line_end(self.text, words_end))
    }
}

/// Whether an underlined heading has several lines, or the punctuation of a sentence.
fn reads_as_prose(setext: &str) -> bool {
    let title = setext.lines().next().unwrap_or_default().trim_end();
    setext.trim_end().lines().count() > 2 || title.contains([':', '(']) || title.ends_with('.')
}

/// The words of a heading block.
pub fn title<'a>(text: &'a str, block: &Block) -> &'a str {
    text[block.span.clone()].lines().next().unwrap_or_default().trim().trim_matches('#').trim()
}

/// The line that would close a fence or comment left open at the end of the text.
pub fn closer(text: &str, blocks: &[Block]) -> Option<String> {
    let last = blocks.last()?;
    let source = text[last.span.clone()].trim();
    if source.starts_with("<!--") && !source.contains("-->") {
        return Some("-->\n".into());
    }
    let mark = source.chars().next().filter(|c| last.kind == Kind::Code && "`~".contains(*c))?;
    let fence = &source[..source.len() - source.trim_start_matches(mark).len()];
    let closes = |line: &str| line.starts_with(fence) && line.chars().all(|own| own == mark);
    let is_closed = source.lines().skip(1).last().is_some_and(|line| closes(line.trim()));
    (fence.len() >= "```".len() && !is_closed).then(|| format!("{fence}\n"))
}

/// The length of the indentation, bullet or number, and spaces that open a list item.
pub fn marker_length(line: &str) -> Option<usize> {
    let body = line.trim_start_matches([' ', '\t']);
    let after_digits = body.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = after_digits.len() < body.len();
    let rest = if is_numbered { after_digits.strip_prefix(['.', ')'])? } else { body.strip_prefix(['-', '*', '+'])? };
    rest.chars().next().is_none_or(char::is_whitespace).then(|| line.len() - rest.trim_start_matches([' ', '\t']).len())
}

/// The label of `**Label**: value`, `**Label:** value` or `Label: value`.
pub struct Label<'a> {
    pub name: &'a str,
    pub bold: bool,
    /// Where the value starts, spaces included.
    pub end: usize,
}

/// Without bold, more bytes than this before a colon are a sentence.
const LONGEST_PLAIN_LABEL: usize = 30;

pub fn label(line: &str) -> Option<Label<'_>> {
    let line = line.lines().next()?;
    let Some(bold) = ["**", "__"].into_iter().find(|bold| line.starts_with(bold)) else {
        let (name, _) = line.split_once(':').filter(|(name, _)| may_be_plain_label(name))?;
        return Some(Label { name, bold: false, end: name.len() + 1 });
    };
    let (name, rest) = line[bold.len()..].split_once(bold)?;
    let after_bold = line.len() - rest.len();
    if let Some(name) = name.strip_suffix(':') {
        Some(Label { name, bold: true, end: after_bold })
    } else if rest.starts_with(':') {
        Some(Label { name, bold: true, end: after_bold + 1 })
    } else {
        // Bold words alone on their line label what follows.
        rest.trim().is_empty().then_some(Label { name, bold: true, end: after_bold })
    }
}

fn may_be_plain_label(name: &str) -> bool {
    name.len() <= LONGEST_PLAIN_LABEL || super::Person::of_field(name).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_read_in_each_style() {
        for line in ["**Phase**: Beta", "**Phase:** Beta", "__Phase__: Beta", "Phase: Beta"] {
            let label = label(line).unwrap();
            assert_eq!((label.name, &line[label.end..]), ("Phase", " Beta"));
        }
        assert!(label("**Bold** words: more").is_none());
    }
}
