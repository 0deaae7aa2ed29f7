//! What a `sources` file, such as an AGENTS.md or a decision record, says about the project as it is today.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::decision_record::{self, Topic, Withdrawal};
use super::example::Example;
use super::item::marks;
use super::outline::{self, Block};
use super::{Marks, sentences};
use crate::text::normalize::label;
use crate::text::{escape, lines_at};

const SHELLS: [&str; 10] = ["sh", "bash", "zsh", "fish", "shell", "console", "powershell", "pwsh", "cmd", "bat"];
/// Such a block holds commands or a tree of files. One in a programming language is an example.
const PLAIN: [&str; 4] = ["", "text", "txt", "plaintext"];
/// A heading or an introduction that opens so lists what is unwanted or gone.
const AGAINST: [&str; 11] = [
    "never",
    "do not",
    "don t",
    "don ts",
    "dont",
    "donts",
    "avoid",
    "forbidden",
    "removed",
    "deprecated",
    "anti patterns",
];

/// A bullet, table row, sentence or heading, a line of commands, or what a line of an example uses.
#[derive(Debug, Clone)]
pub struct Remark {
    pub span: Range<usize>,
    pub text: String,
    /// The comments from its start to the end of its last line.
    pub marks: Marks,
    /// It is running text that lays something down, so an item can contradict it.
    pub is_rule: bool,
}

/// Why the whole file no longer holds, if it says so. `name` is the file's.
pub fn withdrawal(name: &str, text: &str, blocks: &[Block]) -> Option<Withdrawal> {
    if is_guide(name) { None } else { decision_record::withdrawal(text, blocks) }
}

/// `AGENTS.md` and `README.md` are no decision records, whatever their headings.
fn is_guide(name: &str) -> bool {
    name.split('.').next().is_some_and(|stem| stem.bytes().all(|byte| byte.is_ascii_uppercase()))
}

/// The remarks of the file `name`, in its order. Of a decision record, those of its decision and consequences.
pub fn remarks(name: &str, text: &str) -> Vec<Remark> {
    let blocks = outline::blocks(text);
    if withdrawal(name, text, &blocks).is_some() {
        return Vec::new();
    }
    let is_record = !is_guide(name) && decision_record::is_record(text, &blocks);
    let mut cutter = Cutter { text, is_record, ..Cutter::default() };
    let start = outline::body_start(text);
    for (event, span) in Parser::new_ext(&text[start..], Options::ENABLE_TABLES).into_offset_iter() {
        cutter.take(event, span.start + start..span.end + start);
    }
    cutter.remarks
}

struct Section {
    level: u8,
    topic: Topic,
}

/// Follows the parser's events. Inline ones lengthen the current run of text, and any other ends it.
#[derive(Default)]
struct Cutter<'a> {
    text: &'a str,
    is_record: bool,
    remarks: Vec<Remark>,
    /// The open sections, outermost first.
    sections: Vec<Section>,
    /// For each open list, whether it lists what is unwanted.
    lists: Vec<bool>,
    /// The last run of text ended in a colon, and speaks against what follows.
    introduces_unwanted: bool,
    run: Option<Range<usize>>,
    /// The end of a block that was taken whole, and whose events are passed over.
    taken_to: usize,
}

impl Cutter<'_> {
    fn take(&mut self, event: Event, span: Range<usize>) {
        if is_inline(&event) {
            if span.start >= self.taken_to {
                self.run = Some(self.run.as_ref().map_or(span.start, |run| run.start)..span.end);
            }
            return;
        }
        self.end_run();
        match event {
            Event::Start(Tag::List(_)) => self.lists.push(std::mem::take(&mut self.introduces_unwanted)),
            Event::End(TagEnd::List(_)) => drop(self.lists.pop()),
            Event::Start(Tag::Item) => self.introduces_unwanted = false,
            Event::Start(tag) => self.take_whole(&tag, span),
            _ => {}
        }
    }

    fn take_whole(&mut self, tag: &Tag, span: Range<usize>) {
        match tag {
            Tag::Heading { level, .. } => self.open_section(*level as u8, span.clone()),
            Tag::TableHead => {}
            Tag::TableRow => self.add_prose(span.clone(), false),
            Tag::CodeBlock(kind) => self.add_commands(kind, span.clone()),
            Tag::HtmlBlock if self.text[span.clone()].trim_start().starts_with("<!--") => {}
            // Instructions for agents are often wrapped in tags such as `<rules>`.
            Tag::HtmlBlock => {
                for (at, line) in lines_at(self.text, span.clone()) {
                    self.add_prose(at + outline::marker_length(line).unwrap_or(0)..at + line.len(), false);
                }
            }
            _ => return,
        }
        self.taken_to = span.end;
    }

    fn open_section(&mut self, level: u8, span: Range<usize>) {
        let line = self.text[span.clone()].lines().next().unwrap_or_default();
        let title = line.trim().trim_matches('#').trim();
        self.sections.retain(|section| section.level < level);
        let own = if self.is_record { Topic::of(title) } else { speaks_against(title).then_some(Topic::History) };
        // The first level is a record's title, so what stands below it is no part of a history.
        let is_inside_history = self.sections.iter().any(|outer| outer.level > 1 && outer.topic == Topic::History);
        let topic = own.filter(|_| !is_inside_history).unwrap_or(self.topic());
        self.sections.push(Section { level, topic });
        self.introduces_unwanted = false;
        self.add(span, escape::decode(title), false);
    }

    fn topic(&self) -> Topic {
        let outside_sections = if self.is_record { Topic::History } else { Topic::Decision };
        self.sections.last().map_or(outside_sections, |section| section.topic)
    }

    /// A bullet's own text is one remark, and a paragraph has one for each sentence.
    fn end_run(&mut self) {
        let Some(run) = self.run.take() else { return };
        let source = &self.text[run.clone()];
        let sentences = sentences::spans(source);
        self.introduces_unwanted = false;
        if self.lists.is_empty() {
            for sentence in &sentences {
                self.add_prose(run.start + sentence.start..run.start + sentence.end, true);
            }
        } else {
            self.add_prose(run, true);
        }
        let last = sentences.last().map_or("", |sentence| &source[sentence.clone()]);
        self.introduces_unwanted = last.trim_end_matches(['*', '_']).ends_with(':') && speaks_against(last);
    }

    fn add_commands(&mut self, kind: &CodeBlockKind, span: Range<usize>) {
        let language = match kind {
            CodeBlockKind::Fenced(info) => info.split([' ', ',', '{']).next().unwrap_or_default().to_lowercase(),
            CodeBlockKind::Indented => String::new(),
        };
        let is_shell = SHELLS.contains(&language.as_str());
        if std::mem::take(&mut self.introduces_unwanted) {
            return;
        }
        if !is_shell && !PLAIN.contains(&language.as_str()) {
            return self.add_example(&language, span);
        }
        for (at, line) in lines_at(self.text, span) {
            let words = line.split("<!--").next().unwrap_or_default().trim().trim_start_matches("$ ");
            if ["```", "~~~", "#"].iter().any(|opening| words.starts_with(opening)) {
                continue;
            }
            // The backticks say that `make` and `just` are programs here. A comment stays running text.
            let text = match words.split_once(" #") {
                _ if !is_shell => words.trim_end_matches([' ', '#']).to_owned(),
                Some((command, "")) => escape::code(command.trim_end()),
                Some((command, comment)) => format!("{} #{comment}", escape::code(command.trim_end())),
                None => escape::code(words),
            };
            self.add(at..at + line.len(), text, false);
        }
    }

    fn add_example(&mut self, language: &str, span: Range<usize>) {
        let Some(mut example) = Example::new(language, &self.text[span.clone()]) else { return };
        for (at, line) in lines_at(self.text, span) {
            if let Some(name) = example.name_in(line) {
                self.add(at..at + line.len(), escape::code(&name), false);
            }
        }
    }

    fn add_prose(&mut self, span: Range<usize>, may_be_rule: bool) {
        let lines = self.text[span.clone()].lines().map(|line| line.trim_start_matches(['>', ' ', '\t']));
        let text = escape::decode(&lines.collect::<Vec<_>>().join("\n"));
        self.add(span, text, may_be_rule);
    }

    fn add(&mut self, span: Range<usize>, text: String, may_be_rule: bool) {
        let topic = self.topic();
        if topic == Topic::History || self.lists.contains(&true) || !text.contains(char::is_alphanumeric) {
            return;
        }
        let span = span.start..span.start + self.text[span].trim_end().len();
        let marks = self.marks_of(&span);
        self.remarks.push(Remark { span, text, marks, is_rule: may_be_rule && topic == Topic::Decision });
    }

    fn marks_of(&self, span: &Range<usize>) -> Marks {
        /// No line that a person wrote goes on for so long, and the limit keeps the time linear.
        const FURTHEST: usize = 2000;
        let rest = &self.text[span.end..self.text.floor_char_boundary(span.end + FURTHEST)];
        let line_end = span.end + rest.find('\n').unwrap_or(rest.len());
        let mut markdown = &self.text[span.start..line_end];
        // A comment before its first word belongs to the sentence before.
        while let Some((_, after)) = markdown.trim_start().strip_prefix("<!--").and_then(|rest| rest.split_once("-->"))
        {
            markdown = after;
        }
        let marks = Marks::read(markdown);
        // At the end of a line of several sentences, a confirmation is for those that have its names.
        let from = self.text.floor_char_boundary(span.start.saturating_sub(FURTHEST));
        let line_start = self.text[from..span.start].rfind('\n').map_or(from, |at| from + at + 1);
        let accepted = marks.confirmed().map(|confirmed| confirmed.accepted).unwrap_or_default();
        let has_a_name = |part: &str| accepted.iter().any(|name| marks::stripped(part).contains(name));
        let is_for_others = !has_a_name(&self.text[span.clone()]) && has_a_name(&self.text[line_start..line_end]);
        if is_for_others { marks.without_confirmations() } else { marks }
    }
}

fn is_inline(event: &Event) -> bool {
    let is_span = |tag: TagEnd| matches!(tag, TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image);
    match event {
        Event::Start(tag) => is_span(tag.to_end()),
        Event::End(tag) => is_span(*tag),
        Event::Rule | Event::Html(_) => false,
        _ => true,
    }
}

fn speaks_against(introduction: &str) -> bool {
    let label = label(introduction);
    AGAINST.iter().any(|words| label.strip_prefix(words).is_some_and(|rest| rest.is_empty() || rest.starts_with(' ')))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(name: &str, text: &str) -> Vec<String> {
        remarks(name, text).into_iter().map(|remark| remark.text).collect()
    }

    #[test]
    fn a_guide_is_cut_into_bullets_rows_sentences_and_commands() {
        let guide = "# Shop\n\nOne. Two is\n**wrapped**.\n\n- Outer. Still outer\n  - Inner\n\n\
            | File | Role |\n|---|---|\n| a.rs | Parses |\n\n\
            ```sh\n# Lint\n$ make lint  # quick\n```\n\n```rust\nlet example = 1;\n```\n\n<!-- hidden -->\n";
        let expected = [
            "Shop",
            "One.",
            "Two is **wrapped**.",
            "Outer. Still outer",
            "Inner",
            "| a.rs | Parses |",
            "`make lint` # quick",
        ];
        assert_eq!(texts("AGENTS.md", guide), expected);
        assert_eq!(texts("AGENTS.md", &guide.replace('\n', "\r\n")), expected);
    }

    #[test]
    fn a_list_of_what_is_unwanted_claims_nothing() {
        let guide = "## Don't\n- Use npm\n\n## Do\nNever use:\n- bower\n\nPrefer:\n- yarn\n";
        assert_eq!(texts("AGENTS.md", guide), ["Do", "Never use:", "Prefer:", "yarn"]);
    }

    #[test]
    fn a_comment_marks_the_sentences_before_it_on_its_line() {
        let found = remarks("AGENTS.md", "One. Two. <!-- confirmed 2026-01-01: a -->\nThree.\n");
        let confirmed: Vec<bool> = found.iter().map(|remark| remark.marks.confirmed().is_some()).collect();
        assert_eq!(confirmed, [true, true, false]);
    }

    #[test]
    fn a_record_claims_only_its_decision_and_consequences_and_only_while_it_holds() {
        let record = "# Storage\n\nStatus: Accepted\n\n## Options\n\n### A\n\n#### Consequences\n\nSlow\n\n\
            ## Decision\n\nUse B\n\n### Rejected\n\nUse C\n\n## Consequences\n\nB grows\n";
        assert_eq!(texts("1.md", record), ["Decision", "Use B", "Consequences", "B grows"]);
        let rules: Vec<Remark> = remarks("1.md", record).into_iter().filter(|remark| remark.is_rule).collect();
        assert_eq!(rules.len(), 1);
        assert!(texts("1.md", &record.replace("Accepted", "Superseded")).is_empty());
        assert!(texts("AGENTS.md", record).contains(&"Slow".to_owned()));
    }
}
