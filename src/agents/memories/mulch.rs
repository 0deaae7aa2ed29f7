//! mulch keeps one JSON record a line, in `.mulch/expertise/DOMAIN.jsonl`.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::FileNotes;
use crate::document::harvest::{Find, PassedOver, Why};
use crate::document::{Item, ItemKind, Marks};
use crate::text::{BOM, capitalised, time};

const NOT_IN_FORCE: [&str; 4] = ["draft", "deprecated", "archived", "superseded"];
/// The fields that make up a record's text, in their order. A custom type's own fields follow them.
const TEXT_FIELDS: [&str; 4] = ["title", "name", "content", "description"];
const BOOKKEEPING: [&str; 10] =
    ["type", "id", "classification", "status", "date", "owner", "tags", "files", "dir_anchors", "supersedes"];

/// By their lines.
pub type Records = HashMap<usize, Record>;

/// How a record is tied to others, which may be in another domain's file.
#[derive(Debug, Clone, Default)]
pub struct Record {
    pub id: Option<String>,
    pub supersedes: Vec<String>,
    /// Its status says that it holds.
    pub is_in_force: bool,
}

pub fn read(text: &str) -> FileNotes {
    let mut notes = FileNotes::default();
    for (line, json) in (1..).zip(text.trim_start_matches(BOM).lines()).filter(|(_, json)| !json.trim().is_empty()) {
        let fields: Map<String, Value> = serde_json::from_str(json).unwrap_or_default();
        let Some(item) = item_of(&fields) else {
            let passed = PassedOver { why: Why::Unreadable, line, heading: String::new(), markdown: json.to_owned() };
            notes.harvest.passed_over.push(passed);
            continue;
        };
        let status = text_of(&fields, "status").unwrap_or_default().to_lowercase();
        let record = Record {
            id: text_of(&fields, "id"),
            supersedes: texts_of(&fields, "supersedes"),
            is_in_force: !NOT_IN_FORCE.contains(&status.as_str()),
        };
        notes.records.insert(line, record);
        notes.harvest.finds.push(Find::of(item, line));
    }
    notes
}

fn item_of(fields: &Map<String, Value>) -> Option<Item> {
    let kind = match text_of(fields, "type")?.to_lowercase().as_str() {
        "decision" => ItemKind::Decision,
        "failure" => ItemKind::Gotcha,
        _ => ItemKind::Pattern,
    };
    let main: Vec<String> = TEXT_FIELDS.iter().filter_map(|name| text_of(fields, name)).collect();
    let mut item = Item::new(kind, main.join(": "));
    for name in fields.keys().map(String::as_str) {
        let is_known = TEXT_FIELDS.contains(&name) || BOOKKEEPING.contains(&name) || name == "relates_to";
        let value = texts_of(fields, name).join(", ");
        if is_known || name.ends_with("_at") || value.is_empty() {
            continue;
        }
        if name == "rationale" && kind == ItemKind::Decision {
            item.reason = value;
        } else {
            let gap = if item.text.is_empty() {
                ""
            } else if item.text.ends_with(['.', '!', '?']) {
                " "
            } else {
                ". "
            };
            item.text += &format!("{gap}{}: {value}", capitalised(&name.replace('_', " ")));
        }
    }
    item.date = text_of(fields, "date").or(text_of(fields, "recorded_at")).and_then(|date| time::find_date(&date));
    item.marks = Marks::of_about(&[texts_of(fields, "files"), texts_of(fields, "dir_anchors")].concat());
    (!item.text.is_empty()).then_some(item)
}

fn text_of(fields: &Map<String, Value>, name: &str) -> Option<String> {
    texts_of(fields, name).into_iter().next()
}

/// The texts and numbers of a field, which may be one or a list.
fn texts_of(fields: &Map<String, Value>, name: &str) -> Vec<String> {
    let values = match fields.get(name) {
        Some(Value::Array(list)) => list.as_slice(),
        Some(one) => std::slice::from_ref(one),
        None => &[],
    };
    let text = |value: &Value| match value {
        Value::String(text) => Some(text.trim().replace("\r\n", "\n")),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    };
    values.iter().filter_map(text).filter(|text| !text.is_empty()).collect()
}
