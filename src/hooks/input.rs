//! The JSON that an agent gives a hook, and the JSON that it takes back.

use std::borrow::Cow;
use std::path::Path;

use serde_json::{Value, json};

use crate::agents::dialect::{self, CommandResult, HookEvent, ToolUse, dialects};
use crate::error::{Error, Result};
use crate::transcript::echo::without_tag;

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

    /// Empty for the session itself, and where the agent does not say.
    pub(super) fn subagent(&self) -> &str {
        self.text("agent_id")
    }

    pub(super) fn transcript(&self) -> &Path {
        Path::new(self.text("transcript_path"))
    }

    /// Whether the event comes on every turn, and only says that the context may be compressed.
    pub(super) fn only_may_compress(&self) -> bool {
        let mut compressions = dialects().filter_map(|dialect| dialect.compression.as_ref());
        compressions.any(|compression| compression.event == self.text("hook_event_name"))
    }

    /// Whether the tool is one that runs a subagent whose calls look like the session's own.
    pub(super) fn is_delegation(&self) -> bool {
        dialects().any(|dialect| dialect.delegating_tool == Some(self.text("tool_name")))
    }

    pub(super) fn takes_no_context(&self) -> bool {
        dialects().any(|dialect| dialect.silent_events.contains(&self.text("hook_event_name")))
    }

    pub(super) fn is_before_tool(&self) -> bool {
        self.text("hook_event_name") == dialect::BEFORE_TOOL
    }

    /// Whether this event comes after a tool, from an agent that takes no context before one.
    pub(super) fn had_no_event_before(&self) -> bool {
        let mut without = dialects().filter(|dialect| !dialect.command_events.contains(&dialect::BEFORE_TOOL));
        without.any(|dialect| (dialect.event_name)(HookEvent::Tool) == self.text("hook_event_name"))
    }

    pub(super) fn command_result(&self) -> Option<CommandResult> {
        dialect::command_result(&self.fields)
    }

    pub(super) fn is_from_subagent(&self) -> bool {
        !self.subagent().is_empty() || self.text("hook_event_name") == "SubagentStop"
    }

    /// Whether the turn that ends was itself forced by some stop hook.
    pub(super) fn is_continued_by_stop_hook(&self) -> bool {
        self.fields["stop_hook_active"] == true
    }

    /// Whether the session starts over without what it was told.
    pub(super) fn has_lost_context(&self) -> bool {
        matches!(self.text("source"), "compact" | "clear")
            || dialects().any(|dialect| (dialect.forgets_on_resuming)(&self.fields))
    }

    /// Without what hooks have added, which one agent puts before a session's first prompt.
    pub(super) fn prompt(&self) -> Cow<'_, str> {
        without_tag(self.text("prompt"), "hook_context")
    }

    pub(super) fn tool_use(&self) -> Option<ToolUse> {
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
