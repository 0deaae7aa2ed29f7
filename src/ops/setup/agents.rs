//! Where each agent keeps its settings, and what `brain` puts there.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::ops::Project;
use crate::text::shell_word;

pub const AGENTS: [&str; 4] = ["claude", "codex", "gemini", "cursor"];

/// One thing that `brain` adds to one file.
#[derive(Debug, Clone, PartialEq)]
pub enum Piece {
    /// The group of hooks for each of the agent's events.
    Hooks(Vec<(&'static str, Value)>),
    Server(Value),
    /// A table for Codex's `config.toml`.
    ServerTable(String),
    Skill,
    Instructions,
}

impl Piece {
    pub fn name(&self) -> &'static str {
        match self {
            Piece::Hooks(_) => "hooks",
            Piece::Server(_) | Piece::ServerTable(_) => "MCP server",
            Piece::Skill => "skill",
            Piece::Instructions => "instructions",
        }
    }
}

/// The agent's folder for this user.
pub fn user_folder(project: &Project, agent: &str) -> Option<PathBuf> {
    let env = &project.env;
    match agent {
        "claude" => env.agents.claude.first().cloned(),
        "codex" => env.agents.codex.first().cloned(),
        "gemini" => env.agents.gemini.first().cloned(),
        _ => Some(env.user_home.as_ref()?.join(".cursor")),
    }
}

/// The agents that have a folder for this user or in this project.
pub fn detected(project: &Project) -> Vec<&'static str> {
    let exists = |agent: &&str| {
        user_folder(project, agent).is_some_and(|folder| folder.is_dir())
            || project.workspace.root.join(format!(".{agent}")).is_dir()
    };
    AGENTS.into_iter().filter(exists).collect()
}

/// A project's files are committed, so they name the program without this machine's path.
pub fn pieces(project: &Project, agent: &str, for_project: bool) -> Vec<(PathBuf, Piece)> {
    let (env, root) = (&project.env, &project.workspace.root);
    let (Some(home), Some(user_folder)) = (&env.user_home, user_folder(project, agent)) else { return Vec::new() };
    let (base, folder) = if for_project { (root, root.join(format!(".{agent}"))) } else { (home, user_folder) };
    let program = if for_project { "brain".into() } else { crate::repo::files::slashed(&env.program) };
    let server = json!({"command": program, "args": ["mcp"]});
    let shared_skill = (base.join(".agents/skills/brain/SKILL.md"), Piece::Skill);
    match agent {
        "claude" => {
            // `.claude.json` lies beside the default folder, but inside one that was moved.
            let servers = if for_project {
                root.join(".mcp.json")
            } else if folder == home.join(".claude") {
                home.join(".claude.json")
            } else {
                folder.join(".claude.json")
            };
            vec![
                (folder.join("settings.json"), hooks(agent, &program)),
                (servers, Piece::Server(server)),
                (folder.join("skills/brain/SKILL.md"), Piece::Skill),
            ]
        }
        "codex" => {
            // Codex passes a server only the variables that are named.
            let variables = json!([
                "BRAIN_HOME",
                "CLAUDE_CONFIG_DIR",
                "CODEX_HOME",
                "GEMINI_CLI_HOME",
                "XDG_CONFIG_HOME",
                "XDG_DATA_HOME"
            ]);
            let table = format!(
                "[mcp_servers.brain]\ncommand = {}\nargs = [\"mcp\"]\nenv_vars = {variables}\n",
                json!(program)
            );
            vec![
                (folder.join("hooks.json"), hooks(agent, &program)),
                (folder.join("config.toml"), Piece::ServerTable(table)),
                shared_skill,
            ]
        }
        "gemini" => vec![
            (folder.join("settings.json"), hooks(agent, &program)),
            (folder.join("settings.json"), Piece::Server(server)),
            shared_skill,
        ],
        _ => vec![
            (
                folder.join("mcp.json"),
                Piece::Server(json!({"command": program, "args": ["-C", "${workspaceFolder}", "mcp"]})),
            ),
            shared_skill,
        ],
    }
}

fn hooks(agent: &str, program: &str) -> Piece {
    let (events, file_tools) = match agent {
        "gemini" => {
            (["SessionStart", "BeforeAgent", "AfterTool", "PreCompress", "SessionEnd"], "read_file|write_file|replace")
        }
        "codex" => {
            (["SessionStart", "UserPromptSubmit", "PostToolUse", "PreCompact", "SessionEnd"], "Bash|apply_patch")
        }
        _ => (
            ["SessionStart", "UserPromptSubmit", "PostToolUse", "PreCompact", "SessionEnd"],
            "Read|Edit|Write|MultiEdit|NotebookEdit",
        ),
    };
    // Gemini counts in milliseconds, and takes a missing program for a denial.
    let (unit, guard) =
        if agent == "gemini" { (1000, if cfg!(unix) { " 2>/dev/null || true" } else { "" }) } else { (1, "") };
    let group = |name: &str| {
        let hooks = json!([{"type": "command", "command": format!("{} hook {name}{guard}", shell_word(program)), "timeout": unit * if name == "end" { 3 } else { 10 }}]);
        if name == "tool" { json!({"matcher": file_tools, "hooks": hooks}) } else { json!({"hooks": hooks}) }
    };
    Piece::Hooks(events.into_iter().zip(crate::ops::agent::hooks::EVENTS.map(group)).collect())
}

/// Whether a hook or server runs `brain`, from whichever folder.
pub fn is_ours(entry: &Value) -> bool {
    let command = entry["command"].as_str().unwrap_or_default();
    let program = command
        .split_once(" hook ")
        .map_or(command, |(program, _)| program)
        .trim_matches('\'')
        .trim_end_matches(".exe");
    program.rsplit(['/', '\\']).next() == Some("brain")
        && (command.contains(" hook ") || entry["args"].as_array().is_some_and(|args| args.contains(&json!("mcp"))))
}
