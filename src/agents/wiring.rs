//! An agent's set-up as plain data: which piece goes in which file.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Machine;
use super::dialect::{HookDialect, HookEvent};
use crate::text::shell_word;

/// How long an agent is told to wait for a hook, which itself gives up sooner.
const TIMEOUT_SECONDS: u32 = 10;
/// The end hook holds up the agent's exit.
const END_TIMEOUT_SECONDS: u32 = 3;
/// Keeps a hook silent where `brain` is not installed. The shells of Windows have no such words in common.
const OR_NOTHING: &str = if cfg!(unix) { " 2>/dev/null || true" } else { "" };

/// A file with these words is `brain`'s own, to replace and to delete.
pub const FILE_MARK: &str = "Written by `brain setup`";
const SKILL: &str = include_str!("../../templates/SKILL.md");
/// What the plugins share. It takes the place of the line with which each imports it.
const PLUGIN_CALL: &str = include_str!("../../templates/plugins/hook.js");
const PLUGIN_IMPORT: &str = "from \"./hook.js\";";

/// Whose settings are meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SettingsLevel {
    User,
    /// The project's, which are committed.
    Project,
}

/// Where an agent is being set up.
pub struct Site<'a> {
    pub level: SettingsLevel,
    /// The user's home, or the project's root.
    pub base: &'a Path,
    /// The agent's folder of settings for this level.
    pub folder: &'a Path,
    /// How the settings name `brain`.
    pub program: &'a str,
    pub machine: &'a Machine<'a>,
    /// The environment variables that hold the keys of the user's endpoints.
    pub key_variables: &'a [String],
}

/// One piece, and the file that it goes in.
pub struct Placement {
    pub path: PathBuf,
    pub piece: Piece,
    /// Whether the piece is left out where there is no such file.
    pub needs_the_file: bool,
}

/// One thing that `brain` adds to a file.
#[derive(Debug, Clone, PartialEq)]
pub enum Piece {
    /// Entries in a JSON file, each in the list of its event.
    Hooks(JsonPlace, Vec<HookEntry>),
    /// The entry called `brain` in a JSON file.
    JsonServer(JsonPlace, Value),
    /// `[[hooks]]` tables in a TOML file.
    TomlHooks(Vec<Hook>),
    TomlServer(TomlServer),
    /// The whole text of a script or plugin that runs the hooks.
    HookFile(String),
    /// The whole text of the skill.
    Skill(&'static str),
    Instructions,
}

/// The object of a JSON file that takes `brain`'s entries.
#[derive(Debug, Clone, PartialEq)]
pub struct JsonPlace {
    pub path: &'static [&'static str],
    /// The member that a new file has to start with, such as its version.
    pub opening: Option<(&'static str, Value)>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct HookEntry {
    /// As the agent calls it.
    pub event: &'static str,
    pub entry: Value,
}

/// One hook, before it is put in the shape of an agent's settings.
#[derive(Debug, Clone, PartialEq)]
pub struct Hook {
    /// As the agent calls it.
    pub event: &'static str,
    /// What follows the program's name.
    pub arguments: String,
    /// For the system's shell.
    pub command: String,
    /// In the agent's units.
    pub timeout: u32,
    /// The tools that it is for, with `|` between them.
    pub matcher: Option<String>,
}

/// The table under `mcp_servers` in a TOML file.
#[derive(Debug, Clone, PartialEq)]
pub struct TomlServer {
    pub program: String,
    /// The environment variables that the agent is to pass on.
    pub variables: Vec<String>,
    /// The agent's own command for adding it, for a file to which no table can be added.
    pub fallback_command: &'static str,
}

impl Piece {
    pub fn name(&self) -> &'static str {
        match self {
            Piece::Hooks(..) | Piece::TomlHooks(_) | Piece::HookFile(_) => "hooks",
            Piece::JsonServer(..) | Piece::TomlServer(_) => "MCP server",
            Piece::Skill(_) => "skill",
            Piece::Instructions => "instructions",
        }
    }

    pub fn at(self, path: PathBuf) -> Placement {
        Placement { path, piece: self, needs_the_file: false }
    }

    /// The skill, in the folder `skills` of `folder`.
    pub(super) fn skill_in(folder: &Path) -> Placement {
        Piece::Skill(SKILL).at(folder.join("skills/brain/SKILL.md"))
    }

    /// An MCP server, in the place where most agents have them.
    pub(super) fn server(entry: Value) -> Piece {
        Piece::JsonServer(JsonPlace::at(&["mcpServers"]), entry)
    }
}

impl JsonPlace {
    pub(super) fn at(path: &'static [&'static str]) -> Self {
        Self { path, opening: None }
    }

    /// Where Cursor and Copilot have their hooks.
    pub(super) fn versioned_hooks() -> Self {
        Self { path: &["hooks"], opening: Some(("version", json!(1))) }
    }
}

impl Hook {
    /// The entry of most agents: a group of one.
    pub(super) fn as_group(&self) -> HookEntry {
        self.entry(json!({"hooks": [{"type": "command", "command": self.command, "timeout": self.timeout}]}))
    }

    /// The entry of agents that have no groups.
    pub(super) fn as_flat(&self) -> HookEntry {
        self.entry(json!({"type": "command", "command": self.command, "timeout": self.timeout}))
    }

    /// An entry with `fields`, after the matcher if there is one.
    pub(super) fn entry(&self, mut fields: Value) -> HookEntry {
        if let (Some(matcher), Some(object)) = (&self.matcher, fields.as_object_mut()) {
            object.shift_insert(0, "matcher".to_owned(), json!(matcher));
        }
        HookEntry { event: self.event, entry: fields }
    }
}

impl Site<'_> {
    pub(super) fn is_for_user(&self) -> bool {
        self.level == SettingsLevel::User
    }

    /// The entry of the MCP server, as most agents' settings have it. `more` is added to it.
    pub(super) fn server(&self, more: Value) -> Value {
        let mut entry = json!({"command": self.program, "args": ["mcp"]});
        for (name, value) in more.as_object().into_iter().flatten() {
            entry[name] = value.clone();
        }
        entry
    }

    /// The same, for an agent that hands a server only the variables that its entry names. `reference` is how that
    /// agent writes the value of the variable `NAME`. The key itself is never written.
    pub(super) fn server_with_keys(&self, reference: &str, more: Value) -> Value {
        let mut entry = self.server(more);
        for name in self.key_variables {
            entry["env"][name] = json!(reference.replace("NAME", name));
        }
        entry
    }

    /// The skill, in the place that several agents read.
    pub(super) fn shared_skill(&self) -> Placement {
        Piece::skill_in(&self.base.join(".agents"))
    }

    /// The hooks of `dialect`, in the shape and the place that most agents have.
    pub(super) fn usual_hooks(&self, dialect: &HookDialect) -> Piece {
        Piece::Hooks(JsonPlace::at(&["hooks"]), self.hooks(dialect).iter().map(Hook::as_group).collect())
    }

    /// A hook for each event of `dialect`.
    pub(super) fn hooks(&self, dialect: &HookDialect) -> Vec<Hook> {
        let flag = dialect.flag.map(|agent| format!(" --agent {agent}")).unwrap_or_default();
        let suffix = if self.is_for_user() && dialect.reports_missing_program { "" } else { OR_NOTHING };
        let mut hooks = Vec::new();
        for &(event, name) in dialect.events {
            let arguments = format!("hook {}{flag}", event.name());
            let seconds = if event == HookEvent::End { END_TIMEOUT_SECONDS } else { TIMEOUT_SECONDS };
            let matcher = match event {
                HookEvent::Tool => Some(dialect.tools.all().join("|")),
                HookEvent::Subagent => dialect.delegating_tool.map(str::to_owned),
                _ => None,
            };
            let hook = Hook {
                event: name,
                command: format!("{} {arguments}{suffix}", shell_word(self.program)),
                arguments,
                timeout: seconds * dialect.timeout_units_per_second,
                matcher,
            };
            hooks.push(hook.clone());
            if event == HookEvent::Tool {
                let matcher = Some(dialect.tools.running.join("|"));
                let for_shell = |&event| Hook { event, matcher: matcher.clone(), ..hook.clone() };
                hooks.extend(dialect.command_events.iter().map(for_shell));
            }
        }
        hooks
    }

    /// The command of `hook` for PowerShell. It is silent where `brain` is not installed.
    pub(super) fn in_powershell(&self, hook: &Hook) -> String {
        format!("try {{ & '{}' {} }} catch {{}}; exit 0", self.program.replace('\'', "''"), hook.arguments)
    }

    /// A JavaScript plugin for `agent`, as one file.
    pub(super) fn plugin(&self, agent: &str, template: &str) -> Piece {
        // A JSON string is a JavaScript string. The program goes in last, so that nothing in its path is replaced.
        let call = PLUGIN_CALL.replace("\nexport ", "\n").replacen("\"AGENT\"", &json!(agent).to_string(), 1).replacen(
            "\"PROGRAM\"",
            &json!(self.program).to_string(),
            1,
        );
        let lines = template.lines().map(|line| if line.ends_with(PLUGIN_IMPORT) { call.trim_end() } else { line });
        let text = lines.collect::<Vec<_>>().join("\n");
        Piece::HookFile(format!("// {FILE_MARK}, which replaces this file while this line is in it.\n{text}\n"))
    }
}
