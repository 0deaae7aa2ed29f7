//! Claude Code in print mode. `--bare` would turn off more, but with it the user's sign-in.

use crate::agents::headless::{Headless, Probe, SettingsFile, Variable, arguments};
use crate::error::Result;

const ARGUMENTS: &str = "--print --output-format text --tools= --strict-mcp-config --disable-slash-commands \
    --no-session-persistence --settings settings.json --system-prompt";
/// At each start it deletes old transcripts. The setting by which the user keeps theirs may be a project's, which it
/// does not see from here, so this run keeps them all.
const SETTINGS: &str = r#"{"disableAllHooks": true, "cleanupPeriodDays": 36500}"#;
/// In place of its own, which is long and about writing code.
const SYSTEM_PROMPT: &str = "You write up coding sessions.";

pub fn prepare(_probe: Probe) -> Result<Headless> {
    Ok(Headless {
        arguments: [arguments(ARGUMENTS), vec![SYSTEM_PROMPT.to_owned()]].concat(),
        // With this variable it refuses to start inside another of its sessions.
        variables: &[Variable { name: "CLAUDECODE", value: None }],
        files: &[SettingsFile { path: "settings.json", content: SETTINGS }],
    })
}
