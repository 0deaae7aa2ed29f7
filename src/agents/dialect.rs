//! How agents speak to hooks: what they call each event, and what their tools do.
//!
//! A hook is not told which agent runs it, so it asks each in turn.

use serde_json::Value;

use super::AGENTS;
use crate::transcript::FileUse;

/// The moments at which an agent runs `brain hook`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookEvent {
    Start,
    Prompt,
    Tool,
    Stop,
    Compact,
    End,
}

impl HookEvent {
    pub const ALL: [HookEvent; 6] = [Self::Start, Self::Prompt, Self::Tool, Self::Stop, Self::Compact, Self::End];

    /// The argument of `brain hook`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Prompt => "prompt",
            Self::Tool => "tool",
            Self::Stop => "stop",
            Self::Compact => "compact",
            Self::End => "end",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|event| event.name() == name)
    }

    /// What most agents call it.
    pub fn usual_name(self) -> &'static str {
        match self {
            Self::Start => "SessionStart",
            Self::Prompt => "UserPromptSubmit",
            Self::Tool => "PostToolUse",
            Self::Stop => "Stop",
            Self::Compact => "PreCompact",
            Self::End => "SessionEnd",
        }
    }
}

pub struct HookDialect {
    /// What the agent calls each event.
    pub event_name: fn(HookEvent) -> &'static str,
    /// The tools after which the `tool` hook runs.
    pub tools: &'static [&'static str],
    /// How many of the units of its `timeout` make a second.
    pub timeout_units_per_second: u32,
    /// Goes after the command of each hook.
    pub command_suffix: &'static str,
    /// Its events at which the `tool` hook has to stay silent, should someone wire it to them.
    pub silent_events: &'static [&'static str],
}

impl HookDialect {
    /// What most agents speak. It lacks only the tools.
    pub const USUAL: HookDialect = HookDialect {
        event_name: HookEvent::usual_name,
        tools: &[],
        timeout_units_per_second: 1,
        command_suffix: "",
        silent_events: &[],
    };
}

/// What a call of a tool has done, as far as hooks care.
#[derive(Debug, PartialEq)]
pub enum ToolUse {
    Files(Vec<FileUse>),
    /// It ran this command, which may have read the files that it names.
    Shell(String),
    EnteredWorktree,
}

pub fn tool_use(tool: &str, arguments: &Value) -> Option<ToolUse> {
    AGENTS.iter().find_map(|agent| agent.tool_use(tool, arguments))
}

/// See [`HookDialect::silent_events`].
pub fn is_silent_event(name: &str) -> bool {
    AGENTS.iter().filter_map(|agent| agent.hook_dialect()).any(|dialect| dialect.silent_events.contains(&name))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::transcript::Access;

    #[test]
    fn each_agents_tools_are_understood_and_others_are_guessed_at() {
        let touches = |access| Some(ToolUse::Files(vec![FileUse { path: "a.rs".to_owned(), access }]));
        assert_eq!(tool_use("NotebookEdit", &json!({"notebook_path": "a.rs"})), touches(Access::Changed));
        assert_eq!(tool_use("read_file", &json!({"absolute_path": "a.rs"})), touches(Access::Read));
        assert_eq!(tool_use("apply_patch", &json!({"command": "*** Add File: a.rs"})), touches(Access::Changed));
        assert_eq!(tool_use("ReadSource", &json!({"file_path": "a.rs"})), touches(Access::Read));
        assert_eq!(tool_use("Bash", &json!({"command": "cat a.rs"})), Some(ToolUse::Shell("cat a.rs".into())));
        assert_eq!(tool_use("WebSearch", &json!({"query": "a.rs"})), None);
    }
}
