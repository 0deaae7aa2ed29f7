//! YAML or JSON as a tree whose scalars are the text that was typed: `1.10` and `no` stay as they are.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::excerpt;
use crate::error::{Error, Result};

/// The largest record or settings file, before and after aliases are expanded.
pub const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 64;

#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    Null,
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

pub fn parse(text: &str) -> Result<Node> {
    if text.len() > MAX_BYTES {
        return Err(too_large());
    }
    // An agent's answer, or an example from a page, comes in a code fence.
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest[rest.find('\n')?..].strip_suffix("```"));
    let text = fenced.unwrap_or(text);
    if bracket_depth(text) > 16 * MAX_DEPTH && serde_json::from_str::<IgnoredAny>(text).is_err() {
        // The YAML scanner takes quadratic time on such input, before any depth can be counted.
        return Err(Error::new(too_deep()).hint("Flatten it."));
    }
    let json = text.trim_start().starts_with('{') && serde_json::from_str::<IgnoredAny>(text).is_ok();
    // The first pass finds the shape. The second asks for each scalar's source text, which a
    // deserializer gives only to a caller that already knows it is looking at a scalar.
    let pass = |shape: Option<&Node>| {
        let reader = Reader { shape, json, depth: 0, budget: &Cell::new(MAX_BYTES) };
        if json {
            reader.deserialize(&mut serde_json::Deserializer::from_str(text)).map_err(|e| e.to_string())
        } else {
            reader.deserialize(serde_yaml::Deserializer::from_str(text)).map_err(|e| e.to_string())
        }
    };
    pass(None).and_then(|shape| pass(Some(&shape))).map_err(|cause| {
        Error::new(cause).hint(match () {
            _ if text.contains(":\u{a0}") => {
                "A colon is followed by a no-break space, as in copied text. Type a plain space."
            }
            _ if text.contains("\n\t") => "A line is indented with a tab. YAML needs spaces.",
            _ => "Give YAML or JSON. In YAML, quote text that holds `: ` or starts with punctuation.",
        })
    })
}

/// The line number and text of something such as ` #42 in the exporter` that `node`, parsed from `text`, lacks.
pub fn lost_to_comment(text: &str, node: &Node) -> Option<(usize, String)> {
    // Each `#` after a space or line break, with the character and word on it. A bare one opens an ordinary comment.
    fn tags(text: &str) -> impl Iterator<Item = (usize, &str)> {
        let starts = text.match_indices('#').map(|(at, _)| at).filter(|at| text[..*at].ends_with([' ', '\n']));
        starts.map(|at| {
            let first = text[at + 1..].chars().next().filter(|c| !c.is_whitespace() && *c != '#');
            let rest = &text[at + 1 + first.map_or(0, char::len_utf8)..];
            let rest = if first.is_some() { rest.trim_start_matches(char::is_alphanumeric) } else { rest };
            (at, &text[at..text.len() - rest.len()])
        })
    }
    let (mut kept, mut nodes) = (HashMap::<&str, usize>::new(), vec![node]);
    while let Some(node) = nodes.pop() {
        match node {
            Node::Text(text) => tags(text).for_each(|(_, tag)| *kept.entry(tag).or_default() += 1),
            Node::List(items) => nodes.extend(items),
            Node::Map(entries) => nodes.extend(entries.iter().map(|(_, value)| value)),
            Node::Null => {}
        }
    }
    let is_yaml = serde_json::from_str::<IgnoredAny>(text).is_err();
    let mut lines = (1..)
        .zip(text.lines())
        .filter(|(_, line)| is_yaml && !line.starts_with('#') && !line.trim_start().starts_with("# "));
    lines.find_map(|(number, line)| {
        let mut is_lost =
            |tag: &str| kept.get_mut(tag).and_then(|left| left.checked_sub(1).map(|less| *left = less)).is_none();
        let (at, tag) = tags(line).find(|(_, tag)| is_lost(tag))?;
        (tag != "#" && !line[..at].trim().is_empty()).then(|| (number, excerpt(&line[at..], 40)))
    })
}

pub fn too_large() -> Error {
    Error::new("it is larger than the limit of 1 MB").hint("Shorten it, or save it as several sessions.")
}

fn too_deep() -> String {
    format!("nested deeper than the limit of {MAX_DEPTH} levels")
}

fn bracket_depth(text: &str) -> usize {
    let depths = text.bytes().scan(0usize, |depth, byte| {
        match byte {
            b'[' | b'{' => *depth += 1,
            b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    shape: Option<&'a Node>,
    json: bool,
    depth: usize,
    budget: &'a Cell<usize>,
}

impl Reader<'_> {
    fn child(self, index: usize) -> Self {
        let shape = match self.shape {
            Some(Node::List(items)) => items.get(index),
            Some(Node::Map(entries)) => entries.get(index).map(|(_, value)| value),
            _ => None,
        };
        Self { shape, depth: self.depth + 1, ..self }
    }

    fn spend<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        let left = self.budget.get().checked_sub(bytes);
        self.budget.set(left.ok_or_else(|| E::custom("aliases expand it past the limit of 1 MB"))?);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<Node, D::Error> {
        if self.depth > MAX_DEPTH {
            return Err(de::Error::custom(too_deep()));
        }
        self.spend(1)?;
        match self.shape {
            Some(Node::Text(_)) if !self.json => source.deserialize_str(self),
            Some(Node::Text(text)) if text.is_empty() => {
                let raw = <&serde_json::value::RawValue>::deserialize(source)?;
                Ok(Node::Text(raw.get().trim_matches('"').to_owned()))
            }
            _ => source.deserialize_any(self),
        }
    }
}

macro_rules! typed_scalars {
    ($($method:ident $type:ty),*) => {
        $(fn $method<E>(self, _: $type) -> Result<Node, E> {
            Ok(Node::Text(String::new()))
        })*
    };
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("text, a list or a map")
    }

    typed_scalars!(visit_bool bool, visit_i64 i64, visit_u64 u64, visit_i128 i128, visit_u128 u128, visit_f64 f64);

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_none<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Node, E> {
        self.spend(text.len())?;
        Ok(Node::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Node, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = source.next_element_seed(self.child(items.len()))? {
            items.push(item);
        }
        Ok(Node::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Node, A::Error> {
        let mut entries = Vec::new();
        let mut seen = HashSet::new();
        while let Some(key) = source.next_key::<String>()? {
            self.spend(key.len())?;
            if !seen.insert(key.clone()) {
                return Err(de::Error::custom(format!("the key `{key}` is given twice")));
            }
            entries.push((key, source.next_value_seed(self.child(entries.len()))?));
        }
        Ok(Node::Map(entries))
    }
}

impl Node {
    /// The trimmed text, or `None` when it is missing or blank.
    pub fn text(&self) -> Result<Option<String>> {
        match self {
            Node::Null => Ok(None),
            Node::Text(text) => Ok(Some(text.trim().replace("\r\n", "\n")).filter(|text| !text.is_empty())),
            Node::List(_) => Err(Error::new("expected text but found a list")
                .hint("Write one piece of text, in quotes if it starts with `[`.")),
            Node::Map(_) => {
                Err(Error::new("expected text but found a map").hint("Put text that holds `: ` in quotes."))
            }
        }
    }

    pub fn flag(&self) -> Result<Option<bool>> {
        self.text()?
            .map(|text| match text.to_lowercase().as_str() {
                "true" | "yes" | "on" | "1" => Ok(true),
                "false" | "no" | "off" | "0" => Ok(false),
                _ => Err(Error::new(format!("`{text}` is neither true nor false")).hint("Write true or false.")),
            })
            .transpose()
    }

    pub fn number<T: std::str::FromStr>(&self) -> Result<Option<T>> {
        let read = |text: String| {
            text.parse()
                .map_err(|_| Error::new(format!("`{text}` is not a valid number here")).hint("Write digits only."))
        };
        self.text()?.map(read).transpose()
    }

    /// Reads each item of a list. A lone value stands for a list of one; blank items are dropped.
    pub fn each<T>(&self, read: impl Fn(&Node) -> Result<Option<T>>) -> Result<Vec<T>> {
        let items = match self {
            Node::List(items) => items.as_slice(),
            other => std::slice::from_ref(other),
        };
        let read = |(index, item)| read(item).map_err(|e| e.within(format!("item {}", index + 1))).transpose();
        items.iter().enumerate().filter_map(read).collect()
    }

    /// The entries of a map whose keys must all be in `known`. Case, spaces and hyphens in a key don't count.
    pub fn fields<'a>(&'a self, known: &[&'static str]) -> Result<Fields<'a>> {
        self.fields_or(known, |_, error| Err(error))
    }

    /// As [`Self::fields`], passing each unknown key and its error to `on_unknown`.
    pub fn fields_or<'a>(
        &'a self,
        known: &[&'static str],
        mut on_unknown: impl FnMut(&str, Error) -> Result<()>,
    ) -> Result<Fields<'a>> {
        let entries = match self {
            Node::Map(entries) => entries.as_slice(),
            Node::Null => &[],
            _ => {
                return Err(
                    Error::new("expected keys with values").hint(format!("The keys are: {}.", known.join(", ")))
                );
            }
        };
        let mut fields: Vec<(&str, &Node)> = Vec::new();
        for (key, value) in entries {
            let plain = key.trim().to_lowercase().replace([' ', '-'], "_");
            let Some(name) = known.iter().find(|name| **name == plain) else {
                on_unknown(&plain, unknown("key", key, known))?;
                continue;
            };
            if fields.iter().any(|(seen, _)| seen == name) {
                return Err(Error::new(format!("the key `{name}` is given twice")).hint("Join the two."));
            }
            fields.push((name, value));
        }
        Ok(Fields(fields))
    }
}

/// The error for a name that is not one of `known`, pointing to the nearest.
pub fn unknown(what: &str, name: &str, known: &[&str]) -> Error {
    let name = excerpt(name, 60);
    let lower = name.to_lowercase();
    let closeness = |candidate: &&str| (strsim::jaro_winkler(&lower, candidate) * 1000.0) as u32;
    let nearest = known.iter().copied().max_by_key(closeness).unwrap_or_default();
    let quoting = if what == "key" { " If this is part of a text, put the text in quotes." } else { "" };
    Error::new(format!("unknown {what} `{name}`; did you mean `{nearest}`?"))
        .hint(format!("Use one of: {}.{quoting}", known.join(", ")))
}

pub struct Fields<'a>(Vec<(&'static str, &'a Node)>);

impl<'a> Fields<'a> {
    /// Reads one key, naming it in any error. A missing key reads as null.
    pub fn get<T>(&self, key: &str, read: impl FnOnce(&'a Node) -> Result<T>) -> Result<T> {
        let node = self.0.iter().find(|(name, _)| *name == key).map_or(&Node::Null, |(_, node)| node);
        read(node).map_err(|error| error.within(key))
    }

    pub fn text(&self, key: &str) -> Result<Option<String>> {
        self.get(key, Node::text)
    }

    pub fn texts(&self, key: &str) -> Result<Vec<String>> {
        self.get(key, |node| node.each(Node::text))
    }
}

/// The one of `known` that `text` names, in any letter case.
pub fn one_of(what: &str, text: &str, known: &[&'static str]) -> Result<&'static str> {
    known.iter().copied().find(|name| name.eq_ignore_ascii_case(text)).ok_or_else(|| unknown(what, text, known))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scalars_keep_their_spelling() {
        for source in
            ["a: [1.10, true, 007x]", r#"{"a": [1.10, true, "007x"]}"#, "```yaml\r\na: [1.10, true, 007x]\r\n```\r\n"]
        {
            assert_eq!(parse(source).unwrap().fields(&["a"]).unwrap().texts("a").unwrap(), ["1.10", "true", "007x"]);
        }
    }

    #[test]
    fn limits_are_named() {
        for depth in [70, 400_000] {
            assert!(
                parse(&format!("a: {}{}", "[".repeat(depth), "]".repeat(depth)))
                    .unwrap_err()
                    .message
                    .contains("64 levels")
            );
        }
        let bomb = format!("a: &a {}\nb: [{}]", "x".repeat(10_000), "*a, ".repeat(500));
        assert!(parse(&bomb).unwrap_err().message.contains("1 MB"));
    }

    #[test]
    fn a_repeated_key_is_refused() {
        assert!(parse("a: 1\na: 2").unwrap_err().message.contains("twice"));
    }
}
