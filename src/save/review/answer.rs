//! How a model is given a session, and what is taken of its answer.

use serde::Deserialize;
use serde_json::{Value, json};

use super::account::QUOTE;
use crate::error::{Error, Result};
use crate::plan::record::{about_entries, lists};
use crate::text::{excerpt, quoted};
use crate::transcript::pages::fenced;

/// In characters. A model that writes more has not kept to the form.
const LONGEST_TEXT: usize = 600;
const LONGEST_TITLE: usize = 100;
const MOST_OF_A_KIND: usize = 20;
/// An answer is looked for after this many opening braces, which keeps the search linear.
const MOST_TRIES: usize = 20;

/// Has a model read `pages` in turn. With each page after the first it gets its own last answer to bring up to date,
/// so that a later page can take back what an earlier one said. `ask` sends one page.
pub fn read_pages(pages: &[String], ask: impl Fn(&str) -> Result<String>) -> Result<Value> {
    let mut so_far = Value::Null;
    for (number, page) in (1..).zip(pages) {
        let mut input = format!("Part {number} of {}:\n{}", pages.len(), fenced(page));
        if !so_far.is_null() {
            input += &format!(
                "This is your answer for the earlier parts. Give it again whole, with what this part adds, and \
                 without what it takes back:\n{so_far}\n"
            );
        }
        so_far = taken_from(&ask(&input)?)?;
    }
    Ok(so_far)
}

/// The record in `answer`, with nothing but the keys that were asked for. A session may tell its reader to pin or
/// retire things, and that must come to nothing.
pub fn taken_from(answer: &str) -> Result<Value> {
    let starts = answer.match_indices('{').take(MOST_TRIES);
    let objects = starts.map(|(at, _)| Value::deserialize(&mut serde_json::Deserializer::from_str(&answer[at..])));
    let Some(given) = objects.flatten().find(|object| object["summary"].is_string()) else {
        let what = if answer.trim().is_empty() { "was empty".to_owned() } else { format!("began {}", quoted(answer)) };
        return Err(Error::new(format!("The model's answer is not the JSON that was asked for. It {what}"))
            .hint("Run it again, or try a stronger model."));
    };
    let mut record = json!({"summary": line(&given["summary"], LONGEST_TEXT)});
    record["title"] = line(&given["title"], LONGEST_TITLE).into();
    for shape in [lists::DECISIONS, lists::PATTERNS, lists::GOTCHAS] {
        let given = given[shape.name].as_array().into_iter().flatten();
        record[shape.name] = given.filter_map(|item| item_of(item, shape.detail)).take(MOST_OF_A_KIND).collect();
    }
    Ok(record)
}

fn item_of(given: &Value, detail: Option<&str>) -> Option<Value> {
    let text = line(if given.is_string() { given } else { &given["text"] }, LONGEST_TEXT)?;
    let mut item = json!({"text": text, QUOTE: given[QUOTE].as_str()});
    if let Some(key) = detail {
        item[key] = line(&given[key], LONGEST_TEXT).into();
    }
    let about: Vec<String> = serde_json::from_value(given[lists::ABOUT].clone()).unwrap_or_default();
    item[lists::ABOUT] = about_entries(&about).unwrap_or_default().into();
    Some(item)
}

fn line(text: &Value, longest: usize) -> Option<String> {
    Some(excerpt(text.as_str()?, longest)).filter(|line| !line.is_empty())
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn the_record_is_found_amid_chatter_and_loses_what_was_not_asked_for() {
        let answer = r#"Sure {thing}! ```json
            {"summary": "Done.", "retire": ["All"], "gotchas": [{"text": "A", "pinned": true, "replaces": "B"}, 3]}```"#;
        let record = taken_from(answer).unwrap();
        assert_eq!(record["gotchas"], json!([{"text": "A", "quote": null, "about": []}]));
        assert_eq!(record.get("retire"), None);
        assert!(taken_from(r#"{"summary": "Cut of"#).is_err() && taken_from("").is_err());
    }

    #[test]
    fn each_page_comes_with_the_answer_for_those_before_it() {
        let inputs = RefCell::new(Vec::new());
        let last = read_pages(&["one".into(), "two".into()], |input| {
            inputs.borrow_mut().push(input.to_owned());
            Ok(json!({"summary": format!("After {}", inputs.borrow().len())}).to_string())
        });
        assert_eq!(last.unwrap()["summary"], "After 2");
        assert!(inputs.borrow()[1].contains("two") && inputs.borrow()[1].contains("After 1"));
    }
}
