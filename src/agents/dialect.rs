//! How agents speak to hooks: what they call each event, what they send and take back, and what their tools do.
//!
//! Claude Code's dialect is the usual one. Every other says how it differs, and translates its input into that one.

use serde_json::{Value, json};

use super::content::text_of;
use super::{AGENTS, Agent, Machine, claude, codex};
use crate::transcript::{Access, FileUse};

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
    const ALL: [HookEvent; 7] =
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
    pub const fn usual_name(self) -> &'static str {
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

    /// An entry of [`HookDialect::events`].
    pub(super) const fn as_usual(self) -> (HookEvent, &'static str) {
        (self, self.usual_name())
    }
}

pub struct HookDialect {
    /// What its hooks give as `--agent`. Without that, its input is the usual one or has to be recognised.
    pub flag: Option<&'static str>,
    /// Whether an input is this agent's, for one that runs the hooks of another, or whose own have no flag.
    pub recognises: Option<fn(&Value, &Machine) -> bool>,
    /// The events that are wired, and what the agent calls each.
    pub events: &'static [(HookEvent, &'static str)],
    /// Further events at which the `tool` hook runs, for the shell only.
    pub command_events: &'static [&'static str],
    /// Its events that take no context.
    pub silent_events: &'static [&'static str],
    pub tools: Tools,
    /// The tool that starts a subagent, if the agent has no event for that and does not say who makes a call.
    pub delegating_tool: Option<&'static str>,
    /// How many of the units of its `timeout` make a second.
    pub timeout_units_per_second: u32,
    /// Whether a hook that cannot be started is harmless to it, so that it may tell the user of one of their own.
    pub reports_missing_program: bool,
    /// Gives its input the usual fields.
    pub translate: fn(&mut Value),
    /// The answer that adds a text to the context, at the event with this name.
    pub answer: fn(event: &str, text: &str) -> Value,
    /// Whether it needs `{}` from a hook that has nothing to say.
    pub needs_an_answer: bool,
    /// Whether it shows the user a stop hook's `systemMessage`.
    pub shows_messages: bool,
    /// Whether a context may begin with no start hook that reaches it. The first hook that does then briefs it.
    pub briefs_late: bool,
    /// Whether compaction takes the briefing away, and no start hook follows.
    pub forgets_on_compacting: bool,
    /// Whether a session is resumed without what hooks had told it.
    pub forgets_on_resuming: bool,
    pub compression: Option<Compression>,
}

/// The tools after which the `tool` hook runs.
pub struct Tools {
    pub reading: &'static [&'static str],
    pub changing: &'static [&'static str],
    pub running: &'static [&'static str],
    pub others: &'static [&'static str],
    /// The arguments that name a file. The first that is there counts.
    pub path_arguments: &'static [&'static str],
    pub command_argument: &'static str,
    /// The words before the exit status in a command's result, if that has it.
    pub status_label: Option<&'static str>,
}

/// For an agent that announces every turn as a compaction, and starts no hook after a real one.
pub struct Compression {
    pub event: &'static str,
    /// The summary that stands for the earlier turns, if this part of a transcript has one.
    pub summary_in: fn(&str) -> Option<&str>,
}

/// What most agents call their events before a tool and after one that failed.
pub const BEFORE_TOOL: &str = "PreToolUse";
pub const AFTER_FAILURE: &str = "PostToolUseFailure";

impl HookDialect {
    /// What most agents speak. It lacks only the tools.
    pub const USUAL: HookDialect = HookDialect {
        flag: None,
        recognises: None,
        events: &[
            HookEvent::Start.as_usual(),
            HookEvent::Prompt.as_usual(),
            HookEvent::Tool.as_usual(),
            HookEvent::Subagent.as_usual(),
            HookEvent::Stop.as_usual(),
            HookEvent::Compact.as_usual(),
            HookEvent::End.as_usual(),
        ],
        command_events: &[],
        silent_events: &[],
        tools: Tools::NONE,
        delegating_tool: None,
        timeout_units_per_second: 1,
        reports_missing_program: false,
        translate: |_| {},
        answer: usual_answer,
        needs_an_answer: false,
        shows_messages: true,
        briefs_late: false,
        forgets_on_compacting: false,
        forgets_on_resuming: false,
        compression: None,
    };
}

pub(super) fn usual_answer(event: &str, text: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
}

/// For [`HookDialect::translate`]: gives `input` the field `usual` from the JSON pointer `own`, unless it has one.
pub(super) fn fill(input: &mut Value, usual: &str, own: &str) {
    if (input[usual].is_null() || input[usual] == "")
        && let Some(value) = input.pointer(own)
    {
        input[usual] = value.clone();
    }
}

/// For [`HookDialect::translate`]: parses a `field` that has JSON inside a string.
pub(super) fn unpack(input: &mut Value, field: &str) {
    if let Some(inner) = input[field].as_str().and_then(|text| serde_json::from_str(text).ok()) {
        input[field] = inner;
    }
}

impl Tools {
    pub const NONE: Tools = Tools {
        reading: &[],
        changing: &[],
        running: &[],
        others: &[],
        path_arguments: &[],
        command_argument: "command",
        status_label: None,
    };

    pub(super) fn all(&self) -> Vec<&'static str> {
        [self.reading, self.changing, self.running, self.others].concat()
    }

    /// What a call of one of these tools has done.
    pub(super) fn use_of(&self, tool: &str, arguments: &Value) -> Option<ToolUse> {
        let is_among = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(tool));
        if is_among(self.running) {
            return Some(ToolUse::Shell(arguments[self.command_argument].as_str()?.to_owned()));
        }
        let access = match (is_among(self.reading), is_among(self.changing)) {
            (true, _) => Access::Read,
            (_, true) => Access::Changed,
            _ => return None,
        };
        let mut files = Vec::new();
        self.collect_files(arguments, access, &mut files);
        (!files.is_empty()).then_some(ToolUse::Files(files))
    }

    /// A call names its file, or has a list of edits that each name one, or has a patch.
    fn collect_files(&self, arguments: &Value, access: Access, files: &mut Vec<FileUse>) {
        if let Some(path) = self.path_arguments.iter().find_map(|name| arguments[name].as_str()) {
            files.push(FileUse { path: path.to_owned(), access });
            return;
        }
        match arguments {
            Value::Object(fields) => fields.values().for_each(|inner| self.collect_files(inner, access, files)),
            Value::Array(items) => items.iter().for_each(|inner| self.collect_files(inner, access, files)),
            Value::String(text) => files.extend(codex::patched_files(text)),
            _ => {}
        }
    }

    /// The result in `response`, if that has the label of an exit status.
    pub(super) fn result_in(&self, response: &Value) -> Option<CommandResult> {
        let output = text_of(response);
        let (_, after_label) = output.rsplit_once(self.status_label?)?;
        let digits = after_label.split(|character: char| !character.is_ascii_digit() && character != '-').next()?;
        let status: i64 = digits.parse().ok()?;
        Some(CommandResult { output, has_failed: Some(status != 0) })
    }
}

/// What a call of a tool has done, as far as hooks care.
#[derive(Debug, PartialEq)]
pub enum ToolUse {
    Files(Vec<FileUse>),
    /// It ran this command, which may have read the files that it names.
    Shell(String),
    EnteredWorktree,
}

/// What a command printed, and how it ended.
#[derive(Debug, PartialEq)]
pub struct CommandResult {
    pub output: String,
    /// `None` if the agent does not say, as Codex does not.
    pub has_failed: Option<bool>,
}

/// The agent that runs a hook.
#[derive(Clone, Copy)]
pub struct Speaker {
    agent: &'static dyn Agent,
    pub dialect: &'static HookDialect,
}

impl Speaker {
    /// `None` for an agent without hooks.
    pub fn of(agent: &'static dyn Agent) -> Option<Self> {
        Some(Self { agent, dialect: agent.hook_dialect()? })
    }

    /// Who has sent `input` to a hook that was wired for the agent `flagged`, or has no flag.
    ///
    /// Cursor, Copilot CLI and VS Code run Claude Code's hooks too, and VS Code runs Copilot's.
    pub fn behind(flagged: Option<Speaker>, input: &Value, machine: &Machine) -> Self {
        if let Some(speaker) = flagged.filter(|speaker| speaker.dialect.recognises.is_none()) {
            return speaker;
        }
        // Those that are later in the list have the more telling signs.
        let mut speakers = AGENTS.iter().rev().filter_map(|agent| Self::of(*agent));
        let recognised = speakers.find(|speaker| {
            let may_run_it = flagged.is_none() || speaker.dialect.flag.is_some();
            may_run_it && speaker.dialect.recognises.is_some_and(|recognises| recognises(input, machine))
        });
        recognised.or(flagged).unwrap_or(Self { agent: &claude::Claude, dialect: &claude::HOOKS })
    }

    /// The agents whose tools a call may be of. A hook without a flag may be any one's, so each is asked in turn.
    fn candidates(self) -> impl Iterator<Item = &'static dyn Agent> {
        let flag_of = |agent: &dyn Agent| agent.hook_dialect().and_then(|dialect| dialect.flag);
        AGENTS.iter().copied().filter(move |agent| flag_of(*agent) == flag_of(self.agent))
    }

    pub fn tool_use(self, tool: &str, arguments: &Value) -> Option<ToolUse> {
        self.candidates().find_map(|agent| agent.tool_use(tool, arguments))
    }

    /// The result in the `input` of a tool hook. `None` before the command has run, and if the user stopped it.
    pub fn command_result(self, input: &Value) -> Option<CommandResult> {
        if input["hook_event_name"] == AFTER_FAILURE {
            let output = text_of(&input["error"]);
            return (input["is_interrupt"] != true).then_some(CommandResult { output, has_failed: Some(true) });
        }
        let response = input.get("tool_response")?;
        self.candidates()
            .find_map(|agent| agent.command_result(response))
            .or_else(|| Some(CommandResult { output: text_of(response), has_failed: None }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn speaker(name: &str) -> Speaker {
        Speaker::of(crate::agents::named(name).unwrap()).unwrap()
    }

    fn touches(access: Access) -> Option<ToolUse> {
        Some(ToolUse::Files(vec![FileUse { path: "a.rs".to_owned(), access }]))
    }

    #[test]
    fn without_a_flag_each_agents_tools_are_understood_and_others_are_guessed_at() {
        let tool_use = |tool, arguments| speaker("claude").tool_use(tool, &arguments);
        assert_eq!(tool_use("NotebookEdit", json!({"notebook_path": "a.rs"})), touches(Access::Changed));
        assert_eq!(tool_use("read_file", json!({"absolute_path": "a.rs"})), touches(Access::Read));
        assert_eq!(tool_use("apply_patch", json!({"command": "*** Add File: a.rs"})), touches(Access::Changed));
        assert_eq!(tool_use("ReadSource", json!({"file_path": "a.rs"})), touches(Access::Read));
        assert_eq!(tool_use("Bash", json!({"command": "cat a.rs"})), Some(ToolUse::Shell("cat a.rs".into())));
        assert_eq!(tool_use("WebSearch", json!({"query": "a.rs"})), None);
    }

    #[test]
    fn a_named_agents_files_are_found_in_lists_and_patches_and_nothing_is_guessed() {
        let tool_use = |tool, arguments| speaker("vscode").tool_use(tool, &arguments);
        let edits = json!({"replacements": [{"filePath": "a.rs", "newString": "*** Add File: b.rs"}]});
        assert_eq!(tool_use("multi_replace_string_in_file", edits), touches(Access::Changed));
        assert_eq!(tool_use("apply_patch", json!({"input": "*** Update File: a.rs"})), touches(Access::Changed));
        assert_eq!(tool_use("memory", json!({"command": "view", "file_path": "a.rs"})), None);
    }

    #[test]
    fn the_last_exit_status_in_a_result_counts() {
        let tools = Tools { status_label: Some("exit code "), ..Tools::NONE };
        let has_failed = |text: &str| tools.result_in(&json!(text)).and_then(|result| result.has_failed);
        assert_eq!(has_failed("saw exit code 2\n<exit code 0>"), Some(false));
        assert_eq!(has_failed("<exit code -1>"), Some(true));
        assert_eq!(has_failed("still running"), None);
    }
}
