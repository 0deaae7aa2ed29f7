//! The JSON that an agent gives a hook, and the JSON that it takes back.

use std::path::Path;

use serde_json::{Value, json};

use crate::agents::dialect::{self, HookEvent, ToolUse};
use crate::error::{Error, Result};

/// A field that is missing, or has an unexpected type, counts as empty.
pub struct Input {
    fields: Value,
}

impl Input {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let bytes = crate::text::without_bom(bytes);
        match serde_json::from_slice::<Value>(bytes) {
            Ok(fields) if fields.is_object() => Ok(Self { fields }),
            Ok(_) => Err(Error::new("Its input is not a JSON object")),
            Err(cause) => Err(Error::new(format!("Its input is not JSON: {cause}"))),
        }
    }

    fn text(&self, field: &str) -> &str {
        self.fields[field].as_str().unwrap_or_default()
    }

    pub fn cwd(&self) -> Option<&Path> {
        self.fields["cwd"].as_str().map(Path::new)
    }

    pub(super) fn session(&self) -> &str {
        self.text("session_id")
    }

    pub(super) fn is_from_subagent(&self) -> bool {
        !self.text("agent_id").is_empty() || self.text("hook_event_name") == "SubagentStop"
    }

    /// Whether the turn that ends was itself forced by some stop hook.
    pub(super) fn is_continued_by_stop_hook(&self) -> bool {
        self.fields["stop_hook_active"] == true
    }

    /// Whether the session starts over without what it was told.
    pub(super) fn has_lost_context(&self) -> bool {
        matches!(self.text("source"), "compact" | "clear")
    }

    pub(super) fn prompt(&self) -> &str {
        self.text("prompt")
    }

    pub(super) fn tool_use(&self) -> Option<ToolUse> {
        if dialect::is_silent_event(self.text("hook_event_name")) {
            return None;
        }
        dialect::tool_use(self.text("tool_name"), &self.fields["tool_input"])
    }

    /// The answer that adds `context`. It names the event as the agent did.
    ///
    /// At a stop it is a message for the user instead. Context would make one agent go on, and be an error to another.
    pub fn answer(&self, event: HookEvent, context: &str) -> Value {
        if event == HookEvent::Stop {
            return json!({"systemMessage": context});
        }
        let name = self.fields["hook_event_name"].as_str().unwrap_or(event.usual_name());
        json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}})
    }
}
