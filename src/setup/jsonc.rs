//! Adds to and removes from a JSON file that may have comments. A removal is the exact inverse of its addition.
//!
//! The file is read as a concrete syntax tree, in which every comma, comment and space is a node. The library's own
//! `append` and `remove` tidy the container around them, which could not be taken back, so an edit here rewrites
//! the list of one container's children and touches no other byte.

use std::collections::BTreeMap;
use std::ops::Range;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstNewlineKind, CstNode, CstRootNode};
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

use crate::error::{Error, Result};
use crate::text::BOM;

/// By path, the white space that each container held which was there, and empty, before `brain` added to it.
pub type Empties = BTreeMap<String, String>;

const DEFAULT_INDENT: &str = "  ";

pub struct JsonFile {
    byte_order_mark: Option<char>,
    root: CstRootNode,
}

impl JsonFile {
    pub fn parse(text: &str) -> Result<Self> {
        let body = text.trim_start_matches(BOM);
        let root = syntax_tree(if body.trim().is_empty() { "{}\n" } else { body })?;
        if root.object_value().is_none() {
            return Err(Error::new("it is not a JSON object"));
        }
        Ok(Self { byte_order_mark: text.starts_with(BOM).then_some(BOM), root })
    }

    pub fn text(&self) -> String {
        String::from_iter(self.byte_order_mark) + &self.root.to_string()
    }

    /// The members of the container at `path`, with their names if it is an object. None if it is missing.
    pub fn members(&self, path: &[&str]) -> Result<Vec<(Option<String>, Value)>> {
        let Some(container) = self.container(path)? else { return Ok(Vec::new()) };
        let mut members = Vec::new();
        for member in container.children_exclude_trivia_and_tokens() {
            let name = member.as_object_prop().and_then(|property| property.decoded_name());
            members.push((name, member.to_serde_value().unwrap_or_default()));
        }
        Ok(members)
    }

    /// Adds `value` at the end of the object (with a `name`) or array at `path`, which is created if missing.
    pub fn add(&mut self, path: &[&str], name: Option<&str>, value: Value, empties: &mut Empties) -> Result<()> {
        let Some(container) = self.container(path)? else {
            let (own_name, parent) = path.split_last().expect("the root is always there");
            let whole = match name {
                Some(name) => Value::from_iter([(name, value)]),
                None => Value::Array(vec![value]),
            };
            return self.add(parent, Some(own_name), whole, empties);
        };
        if container.as_object().is_some() != name.is_some() {
            return Err(Error::new(format!("`{}` has another shape than the agent documents", path.join("."))));
        }

        let step = self.indent_step();
        let new_line = self.line_ending().to_owned() + &self.indent_of(&container);
        let member = member_text(name, &value, &step).replace('\n', &format!("{new_line}{step}"));
        let mut inside = inside(&container);
        match inside.iter().rposition(is_member) {
            Some(last) => {
                let after = inside.split_off(last + 1);
                self.fill(&container, &format!("{},{member}{}", text_of(&inside), text_of(&after)))
            }
            None if inside.iter().all(is_blank) => {
                empties.insert(path.join("/"), text_of(&inside));
                self.fill(&container, &(member + &new_line))
            }
            None => self.fill(&container, &(member + &text_of(&inside))),
        }
    }

    /// Removes the member at `index`, and each container that this empties, unless it was there before.
    pub fn remove(&mut self, path: &[&str], index: usize, empties: &Empties) -> Result<()> {
        let Some(container) = self.container(path)? else { return Ok(()) };
        let rest = without_member(inside(&container), index);
        if !rest.iter().all(is_blank) {
            return self.fill(&container, &text_of(&rest));
        }
        if let Some(before) = empties.get(&path.join("/")) {
            return self.fill(&container, before);
        }
        match (path.split_last(), container.parent().and_then(|parent| parent.as_object_prop())) {
            (Some((_, parent)), Some(property)) => self.remove(parent, property.property_index(), empties),
            _ => self.fill(&container, ""),
        }
    }

    /// The object or array at `path`. In an array, a part of the path is a position.
    fn container(&self, path: &[&str]) -> Result<Option<CstNode>> {
        let mut node = self.root.value();
        for name in path {
            node = node.and_then(|node| match node.as_array() {
                Some(array) => array.elements().into_iter().nth(name.parse().ok()?),
                None => node.as_object()?.get(name)?.value(),
            });
        }
        if node.as_ref().is_some_and(|node| node.as_object().is_none() && node.as_array().is_none()) {
            return Err(Error::new(format!("`{}` is neither an object nor a list", path.join("."))));
        }
        Ok(node)
    }

    /// Replaces what stands between the brackets of `container`.
    fn fill(&mut self, container: &CstNode, inside: &str) -> Result<()> {
        let whole = span_of(container);
        let mut text = self.root.to_string();
        text.replace_range(whole.start + 1..whole.end - 1, inside);
        self.root = syntax_tree(&text)?;
        Ok(())
    }

    fn line_ending(&self) -> &'static str {
        if self.root.newline_kind() == CstNewlineKind::CarriageReturnLineFeed { "\r\n" } else { "\n" }
    }

    /// The white space that opens the line on which `node` starts.
    fn indent_of(&self, node: &CstNode) -> String {
        let text = self.root.to_string();
        let line = text[..span_of(node).start].rsplit('\n').next().unwrap_or_default();
        line.chars().take_while(|character| character.is_whitespace()).collect()
    }

    /// One level of indentation, as the file's first member has it.
    fn indent_step(&self) -> String {
        let first = self.root.value().and_then(|root| inside(&root).into_iter().find(is_member));
        let indent = first.map(|member| self.indent_of(&member)).unwrap_or_default();
        if indent.is_empty() { DEFAULT_INDENT.to_owned() } else { indent }
    }
}

/// Comments and trailing commas are allowed, but nothing else that JSON forbids.
fn syntax_tree(text: &str) -> Result<CstRootNode> {
    let strict = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    CstRootNode::parse(text, &strict).map_err(|cause| Error::new(format!("it does not parse: {cause}")))
}

/// A new member, from the line break before it.
fn member_text(name: Option<&str>, value: &Value, indent_step: &str) -> String {
    let mut pretty = Vec::new();
    let mut serializer = Serializer::with_formatter(&mut pretty, PrettyFormatter::with_indent(indent_step.as_bytes()));
    value.serialize(&mut serializer).expect("any JSON value can be written to memory");
    let label = name.map(|name| format!("{}: ", Value::from(name))).unwrap_or_default();
    format!("\n{label}{}", String::from_utf8_lossy(&pretty))
}

/// A container's `nodes` without the member at `index`, the white space before it, and one comma. Comments stay.
fn without_member(mut nodes: Vec<CstNode>, index: usize) -> Vec<CstNode> {
    let Some(member) = (0..nodes.len()).filter(|at| is_member(&nodes[*at])).nth(index) else { return nodes };
    let previous = nodes[..member].iter().rposition(|node| !is_blank(node));
    let follows_comment = previous.is_some_and(|at| nodes[at].is_comment());
    // A line comment needs the line break that ends it.
    let start = if follows_comment { member } else { previous.map_or(0, |at| at + 1) };

    let comma_before = nodes[..member].iter().rposition(|node| !node.is_trivia()).filter(|at| nodes[*at].is_comma());
    let comma_after = (member + 1..nodes.len()).find(|at| !nodes[*at].is_trivia()).filter(|at| nodes[*at].is_comma());
    // An addition brings the comma that stands right before it. With a comment in between, that one is the user's.
    let comma = if follows_comment { comma_after.or(comma_before) } else { comma_before.or(comma_after) };

    let mut at = 0;
    nodes.retain(|_| {
        let is_removed = (start..=member).contains(&at) || comma == Some(at);
        at += 1;
        !is_removed
    });
    nodes
}

/// The nodes between the brackets of `container`.
fn inside(container: &CstNode) -> Vec<CstNode> {
    let children = container.children();
    children[1..children.len() - 1].to_vec()
}

fn is_member(node: &CstNode) -> bool {
    !node.is_trivia() && !node.is_token()
}

fn is_blank(node: &CstNode) -> bool {
    node.is_whitespace() || node.is_newline()
}

fn text_of(nodes: &[CstNode]) -> String {
    nodes.iter().map(CstNode::to_string).collect()
}

/// Where `node` is in the file. It starts after all that comes before it, and before each of its ancestors.
fn span_of(node: &CstNode) -> Range<usize> {
    let levels = std::iter::once(node.clone()).chain(node.ancestors().map(CstNode::from));
    let mut start = 0;
    for level in levels {
        start += level.previous_siblings().map(|sibling| sibling.to_string().len()).sum::<usize>();
    }
    start..start + node.to_string().len()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_removal_takes_back_its_addition_in_any_layout() {
        for text in [
            "{}",
            "{ \"a\": 1 }",
            "{\"list\": [ ]}",
            "{\"list\": [1 ,]}",
            "{\n\n\t\"list\": [1, 2], // mine\n\n}\n",
            "\u{feff}{\r\n  \"list\": [ /* none */ ]\r\n}\r\n",
        ] {
            let mut settings = JsonFile::parse(text).unwrap();
            let mut empties = Empties::new();
            settings.add(&["list"], None, json!({"new": true}), &mut empties).unwrap();
            let added = settings.text();
            assert!(!text.contains('\r') || !added.replace("\r\n", "").contains('\n'), "{added:?}");

            let mut settings = JsonFile::parse(&added).unwrap();
            let members = settings.members(&["list"]).unwrap();
            assert_eq!(members.last(), Some(&(None, json!({"new": true}))));
            settings.remove(&["list"], members.len() - 1, &empties).unwrap();
            assert_eq!(settings.text(), text);
        }
    }

    #[test]
    fn comments_around_a_removed_member_stay_whole() {
        for (text, index, expected) in [
            ("{\"a\": 1 /* x, y */, // z\n\"b\": 2}", 1, "{\"a\": 1 /* x, y */ // z\n}"),
            ("{\"a\": 1 /* x */, \"b\": 2}", 0, "{ /* x */ \"b\": 2}"),
            ("{\"a\": 1, // x\n\"b\": 2, \"c\": 3}", 1, "{\"a\": 1, // x\n \"c\": 3}"),
        ] {
            let mut settings = JsonFile::parse(text).unwrap();
            settings.remove(&[], index, &Empties::new()).unwrap();
            assert_eq!(settings.text(), expected);
        }
    }
}
