//! Recognises a document's format and cuts it into sections.

use std::collections::HashSet;
use std::ops::Range;

use serde::Serialize;

use super::listed_file::path_key;
use super::outline::{self, Block, Kind};
use super::{Field, Wording};
use crate::text::normalize::{self, label};

/// Stands under the log that a save adds to a document which was not migrated.
pub const APPENDED_LOG: &str = "<!-- Added by brain. Newest first. -->";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Format {
    #[serde(rename = "v2.0")]
    V2,
    #[serde(rename = "v1.0")]
    V1,
    #[serde(rename = "free-form")]
    FreeForm,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Format::V2 => "v2.0",
            Format::V1 => "v1.0",
            Format::FreeForm => "free-form",
        }
    }
}

/// The sections that `brain` understands, in the order of the template.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    Identity,
    State,
    Log,
    Context,
    Decisions,
    Patterns,
    Gotchas,
    Retired,
    Steps,
    KeyFiles,
}

impl Part {
    pub fn title(self) -> &'static str {
        match self {
            Part::Identity => "Project Identity",
            Part::State => "Active State",
            Part::Log => "Session Log",
            Part::Context => "Accumulated Context",
            Part::Decisions => "Architecture Decisions",
            Part::Patterns => "Patterns & Conventions",
            Part::Gotchas => "Constraints & Gotchas",
            Part::Retired => "Retired",
            Part::Steps => "Next Steps",
            Part::KeyFiles => "Key Files",
        }
    }

    /// What one item of the section is called.
    pub fn noun(self) -> &'static str {
        match self {
            Part::Identity | Part::State => "field",
            Part::Log => "session",
            Part::Decisions => "decision",
            Part::Patterns => "pattern",
            Part::Gotchas => "gotcha",
            Part::Context | Part::Retired => "item",
            Part::Steps => "next step",
            Part::KeyFiles => "key file",
        }
    }

    /// What makes two lines of the section the same line, given the words before their dash.
    pub fn key_of(self, head: &str) -> String {
        match self {
            Part::KeyFiles => path_key(head).to_owned(),
            Part::Identity | Part::State => match super::Person::of_field(head) {
                Some(author) => format!("{} {}", Field::InProgress.key(), author.id),
                None => Field::named(head).map_or_else(|| normalize::key(head), |field| field.key().to_owned()),
            },
            _ => normalize::key(head),
        }
    }

    /// How a line of the section that says `head` starts in Markdown.
    pub fn written(self, head: &str) -> String {
        Wording::new(head, "").markdown(self)
    }

    /// Whether it sits under Accumulated Context.
    pub fn is_nested(self) -> bool {
        (Part::Decisions..=Part::Retired).contains(&self)
    }

    pub fn has_fields(self) -> bool {
        matches!(self, Part::Identity | Part::State)
    }

    pub(super) fn in_v2(label: &str) -> Option<Part> {
        Some(match label {
            "project identity" => Part::Identity,
            "active state" => Part::State,
            "session log" => Part::Log,
            "accumulated context" => Part::Context,
            "architecture decisions" | "architectural decisions" | "key decisions" | "decisions" => Part::Decisions,
            "patterns and conventions" | "patterns" | "conventions" => Part::Patterns,
            "constraints and gotchas" | "constraints" | "gotchas" => Part::Gotchas,
            "retired" => Part::Retired,
            "next steps" => Part::Steps,
            "key files" => Part::KeyFiles,
            _ => return None,
        })
    }
}

/// The sections of format v1.0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Topic {
    Overview,
    State,
    Progress,
    Steps,
    Decisions,
    Blockers,
    Notes,
    Context,
}

impl Topic {
    pub fn named(label: &str) -> Option<Topic> {
        Some(match label {
            "project overview" | "resumen del proyecto" => Topic::Overview,
            "current state" | "estado actual" => Topic::State,
            "progress" | "completed" | "progreso" | "completado" => Topic::Progress,
            "pending tasks" | "next steps" | "tareas pendientes" | "proximos pasos" => Topic::Steps,
            "key decisions" | "decisiones clave" => Topic::Decisions,
            "blockers" | "bloqueadores" => Topic::Blockers,
            "technical notes" | "notas tecnicas" => Topic::Notes,
            "context" | "contexto" => Topic::Context,
            _ => return None,
        })
    }
}

#[derive(Debug, Clone)]
pub struct Section {
    pub part: Option<Part>,
    /// The normalised heading; empty for the text before the first one.
    pub label: String,
    pub level: u8,
    pub heading: Range<usize>,
    /// From the heading to the next section.
    pub span: Range<usize>,
    /// Its blocks, less the heading and any closing rule.
    pub blocks: Range<usize>,
    /// The end of the last of those blocks, or of the heading.
    pub end: usize,
}

impl Section {
    /// Whether it has a `#` or `##` heading, or none.
    pub fn is_main(&self) -> bool {
        self.level <= MAIN_LEVEL
    }

    /// Whether a horizontal rule parts it from the next section.
    pub fn ends_with_rule(&self, text: &str) -> bool {
        text[self.end..self.span.end].contains("---")
    }

    /// A section that so far has only its heading. Its blocks will start at `first_block`.
    fn opened(part: Option<Part>, label: String, level: u8, heading: Range<usize>, first_block: usize) -> Self {
        Self { part, label, level, span: heading.clone(), blocks: first_block..first_block, end: heading.end, heading }
    }
}

/// The level of the template's `##` headings.
const MAIN_LEVEL: u8 = 2;
/// How many lines from the top the format's marker may stand, blank ones aside.
const MARKER_LINES: usize = 5;
/// How many of a format's headings show a document without a marker to be in it. Any notes may have fewer.
const LEAST_V2_HEADINGS: usize = 3;
const LEAST_V1_HEADINGS: usize = 2;

pub fn format(text: &str, blocks: &[Block]) -> Format {
    if has_v2_marker(text) {
        return Format::V2;
    }
    // A log that a save added to an older document says nothing of the document's own format.
    let log_was_appended = text.lines().any(|line| line.trim_end() == APPENDED_LOG);
    let counts = |part: &Part| !(part.is_nested() || (log_was_appended && *part == Part::Log));
    let mut v2_parts = HashSet::new();
    let mut v1_headings = HashSet::new();
    for block in blocks {
        let Kind::Heading(level) = block.kind else { continue };
        let label = label(outline::title(text, block));
        if level == MAIN_LEVEL {
            v2_parts.extend(Part::in_v2(&label).filter(counts));
        }
        if Topic::named(&label).is_some() {
            v1_headings.insert(label);
        }
    }
    if v2_parts.len() >= LEAST_V2_HEADINGS {
        Format::V2
    } else if v1_headings.len() >= LEAST_V1_HEADINGS {
        Format::V1
    } else {
        Format::FreeForm
    }
}

fn has_v2_marker(text: &str) -> bool {
    let lines = text[outline::body_start(text)..].lines().map(str::trim).filter(|line| !line.is_empty());
    lines.take(MARKER_LINES).any(|line| line.to_ascii_lowercase().replace(' ', "").starts_with("<!--brain-format:v2"))
}

/// Every heading opens a section, except a deeper one inside a known section: that is an entry of the log, or a
/// sub-heading among the items of a list.
pub fn sections(text: &str, blocks: &[Block], format: Format) -> Vec<Section> {
    let start = outline::body_start(text);
    let mut sections = Vec::new();
    let mut current = Section { span: 0..0, ..Section::opened(None, String::new(), 0, start..start, 0) };
    let mut in_context = false;
    for (index, block) in blocks.iter().enumerate() {
        let holds_headings = current.part.is_some_and(|part| part != Part::Context);
        match block.kind {
            Kind::Heading(level) if level <= current.level || !holds_headings => {
                let label = label(outline::title(text, block));
                let part = part_under(&label, level, format, in_context);
                if level <= MAIN_LEVEL {
                    in_context = part == Some(Part::Context);
                }
                current.span.end = block.span.start;
                sections.push(current);
                current = Section::opened(part, label, level, block.span.clone(), index + 1);
            }
            Kind::Rule => {}
            _ => {
                current.blocks.end = index + 1;
                current.end = block.span.end;
            }
        }
    }
    current.span.end = text.len();
    sections.push(current);
    sections
}

/// The part that a heading opens. `in_context` says that it stands under Accumulated Context.
fn part_under(label: &str, level: u8, format: Format, in_context: bool) -> Option<Part> {
    let part = Part::in_v2(label);
    if format == Format::V2 {
        return part.filter(|part| level == MAIN_LEVEL || (level == MAIN_LEVEL + 1 && in_context && part.is_nested()));
    }
    match Topic::named(label) {
        Some(Topic::Steps) => Some(Part::Steps),
        Some(Topic::Decisions) => Some(Part::Decisions),
        _ => part.filter(|part| *part == Part::Log && level == MAIN_LEVEL),
    }
}
