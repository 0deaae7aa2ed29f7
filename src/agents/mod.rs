//! The coding agents that `brain` knows. Each has a folder here with all that is particular to it, and a line in
//! [`AGENTS`].
//!
//! An agent implements [`Agent`], and [`Transcripts`] too if its history can be read. The files beside this one are
//! what the agents share. Nothing here writes a file: a set-up is data, which `setup` carries out.

mod antigravity;
mod claude;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod droid;
mod gemini;
mod generic;
mod kilo;
mod kimi;
mod opencode;
mod pi;
mod qwen;
mod roo;
mod vscode;

pub mod checkpoint;
mod content;
pub mod database;
pub mod dialect;
pub mod discover;
mod editor;
pub mod headless;
#[cfg(test)]
pub(crate) mod in_database;
mod jsonl;
pub mod memories;
pub mod reader;
mod rewritten;
mod side_file;
mod sink;
mod tools;
mod transcripts;
pub mod wiring;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use cursor::history::stand_ins::StandIns;
use dialect::{HookDialect, ToolUse};
use serde_json::{Map, Value};
pub use sink::ImportedSession;
pub use transcripts::{Format, SessionOpening, Sessions, Transcripts};
use wiring::{Placement, Site};

/// Where several agents could answer a question, the first one does. The generic one guesses, so it stays last.
pub static AGENTS: &[&dyn Agent] = &[
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &cursor::Cursor,
    &vscode::VsCode,
    &copilot::Copilot,
    &opencode::OpenCode,
    &kilo::Kilo,
    &cline::Cline,
    &roo::Roo,
    &pi::Pi,
    &antigravity::Antigravity,
    &qwen::Qwen,
    &kimi::Kimi,
    &droid::Droid,
    // Add an agent above this line.
    &generic::Generic,
];

/// The file of instructions that most agents read.
pub const COMMON_INSTRUCTIONS: &str = "AGENTS.md";

/// Deeper than subagents nest. It also ends a loop of parents.
const DEEPEST_SUBAGENT: usize = 16;

/// The session that the person started: `session` itself, or the last of its parents.
fn topmost<T>(mut session: T, parent_of: impl Fn(&T) -> Option<T>) -> T {
    for _ in 0..DEEPEST_SUBAGENT {
        let Some(parent) = parent_of(&session) else { break };
        session = parent;
    }
    session
}

/// What `brain` knows of one agent. The defaults suit an agent that lacks the feature.
pub trait Agent: Sync {
    /// What users type, and what its sessions are stored under.
    fn name(&self) -> &'static str;

    /// Its own folders for this user, such as `~/.claude`. The first is the one that it uses today.
    fn folders(&self, machine: &Machine) -> Vec<PathBuf>;

    /// The environment variable that moves its folders.
    fn folder_variable(&self) -> Option<&'static str> {
        None
    }

    /// The environment variable in which it gives the session's id to the commands that it runs.
    fn session_variable(&self) -> Option<&'static str> {
        None
    }

    /// The environment variable in which it gives the project's folder to an MCP server.
    fn project_variable(&self) -> Option<&'static str> {
        None
    }

    /// The command that continues a session, when the session's id is added to it.
    fn resume_command(&self) -> Option<&'static str> {
        None
    }

    /// The files of instructions that it looks for in a project. It reads the first that is there.
    fn instructions_files(&self) -> &'static [&'static str] {
        &[COMMON_INSTRUCTIONS]
    }

    /// Its files in a project that the `sources` setting has by default.
    fn default_sources(&self) -> &'static [&'static str] {
        &[]
    }

    /// How to find and read its history.
    fn format(&self) -> Option<Format> {
        None
    }

    /// The files in which it keeps what it has learned of a project, or the project's rules.
    fn memories(&self, _locator: &memories::MemoryLocator) -> memories::Located {
        memories::Located::default()
    }

    /// Its folder of settings for this user.
    fn settings_folder(&self, machine: &Machine) -> Option<PathBuf> {
        self.folders(machine).into_iter().next()
    }

    /// Whether this user has it.
    fn is_installed(&self, machine: &Machine) -> bool {
        self.settings_folder(machine).is_some_and(|folder| folder.is_dir())
    }

    /// Its folder of settings in a project, such as `.claude`. `setup` offers only the agents that have one.
    fn project_folder(&self) -> Option<&'static str> {
        None
    }

    /// What `setup` adds to which of its files.
    fn wiring(&self, _site: &Site) -> Vec<Placement> {
        Vec::new()
    }

    /// What the user still has to do after `setup`.
    fn note_after_setup(&self) -> Option<&'static str> {
        None
    }

    fn hook_dialect(&self) -> Option<&'static HookDialect> {
        None
    }

    /// What a call that a hook reports has done. `None` if it is not one of this agent's tools.
    fn tool_use(&self, tool: &str, arguments: &Value) -> Option<ToolUse> {
        self.hook_dialect()?.tools.use_of(tool, arguments)
    }

    /// What a hook's `tool_response` says of a command, if it has this agent's shape.
    fn command_result(&self, response: &Value) -> Option<dialect::CommandResult> {
        self.hook_dialect()?.tools.result_in(response)
    }

    /// The id of the session, if it gives that in the `_meta` of each MCP call.
    fn session_in_call<'a>(&self, _meta: &'a Map<String, Value>) -> Option<&'a str> {
        None
    }

    /// How to have its program answer one prompt.
    fn headless(&self) -> Option<headless::Prepare> {
        None
    }

    /// How an MCP tool tells it to ask the person before each call.
    fn consent_key(&self) -> Option<&'static ConsentKey> {
        None
    }
}

/// A key in an MCP tool's `_meta` that makes one client ask before each call.
pub struct ConsentKey {
    pub key: &'static str,
    /// What the client calls itself when it connects.
    pub client_name: &'static str,
    /// The first version of the client that heeds the key.
    pub since_version: [u32; 3],
}

/// The agent's session in which a process runs.
#[derive(Debug, Clone, PartialEq)]
pub struct RunningSession {
    pub agent: &'static str,
    pub id: String,
}

/// What an agent's folders depend on.
pub struct Machine<'a> {
    pub home: Option<&'a Path>,
    /// Looks up an environment variable.
    pub variables: &'a dyn Fn(&str) -> Option<OsString>,
}

impl<'a> Machine<'a> {
    pub fn of_this_process(home: Option<&'a Path>) -> Self {
        Self { home, variables: &|name| std::env::var_os(name) }
    }

    /// An empty variable counts as not set.
    fn path_in(&self, variable: &str) -> Option<PathBuf> {
        (self.variables)(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
    }

    fn text_in(&self, variable: &str) -> Option<String> {
        self.path_in(variable)?.into_os_string().into_string().ok()
    }

    fn in_home(&self, name: &str) -> Option<PathBuf> {
        self.home.map(|home| home.join(name))
    }

    /// Where the editor `app`, such as `Code` or `Cursor`, keeps this user's settings and state.
    fn editor_folder(&self, app: &str) -> Option<PathBuf> {
        let base = if cfg!(windows) {
            self.path_in("APPDATA").or(self.in_home("AppData/Roaming"))
        } else if cfg!(target_os = "macos") {
            self.in_home("Library/Application Support")
        } else {
            self.path_in("XDG_CONFIG_HOME").or(self.in_home(".config"))
        };
        Some(base?.join(app).join("User"))
    }

    /// The session that runs this process, if its agent says so.
    pub fn running_session(&self) -> Option<RunningSession> {
        AGENTS.iter().find_map(|agent| {
            Some(RunningSession { agent: agent.name(), id: self.text_in(agent.session_variable()?)? })
        })
    }

    /// The folder of the project for which an agent started this process as its MCP server.
    pub fn served_project(&self) -> Option<PathBuf> {
        AGENTS.iter().find_map(|agent| self.path_in(agent.project_variable()?))
    }
}

pub fn named(name: &str) -> Option<&'static dyn Agent> {
    AGENTS.iter().copied().find(|agent| agent.name() == name)
}

/// The agents that `setup` can wire.
pub fn with_setup() -> impl Iterator<Item = &'static dyn Agent> {
    AGENTS.iter().copied().filter(|agent| agent.project_folder().is_some())
}

/// The agents whose programs `review --with` can run.
pub fn with_headless() -> impl Iterator<Item = &'static dyn Agent> {
    AGENTS.iter().copied().filter(|agent| agent.headless().is_some())
}

/// The command that continues the session `id` in its agent.
pub fn resume_command(agent: &str, id: &str) -> Option<String> {
    Some(format!("{} {}", named(agent)?.resume_command()?, crate::text::shell_word(id)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folders(agent: &str, variables: &[(&str, &str)]) -> Vec<PathBuf> {
        let lookup = |name: &str| variables.iter().find(|(own, _)| *own == name).map(|(_, value)| value.into());
        named(agent).unwrap().folders(&Machine { home: Some(Path::new("/home/dev")), variables: &lookup })
    }

    #[test]
    fn variables_move_an_agents_folders_unless_they_are_empty() {
        assert_eq!(folders("claude", &[]), ["/home/dev/.claude", "/home/dev/.config/claude"].map(PathBuf::from));
        assert_eq!(folders("claude", &[("CLAUDE_CONFIG_DIR", "/a, /b")]), ["/a", "/b"].map(PathBuf::from));
        assert_eq!(folders("codex", &[("CODEX_HOME", "")]), [PathBuf::from("/home/dev/.codex")]);
        assert_eq!(
            folders("gemini", &[("GEMINI_CLI_HOME", "/g")]),
            ["/g/.gemini", "/g/.cache/.gemini"].map(PathBuf::from)
        );
    }

    #[test]
    fn the_running_agent_is_known_by_its_variable() {
        let lookup = |name: &str| (name == "CODEX_THREAD_ID").then(|| "t1".into());
        let machine = Machine { home: None, variables: &lookup };
        assert_eq!(machine.running_session(), Some(RunningSession { agent: "codex", id: "t1".to_owned() }));
        assert_eq!(resume_command("codex", "t1").as_deref(), Some("codex resume t1"));
    }

    #[test]
    fn no_two_agents_have_one_name() {
        let names: std::collections::HashSet<&str> = AGENTS.iter().map(|agent| agent.name()).collect();
        assert_eq!(names.len(), AGENTS.len());
    }
}
