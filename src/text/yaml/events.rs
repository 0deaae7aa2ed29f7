//! Builds the tree from the YAML parser's events.
//!
//! The events are collected first, so that an alias can be expanded by reading its anchor's events again. Every
//! node that is built counts against a budget, which is what stops a few aliases from filling the memory.

use std::collections::HashMap;

use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError};

use super::{Cause, MAX_BYTES, MAX_DEPTH, MapBuilder, Node, Position, Problem};

const NULLS: [&str; 5] = ["", "~", "null", "Null", "NULL"];

pub fn read(text: &str) -> Result<Node, Problem> {
    let mut reader = Reader { steps: Vec::new(), anchors: HashMap::new(), next: 0, budget: MAX_BYTES };
    reader.collect(text)?;
    if reader.steps.is_empty() { Ok(Node::Null) } else { reader.node(0) }
}

/// What the tree needs of an event.
struct Step {
    kind: StepKind,
    at: Position,
}

enum StepKind {
    Scalar { text: String, is_null: bool },
    Alias { anchor: usize },
    ListStart,
    MapStart,
    End,
}

struct Reader {
    steps: Vec<Step>,
    /// For each anchor, the step at which its node starts.
    anchors: HashMap<usize, usize>,
    /// The step to read next.
    next: usize,
    /// How many more bytes the tree may take.
    budget: usize,
}

impl Reader {
    fn collect(&mut self, text: &str) -> Result<(), Problem> {
        for parsed in Parser::new_from_str(text) {
            let (event, span) = parsed.map_err(|error| problem_of(&error))?;
            let at = position_of(&span.start);
            let refusal = |message: String| Problem { cause: Cause::Syntax(message), at };
            // Text that starts with `!` is read as a tag, and would be dropped.
            if let Some(tag) = event.tag().filter(|tag| !tag.is_yaml_core_schema()) {
                return Err(refusal(format!("YAML takes `{}` for a tag", tag.original())));
            }
            if let Some(anchor) = event.anchor_id() {
                self.anchors.insert(anchor, self.steps.len());
            }
            let kind = match event {
                Event::Scalar { value, style, tag, .. } => {
                    let may_be_null = tag.is_none_or(|tag| tag.is_yaml_core_schema_tag("null"));
                    let is_bare = matches!(style, ScalarStyle::Plain { .. });
                    let is_null = may_be_null && is_bare && NULLS.contains(&&*value);
                    StepKind::Scalar { text: value.into_owned(), is_null }
                }
                Event::Alias { anchor_id, .. } => StepKind::Alias { anchor: anchor_id },
                Event::SequenceStart { .. } => StepKind::ListStart,
                Event::MappingStart { .. } => StepKind::MapStart,
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => StepKind::End,
                Event::DocumentStart { .. } if !self.steps.is_empty() => {
                    return Err(refusal("only one document is read, but a second document starts".into()));
                }
                _ => continue,
            };
            self.steps.push(Step { kind, at });
        }
        Ok(())
    }

    /// Reads the node that starts at the next step. The parser has made sure that there is one, that each list
    /// and map ends, and that each alias has an anchor.
    fn node(&mut self, depth: usize) -> Result<Node, Problem> {
        let step = &self.steps[self.next];
        let at = step.at;
        self.next += 1;
        if depth > MAX_DEPTH {
            return Err(Problem { cause: Cause::TooDeep, at });
        }
        let size = match &step.kind {
            StepKind::Scalar { text, .. } => text.len().max(1),
            _ => 1,
        };
        self.budget = self.budget.checked_sub(size).ok_or(Problem { cause: Cause::TooManyAliases, at })?;
        match step.kind {
            StepKind::Scalar { is_null: true, .. } | StepKind::End => Ok(Node::Null),
            StepKind::Scalar { ref text, .. } => Ok(Node::Text(text.clone())),
            StepKind::ListStart => self.list(depth),
            StepKind::MapStart => self.map(depth),
            StepKind::Alias { anchor } => {
                let after_alias = std::mem::replace(&mut self.next, self.anchors[&anchor]);
                let node = self.node(depth)?;
                self.next = after_alias;
                Ok(node)
            }
        }
    }

    fn list(&mut self, depth: usize) -> Result<Node, Problem> {
        let mut items = Vec::new();
        while !self.take_end() {
            items.push(self.node(depth + 1)?);
        }
        Ok(Node::List(items))
    }

    fn map(&mut self, depth: usize) -> Result<Node, Problem> {
        let mut map = MapBuilder::default();
        while !self.take_end() {
            let at = self.steps[self.next].at;
            let key = match self.node(depth + 1)? {
                Node::Text(key) => key,
                Node::Null => "null".to_owned(),
                _ => return Err(Problem { cause: Cause::Syntax("a key must be text".into()), at }),
            };
            let value = self.node(depth + 1)?;
            map.insert(key, value).map_err(|cause| Problem { cause, at })?;
        }
        Ok(map.finish())
    }

    /// Steps over the end of a list or map, if that comes next.
    fn take_end(&mut self) -> bool {
        let is_end = matches!(self.steps[self.next].kind, StepKind::End);
        // Adding the flag as a number is miscompiled in optimised builds: rust-lang/rust#158206.
        if is_end {
            self.next += 1;
        }
        is_end
    }
}

fn problem_of(error: &ScanError) -> Problem {
    let cause = match error.kind() {
        ErrorKind::RecursionLimitExceeded => Cause::TooDeep,
        _ => Cause::Syntax(error.info()),
    };
    Problem { cause, at: position_of(error.marker()) }
}

fn position_of(marker: &Marker) -> Position {
    Position { line: marker.line(), column: marker.col() + 1 }
}
