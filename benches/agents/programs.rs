//! The agents' programs: how each is started, and what it is known not to do.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::calls::{self, Calls, Files};
use crate::sandbox::Sandbox;
use crate::script::{Text, Turn};
use crate::settings::{self, Settings};

/// Only ends a program that hangs.
const TIME_LIMIT: Duration = Duration::from_secs(180);

pub struct Program {
    pub name: &'static str,
    /// Its name in `brain`.
    pub agent: &'static str,
    /// From `.ci/agents/`.
    pub executable: &'static str,
    pub model: &'static str,
    pub settings: fn(&mut Settings),
    pub calls: fn(&Files) -> Calls,
    pub calls_in_xml: bool,
    /// The arguments of each turn. `PROMPT` is the prompt, `WORDS` the same split at spaces, and `SESSION` the first
    /// session's id as `brain` gives it. A semicolon starts the program again, and `PRINTED` is then the other id
    /// that it printed.
    pub first: &'static str,
    pub resume: Option<&'static str>,
    pub fork: Option<&'static str>,
    /// Whether its hooks take a fork for a new session, which then has its parent's briefing and its own.
    pub hides_forks: bool,
    /// Whether the project has Claude Code's hooks committed, too.
    pub with_claude_hooks: bool,
    /// What it gives `brain` no way to deliver, when it runs without a terminal.
    pub undelivered: &'static [Text],
    pub unrecorded: &'static [Unrecorded],
    /// Globs from the home folder, for the files of a recording. A variation of another run has none.
    pub history: &'static [&'static str],
}

/// What a program leaves out of its history.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Unrecorded {
    /// The tokens of its own requests, as for a title.
    Asides,
    /// The tokens of reasoning.
    Reasoning,
    /// A call that reads a file, as it has only the shell for that.
    Reading,
}

impl Program {
    pub fn path(&self) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join(".ci/agents").join(self.executable)
    }

    pub fn arguments(&self, turn: Turn) -> Option<&'static str> {
        match turn {
            Turn::First => Some(self.first),
            Turn::Resume => self.resume,
            Turn::Fork => self.fork,
        }
    }

    /// Runs it to its end, and returns what it printed. That goes to a file, as its children could hold a pipe open.
    pub fn run(&self, shop: &Sandbox, arguments: &[&str]) -> Result<String, String> {
        let log = shop.root.join("output");
        let output = File::create(&log).unwrap();
        let mut command = shop.command(self.path().to_str().unwrap(), arguments);
        command.stdin(Stdio::null()).stdout(output.try_clone().unwrap()).stderr(output).process_group(0);
        let mut child = command.spawn().map_err(|error| format!("{error}. `.ci/run-agents` installs the programs"))?;
        let started = Instant::now();
        while child.try_wait().unwrap().is_none() {
            if started.elapsed() > TIME_LIMIT {
                let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        let status = child.wait().unwrap();
        let printed = String::from_utf8_lossy(&fs::read(log).unwrap()).into_owned();
        if status.success() { Ok(printed) } else { Err(format!("{arguments:?} ended with {status}:\n{printed}")) }
    }
}

pub static PROGRAMS: &[Program] = &[
    CLAUDE,
    CODEX,
    GEMINI,
    COPILOT,
    Program { name: "copilot+claude", with_claude_hooks: true, history: &[], ..COPILOT },
    OPENCODE_1,
    Program { name: "opencode1+gpt", model: GPT, calls: calls::opencode1_gpt, history: &[], ..OPENCODE_1 },
    OPENCODE_2,
    Program { name: "opencode2+gpt", model: GPT, calls: calls::opencode2_gpt, history: &[], ..OPENCODE_2 },
    KILO,
    CLINE_3,
    Program { name: "cline3+gpt", model: GPT, calls: calls::cline3_gpt, history: &[], ..CLINE_3 },
    CLINE_2,
    PI,
    QWEN,
    KIMI,
    DROID,
    Program { name: "droid+gpt", model: GPT, calls: calls::droid_gpt, history: &[], ..DROID },
];

/// A name for which some programs offer other tools.
const GPT: &str = "gpt-5";

/// The others take from this what they do not set.
const CLAUDE: Program = Program {
    name: "claude",
    agent: "claude",
    executable: "node_modules/.bin/claude",
    model: "mock-model",
    settings: settings::claude_codex_gemini,
    calls: calls::claude,
    calls_in_xml: false,
    first: "--model mock-model -p PROMPT --allowedTools Bash,Write",
    resume: Some("--model mock-model -p PROMPT --resume SESSION"),
    fork: Some("--model mock-model -p PROMPT --resume SESSION --fork-session"),
    hides_forks: false,
    with_claude_hooks: false,
    undelivered: &[],
    unrecorded: &[],
    history: &[".claude/projects/**/*.jsonl"],
};

const CODEX: Program = Program {
    name: "codex",
    agent: "codex",
    executable: "node_modules/.bin/codex",
    calls: calls::codex,
    first: "exec --dangerously-bypass-hook-trust -s danger-full-access -m mock-model PROMPT",
    resume: Some("exec --dangerously-bypass-hook-trust -m mock-model resume SESSION PROMPT"),
    fork: Some("exec --dangerously-bypass-hook-trust -m mock-model fork SESSION PROMPT"),
    unrecorded: &[Unrecorded::Reading],
    history: &[".codex/sessions/**/*.jsonl"],
    ..CLAUDE
};

const GEMINI: Program = Program {
    name: "gemini",
    agent: "gemini",
    executable: "node_modules/.bin/gemini",
    calls: calls::gemini,
    first: "-m mock-model --yolo -p PROMPT",
    resume: Some("-m mock-model --yolo -p PROMPT --resume SESSION"),
    fork: None,
    history: &[".gemini/tmp/*/chats/**", ".gemini/tmp/*/.project_root"],
    ..CLAUDE
};

const COPILOT: Program = Program {
    name: "copilot",
    agent: "copilot",
    executable: "programs/copilot/node_modules/.bin/copilot",
    settings: settings::copilot,
    calls: calls::copilot,
    first: "--allow-all-tools -p PROMPT",
    resume: Some("--allow-all-tools -p PROMPT --resume SESSION"),
    fork: None,
    history: &[".copilot/session-state/*/{events.jsonl,workspace.yaml}"],
    ..CLAUDE
};

// It would put quotes around an argument with spaces.
const OPENCODE_1: Program = Program {
    name: "opencode1",
    agent: "opencode",
    executable: "programs/opencode1/node_modules/.bin/opencode",
    settings: settings::opencode,
    calls: calls::opencode1,
    first: "run --auto WORDS",
    resume: Some("run --auto WORDS --session SESSION"),
    fork: Some("run --auto WORDS --session SESSION --fork"),
    unrecorded: &[Unrecorded::Asides],
    history: &[".local/share/opencode/opencode.db"],
    ..CLAUDE
};

const OPENCODE_2: Program = Program {
    name: "opencode2",
    executable: "programs/opencode2/node_modules/.bin/opencode",
    calls: calls::opencode2,
    first: "run --standalone --auto WORDS",
    resume: Some("run --standalone --auto WORDS --session SESSION"),
    fork: Some("run --standalone --auto WORDS --session SESSION --fork"),
    ..OPENCODE_1
};

const KILO: Program = Program {
    name: "kilo",
    agent: "kilo",
    executable: "programs/kilo/node_modules/kilo/bin/kilo",
    settings: settings::kilo,
    history: &[".local/share/kilo/kilo.db"],
    ..OPENCODE_1
};

// It resumes only in a terminal.
const CLINE_3: Program = Program {
    name: "cline3",
    agent: "cline",
    executable: "programs/cline3/node_modules/.bin/cline",
    settings: settings::cline3,
    calls: calls::cline3,
    first: "--act --auto-approve true PROMPT",
    resume: None,
    fork: None,
    undelivered: &[Text::Prompt],
    unrecorded: &[Unrecorded::Reasoning],
    history: &[".cline/data/sessions/*/*.json"],
    ..CLAUDE
};

const CLINE_2: Program = Program {
    name: "cline2",
    agent: "cline",
    executable: "programs/cline2/node_modules/.bin/cline",
    settings: settings::cline2,
    calls: calls::cline2,
    calls_in_xml: true,
    first: "-y PROMPT",
    resume: Some("-y PROMPT --taskId SESSION"),
    fork: None,
    undelivered: &[Text::Subagent],
    history: &[".cline/data/tasks/*/*.json", ".cline/data/state/taskHistory.json"],
    ..CLAUDE
};

const PI: Program = Program {
    name: "pi",
    agent: "pi",
    executable: "programs/pi/node_modules/.bin/pi",
    settings: settings::pi,
    calls: calls::pi,
    first: "--model mock/mock-model -p PROMPT",
    resume: Some("--model mock/mock-model -p PROMPT --session SESSION"),
    fork: Some("--model mock/mock-model -p PROMPT --fork SESSION"),
    history: &[".pi/agent/sessions/*/*.jsonl"],
    ..CLAUDE
};

const QWEN: Program = Program {
    name: "qwen",
    agent: "qwen",
    executable: "programs/qwen/node_modules/.bin/qwen",
    settings: settings::qwen,
    calls: calls::qwen,
    first: "--auth-type openai --yolo -p PROMPT",
    resume: Some("--auth-type openai --yolo -p PROMPT --resume SESSION"),
    fork: Some("--auth-type openai --yolo -p PROMPT --resume SESSION --fork-session"),
    unrecorded: &[Unrecorded::Asides],
    history: &[".qwen/projects/*/chats/*.{jsonl,title.json,telemetry.json}", ".qwen/projects/*/subagents/**"],
    ..CLAUDE
};

const KIMI: Program = Program {
    name: "kimi",
    agent: "kimi",
    executable: "programs/kimi/node_modules/.bin/kimi",
    settings: settings::kimi,
    calls: calls::kimi,
    first: "-p PROMPT",
    resume: Some("-p PROMPT --session SESSION"),
    fork: Some("fork --yes SESSION; -p PROMPT --session PRINTED"),
    hides_forks: true,
    // It takes no context before a command, or after one that failed.
    undelivered: &[Text::Command, Text::Failure],
    history: &[".kimi-code/sessions/*/*/{state.json,agents/*/wire.jsonl}"],
    ..CLAUDE
};

// It resumes only with its maker's server.
const DROID: Program = Program {
    name: "droid",
    agent: "droid",
    executable: "programs/droid/node_modules/.bin/droid",
    settings: settings::droid,
    calls: calls::droid,
    first: "exec -m custom:alias --auto high PROMPT",
    resume: None,
    fork: Some("exec -m custom:alias --auto high PROMPT --fork SESSION"),
    // It runs no hook for a prompt without a terminal, none after a command that failed, and takes no context before.
    undelivered: &[Text::Prompt, Text::Command, Text::Failure],
    history: &[".factory/sessions/*/*.{jsonl,settings.json}", ".factory/settings.json"],
    ..CLAUDE
};
