//! `brain hook`: reads the agent's JSON, and writes JSON or nothing. Whatever happens, it exits 0 in silence.

use std::io::{IsTerminal, Read, Write};
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use crate::hooks;
use crate::hooks::EVENTS;
use crate::project::Project;

/// No hook keeps its agent waiting longer than this.
const DEADLINE: Duration = Duration::from_secs(5);

/// `event` is `None` when the arguments could not be read.
pub fn run(event: Option<&str>, directory: Option<&Path>, brain: Option<String>) -> std::process::ExitCode {
    std::panic::set_hook(Box::new(|_| std::process::exit(0)));
    std::thread::spawn(|| {
        std::thread::sleep(DEADLINE);
        std::process::exit(0);
    });
    // All of the input is read even when it is not needed, or the agent would meet a closed pipe.
    let mut bytes = Vec::new();
    if !std::io::stdin().is_terminal() {
        let _ = std::io::stdin().read_to_end(&mut bytes);
    }
    let answer = || {
        let at = EVENTS.iter().position(|known| Some(*known) == event)?;
        let input = serde_json::from_slice::<Value>(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes))
            .ok()
            .filter(Value::is_object)?;
        let folder = directory.or(input["cwd"].as_str().map(Path::new)).unwrap_or(Path::new("."));
        let text = hooks::respond(&Project::open(super::environment().ok()?, folder, brain).ok()?, EVENTS[at], &input)
            .ok()??;
        let name = input["hook_event_name"]
            .as_str()
            .or(["SessionStart", "UserPromptSubmit", "PostToolUse"].get(at).copied())?;
        Some(json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}))
    };
    if let Some(answer) = answer() {
        let _ = writeln!(std::io::stdout(), "{answer}");
    }
    std::process::ExitCode::SUCCESS
}
