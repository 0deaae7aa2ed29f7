//! What a tool sends back: results that fit into an agent's context, and errors that it can act on.

use rmcp::model::{CallToolResponse, CallToolResult, ContentBlock, IntoContents};
use serde_json::Value;

use crate::error::Error;
use crate::privacy::secrets;

/// Well under the 10,000 tokens at which Claude Code warns.
pub const MOST_BYTES: usize = 24_000;
/// The limits on each text of a result, in bytes, that are tried in turn until the whole fits.
const TEXT_LIMITS: [usize; 6] = [16_000, 4000, 1000, 300, 100, 40];
/// A list may keep one item for this many bytes of the limit on texts.
const BYTES_PER_ITEM: usize = 20;

pub fn success(text: String) -> CallToolResponse {
    CallToolResult::success(vec![ContentBlock::text(text)]).into()
}

pub fn failure(error: Error) -> CallToolResponse {
    CallToolResult::error(error.into_contents()).into()
}

/// The cause and the next step, without secrets.
pub fn explained(error: Error) -> String {
    secrets::redact(&error.with_hint()).into_owned()
}

/// With this, a tool's `Err` reaches the model as a result, and not as an error of the protocol.
impl IntoContents for Error {
    fn into_contents(self) -> Vec<ContentBlock> {
        vec![ContentBlock::text(explained(self))]
    }
}

/// For a list that [`fitted`] is to leave out when it is empty.
pub fn unless_empty(texts: &[String]) -> Option<&[String]> {
    (!texts.is_empty()).then_some(texts)
}

/// JSON without nulls, with long texts and lists cut further and further until it fits.
pub fn fitted(result: &Value) -> String {
    let mut text = String::new();
    for limit in TEXT_LIMITS {
        text = cut(result, limit).to_string();
        if text.len() <= MOST_BYTES {
            break;
        }
    }
    text
}

fn cut(value: &Value, limit: usize) -> Value {
    match value {
        Value::String(text) if text.len() > limit => {
            format!("{}… [cut]", &text[..text.floor_char_boundary(limit)]).into()
        }
        Value::Array(items) => items.iter().take(limit / BYTES_PER_ITEM).map(|item| cut(item, limit)).collect(),
        Value::Object(entries) => {
            let present = entries.iter().filter(|(_, value)| !value.is_null());
            present.map(|(key, value)| (key.clone(), cut(value, limit))).collect()
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_result_loses_its_nulls_and_is_cut_to_fit() {
        assert_eq!(fitted(&json!({"branch": null, "hits": []})), r#"{"hits":[]}"#);
        let text = fitted(&json!({"id": "kept", "hits": vec!["茶".repeat(9000); 50]}));
        assert!(text.len() <= MOST_BYTES && text.contains("… [cut]"));
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap()["id"], "kept");
    }
}
