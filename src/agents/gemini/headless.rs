//! Gemini CLI without a terminal. It cannot be told to keep no chat, so the importer leaves that one's messages out.

use crate::agents::headless::{Headless, Probe, SettingsFile, Variable, arguments};
use crate::error::Result;

/// No server or extension is called `none`.
const ARGUMENTS: &str = "--output-format text --approval-mode default --policy no-tools.toml \
    --allowed-mcp-server-names none --extensions none";

pub fn prepare(_probe: Probe) -> Result<Headless> {
    Ok(Headless {
        arguments: arguments(ARGUMENTS),
        variables: &[
            // The folder holds nothing but the settings below, which count only where it is trusted.
            Variable { name: "GEMINI_CLI_TRUST_WORKSPACE", value: Some("true") },
            // A second process would outlive a timeout.
            Variable { name: "GEMINI_CLI_NO_RELAUNCH", value: Some("true") },
        ],
        files: &[
            SettingsFile {
                path: ".gemini/settings.json",
                content: r#"{"hooksConfig": {"enabled": false}, "tools": {"core": []},
                    "general": {"sessionRetention": {"enabled": false}}}"#,
            },
            SettingsFile {
                path: "no-tools.toml",
                content: "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n",
            },
        ],
    })
}
