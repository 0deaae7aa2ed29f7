//! Reads a call's arguments generously, by the tool's schema, before they become the tool's typed struct.
//!
//! Models write `"5"` for `5`, `Task-ID` for `task_id`, and `""` or `null` for what they mean to leave out. All of
//! that is taken as it was meant. What cannot be is refused with the nearest name or value that would do.

use rmcp::model::JsonObject;
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::text::yaml::{self, Fields, Node};

/// `given` with each argument under its proper name and in its proper type. Lists and maps stay as they were given.
pub fn tidied(schema: &'static JsonObject, given: &JsonObject) -> Result<JsonObject> {
    let parameters = schema["properties"].as_object().expect("a simplified schema has properties");
    let names: Vec<&str> = parameters.keys().map(String::as_str).collect();
    let mut meant = given.clone();
    meant.retain(|name, _| !is_for_client(name));
    let node = yaml::parse(&json!(meant).to_string())?;
    let fields = node.fields(&names)?;

    let mut arguments = JsonObject::new();
    for (name, parameter) in parameters {
        let value = match parameter["type"].as_str() {
            Some("string") => json!(read_text(&fields, name, parameter)?),
            Some("integer") => json!(fields.get(name, whole_number)?),
            Some("boolean") => json!(fields.get(name, Node::flag)?),
            _ => json!(as_given(given, name)),
        };
        let is_required = schema["required"].as_array().is_some_and(|required| required.iter().any(|own| own == name));
        if !value.is_null() {
            arguments.insert(name.clone(), value);
        } else if is_required {
            return Err(Error::new(format!("`{name}` is missing")).hint("Call again with it."));
        }
    }
    Ok(arguments)
}

/// Gemini CLI adds `wait_for_previous` to every tool's schema, to order its own calls, and passes it on. By MCP's
/// custom, a name that starts with an underscore is no argument either.
fn is_for_client(name: &str) -> bool {
    name.starts_with('_') || name.to_lowercase().replace(['_', '-'], "") == "waitforprevious"
}

/// Some clients hold every number as a float, and write `5` as `5.0` or `5e0`.
fn whole_number(node: &Node) -> Result<Option<usize>> {
    match node.number::<f64>() {
        Ok(Some(number)) if number >= 0.0 && number.fract() == 0.0 => Ok(Some(number as usize)),
        _ => node.number(),
    }
}

/// The trimmed text, or if the parameter lists its values, the one that the text names.
fn read_text(fields: &Fields, name: &str, parameter: &'static Value) -> Result<Option<String>> {
    let Some(text) = fields.text(name)? else { return Ok(None) };
    let Some(values) = parameter["enum"].as_array() else { return Ok(Some(text)) };
    let values: Vec<&str> = values.iter().filter_map(Value::as_str).collect();
    Ok(Some(yaml::one_of(name, &text, &values)?.to_owned()))
}

fn as_given<'a>(given: &'a JsonObject, name: &str) -> Option<&'a Value> {
    let is_meant = |key: &&String| key.trim().to_lowercase().replace([' ', '-'], "_") == name;
    given.get(given.keys().find(is_meant)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mcp::tools::ROUTER;

    fn tidy(tool: &str, given: Value) -> Result<Value> {
        tidied(&ROUTER.get(tool).unwrap().input_schema, given.as_object().unwrap()).map(Value::Object)
    }

    #[test]
    fn arguments_are_taken_as_they_were_meant() {
        let given = json!({"Query": 404, "limit": " 5", "task-id": " PAY-7 ", "session_id": ""});
        assert_eq!(tidy("search_sessions", given).unwrap(), json!({"query": "404", "task_id": "PAY-7", "limit": 5}));
        let given = json!({"text": "Kilns crack", "kind": "Gotcha", "task_id": null});
        assert_eq!(tidy("log_finding", given).unwrap(), json!({"text": "Kilns crack", "kind": "gotcha"}));
        assert_eq!(tidy("preview_save", json!({"Next Steps": []})).unwrap(), json!({"next_steps": []}));
    }

    #[test]
    fn what_a_client_adds_or_rewrites_is_no_mistake() {
        for limit in [json!(5.0), json!("5.0"), json!("5e0")] {
            let given = json!({"query": "tax", "limit": limit, "wait_for_previous": true, "_meta": {}});
            assert_eq!(tidy("search_sessions", given).unwrap(), json!({"query": "tax", "limit": 5}));
        }
        assert!(tidy("search_sessions", json!({"query": "tax", "limit": 5.5})).is_err());
        assert!(tidy("search_sessions", json!({"query": "tax", "limt": 5})).is_err());
    }

    #[test]
    fn a_refusal_names_the_argument() {
        let refusal = |given| tidy("search_sessions", given).unwrap_err().message;
        assert_eq!(refusal(json!({"query": " "})), "`query` is missing");
        assert_eq!(refusal(json!({"query": ["tax"]})), "query: expected text but found a list");
        assert_eq!(refusal(json!({"query": "tax", "limit": -1})), "limit: `-1` is not a valid number here");
    }
}
