//! The JSON that an agent gives a hook, and the JSON that it takes back.

use std::borrow::Cow;
use std::path::Path;

use serde_json::{Value, json};

use crate::agents::Machine;
use crate::agents::dialect::{self, CommandResult, HookDialect, HookEvent, Speaker, ToolUse};
use crate::error::{Error, Result};
use crate::transcript::echo::without_tag;

/// The input, in the usual dialect. A field that is missing, or has an unexpected type, counts as empty.
pub struct Input {
    fields: Value,
    speaker: Speaker,
    /// Tells this hook from another that the agent runs for the same event: the user's from the project's, a
    /// plugin's, or that of another agent.
    pub(super) wiring: String,
}

/// How a hook was called.
pub struct Call<'a> {
    /// The value of `--agent`.
    pub agent: Option<&'a str>,
    /// The program, as the agent's settings name it.
    pub program: &'a str,
    pub machine: &'a Machine<'a>,
}

impl Input {
    pub fn parse(bytes: &[u8], call: &Call) -> Result<Self> {
        let mut fields = match serde_json::from_slice::<Value>(crate::text::without_bom(bytes)) {
            Ok(fields) if fields.is_object() => fields,
            Ok(_) => return Err(Error::new("Its input is not a JSON object")),
            Err(cause) => return Err(Error::new(format!("Its input is not JSON: {cause}"))),
        };
        let with_hooks = |name| {
            let speaker = crate::agents::named(name).and_then(Speaker::of);
            speaker.ok_or_else(|| Error::new("Its `--agent` is not an agent with hooks that this version knows"))
        };
        let speaker = Speaker::behind(call.agent.map(with_hooks).transpose()?, &fields, call.machine);
        (speaker.dialect.translate)(&mut fields);
        let is_plugin = (call.machine.variables)("CLAUDE_PLUGIN_ROOT").is_some();
        let wiring = crate::text::short_hash(format!("{} {:?} {is_plugin}", call.program, call.agent), 16);
        Ok(Self { fields, speaker, wiring })
    }

    pub(super) fn dialect(&self) -> &'static HookDialect {
        self.speaker.dialect
    }

    fn text(&self, field: &str) -> &str {
        self.fields[field].as_str().unwrap_or_default()
    }

    pub fn cwd(&self) -> Option<&Path> {
        self.fields["cwd"].as_str().filter(|folder| !folder.is_empty()).map(Path::new)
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
        let compression = self.dialect().compression.as_ref();
        compression.is_some_and(|compression| compression.event == self.text("hook_event_name"))
    }

    /// Whether a prompt hook runs for one of a turn's later calls of the model.
    pub(super) fn is_within_turn(&self) -> bool {
        self.fields["is_within_turn"] == true
    }

    /// Whether the tool is one that runs a subagent whose calls look like the session's own.
    pub(super) fn is_delegation(&self) -> bool {
        self.dialect().delegating_tool == Some(self.text("tool_name"))
    }

    pub(super) fn takes_no_context(&self) -> bool {
        self.dialect().silent_events.contains(&self.text("hook_event_name"))
    }

    pub(super) fn is_before_tool(&self) -> bool {
        self.text("hook_event_name") == dialect::BEFORE_TOOL
    }

    /// Whether this event comes after a tool, from an agent that takes no context before one.
    pub(super) fn had_no_event_before(&self) -> bool {
        !self.dialect().command_events.contains(&dialect::BEFORE_TOOL)
    }

    pub(super) fn command_result(&self) -> Option<CommandResult> {
        self.speaker.command_result(&self.fields)
    }

    pub(super) fn is_from_subagent(&self) -> bool {
        !self.subagent().is_empty() || self.text("hook_event_name") == "SubagentStop"
    }

    /// Whether the turn that ends was itself forced by some stop hook.
    pub(super) fn is_continued_by_stop_hook(&self) -> bool {
        self.fields["stop_hook_active"] == true
    }

    /// Whether the session's history is a copy of another's, with what hooks had told that one.
    pub(super) fn is_fork(&self) -> bool {
        self.text("source") == "fork" && !self.dialect().forgets_on_resuming
    }

    /// Whether the session starts over without what it was told.
    pub(super) fn has_lost_context(&self) -> bool {
        matches!(self.text("source"), "compact" | "clear")
            || (self.text("source") == "resume" && self.dialect().forgets_on_resuming)
    }

    /// Without what hooks have added, which one agent puts before a session's first prompt.
    pub(super) fn prompt(&self) -> Cow<'_, str> {
        without_tag(self.text("prompt"), "hook_context")
    }

    pub(super) fn tool_use(&self) -> Option<ToolUse> {
        self.speaker.tool_use(self.text("tool_name"), &self.fields["tool_input"])
    }

    /// What to print, if anything. It adds `text` to the context, and names the event as the agent did.
    ///
    /// At a stop it is a message for the user instead. Context would make one agent go on, and be an error to another.
    pub fn answer(&self, event: HookEvent, text: Option<&str>) -> Option<Value> {
        let dialect = self.dialect();
        let name = self.fields["hook_event_name"].as_str().unwrap_or(event.usual_name());
        let answer = match text {
            Some(text) if event == HookEvent::Stop => dialect.shows_messages.then(|| json!({"systemMessage": text})),
            Some(text) => Some((dialect.answer)(name, text)),
            None => None,
        };
        answer.or_else(|| dialect.needs_an_answer.then(|| json!({})))
    }
}
