//! How agents speak to hooks: what they call each event, and what their tools do.
//!
//! A hook is not told which agent runs it, so it asks each in turn.

use serde_json::Value;

use super::AGENTS;
use super::content::text_of;
use crate::transcript::FileUse;

/// The moments at which an agent runs `brain hook`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookEvent {
    Start,
    Prompt,
    Tool,
    Subagent,
    Stop,
    Compact,
    End,
}

impl HookEvent {
    pub const ALL: [HookEvent; 7] =
        [Self::Start, Self::Prompt, Self::Tool, Self::Subagent, Self::Stop, Self::Compact, Self::End];

    /// The argument of `brain hook`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Prompt => "prompt",
            Self::Tool => "tool",
            Self::Subagent => "subagent",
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
            Self::Subagent => "SubagentStart",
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
    /// Further events at which the `tool` hook runs, for the shell only.
    pub command_events: &'static [&'static str],
    /// The tool that starts a subagent, if the agent has no event for that and does not say who makes a call.
    pub delegating_tool: Option<&'static str>,
    /// How many of the units of its `timeout` make a second.
    pub timeout_units_per_second: u32,
    /// Goes after the command of each hook.
    pub command_suffix: &'static str,
    /// Its events that take no context.
    pub silent_events: &'static [&'static str],
    /// Whether this input of a start hook is the agent's, and resumes a session without what hooks had told it.
    pub forgets_on_resuming: fn(&Value) -> bool,
    pub compression: Option<Compression>,
}

/// For an agent that announces every turn as a compaction, and starts no hook after a real one.
pub struct Compression {
    pub event: &'static str,
    /// The summary that stands for the earlier turns, if this part of a transcript has one.
    pub summary_in: fn(&str) -> Option<&str>,
}

/// What most agents call their shell, and their events before a tool and after one that failed.
pub const SHELL: &str = "Bash";
pub const BEFORE_TOOL: &str = "PreToolUse";
pub const AFTER_FAILURE: &str = "PostToolUseFailure";

impl HookDialect {
    /// What most agents speak. It lacks only the tools.
    pub const USUAL: HookDialect = HookDialect {
        event_name: HookEvent::usual_name,
        tools: &[],
        command_events: &[],
        delegating_tool: None,
        timeout_units_per_second: 1,
        command_suffix: "",
        silent_events: &[],
        forgets_on_resuming: |_| false,
        compression: None,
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

pub fn dialects() -> impl Iterator<Item = &'static HookDialect> {
    AGENTS.iter().filter_map(|agent| agent.hook_dialect())
}

/// What a command printed, and how it ended.
#[derive(Debug, PartialEq)]
pub struct CommandResult {
    pub output: String,
    /// `None` if the agent does not say, as Codex does not.
    pub has_failed: Option<bool>,
}

/// The result in the `input` of a tool hook. `None` before the command has run, and if the user stopped it.
pub fn command_result(input: &Value) -> Option<CommandResult> {
    if input["hook_event_name"] == AFTER_FAILURE {
        let output = text_of(&input["error"]);
        return (input["is_interrupt"] != true).then_some(CommandResult { output, has_failed: Some(true) });
    }
    let response = input.get("tool_response")?;
    AGENTS
        .iter()
        .find_map(|agent| agent.command_result(response))
        .or_else(|| Some(CommandResult { output: text_of(response), has_failed: None }))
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
