//! Recognises a document's format and cuts it into sections.

use std::collections::HashSet;
use std::ops::Range;

use serde::Serialize;

use super::outline::{self, Block, Kind};
use crate::text::normalize::label;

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
    pub const KNOWLEDGE: [Part; 3] = [Part::Decisions, Part::Patterns, Part::Gotchas];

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

fn headings<'a>(text: &'a str, blocks: &'a [Block]) -> impl Iterator<Item = (u8, String)> {
    blocks.iter().filter_map(|block| match block.kind {
        Kind::Heading(level) => Some((level, label(outline::title(text, block)))),
        _ => None,
    })
}

pub fn format(text: &str, blocks: &[Block]) -> Format {
    let marked = text[outline::body_start(text)..].lines().filter(|line| !line.trim().is_empty()).take(5).any(|line| {
        let line = line.trim().to_ascii_lowercase().replace(' ', "");
        line.starts_with("<!--brain-format:v2")
    });
    if marked {
        return Format::V2;
    }
    let appended = text.lines().any(|line| line.trim_end() == APPENDED_LOG);
    let parts = headings(text, blocks).filter(|(level, _)| *level == 2).filter_map(|(_, label)| Part::in_v2(&label));
    let parts: HashSet<Part> = parts.filter(|part| !(part.is_nested() || (appended && *part == Part::Log))).collect();
    if parts.len() >= 3 {
        return Format::V2;
    }
    let topics: HashSet<String> =
        headings(text, blocks).map(|(_, label)| label).filter(|label| Topic::named(label).is_some()).collect();
    if topics.len() >= 2 { Format::V1 } else { Format::FreeForm }
}

pub fn sections(text: &str, blocks: &[Block], format: Format) -> Vec<Section> {
    let start = outline::body_start(text);
    let mut sections = vec![Section {
        part: None,
        label: String::new(),
        level: 0,
        heading: start..start,
        span: 0..0,
        blocks: 0..0,
        end: start,
    }];
    let mut in_context = false;
    for (index, block) in blocks.iter().enumerate() {
        let current = sections.last_mut().expect("there is always the opening section");
        let holds_headings = current.part.is_some_and(|part| part != Part::Context);
        match block.kind {
            Kind::Heading(level) if level <= current.level || !holds_headings => {
                let label = label(outline::title(text, block));
                let part = match (format, Part::in_v2(&label)) {
                    (Format::V2, part) => {
                        part.filter(|part| level == 2 || (level == 3 && in_context && part.is_nested()))
                    }
                    (_, Some(Part::Log)) if level == 2 => Some(Part::Log),
                    _ => match Topic::named(&label) {
                        Some(Topic::Steps) => Some(Part::Steps),
                        Some(Topic::Decisions) => Some(Part::Decisions),
                        _ => None,
                    },
                };
                if level <= 2 {
                    in_context = part == Some(Part::Context);
                }
                current.span.end = block.span.start;
                let (heading, body) = (block.span.clone(), index + 1..index + 1);
                sections.push(Section {
                    part,
                    label,
                    level,
                    span: heading.clone(),
                    blocks: body,
                    end: heading.end,
                    heading,
                });
            }
            Kind::Rule => {}
            _ => (current.blocks.end, current.end) = (index + 1, block.span.end),
        }
    }
    sections.last_mut().expect("there is always the opening section").span.end = text.len();
    sections
}
