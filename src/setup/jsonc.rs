//! Adds to and removes from a JSON file that may have comments. A removal is the exact inverse of its addition.

use std::collections::BTreeMap;
use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use serde_json::Value;

use crate::document::splice::{self, Splice};
use crate::error::{Error, Result};
use crate::text::BOM;

/// By path, the white space that each container held which was there, and empty, before `brain` added to it.
pub type Empties = BTreeMap<String, String>;

pub struct Settings {
    mark: Option<char>,
    text: String,
}

/// An object or array: the place between its brackets, and the name and place of each member.
struct Container {
    inside: Range<usize>,
    members: Vec<(Option<String>, Range<usize>, Value)>,
    is_array: bool,
}

impl Settings {
    pub fn parse(text: &str) -> Result<Self> {
        let body = text.trim_start_matches(BOM);
        let settings = Self {
            mark: text.starts_with(BOM).then_some(BOM),
            text: if body.trim().is_empty() { "{}\n".into() } else { body.to_owned() },
        };
        settings
            .container(&[])?
            .filter(|root| !root.is_array)
            .map(|_| settings)
            .ok_or_else(|| Error::new("it is not a JSON object"))
    }

    pub fn text(&self) -> String {
        String::from_iter(self.mark) + &self.text
    }

    fn container(&self, path: &[&str]) -> Result<Option<Container>> {
        let strict = jsonc_parser::ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..Default::default()
        };
        let parsed = jsonc_parser::parse_to_ast(&self.text, &Default::default(), &strict)
            .map_err(|cause| Error::new(format!("it does not parse: {cause}")))?;
        let node = path.iter().fold(parsed.value.as_ref(), |node, name| Some(&node?.as_object()?.get(name)?.value));
        let span = |range: jsonc_parser::common::Range| range.start..range.end;
        let members = match node {
            None => return Ok(None),
            Some(Node::Object(object)) => object
                .properties
                .iter()
                .map(|member| {
                    (Some(member.name.as_str().to_owned()), span(member.range()), member.value.clone().into())
                })
                .collect(),
            Some(Node::Array(array)) => {
                array.elements.iter().map(|element| (None, span(element.range()), element.clone().into())).collect()
            }
            Some(_) => return Err(Error::new(format!("`{}` is neither an object nor a list", path.join(".")))),
        };
        Ok(node.map(|node| Container {
            inside: node.start() + 1..node.end() - 1,
            members,
            is_array: node.as_array().is_some(),
        }))
    }

    /// The members of the container at `path`; none if it is missing.
    pub fn members(&self, path: &[&str]) -> Result<Vec<(Option<String>, Value)>> {
        Ok(self
            .container(path)?
            .into_iter()
            .flat_map(|container| container.members)
            .map(|(name, _, value)| (name, value))
            .collect())
    }

    fn indent_at(&self, at: usize) -> &str {
        let line = &self.text[self.text[..at].rfind('\n').map_or(0, |start| start + 1)..at];
        &line[..line.len() - line.trim_start().len()]
    }

    /// Adds `value` at the end of the object (with a `name`) or array at `path`, which is created if missing.
    pub fn add(&mut self, path: &[&str], name: Option<&str>, value: Value, empties: &mut Empties) -> Result<()> {
        let Some(container) = self.container(path)? else {
            let (own, parent) = path.split_last().expect("the root is always there");
            let whole = name
                .map_or_else(|| Value::Array(vec![value.clone()]), |name| Value::from_iter([(name, value.clone())]));
            return self.add(parent, Some(own), whole, empties);
        };
        if container.is_array != name.is_none() {
            return Err(Error::new(format!("`{}` has another shape than the agent documents", path.join("."))));
        }
        let first = self.container(&[])?.and_then(|root| root.members.first().map(|(_, span, _)| span.start));
        let step = first.map(|at| self.indent_at(at)).filter(|step| !step.is_empty()).unwrap_or("  ");
        let outer = self.indent_at(container.inside.start);
        let mut pretty = Vec::new();
        let _ = serde::Serialize::serialize(
            &value,
            &mut serde_json::Serializer::with_formatter(
                &mut pretty,
                serde_json::ser::PrettyFormatter::with_indent(step.as_bytes()),
            ),
        );
        let member = format!(
            "\n{}{}",
            name.map(|name| format!("{}: ", Value::from(name))).unwrap_or_default(),
            String::from_utf8_lossy(&pretty)
        )
        .replace('\n', &format!("\n{outer}{step}"));
        let inside = &self.text[container.inside.clone()];
        let edit = match container.members.last() {
            Some((_, last, _)) => Splice::insert(last.end, format!(",{member}")),
            None if inside.trim().is_empty() => {
                empties.insert(path.join("/"), inside.to_owned());
                Splice::replace(container.inside, format!("{member}\n{outer}"))
            }
            None => Splice::insert(container.inside.start, member),
        };
        self.text = splice::apply(&self.text, vec![edit]);
        Ok(())
    }

    /// Removes the member at `index`, and each container that this empties, unless it was there before.
    pub fn remove(&mut self, path: &[&str], index: usize, empties: &Empties) -> Result<()> {
        let Some(Container { inside, members, .. }) = self.container(path)? else { return Ok(()) };
        let span = members[index].1.clone();
        let start = self.text[..span.start].trim_end().len();
        let comma_after = self.text[span.end..].trim_start().strip_prefix(',').map(|rest| self.text.len() - rest.len());
        // After a line comment, the line break has to stay.
        let start = if self.text[..start].ends_with([',', '{', '[']) { start } else { span.start };
        let cuts = match (index.checked_sub(1).map(|previous| members[previous].1.end), comma_after) {
            (Some(previous), _) if self.text[previous..start].trim() == "," => vec![Splice::delete(previous..span.end)],
            (_, Some(end)) => vec![Splice::delete(start..end)],
            (previous, None) => {
                let comma = previous.and_then(|previous| {
                    self.text[previous..start].find(',').map(|at| Splice::delete(previous + at..previous + at + 1))
                });
                comma.into_iter().chain([Splice::delete(start..span.end)]).collect()
            }
        };
        let removed: usize = cuts.iter().map(|cut| cut.at.len()).sum();
        self.text = splice::apply(&self.text, cuts);
        let inside = inside.start..inside.end - removed;
        match (self.text[inside.clone()].trim().is_empty(), empties.get(&path.join("/")), path.split_last()) {
            (true, Some(before), _) => self.text.replace_range(inside, before),
            (true, None, Some((own, parent))) => {
                let at = self.members(parent)?.iter().position(|(name, _)| name.as_deref() == Some(own));
                at.into_iter().try_for_each(|at| self.remove(parent, at, empties))?;
            }
            (true, None, None) => self.text.replace_range(inside, ""),
            (false, ..) => {}
        }
        Ok(())
    }
}
