//! The lists of a record in YAML and JSON. An entry of a list is a plain text, or a map with the list's keys.

use serde_json::{Value, json};

use super::{NewItem, about_entries};
use crate::document::{Item, ItemKind, Listed, Person, Step};
use crate::error::{Error, Result};
use crate::text::yaml::{Fields, Node};

/// How one list is written.
#[derive(Clone, Copy)]
pub struct ListShape {
    /// Its key in the record.
    pub name: &'static str,
    /// The keys of an entry's two halves.
    pub head: &'static str,
    pub detail: Option<&'static str>,
    /// Whether its entries are decisions, patterns or gotchas, which have the [`ITEM_KEYS`] too.
    pub has_items: bool,
}

pub const PINNED: &str = "pinned";
pub const ABOUT: &str = "about";
pub const REPLACES: &str = "replaces";
/// `load --json` prints it on the steps of a shared brain, and such a list may be given back to a save.
const AUTHORS: &str = "authors";
const ITEM_KEYS: [&str; 3] = [PINNED, ABOUT, REPLACES];

pub const DECISIONS: ListShape = ListShape { has_items: true, ..ListShape::texts("decisions").with("rationale") };
pub const PATTERNS: ListShape = ListShape { has_items: true, ..ListShape::texts("patterns") };
pub const GOTCHAS: ListShape = ListShape { has_items: true, ..ListShape::texts("gotchas") };
pub const DISCOVERIES: ListShape = ListShape::texts("discoveries");
pub const PROGRESS: ListShape = ListShape::texts("progress");
pub const STILL_OPEN: ListShape = ListShape::texts("still_open");
pub const RETIRE: ListShape = ListShape::texts("retire").with("reason");
pub const NEXT_STEPS: ListShape = ListShape::texts("next_steps").with("context");
pub const ADD_STEPS: ListShape = ListShape::texts("add_steps").with("context");
pub const DONE: ListShape = ListShape::texts("done");
pub const FILES: ListShape = ListShape::paths("files").with("note");
pub const REFERENCES: ListShape = ListShape::paths("references").with("note");
pub const KEY_FILES: ListShape = ListShape::paths("key_files").with("role");

impl ListShape {
    const fn texts(name: &'static str) -> Self {
        Self { name, head: "text", detail: None, has_items: false }
    }

    const fn paths(name: &'static str) -> Self {
        Self { head: "path", ..Self::texts(name) }
    }

    const fn with(self, detail: &'static str) -> Self {
        Self { detail: Some(detail), ..self }
    }

    /// All the keys that an entry may have.
    pub fn keys(self) -> Vec<&'static str> {
        let mut keys = vec![self.head];
        keys.extend(self.detail);
        if self.has_items {
            keys.extend(ITEM_KEYS);
        }
        keys
    }

    /// `None` if `record` does not give the list, which is not the same as an empty one.
    pub(super) fn read<T: Listed + Default>(self, record: &Fields) -> Result<Option<Vec<T>>> {
        record.get(self.name, |list| match list {
            Node::Null => Ok(None),
            _ => list.each(|node| self.read_halves(node, T::default())).map(Some),
        })
    }

    /// As [`Self::read`], with the authors that the steps name.
    pub(super) fn read_steps(self, record: &Fields) -> Result<Option<Vec<Step>>> {
        let read_step = |node: &Node| {
            let mut step = Step::default();
            let Node::Map(entries) = node else { return self.read_halves(node, step) };
            let (authors, others) = entries.iter().cloned().partition::<Vec<_>, _>(|(key, _)| key == AUTHORS);
            for (_, list) in authors {
                for id in list.each(|author| author.fields(&["name", "id"])?.text("id"))? {
                    Person::with_id(&id, "").inspect(|author| step.marks.add_author(author));
                }
            }
            self.read_halves(&Node::Map(others), step)
        };
        record.get(self.name, |list| match list {
            Node::Null => Ok(None),
            _ => list.each(read_step).map(Some),
        })
    }

    pub(super) fn read_items(self, record: &Fields, kind: ItemKind) -> Result<Vec<NewItem>> {
        record.get(self.name, |list| list.each(|node| self.read_item(node, kind)))
    }

    fn read_item(self, node: &Node, kind: ItemKind) -> Result<Option<NewItem>> {
        let Some(mut new) = self.read_halves(node, NewItem::from(Item::new(kind, "")))? else { return Ok(None) };
        if let Node::Map(_) = node {
            let fields = node.fields(&self.keys())?;
            new.item.pinned = fields.get(PINNED, Node::flag)?.unwrap_or(false);
            new.about = fields.get(ABOUT, |about| about_entries(&about.each(Node::text)?))?;
            new.replaces = fields.texts(REPLACES)?;
        }
        Ok(Some(new))
    }

    /// `blank` with the words of `node`. `None` for an empty text.
    fn read_halves<T: Listed>(self, node: &Node, mut blank: T) -> Result<Option<T>> {
        if let Node::Map(_) = node {
            let fields = node.fields(&self.keys())?;
            let missing = || Error::new(format!("`{}` is missing", self.head)).hint("Add it, or remove the item.");
            let head = fields.text(self.head)?.ok_or_else(missing)?;
            let detail = self.detail.map(|key| fields.text(key)).transpose()?.flatten();
            blank.halves_mut().set(&head, &detail.unwrap_or_default());
        } else {
            let Some(head) = node.text()? else { return Ok(None) };
            blank.halves_mut().set(&head, "");
        }
        Ok(Some(blank))
    }

    pub(super) fn write(self, all: &[impl Listed]) -> Value {
        all.iter().map(|listed| self.simplest(self.halves_json(listed))).collect()
    }

    pub(super) fn write_items(self, items: &[NewItem]) -> Value {
        let write = |item: &NewItem| {
            let mut entry = self.halves_json(item);
            if item.pinned {
                entry[PINNED] = json!(true);
            }
            for (key, texts) in [(ABOUT, &item.about), (REPLACES, &item.replaces)] {
                match texts.as_slice() {
                    [] => {}
                    [only] => entry[key] = json!(only),
                    several => entry[key] = json!(several),
                }
            }
            self.simplest(entry)
        };
        items.iter().map(write).collect()
    }

    fn halves_json(self, listed: &impl Listed) -> Value {
        let mut entry = json!({ self.head: listed.head() });
        if let Some(key) = self.detail.filter(|_| !listed.detail().is_empty()) {
            entry[key] = json!(listed.detail());
        }
        entry
    }

    /// An entry that has only its head is written as that text.
    fn simplest(self, mut entry: Value) -> Value {
        let has_only_head = entry.as_object().is_some_and(|keys| keys.len() == 1);
        if has_only_head { entry[self.head].take() } else { entry }
    }
}
