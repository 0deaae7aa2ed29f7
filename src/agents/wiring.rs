//! An agent's set-up as plain data: which piece goes in which file.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::dialect::{HookDialect, HookEvent, SHELL};
use crate::text::shell_word;

/// How long an agent is told to wait for a hook, which itself gives up sooner.
const TIMEOUT_SECONDS: u32 = 10;
/// The end hook holds up the agent's exit.
const END_TIMEOUT_SECONDS: u32 = 3;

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
}

/// One piece, and the file that it goes in.
pub struct Placement {
    pub path: PathBuf,
    pub piece: Piece,
}

/// One thing that `brain` adds to a file.
#[derive(Debug, Clone, PartialEq)]
pub enum Piece {
    /// Entries under `hooks` in a JSON file.
    Hooks(Vec<HookGroup>),
    /// The entry under `mcpServers` in a JSON file.
    JsonServer(Value),
    TomlServer(TomlServer),
    Skill,
    Instructions,
}

#[derive(Debug, Clone, PartialEq)]
pub struct HookGroup {
    /// As the agent calls it.
    pub event: &'static str,
    pub entry: Value,
}

/// The table under `mcp_servers` in a TOML file.
#[derive(Debug, Clone, PartialEq)]
pub struct TomlServer {
    pub program: String,
    /// The environment variables that the agent is to pass on.
    pub variables: Vec<&'static str>,
    /// The agent's own command for adding it, for a file to which no table can be added.
    pub fallback_command: &'static str,
}

impl Piece {
    pub fn name(&self) -> &'static str {
        match self {
            Piece::Hooks(_) => "hooks",
            Piece::JsonServer(_) | Piece::TomlServer(_) => "MCP server",
            Piece::Skill => "skill",
            Piece::Instructions => "instructions",
        }
    }

    pub fn is_server(&self) -> bool {
        matches!(self, Piece::JsonServer(_) | Piece::TomlServer(_))
    }
}

impl Site<'_> {
    /// The MCP server, as most agents' settings have it.
    pub(super) fn server(&self) -> Piece {
        Piece::JsonServer(json!({"command": self.program, "args": ["mcp"]}))
    }

    /// The skill, in the place that several agents read.
    pub(super) fn shared_skill(&self) -> Placement {
        Placement { path: self.base.join(".agents/skills/brain/SKILL.md"), piece: Piece::Skill }
    }

    /// A hook for each event.
    pub(super) fn hooks(&self, dialect: &HookDialect) -> Piece {
        let mut groups = Vec::new();
        for event in HookEvent::ALL {
            let command = format!("{} hook {}{}", shell_word(self.program), event.name(), dialect.command_suffix);
            let seconds = if event == HookEvent::End { END_TIMEOUT_SECONDS } else { TIMEOUT_SECONDS };
            let timeout = seconds * dialect.timeout_units_per_second;
            let hooks = json!([{"type": "command", "command": command, "timeout": timeout}]);
            let entry = match (event, dialect.delegating_tool) {
                (HookEvent::Tool, _) => json!({"matcher": dialect.tools.join("|"), "hooks": hooks}),
                (HookEvent::Subagent, Some(tool)) => json!({"matcher": tool, "hooks": hooks}),
                _ => json!({"hooks": hooks}),
            };
            groups.push(HookGroup { event: (dialect.event_name)(event), entry });
            if event == HookEvent::Tool {
                let for_shell = |event| HookGroup { event, entry: json!({"matcher": SHELL, "hooks": hooks}) };
                groups.extend(dialect.command_events.iter().copied().map(for_shell));
            }
        }
        Piece::Hooks(groups)
    }
}
