//! The right item at the right moment: at a file, a command, an error, and in a briefing.

mod briefing;
mod commands;
mod contexts;
mod files;
#[cfg(unix)]
mod real_programs;

use serde_json::json;

use crate::sandbox::Sandbox;

/// What the tool hook says after `session` has read the file. Empty if it is silent.
#[track_caller]
fn read(shop: &Sandbox, session: &str, path: &str) -> String {
    let input = json!({"tool_name": "Read", "tool_input": {"file_path": path}});
    shop.hook("tool", "PostToolUse", session, input).unwrap_or_default()
}

/// Asserts that `text` has these in this order.
#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let places: Vec<usize> =
        parts.iter().map(|part| text.find(part).unwrap_or_else(|| panic!("no {part} in {text}"))).collect();
    assert!(places.is_sorted(), "{text}");
}
