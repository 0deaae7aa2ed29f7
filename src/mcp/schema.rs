//! Makes the schemas that schemars derives simple enough for every client.
//!
//! Some clients and models refuse a tool whose schema has a `$ref`, a list of types or a `format` that they don't know.

use rmcp::model::JsonObject;
use serde_json::{Value, json};

/// The schema of a tool's arguments with named types written out, no `null` as an alternative, and only the keywords
/// that all clients know. An optional argument is simply not among the `required` ones.
pub fn simplified(root: &JsonObject) -> JsonObject {
    let root = Value::Object(root.clone());
    simplify(&root, &root)
}

fn simplify(schema: &Value, root: &Value) -> JsonObject {
    let shape = shape_of(schema, root);
    let kind = match &shape["type"] {
        Value::Array(kinds) => kinds.iter().find(|kind| *kind != "null").unwrap_or(&Value::Null),
        kind => kind,
    };
    let mut simple = JsonObject::new();
    let mut set = |keyword: &str, value: Value| simple.insert(keyword.to_owned(), value);
    set("type", kind.clone());
    if let Some(values) = shape["enum"].as_array() {
        set("enum", values.iter().filter(|value| !value.is_null()).cloned().collect());
    }
    for bound in ["minimum", "maximum"] {
        if let Some(number) = shape.get(bound) {
            set(bound, number.clone());
        }
    }
    if let Some(items) = shape.get("items") {
        set("items", simplify(items, root).into());
    }
    if kind == "object" {
        let properties = shape["properties"].as_object().into_iter().flatten();
        set("properties", properties.map(|(name, property)| (name.clone(), simplify(property, root))).collect());
        set("required", shape.get("required").cloned().unwrap_or_else(|| json!([])));
        set("additionalProperties", json!(false));
    }
    if let Some(lines) = schema["description"].as_str() {
        set("description", lines.replace('\n', " ").into());
    }
    simple
}

/// The schema that says what `schema` holds: itself, the named type that it refers to, or the `T` of an `Option<T>`.
fn shape_of<'a>(schema: &'a Value, root: &'a Value) -> &'a Value {
    let named = schema["$ref"].as_str().and_then(|reference| root.pointer(reference.trim_start_matches('#')));
    let optional = || schema["anyOf"].as_array()?.iter().find(|option| option["type"] != "null");
    match named.or_else(optional) {
        Some(inner) => shape_of(inner, root),
        None => schema,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_nulls_and_formats_are_gone() {
        let derived = json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "type": "object",
            "properties": {
                "limit": {"type": ["integer", "null"], "format": "uint", "minimum": 1},
                "kind": {"description": "Two\nlines", "anyOf": [{"$ref": "#/$defs/Kind"}, {"type": "null"}]},
            },
            "$defs": {"Kind": {"type": "string", "enum": ["gotcha", "pattern"]}},
        });
        let expected = json!({
            "type": "object",
            "properties": {
                "limit": {"type": "integer", "minimum": 1},
                "kind": {"type": "string", "enum": ["gotcha", "pattern"], "description": "Two lines"},
            },
            "required": [],
            "additionalProperties": false,
        });
        assert_eq!(json!(simplified(derived.as_object().unwrap())), expected);
    }
}
