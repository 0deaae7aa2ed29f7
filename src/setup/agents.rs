//! Where each agent keeps its settings, and what `brain` puts there.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::error::Result;
use crate::files::confine;
use crate::project::Project;
use crate::text::shell_word;

pub const AGENTS: [&str; 4] = ["claude", "codex", "gemini", "cursor"];

/// The tools of Claude Code after which the `tool` hook runs. Beyond those for files, it hears at once that the
/// session has changed worktree, and between a preview and its save it hears of a move made in the shell.
const CLAUDE_TOOLS: &str = "Read|Edit|Write|MultiEdit|NotebookEdit|EnterWorktree|ExitWorktree|mcp__brain__preview_save";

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

/// A file that `setup` edits. If it is a link, the file behind it is edited, so that it stays linked.
#[derive(Debug, Clone)]
pub struct Target {
    pub path: PathBuf,
    /// Where it really is, or why the link is not followed.
    pub real: Result<PathBuf>,
}

impl Target {
    /// The user's own links, as to a dotfiles repository, may lead anywhere.
    fn of_user(path: PathBuf) -> Self {
        Self { real: confine::resolve_trusted(&path), path }
    }

    pub fn in_project(project: &Project, path: PathBuf) -> Self {
        Self { real: project.workspace.boundary().resolve(&path), path }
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
        let in_project = project.workspace.root.join(format!(".{agent}")).symlink_metadata();
        user_folder(project, agent).is_some_and(|folder| folder.is_dir())
            || in_project.is_ok_and(|found| !found.is_file())
    };
    AGENTS.into_iter().filter(exists).collect()
}

/// What `agent` needs, and the file that each piece goes in.
pub fn pieces(project: &Project, agent: &str, for_project: bool) -> Vec<(Target, Piece)> {
    let target = |path| if for_project { Target::in_project(project, path) } else { Target::of_user(path) };
    pieces_by_path(project, agent, for_project).into_iter().map(|(path, piece)| (target(path), piece)).collect()
}

/// A project's files are committed, so they name the program without this machine's path.
fn pieces_by_path(project: &Project, agent: &str, for_project: bool) -> Vec<(PathBuf, Piece)> {
    let (env, root) = (&project.env, &project.workspace.root);
    let (Some(home), Some(user_folder)) = (&env.user_home, user_folder(project, agent)) else { return Vec::new() };
    let (base, folder) = if for_project { (root, root.join(format!(".{agent}"))) } else { (home, user_folder) };
    let program = if for_project { "brain".into() } else { crate::files::slashed(&env.program) };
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
        _ => (["SessionStart", "UserPromptSubmit", "PostToolUse", "PreCompact", "SessionEnd"], CLAUDE_TOOLS),
    };
    // Gemini counts in milliseconds, and takes a missing program for a denial.
    let (unit, guard) =
        if agent == "gemini" { (1000, if cfg!(unix) { " 2>/dev/null || true" } else { "" }) } else { (1, "") };
    let group = |name: &str| {
        let hooks = json!([{"type": "command", "command": format!("{} hook {name}{guard}", shell_word(program)), "timeout": unit * if name == "end" { 3 } else { 10 }}]);
        if name == "tool" { json!({"matcher": file_tools, "hooks": hooks}) } else { json!({"hooks": hooks}) }
    };
    Piece::Hooks(events.into_iter().zip(crate::hooks::EVENTS.map(group)).collect())
}

/// Whether the installed group of hooks runs the command of `wanted`, for all of its tools.
pub fn does_the_work_of(installed: &Value, wanted: &Value) -> bool {
    let command = &wanted["hooks"][0]["command"];
    let runs_command = installed["hooks"].as_array().into_iter().flatten().any(|hook| hook["command"] == *command);
    let has_tools = match (installed["matcher"].as_str(), wanted["matcher"].as_str()) {
        (None | Some("" | "*" | ".*"), _) | (_, None) => true,
        (Some(installed), Some(wanted)) => wanted.split('|').all(|tool| installed.split('|').any(|own| own == tool)),
    };
    runs_command && has_tools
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
