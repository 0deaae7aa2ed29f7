//! Gets text out of the JSON shapes that several agents use.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::text::without_bom;
use crate::transcript::echo::without_tag;
use crate::transcript::{FileUse, Millis};

/// The fields in which a result keeps its text. The first that is there counts.
const TEXT_FIELDS: [&str; 6] = ["text", "output", "error", "content", "functionResponse", "response"];
/// The arguments that say what a call is to do. The first that is there counts.
const INPUT_FIELDS: [&str; 6] = ["command", "cmd", "pattern", "query", "url", "description"];
const PATCH_HEADINGS: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

/// JavaScript agents cut text in the middle of a surrogate pair, which is valid JSON but not valid Unicode.
/// Gives `json` with U+FFFD for each lone half, or `None` if it has none.
pub fn without_half_characters(json: &[u8]) -> Option<Vec<u8>> {
    // An escaped backslash and a whole pair are matched only to step over them. A lone half is captured.
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)").expect("the pattern is fixed")
    });
    let mended = ESCAPES.replace_all(json, |found: &Captures| match found.get(1) {
        Some(_) => b"\\ufffd".to_vec(),
        None => found[0].to_vec(),
    });
    (*mended != *json).then(|| mended.into_owned())
}

/// All the text in a result of any shape: a string, blocks with `text`, or an object with `output`.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => {
            let texts: Vec<String> = blocks.iter().map(text_of).filter(|text| !text.is_empty()).collect();
            texts.join("\n")
        }
        Value::Object(block) => TEXT_FIELDS.iter().find_map(|name| block.get(*name)).map(text_of).unwrap_or_default(),
        _ => String::new(),
    }
}

/// `None` if `json` is not a `T`. A byte-order mark or half a character is no reason for that.
pub fn parsed<T: DeserializeOwned>(json: impl AsRef<[u8]>) -> Option<T> {
    let json = without_bom(json.as_ref());
    serde_json::from_slice(json).ok().or_else(|| {
        let mended = without_half_characters(json);
        serde_json::from_str(&String::from_utf8_lossy(mended.as_deref().unwrap_or(json))).ok()
    })
}

/// Parses a field that was put off. It is null if it is missing or cannot be read.
pub fn value_of(raw: Option<&RawValue>) -> Value {
    raw.and_then(|raw| parsed(raw.get())).unwrap_or_default()
}

/// The items of a list; none if `value` is anything else.
pub fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A text; empty if `value` is anything else.
pub fn str_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A count; 0 if `value` is anything else.
pub fn count_of(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

/// A time, which is given in milliseconds or as RFC 3339.
pub fn millis_in(time: &Value) -> Option<Millis> {
    let spelt = || Some(chrono::DateTime::parse_from_rfc3339(time.as_str()?).ok()?.timestamp_millis());
    time.as_f64().map(|millis| millis as Millis).or_else(spelt)
}

/// The texts in a message's content, which is a string or a list of blocks. Thoughts are left out.
pub fn spoken_texts(content: &Value) -> Vec<&str> {
    let blocks = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
    let spoken = blocks.iter().filter(|block| block["thought"] != true);
    spoken.filter_map(|block| block.as_str().or(block["text"].as_str())).collect()
}

/// `text` without any of `tags` and what they wrap.
pub fn without_tags(text: &str, tags: &[&str]) -> String {
    tags.iter().fold(text.to_owned(), |text, tag| without_tag(&text, tag).into_owned())
}

/// What a call was asked to run or look for.
pub fn input_of(arguments: &Value) -> String {
    match INPUT_FIELDS.iter().find_map(|name| arguments.get(*name)) {
        Some(Value::String(text)) => text.clone(),
        Some(Value::Array(words)) => {
            let words: Vec<&str> = words.iter().filter_map(Value::as_str).collect();
            match words[..] {
                [_shell, "-lc" | "-c", script] => script.to_owned(),
                _ => words.join(" "),
            }
        }
        _ => String::new(),
    }
}

/// The patch that a call was given, by itself or as an argument.
pub fn patch_in(arguments: &Value) -> Option<&str> {
    [arguments, &arguments["input"], &arguments["patch"]].into_iter().find_map(Value::as_str)
}

/// The files that a patch changes.
pub fn patched_files(patch: &str) -> Vec<FileUse> {
    let paths = patch.lines().filter_map(|line| PATCH_HEADINGS.iter().find_map(|heading| line.strip_prefix(heading)));
    paths.map(|path| FileUse::changed(path.trim())).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_lone_half_of_a_character_is_replaced() {
        assert_eq!(without_half_characters(br#""\ud83d\ude00 \\ud83d""#), None);
        assert_eq!(without_half_characters(br#""cut \ud83d""#).unwrap(), br#""cut \ufffd""#);
    }

    #[test]
    fn a_command_is_given_without_the_shell_that_runs_it() {
        assert_eq!(input_of(&json!({"command": ["bash", "-lc", "make test"]})), "make test");
        assert_eq!(input_of(&json!({"command": ["make", "test"]})), "make test");
    }
}
