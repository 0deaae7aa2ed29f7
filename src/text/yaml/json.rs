//! Builds the tree from JSON. Each value is first taken as its source text, so that a number keeps its spelling.

use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Cause, MAX_DEPTH, MapBuilder, Node, Position, Problem};
use crate::text::line_of;

pub fn is_valid(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// `text` [`is_valid`].
pub fn read(text: &str) -> Result<Node, Problem> {
    Reader { text }.node(text.trim(), 0)
}

struct Reader<'a> {
    text: &'a str,
}

impl<'a> Reader<'a> {
    /// `source` is the part of the text that holds one value.
    fn node(&self, source: &'a str, depth: usize) -> Result<Node, Problem> {
        if depth > MAX_DEPTH {
            return Err(self.problem(source, Cause::TooDeep));
        }
        match source.chars().next() {
            Some('{') => {
                let mut map = MapBuilder::default();
                for (key, value) in self.decode::<Members>(source)?.in_order {
                    let node = self.node(value.get(), depth + 1)?;
                    map.insert(key, node).map_err(|cause| self.problem(value.get(), cause))?;
                }
                Ok(map.finish())
            }
            Some('[') => {
                let mut items = Vec::new();
                for item in self.decode::<Vec<&RawValue>>(source)? {
                    items.push(self.node(item.get(), depth + 1)?);
                }
                Ok(Node::List(items))
            }
            Some('"') => self.decode(source).map(Node::Text),
            _ if source == "null" => Ok(Node::Null),
            _ => Ok(Node::Text(source.to_owned())),
        }
    }

    /// In valid JSON, this fails only for a string with half of a surrogate pair.
    fn decode<T: Deserialize<'a>>(&self, source: &'a str) -> Result<T, Problem> {
        let cause = || Cause::Syntax("a `\\u` escape stands for no character".into());
        serde_json::from_str(source).map_err(|_| self.problem(source, cause()))
    }

    fn problem(&self, source: &str, cause: Cause) -> Problem {
        let start = source.as_ptr().addr() - self.text.as_ptr().addr();
        let column = self.text[..start].chars().rev().take_while(|character| *character != '\n').count() + 1;
        Problem { cause, at: Position { line: line_of(self.text, start), column } }
    }
}

/// An object's members. Unlike a map, it keeps both of two that have one name.
#[derive(Default)]
struct Members<'a> {
    in_order: Vec<(String, &'a RawValue)>,
}

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut source: A) -> Result<Self, A::Error> {
        while let Some(member) = source.next_entry()? {
            self.in_order.push(member);
        }
        Ok(self)
    }
}
