//! A model's account of a past session, cut down to what the session bears out.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::error::Result;
use crate::plan::Record;
use crate::plan::record::lists::{self, ListShape};
use crate::text::yaml;
use crate::transcript::dialogue::Dialogue;
use crate::transcript::grounds::{Flaw, Grounds};

/// The key under which an item gives the words of the session that it rests on.
pub const QUOTE: &str = "quote";
/// The lists whose entries need a quote.
const QUOTED_LISTS: [ListShape; 4] = [lists::DECISIONS, lists::PATTERNS, lists::GOTCHAS, lists::DISCOVERIES];
/// The parts of a record that describe the session, and so need none.
const LABELS: [&str; 3] = ["summary", "title", "task"];

/// An item that was not proposed.
#[derive(Debug, Clone, Serialize)]
pub struct Dropped {
    pub text: String,
    pub flaw: Flaw,
    /// The flaw in words.
    pub reason: &'static str,
}

pub struct Account {
    pub record: Record,
    pub dropped: Vec<Dropped>,
}

impl Account {
    /// `given` is a session record whose items have a [`QUOTE`].
    pub fn checked(mut given: Value, dialogue: &Dialogue) -> Result<Self> {
        let grounds = Grounds::of(dialogue);
        let mut dropped = drop_unquotable(&mut given);
        for list in quoted_lists(&mut given) {
            list.retain_mut(|item| {
                let quote = take_quote(item);
                let text = item.as_str().or(item["text"].as_str());
                // The record's own reader says what is wrong with an item that has no text.
                let Some(text) = text else { return true };
                let Err(flaw) = grounds.check(text, quote.as_deref()) else { return true };
                dropped.push(Dropped { text: text.to_owned(), flaw, reason: flaw.explanation() });
                false
            });
        }
        Ok(Self { record: record_of(given)?, dropped })
    }
}

/// Takes out the parts of the record that cannot have a quote, such as next steps and state.
fn drop_unquotable(given: &mut Value) -> Vec<Dropped> {
    let mut dropped = Vec::new();
    let Some(parts) = given.as_object_mut() else { return dropped };
    parts.retain(|key, part| {
        let stays = part.is_null() || LABELS.contains(&key.as_str()) || is_quoted(key);
        if !stays {
            let reason = "a past session takes only a summary, a title and items with quotes";
            dropped.push(Dropped { text: key.clone(), flaw: Flaw::NoQuote, reason });
        }
        stays
    });
    dropped
}

fn is_quoted(key: &str) -> bool {
    QUOTED_LISTS.iter().any(|list| list.name == key)
}

/// `given` as a record, without its quotes.
pub fn record_of(mut given: Value) -> Result<Record> {
    for item in quoted_lists(&mut given).flatten() {
        take_quote(item);
    }
    Record::from_node(&yaml::parse(&given.to_string())?)
}

pub fn has_quotes(given: &Value) -> bool {
    quoted_lists(&mut given.clone()).flatten().any(|item| take_quote(item).is_some())
}

/// One item may stand for its list, and is made a list here.
fn quoted_lists(given: &mut Value) -> impl Iterator<Item = &mut Vec<Value>> {
    let fields = given.as_object_mut().into_iter().flatten();
    fields.filter(|(key, list)| is_quoted(key) && !list.is_null()).filter_map(|(_, list)| {
        if !list.is_array() {
            *list = Value::Array(vec![list.take()]);
        }
        list.as_array_mut()
    })
}

fn take_quote(item: &mut Value) -> Option<String> {
    let quote = item.as_object_mut().and_then(|keys: &mut Map<String, Value>| keys.remove(QUOTE))?;
    quote.as_str().map(str::to_owned).filter(|quote| !quote.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn items_that_the_session_does_not_bear_out_are_dropped_and_named() {
        let dialogue = Dialogue::of_script(&["user: Keep all prices in whole cents, floats drift"]);
        let given = json!({
            "summary": "Prices.",
            "decisions": {"text": "Prices are cents", "quote": "all prices in whole cents"},
            "gotchas": ["Tax is rounded twice", {"text": "Prices drift", "quote": "prices drift at night"}],
        });
        assert!(has_quotes(&given));
        let Account { record, dropped } = Account::checked(given, &dialogue).unwrap();
        assert_eq!(Vec::from_iter(record.items().map(|item| &item.text)), ["Prices are cents"]);
        assert_eq!(Vec::from_iter(dropped.iter().map(|item| item.flaw)), [Flaw::NoQuote, Flaw::NotSaid]);
    }
}
