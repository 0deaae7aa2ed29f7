//! The tree, and reading typed values from it with errors that name the key.

use crate::error::{Error, Result};
use crate::text::excerpt;

/// An unknown key may be a whole sentence that holds a colon.
const SHOWN_CHARACTERS: usize = 60;

#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    Null,
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Node {
    /// The trimmed text, or `None` when it is missing or blank.
    pub fn text(&self) -> Result<Option<String>> {
        match self {
            Node::Null => Ok(None),
            Node::Text(text) if text.trim().is_empty() => Ok(None),
            Node::Text(text) => Ok(Some(text.trim().replace("\r\n", "\n"))),
            Node::List(_) => Err(Error::new("expected text but found a list")
                .hint("Write one piece of text, in quotes if it starts with `[`.")),
            Node::Map(_) => {
                Err(Error::new("expected text but found a map").hint("Put text that holds `: ` in quotes."))
            }
        }
    }

    pub fn flag(&self) -> Result<Option<bool>> {
        let Some(text) = self.text()? else { return Ok(None) };
        match text.to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Ok(Some(true)),
            "false" | "no" | "off" | "0" => Ok(Some(false)),
            _ => Err(Error::new(format!("`{text}` is neither true nor false")).hint("Write true or false.")),
        }
    }

    pub fn number<T: std::str::FromStr>(&self) -> Result<Option<T>> {
        let Some(text) = self.text()? else { return Ok(None) };
        match text.parse() {
            Ok(number) => Ok(Some(number)),
            Err(_) => Err(Error::new(format!("`{text}` is not a valid number here")).hint("Write digits only.")),
        }
    }

    /// Reads each item of a list. A lone value stands for a list of one; blank items are dropped.
    pub fn each<T>(&self, read: impl Fn(&Node) -> Result<Option<T>>) -> Result<Vec<T>> {
        let items = match self {
            Node::List(items) => items.as_slice(),
            other => std::slice::from_ref(other),
        };
        let mut values = Vec::new();
        for (number, item) in (1..).zip(items) {
            values.extend(read(item).map_err(|error| error.within(format!("item {number}")))?);
        }
        Ok(values)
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
                let hint = format!("The keys are: {}.", known.join(", "));
                return Err(Error::new("expected keys with values").hint(hint));
            }
        };
        let mut fields = Fields { entries: Vec::new() };
        for (key, value) in entries {
            let plain = key.trim().to_lowercase().replace([' ', '-'], "_");
            match known.iter().find(|name| **name == plain) {
                None => on_unknown(&plain, unknown("key", key, known))?,
                Some(name) if fields.find(name).is_some() => return Err(given_twice(name)),
                Some(name) => fields.entries.push((name, value)),
            }
        }
        Ok(fields)
    }
}

/// The entries of a map, under their known names.
pub struct Fields<'a> {
    entries: Vec<(&'static str, &'a Node)>,
}

impl<'a> Fields<'a> {
    fn find(&self, key: &str) -> Option<&'a Node> {
        self.entries.iter().find(|(name, _)| *name == key).map(|(_, node)| *node)
    }

    /// Reads one key, naming it in any error. A missing key reads as null.
    pub fn get<T>(&self, key: &str, read: impl FnOnce(&'a Node) -> Result<T>) -> Result<T> {
        read(self.find(key).unwrap_or(&Node::Null)).map_err(|error| error.within(key))
    }

    /// Whether the key is there with a value.
    pub fn has(&self, key: &str) -> bool {
        self.find(key).is_some_and(|node| *node != Node::Null)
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

/// The error for a name that is not one of `known`, pointing to the nearest.
pub fn unknown(what: &str, name: &str, known: &[&str]) -> Error {
    let name = excerpt(name, SHOWN_CHARACTERS);
    let lower = name.to_lowercase();
    let closeness_per_mille = |candidate: &&str| (strsim::jaro_winkler(&lower, candidate) * 1000.0) as u32;
    let nearest = known.iter().copied().max_by_key(closeness_per_mille).unwrap_or_default();
    let quoting = if what == "key" { " If this is part of a text, put the text in quotes." } else { "" };
    Error::new(format!("unknown {what} `{name}`; did you mean `{nearest}`?"))
        .hint(format!("Use one of: {}.{quoting}", known.join(", ")))
}

pub(super) fn given_twice(key: &str) -> Error {
    Error::new(format!("the key `{key}` is given twice")).hint("Join the two.")
}
